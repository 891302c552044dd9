"""Each form of input, small and large, against the quickest plain script that starts from the same bytes or objects."""

import subprocess
import sys
from functools import partial

import forms
import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import stopwatch

MEASURES = ("correlation", "ged,deltacon,sfe")
# Graphs × nodes, small and large.
SIZES = dict.fromkeys(forms.MATRIX_FORMS, ("100x100", "600x200")) | dict.fromkeys(
    forms.EDGE_FORMS, ("100x100", "500x250")
)
SIZES["graphml"] = ("30x100", "150x200")
_LARGEST_GAP = 2e-3
_SLOW_SECONDS, _SLOW_RATIO, _LAG_SECONDS = 5, 2, 0.5


def script(side, form, measures, path, out):
    plain = stopwatch.ROOT / "scripts/races/plain.py"
    command = [sys.executable, "-P", plain, side, form, measures, stopwatch.cached(path), out]
    if form not in forms.OBJECTS:
        return stopwatch.timed(*command)
    return stopwatch.Timed(float(subprocess.check_output(command)), 0)


def command(form, measures, path, out):
    flags = [flag for measure in measures.split(",") for flag in ("--measure", measure)]
    flags += ["--window", "1h"] if form == "log" else []
    return stopwatch.run(stopwatch.cached(path), out, "--no-analysis", *flags)


def stored_matrices(run, measures):
    ids = pq.read_table(run / "graphs")["graph"].combine_chunks()
    for measure in measures.split(","):
        pairs = pq.read_table(run / "distances", filters=[("measure", "=", measure)])
        ends = [pc.index_in(pairs[end], ids).to_numpy() for end in ("graph_a", "graph_b")]
        matrix = np.zeros((len(ids), len(ids)))
        matrix[*ends] = pairs["distance"].to_numpy()
        yield matrix + matrix.T


def race(form, size, measures, arguments, inputs, scratch):
    path = forms.make(form, *map(int, size.split("x")), inputs)
    if arguments.prepare:
        return True
    theirs = partial(script, arguments.precision, form, measures, path, scratch / "script.npy")
    ours = partial(command, form, measures, path, scratch / "run")
    if form in forms.OBJECTS:
        ours = partial(script, "graphdist", form, measures, path, scratch / "graphdist.npy")
    slow, fast = (theirs(), ours()) if arguments.once else stopwatch.best_of(theirs, ours)
    found = np.load(scratch / "graphdist.npy") if form in forms.OBJECTS else stored_matrices(scratch / "run", measures)
    gap = max(map(stopwatch.largest_gap, found, np.load(scratch / "script.npy"), strict=True))
    ratio = slow.seconds / fast.seconds
    met = ratio >= _SLOW_RATIO if slow.seconds > _SLOW_SECONDS else fast.seconds - slow.seconds <= _LAG_SECONDS
    times = (f"{side.seconds:.2f} s" for side in (slow, fast))
    stopwatch.row(form, size, f"`{measures}`", *times, f"{ratio:.2f}×", "met" if met else "missed", f"{gap:.0e}")
    return gap <= _LARGEST_GAP


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--form", action="append", choices=SIZES, help="default: all")
    parser.add_argument("--size", action="append", help="small, large, or such as 1000x400; default: small and large")
    parser.add_argument(
        "--measure", action="append", help=f"one or more, with commas; default: {' and '.join(MEASURES)}"
    )
    parser.add_argument("--precision", default="float32", choices=("float32", "float64"), help="of the matrix scripts")
    parser.add_argument("--once", action="store_true", help="time each side once, and not twice")
    parser.add_argument("--prepare", action="store_true", help="only write the inputs to --folder")
    arguments = parser.parse_args()
    stopwatch.header("form", "graphs × nodes", "measures", "script", "graphdist", "ratio", "goal", "largest gap")
    with stopwatch.workplace(arguments.folder) as folders:
        agreed = [
            race(
                form,
                dict(zip(("small", "large"), SIZES[form], strict=True)).get(size, size),
                measures,
                arguments,
                *folders,
            )
            for form in arguments.form or SIZES
            for size in arguments.size or ("small", "large")
            for measures in arguments.measure or MEASURES
        ]
    if not all(agreed):
        sys.exit("the two sides disagree")


if __name__ == "__main__":
    main()
