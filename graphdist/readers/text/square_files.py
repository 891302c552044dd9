"""Three rows of three numbers are a matrix or an edge list; the largest files beside them show which."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

from graphdist.errors import GraphdistError
from graphdist.readers.compression import archive_members, opened
from graphdist.readers.files import ARCHIVES, PARQUET, Source, is_wanted, member_patterns, split_name
from graphdist.readers.options import ReadOptions
from graphdist.readers.parsing import FORMATS, head_sample
from graphdist.readers.text.lines import HEAD_BYTES
from graphdist.readers.text.matrix import evident_form
from graphdist.storage.store import Store

_WITNESSES = 20
_LARGEST_PACKED_BYTES = 4 << 20


def square_form(store: Store, sources: Sequence[Source], options: ReadOptions) -> str | None:
    if options.format or options.columns or options.window:
        return options.format or "edges"
    largest = heapq.nlargest(_WITNESSES, sources, key=lambda source: source.size)
    try:
        for source, head in islice(_heads(store, largest, options), 5 * _WITNESSES):
            sample = head_sample(head if len(head) < HEAD_BYTES else head[: head.rfind(b"\n") + 1])
            if sample.rows and (form := evident_form(sample, source, options)):
                return form
    except GraphdistError:
        pass  # the task that reads the file reports it
    return None


def _heads(store: Store, sources: Sequence[Source], options: ReadOptions) -> Iterator[tuple[Source, bytes]]:
    for source in sources:
        _, extension, compression = split_name(source.path)
        packed = compression or extension in ARCHIVES
        if extension in (*FORMATS, *PARQUET) or not source.size or (packed and source.size > _LARGEST_PACKED_BYTES):
            continue
        if extension not in ARCHIVES:
            yield source, opened(store.read(source.path, -1 if packed else HEAD_BYTES), source.shown).read(HEAD_BYTES)
            continue
        for path, member in archive_members(store.read(source.path), source.shown):
            if (
                member
                and is_wanted(path, member_patterns(source.path, options.include))
                and split_name(path).extension not in (*FORMATS, *PARQUET)
            ):
                yield Source(path, len(member)), opened(member, path).read(HEAD_BYTES)
