"""Kills `run` and `append` at random moments, then fills the disk under them. Nothing may be lost or doubled.

    python scripts/checks/crashes.py [--kills 30] [--small-disk FOLDER]

FOLDER is on a file system of about 200 MB that this script may fill, such as a tmpfs. Without it, a limit on the size
of files stands in for a full disk.
"""

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

MEASURES = ["--measure", "ged", "--measure", "deltacon", "--measure", "simrank"]


def graphdist(*arguments, **options):
    return subprocess.run(["graphdist", *map(str, arguments)], capture_output=True, text=True, **options)


def pairs(out):
    """None before anything is published."""
    if not (out / "distances").exists():
        return None
    return (
        pq.read_table(out / "distances").to_pandas().set_index(["measure", "graph_a", "graph_b"]).distance.sort_index()
    )


def same(found, expected):
    if found is None or expected is None:
        return found is expected
    return found.index.is_unique and found.index.equals(expected.index) and np.allclose(found, expected, rtol=1e-5)


class Job:
    """A command, with the folder before it and after it."""

    def __init__(self, name, arguments, start, whole):
        self.name, self.arguments, self.start, self.whole = name, arguments, start, whole
        self.prepare(whole)
        self.before, began = pairs(whole), time.monotonic()
        graphdist(*arguments, "--out", whole, check=True)
        self.seconds, self.after = time.monotonic() - began, pairs(whole)

    def prepare(self, out):
        shutil.rmtree(out, ignore_errors=True)
        if self.start:
            shutil.copytree(self.start, out)

    def check_and_resume(self, out):
        """Says how far the interrupted command had got."""
        found = pairs(out)
        assert same(found, self.before) or same(found, self.after), f"{self.name} left part of a batch"
        again = graphdist(*self.arguments, "--out", out)
        finished_anyway = again.returncode == 2 and "holds a finished run" in again.stderr
        assert again.returncode == 0 or finished_anyway, again.stderr
        assert same(pairs(out), self.after), f"{self.name} resumed to another result"
        summaries = [json.loads((folder / "summary.json").read_text()) for folder in (out, self.whole)]
        assert summaries[0]["graphs"] == summaries[1]["graphs"]
        if same(found, self.after):
            return "had published"
        return "resumed its steps" if "done before the interruption" in again.stderr else "had finished no step"


def kill(job, out, dice):
    """Some kills are timed from the moment of publishing, which is over too soon to be hit by chance."""
    while True:
        job.prepare(out)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(["graphdist", *map(str, job.arguments), "--out", out], **quiet)
        if dice.random() < 0.25:
            while process.poll() is None and not os.path.exists(out / "_work/journal.json"):
                pass
            time.sleep(dice.uniform(0, 0.001))
        else:
            time.sleep(dice.uniform(0.1, 1) * job.seconds)
        process.kill()
        if process.wait() == -9:
            return


def run_out_of_room(job, out, small_disk):
    job.prepare(out)
    if not small_disk:
        limited = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))  # noqa: E731
        return graphdist(*job.arguments, "--out", out, preexec_fn=limited)
    command = ["graphdist", *map(str, job.arguments), "--out", out]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    # Only once work is under way, as a disk that is full from the start is refused by the estimate.
    while process.poll() is None and not (out / "_work/done").exists():
        time.sleep(0.001)
    with tempfile.TemporaryFile(dir=small_disk, buffering=0) as filler:
        with suppress(OSError):
            while True:
                filler.write(bytes(1 << 20))
        message = process.communicate()[1]
    return subprocess.CompletedProcess(command, process.returncode, stderr=message)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--small-disk", type=Path)
    arguments, dice, outcomes = parser.parse_args(), random.Random(0), Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        graphdist("generate", "ds2", "--graphs", 240, "--nodes", 200, "--out", folder / "all.parquet", check=True)
        pq.write_table(pq.read_table(folder / "all.parquet", filters=[("graph", "<", 120)]), folder / "half.parquet")
        first = Job("run", ["run", folder / "half.parquet", *MEASURES], None, folder / "first")
        jobs = [first, Job("append", ["append", folder / "all.parquet"], first.whole, folder / "second")]
        for number in range(arguments.kills):
            job = jobs[number % 2]
            kill(job, folder / "trial", dice)
            outcomes[f"{job.name}, killed: {job.check_and_resume(folder / 'trial')}"] += 1
        for job in jobs:
            out = (arguments.small_disk or folder) / "graphdist-crash-trial"
            failure = run_out_of_room(job, out, arguments.small_disk)
            assert failure.returncode == 1 and "Traceback" not in failure.stderr, failure.stderr
            outcomes[f"{job.name}, {failure.stderr.splitlines()[-1]}: {job.check_and_resume(out)}"] += 1
            shutil.rmtree(out)
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:3} × {outcome}")


if __name__ == "__main__":
    main()
