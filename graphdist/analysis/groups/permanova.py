"""PERMANOVA: whether groups differ, from distances alone (Anderson 2001)."""

import numpy as np

from graphdist.analysis.codes import Codes, Floats
from graphdist.analysis.summary import Permanova

_CELLS_AT_A_TIME = 1 << 20
# A group with more than this share of the graphs is summed quicker by a matrix product than cell by cell.
_LARGE_GROUP = 1 / 7
# Equal sums of squares, added in another order, must count as equal.
_ROUNDING = 1e-11


def permanova(matrix: Floats, codes: Codes, permutations: int, strata: Codes | None = None) -> Permanova:
    """The pseudo-F, the share of variance between groups, and the p of shuffling labels (within strata).

    Every graph needs a group, and the grouping must be informative. If no stratum holds two groups, there is no p.
    """
    count, squares = len(codes), matrix**2
    total = squares.sum() / (2 * count)
    if total == 0:
        return Permanova(permutations=permutations)
    groups = [np.flatnonzero(codes == code) for code in np.unique(codes)]
    within = float(_within_groups(squares, groups, np.arange(count)[None])[0])
    shuffled = permutations
    if strata is not None and len(np.unique([strata, codes], axis=1).T) == len(np.unique(strata)):
        shuffled = 0
    random = np.random.default_rng(0)
    as_extreme, step = 0, max(_CELLS_AT_A_TIME // count, 1)
    for done in range(0, shuffled, step):
        shuffles = _shuffles(random, min(step, permutations - done), np.zeros(count) if strata is None else strata)
        as_extreme += int(np.count_nonzero(_within_groups(squares, groups, shuffles) <= within + _ROUNDING * total))
    between = float(total - within)
    f = between / (len(groups) - 1) / (within / (count - len(groups))) if within > 0 else None
    p = (as_extreme + 1) / (permutations + 1) if shuffled else None
    return Permanova(f, between / float(total), p, (len(groups) - 1) / (count - 1), permutations)


def _shuffles(random: np.random.Generator, count: int, strata: Codes) -> Codes:
    """Rows that permute the graphs, each graph staying in its stratum."""
    shuffles = np.tile(np.arange(len(strata)), (count, 1))
    for stratum in np.unique(strata):
        members = strata == stratum
        shuffles[:, members] = random.permuted(shuffles[:, members], axis=1)
    return shuffles


def _within_groups(squares: Floats, groups: list[Codes], shuffles: Codes) -> Floats:
    """The within-group sum of squares under each shuffle."""
    count, cells = len(squares), squares.ravel()
    within = np.zeros(len(shuffles))
    for group in groups:
        members = shuffles[:, group]
        if len(group) > _LARGE_GROUP * count:
            inside = np.zeros(shuffles.shape)
            np.put_along_axis(inside, members, 1, axis=1)
            within += np.einsum("ij,ij->i", inside @ squares, inside) / (2 * len(group))
        else:
            for k in range(1, len(group)):
                within += cells.take(members[:, k, None] * count + members[:, :k]).sum(axis=1) / len(group)
    return within
