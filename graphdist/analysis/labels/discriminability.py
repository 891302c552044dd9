"""How well distances tell known groups apart. Graphs of one subject are never compared with each other.

Every graph needs a group. `subjects` gives each graph's subject; by default each graph is a subject of its own.
"""

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats, sum_by_group


def discriminability(matrix: Floats, codes: Codes, subjects: Codes | None = None) -> float | None:
    """Return the chance that a graph is nearer to one of its group than to one of another; a tie counts half.

    Bridgeford et al. (2021). As there, graphs that are alone in their group take no part.
    """
    kept = np.flatnonzero(np.bincount(codes)[codes] > 1)
    apart, codes = _apart(subjects, len(codes)), codes[kept]
    nearer, pairs = 0.0, 0
    for place, graph in enumerate(kept):
        row, same, others = matrix[graph, kept], codes == codes[place], apart[graph, kept]
        between, within = np.sort(row[~same & others]), np.sort(row[same & others])
        if len(between):
            beaten = np.searchsorted(between, within, "left") + np.searchsorted(between, within, "right")
            nearer += len(within) - beaten.sum() / (2 * len(between))
            pairs += len(within)
    return float(nearer / pairs) if pairs else None


def nearest_neighbor_accuracy(matrix: Floats, codes: Codes, subjects: Codes | None = None) -> float | None:
    """Return the share of graphs whose nearest graph is of their group; equally near ones share the vote.

    A graph whose group holds no other subject cannot be right, and is not asked.
    """
    apart = _apart(subjects, len(codes))
    others = np.where(apart, matrix, np.inf)
    nearest, same = others == others.min(axis=1, keepdims=True), (codes[:, None] == codes) & apart
    asked = same.any(axis=1)
    return float(((nearest & same).sum(axis=1) / nearest.sum(axis=1))[asked].mean()) if asked.any() else None


def silhouette_across_subjects(matrix: Floats, codes: Codes, subjects: Codes) -> float | None:
    """Return the mean silhouette of the groups, from the distances between different subjects alone."""
    apart = _apart(subjects, len(codes))
    counts, graphs = sum_by_group(apart.astype(np.float64), codes), np.arange(len(codes))
    means = np.divide(sum_by_group(matrix * apart, codes), counts, out=np.full(counts.shape, np.inf), where=counts > 0)
    own = means[graphs, codes]
    means[graphs, codes] = np.inf
    other = means.min(axis=1)
    defined = np.isfinite(own + other) & (own + other > 0)
    values = (other[defined] - own[defined]) / np.maximum(own, other)[defined]
    return float(values.sum() / len(codes)) if defined.any() else None


def _apart(subjects: Codes | None, count: int) -> NDArray[np.bool_]:
    return ~np.eye(count, dtype=bool) if subjects is None else subjects[:, None] != subjects
