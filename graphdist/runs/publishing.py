"""Changing a run folder so that a crash at any moment loses nothing.

Work is staged under `_work/`. Publishing first records its removals and renames in a journal and then carries them
out; whoever opens the folder next finishes a journal that was left behind.
"""

import time
from collections.abc import Callable, Iterator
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
_SECONDS_FOR_PUBLISHING = 0.2
_SECONDS_TO_WAIT_FOR_A_WRITER = 60
_READ_ATTEMPTS = 50


class Journal(msgspec.Struct):
    """Names in the run folder: to remove first, and then to rename into place, in this order."""

    remove: list[str] = []
    install: list[str] = []


class Writer:
    """The one writer of a run folder."""

    def __init__(self, store: Store, root: str, confirm_lock: Callable[[], None]) -> None:
        self._confirm_lock = confirm_lock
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
        self._confirm_lock()
        self.store.delete(f"{self.root}/{_PURPOSE}")  # first, so that half of what follows is never resumed
        self.store.delete(f"{self.root}/{layout.WORK}")

    def staged(self, name: str) -> str:
        """Give the path where the next version of a file or folder is written."""
        return f"{self.root}/{_STAGED}/{name}"

    def is_done(self, step: str) -> bool:
        return self.store.stat(self._marker(step)) is not None

    def mark_done(self, step: str) -> None:
        self._confirm_lock()
        self.store.put(self._marker(step), b"")

    def put_now(self, name: str, content: bytes) -> None:
        """Replace one private file at once, outside any publishing."""
        self._confirm_lock()
        self.store.put(f"{self.root}/{name}", content)

    def put(self, name: str, content: bytes) -> None:
        self._confirm_lock()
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
        gone = dict.fromkeys(self._journal.remove, f"{self.root}/{layout.WORK}/nothing")
        return Run(self.store, self.root, gone | {name: self.staged(name) for name in self._journal.install})

    def publish(self) -> None:
        # The manifest comes last, as it vouches for everything else.
        install = sorted(self._journal.install, key=lambda name: name == layout.MANIFEST)
        for name in install:
            self.start_sync(name)
            if name in self._syncs:
                self._syncs[name].result()
        self._confirm_lock()
        self.store.put(f"{self.root}/{_JOURNAL}", msgspec.json.encode(Journal(self._journal.remove, install)))
        self.has_begun, self._journal, self._syncs = False, Journal(), {}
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
        with store.lock(f"{root}/{layout.LOCK}") as confirm_lock:
            writer = Writer(store, root, confirm_lock)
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
    """Open a run for reading, after waiting for a publishing to end, or finishing one that a crash cut short."""
    root = store.absolute(root)
    began = time.monotonic()
    while store.stat(f"{root}/{_JOURNAL}"):
        time.sleep(0.02)
        # Taking the lock at once could turn the next writer away, and needs the right to write.
        if (waited := time.monotonic() - began) > _SECONDS_FOR_PUBLISHING:
            try:
                with store.lock(f"{root}/{layout.LOCK}") as confirm_lock:
                    Writer(store, root, confirm_lock)
            except BusyError:
                if waited > _SECONDS_TO_WAIT_FOR_A_WRITER:
                    raise
                time.sleep(0.2)
    return Run(store, root)


def read_run[Result](store: Store, root: str, read: Callable[[Run], Result]) -> Result:
    """Call a function on one whole state of a run. If a writer publishes meanwhile, it is called again."""
    for _ in range(_READ_ATTEMPTS):
        run = open_run(store, root)
        before = _published_state(store, run.root)
        try:
            _ = run.manifest  # what is no run, or too new, is refused here
            result = read(run)
        except Exception:
            if before is not None and before == _published_state(store, run.root):
                raise
        else:
            if before is not None and before == _published_state(store, run.root):
                return result
    raise BusyError(f"{root} changed {_READ_ATTEMPTS} times while it was being read; try again between two appends")


def _published_state(store: Store, root: str) -> bytes | None:
    """Give the manifest's bytes, or None while a publishing is under way. The manifest is the last file it moves."""
    if store.stat(f"{root}/{_JOURNAL}"):
        return None
    try:
        return store.read(f"{root}/{layout.MANIFEST}")
    except FileNotFoundError, NotADirectoryError:
        return None if store.stat(f"{root}/{_JOURNAL}") or store.stat(f"{root}/{layout.MANIFEST}") else b""


def _check_folder(store: Store, root: str, create: bool) -> bool:
    """Refuse a folder that is not ours to write to, before even the lock is made. Say whether it exists."""
    entry = store.stat(root)
    if entry and not entry.is_folder:
        raise UsageError(f"{root} is a file, and a run needs a folder")
    names = _names(store, root) if entry else set()
    publishing = layout.LOCK in names and store.stat(f"{root}/{_JOURNAL}")
    if not publishing and (layout.MANIFEST in names or not create):
        _ = Run(store, root).manifest
    elif not publishing and (
        other := names - ({layout.LOCK, layout.WORK, layout.EXCHANGE} if layout.LOCK in names else set())
    ):
        raise UsageError(f"{root} holds {min(other)}, and is no graphdist run; choose a new or empty folder for --out")
    return entry is not None


def _names(store: Store, root: str) -> set[str]:
    return {entry.path.rpartition("/")[2] for entry in store.children(root)} - {".DS_Store"}
