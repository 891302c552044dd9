"""Find the files of an input, and derive graph ids from their names."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from graphdist.errors import InputError
from graphdist.storage.store import Store

ARCHIVES = (".zip", ".tar", ".tgz")
PARQUET = (".parquet", ".pq", ".parq")

_EXTENSION = re.compile(
    r"(?=\.)(?:(?:\.(?:snappy|zstd|gz)(?=\.parquet))?(\.(?!(?:gz|bz2|xz|zst)$)[a-z][a-z0-9]{0,7}))?"
    r"(\.(?:gz|bz2|xz|zst))?$",
    re.I,
)
_SIDECAR = re.compile(
    r"(^|/)(\.|(__MACOSX|_temporary|_spark_metadata)/)"
    r"|(^|/)(_|~\$|(readme|licen[cs]e|copying|citation|changelog)(?![a-z]))[^/]*$"
    r"|(^|/)(changes|thumbs\.db|desktop\.ini|participants\.[ct]sv)$"
    r"|(\.(json|md|rst|pdf|html?|png|jpe?g|svg|ya?ml|toml|py|r|m|sh|ipynb|crc|bib|docx?)|~)$",
    re.I,
)
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Source(NamedTuple):
    path: str
    size: int
    modified: float = 0.0

    @property
    def shown(self) -> str:
        return self.path.removeprefix("file:")

    @property
    def is_local(self) -> bool:
        """Say whether Python can open the file at the path `shown`."""
        return os.path.isabs(self.shown)

    @property
    def partitions(self) -> dict[str, str]:
        """Return the column values that Hive partition folders, such as `day=3`, give to the file's rows."""
        if "=" not in self.path:
            return {}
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
    return not _SIDECAR.search(relative) and (not include or _matches(relative, include))


def member_patterns(archive: str, include: Sequence[str]) -> Sequence[str]:
    """Return the patterns that filter an archive's files. An archive that --include chose is read whole."""
    return () if _matches(archive, include) else include


def _matches(relative: str, include: Sequence[str]) -> bool:
    return any(fnmatchcase(relative, pattern) or fnmatchcase(relative, f"*/{pattern}") for pattern in include)


def list_sources(store: Store, inputs: Sequence[str], include: Sequence[str]) -> tuple[list[Source], list[str]]:
    """List the files to read, each once, and the names of those that are skipped."""
    sources: dict[str, Source] = {}
    skipped = []
    for given in inputs:
        named = store.stat(given)
        matches = [named] if named else store.glob(given)
        if not matches:
            raise InputError(f"there is no file or folder {given.removeprefix('file:')}")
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


def graph_ids(paths: Sequence[str], stored: Sequence[str] = ()) -> list[str]:
    """Name each graph after its file, with enough folders to tell files of one name apart, `stored` ones too."""
    stems = [split_name(path).stem for path in paths]
    # Files that differ in their extensions alone keep them.
    repeated = Counter(stems)
    stems = [composed(path if repeated[stem] > 1 else stem) for path, stem in zip(paths, stems, strict=True)]
    ids = [stem.rpartition("/")[2] for stem in stems]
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
