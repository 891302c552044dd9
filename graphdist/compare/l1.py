"""L1 distances between rows of floats, or between rows of bits."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from graphdist.compare.tile import DenseStack, Tile, panels
from graphdist.numerics.jit import REORDER_SUMS, intrinsic, kernel

_RUN = 2048  # elements summed in the rows' own type before they join a float64 total
_ROWS_IN_CACHE = 48


def l1_totals(stacks: Sequence[DenseStack], tile: Tile) -> NDArray[np.float64]:
    totals = np.zeros(tile.shape)
    for panel in panels(stacks, np.float32):
        if all(_is_binary(rows) for rows in (panel[0], panel)):  # the first row settles most panels
            bits = np.packbits(panel != 0, axis=1)
            add_l1(np.pad(bits, [(0, 0), (0, -bits.shape[1] % 8)]).view(np.uint64), tile, totals)
        else:
            add_l1(np.ascontiguousarray(panel, np.float64 if _needs_float64(panel) else np.float32), tile, totals)
    return totals


def add_l1(matrix: NDArray[Any], tile: Tile, totals: NDArray[np.float64]) -> None:
    """Add the distances between the rows of a contiguous float matrix, or of a uint64 matrix of bits."""
    if matrix.size:
        _add_gaps(matrix[tile.first], matrix[tile.second], not tile.columns, totals)


def _is_binary(values: NDArray[np.float32]) -> bool:
    return bool(((values == 0) | (values == 1)).all())


def _needs_float64(panel: NDArray[np.float32]) -> bool:
    """Tell whether float32 could round a sum of whole (or, on a diagonal, half) numbers, which must stay exact."""
    if 4 * _RUN * max(float(panel.max()), -float(panel.min())) < 2**24:
        return False
    return any((np.rint(2 * row) == 2 * row).all() for row in panel)


@intrinsic
def _gap(context: Any, a: Any, b: Any) -> Any:
    """Return |a − b| of floats, or the number of differing bits of integers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        if isinstance(a, types.Integer):
            return builder.ctpop(builder.xor(*arguments))
        difference = builder.fsub(*arguments)
        return builder.call(builder.module.declare_intrinsic("llvm.fabs", [difference.type]), [difference])

    return a(a, b), generate


@kernel(fastmath=REORDER_SUMS, inline="always")
def _four_by_four(first: Any, second: Any, i: int, j: int, start: int, stop: int, sums: Any) -> None:
    """Compute sixteen sums at once, so that eight loads feed them all. Rows past the end repeat the last one."""
    last_i, last_j = len(first) - 1, len(second) - 1
    a0, a1 = first[i, start:stop], first[min(i + 1, last_i), start:stop]
    a2, a3 = first[min(i + 2, last_i), start:stop], first[min(i + 3, last_i), start:stop]
    b0, b1 = second[j, start:stop], second[min(j + 1, last_j), start:stop]
    b2, b3 = second[min(j + 2, last_j), start:stop], second[min(j + 3, last_j), start:stop]
    s00 = s01 = s02 = s03 = s10 = s11 = s12 = s13 = s20 = s21 = s22 = s23 = s30 = s31 = s32 = s33 = first.dtype.type(0)
    for k in range(len(a0)):
        x0, x1, x2, x3, y0, y1, y2, y3 = a0[k], a1[k], a2[k], a3[k], b0[k], b1[k], b2[k], b3[k]
        s00, s01, s02, s03 = s00 + _gap(x0, y0), s01 + _gap(x0, y1), s02 + _gap(x0, y2), s03 + _gap(x0, y3)
        s10, s11, s12, s13 = s10 + _gap(x1, y0), s11 + _gap(x1, y1), s12 + _gap(x1, y2), s13 + _gap(x1, y3)
        s20, s21, s22, s23 = s20 + _gap(x2, y0), s21 + _gap(x2, y1), s22 + _gap(x2, y2), s23 + _gap(x2, y3)
        s30, s31, s32, s33 = s30 + _gap(x3, y0), s31 + _gap(x3, y1), s32 + _gap(x3, y2), s33 + _gap(x3, y3)
    sums[0, 0], sums[0, 1], sums[0, 2], sums[0, 3] = s00, s01, s02, s03
    sums[1, 0], sums[1, 1], sums[1, 2], sums[1, 3] = s10, s11, s12, s13
    sums[2, 0], sums[2, 1], sums[2, 2], sums[2, 3] = s20, s21, s22, s23
    sums[3, 0], sums[3, 1], sums[3, 2], sums[3, 3] = s30, s31, s32, s33


@kernel(fastmath=REORDER_SUMS)
def _add_gaps(first: Any, second: Any, upper_only: bool, totals: Any) -> None:
    sums = np.empty((4, 4))
    run = _RUN * 4 // first.itemsize
    for start in range(0, first.shape[1], run):
        for low in range(0, len(second), _ROWS_IN_CACHE):
            high = min(low + _ROWS_IN_CACHE, len(second))
            for i in range(0, high if upper_only else len(first), 4):
                for j in range(max(low, i) if upper_only else low, high, 4):
                    _four_by_four(first, second, i, j, start, start + run, sums)
                    for row in range(min(4, len(first) - i)):
                        for column in range(min(4, len(second) - j)):
                            totals[i + row, j + column] += sums[row, column]
