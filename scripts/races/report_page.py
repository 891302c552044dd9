"""Time how long a report takes to open, and to answer a click, in each browser whose driver is installed.

python scripts/races/report_page.py [RUN]

With no run folder, it makes one of 5,000 graphs under three measures. Each time lasts until the next frame is painted.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.browser import DRIVERS, Page, start_browser
from tests.support.edge_folders import grouped_graphs, write_edge_csv

REPEATS = 5
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))"
WATCH = f"""
    for (const kind of ["click", "change"]) {{
        addEventListener(kind, ({{ timeStamp }}) => (window.answer = {PAINTED}.then((end) => end - timeStamp)), true);
    }}"""


def generated_run(folder):
    source = write_edge_csv(folder / "graphs.csv", *grouped_graphs(5000, 4, nodes=40))
    measures = [word for name in ("ged", "jaccard", "correlation") for word in ("--measure", name)]
    command = [sys.executable, "-m", "graphdist", "run", source, "--out", folder / "run", "--quiet", *measures]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return folder / "run"


def milliseconds(page, run):
    """Yield the name and the time of each step of one visit."""
    yield "open", page.open(run).run(f"return {PAINTED}")
    page.run(WATCH)
    for name, act in {
        "click on a figure": lambda: page.mouse_at("heat", (20, 40)).click().perform(),
        "click on a neighbour": lambda: page.click("#nearest button"),
        "another colour": lambda: page.pick("#map", "Colour", "number of edges"),
        "another measure": lambda: page.click("#measures tr:last-child button"),
    }.items():
        act()
        yield name, page.run("return window.answer")


with TemporaryDirectory() as scratch:
    run = Path(sys.argv[1]).resolve() if sys.argv[1:] else generated_run(Path(scratch))
    print(f"report.html: {(run / 'report.html').stat().st_size / 1e6:.1f} MB")
    for browser in (name for name, driver in DRIVERS.items() if shutil.which(driver)):
        with start_browser(browser, scratch) as driver:
            page = Page(driver, Path(scratch))
            visits = [dict(milliseconds(page, run)) for _ in range(REPEATS)]
        for step in visits[0]:
            times = [visit[step] for visit in visits]
            print(f"{browser}, {step}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")
