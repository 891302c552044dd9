"""How well distances tell known groups apart, by ranks alone. Every graph needs a group, and some must share one."""

import numpy as np

from graphdist.analysis.codes import Codes, Floats


def discriminability(matrix: Floats, codes: Codes) -> float | None:
    """The chance that a graph is nearer to one of its group than to one of another; a tie counts half.

    Bridgeford et al. (2021). As there, graphs that are alone in their group take no part.
    """
    kept = np.flatnonzero(np.bincount(codes)[codes] > 1)
    codes = codes[kept]
    if len(np.unique(codes)) < 2:
        return None
    nearer, pairs = 0.0, 0
    for place, graph in enumerate(kept):
        row, same = matrix[graph, kept], codes == codes[place]
        between = np.sort(row[~same])
        same[place] = False
        within = np.sort(row[same])
        beaten = np.searchsorted(between, within, "left") + np.searchsorted(between, within, "right")
        nearer += len(within) - beaten.sum() / (2 * len(between))
        pairs += len(within)
    return float(nearer / pairs)


def nearest_neighbor_accuracy(matrix: Floats, codes: Codes) -> float:
    """The share of graphs whose nearest other graph is of their group; equally near ones share the vote.

    A graph that is alone in its group cannot be right, and is not asked.
    """
    others = matrix.copy()
    np.fill_diagonal(others, np.inf)
    nearest = others == others.min(axis=1, keepdims=True)
    right = (nearest & (codes[:, None] == codes)).sum(axis=1) / nearest.sum(axis=1)
    return float(right[np.bincount(codes)[codes] > 1].mean())
