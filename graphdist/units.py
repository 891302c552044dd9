"""Amounts of memory and of time, as people write and read them."""

import re

from graphdist.errors import UsageError

_UNITS = "kmgt"
UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_LONGEST_SECONDS = 36500 * UNIT_SECONDS["d"]


def parse_size(text: str) -> int:
    """Read a number of bytes in Spark's notation, such as 512m, 4g or 1.5g."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([kmgt])i?b?", text.strip().lower())
    if not match:
        raise UsageError(f"cannot read {text!r} as an amount of memory; write it like 512m or 4g")
    return int(float(match[1]) * 1024 ** (_UNITS.index(match[2]) + 1))


def format_size(size: float) -> str:
    power = next((power for power in range(1, 4) if size < 1000 * 1024**power), 4)
    amount = size / 1024**power
    return f"{amount:,.{0 if amount >= 10 else 1}f} {_UNITS[power - 1].upper()}B"


def parse_duration(text: str, flag: str) -> int:
    """Read a duration such as 30s, 20min, 1h or 1w, in seconds. A capital M is refused, as it may mean months."""
    found = re.fullmatch(r"([1-9]\d{0,8}) ?([sShHdDwW]|m|min)", text.strip())
    if not found or (seconds := int(found[1]) * UNIT_SECONDS[found[2][0].lower()]) > _LONGEST_SECONDS:
        raise UsageError(f"cannot read {flag} {text}; write it like 30s, 20m, 1h, 1d or 1w")
    return seconds


def format_duration(seconds: float) -> str:
    """Write a duration in the largest unit of which it has at least two."""
    names = {"days": UNIT_SECONDS["d"], "hours": UNIT_SECONDS["h"], "minutes": UNIT_SECONDS["m"]}
    name, size = next(((name, size) for name, size in names.items() if seconds >= 2 * size), ("seconds", 1))
    return f"{seconds // size:,.0f} {name}"
