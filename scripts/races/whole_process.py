"""`graphdist run --no-analysis` against scripts/baseline.py: whole processes, warm caches, results compared."""

import sys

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
]
SUITES = {
    "main": {"ds2-1000x1000": _PAPERS, "ds2-500x500": _PAPERS, "ds2-100x100": _CORE},
    "shapes": {
        "directed-200x500": [*_CORE, "gsim"],
        "weighted-200x500": [*_CORE, "gsim"],
        "dense-250x400": [*_CORE, "gsim"],
        "powerlaw-20x1200": [*_CORE, "gsim"],
        "nearcopies-200x500": _CORE,
        "uniform-211x487": _CORE,
        "csv-200x500": _CORE,
        "files-4000x60": _CORE,
    },
    "measures": {"ds2-200x500": _OTHERS},
}
_AGREEMENT = 1e-3


def race(shape, measure, baseline, inputs, scratch):
    path, flags = shapes.make(shape, inputs)
    theirs, ours = scratch / "baseline.parquet", scratch / "run"
    # Compiles the kernels, as any earlier use would have.
    small, _ = shapes.make(f"{shape.split('-')[0]}-40x200", inputs)
    stopwatch.run(small, ours, "--measure", measure, "--no-analysis", *flags)
    slow, fast = stopwatch.best_of(
        lambda: stopwatch.timed(sys.executable, baseline, measure, path, theirs, *flags),
        lambda: stopwatch.run(path, ours, "--measure", measure, "--no-analysis", *flags),
    )
    gap = stopwatch.largest_gap(stopwatch.pair_distances(ours / "distances"), stopwatch.pair_distances(theirs))
    stopwatch.row(shape, f"`{measure}`", slow, fast, f"{slow.seconds / fast.seconds:.1f}×", f"{gap:.0e}")
    return gap <= _AGREEMENT


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("suite", nargs="?", default="main", choices=SUITES)
    parser.add_argument("--shape", action="append", help="such as powerlaw-200x3000, in place of the suite's")
    parser.add_argument("--measure", action="append", help="in place of the suite's")
    parser.add_argument("--baseline", default=stopwatch.ROOT / "scripts/baseline.py", help="another such script")
    arguments = parser.parse_args()
    suite = SUITES[arguments.suite]
    stopwatch.header("input", "measure", "baseline", "graphdist", "ratio", "largest gap")
    with stopwatch.workplace(arguments.folder) as folders:
        agreed = [
            race(shape, measure, arguments.baseline, *folders)
            for shape in arguments.shape or suite
            for measure in arguments.measure or suite.get(shape, _CORE)
        ]
    if not all(agreed):
        sys.exit("the two sides disagree")


if __name__ == "__main__":
    main()
