"""Hold whole runs to the known answers for the mouse and KKI connectomes.

python scripts/checks/connectomes.py DATA [options for graphdist run, such as --master local[2]]

DATA holds mice/ (Wang et al. 2020, as in graspologic) and kki/ (KKI2009, as in the ndmg paper).
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

# The known figures are published to three decimals.
TOLERANCE = 0.0005
KNOWN = [
    ("mice", "ged", "adjusted_rand_index", 1.0),
    ("mice", "ged", "label_silhouette", 0.331),
    ("mice", "deltacon", "adjusted_rand_index", 1.0),
    ("mice", "deltacon", "label_silhouette", 0.307),
    ("kki", "frobenius", "discriminability", 0.884),
]


def measures_of(*arguments):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "graphdist", "run", *arguments, "--out", f"{folder}/run", "--quiet"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return json.loads(Path(folder, "run/summary.json").read_text())["measures"]


def main(data, *options):
    labels = ["--labels", f"{data}/mice/participants.csv", "--label-column", "genotype"]
    mice = [*labels, "--clusters", "4", "--measure", "ged", "--measure", "deltacon"]
    kki = ["--label-pattern", r"^(\d+)_", "--weights", "rank", "--measure", "frobenius"]
    runs = {
        "mice": measures_of(f"{data}/mice/edgelists", *mice, *options),
        "kki": measures_of(f"{data}/kki/graphs", *kki, *options),
    }
    print("| collection | measure | statistic | graphdist | known | |\n|---|---|---|--:|--:|---|")
    met = []
    for name, measure, statistic, known in KNOWN:
        found = runs[name][measure][statistic]
        met.append(abs(found - known) <= TOLERANCE)
        print(f"| {name} | {measure} | {statistic} | {found:.4f} | {known:.3f} | {'ok' if met[-1] else 'MISS'} |")
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
