"""report.html in a real browser."""

import os
import shutil

import numpy as np
import pytest

from tests.support.edge_folders import grouped_graphs, summary_of, write_edge_csv

pytestmark = pytest.mark.browser

MARKUP, FORMULA = "</script><b>x", "=1+1"
LINK = '<a href="x">&amp;%{x}</a>'


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which(os.environ.get("GRAPHDIST_TEST_BROWSER") or "chromium")
    assert program, "install chromium, or name a browser in GRAPHDIST_TEST_BROWSER"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def report(browser, cli, tmp_path):
    """Opens the report of a run. No test may leave a console error, or a request for anything but the page."""
    page, problems, url = browser.new_page(offline=True), [], (tmp_path / "out" / "report.html").as_uri()
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: request.url.startswith((url, "data:", "blob:")) or problems.append(request.url))

    def open_report(graphs, labels, *options):
        cli("run", write_edge_csv(tmp_path / "in.csv", graphs, labels), "--out", tmp_path / "out", *options)
        page.goto(url)
        return settled(page)

    yield open_report
    page.close()
    assert not problems


def settled(page):
    page.wait_for_selector("body[aria-busy=false]")
    return page


def shown_figures(page):
    return page.eval_on_selector_all("figure:not([hidden]):has(svg)", "all => all.map(figure => figure.id)")


def hover(page, figure, target):
    """The lines of the label that shows with the mouse on this element of a figure."""
    page.locator(f"#{figure} {target}").last.hover(force=True)
    label = page.locator(f"#{figure} .hovertext")
    label.wait_for()
    return label.locator("tspan.line").all_text_contents()


def test_figures_hover_measure_switch_and_saving(report, tmp_path):
    graphs, labels = grouped_graphs(24, 3)
    page = report(graphs, labels, "--measure", "ged", "--measure", "sfe")
    assert page.locator("#findings li").all_text_contents() == summary_of(tmp_path / "out")["findings"]
    assert shown_figures(page) == ["map", "heat", "contrast", "tree", "silhouette", "curve", "agreement"]
    assert hover(page, "map", ".point")[1:] == ["kind-2", "cluster 2"]

    for spec in ("sfe", "ged"):
        page.click(f"#switch >> text={spec}")
        line = settled(page).evaluate("document.querySelector('#silhouette .plot').layout.shapes[0].x0")
        assert line == summary_of(tmp_path / "out")["measures"][spec]["silhouette"]
    one, other, distance = hover(page, "heat", ".nsewdrag")
    assert float(distance) == 2 * len({*map(tuple, graphs[one])} ^ {*map(tuple, graphs[other])})

    page.click("#map >> text=by cluster")
    assert page.locator("#map .legendtext").all_text_contents() == ["cluster 0", "cluster 1", "cluster 2"]
    for button, start in (("SVG", b"<svg"), ("PNG", b"\x89PNG")):
        with page.expect_download() as download:
            page.click(f"#map >> text={button}")
        assert download.value.path().read_bytes().startswith(start)


def test_names_stay_text(report):
    plain, labels = grouped_graphs(30, 2)
    plain[MARKUP] = [*plain["g1"], *((hub, other) for hub in (0, 1) for other in range(18, 90))]
    nodes = [MARKUP, FORMULA, *(f"<i>{k}" for k in range(2, 90))]
    graphs = {name: [(nodes[a], nodes[b]) for a, b in edges] for name, edges in plain.items()}
    labels = {name: {"kind-0": LINK, "kind-1": FORMULA}[labels.get(name, "kind-1")] for name in graphs}
    page = report(graphs, labels, "--measure", "sfe")
    assert MARKUP in page.inner_text("#findings")
    assert page.locator("#flags td").first.text_content() == MARKUP
    assert set(page.locator("#flags .chip bdi").all_text_contents()[:2]) == {MARKUP, FORMULA}
    assert page.locator("#map .legendtext").all_text_contents() == [FORMULA, LINK, "flagged"]
    assert hover(page, "map", ".point")[:2] == [MARKUP, FORMULA]
    assert MARKUP in page.locator("#tree .xtick").all_text_contents()
    assert set(page.locator("#contrast .ytick").all_text_contents()) <= set(nodes)
    assert not page.locator("body b, body i, body a").count()


def test_timeline_marks_a_planted_clique(report):
    graphs = {name.removeprefix("g"): edges for name, edges in grouped_graphs(40, 1, nodes=30)[0].items()}
    graphs = {name: edges[np.random.default_rng(int(name)).random(len(edges)) < 0.1] for name, edges in graphs.items()}
    graphs["35"] = np.unique(np.r_[graphs["35"], np.argwhere(np.triu(np.ones((14, 14)), 1))], axis=0)
    page = report(graphs, None, "--measure", "ged", "--ordered")
    assert page.locator("#flags td").first.text_content().startswith("35")
    assert all(int(node) < 14 for node in page.locator("#flags tr").nth(1).locator("bdi").all_text_contents())
    assert hover(page, "timeline", ".subplot.xy .point")[0] == "35"


def test_one_graph_has_no_figure(report):
    page = report({"only": [(0, 1)]}, None, "--measure", "ged")
    assert "fewer than two graphs" in page.inner_text("#findings")
    assert not shown_figures(page)
