"""Leave out the rows of an edge table that cannot be read, for --bad-rows skip."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa

from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.numbers import as_numbers, finite_weights
from graphdist.readers.rules.rows import as_ids, edges_of_rows, time_column

_ALWAYS_TOLERATED = 10
_FIRST_ROWS = 256


def readable_edges(
    columns: Mapping[str, pa.Array], options: ReadOptions, decimal_comma: bool = False
) -> tuple[Edges, list[BadRow]]:
    """Build Edges from columns by role, and list the rows that were skipped."""
    try:
        return edges_of_rows(columns, options, decimal_comma), []
    except BadRow:
        if options.bad_rows == "error":
            raise
    total = len(columns["source"])
    # A wrong option makes every row bad, and finding all of those would be slow.
    first = _causes({role: column[:_FIRST_ROWS] for role, column in columns.items()}, options, decimal_comma)
    if len(first) == _FIRST_ROWS:
        refuse_if_most([BadRow(*entry) for entry in first.items()], _FIRST_ROWS)
    causes = _causes(columns, options, decimal_comma) if total > _FIRST_ROWS else first
    kept = np.delete(np.arange(total), list(causes))
    try:
        edges = edges_of_rows({role: column.take(kept) for role, column in columns.items()}, options, decimal_comma)
    except BadRow as bad:
        raise BadRow(kept[bad.row] if len(kept) else 0, bad.cause) from None
    skipped = [BadRow(*entry) for entry in sorted(causes.items())]
    refuse_if_most(skipped, total)
    return edges, skipped


def refuse_if_most(skipped: list[BadRow], total: int) -> None:
    """Raise the first bad row if most rows are bad, since then the file is being read in the wrong way."""
    if len(skipped) > max(_ALWAYS_TOLERATED, total // 2):
        raise BadRow(skipped[0].row, f"{skipped[0].cause} (most rows are bad, so they are not skipped)")


def _causes(columns: Mapping[str, pa.Array], options: ReadOptions, decimal_comma: bool) -> dict[int, str]:
    """Find what is wrong with each bad row. A distinct value is checked only once."""
    checks: list[tuple[pa.Array, Callable[[pa.Array], object]]] = [
        (columns[role], partial(_check_ids, role=role)) for role in ("graph", "source", "target") if role in columns
    ]
    if "weight" in columns:
        checks.append(
            (columns["weight"], lambda part: finite_weights(as_numbers(part, decimal_comma), options.missing))
        )
    if options.window:
        times, windows = time_column(columns, options)
        checks.append((times, lambda part: windows.locate(part, decimal_comma)))
    causes: dict[int, str] = {}
    for column, check in checks:
        plain = column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
        coded = plain.dictionary_encode(null_encoding="encode")
        codes = coded.indices.to_numpy()
        failures = dict(_failures(coded.dictionary, codes[len(codes) // 2], check))
        rows = np.flatnonzero(np.isin(codes, list(failures)))
        causes = dict(zip(rows.tolist(), map(failures.__getitem__, codes[rows].tolist()), strict=True)) | causes
    return causes


def _check_ids(values: pa.Array, role: str) -> None:
    ids = as_ids(values, role)
    if ids.null_count:
        raise BadRow(ids.is_null().index(True).as_py(), f"the {role} is empty")


def _failures(values: pa.Array, usual: int, check: Callable[[pa.Array], object]) -> Iterator[tuple[int, str]]:
    """Yield the position and cause of each value that fails a check, which itself names only one.

    A check may learn the spelling of a column from its first value, so each part is led by the `usual` one.
    """
    lead = values[usual : usual + 1]
    try:
        check(lead)
    except BadRow:
        lead = values[:0]
    parts = [(0, len(values))]
    while parts:
        start, stop = parts.pop()
        try:
            if start < stop:
                check(pa.concat_arrays([lead, values[start:stop]]))
        except BadRow as bad:
            # A fault of the whole column, such as an ambiguous comma, is no bad row.
            if (place := start + bad.row - len(lead)) < start:
                return
            yield place, bad.cause
            middle = (place + 1 + stop) // 2
            parts += [(start, place), (place + 1, middle), (middle, stop)]
