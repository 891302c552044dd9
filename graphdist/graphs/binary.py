"""NumPy arrays as Arrow binary columns: rows are costly to move, bytes are cheap."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def binary_column(arrays: Sequence[NDArray[Any]]) -> pa.Array:
    """Make one binary value of each contiguous array."""
    raw = [array.reshape(-1).view(np.uint8) for array in arrays]
    offsets = np.zeros(len(raw) + 1, np.int64)
    np.cumsum([len(piece) for piece in raw], out=offsets[1:])
    return sliced_column(raw[0] if len(raw) == 1 else np.concatenate(raw or [np.empty(0, np.uint8)]), offsets)


def sliced_column(array: NDArray[Any], bounds: NDArray[Any]) -> pa.Array:
    """Make the pieces array[bounds[i]:bounds[i + 1]] of a flat array binary values, without a copy."""
    offsets = np.asarray(bounds, np.int64) * array.itemsize
    if offsets[-1] < 2**31:
        kind, offsets = pa.binary(), offsets.astype(np.int32)
    else:
        kind = pa.large_binary()
    return pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(array)])


def binary_bytes(column: pa.Array) -> tuple[NDArray[np.uint8], NDArray[Any]]:
    """Return a read-only view of all bytes of a binary column, and the bounds of its values within them."""
    if not len(column):
        return np.empty(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = column.buffers()
    width = np.int64 if pa.types.is_large_binary(column.type) else np.int32
    bounds = np.frombuffer(offsets, width)[column.offset : column.offset + len(column) + 1]
    content = np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]
    content.flags.writeable = False
    return content, bounds - bounds[0]


def binary_values(column: pa.Array) -> list[NDArray[np.uint8]]:
    """Return each value of a binary column as a read-only view of its bytes."""
    content, bounds = binary_bytes(column)
    return [content[start:stop] for start, stop in pairwise(bounds.tolist())]
