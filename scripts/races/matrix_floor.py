"""What this machine needs at the least to compare full matrices: each step alone, on all cores, with no check.

Their sum bounds any program that reads the files, keeps the matrices for later appends and multiplies them in float32.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import forms
import grid
import numpy as np
import stopwatch


def on_all_cores(work, count):
    parts = np.array_split(np.arange(count), os.process_cpu_count())
    with ThreadPoolExecutor(len(parts)) as pool:
        list(pool.map(work, parts))


def bare_steps(folder, count, n, scratch):
    """Return the seconds of reading, storing and multiplying. Storing does not wait for the disk."""
    paths, lower = sorted(stopwatch.cached(folder).iterdir()), np.flatnonzero(np.tri(n, dtype=bool))
    rows = np.empty((count, len(lower)), np.float32)

    def read(numbers):
        for number in numbers:
            matrix = np.frombuffer(paths[number].read_bytes())[-n * n :].astype(np.float32)
            matrix.take(lower, mode="wrap", out=rows[number])

    def store(numbers):
        (scratch / f"cells-{numbers[0]}").write_bytes(rows[numbers[0] : numbers[-1] + 1].data)

    reading, storing = (stopwatch.clocked(partial(on_all_cores, step, count)).seconds for step in (read, store))
    for file in scratch.glob("cells-*"):
        file.unlink()
    return reading, storing, stopwatch.best_of(lambda: stopwatch.clocked(lambda: rows @ rows.T))[0].seconds


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--size", action="append", help="default: 1000x400 and 3000x400")
    arguments = parser.parse_args()
    stopwatch.header("graphs × nodes", "start", "read", "store", "`ssyrk`", "their sum", "NumPy", "graphdist")
    with stopwatch.workplace(arguments.folder) as (inputs, scratch):
        for size in arguments.size or ("1000x400", "3000x400"):
            count, n = map(int, size.split("x"))
            path = forms.make("npy", count, n, inputs)
            sides = stopwatch.best_of(
                partial(grid.script, "float64", "npy", "frobenius", path, scratch / "script.npy"),
                partial(grid.command, "npy", "frobenius", path, scratch / "run"),
            )
            start = stopwatch.timed("python", "-c", "import numpy, pyarrow.parquet").seconds
            steps = start, *bare_steps(path, count, n, scratch)
            seconds = *steps, sum(steps), *(side.seconds for side in sides)
            stopwatch.row(size, *(f"{each:.2f} s" for each in seconds))


if __name__ == "__main__":
    main()
