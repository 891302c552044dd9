"""The settings that a run keeps in its manifest, and how later commands may change them."""

from collections.abc import Mapping
from typing import Any

import msgspec

from graphdist.analysis.options import AnalysisOptions
from graphdist.errors import UsageError
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.runs.manifest import Manifest
from graphdist.settings import flag, select
from graphdist.storage.store import Store
from graphdist.workflows.options import CompareOptions

_FILES = ("nodes", "labels", "node_names")
_FOR_ONE_COMMAND = ("no_report", "fail_on_anomaly")
# These say which rows to read and how they are spelled, so changing them does not change what a stored graph means.
_MAY_CHANGE = ("columns", "format", "include", "nodes", "since", "until", "time_format", "time_unit")


def to_store(store: Store, settings: Mapping[str, Any]) -> dict[str, Any]:
    """With the defaults spelled out, so that a later release's defaults change nothing, and with absolute paths."""
    kept: dict[str, Any] = {}
    for struct in (CompareOptions, ReadOptions, LabelOptions, AnalysisOptions):
        kept |= msgspec.to_builtins(select(struct, settings))
    kept |= {key: store.absolute(kept[key]) for key in _FILES if kept[key]}
    return {key: value for key, value in kept.items() if value is not None and key not in _FOR_ONE_COMMAND}


def over_stored(manifest: Manifest, typed: Mapping[str, Any]) -> dict[str, Any]:
    """The run's settings under the typed ones, which must not contradict how its graphs were read and compared."""
    stored = dict(manifest.settings)
    fixed = {"directed": manifest.directed, "measure": sorted(manifest.measures)}
    for struct in (CompareOptions, ReadOptions):
        wanted = msgspec.to_builtins(select(struct, {**stored, **typed}))
        wanted |= {"measure": sorted(set(wanted["measure"]))} if "measure" in wanted else {}
        for key in typed.keys() & wanted.keys() - set(_MAY_CHANGE):
            if wanted[key] != (was := (stored | fixed).get(key)):
                shown = ", ".join(was) if isinstance(was, list) else "unset" if was is None else was
                raise UsageError(
                    f"the run was made with {flag(key)} {shown}, and that cannot change; "
                    "leave it out, or start a new run"
                )
    # A new source of labels takes the place of the old one.
    if "label_pattern" in typed:
        stored = {key: value for key, value in stored.items() if key not in ("labels", "label_column")}
    elif "labels" in typed or "label_column" in typed:
        stored.pop("label_pattern", None)
    return {**stored, **typed}
