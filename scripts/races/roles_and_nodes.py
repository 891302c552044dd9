"""`rolx` against `deltacon`, and `similar-nodes` on a million nodes: whole processes."""

import sys

import shapes
import stopwatch

ONE_NODE_GIGABYTES = 2


def against_deltacon(inputs, out):
    path, _ = shapes.make("ds2-1000x1000", inputs)
    for measure in ("deltacon", "rolx"):
        stopwatch.run(shapes.make("ds2-10x1000", inputs)[0], out, "--measure", measure, "--no-analysis")  # compiles
        yield measure, path, stopwatch.run(path, out, "--measure", measure, "--no-analysis"), float("inf")


def one_node(inputs, _):
    flags = ["--measure", "gsim:hops=3", "--node", 5]
    for shape in ("sparse-1x1000000", "powerlaw-1x1000000"):
        path, _ = shapes.make(shape, inputs)
        timed = stopwatch.timed("graphdist", "similar-nodes", path, *flags)
        yield "similar-nodes --measure gsim:hops=3 --node 5", path, timed, ONE_NODE_GIGABYTES


PARTS = {part.__name__: part for part in (against_deltacon, one_node)}


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="by default all")
    arguments, within_limits = parser.parse_args(), True
    stopwatch.header("input", "job", "time and memory")
    with stopwatch.workplace(arguments.folder) as (inputs, scratch):
        for part in arguments.part or PARTS:
            for job, path, timed, limit in PARTS[part](inputs, scratch / "run"):
                stopwatch.row(path.stem, f"`{job}`", timed)
                within_limits &= timed.gigabytes <= limit
    if not within_limits:
        sys.exit(f"similar-nodes took more than {ONE_NODE_GIGABYTES} GB")


if __name__ == "__main__":
    main()
