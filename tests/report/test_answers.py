"""The page in a browser gives the numbers of summary.json, of the run's tables, and of the commands that it prints."""

import json

import pandas as pd
import pytest
from selenium.webdriver import Keys

from tests.support.browser import shell_words
from tests.support.edge_folders import grouped_graphs, summary_of

pytestmark = pytest.mark.browser


def shown(value, digits=3):
    return pytest.approx(value, rel=0.51 * 10 ** (1 - digits))


@pytest.fixture
def pasted(page, cli):
    """Runs the first command that a part of the page prints, and returns its JSON."""

    def run(within):
        verb, *words = shell_words(page.texts(f"{within} code")[0])
        return json.loads(cli(verb, "--json", *words).out)

    return run


def edge_name(edge, link="–"):
    return f"{edge['source']} {link} {edge['target']}"


def test_findings_tests_and_measures_are_the_summarys(page, study):
    summary = summary_of(study)
    page.open(study)
    assert [*page.texts("#findings li"), f"Methods: {page.text('#methods p')}"] == summary["findings"]
    for spec, found in summary["measures"].items():
        page.click("#measures button", spec)
        for row, fit in zip(page.rows("#tests"), (found, found["tests"]["age"]), strict=True):
            assert (float(row["R²"]), float(row["p"])) == (
                shown(fit["permanova"]["r2"]),
                shown(fit["permanova"]["p"], 2),
            )
            assert row["Adjusted for"] == "site"
        row = next(row for row in page.rows("#measures") if row["Measure"] == spec)
        assert (row["Silhouette"], row["Flagged"]) == (f"{found['silhouette']:.3f}", str(found["anomalies"]))
        assert page.texts("#flags td:first-child") == [flag["graph"] for flag in found["flagged"]]
        assert page.text("#flags-title").endswith(f"under {spec}")
    assert page.texts("#duplicates button.link") == ["g0", "g3"] == summary["near_duplicates"][0]


def test_a_confound_has_its_adjusted_p(page, make_run):
    graphs, sites = grouped_graphs(60, 2)
    labels = [(graph, "ab"[(k % 2) ^ (k % 10 < 2)], site) for k, (graph, site) in enumerate(sites.items())]
    out = make_run(graphs, "--measure", "ged", labels=[("id", "kind", "site"), *labels])
    name, p = page.open(out).texts("#tests .chip > *")[:2]
    assert [name] == summary_of(out)["confounds"] == ["site"]
    assert float(p.removeprefix("adjusted p = ")) == shown(
        summary_of(out)["measures"]["ged"]["adjusted"]["site"]["p"], 2
    )


def test_the_panel_has_a_graphs_own_rows(page, study, cli, pasted):
    page.open(study, measure="ged", graph="g5")
    cluster, verdict = (
        pd.read_parquet(study / name).query("measure == 'ged' and graph == 'g5'").iloc[0]
        for name in ("clusters", "anomalies")
    )
    facts = page.facts()
    assert (facts["kind"], facts["site"], facts["age"]) == ("kind-2", "south", "24.5")
    assert (facts["cluster"].split(",")[0], facts["silhouette"]) == (str(cluster.cluster), f"{cluster.silhouette:.3f}")
    assert facts["score"] == f"{verdict.score:.1f}, flagged for {verdict.reason}"
    nearest = json.loads(cli("nearest", study, "g5", "--top", 5, "--json").out)["neighbors"]
    assert page.texts("#nearest button") == [found["neighbor"] for found in nearest]
    assert [*map(float, page.texts("#nearest .number"))] == [found["distance"] for found in nearest]

    explained = pasted("#panel")
    assert page.texts("#panel .chip bdi") == [node["node"] for node in explained["nodes"][:5]]
    assert [float(share[:-1]) / 100 for share in page.texts("#panel .chip small")] == [
        shown(node["share"], 2) for node in explained["nodes"][:5]
    ]
    page.find("#graph-edges .plot").send_keys(Keys.HOME)
    edge = explained["edges"][0]
    assert page.texts("#graph-edges .tip div") == [
        edge_name(edge),
        "weight 1",
        f"in its neighbours {edge['weight_b']:g}",
    ]


@pytest.mark.parametrize(
    "choices",
    [
        {"Group": "kind-2 (24)", "against": "kind-0 (24)"},
        {"Column": "age"},
        {"Column": "site"},
        {"Column": "cluster"},
    ],
    ids=["labels", "numeric", "another column", "clusters"],
)
def test_a_contrast_is_that_of_its_command(page, study, pasted, choices):
    page.open(study, measure="sfe")
    for label, text in choices.items():
        page.pick("#contrast", label, text)
    explained = pasted("#contrast")
    assert explained["measure"] == "sfe"
    assert page.texts("#contrast-nodes .tick")[:10] == [node["node"] for node in explained["nodes"][:10]]
    node = explained["nodes"][3]
    _, effect, *p = page.hover("contrast-nodes", page.middle("#contrast-nodes .node-bar", 3))
    assert float(effect.removeprefix("R² ")) == shown(node["effect"])
    assert [float(text.removeprefix("p = ")) for text in p] == ([shown(node["p"], 2)] if "p" in node else [])

    page.click("#contrast summary")
    page.find("#contrast td")
    for row, edge in zip(page.rows("#contrast")[:10], explained["edges"], strict=True):
        weights = {"Slope": edge.get("slope")}
        if explained["a"]:
            prefix = "Mean in cluster " if explained["a"]["kind"] == "cluster" else "Mean in "
            weights = {prefix + explained[side]["name"]: edge[f"weight_{side}"] for side in "ab"}
        assert (row["Edge"], row["R²"]) == (edge_name(edge), f"{edge['effect']:.3f}")
        assert {name: float(row[name]) for name in weights} == {name: shown(each, 4) for name, each in weights.items()}
        assert float(row.get("Corrected p", 1)) == shown(edge.get("p", 1), 2)
    test, text = explained["test"], page.text("#contrast-text p")
    assert f"from {test['graphs']} graphs" in text
    assert (test["no_p"] or f"{test['significant_nodes']} node") in text


def test_what_is_left_out_has_commands_that_give_it(page, make_run, cli, pasted, monkeypatch):
    monkeypatch.setattr("graphdist.workflows.analyzing.report_explain.SECONDS", 1e-9)
    graphs, kinds = grouped_graphs(12, 2)
    out = make_run(graphs, "--measure", "ged", labels=[("id", "kind"), *kinds.items()])
    page.open(out, graph="g1")
    assert "leaves out the nodes and the edges" in page.text("#contrast-text")
    assert not page.texts("#contrast-nodes h3, #graph-nodes h3")
    contrast, graph = pasted("#contrast"), pasted("#panel")
    cli(*shell_words(page.texts("#contrast code")[1]))
    page.open(out, graph="g1")
    assert page.texts("#contrast-nodes .tick")[0] == contrast["nodes"][0]["node"]
    assert page.texts("#graph-nodes .tick")[0] == graph["nodes"][0]["node"]


def test_alerts_and_windows_are_those_of_the_table_and_of_explain(page, log, pasted):
    alerts = pd.read_parquet(log / "alerts")
    flagged = alerts[alerts.is_anomaly].sort_values("score", ascending=False)
    rows = page.open(log).rows("#flags")
    assert [(row["Score"], row["Reason"], row["What happened"]) for row in rows] == [
        (f"{alert.score:.1f}", alert.reason, alert.description) for alert in flagged.itertuples()
    ]
    assert rows[0]["Graph"] == "day 4 07:00"
    assert page.texts("#flags .chip bdi")[0] == flagged.nodes.iloc[0][0] == "7"
    assert not any("1970" in text for text in page.texts("svg text, td, h3, #findings li"))

    page.click("#flags button", "day 4 07:00")
    for step in ("Later", "Earlier"):
        page.click("#panel button", step)
        explained = pasted("#panel")
        assert explained["description"] in page.texts("#panel p")
        assert page.texts("#panel .chip bdi") == [node["node"] for node in explained["nodes"][:5]]
        assert [float(text.split(" → ")[1]) for text in page.texts("#panel .chip small")] == [
            node["weight"] for node in explained["nodes"][:5]
        ]
        page.find("#graph-edges .plot").send_keys(Keys.HOME)
        edge = explained["edges"][0]
        assert page.texts("#graph-edges .tip div")[:2] == [edge_name(edge, "→"), f"weight {edge['weight']:g}"]
    assert page.facts()["burst"] == f"{flagged.burst.iloc[0]:.1f}"


MARKUP, FORMULA, LINK = "</script><b>x", "=1+1", '<a href="x">it\'s $(echo no) `echo no` &amp;</a>'


def test_users_text_stays_text_in_every_view_and_command(page, make_run, pasted):
    plain, kinds = grouped_graphs(30, 2)
    plain["g1"] = [*plain["g1"], *((hub, other) for hub in (0, 1) for other in range(18, 90))]
    plain["g2"] = plain["g0"]
    ids = {name: f"<i>{name}" for name in plain} | {"g1": f"-{MARKUP}", "g3": "__proto__"}
    nodes = [MARKUP, FORMULA, *(f"<i>{k}" for k in range(2, 90))]
    graphs = {ids[name]: [(nodes[a], nodes[b]) for a, b in edges] for name, edges in plain.items()}
    labels = [(ids[name], {"kind-0": LINK, "kind-1": FORMULA}[kind]) for name, kind in kinds.items()]
    out = make_run(graphs, "--measure", "sfe", labels=[("id", "<u>kind"), *labels], folder="<b>it's $HOME")
    page.open(out).click("#flags button", ids["g1"])
    assert (page.text("h1"), page.text("#panel h2"), page.facts()["<u>kind"]) == (out.name, ids["g1"], FORMULA)
    assert set(page.texts("#panel .chip bdi")[:2]) == {MARKUP, FORMULA}
    assert MARKUP in page.texts("#graph-edges .node")
    assert set(page.texts("#map .legend")) == {FORMULA, LINK, "outlier"}
    assert page.hover("map", page.middle("#map .selection :last-child"))[0] == ids["g1"]
    assert pasted("#panel")["a"]["name"] == ids["g1"]
    assert {pasted("#contrast")[side]["name"] for side in "ab"} == {LINK, FORMULA}
    assert b"&lt;a href" in page.save("map", "svg")
    for summary in ("#clusters summary", "#contrast summary"):
        page.click(summary)
    page.find("#contrast td")
    page.find("#search").send_keys("_proto")
    assert page.texts("#matches bdi") == ["__proto__"]
    assert not page.run("return document.querySelectorAll('body :is(a, b, i, u)').length")
