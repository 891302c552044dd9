"""The order in which people expect ids: `ses-2` before `ses-10`."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.graphs.graph import NARROW_NODES
from graphdist.graphs.ids import id_positions
from graphdist.readers.edges import number_names

_DIGITS = re.compile("[0-9]+")
_IDS_AT_ONCE = 1 << 16


def natural_order(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.int64]:
    """Return the positions that sort the ids. Spelling decides between `007` and `7`."""
    if pc.all(pc.ascii_is_decimal(ids)).as_py() and pc.max(pc.binary_length(ids)).as_py() < 19:
        keys = ids.cast(pa.int64())
    else:
        pieces = (ids.slice(start, _IDS_AT_ONCE).to_pylist() for start in range(0, len(ids), _IDS_AT_ONCE))
        padded = [pa.array([_DIGITS.sub(_by_length, name) for name in piece], pa.string()) for piece in pieces]
        keys = pa.concat_arrays(padded) if padded else ids
    table = pa.table({"key": keys, "id": ids})
    return pc.sort_indices(table, [("key", "ascending"), ("id", "ascending")]).to_numpy().astype(np.int64)


def _by_length(number: re.Match[str]) -> str:
    digits = number[0].lstrip("0")
    return f"{len(digits):04d}{digits}"


def without(ids: pa.Array, others: pa.Array) -> pa.Array:
    """Return the ids that are not among the others, which are distinct."""
    return ids.filter(id_positions(ids, others) < 0)


def grown_index(known: Sequence[str], found: pa.Array) -> pa.Array:
    """Append the ids that are new to a node index, in natural order. Known ids never move."""
    if not known and len(found) <= NARROW_NODES and found.equals(number_names(np.arange(len(found)))):
        return found  # the positions of a matrix
    index = pa.array(known, pa.string())
    new = without(found, index) if known else found
    new = new.take(natural_order(new))
    return pa.concat_arrays([index, new]) if known else new
