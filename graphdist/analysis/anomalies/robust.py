"""Robust statistics along the last axis of tables with NaN. NumPy's nanmedian is slow, as it loops over the rows."""

import numpy as np
from numpy.typing import NDArray


def quantile(table: NDArray[np.float64], share: float) -> NDArray[np.float64]:
    """Return the interpolated quantile of the values that are not NaN, or NaN if there is none."""
    ordered = np.sort(table, axis=-1)
    place = share * np.maximum(known(table) - 1, 0)[..., None]
    low = np.take_along_axis(ordered, np.floor(place).astype(np.intp), -1)
    high = np.take_along_axis(ordered, np.ceil(place).astype(np.intp), -1)
    return (low + (high - low) * (place % 1))[..., 0]


def median(table: NDArray[np.float64]) -> NDArray[np.float64]:
    return quantile(table, 0.5)


def spread(table: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the root mean square with extreme values clipped, or 0 if there is no value.

    Normal values are clipped at 3.2 standard deviations. The limit ignores zeros, or it would often be 0.
    """
    sizes = np.abs(table)
    limit = 2.5 * quantile(np.where(sizes > 0, sizes, np.nan), 0.8)
    return np.sqrt(np.nansum(np.minimum(sizes, limit[..., None]) ** 2, axis=-1) / np.maximum(known(table), 1))


def known(table: NDArray[np.float64]) -> NDArray[np.intp]:
    """Count the values that are not NaN."""
    return np.count_nonzero(~np.isnan(table), axis=-1)


def normal_equivalent(t: NDArray[np.float64], freedom: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """Convert Student's |t| to the normal deviate with the same tail. Wallace's approximation never underflows."""
    return (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))
