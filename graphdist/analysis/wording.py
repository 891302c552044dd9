"""Counts, shares and lists as they are written in a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any


def size_of(summary: Mapping[str, Any]) -> str:
    counts = (counted(summary[f"{noun}s"], noun) for noun in ("graph", "node", "edge"))
    return f"{', '.join(counts)}, {'directed' if summary['directed'] else 'undirected'}"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun: "1 graph", "1,200 graphs"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Sequence[str], most: int = 4, conjunction: str = "and") -> str:
    """Join items as "a, b and c". A list of more than `most` ends with the number of items that are not shown."""
    shown = list(items) if len(items) <= most else [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def percent(share: float) -> str:
    """Write a share with two significant digits, so that a small one never reads 0%."""
    if share < 0.0001:
        return "under 0.01%"
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:,.0%}"


def p_text(p: float) -> str:
    return f"p = {p:.3g}"
