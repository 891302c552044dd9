"""The order in which people expect ids: `ses-2` before `ses-10`."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.readers.edges import number_names

_DIGITS = re.compile("[0-9]+")


def natural_order(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """Return the positions that sort the ids. Spelling decides between `007` and `7`."""
    if pc.all(pc.ascii_is_decimal(ids)).as_py():
        digits = pc.ascii_ltrim(ids, "0")
        keys = {"length": pc.binary_length(digits), "digits": digits}
    else:
        keys = {"padded": pa.array([_DIGITS.sub(_by_length, name) for name in ids.to_pylist()], pa.string())}
    table = pa.table(keys | {"id": ids})
    return pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy().astype(np.int64)


def _by_length(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"{len(digits):04d}{digits}"


def without(ids: pa.Array, others: pa.Array) -> pa.Array:
    return ids.filter(pc.invert(pc.is_in(ids, others)))


def grown_index(known: Sequence[str], found: pa.Array) -> pa.Array:
    """Append the ids that are new to a node index, in natural order. Known ids never move."""
    if not known and found.equals(number_names(np.arange(len(found)))):
        return found  # the positions of a matrix
    index = pa.array(known, pa.string())
    new = without(found, index) if known else found
    return pa.concat_arrays([index, new.take(natural_order(new))])
