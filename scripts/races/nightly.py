"""What a night costs as a run ages: under --keep, with one growing file, and as stored embeddings pile up."""

import io
import shutil
from contextlib import redirect_stderr, redirect_stdout

import numpy as np
import pandas as pd
import stopwatch

from graphdist.cli.main import execute

START, PEOPLE, EVENTS_A_DAY = pd.Timestamp("2024-01-01"), 80, 1500
READING = ["--window", "1d", "--directed"]


def command(*arguments):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        assert execute(list(map(str, arguments))) == 0, arguments


def events(day):
    random = np.random.default_rng(day)
    sources = random.integers(PEOPLE, size=EVENTS_A_DAY)
    times = START + pd.to_timedelta(day * 86400 + np.sort(random.integers(86400, size=EVENTS_A_DAY)), unit="s")
    targets = sources // 20 * 20 + random.integers(20, size=EVENTS_A_DAY)
    return pd.DataFrame({"source": sources, "target": targets, "time": times})


def size(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return sum(path.stat().st_size for path in files) / 1e6, len(files)


def timed_append(before, scratch, *arguments):
    """Time the best of three appends, each to a copy of the same run."""

    def once():
        shutil.rmtree(scratch / "run", ignore_errors=True)
        return stopwatch.timed("graphdist", "append", *arguments, "--out", shutil.copytree(before, scratch / "run"))

    return min(once() for _ in range(3))


def kept_year(folder):
    """Save a run and its logs as they are on the nights 100 and 365. Each night sees the start of the next day."""
    logs, out = folder / "logs", folder / "run"
    logs.mkdir(parents=True)
    for night in range(1, 366):
        events(night - 1).to_csv(logs / f"{night - 1}.csv", index=False)
        events(night)[:140].to_csv(logs / f"{night}.csv", index=False)
        if night in (100, 365):
            shutil.copytree(out, folder / f"before-{night}")
            yield night
        first = ["run", *READING, "--keep", "90d"]
        command(
            *(first if night == 1 else ["append"]),
            logs,
            "--out",
            out,
            *([] if night in (99, 364) else ["--no-analysis"]),
        )


def race_keep(folder, scratch):
    stopwatch.header("night, with --keep 90d", "time", "MB", "files")
    for night in kept_year(scratch / "kept"):
        cost = timed_append(scratch / f"kept/before-{night}", scratch, scratch / "kept/logs")
        megabytes, files = size(scratch / "run")
        stopwatch.row(night, f"{cost.seconds:.2f} s", f"{megabytes:.2f}", files)


def race_growth(folder, scratch):
    log, days = scratch / "app.csv", pd.concat(map(events, range(61)))
    for night in range(1, 61):
        days[: night * EVENTS_A_DAY + 140].to_csv(log, index=False)
        command(*(["run", *READING] if night == 1 else ["append"]), log, "--out", scratch / "grown", "--no-analysis")
    command("run", *READING, log, "--out", scratch / "fresh", "--no-analysis")
    stopwatch.header("one file that grows for 60 nights", "MB")
    for name in ("grown", "fresh"):
        stopwatch.row(name, f"{size(scratch / name)[0]:.2f}")


def race_memory(folder, scratch):
    stopwatch.header("stored graphs of 400 nodes", "embeddings", "append of one graph, deltacon")
    new = scratch / "new.csv"
    pd.DataFrame({"graph": "new", "source": range(399), "target": range(1, 400)}).to_csv(new, index=False)
    for count in (400, 4000):
        if not (run := folder / f"stored-{count}").exists():
            edges = scratch / f"{count}.parquet"
            command("generate", "regions", "--nodes", 400, "--densities", 0.02, "--graphs", count, "--out", edges)
            command("run", edges, "--out", run, "--measure", "deltacon", "--no-analysis")
        cost = timed_append(run, scratch, new, "--no-analysis")
        stopwatch.row(
            count, f"{size(run / '_state/embeddings')[0]:.0f} MB", f"{cost.seconds:.1f} s, {cost.gigabytes:.2f} GB"
        )


def main():
    races = {"keep": race_keep, "growth": race_growth, "memory": race_memory}
    arguments = stopwatch.parser(__doc__)
    arguments.add_argument("races", nargs="*", choices=list(races))
    given = arguments.parse_args()
    with stopwatch.workplace(given.folder) as (folder, scratch):
        for name in given.races or races:
            races[name](folder, scratch)
            print()


if __name__ == "__main__":
    main()
