"""`graphdist explain`."""

import json
from collections.abc import Iterator
from typing import Any

import click
import msgspec

from graphdist.analysis.anomalies.summary import WindowExplanation
from graphdist.analysis.explain.explanation import COMPONENT_THRESHOLD, ColumnTest, EdgeShift, Explanation, Side
from graphdist.analysis.summary import SIGNIFICANT
from graphdist.analysis.wording import counted, listed, p_text
from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import flags, given_settings
from graphdist.cli.table import format_table
from graphdist.errors import printable
from graphdist.settings import select

_LISTED_COMPONENTS = 5
_LISTED_GROUPS = 8


@click.command("explain")
@click.argument("root", metavar="DIR")
@click.argument("a", required=False)
@click.argument("b", required=False)
@click.option("--measure", metavar="SPEC", help="One of the run's measures. Default: its first.")
@click.option("--top", type=click.IntRange(min=1), default=10, metavar="N", help="Nodes and edges (default 10).")
@click.option(
    "--component-threshold",
    "threshold",
    type=click.FloatRange(0, 0.1, min_open=True),
    default=COMPONENT_THRESHOLD,
    metavar="P",
    help=f"The uncorrected p that lets an edge join a component (default {COMPONENT_THRESHOLD}).",
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every node that has a share.")
@flags(EngineOptions)
def command(
    root: str,
    a: str | None,
    b: str | None,
    measure: str | None,
    top: int,
    threshold: float,
    as_json: bool,
    **values: Any,
) -> None:
    """The nodes and edges that account for the distance between A and B.

    Each is a graph, a label or a cluster's number. Where a name could be more than one, write graph:NAME, label:NAME,
    COLUMN:VALUE or cluster:NUMBER. A alone is a label column, such as age, or one graph. With neither, the label is
    explained.
    """
    from graphdist.runs.publishing import read_run
    from graphdist.workflows.querying.explain import explain

    with open_engine(select(EngineOptions, given_settings(values))) as engine:
        found = read_run(engine.store, root, lambda run: explain(run, measure, a, b, top, threshold, engine))
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(found), indent=2))
    else:
        click.echo("\n\n".join(_paragraphs(found, top) if isinstance(found, Explanation) else _window(found, top)))


def _window(found: WindowExplanation, top: int) -> Iterator[str]:
    verdict = f"anomalous ({found.reason})" if found.is_anomaly else "not anomalous"
    scored = "not scored" if found.score is None else f"{verdict}, score {found.score:.1f}"
    yield printable(f"{found.graph}: {scored}") + "\n" + printable(found.description)
    if found.nodes:
        rows = [[node.name or node.node, node.weight, node.usual] for node in found.nodes[:top]]
        yield format_table(["node", "weight", "usual"], rows, ".6g")
    if found.edges:
        rows = [[e.source_name or e.source, e.target_name or e.target, e.weight, e.usual] for e in found.edges]
        yield format_table(["source", "target", "weight", "usual"], rows, ".6g")
    if found.baseline:
        yield printable(f"usual: the mean over {listed(found.baseline, 8)}.")


def _paragraphs(found: Explanation, top: int) -> Iterator[str]:
    if found.a and found.b:
        kind = "distance" if found.a.graphs == found.b.graphs == 1 else "mean distance"
        distance = "not stored" if found.distance is None else f"{found.distance:.6g}"
        yield "\n".join(
            printable(f"{letter}: {_side(side, found)}") for letter, side in (("A", found.a), ("B", found.b))
        )
        yield printable(f"{found.measure} {kind}: {distance}")
    if found.test:
        yield printable(_design(found.test, found.measure))
    if not found.nodes:
        yield "No node differs under this measure." if found.per_node else "This measure is no sum over nodes."
    else:
        nodes = [
            {
                "node": node.name or node.node,
                "share": None if found.test else node.share,
                "effect": node.effect,
                "p": node.p,
            }
            for node in found.nodes[:top]
        ]
        yield _table(nodes, ".3f")
    yield _table([_edge(edge) for edge in found.edges], ".6g") if found.edges else "No edge differs."
    if found.test:
        yield "\n".join(_conclusions(found, found.test))


def _table(rows: list[dict[str, Any]], number: str) -> str:
    """Lay out the columns in which some row has a value."""
    header = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return format_table([printable(name) for name in header], ([row[name] for name in header] for row in rows), number)


def _edge(edge: EdgeShift) -> dict[str, Any]:
    return {
        "source": edge.source_name or edge.source,
        "target": edge.target_name or edge.target,
        "weight in A": edge.weight_a,
        "weight in B": edge.weight_b,
        **{f"in {group}": weight for group, weight in list((edge.weights or {}).items())[:_LISTED_GROUPS]},
        "slope": edge.slope,
        "effect": edge.effect and round(edge.effect, 3),
        "t": edge.t and round(edge.t, 2),
        "p": edge.p,
    }


def _side(side: Side, found: Explanation) -> str:
    if side.kind == "graph":
        return f"graph {side.name}"
    how = "can be tested" if found.test else "are sampled for the nodes and edges"
    used = f", of which {side.used:,} {how}" if side.used < side.graphs else ""
    return f"{side.kind} {side.name} ({counted(side.graphs, 'graph')}{used})"


def _design(test: ColumnTest, spec: str) -> str:
    adjusted = f", adjusted for {listed(test.adjusted_for, 10)}" if test.adjusted_for else ""
    subjects = f" of {counted(test.subjects, 'subject')}" if test.subjects else ""
    return (
        f"effect: the share of the variance that {test.column or 'the side'} explains over "
        f"{counted(test.graphs, 'graph')}{subjects}{adjusted}. Nodes are under {spec}."
    )


def _conclusions(found: Explanation, test: ColumnTest) -> Iterator[str]:
    if test.no_p:
        yield f"There is no p, as {test.no_p}."
        return
    counts = {"node": test.significant_nodes, "edge": test.significant_edges}
    significant = listed([counted(count, noun) for noun, count in counts.items() if count is not None])
    yield (
        f"p is corrected for all nodes or all edges, by {test.permutations:,} permutations of {test.permuted}. "
        f"It is at most 0.05 for {significant}."
    )
    if components := [component for component in found.components if component.p <= SIGNIFICANT]:
        for component in components[:_LISTED_COMPONENTS]:
            size = f"{counted(len(component.edges), 'edge')} among {counted(component.nodes, 'node')}"
            yield f"The network-based statistic finds a component of {size} ({p_text(component.p)})."
    else:
        yield "The network-based statistic finds no significant component."
