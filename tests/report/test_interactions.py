"""What a reader can do on the page: by mouse, by keyboard, on a phone and on paper."""

import base64
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import Keys

from tests.support.browser import PHONE
from tests.support.edge_folders import grouped_graphs

pytestmark = pytest.mark.browser

RING = ".selection :last-child"


def boxes(page, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((each) => each.getBoundingClientRect().toJSON())"
    return page.run(script, selector)


def paper(page):
    return page.run("return document.querySelector('#map svg rect').getAttribute('fill')")


@pytest.mark.parametrize("figure", ["map", "heat", "tree", "silhouette", "timeline"])
def test_a_click_in_any_figure_selects_its_graph(page, study, log, figure):
    out, graph, name = study, "g5", "g5"
    if figure == "timeline":
        out, graph, name = log, pd.read_parquet(log / "graphs").graph[79], "day 4 07:00"
    point = page.open(out, graph=graph, measure="ged").middle(f"#{figure} {RING}")
    page.click("#panel button", "Close")
    assert not page.texts("#panel h2")
    page.mouse_at(figure, point).click().perform()
    assert page.texts("#panel h2") == [name]


def test_search_finds_ids_names_and_labels(page, study):
    search = page.open(study).find("#search")
    for query, first, found in (("g1", "g1", 11), ("SEVENTH", "Seventh scan", 1), ("kind-1 south", "g1", 12)):
        search.clear()
        search.send_keys(query)
        assert (page.texts("#matches bdi")[0], page.text("#match-count").split()[0]) == (first, str(found))
    page.click("#matches bdi", "Seventh scan")
    assert (page.text("#panel h2"), page.facts()["id"]) == ("Seventh scan", "g7")
    neighbor = page.texts("#nearest button")[0]
    page.click("#nearest button")
    assert page.text("#panel h2") == neighbor


def test_the_keyboard_alone_searches_and_walks_a_figure(page, study):
    page.open(study).press("/", "g1", Keys.DOWN, Keys.ENTER)
    assert page.text("#panel h2") == "g10"
    assert page.run("return document.activeElement.id") == "panel"
    page.press(Keys.ESCAPE)
    assert not page.texts("#panel h2")
    assert page.run("return document.activeElement.id") == "search"
    page.find("#map button", "PNG").send_keys(Keys.TAB)
    page.press(Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    assert page.texts("#panel h2") == page.texts("#map .tip div")[:1] != []


def test_clusters_list_their_members(page, study):
    clusters = pd.read_parquet(study / "clusters").query("measure == 'ged' and cluster == 0")
    page.open(study, measure="ged").click("#clusters summary")
    page.find(".members button")
    assert sorted(page.texts(".members button")) == sorted(clusters.graph.replace("g7", "Seventh scan"))
    page.click(".members button", "g6")
    assert page.facts()["cluster"] == f"0, of {len(clusters)} graphs"


def test_choices_survive_a_reload(page, study):
    page.open(study).click("#tests button", "kind-1 and kind-2")
    for choice in (
        ("nav", "Measure", "sfe"),
        ("#map", "Colour", "site"),
        ("#heat", "Order", "age"),
        ("#contrast-edges", "Show as", "matrix"),
        ("header", "Theme", "dark"),
    ):
        page.pick(*choice)
    page.click("#duplicates button", "g3")
    for _ in range(2):
        assert page.texts("#map h3, #heat h3, #contrast-edges h3, #panel h2") == [
            "Map under sfe, by site",
            "Distances under sfe, by age",
            "Edges that differ between kind-1 and kind-2",
            "g3",
        ]
        assert page.texts("#map .legend")[:2] == ["north", "south"]
        assert "stronger colour" in page.text("#contrast-edges figcaption")
        assert paper(page) == "#1a202a"
        assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(17, 21, 28)"
        page.driver.refresh()


def test_a_nodes_bar_shows_its_edges(page, study):
    node = page.open(study).texts("#contrast-nodes .tick")[0]
    page.mouse_at("contrast-nodes", page.middle("#contrast-nodes .node-bar")).click().perform()
    for keys in (Keys.HOME, Keys.RIGHT, Keys.RIGHT):
        page.find("#contrast-edges .plot").send_keys(keys)
        assert node in page.texts("#contrast-edges .tip div")[0].split(" – ")


def test_dragging_zooms_the_timeline(page, log):
    whole = page.open(log).texts("#timeline .tick")
    page.mouse_at("timeline", (100, 0)).click_and_hold().move_by_offset(100, 20).release().perform()
    assert {"day 1", "day 2", "day 3", "day 4"} & set(page.texts("#timeline .tick")) == {"day 3"}
    assert {"day 1", "day 4", "12:00"} <= set(whole)
    assert not page.texts("#panel h2")
    page.click("#timeline button", "Whole")
    assert page.texts("#timeline .tick") == whole
    page.click("#timeline button", "Zoom in")
    assert page.texts("#timeline .tick") != whole


def test_saved_figures_are_light_and_name_the_measure_and_groups(page, study):
    page.open(study, theme="dark", measure="ged")
    saved = ElementTree.fromstring(page.save("contrast-nodes", "svg"))
    assert "between kind-0 and kind-1, under ged" in "".join(saved.itertext())
    assert saved[0].get("fill") == "#ffffff"
    picture = page.save("heat", "png")
    assert (picture[1:4], int.from_bytes(picture[16:20])) == (b"PNG", 4 * 640)


def test_printing_redraws_whole_light_figures(page, log):
    page.open(log, theme="dark").run("""
        addEventListener("beforeprint", () => {
            const svg = document.querySelector("#timeline svg");
            const paper = svg.firstChild.getAttribute("fill");
            window.printed = [svg.viewBox.baseVal.width, paper, getComputedStyle(svg).maxWidth];
        })""")
    assert base64.b64decode(page.driver.print_page()).startswith(b"%PDF")
    assert page.run("return window.printed") == [660, "#ffffff", "100%"]
    assert paper(page) == "#1a202a"


@pytest.fixture(scope="module")
def awkward(make_run):
    """There are 21 labels, two graphs that dwarf the others, and long ids that differ only deep inside."""
    graphs = grouped_graphs(42, 3)[0]
    ids = [f"{'ab'[k % 2] * 30}{k:02}{'cd'[k % 2] * 30}" for k in range(42)]
    weights = [500 if k in (4, 9) else 1 for k in range(42)]
    rows = [(ids[k], *edge, weights[k]) for k, edges in enumerate(graphs.values()) for edge in edges]
    labels = [(graph, f"{'long name ' * 5}{k // 2}{' and more' * 5}") for k, graph in enumerate(ids)]
    return make_run(
        [("graph", "source", "target", "weight"), *rows], "--measure", "frobenius", labels=[("id", "kind"), *labels]
    )


def test_long_names_stay_apart_and_21_labels_have_a_legend(page, awkward):
    legend = page.open(awkward).texts("#map .legend")
    assert len(set(legend) - {"outlier"}) == 21
    page.resize((800, 900))
    page.until(lambda: len(page.texts("#tree .tick")) > 42)
    names = [name for name in page.texts("#tree .tick") if "…" in name]
    assert len(set(names)) == 42
    assert max(map(len, names)) <= 18


def test_far_graphs_neither_squeeze_the_map_nor_use_up_the_colours(page, awkward):
    ordinary = pd.read_parquet(awkward / "graphs").graph[:3]
    places = [page.open(awkward, graph=graph).middle(f"#map {RING}")[0] for graph in ordinary]
    assert np.ptp(places) > 0.3 * boxes(page, "#map svg")[0]["width"]
    assert "without 2 far graphs" in page.text("#map figcaption")
    low, _, high = page.texts("#heat .scale")
    assert (low, high[0]) == ("0", "≥")
    assert f"{81 / 861:.1%} of the pairs are farther" in page.text("#heat figcaption")


def test_a_phone_scrolls_only_down_and_keeps_ids_whole(page, awkward, log, study):
    for out in (awkward, study, log):
        page.open(out, PHONE).click("#flags button.link")
        assert not page.run("""
            const all = [...document.querySelectorAll("body *:not(svg *)")];
            const wide = all.filter((each) => each.getBoundingClientRect().right > innerWidth);
            return wide.map((each) => each.outerHTML.slice(0, 80))""")
        assert page.run("return document.documentElement.scrollWidth <= innerWidth")
        assert not [box for box in boxes(page, "td .link") if box["height"] > max(30, box["width"] / 2)]
        (panel,) = boxes(page, "#panel")
        assert (round(panel["bottom"]), panel["top"] > PHONE[1] / 2) == (PHONE[1], True)
    page.click("#panel button", "Close")
    counts = boxes(page, "#tree .tick[transform]")
    # Firefox pads the boxes of text, so the upright counts are held to the size of their font.
    assert min(other["left"] - one["left"] for one, other in pairwise(counts)) > 10


def test_a_finger_on_the_map_scrolls_the_page(page, study):
    if page.driver.name != "chrome":
        pytest.skip("only Chromium can be sent a touch gesture")
    page.open(study, PHONE).find("#map .plot")
    before = page.run("return scrollY")
    for kind, heights in (("Start", [450]), ("Move", [400]), ("Move", [300]), ("Move", [250]), ("End", [])):
        touch = {"type": f"touch{kind}", "touchPoints": [{"x": 180, "y": y} for y in heights]}
        page.driver.execute_cdp_cmd("Input.dispatchTouchEvent", touch)
    assert page.until(lambda: page.run("return scrollY") > before + 100)


@pytest.mark.parametrize(("count", "figures"), [(1, []), (2, ["map", "heat", "graph-nodes", "graph-edges"])])
def test_one_or_two_graphs_have_only_the_figures_that_say_something(page, make_run, count, figures):
    page.open(make_run(grouped_graphs(count, 2)[0], "--measure", "ged"), graph="g0")
    shown = page.run("return [...document.querySelectorAll('figure:has(svg)')].map(({ id }) => id)")
    assert [figure for figure in shown if figure != "tree"] == figures
    assert "too few graphs" in page.text("#flags")
