"""manifest.json: what a run folder holds, and the settings that made it."""

from typing import Any

import msgspec

from graphdist.errors import InputError

FORMAT_VERSION = 2


class Batch(msgspec.Struct):
    """One `run` or `append` that was published."""

    batch: int
    graphs: int
    inputs: list[str]
    engine: str
    packages: dict[str, str]
    published: str
    stage_seconds: dict[str, float] = {}
    # What the planner expected each join to move.
    shuffle_bytes: dict[str, int] = {}


class Folder(msgspec.Struct):
    """A folder of private rows. Its size shows whether it was deleted or damaged."""

    bytes: int
    graphs: int  # as it was written; some may have been replaced or dropped since


# By batch number. A graph's rows are in the first folder from its own batch on.
type Folders = dict[int, Folder]


class StoredMeasure(msgspec.Struct):
    """Where a measure's private files are, and how its stored embeddings are laid out."""

    key: str
    rows_per_cell: int = 0
    embeddings: Folders = {}
    # An earlier release computed its distances another way, so the next append computes them again.
    outdated: bool = False


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    # Different after each publishing, so that a reader can tell whether one came between its reads.
    revision: str = ""
    # Where the folder was when it was last written.
    root: str = ""
    # Keyed as in a --config file.
    settings: dict[str, Any]
    directed: bool
    measures: dict[str, StoredMeasure]
    # Default measures that the collection is too large for, with the reason.
    left_out: dict[str, str] = {}
    # How the latest input was understood, as lines for people.
    reading: list[str] = []
    # Under --keep, only those that still have a graph or came after one that has.
    batches: list[Batch] = []
    packed: Folders = {}
    # Of an event log: the events of each window, from which it is packed again when late ones arrive.
    ledger: Folders = {}
    next_serial: int = 0

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=2) + b"\n"


class _Versioned(msgspec.Struct):
    format_version: int


def decode_manifest(content: bytes, path: str) -> Manifest:
    """Read a manifest of any released format version. `format_version` stays what the folder's files are in."""
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this graphdist reads up to {FORMAT_VERSION}; "
                "upgrade graphdist"
            )
        fields = msgspec.json.decode(content)
        return msgspec.convert(_from_version_1(fields) if version == 1 else fields, Manifest, str_keys=True)
    except (msgspec.MsgspecError, KeyError) as error:
        raise InputError(f"{path} is not the manifest of a graphdist run: {error}") from None


def _from_version_1(fields: dict[str, Any]) -> dict[str, Any]:
    batches = fields["batches"]
    fields["settings"].pop("until", None)
    fields["packed"] = {str(each["batch"]): Folder(each["packed_bytes"], each["graphs"]) for each in batches}
    fields["next_serial"] = sum(each["graphs"] for each in batches)
    for spec, measure in fields["measures"].items():
        # Its walks stopped at dead ends, which made directed graphs with no edge in common look equal.
        measure["outdated"] = spec.partition(":")[0] == "deepwalk"
        measure["embeddings"], before = {}, 0
        for batch, size in {} if measure["outdated"] else measure["embedded_bytes"].items():
            measure["embeddings"][batch] = Folder(size, sum(each["graphs"] for each in batches[before : int(batch)]))
            before = int(batch)
    return msgspec.to_builtins(fields)
