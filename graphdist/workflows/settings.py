"""The validated settings of a command that writes a run, and how they are stored and changed."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import fields

from graphdist.analysis.options import AnalysisOptions
from graphdist.errors import UsageError, suggestion
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.runs.manifest import Manifest
from graphdist.settings import flag, select
from graphdist.storage.store import Store
from graphdist.workflows.options import AppendOptions, CompareOptions, OutputOptions, RunOptions, UnsetOptions

_FILES = ("nodes", "labels", "node_names")
_NEVER_STORED = ("no_report", "fail_on_anomaly")
# These choose the rows and files of the run itself, so they do not apply to a file that is only compared with it.
_SELECTING = ("since", "until", "include", "nodes")
# Changing these does not change what a stored graph means.
_MAY_CHANGE = (*_SELECTING, "columns", "format", "time_format", "time_unit")


class Settings(msgspec.Struct, frozen=True):
    compare: CompareOptions
    reading: ReadOptions
    labelling: LabelOptions
    analysis: AnalysisOptions
    output: OutputOptions
    run: RunOptions
    append: AppendOptions

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> Settings:
        """Validate flat keys, as flags and config files give them."""
        return cls(*(select(field.type, keys) for field in fields(cls)))

    def to_store(self, store: Store) -> dict[str, Any]:
        """Give the manifest's keys. Defaults are spelled out, so that a later release's defaults change nothing."""
        keys: dict[str, Any] = {}
        for options in (self.compare, self.reading, self.labelling, self.analysis):
            keys |= msgspec.to_builtins(options)
        keys |= {key: store.absolute(keys[key]) for key in _FILES if keys[key]}
        return {key: value for key, value in keys.items() if value is not None and key not in _NEVER_STORED}


def over_stored(manifest: Manifest, given: Mapping[str, Any]) -> Settings:
    """Apply the given keys to a run's settings. They must not contradict how its graphs were read and compared."""
    return Settings.of(_merged(manifest, given))


def reading_of_query(manifest: Manifest, given: Mapping[str, Any]) -> ReadOptions:
    """Give the options that read another file as the run read its own."""
    merged = _merged(manifest, given)
    return select(ReadOptions, {key: merged[key] for key in merged if key in given or key not in _SELECTING})


def _merged(manifest: Manifest, given: Mapping[str, Any]) -> dict[str, Any]:
    unset = _unset_keys(given)
    # A new source of labels takes the place of the old one.
    if "label_pattern" in given:
        unset |= {"labels", "label_column"} - given.keys()
    elif "labels" in given or "label_column" in given:
        unset.add("label_pattern")
    merged = {key: value for key, value in {**manifest.settings, **given}.items() if key not in unset}
    # The run's direction and measures are what came of its settings, which may have left them open.
    outcomes = {"directed": manifest.directed, "measure": sorted(manifest.measures)}
    for struct in (CompareOptions, ReadOptions):
        stored = msgspec.to_builtins(select(struct, manifest.settings)) | outcomes
        for key, value in msgspec.to_builtins(select(struct, merged)).items():
            wanted = sorted(set(value)) if key == "measure" else value
            if (key in given or key in unset) and key not in _MAY_CHANGE and wanted != stored[key]:
                raise UsageError(
                    f"the run was made with {flag(key)} {_shown(stored[key])}, and that cannot change; "
                    "leave it out, or start a new run"
                )
    return merged


def _unset_keys(given: Mapping[str, Any]) -> set[str]:
    """Find the settings that go back to their defaults: those named by --unset, and those given as empty text."""
    known = [name for field in fields(Settings) for name in field.type.__struct_fields__]
    keys = {name.lstrip("-").replace("-", "_") for name in select(UnsetOptions, given).unset}
    for key in keys.difference(known):
        raise UsageError(f"--unset {key} names no setting; {suggestion(key, known, 'name a flag, such as strata')}")
    return keys | {key for key, value in given.items() if value in ("", [""])}


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return "unset" if value is None else str(value)
