"""Changing a run folder so that a crash at any moment loses nothing.

Work is staged under `_work/`. Publishing first records its removals and renames in a journal and then carries them
out; whoever opens the folder next finishes a journal that was left behind.
"""

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import msgspec
import xxhash

from graphdist.errors import BusyError, GraphdistError, UsageError
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.storage.store import Store

_STAGED = f"{layout.WORK}/staged"
_JOURNAL = f"{layout.WORK}/journal.json"
_REMOVED = f"{layout.WORK}/removed"
_PUBLISHED = f"{layout.WORK}/published"
_PURPOSE = f"{layout.WORK}/purpose"
_SECONDS_TO_WAIT_FOR_A_WRITER = 60


class Journal(msgspec.Struct):
    """Names in the run folder: to remove first, and then to rename into place, in this order."""

    remove: list[str] = []
    install: list[str] = []


class Writer:
    """The one writer of a run folder."""

    def __init__(self, store: Store, root: str) -> None:
        self.store = store
        self.root = root
        self.has_begun = False
        self._journal = Journal()
        self._syncs: dict[str, Future[None]] = {}
        # True if this writer found that its predecessor had got as far as publishing.
        self.recovered = self._replay()

    def begin(self, purpose: str) -> None:
        """Start staging. What an interrupted command staged is resumed if it had the same purpose, or else deleted."""
        self.has_begun = True
        path = f"{self.root}/{_PURPOSE}"
        if not self.store.stat(path) or self.store.read(path) != purpose.encode():
            self.discard()
            self.store.put(path, purpose.encode())

    def discard(self) -> None:
        self.store.delete(f"{self.root}/{_PURPOSE}")  # first, so that half of what follows is never resumed
        self.store.delete(f"{self.root}/{layout.WORK}")

    def staged(self, name: str) -> str:
        """Give the path where the next version of a file or folder is written."""
        return f"{self.root}/{_STAGED}/{name}"

    def scratch(self, name: str) -> str:
        return f"{self.root}/{layout.WORK}/scratch/{name}"

    def is_done(self, step: str) -> bool:
        return self.store.stat(self._marker(step)) is not None

    def mark_done(self, step: str) -> None:
        self.store.put(self._marker(step), b"")

    def put(self, name: str, content: bytes) -> None:
        self.store.put(self.staged(name), content)
        self.install(name)

    def install(self, name: str) -> None:
        """Have what is staged under this name published. A file replaces its old version; a folder needs `remove`."""
        if name not in self._journal.install:
            self._journal.install.append(name)

    def start_sync(self, name: str) -> None:
        """What is staged under this name is whole, so it can go to the disk while later stages compute."""
        if not name.startswith(layout.EMBEDDINGS) and name not in self._syncs:  # a cache, whose damage is recognised
            syncing = ThreadPoolExecutor(1)
            self._syncs[name] = syncing.submit(self.store.sync, self.staged(name))
            syncing.shutdown(wait=False)

    def remove(self, *names: str) -> None:
        """Have these files or folders deleted at publishing. A folder that holds a user's own file is refused."""
        for name in names:
            if not name.startswith(layout.STATE):
                self._refuse_foreign_files(name)
        self._journal.remove += names

    def preview(self) -> Run:
        """Give the run as it will be once published."""
        gone = dict.fromkeys(self._journal.remove, self.scratch("nothing"))
        return Run(self.store, self.root, gone | {name: self.staged(name) for name in self._journal.install})

    def publish(self) -> None:
        # The manifest comes last, as it vouches for everything else.
        install = sorted(self._journal.install, key=lambda name: name == layout.MANIFEST)
        for name in install:
            self.start_sync(name)
            if name in self._syncs:
                self._syncs[name].result()
        self.store.put(f"{self.root}/{_JOURNAL}", msgspec.json.encode(Journal(self._journal.remove, install)))
        self.has_begun = False
        self._replay()

    def _refuse_foreign_files(self, name: str) -> None:
        found = self.store.stat(f"{self.root}/{name}")
        if not (found and found.is_folder):
            return
        for entry in self.store.children(found.path, recursive=True):
            if not layout.is_own_file(name + entry.path.removeprefix(found.path)):
                path = entry.path.removeprefix("file:")
                raise UsageError(f"{path} is not graphdist's own, and would be deleted with {name}/; move it elsewhere")

    def _replay(self) -> bool:
        store, root = self.store, self.root
        if store.stat(f"{root}/{_JOURNAL}"):
            journal = msgspec.json.decode(store.read(f"{root}/{_JOURNAL}"), type=Journal)
            if journal.remove and not store.stat(f"{root}/{_REMOVED}"):
                for name in journal.remove:
                    store.delete(f"{root}/{name}")
                store.put(f"{root}/{_REMOVED}", b"")
            for name in journal.install:
                self._move_into_place(self.staged(name), f"{root}/{name}")
            store.move(f"{root}/{_JOURNAL}", f"{root}/{_PUBLISHED}")
        if not store.stat(f"{root}/{_PUBLISHED}"):
            return False
        for entry in store.children(f"{root}/{layout.WORK}"):
            if not entry.path.endswith(_PUBLISHED):
                store.delete(entry.path)
        store.delete(f"{root}/{layout.WORK}")
        return True

    def _move_into_place(self, staged: str, target: str) -> None:
        if not self.store.stat(staged):  # moved before the crash
            return
        try:
            self.store.move(staged, target)
        except FileExistsError:  # an object store renames a folder file by file, and had got part of the way
            for entry in self.store.children(staged, recursive=True):
                self.store.move(entry.path, target + entry.path.removeprefix(staged))

    def _marker(self, step: str) -> str:
        return f"{self.root}/{layout.WORK}/done/{xxhash.xxh64_hexdigest(step.encode())}"


@contextmanager
def writing(store: Store, root: str, create: bool = False) -> Iterator[Writer]:
    """Hold a run folder. An error that the user must fix leaves the folder as it was; other failures can resume."""
    root = store.absolute(root)
    existed = _check_folder(store, root, create)
    unused = False
    try:
        with store.lock(f"{root}/{layout.LOCK}"):
            writer = Writer(store, root)
            try:
                yield writer
            except GraphdistError as error:
                if writer.has_begun and error.exit_code == UsageError.exit_code:
                    writer.discard()
                raise
            finally:
                unused = _names(store, root) == {layout.LOCK}
    finally:
        if unused:
            store.delete(f"{root}/{layout.LOCK}" if existed else root)


def open_run(store: Store, root: str) -> Run:
    """Open a run for reading, after finishing any publishing that a crash cut short."""
    root = store.absolute(root)
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_A_WRITER
    while store.stat(f"{root}/{_JOURNAL}"):
        try:
            with store.lock(f"{root}/{layout.LOCK}"):
                Writer(store, root)
        except BusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
    run = Run(store, root)
    _ = run.manifest  # what is no run, or too new, is refused here
    return run


def _check_folder(store: Store, root: str, create: bool) -> bool:
    """Refuse a folder that is not ours to write to, before even the lock is made. Say whether it exists."""
    entry = store.stat(root)
    if entry and not entry.is_folder:
        raise UsageError(f"{root} is a file, and a run needs a folder")
    names = _names(store, root) if entry else set()
    publishing = layout.LOCK in names and store.stat(f"{root}/{_JOURNAL}")
    if not publishing and (layout.MANIFEST in names or not create):
        _ = Run(store, root).manifest
    elif not publishing and (other := names - ({layout.LOCK, layout.WORK} if layout.LOCK in names else set())):
        raise UsageError(f"{root} holds {min(other)}, and is no graphdist run; choose a new or empty folder for --out")
    return entry is not None


def _names(store: Store, root: str) -> set[str]:
    return {entry.path.rpartition("/")[2] for entry in store.children(root)} - {".DS_Store"}
