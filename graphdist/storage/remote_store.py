"""What the stores of other machines have in common."""

import glob
import math
import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager

from graphdist.storage.lease import lease
from graphdist.storage.store import Entry, Store

# Hadoop's older S3 clients write an empty file of this name beside each folder.
_FOLDER_MARKER = "_$folder$"
_WILDCARD = re.compile(r"[*?[]")


class RemoteStore(Store):
    """Supplies patterns and locks to a store that can only list, read and write."""

    def glob(self, pattern: str) -> list[Entry]:
        pattern = self.absolute(pattern)
        if not (wildcard := _WILDCARD.search(pattern)):
            return list(filter(None, [self.stat(pattern)]))
        top = self.stat(pattern[: pattern.rindex("/", 0, wildcard.start())])
        if top is None:
            return []
        found = [top]
        names = pattern[len(top.path) + 1 :].split("/")
        for depth, name in enumerate(names):
            folders = [entry.path for entry in found if entry.is_folder]
            if name == "**":
                # One listing of everything below is far fewer requests than one for each folder.
                rest = "/".join(names[depth:])
                return sorted(
                    match for folder in folders for match in _matching(self._everything_below(folder), folder, rest)
                )
            found = [match for folder in folders for match in _matching(self.children(folder), folder, name)]
        return sorted(found)

    def sync(self, path: str) -> None:
        """Do nothing, as a file is safely stored once it is closed."""

    def free_bytes(self, folder: str) -> float:
        return math.inf

    def lock(self, path: str) -> AbstractContextManager[Callable[[], None]]:
        return lease(self, path)

    def _everything_below(self, folder: str) -> list[Entry]:
        files = self.children(folder, recursive=True)
        folders = set()
        for file in files:
            above = file.path
            while (above := above.rpartition("/")[0]) != folder:
                folders.add(above)
        return files + [Entry(path, 0, True, 0.0) for path in folders]


def listing(entries: Iterable[Entry]) -> list[Entry]:
    """Sort a folder's entries, and leave out the files that only mark a folder."""
    return sorted(entry for entry in entries if not entry.path.endswith(_FOLDER_MARKER))


def _matching(entries: Iterable[Entry], folder: str, pattern: str) -> list[Entry]:
    wanted = re.compile(glob.translate(pattern, recursive=True, seps="/"))
    return [entry for entry in entries if wanted.match(entry.path[len(folder) + 1 :])]
