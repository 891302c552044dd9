"""What the parser gives for a file, and how its errors come to name that file."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.edges import BadRow, Edges
from graphdist.readers.remarks import Remarks


class Parsed(NamedTuple):
    """Edges and where they came from. `files` and `paths` have an entry for each graph, or one for all."""

    edges: Edges
    files: list[int]
    paths: list[str]
    format: str  # This says how the file was understood, for people. A skipped file has none.
    timed: bool = False  # It has a time column.
    remarks: Remarks = Remarks()


@contextmanager
def naming(name: str, rows_before: int | None = 0) -> Iterator[None]:
    """Put the file's name, and the row if it is known, in front of what is wrong with it."""
    try:
        yield
    except BadRow as bad:
        raise bad.within(name, rows_before) from None
    except (InputError, TooLargeError) as error:
        raise type(error)(f"{name}: {error}") from None


def with_detail(format_name: str, edges: Edges) -> str:
    return f"{format_name}: {edges.detail}" if edges.detail else format_name
