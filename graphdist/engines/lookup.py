"""Tables for `Engine.assign`."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def lookup_table(numbers: ArrayLike, values: ArrayLike) -> NDArray[np.int32]:
    """Make a table that gives each of these numbers its value, and drops the rows that have any other."""
    indices = np.asarray(numbers, np.int64)
    table = np.full(indices.max(initial=0) + 2, -(1 << 30), np.int32)
    table[indices] = values
    return table
