"""Counts and lists as they are written in a sentence."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: "1 graph", "1,200 graphs"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], most: int = 4) -> str:
    """Join items as "a, b and c". A list of more than `most` ends with the number of items that are not shown."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))
