"""Taking hold of an existing run in order to change it, wherever it has moved and whichever release wrote it."""

import posixpath
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from graphdist.engines.engine import Engine
from graphdist.runs import layout
from graphdist.runs.publishing import Writer, writing
from graphdist.runs.run import Run
from graphdist.workflows.settings import FILE_SETTINGS, Settings, merged_keys
from graphdist.workflows.writing.upgrade import upgraded

# Settings that read what a file once gave the run from the run's own tables.
_STAND_INS = {"labels": layout.LABELS, "node_names": layout.NODES, "nodes": layout.NODES}


class HeldRun(NamedTuple):
    writer: Writer
    run: Run
    settings: Settings
    stored_settings: dict[str, Any]  # for the next manifest


@contextmanager
def holding_run(engine: Engine, root: str, given: Mapping[str, Any]) -> Iterator[HeldRun]:
    """Lock a run, bring it to the current format, and apply the given keys to its settings."""
    store = engine.store
    with writing(store, root) as writer, engine.workspace(f"{writer.root}/{layout.EXCHANGE}"):
        run = upgraded(engine, writer, Run(store, writer.root))
        keys, stand_ins = merged_keys(run.manifest, given), {}
        for key in FILE_SETTINGS:
            if not keys.get(key) or key in given or store.stat(keys[key]):
                continue
            if store.stat(moved := _beside(keys[key], run.manifest.root or writer.root, writer.root)):
                keys[key] = moved
            else:
                engine.progress.say(f"{keys[key]} is gone; going on with what the run has of it")
                stand_ins[key] = run.path(_STAND_INS[key]) if key in _STAND_INS else None
        if "labels" in stand_ins:
            stand_ins["id_column"] = "graph"
        settings, stored = Settings.of(keys | stand_ins), Settings.of(keys).to_store(store)
        yield HeldRun(writer, run, settings, stored)


def _beside(path: str, old_root: str, new_root: str) -> str:
    """Give the path that a file has now if it has moved together with the run folder."""
    old_parts, parts = old_root.split("/"), path.split("/")
    shared = len(posixpath.commonprefix([old_parts, parts]))
    new_parts = new_root.split("/")
    return "/".join([*new_parts[: max(1, len(new_parts) - len(old_parts) + shared)], *parts[shared:]])
