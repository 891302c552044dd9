"""The options that choose among a graph's edges and transform their weights."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.numerics.ranks import average_ranks
from graphdist.readers.options import ReadOptions


def needs_whole_graph(options: ReadOptions) -> bool:
    """Say whether what becomes of an edge depends on the other edges of its graph."""
    return options.density is not None or options.weights in ("rank", "normalize")


def apply_weight_rules(graph: Graph, options: ReadOptions) -> Graph:
    """Apply these options, in order: --self-loops, --negative, --threshold, --density, --weights."""
    if options.self_loops == "drop":
        graph = graph.without_loops()
    if graph.weights is not None and options.negative != "split":
        graph = graph.with_weights(with_negative_rule(graph.weights, options))
    if options.threshold is not None:
        graph = graph.select(np.abs(graph.values) >= options.threshold)
    if options.density is not None:
        graph = _strongest(graph, options.density)
    if options.weights == "raw" or not graph.edges:
        return graph
    signs, sizes = np.sign(graph.values), np.abs(graph.values)
    match options.weights:
        case "log":
            sizes = np.log1p(sizes)
        case "rank":
            sizes = average_ranks(sizes) / len(sizes)
        case "normalize":
            # Summed in sorted order, so that the numbering of the nodes cannot change the last digit.
            sizes = sizes / np.sort(sizes).sum()
        case "binary":
            sizes = np.ones(len(sizes))
    return graph.with_weights(signs * sizes)


def with_negative_rule(weights: NDArray[Any], options: ReadOptions) -> NDArray[Any]:
    if options.negative == "split":
        return weights
    return np.abs(weights) if options.negative == "abs" else np.maximum(weights, 0)


def _strongest(graph: Graph, density: float) -> Graph:
    """Keep the strongest edges and all that tie with them, as a choice among ties would depend on node order."""
    wanted = round(density * graph.n * (graph.n - 1) / (1 if graph.directed else 2))
    sizes = np.abs(graph.values)
    proper = sizes[graph.sources != graph.targets]
    if wanted >= len(proper):
        return graph
    return graph.select(sizes >= (np.partition(proper, -wanted)[-wanted] if wanted else np.inf))
