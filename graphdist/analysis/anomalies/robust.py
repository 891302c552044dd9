"""Robust statistics along the last axis of tables with NaN. NumPy's nanmedian is slow, as it loops over the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from graphdist.numerics.jit import kernel


def quantile(table: NDArray[np.float64], share: float) -> NDArray[np.float64]:
    """Return the interpolated quantile of the values that are not NaN, or NaN if there is none."""
    ordered = np.sort(table, axis=-1)
    place = share * np.maximum(known(table) - 1, 0)[..., None]
    low = np.take_along_axis(ordered, np.floor(place).astype(np.intp), -1)
    high = np.take_along_axis(ordered, np.ceil(place).astype(np.intp), -1)
    return (low + (high - low) * (place % 1))[..., 0]


def median(table: NDArray[np.float64]) -> NDArray[np.float64]:
    return quantile(table, 0.5)


def spread(table: NDArray[np.float64], count_zeros: NDArray[np.bool_] | bool = False) -> NDArray[np.float64]:
    """Return the root mean square with extreme values clipped, or 0 if there is no value.

    Normal values are clipped at 3.2 standard deviations. Unless `count_zeros`, that limit ignores zeros, or it would
    often be 0.
    """
    sizes = np.abs(table)
    limit = 2.5 * quantile(np.where((sizes > 0) | np.expand_dims(count_zeros, -1), sizes, np.nan), 0.8)
    return np.sqrt(np.nansum(np.minimum(sizes, limit[..., None]) ** 2, axis=-1) / np.maximum(known(table), 1))


def known(table: NDArray[np.float64]) -> NDArray[np.intp]:
    """Count the values that are not NaN."""
    return np.count_nonzero(~np.isnan(table), axis=-1)


def normal_equivalent(t: NDArray[np.float64], freedom: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Convert Student's |t| to the normal deviate with the same tail. Wallace's approximation never underflows."""
    return (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))


@kernel()
def running_median(values: NDArray[np.float64], previous: NDArray[np.int32], depth: int) -> NDArray[np.float64]:
    """Return, for each entry, the median of the values at the `depth` entries that `previous` leads back through."""
    found, ordered = np.full(len(values), np.nan), np.empty(depth)
    for entry in range(len(values)):
        count, earlier = 0, previous[entry]
        for _ in range(depth):
            if earlier < 0:
                break
            value = values[earlier]
            if not np.isnan(value):
                place = count
                while place > 0 and ordered[place - 1] > value:
                    ordered[place] = ordered[place - 1]
                    place -= 1
                ordered[place] = value
                count += 1
            earlier = previous[earlier]
        if count > 0:
            found[entry] = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2
    return found


def past_quantiles(values: NDArray[np.float64], shares: Sequence[float], memory: int) -> NDArray[np.float64]:
    """Return quantiles of the `memory` values before each one, skipping NaN, in a row for each share.

    They are renewed only when a sixteenth of those values is new.
    """
    present = ~np.isnan(values)
    stops, count = [0], np.count_nonzero(present)
    while (stop := stops[-1] + min(stops[-1], memory) // 16 + 1) <= count:
        stops.append(stop)
    pasts = sliding_window_view(np.append(np.full(memory, np.nan), values[present]), memory)[stops]
    latest = np.searchsorted(stops, np.cumsum(present) - present, side="right") - 1
    return np.array([quantile(pasts, share)[latest] for share in shares])


def past_sums(values: NDArray[Any], memory: int) -> NDArray[Any]:
    """Sum the `memory` values before each one, skipping NaN."""
    running = np.cumsum(np.append(0, np.nan_to_num(values)))[:-1]
    return running - running[np.maximum(np.arange(len(values)) - memory, 0)]


def values_at(values: NDArray[Any], positions: NDArray[Any]) -> NDArray[np.float64]:
    """Return values[positions], with NaN where a position is -1."""
    found = values[positions].astype(np.float64, copy=False)
    found[positions < 0] = np.nan
    return found
