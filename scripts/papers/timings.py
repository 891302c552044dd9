"""Bhandaru (2018), figures 4.1 and 4.2: the time for the similarities of all pairs of nodes, on one core."""

import time

import networkx as nx
import numpy as np
from figures import picture, print_table

from graphdist.graphs.graph import Graph
from graphdist.measures.registry import parse_measure
from graphdist.similarity.nodes import similarity_matrix

SPECS = ("gsim", "gsim:hops=3", "simrank", "pagesim")
SIDES = (*SPECS, "networkx SimRank")
SIZES = (100, 200, 500, 1000, 1500, 2000)
CHANCES = (0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.8)


def milliseconds(network):
    graph = Graph.from_dense(nx.to_numpy_array(network), directed=network.is_directed())
    for side in SIDES:
        measure = parse_measure(side) if side in SPECS else None
        began = time.perf_counter()
        if measure:
            similarity_matrix(measure, graph)
        else:
            nx.simrank_similarity(network, importance_factor=0.8)
        yield 1000 * (time.perf_counter() - began)


def curve(axes, title, variable, values, draw, instances):
    times = np.array(
        [np.median([list(milliseconds(draw(x, seed))) for seed in range(instances)], axis=0) for x in values]
    )
    axes.semilogy(values, times, "o-", markersize=3, label=SIDES)
    axes.set(title=title, xlabel=variable, ylabel="milliseconds")
    rows = [[x, *(f"{each:.1f}" for each in row)] for x, row in zip(values, times, strict=True)]
    print_table(f"{title}: milliseconds, median of {instances} graphs", [variable, *SIDES], rows)


def reproduce(images):
    for network in (nx.gn_graph(300, seed=0), nx.gnp_random_graph(200, 0.02, 0), nx.gnp_random_graph(200, 0.5, 0)):
        list(milliseconds(network))  # compiles the kernels
    with picture(images / "node-timings.png", 1, 2, (9, 3)) as (left, right):
        curve(left, "Growing networks", "n", SIZES, lambda n, seed: nx.gn_graph(n, seed=seed), 3)
        curve(right, "G(200, p)", "p", CHANCES, lambda p, seed: nx.gnp_random_graph(200, p, seed), 20)
        left.figure.legend(*left.get_legend_handles_labels(), loc="outside right center")
