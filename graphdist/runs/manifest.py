"""manifest.json: what a run folder holds, and the settings that made it."""

from typing import Any

import msgspec

from graphdist.errors import InputError

FORMAT_VERSION = 1


class Batch(msgspec.Struct):
    """One `run` or `append` that was published."""

    batch: int
    graphs: int
    inputs: list[str]
    engine: str
    packages: dict[str, str]
    published: str
    packed_bytes: int
    stage_seconds: dict[str, float] = {}
    # What the planner expected each join to move.
    shuffle_bytes: dict[str, int] = {}


class StoredMeasure(msgspec.Struct):
    """Where a measure's private files are, and how its stored embeddings were cut."""

    key: str
    rows_per_cell: int = 0
    # The size of each batch's embeddings, by which a cache that was cleared or damaged is recognised.
    embedded_bytes: dict[int, int] = {}


class Manifest(msgspec.Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    # Keyed as in a --config file.
    settings: dict[str, Any]
    directed: bool
    measures: dict[str, StoredMeasure]
    # Default measures that the collection is too large for, with the reason.
    left_out: dict[str, str] = {}
    # How the latest input was understood, as lines for people.
    reading: list[str] = []
    batches: list[Batch] = []

    def encode(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=2) + b"\n"


class _Versioned(msgspec.Struct):
    format_version: int


def decode_manifest(content: bytes, path: str) -> Manifest:
    try:
        version = msgspec.json.decode(content, type=_Versioned).format_version
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {version}, and this graphdist reads up to {FORMAT_VERSION}; "
                "upgrade graphdist"
            )
        return msgspec.json.decode(content, type=Manifest)
    except msgspec.MsgspecError as error:
        raise InputError(f"{path} is not the manifest of a graphdist run: {error}") from None
