"""The linear model of one test, and the permutations that give its p.

The tested column is made orthogonal to the covariates, permuted, and made orthogonal to them again. Winkler et al.
(2014) call this Smith's method. It costs one product with the data for each permutation, however many covariates
there are, so all permutations fit in one matrix product.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats, group_means
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.summary import Exchange

# Permuted statistics are computed in float32. Those that differ by less than this share count as equal.
ROUNDING = 2e-5
_CELLS_AT_A_TIME = 1 << 21
# A column of unit length that is shorter than this after adjustment has nothing of its own.
_COLLINEAR = 1e-6


@dataclass(frozen=True, eq=False)
class Design:
    """A test of `tested` over the graphs at `rows` of a run. The other arrays have a row for each of those graphs.

    The model removes the mean of each of `strata`, and then `covariates`. A permutation moves whole `units`, which
    are graphs or subjects, within their `blocks`. The blocks subdivide the strata, and a block's units are of one size.
    """

    tested: Variable
    rows: NDArray[Any]
    covariates: list[Variable]
    strata: Codes
    blocks: Codes
    units: Codes
    exchange: Exchange
    permutations: int

    @cached_property
    def term(self) -> Floats:
        """An orthonormal basis of what the tested column adds to the model. It may have no column."""
        return _basis(self.residuals(self._standardized(self.tested)))

    @property
    def residual_degrees(self) -> int:
        """The degrees of freedom that the units have before the tested column takes its own."""
        return int(self.units.max() - self.strata.max()) - self._covariate_basis.shape[1]

    @property
    def is_one_way(self) -> bool:
        """Whether this compares groups of independent graphs, with nothing to adjust for."""
        return not (self.tested.numeric or self.covariates or self.strata.any() or self.exchange != "graphs")

    @property
    def leverage(self) -> Floats:
        """The diagonal of the whole model's hat matrix."""
        own = np.hstack([self._covariate_basis, self.term])
        return 1 / np.bincount(self.strata)[self.strata] + np.vecdot(own, own)

    def residuals(self, values: Floats) -> Floats:
        """Remove the strata and the covariates from each column."""
        centered = values - group_means(values, self.strata)
        if self.covariates:
            centered -= self._covariate_basis @ (self._covariate_basis.T @ centered)
        return centered

    def residual_squares(self, values: Any, by_unit: bool = False) -> Floats:
        """Return the sum of squares of each column's residuals, or of their means in each unit.

        The columns may be sparse, as the residuals are not formed.
        """
        squares = _squares_of_means(values, self.units) if by_unit else (values * values).sum(axis=0)
        fitted = self._covariate_basis.T @ values
        return squares - _squares_of_means(values, self.strata) - (fitted * fitted).sum(axis=0)

    def unit_means(self, values: Floats) -> Floats:
        """Give each graph its subject's mean, if whole subjects are permuted."""
        return group_means(values, self.units) if self.exchange == "subjects" else values

    def shuffles(self, columns: int = 1) -> Iterator[NDArray[Any]]:
        """Yield the seeded permutations of the graphs as rows, a few at a time. The first one moves nothing."""
        count, sizes = len(self.rows), np.bincount(self.units)
        by_unit, starts = np.argsort(self.units, kind="stable"), np.cumsum(sizes) - sizes
        within_unit = np.argsort(by_unit) - starts[self.units]
        blocks = self.blocks[by_unit[starts]]
        slots = np.argsort(np.argsort(blocks, kind="stable"))[self.units]
        random, step = np.random.default_rng(0), max(_CELLS_AT_A_TIME // (count * columns), 1)
        for done in range(0, self.permutations + 1, step):
            # Sorting by the block plus a random fraction shuffles all blocks at once.
            keys = blocks + random.random((min(step, self.permutations + 1 - done), len(sizes)))
            moved = np.argsort(keys, axis=1)[:, slots]
            shuffles = by_unit[starts[moved] + within_unit] if self.exchange == "subjects" else moved
            if not done:
                shuffles[0] = np.arange(count)
            yield shuffles

    def contrasts(self) -> Iterator[NDArray[np.float32]]:
        """Yield `term` under each of `shuffles`, with the axes permutation, column of the term, and graph."""
        term, basis = np.ascontiguousarray(self.term.T), self._covariate_basis
        for shuffles in self.shuffles(len(term)):
            if not self.covariates:
                yield np.ascontiguousarray(term.astype(np.float32)[:, shuffles].swapaxes(0, 1))
                continue
            moved = term[:, shuffles].swapaxes(0, 1).reshape(-1, len(self.rows))
            moved = (moved - moved @ basis @ basis.T).reshape(len(shuffles), *term.shape)
            lengths, axes = np.linalg.eigh(moved @ moved.mT)
            scales = np.where(lengths > _COLLINEAR**2, lengths, np.inf) ** -0.5
            yield ((axes * scales[:, None]).mT @ moved).astype(np.float32)

    @cached_property
    def _covariate_basis(self) -> Floats:
        columns = np.hstack([np.empty((len(self.rows), 0)), *map(self._standardized, self.covariates)])
        return _basis(columns - group_means(columns, self.strata))

    def _standardized(self, variable: Variable) -> Floats:
        """Center and scale the columns, so that units of measurement cannot make one look collinear."""
        columns = variable.columns(self.rows)
        centered = columns - columns.mean(axis=0)
        lengths = np.linalg.norm(centered, axis=0)
        varies = lengths > 1e-12 * np.linalg.norm(columns, axis=0)
        return self.unit_means(centered[:, varies] / lengths[varies])


def explained_squares(contrasts: NDArray[np.float32], values: Any) -> NDArray[np.float32]:
    """Return the sum of squares that the term explains, with a row per permutation and a column per column."""
    products = contrasts.reshape(-1, contrasts.shape[2]) @ values
    np.square(products, out=products)
    return products if contrasts.shape[1] == 1 else products.reshape(*contrasts.shape[:2], -1).sum(axis=1)


def p_values(statistics: NDArray[Any]) -> Any:
    """Return the share of the permutations, along the first axis, that reach the first one's statistic."""
    slack = ROUNDING * (np.abs(statistics[0]) + np.abs(statistics).mean(axis=0))
    return (statistics >= statistics[0] - slack).mean(axis=0)


def _basis(columns: Floats) -> Floats:
    vectors, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return vectors[:, lengths > _COLLINEAR]


def _squares_of_means(values: Any, codes: Codes) -> Floats:
    from scipy.sparse import csr_array

    sums = csr_array((np.bincount(codes)[codes] ** -0.5, (codes, np.arange(len(codes))))) @ values
    return (sums * sums).sum(axis=0)
