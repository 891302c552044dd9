"""The validated settings of a command that writes a run, and how they are stored and changed."""

from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import fields

from graphdist.analysis.anomalies.options import SequenceOptions
from graphdist.analysis.options import AnalysisOptions
from graphdist.errors import UsageError, suggestion
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.runs.manifest import Manifest
from graphdist.settings import flag, select
from graphdist.storage.store import Store
from graphdist.workflows.options import AppendOptions, CompareOptions, OutputOptions, RunOptions, UnsetOptions

FILE_SETTINGS = ("nodes", "labels", "node_names", "graph_names")
_NEVER_STORED = ("no_report", "full_report", "fail_on_anomaly", "until")
# These choose the rows and files of the run itself, so they do not apply to a file that is only compared with it.
_SELECTING = ("since", "until", "keep", "include", "nodes")
# Changing these does not change what a stored graph means.
_MAY_CHANGE = (
    *_SELECTING,
    "columns",
    "format",
    "time_format",
    "time_unit",
    "header",
    "encoding",
    "sheet",
    "bad_rows",
    "measure",
)


class _BandOptions(msgspec.Struct):
    """The settings of the analysis that chose the pairs of a --band run."""

    ordered: bool = False
    period: str | int | None = SequenceOptions().period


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

    def __post_init__(self) -> None:
        if self.compare.band and self.compare.neighbors:
            raise UsageError("--band and --neighbors each choose the pairs to keep; give one of them")

    def to_store(self, store: Store) -> dict[str, Any]:
        """Give the manifest's keys. Defaults are spelled out, so that a later release's defaults change nothing."""
        keys: dict[str, Any] = {}
        for options in (self.compare, self.reading, self.labelling, self.analysis):
            keys |= msgspec.to_builtins(options)
        keys |= {key: store.absolute(keys[key]) for key in FILE_SETTINGS if keys[key]}
        return {key: value for key, value in keys.items() if value is not None and key not in _NEVER_STORED}


def reading_of_query(manifest: Manifest, given: Mapping[str, Any]) -> ReadOptions:
    """Give the options that read another file as the run read its own."""
    merged = merged_keys(manifest, given)
    return select(ReadOptions, {key: merged[key] for key in merged if key in given or key not in _SELECTING})


def merged_keys(manifest: Manifest, given: Mapping[str, Any]) -> dict[str, Any]:
    """Apply the given keys to a run's settings. They must not contradict how its graphs were read and compared."""
    unset = _unset_keys(given)
    # A new source of labels takes the place of the old one.
    if "label_pattern" in given:
        unset |= {"labels", "label_column"} - given.keys()
    elif "labels" in given or "label_column" in given:
        unset.add("label_pattern")
    merged = {key: value for key, value in {**manifest.settings, **given}.items() if key not in unset}
    # --measure adds to the measures that were asked for, and the defaults stay defaults.
    asked = dict.fromkeys([*manifest.settings.get("measure", []), *select(CompareOptions, given).measure])
    merged["measure"] = [spec for spec in asked if spec not in select(AppendOptions, given).drop_measure]
    fixed: list[type[msgspec.Struct]] = [CompareOptions, ReadOptions]
    if manifest.settings.get("band"):
        fixed.append(_BandOptions)
    for struct in fixed:
        # The settings may have left the direction to the files.
        stored = msgspec.to_builtins(select(struct, manifest.settings)) | {"directed": manifest.directed}
        for key, value in msgspec.to_builtins(select(struct, merged)).items():
            if (key in given or key in unset) and key not in _MAY_CHANGE and value != stored[key]:
                was = f"{flag(key)} {'unset' if stored[key] is None else stored[key]}"
                raise UsageError(
                    f"the run was made with {was}, and that cannot change; leave it out, or start a new run"
                )
    return merged


def _unset_keys(given: Mapping[str, Any]) -> set[str]:
    """Find the settings that go back to their defaults: those named by --unset, and those given as empty text."""
    known = [name for field in fields(Settings) for name in field.type.__struct_fields__]
    keys = {name.lstrip("-").replace("-", "_") for name in select(UnsetOptions, given).unset}
    for key in keys.difference(known):
        raise UsageError(f"--unset {key} names no setting; {suggestion(key, known, 'name a flag, such as strata')}")
    return keys | {key for key, value in given.items() if value in ("", [""])}
