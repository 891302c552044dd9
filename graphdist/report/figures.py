"""Computes the map, the heat map and the dendrogram, which need a measure's distances. Graphs are rows of the run."""

import base64
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.groups.clusters import Clustering, ancestors
from graphdist.analysis.groups.mds import draw_map
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import Space, submatrix

_LANDMARKS = 500
_LEAVES = 64
_MOST_ON_HEAT_MAP = 400
# The heat maps of all measures have at most this many cells together.
_HEAT_CELLS = 800_000
# A graph is far if it lies this many times as far from the others as all but the outermost tenth do.
_FAR = 3.0


class GraphMap(NamedTuple):
    """A point for each of the sorted `rows`. The axes were fitted without the graphs in `far`."""

    rows: NDArray[Any]
    points: Floats
    shares: Floats
    far: NDArray[Any]


def graph_map(collection: AnalysisInput, space: Space, flagged: NDArray[np.bool_]) -> GraphMap:
    """Place the held graphs. A few far ones would take up both axes and squeeze the rest into a corner."""
    held = collection.order[: len(space.held)]
    # An outlier has a direction of its own only if it is a landmark.
    landmarks = np.union1d(held[:_LANDMARKS], held[flagged[held]][:10])
    distances = submatrix(space, space.held, landmarks)
    remoteness = np.median(distances, axis=1)
    usual = np.quantile(remoteness, 0.9, method="lower")
    is_far = remoteness > _FAR * usual if usual else np.zeros(len(held), bool)
    places = np.searchsorted(space.held, landmarks)
    drawn = draw_map(distances[:, ~is_far[places]], places[~is_far[places]])
    rows = collection.analyzed[space.held]
    return GraphMap(rows, drawn.points, drawn.shares, rows[is_far])


def heat_map(collection: AnalysisInput, space: Space, clustering: Clustering, measures: int) -> dict[str, Any]:
    """Pack the lower triangle, row by row, as float32. `by_cluster` is the order that follows clusters and the tree."""
    count = min(len(space.held), _MOST_ON_HEAT_MAP, math.isqrt(_HEAT_CELLS // measures))
    # Evenly spaced graphs could fall in step with a cycle, or with groups that take turns.
    shown = np.sort(collection.order[:count])
    places = np.searchsorted(space.held, shown)
    along_tree = places if clustering.tree is None else np.argsort(_leaves(clustering.tree))[places]
    triangle = submatrix(space, shown)[np.tril_indices(count, -1)]
    unit = triangle.max(initial=0) or 1.0
    return {
        "rows": collection.analyzed[shown].tolist(),
        "triangle": base64.b64encode((triangle / unit).astype("<f4").tobytes()).decode(),
        "unit": float(unit),
        "by_cluster": np.lexsort((along_tree, clustering.codes[shown])).tolist(),
    }


def dendrogram(collection: AnalysisInput, space: Space, clustering: Clustering) -> dict[str, Any] | None:
    """Return the last merges, numbered as in SciPy's linkage.

    A leaf is a whole subtree, of which `rows` has one graph. Its cluster is -1 if it holds several.
    """
    if (tree := clustering.tree) is None:
        return None
    held, count = len(space.held), min(_LEAVES, len(space.held))
    nodes, examples, leaf, sizes = np.unique_all(ancestors(tree, count))
    clusters = clustering.codes[space.held]
    is_mixed = np.bincount(leaf, clusters != clusters[examples][leaf]) > 0
    merges = tree[held - count :]
    children = np.searchsorted(np.r_[nodes, np.arange(2 * held - count, 2 * held - 1)], merges[:, :2])
    return {
        "rows": collection.analyzed[space.held[examples]].tolist(),
        "sizes": sizes.tolist(),
        "clusters": np.where(is_mixed, -1, clusters[examples]).tolist(),
        "merges": [[*pair, height] for pair, height in zip(children.tolist(), merges[:, 2].tolist(), strict=True)],
    }


def _leaves(tree: Floats) -> NDArray[Any]:
    from scipy.cluster.hierarchy import leaves_list

    return leaves_list(tree)
