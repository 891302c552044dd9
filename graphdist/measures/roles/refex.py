"""ReFeX: recursive structural features, chosen once for a whole collection."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray

from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, State, Treatment

SAMPLED_GRAPHS = 128
# The fit sees at most this many nodes, and stops taking graphs past this many edges.
_SAMPLED_NODES = 8192
_SAMPLED_EDGES = 4_000_000


@dataclass(frozen=True)
class ReFeX(Measure):
    """Changes in the structure around each node, whoever its neighbours are.

    The base features are a node's strength and the weight inside, leaving and entering its egonet. Each of `depth`
    rounds adds the neighbours' sum and mean of the last round's features, and drops those that vertical log binning
    cannot tell from an earlier one. The features are chosen, and scaled to mean 1, once for the collection.
    Henderson et al. (2011).
    """

    depth: Annotated[int, Meta(ge=0, le=5)] = 2
    compare: Comparison = "euclidean"

    treatment = Treatment(
        direction="in and out are separate features",
        weights="kept",
        loops="count in strength and egonet",
        disconnected="an isolated node is a zero row",
    )
    alternative = "sfe"

    @property
    def fit_sample(self) -> int:
        return SAMPLED_GRAPHS

    def fit(self, sample: Sequence[Graph], frame: Frame) -> State:
        return choose_features(sample, self.depth, frame.directed)[0]

    def form(self, frame: Frame) -> Form:
        return Form(len(frame.state["scales"]) if frame.state else most_features(self.depth, frame.directed))

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n * self.form(frame).width, feature_bytes(frame, self.depth, edges))

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        return node_features(graph, frame.state)


def most_features(depth: int, directed: bool) -> int:
    return (5 if directed else 3) * (2 ** (depth + 1) - 1)


def feature_bytes(frame: Frame, depth: int, edges: float) -> float:
    return frame.n * (64 + 24 * most_features(depth, frame.directed)) + 96 * edges


def node_features(graph: Graph, state: State) -> NDArray[np.float64]:
    """Compute a row for each node, of the features that `choose_features` chose."""
    from graphdist.measures.roles.egonets import base_features, neighbours_of, with_aggregates

    neighbours = neighbours_of(graph)
    base = base_features(graph, neighbours)
    features = with_aggregates(*neighbours[:2], np.ascontiguousarray(base.T), state["parents"], state["means"])
    return np.multiply(features.T, state["scales"], order="C")


def choose_features(sample: Sequence[Graph], depth: int, directed: bool) -> tuple[State, NDArray[np.float64]]:
    """Choose the features and their scales. Also return those features for a seeded sample of nodes with edges."""
    base, count = most_features(0, directed), most_features(depth, directed)
    # Every candidate: feature base + 2k is the neighbours' sum of feature k, and the next is their mean.
    parents, means = np.arange(count - base) // 2, np.arange(count - base) % 2 == 1
    candidates = _sampled_rows(sample, {"parents": parents, "means": means, "scales": np.ones(count)})
    bins, kept = np.array([log_bins(column) for column in candidates.T]), list(range(base))
    for level in range(1, depth + 1):
        for feature in range(most_features(level - 1, directed), most_features(level, directed)):
            # Each round tolerates one more bin of disagreement, so that the recursion dies out.
            if parents[feature - base] in kept and (abs(bins[kept] - bins[feature]).max(1, initial=0) >= level).all():
                kept.append(feature)
    derived = np.array(kept[base:], int) - base
    scales = _scales(candidates[:, kept])
    state = {"parents": np.searchsorted(kept, parents[derived]), "means": means[derived], "scales": scales}
    return state, candidates[:, kept] * scales


def log_bins(values: NDArray[Any]) -> NDArray[np.int8]:
    """Bin vertically: the lower half of the values is bin 0, half of the rest is bin 1, and so on.

    Ties share a bin, as do values that differ only by rounding.
    """
    ordered, tops, binned = np.sort(values), [], 0
    while binned < len(ordered):
        tops.append(ordered[binned + (len(ordered) - binned - 1) // 2] * (1 + 1e-9))
        binned = int(np.searchsorted(ordered, tops[-1], side="right"))
    return np.searchsorted(tops, values).astype(np.int8)


def _sampled_rows(sample: Sequence[Graph], state: State) -> NDArray[np.float64]:
    taken = int(np.searchsorted(np.cumsum([graph.edges for graph in sample]), _SAMPLED_EDGES)) + 1
    graphs, random = sample[:taken], np.random.default_rng(0)
    rows = [np.empty((0, len(state["scales"])))]
    for graph in graphs:
        features = node_features(graph, state)
        rows.append(features[random.permutation(np.flatnonzero(features.any(axis=1)))[: _SAMPLED_NODES // len(graphs)]])
    return np.concatenate(rows)


def _scales(features: NDArray[np.float64]) -> NDArray[np.float64]:
    """Scale each feature to mean 1. Unscaled, the sums of sums would dominate; scaled by the maximum, one hub would."""
    totals = features.sum(axis=0)
    return np.divide(len(features), totals, out=np.ones_like(totals), where=totals > 0)
