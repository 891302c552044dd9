"""Parse columns of weights, however their numbers are spelled."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.readers.edges import BadRow

MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None"]
MISSING_FIX = "fix it, or add --missing zero to read it as no edge"
_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2},[0-9]{3}$"


def is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.string_view())


def first_true(marks: pa.Array) -> int:
    return int(pc.index(marks, True).as_py())


def converted(column: pa.Array, convert: Callable[[pa.Array], pa.Array], complaint: str) -> pa.Array:
    """Convert a column, or raise a BadRow. Arrow does not say which value failed, so it is found by bisection."""
    try:
        return convert(column)
    except pa.ArrowInvalid:
        start, stop = 0, len(column)
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            convert(column[start:middle])
            start = middle
        except pa.ArrowInvalid:
            stop = middle
    raise BadRow(start, complaint.replace("{}", repr(str(column[start].as_py())[:80]), 1))


def as_numbers(column: pa.Array, decimal_comma: bool = False) -> NDArray[np.float64]:
    """Parse numbers, with NaN for a missing one. Without `decimal_comma`, a comma that may mark thousands fails."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    if is_text(column.type):
        text = pc.replace_substring(pc.utf8_trim_whitespace(column.cast(pa.string())), "−", "-")
        text = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
        column = converted(_with_points(text, decimal_comma), _to_float, "the weight {} is not a number")
    try:
        return _to_float(column).to_numpy(zero_copy_only=False)
    except pa.ArrowNotImplementedError:
        raise BadRow(0, f"weights must be numbers, not {column.type}") from None


def finite_weights(weights: NDArray[np.float64], missing: str) -> NDArray[np.float64]:
    finite = np.isfinite(weights)
    if finite.all():
        return weights
    if missing != "zero":
        raise BadRow(int(finite.argmin()), f"the weight is empty, NaN or infinite; {MISSING_FIX}")
    return np.where(finite, weights, 0.0)


def _to_float(column: pa.Array) -> pa.Array:
    return column.cast(pa.float64(), safe=False)


def _with_points(text: pa.Array, decimal_comma: bool) -> pa.Array:
    commas = pc.match_substring(text, ",")
    if not pc.any(commas).as_py():
        return text
    row = first_true(commas)
    if pc.any(pc.match_substring(text, ".")).as_py():
        raise BadRow(row, f"the weight {text[row]} has a comma, and there are points too; use one decimal mark only")
    if not decimal_comma and pc.all(pc.match_substring_regex(text.filter(commas), _THOUSANDS)).as_py():
        raise BadRow(row, f"the comma in the weight {text[row]} may mark decimals or thousands; use a point, or none")
    return pc.replace_substring(text, ",", ".")
