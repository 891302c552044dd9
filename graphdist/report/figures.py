"""The numbers behind each figure. Graphs are rows of the run, and no figure grows with their count past its limit."""

import base64
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.codes import Floats
from graphdist.analysis.groups.clusters import ancestors
from graphdist.analysis.groups.mds import draw_map
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import Space, submatrix
from graphdist.analysis.study import Study

type Figure = dict[str, Any]

_LANDMARKS = 500
_LEAVES = 64


@dataclass(frozen=True)
class Limits:
    """The most graphs that one measure's figures show. The measures of a page share its bytes."""

    on_map: int
    on_heat_map: int
    on_timeline: int
    bars: int
    flagged: int

    @classmethod
    def shared_by(cls, measures: int) -> Limits:
        return cls(
            on_map=min(5000, 30_000 // measures),
            on_heat_map=min(400, math.isqrt(800_000 // measures)),
            on_timeline=min(3000, 18_000 // measures),
            bars=min(600, 4000 // measures),
            flagged=min(200, 2000 // measures),
        )


def draw_figures(
    collection: AnalysisInput, space: Space, study: Study, verdicts: Verdicts, limits: Limits
) -> dict[str, Figure | None]:
    """Each figure lists its graphs under `rows`."""
    if not space.count:
        return {"timeline": _timeline(collection, verdicts, limits)} if collection.sequence else {}
    return {
        "timeline": _timeline(collection, verdicts, limits) if collection.sequence else None,
        "map": _map(collection, space, study, verdicts, limits),
        "heat": _heat_map(collection, space, study, limits),
        "tree": _dendrogram(collection, space, study),
        "silhouette": _silhouettes(collection, study, limits),
    }


def rounded(values: Floats) -> list[float | None]:
    return [float(f"{value:.4g}") if math.isfinite(value) else None for value in values.tolist()]


def _map(collection: AnalysisInput, space: Space, study: Study, verdicts: Verdicts, limits: Limits) -> Figure:
    """A sample of the held graphs, and the flagged ones among them wherever they fall in the sampling order."""
    held = collection.order[: len(space.held)]
    flagged = np.isin(collection.analyzed, verdicts.rows[verdicts.worst(limits.flagged)])
    odd = held[flagged[held]]
    shown = np.union1d(held[: limits.on_map], odd)
    landmarks = np.union1d(held[: min(_LANDMARKS, limits.on_map)], odd[:10])
    drawn = draw_map(submatrix(space, shown, landmarks), np.searchsorted(shown, landmarks))
    return {
        "rows": collection.analyzed[shown].tolist(),
        "x": rounded(drawn.points[:, 0]),
        "y": rounded(drawn.points[:, 1]),
        "shares": rounded(drawn.shares),
        "cluster": study.clustering.codes[shown].tolist(),
        "flagged": np.flatnonzero(flagged[shown]).tolist(),
    }


def _heat_map(collection: AnalysisInput, space: Space, study: Study, limits: Limits) -> Figure:
    """The lower triangle, row by row, as float32; `by_cluster` is the order that follows clusters and the tree."""
    places = _spaced(len(space.held), limits.on_heat_map)
    if not collection.sequence:
        # Evenly spaced graphs could fall in step with groups that take turns.
        places = np.searchsorted(space.held, np.sort(collection.order[: len(places)]))
    shown, tree = space.held[places], study.clustering.tree
    clusters = study.clustering.codes[shown]
    along_tree = places if tree is None else np.argsort(_leaves(tree))[places]
    triangle = submatrix(space, shown)[np.tril_indices(len(shown), -1)]
    unit = triangle.max(initial=0) or 1.0
    return {
        "rows": collection.analyzed[shown].tolist(),
        "triangle": base64.b64encode((triangle / unit).astype("<f4").tobytes()).decode(),
        "unit": float(unit),
        "cluster": clusters.tolist(),
        "by_cluster": np.lexsort((along_tree, clusters)).tolist(),
    }


def _dendrogram(collection: AnalysisInput, space: Space, study: Study) -> Figure | None:
    """The last merges. A leaf is a graph or a whole subtree, and a link's cluster is -1 where it joins two."""
    tree = study.clustering.tree
    if tree is None:
        return None
    count = min(_LEAVES, len(space.held))
    order = _leaves(tree)
    nodes, starts, sizes = np.unique(ancestors(tree, count)[order], return_index=True, return_counts=True)
    across = np.argsort(starts)
    examples = space.held[order[starts[across]]]
    clusters = study.clustering.codes[space.held[order]]
    owners = [int(run[0]) if np.ptp(run) == 0 else -1 for run in np.split(clusters, starts[across][1:])]
    placed = {node: (float(x), 0.0, owners[x]) for x, node in enumerate(nodes[across].tolist())}
    links = []
    for merge in range(len(tree) - count + 1, len(tree)):
        (left, left_height, owner), (right, right_height, other) = (placed[int(child)] for child in tree[merge, :2])
        height, owner = float(tree[merge, 2]), owner if owner == other else -1
        placed[len(space.held) + merge] = (left + right) / 2, height, owner
        heights = rounded(np.array([left_height, height, height, right_height]))
        links.append({"x": [left, left, right, right], "y": heights, "cluster": owner})
    rows = collection.analyzed[examples].tolist()
    return {"rows": rows, "sizes": sizes[across].tolist(), "cluster": owners, "links": links}


def _silhouettes(collection: AnalysisInput, study: Study, limits: Limits) -> Figure | None:
    if study.cohesion.silhouette() is None:
        return None
    values, clusters = study.cohesion.silhouettes(), study.clustering.codes
    shown = np.lexsort((-values, clusters))[_spaced(len(values), limits.bars)]
    rows = collection.analyzed[shown].tolist()
    return {"rows": rows, "value": rounded(values[shown]), "cluster": clusters[shown].tolist()}


def _timeline(collection: AnalysisInput, verdicts: Verdicts, limits: Limits) -> Figure:
    marked = np.r_[verdicts.worst(limits.flagged), np.flatnonzero(verdicts.is_change_point)[: limits.flagged]]
    shown = np.union1d(_spaced(len(verdicts.rows), limits.on_timeline), marked)
    return {
        "rows": verdicts.rows[shown].tolist(),
        "score": rounded(verdicts.score[shown]),
        "volume": rounded(collection.volume[verdicts.rows[shown]]),
        "reason": [verdicts.reason[place] for place in shown],
        "changes": np.flatnonzero(verdicts.is_change_point[shown]).tolist(),
    }


def _spaced(count: int, most: int) -> NDArray[Any]:
    """Up to `most` evenly spaced places, the first and the last among them."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _leaves(tree: Floats) -> NDArray[Any]:
    from scipy.cluster.hierarchy import leaves_list

    return leaves_list(tree)
