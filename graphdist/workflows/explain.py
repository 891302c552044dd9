"""The nodes and edges that account for the distance between graphs, labels or clusters."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from graphdist.analysis.explain.edge_changes import edge_changes
from graphdist.analysis.explain.node_effects import NodeEffects, node_effects
from graphdist.analysis.explain.node_terms import Rows, excess_terms
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.rows import node_rows
from graphdist.errors import UsageError
from graphdist.runs.run import Run
from graphdist.workflows.lookup import Selection, select_graphs
from graphdist.workflows.node_slabs import slab_products

# The most graphs that a single graph is set against.
REFERENCES = 5


class NodeShare(Struct, omit_defaults=True):
    node: str
    share: float
    name: str | None = None
    effect: float | None = None
    p: float | None = None


class EdgeShift(Struct, omit_defaults=True):
    source: str
    target: str
    weight_a: float
    weight_b: float
    source_name: str | None = None
    target_name: str | None = None
    effect: float | None = None


class Side(Struct):
    kind: str
    name: str
    graphs: int
    used: int  # the graphs behind the nodes and edges


class Explanation(Struct):
    measure: str
    a: Side
    b: Side
    # The mean over the pairs across; None if a --neighbors run kept none of them.
    distance: float | None
    per_node: bool  # whether the measure is a sum over nodes
    nodes: list[NodeShare]
    edges: list[EdgeShift]


def explain(run: Run, spec: str | None, a: str, b: str, edges: int = 10, sample: int = 200) -> Explanation:
    """Every node that has a share, largest first, and the top edges. A group counts with at most `sample` graphs.

    Between two graphs, a share is of the sum over nodes. Between a graph and a group, it is of the excess over the
    terms within the group. Between two groups, it is of the summed effect sizes.
    """
    spec = run.choose(spec)
    one, other = _disjoint(*select_graphs(run, spec, a, b))
    grouped = min(len(one.positions), len(other.positions)) > 1
    first, second = (_sample(side.positions, sample if grouped else REFERENCES) for side in (one, other))
    per_node = run.measure(spec)[0].per_node
    if not per_node:
        nodes = []
    elif grouped:
        nodes = nodes_between(run, spec, first, second)
    else:
        alone, references = sorted((first, second), key=len)
        nodes = nodes_behind(run, spec, alone[0], references.tolist())
    return Explanation(
        spec,
        Side(one.kind, one.name, len(one.positions), len(first)),
        Side(other.kind, other.name, len(other.positions), len(second)),
        _mean_distance(run, spec, one.positions, other.positions),
        per_node,
        nodes,
        _edge_shifts(run, first, second, edges),
    )


def nodes_behind(
    run: Run, spec: str, position: int, references: Sequence[int], top: int | None = None
) -> list[NodeShare]:
    """The nodes that set a graph apart from the first few references, such as its predecessors or its nearest.

    It embeds at most REFERENCES + 1 graphs. A measure that is no sum over nodes gives none.
    """
    measure = run.measure(spec)[0]
    references = references[:REFERENCES]
    if not measure.per_node or not len(references):
        return []
    rows = dict(_embeddings(run, spec, [position, *references]))
    return _ranked(run, excess_terms(rows[position], [rows[k] for k in references], measure), top=top)


def nodes_between(
    run: Run, spec: str, first: NDArray[Any], second: NDArray[Any], top: int | None = None
) -> list[NodeShare]:
    """The nodes at which two groups of graphs differ most, by effect size. The report shows them too."""
    effects = _group_effects(run, spec, first, second)
    return _ranked(run, effects.effect, effects.p, top)


def _disjoint(one: Selection, other: Selection) -> tuple[Selection, Selection]:
    """Graphs on both sides count for the smaller one only."""
    if len(one.positions) > len(other.positions):
        return _disjoint(other, one)[::-1]
    if len(other.positions) == 1:
        return one, other
    rest = np.setdiff1d(other.positions, one.positions)
    if not len(rest):
        raise UsageError(
            f"{one.kind} {one.name} and {other.kind} {other.name} are the same graphs; name two that differ"
        )
    return one, other._replace(positions=rest)


def _sample(positions: NDArray[Any], most: int) -> NDArray[Any]:
    return np.sort(np.random.default_rng(0).permutation(positions)[:most])


def _embeddings(run: Run, spec: str, positions: Sequence[int] | NDArray[Any]) -> Iterator[tuple[int, Rows]]:
    measure, frame = run.measure(spec)
    return ((position, node_rows(measure, graph, frame)) for position, graph in run.load_graphs(positions))


def _group_effects(run: Run, spec: str, first: NDArray[Any], second: NDArray[Any]) -> NodeEffects:
    measure, frame = run.measure(spec)
    positions = np.union1d(first, second)
    entries = measure.cost(frame, run.graphs["edges"].to_numpy()[positions].mean()).entries
    products = slab_products(_embeddings(run, spec, positions), len(positions), frame.n, entries / frame.n)
    return node_effects(products, np.isin(positions, first))


def _mean_distance(run: Run, spec: str, first: NDArray[Any], second: NDArray[Any]) -> float | None:
    if len(first) == len(second) == 1:
        graphs = dict(run.load_graphs([first[0], second[0]]))
        return float(distance_matrix(None, *run.measure(spec), [graphs[first[0]], graphs[second[0]]])[0, 1])
    side = np.isin(run.compared, first).astype(np.int8) - np.isin(run.compared, second)
    total, count = 0.0, 0
    for pairs in run.distances(spec).stream():
        across = pairs.distance[side[pairs.first] * side[pairs.second] < 0]
        total, count = total + float(across.sum()), count + len(across)
    return total / count if count else None


def _ranked(
    run: Run, terms: NDArray[np.float64], p: NDArray[np.float64] | None = None, top: int | None = None
) -> list[NodeShare]:
    ids, names, total = run.nodes["node"].to_pylist(), run.nodes["name"].to_pylist(), terms.sum()
    order = np.argsort(-terms, kind="stable")[: np.count_nonzero(terms)][:top]
    return [
        NodeShare(ids[k], float(terms[k] / total), names[k], *(() if p is None else (float(terms[k]), float(p[k]))))
        for k in order
    ]


def _edge_shifts(run: Run, first: NDArray[Any], second: NDArray[Any], top: int) -> list[EdgeShift]:
    graphs = (
        (in_first, graph) for in_first, side in ((True, first), (False, second)) for _, graph in run.load_graphs(side)
    )
    ids, names = run.nodes["node"].to_pylist(), run.nodes["name"].to_pylist()
    return [
        EdgeShift(ids[source], ids[target], weight_a, weight_b, names[source], names[target], effect)
        for source, target, weight_a, weight_b, effect in edge_changes(graphs, top)
    ]
