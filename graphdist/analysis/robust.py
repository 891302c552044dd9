"""Order statistics along the last axis of tables with gaps, which NumPy's nanmedian takes row by row."""

import numpy as np
from numpy.typing import NDArray


def quantile(table: NDArray[np.float64], share: float) -> NDArray[np.float64]:
    """The interpolated quantile of the values that are not NaN; NaN where there is none."""
    ordered = np.sort(table, axis=-1)
    place = share * np.maximum(np.count_nonzero(~np.isnan(table), axis=-1, keepdims=True) - 1, 0)
    low = np.take_along_axis(ordered, np.floor(place).astype(np.intp), -1)
    high = np.take_along_axis(ordered, np.ceil(place).astype(np.intp), -1)
    return (low + (high - low) * (place % 1))[..., 0]


def median(table: NDArray[np.float64]) -> NDArray[np.float64]:
    return quantile(table, 0.5)


def normal_equivalent(t: NDArray[np.float64], freedom: NDArray[np.float64] | float) -> NDArray[np.float64]:
    """The standard normal deviate with the tail of Student's |t|, by Wallace's approximation, which never underflows."""
    return (8 * freedom + 1) / (8 * freedom + 3) * np.sqrt(freedom * np.log1p(t**2 / freedom))
