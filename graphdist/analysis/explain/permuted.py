"""A design with all its permutations at hand, for testing very many columns at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.labels.design import ROUNDING, Design

_CELLS_AT_A_TIME = 1 << 21
# Sparse columns that are this full are quicker to multiply as a dense matrix.
_DENSE_FILL = 0.05
# A column whose residuals hold less than this share of its squares is constant, but for the rounding of float32.
_CONSTANT = 1e-12


class Columns(NamedTuple):
    """Some columns of a slab, ready to be multiplied with contrasts, and the sums of squares of their residuals.

    `between_units` is the part of `total` that a test of whole subjects can explain, and otherwise all of it.
    """

    places: slice
    values: Any
    total: Floats
    between_units: Floats


@dataclass(frozen=True)
class PermutedDesign:
    design: Design
    contrasts: NDArray[np.float32]

    @classmethod
    def of(cls, design: Design) -> PermutedDesign:
        return cls(design, np.concatenate(list(design.contrasts())))

    def prepared(self, values: Any, step: int | None = None) -> Iterator[Columns]:
        """Yield the columns of a dense or sparse slab, `step` at a time, on one scale that float32 can square."""
        design, (graphs, count) = self.design, values.shape
        step = step or max(_CELLS_AT_A_TIME // max(graphs, self.contrasts[:, :, 0].size), 1)
        scale = 1 / (max(float(values.max()), -float(values.min())) or 1)
        for start in range(0, count, step):
            places = slice(start, min(start + step, count))
            chunk = values[:, places]
            if not isinstance(chunk, np.ndarray) and chunk.nnz > _DENSE_FILL * graphs * chunk.shape[1]:
                chunk = chunk.toarray()
            yield Columns(places, *_residuals(design, chunk.astype(np.float64) * scale))


def corrected_p(observed: NDArray[Any], largest: NDArray[Any]) -> Floats:
    """Return Westfall and Young's p: the share of the permutations in which any item at all stands out as much."""
    reached = observed - ROUNDING * (np.abs(observed) + largest.mean())
    return (len(largest) - np.searchsorted(np.sort(largest), reached)) / len(largest)


def _residuals(design: Design, values: Any) -> tuple[Any, Floats, Floats]:
    """Sparse values are returned as they are: contrasts are orthogonal to all that a residual leaves out."""
    if isinstance(values, np.ndarray):
        squares, values = np.einsum("ij,ij->j", values, values), design.residuals(values)
        total = np.einsum("ij,ij->j", values, values)
    else:
        squares, total = (values * values).sum(axis=0), design.residual_squares(values)
    between = design.residual_squares(values, by_unit=True) if design.exchange == "subjects" else total
    total, between = (np.where(sums > _CONSTANT * squares, sums, 0) for sums in (total, between))
    return values.astype(np.float32), total, between
