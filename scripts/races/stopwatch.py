"""Timing whole processes, and reading what they wrote."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

ROOT = Path(__file__).resolve().parents[2]
_SECONDS_WORTH_REPEATING = 10
# A child's peak memory starts at its parent's, so the parent must be small.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


class Timed(NamedTuple):
    seconds: float
    gigabytes: float  # peak resident memory, children included

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def timed(*command, out=None, **options):
    """Run a command once, after removing its output."""
    if out:
        shutil.rmtree(out, ignore_errors=True)
    os.sync()  # so that nobody pays for what the last process wrote
    peak, finished = 0, threading.Event()

    def watch(root):
        nonlocal peak
        while not finished.wait(1):
            with suppress(psutil.Error):
                peak = max(peak, sum(process.memory_info().rss for process in root.children(True)))

    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    process = psutil.Popen(launcher, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)
    threading.Thread(target=watch, args=[process], daemon=True).start()
    figures, log = process.communicate()
    finished.set()
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{log[-3000:]}")
    seconds, kilobytes = map(float, figures.split())
    return Timed(seconds, max(peak, kilobytes * 1024) / 1e9)


def clocked(work):
    began = time.perf_counter()
    work()
    return Timed(time.perf_counter() - began, 0)


def cached(path):
    """Read a file or folder, so that neither side pays for bringing it from the disk."""
    for file in path.iterdir() if path.is_dir() else [path]:
        with file.open("rb", buffering=0) as stream:
            while stream.read(1 << 20):
                pass
    return path


def best_of(*sides):
    """Each side's best time. They take turns; if the first is short, it and the other short ones have a second."""
    times = [side() for side in sides]
    for place, side in enumerate(sides):
        if max(times[0], times[place]).seconds < _SECONDS_WORTH_REPEATING:
            times[place] = min(times[place], side())
    return times


def run(path, out, *flags, **options):
    return timed("graphdist", "run", path, "--out", out, *flags, out=out, **options)


def pair_distances(path, measure=None):
    """The distances of a Parquet file or folder whose graph ids are integers, in the order of their pairs."""
    table = pq.read_table(path, filters=measure and [("measure", "=", measure)])
    first, second = (table[end].cast(pa.int64()).to_numpy() for end in ("graph_a", "graph_b"))
    return table["distance"].to_numpy()[np.lexsort([np.maximum(first, second), np.minimum(first, second)])]


def largest_gap(found, expected):
    """As a share of the largest distance."""
    return float(np.abs(found - expected).max() / expected.max())


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    row(*titles)
    row(*["---"] * len(titles))


def parser(description):
    arguments = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    arguments.add_argument("--folder", help="keep the generated inputs here, for the next time")
    return arguments


@contextmanager
def workplace(folder):
    """Where inputs are kept, and a folder for outputs that goes afterwards."""
    if folder:
        os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        yield Path(folder or scratch), Path(scratch)
