"""Tests every edge: how much of the variance of its weight a label explains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.explain.permuted import PermutedDesign
from graphdist.analysis.explain.slabs import ItemSlab
from graphdist.analysis.labels.design import Design, explained_squares
from graphdist.analysis.summary import SIGNIFICANT

# An edge whose weight does not go with the label has a statistic of 0, but for rounding.
_NO_EFFECT = 1e-10


class EdgeTests(NamedTuple):
    """The tests of some edges. A statistic is the share that the label explains of the variance between units.

    The first five arrays are aligned, and hold only the edges that may be reported. `weights` has the mean in each
    group, or the slope of a numeric label. `rises` says whether the adjusted weight is higher in the first group, or
    rises with the number. The `strong_` arrays list each edge that passes the threshold under each permutation.
    """

    edges: NDArray[np.int64]
    statistic: Floats
    effect: Floats
    rises: NDArray[np.bool_]
    weights: Floats
    strong_permutations: NDArray[np.int32]
    strong_edges: NDArray[np.int64]
    strong_statistics: NDArray[np.float32]
    # The highest statistic of any edge under each permutation.
    largest: NDArray[np.float32]


def edge_tests(permuted: PermutedDesign, slab: ItemSlab, threshold: float, top: int) -> EdgeTests:
    """Test a slab's edges. Keep the `top` ones, those that could be significant, and those that pass `threshold`."""
    design, found = permuted.design, []
    labels = design.tested.columns(design.rows)
    adjusted = design.residuals(design.unit_means(labels[:, :1] - labels[:, 0].mean()))[:, 0]
    readout = (adjusted[:, None] / (adjusted @ adjusted) if design.tested.numeric else labels / labels.sum(axis=0)).T
    for columns in permuted.prepared(slab.values):
        edges, statistics = slab.items[columns.places], explained_squares(permuted.contrasts, columns.values)
        effect = statistics[0] / np.where(columns.total > 0, columns.total, np.inf)
        statistics /= np.where(columns.between_units > 0, columns.between_units, np.inf).astype(np.float32)
        observed, largest = np.minimum(statistics[0], 1), np.minimum(statistics.max(axis=1), 1)
        bar = min(threshold, np.quantile(largest, 1 - SIGNIFICANT, method="lower"), np.sort(observed)[-top:][0])
        kept = np.flatnonzero(observed >= max(bar - 1e-6, _NO_EFFECT))
        rises, weights = adjusted @ columns.values[:, kept] > 0, readout @ slab.values[:, columns.places.start + kept]
        strong = np.flatnonzero(statistics > threshold)
        permutations, places = np.divmod(strong, len(edges))
        passing = permutations.astype(np.int32), edges[places], statistics[permutations, places]
        found.append(EdgeTests(edges[kept], observed[kept], effect[kept], rises, weights.T, *passing, largest))
    return joined(found)


def joined(parts: Sequence[EdgeTests]) -> EdgeTests:
    *lists, largest = zip(*parts, strict=True)
    return EdgeTests._make([*map(np.concatenate, lists), np.max(largest, axis=0)])


def statistic_at(p: float, design: Design) -> float:
    """Return the statistic that one edge passes with this chance, if its weights are normal and unaffected."""
    from scipy.special import betainccinv

    degrees = design.term.shape[1]
    return float(betainccinv(degrees / 2, (design.residual_degrees - degrees) / 2, p))


def t_values(tests: EdgeTests, design: Design) -> NDArray[Any]:
    """Return Student's t for a label with one degree of freedom. It is NaN where the label explains everything."""
    statistic = tests.statistic.astype(np.float64)
    left = np.where(statistic < 1 - 1e-6, 1 - statistic, np.nan)
    return np.where(tests.rises, 1, -1) * np.sqrt(statistic / left * (design.residual_degrees - 1))
