"""Finds the label column that the clusters follow."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats, group_means, renumber
from graphdist.analysis.labels.variables import Variable
from graphdist.numerics.ranks import average_ranks

_FOLLOWS = 0.5
_LEAST_KNOWN = 0.8
# Among many columns, one would follow the clusters of a few graphs by chance.
_SIGNIFICANT = 0.01


def followed_column(clusters: Codes, rows: NDArray[Any], variables: Iterable[Variable]) -> str | None:
    """Name the column that best predicts the clusters of the graphs at `rows`, or that they best predict.

    The one must explain half of the variance of the other, beyond chance. A number counts by its ranks.
    """
    best, best_shares = None, (_FOLLOWS, 0.0)
    for variable in variables:
        known, distinct = variable.known[rows], variable.count_distinct(rows)
        if distinct < 2 or known.mean() < _LEAST_KNOWN or (not variable.numeric and distinct > known.sum() / 2):
            continue
        codes, values = renumber(clusters[known]), variable.values[rows[known]]
        if variable.numeric:
            shares = [_explained(average_ranks(values.astype(np.float32))[:, None], codes)] * 2
        else:
            indicators = (codes[:, None] == np.arange(codes.max() + 1)).astype(np.float64)
            shares = [_explained(variable.columns(rows[known]), codes), _explained(indicators, renumber(values))]
        if (ranked := (max(shares), min(shares))) > best_shares:
            best, best_shares = variable.name, ranked
    return best


def _explained(columns: Floats, codes: Codes) -> float:
    """Return the adjusted R² of the columns' means in each group, or 0 if chance could give it."""
    from scipy.special import betaincc

    count, groups, total = len(codes), codes.max() + 1, ((columns - columns.mean(axis=0)) ** 2).sum()
    if not 1 < groups < count or total == 0:
        return 0.0
    left = min(float(((columns - group_means(columns, codes)) ** 2).sum() / total), 1.0)
    if betaincc((groups - 1) / 2, (count - groups) / 2, 1 - left) > _SIGNIFICANT:
        return 0.0
    return round(1 - left * (count - 1) / (count - groups), 9)
