"""Finds pairs of graphs that are so close that one is probably a copy of the other."""

import numpy as np

from graphdist.analysis.codes import Floats
from graphdist.analysis.matrix.distances import Neighbors

# A pair is at most this share as far apart as either graph is from the last of its neighbours.
_MOST_RATIO = 0.5
# The chance that a collection with no copies has such a pair.
_FALSE_ALARMS = 0.002
# Two tiny graphs are close merely because all the others are this many times larger.
_MUCH_LARGER = 1.5


def near_duplicates(neighbors: Neighbors, volume: Floats, most: int) -> list[tuple[int, int]]:
    """Return up to `most` pairs of places, the closest first.

    In d dimensions, a graph's nearest neighbour lies within a share r of the distance to its k-th with a chance of
    about (k − 1) rᵈ. The typical share gives d. So where graphs vary in few ways, only a far closer pair counts.
    """
    count, kept = neighbors.graphs.shape
    if kept < 2:
        return []
    reach = neighbors.distances[:, -1]
    # Graphs with no edge, or with many copies, are alike by their nature.
    usable = (reach > 0) & (volume > 0)
    nearest = neighbors.distances[usable, 0] / reach[usable]
    typical = min(np.median(nearest[nearest > 0]), 0.999) if nearest.any() else 0.999
    dimensions = np.log(1 - 0.5 ** (1 / (kept - 1))) / np.log(typical)
    ratio = min((_FALSE_ALARMS / (count * (kept - 1))) ** (1 / dimensions), _MOST_RATIO)
    # Two outliers are far from all others, but need not be any closer to each other than ordinary graphs are.
    limit = ratio * np.minimum(reach, np.median(reach))
    limit[volume[neighbors.graphs[:, -1]] > _MUCH_LARGER * volume] = 0
    limit[~usable] = -1
    close = neighbors.distances <= np.minimum(limit[:, None], limit[neighbors.graphs])
    first, rank = np.nonzero(close & (np.arange(count)[:, None] < neighbors.graphs))
    order = np.argsort(neighbors.distances[first, rank], kind="stable")[:most]
    return list(zip(first[order].tolist(), neighbors.graphs[first, rank][order].tolist(), strict=True))
