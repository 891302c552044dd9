"""Collections that are large in one direction: very many small graphs, and a few huge sparse ones."""

import json
import subprocess
import sys

import pyarrow.dataset as ds
import shapes
import stopwatch


def many(inputs, scratch, *flags):
    path, _ = shapes.make("ds2-20000x50", inputs)
    out = scratch / "run"
    timed = stopwatch.run(path, out, "--measure", "deltacon", "--memory", "4g", *flags)
    pairs = ds.dataset(out / "distances").count_rows()
    assert pairs == 20000 * 19999 // 2
    subprocess.run(
        [sys.executable, stopwatch.ROOT / "scripts/checks/streamed_silhouette.py", out], check=True, stdout=sys.stderr
    )
    found = json.loads((out / "summary.json").read_text())["measures"]["deltacon"]
    result = f"{pairs:,} pairs, {found['clusters']} clusters, silhouette {found['silhouette']:.4f}"
    stopwatch.row("ds2-20000x50", f"`deltacon` with analysis, `{' '.join(['--memory 4g', *flags])}`", timed, result)


def many_on_spark(inputs, scratch):
    many(inputs, scratch, "--master", "local[2]")


def neighbors(inputs, scratch):
    path, _ = shapes.make("ds2-100000x50", inputs)
    timed = stopwatch.run(path, scratch / "run", "--measure", "deltacon", "--memory", "4g", "--neighbors", "10")
    rows = ds.dataset(scratch / "run/neighbors").count_rows()
    assert rows == 100_000 * 10
    stopwatch.row("ds2-100000x50", "`deltacon` with analysis, `--memory 4g --neighbors 10`", timed, f"{rows:,} rows")


def sparse(inputs, scratch):
    path, _ = shapes.make("sparse-100x200000", inputs)
    for measure in ("ged", "sfe", "rolx", "deltacon:groups=32"):
        timed = stopwatch.run(path, scratch / "run", "--measure", measure, "--memory", "5g", "--no-analysis")
        found = stopwatch.pair_distances(scratch / "run/distances")
        assert len(found) == 4950 and (found > 0).all()
        stopwatch.row("sparse-100x200000", f"`{measure}`, `--memory 5g`", timed, f"{len(found):,} pairs")


def main():
    cases = {case.__name__: case for case in (many, many_on_spark, neighbors, sparse)}
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--only", action="append", choices=cases)
    arguments = parser.parse_args()
    stopwatch.header("input", "run", "time, memory", "result")
    with stopwatch.workplace(arguments.folder) as folders:
        for name in arguments.only or cases:
            cases[name](*folders)


if __name__ == "__main__":
    main()
