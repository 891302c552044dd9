"""Each of graphdist's interfaces against scripts/baseline.py: whole processes, warm caches, results compared."""

import os
import sys
from functools import partial

import numpy as np
import shapes
import stopwatch

_CORE = ["ged", "sfe", "deltacon", "simrank"]
_PAPERS = [*_CORE, "simrank:compare=euclidean", "gsim"]
_OTHERS = [
    "frobenius",
    "hamming",
    "jaccard",
    "correlation",
    "walk-pmi",
    "resistance",
    "diffusion",
    "spectral",
    "netlsd",
    "refex",
    "rolx",
    "deltacon:groups=32",
]
_SHAPES = [
    "directed-200x500",
    "weighted-200x500",
    "dense-250x400",
    "powerlaw-20x1200",
    "nearcopies-200x500",
    "uniform-211x487",
    "csv-200x500",
    "files-4000x60",
]
SUITES = {
    "main": {"ds2-1000x1000": _PAPERS, "ds2-500x500": _PAPERS, "ds2-100x100": _CORE},
    "shapes": {shape: [*_CORE, "gsim"] for shape in _SHAPES},
    # On power-law graphs rolx's roles depend so much on the sample that no two sides can be compared.
    "measures": {
        "ds2-300x500": _OTHERS,
        "ds2-60x500": ["pagesim"],
        "powerlaw-100x20000": ["ged", "refex", "deltacon:groups=32"],
    },
}
INTERFACES = ("cli", "python", "spark")
_LARGEST_GAP = 1e-3
# Each side draws its own sample to learn from, so these agree only roughly.
_LEARNED, _LEAST_CORRELATION = ("refex", "rolx"), 0.9


def through(interface, measure, path, flags, scratch):
    out = scratch / interface
    if interface == "python":
        out.mkdir(exist_ok=True)
        script = stopwatch.ROOT / "scripts/races/from_python.py"
        # With -P, the races beside the script cannot hide libraries of the same names.
        return stopwatch.timed(sys.executable, "-P", script, measure, path, out / "distances", *flags)
    master = ["--master", f"local[{os.process_cpu_count()}]"] if interface == "spark" else []
    return stopwatch.run(path, out, "--measure", measure, "--no-analysis", *flags, *master)


def race(shape, measure, baseline, interfaces, inputs, scratch):
    path, flags = shapes.make(shape, inputs)
    # Compiles the kernels, as any earlier use would have.
    through("cli", measure, shapes.make(shapes.miniature(shape), inputs)[0], flags, scratch)
    slow, *fast = stopwatch.best_of(
        partial(stopwatch.timed, sys.executable, baseline, measure, path, scratch / "baseline.parquet", *flags),
        *(partial(through, interface, measure, path, flags, scratch) for interface in interfaces),
    )
    expected = stopwatch.pair_distances(scratch / "baseline.parquet")
    found = [stopwatch.pair_distances(scratch / interface / "distances") for interface in interfaces]
    if measure in _LEARNED:
        least = min(np.corrcoef(distances, expected)[0, 1] for distances in found)
        agreement, agreed = f"correlation {least:.3f}", least >= _LEAST_CORRELATION
    else:
        gap = max(stopwatch.largest_gap(distances, expected) for distances in found)
        agreement, agreed = f"largest gap {gap:.0e}", gap <= _LARGEST_GAP
    sides = (f"{side}: {slow.seconds / side.seconds:.2f}×" for side in fast)
    stopwatch.row(shape, f"`{measure}`", slow, *sides, agreement)
    return agreed


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("suite", nargs="?", default="main", choices=SUITES)
    parser.add_argument("--shape", action="append", help="such as powerlaw-200x3000, in place of the suite's")
    parser.add_argument("--measure", action="append", help="in place of the suite's")
    parser.add_argument("--interface", action="append", choices=INTERFACES, help="default: all")
    parser.add_argument("--baseline", default=stopwatch.ROOT / "scripts/baseline.py", help="another such script")
    arguments = parser.parse_args()
    suite, interfaces = SUITES[arguments.suite], arguments.interface or INTERFACES
    stopwatch.header("input", "measure", "baseline", *interfaces, "agreement")
    with stopwatch.workplace(arguments.folder) as folders:
        agreed = [
            race(shape, measure, arguments.baseline, interfaces, *folders)
            for shape in arguments.shape or suite
            for measure in arguments.measure or suite.get(shape, _CORE)
        ]
    if not all(agreed):
        sys.exit("the two sides disagree")


if __name__ == "__main__":
    main()
