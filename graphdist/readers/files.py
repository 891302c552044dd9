"""Which files an input names, and what their names say."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

from graphdist.errors import InputError

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")
ARCHIVES = (".zip", ".tar", ".tgz")
PARQUET = (".parquet", ".pq", ".parq")

_EXTENSION = re.compile(r"(\.(?:snappy\.|zstd\.|gz\.)?parquet|\.[a-z][a-z0-9]{0,7})?(\.gz|\.bz2|\.xz|\.zst)?$", re.I)
_SIDECAR = re.compile(
    r"(^|/)(\.|(__MACOSX|_temporary|_spark_metadata)/)"
    r"|(^|/)(_|~\$|(readme|licen[cs]e|copying|citation|changelog)(?![a-z]))[^/]*$"
    r"|(^|/)(changes|thumbs\.db|desktop\.ini|participants\.[ct]sv)$"
    r"|(\.(json|md|rst|pdf|html?|png|jpe?g|svg|ya?ml|toml|py|r|m|sh|ipynb|crc|bib|docx?)|~)$",
    re.I,
)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Files(Protocol):
    """What reading needs of a Store."""

    def absolute(self, path: str) -> str: ...
    def stat(self, path: str) -> Any: ...
    def glob(self, pattern: str) -> Sequence[Any]: ...
    def children(self, folder: str, recursive: bool = False) -> Sequence[Any]: ...
    def head(self, path: str, size: int = -1) -> bytes: ...
    def fetch(self, path: str) -> AbstractContextManager[Path]: ...


class Source(NamedTuple):
    path: str
    size: int
    modified: float = 0.0

    @property
    def shown(self) -> str:
        return self.path.removeprefix("file:")

    @property
    def partitions(self) -> dict[str, str]:
        """The columns that folders named like `day=3` stand for."""
        if "=" not in self.path:
            return {}
        pairs = (folder.partition("=") for folder in self.path.split("/")[:-1] if "=" in folder)
        return {unquote(key): "" if value == _HIVE_NULL else unquote(value) for key, _, value in pairs}


class FileName(NamedTuple):
    stem: str  # with its folders
    extension: str
    compression: str


def split_name(path: str) -> FileName:
    last = path.rfind("/")
    compression = next((suffix for suffix in COMPRESSIONS if path.lower().endswith(suffix)), "")
    rest = path[: len(path) - len(compression)]
    found = _EXTENSION.search(rest, max(last + 2, len(rest) - 16))
    assert found or len(rest) <= last + 1
    cut = found.start() if found else len(rest)
    extension = rest[cut:].lower()
    return FileName(rest[:cut], extension[extension.rfind(".") :] if extension else "", compression)


def is_wanted(relative: str, include: Sequence[str]) -> bool:
    """Whether a file that was found in a folder or an archive is read."""
    return not _SIDECAR.search(relative) and (not include or _matches(relative, include))


def member_patterns(archive: str, include: Sequence[str]) -> Sequence[str]:
    """An archive that --include chose is read whole."""
    return () if _matches(archive, include) else include


def _matches(relative: str, include: Sequence[str]) -> bool:
    return any(fnmatchcase(relative, pattern) or fnmatchcase(relative, f"*/{pattern}") for pattern in include)


def list_sources(store: Files, inputs: Sequence[str], include: Sequence[str]) -> tuple[list[Source], list[str]]:
    """The files to read, each once, and the names of those that are skipped."""
    sources: dict[str, Source] = {}
    skipped = []
    for typed in inputs:
        named = store.stat(typed)
        matches = [named] if named else store.glob(typed)
        if not matches:
            raise InputError(f"there is no file or folder {typed.removeprefix('file:')}")
        for match in matches:
            for entry in store.children(match.path, recursive=True) if match.is_folder else [match]:
                relative = entry.path[len(match.path) + 1 :] or entry.path.rpartition("/")[2]
                if entry is named or is_wanted(relative, include):
                    sources[entry.path] = Source(entry.path, entry.size, entry.modified)
                else:
                    skipped.append(relative)
    if not sources:
        others = f" ({skipped[0]} and the like are skipped)" if skipped else ""
        raise InputError(f"there is no file to read in {', '.join(inputs)}{others}")
    return list(sources.values()), skipped


def graph_ids(paths: Sequence[str]) -> list[str]:
    """Each file's name less its extension, with as many folders as tell it from its namesakes."""
    stems = [split_name(path).stem for path in paths]
    # Files that differ in their extensions alone keep them.
    repeated = Counter(stems)
    stems = [path if repeated[stem] > 1 else stem for path, stem in zip(paths, stems, strict=True)]
    ids = [stem.rpartition("/")[2] for stem in stems]
    namesakes: dict[str, list[int]] = {}
    for position, name in enumerate(ids):
        namesakes.setdefault(name, []).append(position)
    for positions in (group for group in namesakes.values() if len(group) > 1):
        parts = [stems[position].split("/") for position in positions]
        depth = 2
        while len({tuple(part[-depth:]) for part in parts}) < len(parts):
            depth += 1
        for position, part in zip(positions, parts, strict=True):
            ids[position] = "/".join(part[-depth:])
    return ids
