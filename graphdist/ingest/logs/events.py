"""The events of one window as arrays, and how versions of a log are compared and merged event by event."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.binary import binary_column, binary_values
from graphdist.graphs.graph import NARROW_NODES, edge_keys, key_ends
from graphdist.graphs.ids import IdIndex
from graphdist.ingest.packing import PIECES

# Runs of format version 1 stored no times.
NO_TIME = np.iinfo(np.int64).min
_OVERLAPS = pa.schema([(name, pa.int64()) for name in ("earlier", "later", "shared", "within")])
_TALLY = pa.schema([(name, pa.int64()) for name in ("events", "added", "lost")])
_MERGED = pa.schema([*PIECES, *_TALLY])
_EVENTS_PER_TASK = 1 << 20


class Events(NamedTuple):
    keys: NDArray[np.uint64]
    weights: NDArray[np.float64]
    times: NDArray[np.int64]

    @classmethod
    def joined(cls, parts: Iterable[Events]) -> Events:
        return cls(*map(np.concatenate, zip(_NONE, *parts, strict=True)))

    def select(self, kept: NDArray[np.bool_]) -> Events:
        return Events(self.keys[kept], self.weights[kept], self.times[kept])

    @property
    def is_timed(self) -> bool:
        return not (self.times == NO_TIME).any()

    def marks(self, timed: bool, weighted: bool = True) -> NDArray[np.uint64]:
        """Give each event a hash that is the same in every file. Equal events are told apart by being counted off."""
        marks = _mixed(self.keys)
        if timed:
            marks = _mixed(marks ^ self.times.view(np.uint64))
        if weighted:
            marks = _mixed(marks ^ self.weights.view(np.uint64))
        order = np.argsort(marks, kind="stable")
        ordered = marks[order]
        marks[order] += (np.arange(len(order)) - np.searchsorted(ordered, ordered)).astype(np.uint64)
        return marks


class Revision(NamedTuple):
    """The file that is a log's latest version. The log loses the events from `start` to `stop` that it lacks."""

    file: int
    start: int
    stop: int
    first_window: int  # that of `start`


class Overlap(NamedTuple):
    shared: int = 0  # events of both versions
    within: int = 0  # events of the earlier one that lie within the time span of the later


_NONE = Events(np.empty(0, np.uint64), np.empty(0), np.empty(0, np.int64))


def count_overlaps(
    engine: Engine,
    pieces: Data,
    sizes: Mapping[int, int],
    pairs: Mapping[int, Sequence[tuple[int, int]]],
    spans: Mapping[int, tuple[int, int]],
) -> dict[tuple[int, int], Overlap]:
    """Compare the pairs of versions that are listed for each window. `spans` has each file's first and last time."""

    def compare(window: int, versions: dict[int, Events]) -> Batches:
        rows = []
        for earlier, later in pairs[window]:
            one, other, (first, last) = versions[earlier], versions[later], spans[later]
            # A corrected weight leaves an event the same event.
            ours, theirs = (events.marks(one.is_timed, weighted=False) for events in (one, other))
            within = ((one.times >= first) & (one.times <= last)) | (one.times == NO_TIME)
            rows.append((earlier, later, int(np.isin(ours, theirs, assume_unique=True).sum()), int(within.sum())))
        yield pa.record_batch(list(zip(*rows, strict=True)), schema=_OVERLAPS)

    rows = engine.collect(_by_window(engine, pieces, sizes, compare, _OVERLAPS))
    totals: dict[tuple[int, int], Overlap] = defaultdict(Overlap)
    for earlier, later, shared, within in zip(*rows.to_pydict().values(), strict=True):
        so_far = totals[earlier, later]
        totals[earlier, later] = Overlap(so_far.shared + shared, so_far.within + within)
    return totals


def merge_versions(
    engine: Engine, pieces: Data, sizes: Mapping[int, int], log_of: Mapping[int, int], revisions: Mapping[int, Revision]
) -> tuple[Data, pa.Table]:
    """Merge the files of each log into its stored events, in these windows.

    Returns the persisted pieces, one for each log and window, and a table of `file`, `name`, and how many events
    each has, has gained and has lost.
    """

    def merge(window: int, versions: dict[int, Events]) -> Batches:
        files_of: dict[int, list[int]] = defaultdict(list)
        for number in sorted(versions):
            files_of[log_of.get(number, number)] += [number] if number in log_of else []
        for log, files in files_of.items():
            stored = _NONE if log in log_of else versions.get(log, _NONE)
            events, added, lost = _merged(window, stored, {file: versions[file] for file in files}, revisions.get(log))
            tally = [pa.array([count], pa.int64()) for count in (len(events.keys), added, lost)]
            yield pa.record_batch([*_piece(log, str(window), events).columns, *tally], names=_MERGED.names)

    merged = engine.persist(_by_window(engine, pieces, sizes, merge, _MERGED))
    return engine.select(merged, PIECES.names), engine.collect(engine.select(merged, ["file", "name", *_TALLY.names]))


def of_windows(engine: Engine, pieces: Data, windows: Iterable[int]) -> Data:
    """Keep the pieces of these windows."""
    names = IdIndex(window_names(windows))

    def keep(batches: Batches) -> Batches:
        return (rows.filter(names.find(rows["name"]).is_valid()) for rows in batches)

    return engine.map(pieces, keep, PIECES)


def window_names(windows: Iterable[int]) -> pa.Array:
    return pa.array(np.fromiter(windows, np.int64)).cast(pa.string())


def with_renumbered_nodes(rows: pa.RecordBatch, numbers: NDArray[Any]) -> pa.RecordBatch:
    """Move pieces onto a smaller node index, given each old node's new number."""
    keys = []
    for wide, content in zip(rows["wide"].to_pylist(), binary_values(rows["keys"]), strict=True):
        ends: NDArray[Any] = content.view(np.uint32 if wide else np.uint16)
        keys.append(numbers[ends].astype(ends.dtype))
    if numbers.max(initial=0) < NARROW_NODES:
        keys = [ends.astype(np.uint16) for ends in keys]
        rows = rows.set_column(rows.schema.get_field_index("wide"), "wide", pa.repeat(False, len(rows)))
    return rows.set_column(rows.schema.get_field_index("keys"), "keys", binary_column(keys))


def _merged(
    window: int, stored: Events, files: Mapping[int, Events], revision: Revision | None
) -> tuple[Events, int, int]:
    """Give the union of a log's versions in one window, with the numbers of events that are added and lost."""
    timed = stored.is_timed
    seen, lost = stored.marks(timed), np.zeros(len(stored.keys), bool)
    if revision:
        covered = (stored.times >= revision.start) & (stored.times < revision.stop)
        if window > revision.first_window:
            covered |= stored.times == NO_TIME
        lost = covered & ~np.isin(seen, files.get(revision.file, _NONE).marks(timed), assume_unique=True)
    additions = []
    for events in files.values():
        marks = events.marks(timed)
        is_new = ~np.isin(marks, seen, assume_unique=True)
        additions.append(events.select(is_new))
        seen = np.concatenate([seen, marks[is_new]])
    return Events.joined([stored.select(~lost), *additions]), len(seen) - len(lost), int(lost.sum())


def _by_window(
    engine: Engine,
    pieces: Data,
    sizes: Mapping[int, int],
    fn: Callable[[int, dict[int, Events]], Batches],
    schema: pa.Schema,
) -> Data:
    """Call a function for each of these windows, with the events of each log or file in it."""
    names, counts = IdIndex(window_names(sizes)), np.array(list(sizes.values()), np.int64)
    tasks = np.unique((np.cumsum(counts) - counts) // _EVENTS_PER_TASK, return_inverse=True)[1]
    task_of = pa.array(tasks, pa.int32())

    def route(batches: Batches) -> Batches:
        for rows in batches:
            keys = task_of.take(names.find(rows["name"]))
            yield rows.append_column("key", keys).filter(keys.is_valid())

    def apply(_: int, batches: Batches) -> Batches:
        parts: dict[int, dict[int, list[Events]]] = defaultdict(lambda: defaultdict(list))
        for rows in batches:
            for window, number, events in _unpacked(rows):
                parts[window][number].append(events)
        results = [
            result
            for window, versions in parts.items()
            for result in fn(window, {number: Events.joined(each) for number, each in versions.items()})
        ]
        if results:
            yield pa.concat_batches(results)

    routed = engine.map(pieces, route, PIECES.append(pa.field("key", pa.int32())))
    return engine.group(routed, int(tasks[-1]) + 1, apply, schema)


def _unpacked(rows: pa.RecordBatch) -> Iterator[tuple[int, int, Events]]:
    facts = (rows[name].to_pylist() for name in ("name", "file", "wide"))
    arrays = (binary_values(rows[name]) for name in ("keys", "weights", "times"))
    for name, number, wide, keys, weights, times in zip(*facts, *arrays, strict=True):
        wide_keys = keys.view(np.uint64) if wide else edge_keys(*key_ends(keys.view(np.uint32)), wide=True)
        count = len(wide_keys)
        yield (
            int(name),
            number,
            Events(
                wide_keys,
                weights.view(np.float64) if len(weights) else np.ones(count),
                times.view(np.int64) if len(times) else np.full(count, NO_TIME),
            ),
        )


def _piece(log: int, name: str, events: Events) -> pa.RecordBatch:
    wide = bool(events.keys.view(np.uint32).max(initial=0) >= NARROW_NODES)
    keys = events.keys if wide else edge_keys(*key_ends(events.keys), wide=False)
    weights = np.empty(0) if (events.weights == 1).all() else events.weights
    arrays = {"keys": keys, "weights": weights, "times": events.times}
    columns = {"file": [log], "name": [name], "wide": [wide]} | {key: binary_column([arrays[key]]) for key in arrays}
    return pa.record_batch(columns, schema=PIECES)


def _mixed(bits: NDArray[Any]) -> NDArray[Any]:
    """Scramble 64 bits one to one, with the finaliser of SplitMix64."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)
