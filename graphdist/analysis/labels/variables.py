"""Reads label columns, which are text, as categories or numbers."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats, encode
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.summary import LABEL
from graphdist.errors import InputError, UsageError
from graphdist.readers.labels.resolve import GRAPH_NAME, SUBJECT_COLUMNS, column_named
from graphdist.readers.rules.columns import plain

VOLUME = "volume"
# A column of numbers with more distinct values than this is unlikely to hold the codes of categories.
_FEW_VALUES = 10
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+|\d+,\d+)(e[-+]?\d{1,2})?", re.I)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
# Words that say what kind of column they name. The last five are entities of BIDS.
_CATEGORY_WORDS = {LABEL, "group", "class", "cluster", "id", "folder", "sub", "ses", "task", "acq", "run"}
_NUMBER_WORDS = {"age"}


@dataclass(frozen=True, eq=False)
class Variable:
    """A value for each graph of a run: a number (NaN if missing), or the code of one of `groups` (-1 if missing)."""

    name: str
    values: NDArray[Any]
    groups: list[str] | None = None

    @property
    def numeric(self) -> bool:
        return self.groups is None

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.numeric else self.values >= 0

    def count_distinct(self, rows: NDArray[Any]) -> int:
        return len(np.unique(self.values[rows[self.known[rows]]]))

    def columns(self, rows: NDArray[Any]) -> Floats:
        """Return the columns of a design matrix for these graphs: the number, or an indicator for each group."""
        values = self.values[rows, None]
        return values if self.numeric else (values == np.unique(values[values >= 0])).astype(np.float64)


class Variables:
    """The label columns of a run by name, with the volume of the graphs as one more."""

    def __init__(self, graphs: pa.Table, labels: pa.Table, options: AnalysisOptions) -> None:
        self._graphs, self._labels, self._options = graphs, labels, options
        self._columns = [name for name in labels.column_names if name != GRAPH_NAME]
        self._numeric = {self._resolve(name, "--numeric") for name in options.numeric}
        self._categorical = {self._resolve(name, "--categorical") for name in options.categorical}
        for name in self._numeric & self._categorical:
            raise UsageError(f"--numeric and --categorical both name {name}; give one of them")

    def named(self, name: str, flag: str) -> Variable:
        """Read the column that `flag` names. Ask which kind it is, if it could hold either numbers or categories."""
        return self._read(self._resolve(name, flag), ask=True)

    def categories(self, name: str, flag: str) -> Variable:
        """Read the column that `flag` names as categories, whatever it holds."""
        if (name := self._resolve(name, flag)) not in self._columns:
            raise UsageError(f"{flag} needs a column of categories, and {name} is a number")
        return Variable(name, *encode(self._labels[name].to_pylist()))

    @cached_property
    def all(self) -> list[Variable]:
        """Every column once. Where the kind is ambiguous, a column with few values is taken as categories."""
        names = dict.fromkeys(self._resolve(name, "") for name in [*self._columns, VOLUME])
        return [self._read(name, ask=False) for name in names]

    @cached_property
    def subjects(self) -> Variable | None:
        """Whose graph each one is, if any subject has several. A graph with no subject gets a code of its own."""
        asked = self._options.subject
        if asked == "none" and asked not in self._columns:
            return None
        usual = (name for usual in SUBJECT_COLUMNS for name in self._columns if plain(name) == usual)
        for name in [asked] if asked else usual:
            found = self.categories(name, "--subject")
            if len(found.groups or []) < found.known.sum():
                codes = np.where(found.known, found.values, found.values.max() + np.cumsum(~found.known))
                return Variable(found.name, codes, found.groups)
        return None

    def _resolve(self, name: str, flag: str) -> str:
        """Return a column's own name. The label is a copy of the column that follows it, if the two are equal."""
        if name == VOLUME and name not in self._columns:
            return name
        name = column_named(name, self._columns, flag)
        copied = name == LABEL and len(self._columns) > 1 and self._labels[LABEL].equals(self._labels[self._columns[1]])
        return self._columns[1] if copied else name

    def _read(self, name: str, ask: bool) -> Variable:
        if name not in self._columns:
            return Variable(name, volume_of(self._graphs))
        codes, texts = encode(self._labels[name].to_pylist())
        numbers = _numbers(texts)
        words = [text for text, number in zip(texts, numbers, strict=True) if np.isnan(number)]
        if name in self._categorical:
            numeric = False
        elif words:
            mostly_numbers = len(texts) - len(words) > max(_FEW_VALUES, 4 * len(words)) and not _names_categories(name)
            if name in self._numeric or (mostly_numbers and ask):
                raise InputError(
                    f"the label column {name} holds {words[0]!r}, which is not a number; "
                    f"fix it or leave it empty, or give --categorical {name}"
                )
            numeric = mostly_numbers
        else:
            numeric = name in self._numeric or _is_quantity(name, texts, numbers, int((codes >= 0).sum()), ask)
        return Variable(name, np.append(numbers, np.nan)[codes]) if numeric else Variable(name, codes, texts)


def volume_of(graphs: pa.Table) -> Floats:
    """Return each graph's total absolute weight."""
    return graphs["total_weight"].to_numpy() + 2 * graphs["negative_weight"].to_numpy()


def _numbers(texts: list[str]) -> Floats:
    """Parse each text, or give NaN. A comma is a decimal mark, unless every comma could separate thousands."""
    comma = "" if all(_THOUSANDS.fullmatch(text) for text in texts if "," in text) else "."
    return np.array([float(text.replace(",", comma)) if _NUMBER.fullmatch(text) else np.nan for text in texts])


def _is_quantity(name: str, texts: list[str], numbers: Floats, graphs: int, ask: bool) -> bool:
    """Tell whether a column of numbers measures something, or holds the codes of categories."""
    # With two values the test is the same either way, and only ids have leading zeros.
    if len(texts) <= 2 or any(re.match(r"0\d", text) for text in texts):
        return False
    if (numbers % 1).any() and len(texts) > min(_FEW_VALUES, graphs / 2):
        return True
    measured = not _NUMBER_WORDS.isdisjoint(_words(name))
    if measured != _names_categories(name):
        return measured
    if ask:
        raise UsageError(
            f"the label column {name} ({', '.join(texts[:3])}, ...) could hold numbers or the codes of categories; "
            f"give --numeric {name} or --categorical {name}"
        )
    # Row numbers and other serial numbers are all different, and have few gaps unless there are very many.
    is_serial = len(texts) == graphs and (np.ptp(numbers) < 2 * graphs or graphs > 10 * _FEW_VALUES)
    return len(texts) > _FEW_VALUES and not is_serial


def _names_categories(name: str) -> bool:
    return plain(name) in SUBJECT_COLUMNS or not _CATEGORY_WORDS.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return re.split(r"[\W_]+", name.casefold())
