"""PERMANOVA: how much of the variation in the distances a label explains (McArdle and Anderson 2001)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats
from graphdist.analysis.labels.design import Design, p_values
from graphdist.analysis.summary import Permanova

# With more groups than this, adding up the distances within each group is quicker than a matrix product.
_MANY_GROUPS = 12
# Sums of squares below this share of the total are rounding errors.
_NOTHING = 1e-11


def permanova(products: Floats, design: Design) -> Permanova:
    """Test a design's term, given Gower's matrix of its graphs.

    `r2` is the share of all variation that the term explains after the covariates, as in a marginal test of vegan's
    adonis2. Where whole subjects are permuted, `f` compares the term with the variation between subjects.
    """
    total, by_groups = float(np.trace(products)), is_summed_by_group(design)
    degrees = design.tested.count_distinct(design.rows) - 1 if by_groups else design.term.shape[1]
    if total <= 0 or not 0 < degrees < design.residual_degrees:
        return Permanova(permutations=design.permutations)
    residual = design.residuals(design.residuals(products / total).T)
    if by_groups:
        codes = design.tested.values[design.rows]
        shares = np.concatenate([_between_groups(residual, codes, shuffles) for shuffles in design.shuffles()])
        explained = float(shares[0])
    else:
        narrow = residual.astype(np.float32)
        shares = np.concatenate([quadratic_forms(narrow, contrasts) for contrasts in design.contrasts()])
        explained = float(quadratic_forms(residual, design.term.T[None])[0])
    available = float(np.trace(design.unit_means(residual)))
    unexplained = available - explained
    return Permanova(
        f=explained / degrees / (unexplained / (design.residual_degrees - degrees)) if unexplained > _NOTHING else None,
        r2=explained,
        p=(float(p_values(shares)) if available > _NOTHING else 1.0) if design.permutations else None,
        r2_by_chance=available * degrees / design.residual_degrees,
        permutations=design.permutations,
    )


def is_summed_by_group(design: Design) -> bool:
    return design.is_one_way and design.tested.count_distinct(design.rows) > _MANY_GROUPS


def quadratic_forms(matrix: NDArray[Any], contrasts: NDArray[Any]) -> Floats:
    """Return the trace of C M Cᵀ for each matrix C along the first axis."""
    rows = contrasts.reshape(-1, len(matrix))
    return np.vecdot(rows @ matrix, rows).reshape(len(contrasts), -1).sum(axis=1, dtype=np.float64)


def _between_groups(products: Floats, codes: Codes, shuffles: Codes) -> Floats:
    """Return the sum of squares between the groups under each shuffle."""
    count, cells = len(products), products.ravel()
    places, between = np.argsort(shuffles, axis=1), np.zeros(len(shuffles))
    for code in np.unique(codes):
        members = places[:, codes == code]
        size = members.shape[1]
        between += products.diagonal()[members].sum(axis=1) / size
        for k in range(1, size):
            between += cells.take(members[:, k, None] * count + members[:, :k]).sum(axis=1) * 2 / size
    return between
