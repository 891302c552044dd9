"""Parse a rectangle of numbers as one flat run, which is several times as fast as a column at a time."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

_LARGEST_BYTES = 2**31 - 2


def number_grid(text: bytes, delimiter: str) -> NDArray[np.float64] | None:
    """Return the rows of numbers, or None if the text has anything else: empty cells, names or unequal rows."""
    content = np.frombuffer(text, np.uint8)
    if len(content) > _LARGEST_BYTES:
        return None
    is_gap = np.ones(len(content) + 2, np.bool_)
    np.less_equal(content, ord(" "), out=is_gap[1:-1])
    delimiters = 0
    if delimiter != " ":
        is_delimiter = content == ord(delimiter)
        is_gap[1:-1] |= is_delimiter
        delimiters = int(np.count_nonzero(is_delimiter))
    # These are the start and the end of each number in turn.
    bounds = np.flatnonzero(is_gap[1:] != is_gap[:-1]).astype(np.int32)
    at_line_ends = bounds.searchsorted((content == ord("\n")).nonzero()[0].astype(np.int32), side="right")
    marks = np.concatenate([[0], at_line_ends, [len(bounds)]])
    widths = (marks[1:] - marks[:-1]) // 2
    widths = widths[widths > 0]
    if not len(widths) or widths.min() < widths.max():
        return None
    if delimiter != " " and delimiters != len(widths) * (widths[0] - 1):
        return None
    # Arrow converts the text in place, as a column in which every other string, a gap, is null.
    buffers = [pa.py_buffer(b"\x55" * (len(bounds) // 8 + 1)), pa.py_buffer(bounds), pa.py_buffer(text)]
    try:
        numbers = pa.Array.from_buffers(pa.string(), len(bounds) - 1, buffers).cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return np.frombuffer(numbers.buffers()[1], np.float64, len(numbers))[::2].reshape(len(widths), -1)
