"""A lock for file systems that have none: each writer announces itself, and keeps doing so while it lives."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import psutil

from graphdist.errors import BusyError
from graphdist.storage.store import Entry, Store

RENEW_SECONDS = 30.0
EXPIRY_SECONDS = 300.0
# A holder gives up before others may take over, which leaves it time for the step that it has just confirmed.
_TRUSTED_SHARE = 0.8


@contextmanager
def lease(store: Store, folder: str) -> Iterator[Callable[[], None]]:
    """Hold the lock within the block, and provide the function that confirms it."""
    # This file stays, as an object store keeps no empty folder, and a run is recognised by its lock folder.
    if not store.stat(f"{folder}/.held"):
        store.put(f"{folder}/.held", b"")
    held, finished = _Lease(store, folder), threading.Event()

    def keep_renewing() -> None:
        while not finished.wait(RENEW_SECONDS):
            held.renew()

    renewing = threading.Thread(target=keep_renewing, daemon=True)
    renewing.start()
    try:
        held.exclude_others()
        yield held.confirm
    finally:
        finished.set()
        renewing.join()
        with suppress(OSError):
            for entry in held.announcements(mine=True):
                store.delete(entry.path)


class _Lease:
    """Announces first and looks afterwards: of two writers that start together, at least one sees the other."""

    def __init__(self, store: Store, folder: str) -> None:
        self._store, self._folder, self._name = store, folder, uuid.uuid4().hex
        self._holder = json.dumps({"host": socket.gethostname(), "pid": os.getpid()}).encode()
        self._turn = threading.Lock()
        self._lost = False
        self._beat = 0
        # The wall clock, unlike the monotonic one, goes on while a machine sleeps.
        self._renewed = time.time()
        store.put(self._path(0), self._holder)

    def announcements(self, mine: bool) -> list[Entry]:
        named = ((entry.path.rpartition("/")[2], entry) for entry in self._store.children(self._folder))
        return [entry for name, entry in named if not name.startswith(".") and name.startswith(self._name) == mine]

    def exclude_others(self) -> None:
        now = max((entry.modified for entry in self.announcements(mine=True)), default=time.time())
        for other in self.announcements(mine=False):
            if now - other.modified < EXPIRY_SECONDS and self._may_live(other):
                raise BusyError(
                    f"another graphdist is writing to {self._folder.rpartition('/')[0]}; try again later "
                    f"(the lock of one that died on another host lapses after {EXPIRY_SECONDS / 60:g} minutes)"
                )
            self._store.delete(other.path)

    def renew(self) -> None:
        """Write the next announcement before the last one goes, so that there is always one."""
        with self._turn, suppress(OSError):
            if not self._is_held():
                return
            began, last = time.time(), self._path(self._beat)
            self._store.put(self._path(self._beat + 1), self._holder)
            if self._is_held():
                self._beat, self._renewed = self._beat + 1, began
                self._store.delete(last)

    def confirm(self) -> None:
        with self._turn:
            if not self._is_held():
                raise BusyError(
                    f"the lock on {self._folder.rpartition('/')[0]} could not be renewed in time, so another graphdist "
                    "may be writing there; the same command resumes"
                )

    def _is_held(self) -> bool:
        """A lease that has lapsed, or that another writer has removed, is lost for good."""
        self._lost = self._lost or self._has_lapsed() or not self._store.stat(self._path(self._beat))
        # Asking the store can itself take minutes.
        self._lost = self._lost or self._has_lapsed()
        return not self._lost

    def _has_lapsed(self) -> bool:
        return time.time() - self._renewed > _TRUSTED_SHARE * EXPIRY_SECONDS

    def _may_live(self, announcement: Entry) -> bool:
        try:
            holder = json.loads(self._store.read(announcement.path))
        except OSError:  # renewed just now
            return True
        return holder["host"] != socket.gethostname() or psutil.pid_exists(holder["pid"])

    def _path(self, beat: int) -> str:
        return f"{self._folder}/{self._name}-{beat}"
