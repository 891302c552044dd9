"""Node ids in Arrow arrays, handled so that millions of them take little more memory than their text."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import count
from typing import Any, overload

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.graphs.binary import binary_bytes

# Arrow's hash tables take about 100 bytes for an id, so none is built of more ids than this.
_HASHED_IDS = 1 << 18
_MOST_GROUPS = 32
# Arrow hashes about this many ids in the time of one look-up from Python.
_IDS_FOR_A_LOOK_UP, _FEW_IDS = 8, 4096


class IdList(Sequence[str]):
    """An Arrow array of ids that reads as a list. A real list would take six times the memory."""

    def __init__(self, ids: pa.Array) -> None:
        self._ids = ids

    def __len__(self) -> int:
        return len(self._ids)

    @overload
    def __getitem__(self, place: int) -> str: ...
    @overload
    def __getitem__(self, place: slice) -> IdList: ...
    def __getitem__(self, place: int | slice) -> Any:
        return IdList(self._ids[place]) if isinstance(place, slice) else self._ids[place].as_py()

    def __iter__(self) -> Iterator[str]:
        for start in range(0, len(self), _HASHED_IDS):
            yield from self._ids.slice(start, _HASHED_IDS).to_pylist()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, IdList | list) and len(self) == len(other) and list(self) == list(other)

    def __arrow_array__(self, type: pa.DataType | None = None) -> pa.Array:
        return self._ids


class IdIndex:
    """Distinct ids in which many batches are looked up. Arrow would hash them all again for each batch."""

    def __init__(self, ids: pa.Array) -> None:
        self._ids = ids

    @cached_property
    def _positions(self) -> dict[str, int]:
        return dict(zip(self._ids.to_pylist(), count()))

    def find(self, ids: pa.Array) -> pa.Array:
        """Return the position of each id, or null where it is not there."""
        if len(self._ids) <= _IDS_FOR_A_LOOK_UP * len(ids) + _FEW_IDS:
            return pc.index_in(ids, self._ids)
        return pa.array(list(map(self._positions.get, ids.to_pylist())), pa.int32())


def distinct_ids(parts: Sequence[pa.Array]) -> pa.Array:
    """Return the ids that occur in any part, each once, in no particular order and without nulls."""
    total = sum(map(len, parts))
    if total <= _HASHED_IDS:
        return (pa.concat_arrays(parts) if parts else pa.nulls(0, pa.string())).unique().drop_null()
    # Equal ids have equal sums of bytes, so each group of sums can be hashed by itself.
    groups, ids = min(_MOST_GROUPS, total // _HASHED_IDS + 1), pa.chunked_array(parts)
    owners = np.concatenate([_byte_sums(part) % groups for part in parts])
    return pa.concat_arrays([ids.filter(owners == group).unique().drop_null() for group in range(groups)])


def id_positions(ids: pa.Array, index: pa.Array) -> NDArray[np.int32]:
    """Return the position of each id on an index of distinct ids, or -1 where it is not there or is null."""
    if not len(ids) or ids.equals(index):
        return np.arange(len(ids), dtype=np.int32)
    if len(index) <= _HASHED_IDS:
        return pc.index_in(ids, index).fill_null(-1).to_numpy()
    if _are_plain_numbers(ids) and _are_plain_numbers(index):
        return _positions_by_table(ids.cast(pa.int32()), index.cast(pa.int32()).to_numpy())
    pieces = (ids.slice(start, 2 * _HASHED_IDS) for start in range(0, len(ids), 2 * _HASHED_IDS))
    return np.concatenate([_positions_by_scan(piece, index) for piece in pieces])


def _are_plain_numbers(ids: pa.Array) -> bool:
    """Say whether the ids are numbers of up to 7 digits, which a table can cover, and none is spelled like 007."""
    if not pc.all(pc.ascii_is_decimal(ids)).as_py() or pc.max(pc.binary_length(ids)).as_py() > 7:
        return False
    return set(ids.filter(pc.starts_with(ids, "0")).to_pylist()) <= {"0"}


def _positions_by_table(ids: pa.Array, index: NDArray[np.int32]) -> NDArray[np.int32]:
    # Null, and any number past the index, takes the last entry.
    table = np.full(index.max() + 2, -1, np.int32)
    table[index] = np.arange(len(index), dtype=np.int32)
    return table.take(ids.fill_null(len(table)).to_numpy(), mode="clip")


def _positions_by_scan(ids: pa.Array, index: pa.Array) -> NDArray[np.int32]:
    """Hash the ids and not the index, which is larger, and look for each node of the index among them."""
    coded = ids.dictionary_encode()
    found = pc.index_in(index, coded.dictionary)
    positions = np.full(len(coded.dictionary) + 1, -1, np.int32)
    positions[found.drop_null().to_numpy()] = pc.indices_nonzero(found.is_valid()).to_numpy()
    return positions.take(coded.indices.fill_null(-1).to_numpy())


def _byte_sums(ids: pa.Array) -> NDArray[np.uint8]:
    content, bounds = binary_bytes(ids)
    running = np.zeros(len(content) + 1, np.uint8)
    np.cumsum(content, out=running[1:], dtype=np.uint8)
    return np.diff(running[bounds])
