"""What analysis and report add to a run: whole processes with and without them, and the stage's own time."""

import json

import shapes
import stopwatch

_CASES = [("ds2-1000x100", "ged"), ("ds2-1000x100", "deltacon"), ("ds2-1000x500", "simrank")]


def race(name, path, flags, out):
    stages = []

    def whole():
        timed = stopwatch.run(path, out, *flags)
        stages.append(json.loads((out / "manifest.json").read_text())["batches"][0]["stage_seconds"]["analyze"])
        return timed

    bare, full = stopwatch.best_of(lambda: stopwatch.run(path, out, *flags, "--no-analysis"), whole)
    page = f"{(out / 'report.html').stat().st_size / 1e6:.1f} MB"
    stopwatch.row(name, bare, full, f"{full.seconds - bare.seconds:.1f} s", f"{min(stages):.1f} s", page)


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--shape", help="such as ds2-20000x50, in place of the usual ones")
    parser.add_argument("--measure", default="deltacon", help="for --shape")
    parser.add_argument("--memory", help="passed to graphdist")
    parser.add_argument("--mice", metavar="FOLDER", help="also time the mouse connectomes in this folder")
    arguments = parser.parse_args()
    memory = ["--memory", arguments.memory] if arguments.memory else []
    stopwatch.header("collection", "`--no-analysis`", "whole run", "added", "analyze stage", "page")
    with stopwatch.workplace(arguments.folder) as (inputs, scratch):
        for shape, measure in [(arguments.shape, arguments.measure)] if arguments.shape else _CASES:
            # Compiles the kernels, as any earlier use would have.
            stopwatch.run(shapes.make("ds2-40x200", inputs)[0], scratch / "run", "--measure", measure)
            path, flags = shapes.make(shape, inputs)
            race(f"{shape}, `{measure}`", path, [*flags, "--measure", measure, *memory], scratch / "run")
        if mice := arguments.mice:
            labels = ["--labels", f"{mice}/participants.csv", "--label-column", "genotype", "--clusters", "4"]
            flags = [*labels, "--measure", "ged", "--measure", "deltacon", *memory]
            race("mice, `ged` and `deltacon`", f"{mice}/edgelists", flags, scratch / "run")


if __name__ == "__main__":
    main()
