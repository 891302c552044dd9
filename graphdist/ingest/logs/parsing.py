"""What the read stage does for event logs only: noting each file's times, and holding back a half-written line."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

from graphdist.engines.engine import Batches
from graphdist.errors import InputError
from graphdist.ingest.fragments import Note, fragments_of, regrouped, remark
from graphdist.readers.files import ARCHIVES, Source, split_name
from graphdist.readers.parsed import Parsed

type File = tuple[int, Source, bytes]
type Findings = Iterator[Parsed | Note]


def fragment_rows(findings: Iterable[Parsed | Note]) -> Batches:
    """Turn what was parsed into batches of fragments, followed by notes of the times of their events."""
    notes: list[Note] = []

    def parsed() -> Iterator[Parsed]:
        for found in findings:
            if isinstance(found, Note):
                notes.append(found)
                continue
            times, (waiting, waiting_from) = found.edges.times, found.edges.later
            facts = {"waiting": waiting, "waiting_from": waiting_from} if waiting else {}
            if times is not None and len(times):
                facts |= {"first": int(times.min()), "last": int(times.max())}
            if facts:
                notes.append(Note(files=found.files[:1], events=facts))
            yield found

    yield from fragments_of(parsed())
    yield from regrouped(map(remark, notes))


def finished_files(
    parse: Callable[[Iterable[File]], Iterator[Parsed]], files: Iterable[File], surely_unfinished: Mapping[int, bool]
) -> Findings:
    """Parse whole files of a live log, leaving out a last line that is still being written."""
    for number, source, content in files:
        name = split_name(source.path)
        if name.compression or name.extension in ARCHIVES or b"\0" in content[:4096] or _is_ended(content):
            yield from parse([(number, source, content)])
        else:
            yield from _unended(partial(_as_file, parse, number, source), number, content, surely_unfinished[number])


def finished_blocks(
    parse: Callable[[Iterable[bytes]], Iterator[Parsed]], number: int, blocks: Iterable[bytes], surely_unfinished: bool
) -> Findings:
    """Parse blocks of lines of a live log's file. Only the file's last block can lack a line end."""
    for block in blocks:
        yield from parse([block]) if _is_ended(block) else _unended(parse, number, block, surely_unfinished)


def _as_file(
    parse: Callable[[Iterable[File]], Iterator[Parsed]], number: int, source: Source, texts: Iterable[bytes]
) -> Iterator[Parsed]:
    return parse((number, source, text) for text in texts)


def _is_ended(text: bytes) -> bool:
    return not text or text.endswith((b"\n", b"\r"))


def _unended(
    parse: Callable[[Iterable[bytes]], Iterator[Parsed]], number: int, text: bytes, unfinished: bool
) -> Findings:
    """Many files never end their last line, so it counts unless it cannot be read or its writer always ends lines."""
    parsed: list[Parsed] = []
    if not unfinished:
        try:
            parsed = list(parse([text]))
        except InputError:
            unfinished = True
    yield from parse([text[: text.rfind(b"\n") + 1]]) if unfinished else parsed
    yield Note(files=[number], events={"unfinished": int(unfinished)})
