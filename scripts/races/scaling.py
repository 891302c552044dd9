"""graphdist against itself and the machine: a second core, Spark, an append, a memory budget, and the BLAS rate."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow.parquet as pq
import shapes
import stopwatch
from threadpoolctl import threadpool_limits

from graphdist.compare.squared import squared_totals
from graphdist.compare.tile import DenseStack, Tile


def report(work, first_name, first, second_name, second):
    ratio = f"{first.seconds / second.seconds:.2f}×"
    stopwatch.row(work, f"{first_name}: {first}", f"{second_name}: {second}", ratio)


def distances(path, out, measure, *flags, **options):
    return stopwatch.run(path, out, "--measure", measure, "--no-analysis", *flags, **options)


def cores(inputs, scratch):
    path, _ = shapes.make("ds2-1000x1000", inputs)

    first, second = sorted(os.sched_getaffinity(0))[:2]

    def on(*allowed):
        out = scratch / f"run-{allowed[0]}"
        return distances(path, out, "deltacon", preexec_fn=lambda: os.sched_setaffinity(0, allowed))

    alone = on(first)
    report("`deltacon`, ds2-1000x1000", "one core", alone, "two", on(first, second))
    # Processes that share nothing show what a second core is worth on this machine.
    with ThreadPoolExecutor(2) as pool:
        each = np.mean([run.seconds for run in pool.map(on, (first, second))])
    gain = f"{2 * alone.seconds / each:.2f}×"
    stopwatch.row("two such one-core runs at once", f"alone: {alone}", f"side by side: {each:.1f} s each", gain)


def spark(inputs, scratch):
    path, _ = shapes.make("ds2-1000x1000", inputs)
    for measure in ("ged", "deltacon", "simrank"):
        sides = {"spark": ["--master", "local[2]"], "embedded": []}
        times = [distances(path, scratch / name, measure, *flags) for name, flags in sides.items()]
        assert stopwatch.largest_gap(*(stopwatch.pair_distances(scratch / name / "distances") for name in sides)) < 1e-5
        report(f"`{measure}`, ds2-1000x1000", "Spark local[2]", times[0], "embedded", times[1])


def memory(inputs, scratch):
    path, _ = shapes.make("ds2-1000x1000", inputs)
    for measure in ("ged", "deltacon", "simrank"):
        tight = distances(path, scratch / "run", measure, "--memory", "2g")
        stopwatch.row(f"`{measure}`, ds2-1000x1000", f"`--memory 2g`: {tight}", "", "")


def append(inputs, scratch):
    path, _ = shapes.make("ds2-1010x500", inputs)
    for name, test in (("old", "<"), ("new", ">=")):
        pq.write_table(pq.read_table(path, filters=[("graph", test, 1000)]), scratch / f"{name}.parquet")
    distances(scratch / "old.parquet", scratch / "old", "simrank")

    def add():
        shutil.rmtree(scratch / "grown", ignore_errors=True)
        shutil.copytree(scratch / "old", scratch / "grown", copy_function=os.link)
        return stopwatch.timed(
            "graphdist", "append", scratch / "new.parquet", "--out", scratch / "grown", "--no-analysis"
        )

    whole, added = stopwatch.best_of(lambda: distances(path, scratch / "run", "simrank"), add)
    report("`simrank`, 10 graphs onto ds2-1000x500", "all anew", whole, "append", added)


def syrk(inputs, scratch):
    """The compare stage stacks, centres and checks its rows; the bare product is given them ready."""
    rows = np.random.default_rng(0).random((1000, 8, 32768), np.float32)
    stacks = [DenseStack(list(rows[:, cell]), rows.shape[2]) for cell in range(rows.shape[1])]
    flat = rows.reshape(len(rows), -1)

    def clocked(work):
        began = time.perf_counter()
        work()
        return stopwatch.Timed(time.perf_counter() - began, 0)

    with threadpool_limits(1):
        bare, stage = stopwatch.best_of(
            lambda: clocked(lambda: flat @ flat.T),
            lambda: clocked(lambda: squared_totals(stacks, Tile(len(rows)), np.arange(len(rows)))),
        )
    rates = [f"{len(rows) * rows.size / 2 / side.seconds / 1e9:.0f} G pair-elements/s" for side in (bare, stage)]
    work = "squared L2, 1,000 × 262,144, one core"
    stopwatch.row(work, f"ssyrk: {rates[0]}", f"compare stage: {rates[1]}", f"{bare.seconds / stage.seconds:.0%}")


def main():
    races = {race.__name__: race for race in (syrk, append, cores, memory, spark)}
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--only", action="append", choices=races)
    arguments = parser.parse_args()
    stopwatch.header("work", "first", "second", "ratio")
    with stopwatch.workplace(arguments.folder) as folders:
        for name in arguments.only or races:
            races[name](*folders)


if __name__ == "__main__":
    main()
