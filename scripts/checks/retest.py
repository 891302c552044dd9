"""How well each measure tells people apart by their repeated scans, and whether a default run reaches its goal.

python scripts/checks/retest.py DATA

DATA holds kki/graphs/ and bnu1/graphs.tar.gz (the KKI2009 and BNU1 scans, as in the ndmg paper).
"""

import sys

from connectomes import measures_of

# The input, the pattern that finds the person in a file's name, and the least discriminability of the best default.
COLLECTIONS = {"kki": ("kki/graphs", r"^(\d+)_", 0.97), "bnu1": ("bnu1/graphs.tar.gz", r"^BNU1_(\d+)_", 0.995)}
OTHERS = ["correlation", "log-euclidean", "geodesic", "tangent:compare=frobenius"]


def main(data):
    print("| collection | measure | default | discriminability |\n|---|---|---|--:|")
    met = True
    for name, (path, pattern, goal) in COLLECTIONS.items():
        given = [f"{data}/{path}", "--label-pattern", pattern]
        defaults, others = measures_of(*given), measures_of(*given, *(f"--measure={spec}" for spec in OTHERS))
        for spec, found in (defaults | others).items():
            print(f"| {name} | {spec} | {'yes' if spec in defaults else 'no'} | {found['discriminability']:.4f} |")
        met &= max(found["discriminability"] for found in defaults.values()) >= goal
    return 0 if met else "the default measures miss their goal"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
