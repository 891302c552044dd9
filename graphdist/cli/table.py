"""Tables for the terminal."""

from collections.abc import Iterable, Sequence

from graphdist.errors import printable


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]], number: str = ".3f") -> str:
    """Lay out a table with text aligned left and numbers aligned right. None is shown as a dash."""
    body = [list(row) for row in rows]

    def show(value: object) -> str:
        if isinstance(value, float):
            return format(value, number)
        return "-" if value is None else printable(f"{value:,}" if type(value) is int else str(value))

    lines = [list(header), *([show(value) for value in row] for row in body)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(type(row[k]) is int or isinstance(row[k], float) for row in body) for k in range(len(header))]
    aligned = (
        (
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(line, widths, numeric, strict=True)
        )
        for line in lines
    )
    return "\n".join("  ".join(line).rstrip() for line in aligned)
