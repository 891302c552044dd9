"""A lock for file systems that have none: each writer announces itself, and keeps doing so while it lives."""

import json
import os
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from graphdist.errors import BusyError
from graphdist.storage.store import Entry, Store

RENEW_SECONDS = 30.0
EXPIRY_SECONDS = 300.0


@contextmanager
def lease(store: Store, folder: str) -> Iterator[None]:
    """Announce first and look afterwards: of two writers that start together, at least one sees the other."""
    me = f"{folder}/{uuid.uuid4().hex}"
    holder = json.dumps({"host": socket.gethostname(), "pid": os.getpid()}).encode()
    finished = threading.Event()

    def renew() -> None:
        # The new file is there before the old one goes, so the lease never lapses in between.
        beat = 0
        while not finished.wait(RENEW_SECONDS):
            with suppress(OSError):
                store.put(f"{me}-{beat + 1}", holder)
                store.delete(f"{me}-{beat}")
                beat += 1

    def announcements(mine: bool) -> list[Entry]:
        entries = (entry for entry in store.children(folder) if not entry.path.rpartition("/")[2].startswith("."))
        return [entry for entry in entries if (me.rpartition("/")[2] in entry.path) == mine]

    store.put(f"{me}-0", holder)
    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        now = max((entry.modified for entry in announcements(mine=True)), default=time.time())
        for other in announcements(mine=False):
            if now - other.modified < EXPIRY_SECONDS and _may_live(store, other):
                raise BusyError(
                    f"another graphdist is writing to {folder.rpartition('/')[0]}; try again later "
                    f"(the lock of one that died on another host lapses after {EXPIRY_SECONDS / 60:g} minutes)"
                )
            store.delete(other.path)
        yield
    finally:
        finished.set()
        renewing.join()
        with suppress(OSError):
            for entry in announcements(mine=True):
                store.delete(entry.path)


def _may_live(store: Store, announcement: Entry) -> bool:
    try:
        holder = json.loads(store.read(announcement.path))
    except OSError:  # renewed just now
        return True
    return holder["host"] != socket.gethostname() or psutil.pid_exists(holder["pid"])
