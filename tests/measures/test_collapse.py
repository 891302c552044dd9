"""No measure puts clearly different bipartite, acyclic or very sparse graphs near 0, unless its definition does."""

import numpy as np
import pytest

from graphdist.measures.registry import BUILT_IN
from tests.support.accuracy import computed

# By definition these see what surrounds a node, or the whole graph's shape, and not who is linked to whom.
IGNORE_NEIGHBOURS = {"sfe", "refex", "rolx", "spectral", "netlsd"}
IGNORE_NEIGHBOURS |= {"portrait", "netsimile", "degree-divergence", "ipsen-mikhailov"}


def adjacency(n, sources, targets):
    a = np.zeros((n, n))
    a[sources, targets] = 1
    return a


def clients_and_servers(n):
    """Half of the clients move to one server; the other half use two servers each, and later just another."""
    clients, servers = np.arange(n - 4), n - 4
    before = adjacency(n, clients, servers + clients % 2) + adjacency(n, clients[::2], servers + 1)
    return before, adjacency(n, clients, servers + 2 + (clients == 0))


def acyclic(n):
    """A binary tree, and a chain that skips every other node backwards."""
    nodes = np.arange(n)
    return adjacency(n, (nodes[1:] - 1) // 2, nodes[1:]), adjacency(n, nodes[3:], nodes[:-3])


def three_edges(n):
    return adjacency(n, [0, 0, 0], [1, 2, 3]), adjacency(n, [1, 2, 4], [2, 3, 0])


def rewired(n):
    """Every node keeps its degrees and changes its partner."""
    clients = np.arange(n // 2)
    return adjacency(n, clients, n // 2 + clients), adjacency(n, clients, n // 2 + np.roll(clients, 1))


@pytest.mark.parametrize("spec", BUILT_IN)
@pytest.mark.parametrize("make", [clients_and_servers, acyclic, three_edges, rewired])
def test_graphs_with_no_edge_in_common_are_clearly_apart(spec, make):
    # SimRank scores nodes that share an in-neighbour, and in a matching none do.
    by_definition = make is rewired and spec in {*IGNORE_NEIGHBOURS, "simrank"}
    for n in (8, 24):
        for directed in (True, False):
            first, second = (a if directed else a + a.T for a in make(n))
            distances = computed(spec, [first, second, np.zeros((n, n))], directed)
            if by_definition:
                assert distances[0, 1] <= 1e-5 * distances[0, 2]
            else:
                assert distances[0, 1] > 0.02 * distances[2].max() > 0, (n, directed)
