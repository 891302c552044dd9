"""Which Store a path belongs to."""

import re
from collections.abc import Callable
from typing import Any

from graphdist.storage.local_store import LocalStore
from graphdist.storage.store import Store

_BUCKET = re.compile(r"(s3|gs|abfss?)://[^/]*")
_OTHER_SCHEME = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+:/")


def store_for(path: str) -> Store:
    """Return the store of a local path, or of one that starts with s3://, gs://, abfs:// or abfss://."""
    if bucket := _BUCKET.match(path):
        from graphdist.storage.object_store import object_store

        return object_store(bucket[0])
    return LocalStore()


def is_object_path(path: str) -> bool:
    return _BUCKET.match(path) is not None


def reaches(path: str) -> bool:
    """Tell whether `store_for` serves an absolute path. The others need Hadoop, which a Python task does not have."""
    return is_object_path(path) or not _OTHER_SCHEME.match(path)


class RoutingStore:
    """A Store for paths of every kind, which hands each call to the store of its first path."""

    def __init__(self, choose: Callable[[str], Store] = store_for) -> None:
        self._choose = choose

    def __getattr__(self, method: str) -> Callable[..., Any]:
        if method.startswith("_"):
            raise AttributeError(method)
        return lambda path, *more, **keywords: getattr(self._choose(path), method)(path, *more, **keywords)
