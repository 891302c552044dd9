"""Leave a nightly job alone for a year, and hold it to one fresh run over the true events.

python scripts/checks/nights.py [--seed S] [--nights N] [--keep 90d]
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.nights import INCIDENTS, Nights

HISTORY = 56
DAYS_BETWEEN_INCIDENTS = 23


def planned_incidents(nights: int) -> dict[int, str]:
    """Plant each kind in turn. An outage lasts two days, and only one host scans."""
    incidents = {}
    for number, day in enumerate(range(HISTORY + 10, HISTORY + nights - 3, DAYS_BETWEEN_INCIDENTS)):
        kind = INCIDENTS[number % len(INCIDENTS)]
        kind = "flood" if kind == "scan" and number != 11 else kind
        incidents |= dict.fromkeys(range(day, day + (2 if kind == "outage" else 1)), kind)
    return incidents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--nights", type=int, default=365)
    parser.add_argument("--keep")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--keep", given.keep] if given.keep else []
        nights = Nights(Path(folder), given.seed, HISTORY, planned_incidents(given.nights), flags, scanned=65_536)
        for _ in range(given.nights - 1):
            nights.advance(nights.some_mishaps())
        nights.advance([])
        others = sorted(nights.raised.keys() - set(nights.planted()))
        print(f"{len(nights.events):,} events; {len(nights.planted())} days with incidents; other alerts: {others}")
        nights.assert_equals_a_fresh_run()
        nights.assert_alerted_once()
        print("The run equals a fresh one, and each incident was alerted once.")


if __name__ == "__main__":
    main()
