"""Find the live files of Delta tables, and refuse the table formats whose folders cannot be read as they stand."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from graphdist.errors import InputError
from graphdist.storage.routing import reaches
from graphdist.storage.store import Entry, Store

_MARKER = re.compile(r"/(_delta_log/|\.hoodie/|metadata/[^/]*\.metadata\.json(?:\.gz)?$)")
_PARTITION_FOLDERS = re.compile(r"(?:/[^/]*=[^/]*)*$")
_OUTDATED = "its folder holds outdated rows too, so export the table as Parquet"


class LiveFile(NamedTuple):
    entry: Entry
    partitions: tuple[tuple[str, str], ...]


def delta_tables(store: Store, paths: Iterable[str], folders: Iterable[str]) -> list[str]:
    """Find the Delta tables whose logs are among `paths`, or of which `folders` are partitions.

    Raise an InputError for an Iceberg or Hudi table.
    """
    above = {_PARTITION_FOLDERS.sub("", folder, count=1) for folder in folders}
    listed = [*paths, *(marker for folder in above for marker in _markers(store, folder))]
    tables = {path[: found.start()]: found[1] for path in listed if (found := _MARKER.search(path))}
    # A Delta table may keep the others' metadata beside its own log.
    delta = {path.partition("/_delta_log/")[0] for path in listed if "/_delta_log/" in path}
    for table in tables.keys() - delta:
        kind = "a Hudi" if tables[table] == ".hoodie/" else "an Iceberg"
        raise InputError(f"{table.removeprefix('file:')} is {kind} table, which is not read; {_OUTDATED}")
    return sorted(delta)


def live_files(table: str) -> list[LiveFile]:
    """List the files that make up the latest version of a Delta table, sorted by path."""
    import pyarrow as pa
    from deltalake import DeltaTable
    from deltalake.exceptions import DeltaError

    from graphdist.storage.object_store import storage_options

    shown = table.removeprefix("file:")
    if not reaches(shown):
        raise InputError(f"{shown} is a Delta table, which is read only from a local disk, s3://, gs:// or abfs://")
    try:
        delta = DeltaTable(shown, storage_options=storage_options(shown))
        mapping = delta.metadata().configuration.get("delta.columnMapping.mode", "none")
        actions = pa.table(delta.get_add_actions())
    except DeltaError as error:
        raise InputError(f"cannot read the Delta table {shown}: {str(error).splitlines()[0]}") from None
    if mapping != "none":
        raise InputError(f"the Delta table {shown} uses column mapping, which is not read; export it as Parquet")
    if "deletion_vector" in actions.column_names and actions["deletion_vector"].null_count < len(actions):
        raise InputError(
            f"the Delta table {shown} has deletion vectors, which are not read; apply them with "
            "REORG TABLE ... APPLY (PURGE)"
        )
    wanted = [name for name in ("path", "size_bytes", "modification_time", "partition") if name in actions.column_names]
    files = []
    for action in actions.select(wanted).to_pylist():
        path = unquote(action["path"])
        # The files of a shallow clone are in another table's folder.
        path = path if re.match(r"/|\w+:/", path) else f"{table}/{path}"
        entry = Entry(path, action["size_bytes"], False, action["modification_time"] / 1000)
        values = (action.get("partition") or {}).items()
        files.append(LiveFile(entry, tuple((name, "" if value is None else str(value)) for name, value in values)))
    return sorted(files)


def _markers(store: Store, folder: str) -> Iterator[str]:
    for marker in ("_delta_log", ".hoodie"):
        if store.stat(f"{folder}/{marker}"):
            yield f"{folder}/{marker}/"
    if folder.endswith("/data") and store.stat(metadata := folder.removesuffix("data") + "metadata"):
        yield from (entry.path for entry in store.children(metadata))
