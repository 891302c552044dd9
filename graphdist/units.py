"""Amounts of memory, as people write and read them."""

import re

from graphdist.errors import UsageError

_UNITS = "kmgt"


def parse_size(text: str) -> int:
    """Bytes from Spark's notation: 512m, 4g, 1.5g."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt])i?b?", text.strip().lower())
    if not match:
        raise UsageError(f"cannot read {text!r} as an amount of memory; write it like 512m or 4g")
    return int(float(match[1]) * 1024 ** (_UNITS.index(match[2]) + 1))


def format_size(size: float) -> str:
    power = next((power for power in range(1, 4) if size < 1000 * 1024**power), 4)
    amount = size / 1024**power
    return f"{amount:,.{0 if amount >= 10 else 1}f} {_UNITS[power - 1].upper()}B"
