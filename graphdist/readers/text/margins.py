"""Find the names in the first row and column of a matrix that is written as text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphdist.errors import InputError
from graphdist.readers.rules.columns import plain
from graphdist.readers.rules.numbers import MISSING
from graphdist.readers.text.lines import (
    is_number,
)


class Margins(NamedTuple):
    """The names around a matrix."""

    names: Sequence[str] | None = None
    order: list[int] | None = None  # of the rows, that makes them match the columns
    top: int = 0  # rows of names
    left: int = 0  # columns of names


def find_margins(rows: list[list[str]], header: bool | None) -> Margins:
    """Find the names of a square matrix. `header` is what the user says of its first row, if anything."""
    first, width, labels = rows[0], len(rows[-1]), [row[0] for row in rows]
    if len(rows) == width + 1 and first[0] and (are_names(first) if header is None else header):
        return Margins(first, top=1)
    if len(rows) == width - 1 and first[0] and are_names(labels):
        return Margins(labels, left=1)
    if not (is_top(rows) if header is None else header):
        return Margins()
    labels, names = labels[1:], first[1 - width :]
    if sorted(labels) == sorted(names):
        order = None if labels == names else np.argsort(labels)[np.argsort(np.argsort(names))].tolist()
        return Margins(names, order, top=1, left=1)
    if len(labels) == len(names):
        # R respells column names: `Left Insula` as `Left.Insula`, and 7 as `X7` or `V7`.
        spellings = zip(map(plain, labels), map(plain, names), strict=True)
        if counts_up(names) or all(name in (label, f"x{label}", f"v{label}") for label, name in spellings):
            return Margins(labels, top=1, left=1)
        if counts_up(labels):
            return Margins(names, top=1, left=1)
    odd = min(set(labels) ^ set(names), default=labels[0])
    raise InputError(
        f"its rows and its columns have different names, such as {odd!r}; give both the same, or add --bipartite"
    )


def is_top(rows: list[list[str]]) -> bool:
    """Say whether the first row names the columns, beside a corner that is above the names of the rows."""
    first, width = rows[0], len(rows[-1])
    names = first[1 - width :]
    if len(first) == width - 1 or not any(map(is_number, names)):
        return any(names) and (are_names(names) or all(map(str.isdecimal, names)))
    blank_diagonal = not any(row[place] for place, row in enumerate(rows) if place < len(row))
    distinct = len(set(names)) == len(names) and all(name.isdecimal() or not is_value(name) for name in names)
    return distinct and not blank_diagonal and (not first[0] or not is_value(first[0]))


def are_names(fields: list[str]) -> bool:
    return counts_up(fields) or sum(not is_value(field) for field in fields) > len(fields) / 2


def counts_up(fields: list[str]) -> bool:
    """Say whether the fields count from 0 or 1, as the row numbers of pandas and R do."""
    return any(fields == [str(first + place) for place in range(len(fields))] for first in (0, 1))


def is_value(field: str) -> bool:
    return field in MISSING or is_number(field)
