"""Browsers, and the runs whose reports they open."""

import os
import shutil

import numpy as np
import pytest

from graphdist.cli.main import execute
from tests.support.browser import DRIVERS, Page, start_browser
from tests.support.edge_folders import grouped_graphs, write_edge_csv, write_rows


@pytest.fixture(scope="module", params=DRIVERS)
def browser(request, tmp_path_factory):
    if not shutil.which(DRIVERS[request.param]):
        assert not (os.environ.get("CI") and request.param == "chromium"), "install chromium and chromium-driver"
        pytest.skip(f"{DRIVERS[request.param]} is not installed")
    downloads = tmp_path_factory.mktemp("downloads")
    with start_browser(request.param, downloads) as driver:
        yield Page(driver, downloads)


@pytest.fixture
def page(browser):
    """No test may leave an error, or a request for anything but the page."""
    browser.errors.clear()
    yield browser
    assert not browser.run(
        "return performance.getEntriesByType('resource').filter(({ name }) => !/^(blob|data):/.test(name))"
    )
    assert not browser.errors


@pytest.fixture(scope="session")
def make_run(tmp_path_factory):
    def run(graphs, *options, labels=(), names=(), folder="out"):
        home = tmp_path_factory.mktemp("report")
        if labels:
            options += ("--labels", write_rows(home / "labels.csv", labels), "--label-column", labels[0][1])
        if names:
            options += ("--graph-names", write_rows(home / "names.csv", [("id", "name"), *names]))
        source = (
            write_rows(home / "in.csv", graphs) if isinstance(graphs, list) else write_edge_csv(home / "in.csv", graphs)
        )
        assert not execute([*map(str, ("run", source, "--out", home / folder, "--quiet", *options))])
        return home / folder

    return run


@pytest.fixture(scope="session")
def study(make_run):
    """Three kinds of graph at two sites. g5 has three hubs, and g3 is a copy of g0."""
    graphs, kinds = grouped_graphs(72, 3, nodes=24)
    graphs["g3"] = graphs["g0"]
    graphs["g5"] = np.unique(np.r_[graphs["g5"], [(hub, other) for hub in (0, 1, 2) for other in range(3, 60)]], axis=0)
    labels = [
        (graph, kind, ["north", "south"][k % 2], 20 + k * 7 % 31 + 0.5) for k, (graph, kind) in enumerate(kinds.items())
    ]
    options = (
        "--measure",
        "ged",
        "--measure",
        "sfe",
        "--test",
        "age",
        "--covariate",
        "site",
        "--clusters",
        3,
        "--full-report",
    )
    return make_run(graphs, *options, labels=[("id", "kind", "site", "age"), *labels], names=[("g7", "Seventh scan")])


@pytest.fixture(scope="session")
def log(make_run):
    """Four days of messages by the hour, with times that count from zero. Node 7 floods day 4 at 07:00."""
    random = np.random.default_rng(0)
    events = np.c_[random.integers(0, 96 * 3600, 6000), random.integers(0, 30, (6000, 2))].tolist()
    events += [(79 * 3600, 7, other % 30) for other in range(900)]
    return make_run([("time", "source", "target"), *events], "--window", "1h", "--directed", "--measure", "ged")
