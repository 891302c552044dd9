"""Graphs as networkx and igraph objects and as plain edges."""

import igraph
import networkx as nx
import numpy as np
import pytest

from graphdist import InputError, distance

EDGES = [(0, 1, 0.5), (1, 2, 0.75), (0, 2, 1.0), (2, 3, 2.0)]
EMPTY = np.zeros((4, 4))


def test_a_networkx_attribute_is_chosen_as_in_a_file():
    first, second = (nx.Graph([(0, 1, {"fa": fa, "kind": "fibre"})]) for fa in (1, 5))
    assert distance(first, second, "ged", columns="weight=fa") == 8
    assert distance(first, second, "ged", columns="weight=-") == 0
    assert distance(*(nx.Graph([(0, 1, {"Weight": weight})]) for weight in (1, 5)), "ged") == 8
    with pytest.raises(InputError, match="fa holds numbers"):
        distance(first, second, "ged")
    with pytest.raises(InputError, match="called md"):
        distance(first, second, "ged", columns="weight=md")


def test_igraph():
    assert distance(igraph.Graph.Ring(4), igraph.Graph.Ring(4, circular=False), "ged") == 2
    named = igraph.Graph.TupleList([("b", "a", 2.0), ("c", "b", 1.0), ("b", "a", 1.0)], directed=True, weights=True)
    assert distance(named, nx.DiGraph([("c", "b"), ("b", "a", {"weight": 3})]), "ged") == 0


@pytest.mark.parametrize(
    "graph",
    [
        EDGES,
        set(EDGES),
        list(map(list, EDGES)),
        nx.Graph([(u, v, {"weight": w}) for u, v, w in EDGES]).edges(data=True),
    ],
)
def test_edges_in_any_collection(graph):
    assert distance(graph, EDGES[::-1], "ged") == 0
    assert distance(graph, EMPTY, "ged") == distance(graph, [], "ged") == 8.5


def test_three_tuples_of_three_numbers_are_asked_about():
    with pytest.raises(InputError, match="small matrix or a short list of edges"):
        distance(EDGES[:3], EDGES[2::-1], "ged")
    assert distance(EDGES[:3], np.array(EDGES[2::-1]), "ged", format="edges") == 0
    assert distance([("a", "b"), ("b", "c")], [("b", "a")], "ged") == 2
