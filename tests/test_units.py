import pytest

from graphdist.errors import UsageError
from graphdist.units import format_duration, parse_duration


def test_durations():
    assert [parse_duration(text, "--x") for text in ("30s", "60min", "1H", "2 d", "1W")] == [
        30,
        3600,
        3600,
        172800,
        604800,
    ]
    assert [format_duration(seconds) for seconds in (90, 7199, 7200, 200_000)] == [
        "90 seconds",
        "119 minutes",
        "2 hours",
        "2 days",
    ]


@pytest.mark.parametrize("text", ["1M", "0d", "1.5h", "d", "99999w"])
def test_an_unreadable_duration_names_its_flag(text):
    with pytest.raises(UsageError, match="--keep"):
        parse_duration(text, "--keep")
