"""Keyword arguments, checked like the flags that they stand for."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal, TypedDict

import numpy as np

from graphdist.errors import UsageError
from graphdist.readers.options import ReadOptions
from graphdist.settings import refuse_unknown, select


class ReadKeywords(TypedDict, total=False):
    """The reading flags of `graphdist run`, with `nodes` as a collection of ids."""

    directed: bool | None
    nodes: Iterable[Hashable] | None
    weights: Literal["raw", "binary", "log", "rank", "normalize"]
    threshold: float | None
    density: float | None
    negative: Literal["split", "drop", "abs"]
    self_loops: Literal["keep", "drop"]
    missing: Literal["error", "zero"]
    duplicates: Literal["sum", "mean", "max"] | None
    columns: str | None
    format: Literal["edges", "matrix"] | None
    include: list[str]
    window: str | None
    timezone: str
    time_unit: Literal["s", "ms", "us", "ns"]
    time_format: str | None
    since: str | None
    until: str | None


def checked(reading: ReadKeywords) -> tuple[ReadOptions, list[Hashable] | None]:
    """The options, and the declared nodes."""
    refuse_unknown(reading, ReadOptions)
    # A parameter search hands over NumPy's numbers.
    given: dict[str, Any] = {
        key: value.item() if isinstance(value, np.generic) else value for key, value in reading.items()
    }
    nodes = given.pop("nodes", None)
    if nodes is not None and (isinstance(nodes, str) or not isinstance(nodes, Iterable)):
        raise UsageError(f"nodes= takes a collection of node ids, such as range(100), not {nodes!r}")
    return select(ReadOptions, given), None if nodes is None else list(nodes)
