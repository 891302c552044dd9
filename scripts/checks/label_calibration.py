"""Measure how often the tests of labels find a difference where there is none, and where there is one.

python scripts/checks/label_calibration.py [DRAWS] [DESIGN...]

Each design of tests/support/studies.py is drawn DRAWS times (1,000) with no effect, and a fifth as often with ten
edges raised by about one standard deviation. Every test has 199 permutations.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.studies import DESIGNS, rejections

LEAST, MOST = 0.035, 0.065
LEAST_POWER = 0.5
EFFECT = 1.2
# These must reject about as often as they claim. The others may be more cautious.
EXACT = ("test", "any node", "any edge")
POWERFUL = (*EXACT, "headline", "any component")


def main(draws="1000", *names):
    met = True
    for number, design in enumerate(design for design in DESIGNS if not names or design.__name__ in names):
        null, power = rejections(design, 0, int(draws)), rejections(design, EFFECT, int(draws) // 5)
        if not number:
            print(f"| design | {' | '.join(null)} | |\n|---|{'--:|' * len(null)}---|")
        ok = (
            max(null.values()) <= MOST
            and min(null[name] for name in EXACT) >= LEAST
            and min(power[name] for name in POWERFUL) >= LEAST_POWER
        )
        cells = (f"{null[name]:.1%}" + (f" ({power[name]:.0%})" if name in POWERFUL else "") for name in null)
        print(f"| {design.__name__.replace('_', ' ')} | {' | '.join(cells)} | {'ok' if ok else 'MISS'} |", flush=True)
        met &= ok
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
