import pytest

from tests.support.nights import MISHAPS, Nights

HISTORY = 42


@pytest.mark.parametrize("flags", [[], ["--keep", "40d"], ["--band"]], ids=["all", "keep", "band"])
def test_a_fortnight_of_mishaps_equals_one_run_and_alerts_once(tmp_path, flags):
    incidents = {43: "flood", 45: "outage", 46: "outage", 50: "drop", 53: "scan"}
    nights = Nights(tmp_path, len(flags), HISTORY, incidents, flags)
    for night in range(13):
        nights.advance([MISHAPS[night % len(MISHAPS)], *nights.some_mishaps()])
    nights.advance([])
    nights.assert_equals_a_fresh_run()
    nights.assert_alerted_once()


def test_the_same_on_spark(tmp_path, spark):
    nights = Nights(tmp_path, 0, HISTORY, {43: "flood"}, ["--keep", "42d", "--measure", "sfe"])
    nights.advance(["half line", "late", "stray", "symlink", "no until"], ["--master", "local[2]"])
    nights.advance(["rotate", "twin", "move", "kill"], ["--master", "local[2]"])
    nights.assert_equals_a_fresh_run()
    nights.assert_alerted_once()
