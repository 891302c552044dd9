"""Find the files of an input, and derive graph ids from their names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from graphdist.errors import InputError
from graphdist.readers.lake_tables import delta_tables, live_files
from graphdist.storage.store import Entry, Store

ARCHIVES = (".zip", ".tar", ".tgz")
PARQUET = (".parquet", ".pq", ".parq")

_EXTENSION = re.compile(
    r"(?=\.)(?:(?:\.(?:snappy|zstd|gz)(?=\.parquet))?(\.(?!(?:gz|bz2|xz|zst)$)[a-z][a-z0-9]{0,7}))?"
    r"(\.(?:gz|bz2|xz|zst))?$",
    re.I,
)
_SIDE_FILE = re.compile(
    r"""
    (^|/)(\.|(__MACOSX|_temporary|_spark_metadata)/)  # hidden files and folders
    | (^|/)(_|~\$|readme(?![a-z]))[^/]*$
    | (^|/)(licen[cs]e|copying|changelog|(?-i:CITATION))(-[a-z]+)?(\.txt)?$
    | (^|/)(citation|changes|thumbs\.db|desktop\.ini|participants\.[ct]sv)$
    | \.(md|rst|pdf|html?|png|jpe?g|svg|ya?ml|toml|py|r|m|sh|ipynb|crc|bib|cff|docx?)$
    | (^|/)sub-[^/]*_(events|channels|electrodes)\.tsv$ | _(scans|sessions|dseg)\.tsv$  # BIDS tables
    | (~|_\$folder\$|\.(_COPYING_|crdownload|part|partial|tmp|bak|swp))$  # markers, backups and unfinished copies
    """,
    re.I | re.X,
)
_WILDCARD = re.compile(r"[*?]|\[.*?\]")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Source(NamedTuple):
    path: str
    size: int
    modified: float = 0.0
    named: bool = False  # The user asked for this very file, so it is never skipped.
    table: str = ""  # This is the path of the Delta table of which it is a live file.
    table_partitions: tuple[tuple[str, str], ...] = ()

    @property
    def shown(self) -> str:
        return self.path.removeprefix("file:")

    @property
    def partitions(self) -> dict[str, str]:
        """Return the column values that Hive partition folders, such as `day=3`, give to the file's rows."""
        if self.table or "=" not in self.path:
            return dict(self.table_partitions)
        folders = takewhile(lambda folder: "=" in folder, reversed(self.path.split("/")[:-1]))
        pairs = (folder.partition("=") for folder in folders)
        return {unquote(key): "" if value == _HIVE_NULL else unquote(value) for key, _, value in pairs}


class FileName(NamedTuple):
    stem: str  # with its folders
    extension: str
    compression: str


def split_name(path: str) -> FileName:
    name = path.rpartition("/")[2]
    found = _EXTENSION.search(name, dot) if (dot := name.find(".", 1)) > 0 else None
    if not found:
        return FileName(path, "", "")
    return FileName(path[: len(path) - len(found[0])], (found[1] or "").lower(), (found[2] or "").lower())


def is_wanted(relative: str, include: Sequence[str]) -> bool:
    """Say whether a file that was found in a folder or an archive should be read."""
    if _SIDE_FILE.search(relative):
        return _matches(relative, list(filter(_asks_for_side_files, include)))
    return not include or _matches(relative, include)


def _asks_for_side_files(pattern: str) -> bool:
    """Say whether a pattern spells out what would make a file be skipped, as `_*.csv` does and `*.csv` does not."""
    return _SIDE_FILE.search(_WILDCARD.sub("0", pattern)) is not None


def member_patterns(archive: str, include: Sequence[str]) -> Sequence[str]:
    """Return the patterns that filter an archive's files. An archive that --include chose is read whole."""
    return () if _matches(archive, include) else include


def _matches(relative: str, include: Sequence[str]) -> bool:
    return any(fnmatchcase(relative, pattern) or fnmatchcase(relative, f"*/{pattern}") for pattern in include)


def list_sources(store: Store, inputs: Sequence[str], include: Sequence[str]) -> tuple[list[Source], list[str]]:
    """List the files to read, each once, and the names of those that are skipped."""
    sources: dict[str, Source] = {}
    skipped = []
    literal = [pattern for pattern in include if not _WILDCARD.search(pattern)]
    for given in inputs:
        named = store.stat(given)
        matches = [named] if named else store.glob(given)
        if not matches:
            raise InputError(f"there is no file or folder {given.removeprefix('file:')}")
        if named and not named.is_folder:
            sources[named.path] = Source(named.path, named.size, named.modified, named=True)
            continue
        asked_for = not named and _asks_for_side_files(given.rpartition("/")[2])
        for relative, source in _found(store, matches):
            if (asked_for and not include) or is_wanted(relative, include):
                sources.setdefault(source.path, source._replace(named=True) if _matches(relative, literal) else source)
            else:
                skipped.append(relative)
    # A JSON file beside a file of the same name describes that one, as in BIDS. An empty one is no graph either.
    if sidecars := [source for source in sources.values() if source.path.endswith(".json") and not source.named]:
        stems = {split_name(path).stem for path in sources if not path.endswith(".json")}
        described = [
            source.path for source in sidecars if source.path.removesuffix(".json") in stems or not source.size
        ]
        skipped += [sources.pop(path).path.rpartition("/")[2] for path in described]
    if not sources:
        others = f" ({skipped[0]} and the like are skipped)" if skipped else ""
        raise InputError(f"there is no file to read in {', '.join(inputs)}{others}")
    return list(sources.values()), skipped


def _found(store: Store, matches: Sequence[Entry]) -> Iterator[tuple[str, Source]]:
    """Yield the files in the folders or among the files that an input matched, each with its path from there.

    Of a Delta table, only the live files count.
    """
    listed = [
        (match, entry)
        for match in matches
        for entry in (store.children(match.path, recursive=True) if match.is_folder else [match])
    ]
    paths = [entry.path for _, entry in listed]
    _refuse_tu_dataset(paths)
    folders = {match.path if match.is_folder else match.path.rpartition("/")[0] for match in matches}
    tables = delta_tables(store, paths, folders if any(".parquet" in path for path in paths) else ())
    within = tuple(f"{table}/" for table in tables)
    for match, entry in listed:
        if not entry.path.startswith(within):
            relative = entry.path[len(match.path) + 1 :] or entry.path.rpartition("/")[2]
            yield relative, Source(entry.path, entry.size, entry.modified)
    chosen, below = {match.path for match in matches}, tuple(f"{match.path}/" for match in matches if match.is_folder)
    for table in tables:
        whole = f"{table}/".startswith(below)
        for entry, partitions in live_files(table):
            if whole or entry.path in chosen or entry.path.startswith(below):
                source = Source(entry.path, entry.size, entry.modified, table=table, table_partitions=partitions)
                yield entry.path.removeprefix(table.rpartition("/")[0] + "/"), source


def _refuse_tu_dataset(paths: Sequence[str]) -> None:
    for path in paths:
        if path.endswith("_graph_indicator.txt") and f"{path.removesuffix('graph_indicator.txt')}A.txt" in paths:
            raise InputError(
                f"{path.removeprefix('file:')}: the TUDataset layout is not read, as its graphs share no nodes; "
                "save them as one table with a graph column and ids that match"
            )


def graph_ids(paths: Sequence[str], stored: Sequence[str] = ()) -> list[str]:
    """Name each graph after its file, with enough folders to tell files of one name apart, `stored` ones too."""
    stems = [split_name(path).stem for path in paths]
    # Files that differ in their extensions alone keep them.
    repeated = Counter(stems)
    stems = [composed(path if repeated[stem] > 1 else stem) for path, stem in zip(paths, stems, strict=True)]
    ids = [stem.rpartition("/")[2] for stem in stems]
    # KONECT calls its files out.NAME, so several of them differ in their extensions alone.
    if len(repeated) == 1 and next(iter(repeated)).endswith("/out") and not any("out." in graph for graph in stored):
        ids = [name.removeprefix("out.") for name in ids]
    depths = {graph.rpartition("/")[2]: graph.count("/") + 1 for graph in stored if "/" in graph}
    namesakes: dict[str, list[int]] = {}
    for position, name in enumerate(ids):
        namesakes.setdefault(name, []).append(position)
    for name, positions in namesakes.items():
        if len(positions) > 1 or name in depths:
            parts, depth = [stems[position].split("/") for position in positions], depths.get(name, 2)
            while len({tuple(part[-depth:]) for part in parts}) < len(parts):
                if (depth := depth + 1) > max(map(len, parts)):
                    raise InputError(f"there are two files called {paths[positions[0]]}; keep one")
            for position, part in zip(positions, parts, strict=True):
                ids[position] = "/".join(part[-depth:])
    return ids


def composed(text: str) -> str:
    """Normalize Unicode to NFC, since macOS stores an accent as a character of its own."""
    return unicodedata.normalize("NFC", text)
