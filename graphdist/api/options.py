"""Keyword arguments, checked like the flags that they stand for."""

import re
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, Literal, TypedDict, get_args, get_type_hints

import numpy as np

from graphdist.errors import GraphdistError, UsageError
from graphdist.readers.options import ReadOptions
from graphdist.settings import refuse_unknown, select

_OPPOSITES = {"undirected": "directed", "no_header": "header"}
_FLAG = re.compile(r"(?<![^\s(])--(?P<name>[a-z][a-z-]*)(?: (?P<word>'[^']*'|(?!--)[^\s;()]*[^\s;,.:()]))?")


class ReadKeywords(TypedDict, total=False):
    """The reading flags of `graphdist run`, with `nodes` as a collection of ids."""

    directed: bool | None
    nodes: Iterable[Hashable] | None
    weights: Literal["raw", "binary", "log", "rank", "normalize"]
    threshold: float | None
    density: float | None
    negative: Literal["split", "drop", "abs"]
    self_loops: Literal["keep", "drop"]
    missing: Literal["error", "zero", "drop-nodes"]
    duplicates: Literal["sum", "mean", "max"] | None
    columns: str | None
    format: Literal["edges", "matrix", "timeseries", "vectors"] | None
    header: bool | None
    encoding: str
    sheet: str
    bipartite: bool
    bad_rows: Literal["error", "skip"]
    include: list[str]
    window: str | None
    timezone: str
    time_unit: Literal["s", "ms", "us", "ns"]
    time_format: str | None
    since: str | None
    until: str | None
    keep: str | None


def checked(reading: ReadKeywords) -> tuple[ReadOptions, list[Hashable] | None]:
    """Validate the keywords, and give them as options, with the declared nodes apart."""
    refuse_unknown(reading, ReadOptions)
    # A parameter search hands over NumPy's numbers.
    given: dict[str, Any] = {
        key: value.item() if isinstance(value, np.generic) else value for key, value in reading.items()
    }
    nodes = given.pop("nodes", None)
    if nodes is not None and (isinstance(nodes, str) or not isinstance(nodes, Iterable)):
        raise UsageError(f"nodes= takes a collection of node ids, such as range(100), not {nodes!r}")
    return select(ReadOptions, given), None if nodes is None else list(nodes)


def keyword_errors[**Arguments, Result](function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Have a public function's errors name its keywords, where the shared code names command-line flags."""

    @wraps(function)
    def translated(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except GraphdistError as error:
            error.args = (_FLAG.sub(_as_keyword, str(error)),)
            raise

    return translated


def _as_keyword(flag: re.Match[str]) -> str:
    """Spell a flag as a keyword argument. The word after it may be its value, or the rest of the sentence."""
    name, word = flag["name"].replace("-", "_"), flag["word"] or ""
    rest = f" {word}".rstrip()
    if name in _OPPOSITES:
        return f"{_OPPOSITES[name]}=False{rest}"
    if (kind := get_type_hints(ReadKeywords).get(name)) is None:
        return flag[0]
    if kind in (bool, bool | None):
        return f"{name}=True{rest}"
    choices = {choice for part in (kind, *get_args(kind)) for choice in get_args(part)}
    if word.replace(".", "").isdecimal() and kind == float | None:
        return f"{name}={word}"
    if word in choices or (word and not word.isalpha()):
        return f"{name}={word.strip("'")!r}"
    return f"{name}={rest}"
