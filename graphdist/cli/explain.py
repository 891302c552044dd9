"""`graphdist explain`."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click
import msgspec

from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import flags, given_settings
from graphdist.cli.table import format_table
from graphdist.errors import printable
from graphdist.settings import select

if TYPE_CHECKING:
    from graphdist.workflows.explain import Explanation, Side


@click.command("explain")
@click.argument("root", metavar="DIR")
@click.argument("a")
@click.argument("b")
@click.option("--measure", metavar="SPEC", help="One of the run's measures. Default: its first.")
@click.option("--top", type=click.IntRange(min=1), default=10, metavar="N", help="Nodes and edges (default 10).")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every node that has a share.")
@flags(EngineOptions)
def command(root: str, a: str, b: str, measure: str | None, top: int, as_json: bool, **values: Any) -> None:
    """The nodes and edges that account for the distance between A and B.

    Each is a graph, a label or a cluster's number. Where a name could be more than one, write graph:NAME, label:NAME
    or cluster:NUMBER.
    """
    from graphdist.runs.publishing import open_run
    from graphdist.workflows.explain import explain

    with open_engine(select(EngineOptions, given_settings(values))) as engine:
        found = explain(open_run(engine.store, root), measure, a, b, edges=top)
    click.echo(json.dumps(msgspec.to_builtins(found), indent=2) if as_json else "\n\n".join(_paragraphs(found, top)))


def _paragraphs(found: Explanation, top: int) -> Iterator[str]:
    kind = "distance" if found.a.graphs == found.b.graphs == 1 else "mean distance"
    distance = "not stored" if found.distance is None else f"{found.distance:.6g}"
    yield printable(f"A: {_described(found.a)}") + "\n" + printable(f"B: {_described(found.b)}")
    yield printable(f"{found.measure} {kind}: {distance}")
    grouped = min(found.a.graphs, found.b.graphs) > 1
    if not found.nodes:
        yield "No node differs under this measure." if found.per_node else "This measure is no sum over nodes."
    elif grouped:
        effects = [[node.name or node.node, node.effect, node.p] for node in found.nodes[:top]]
        yield format_table(["node", "effect", "p"], effects)
        yield "effect: the share of the variance that lies between A and B. p is corrected for all nodes."
        if "cluster" in (found.a.kind, found.b.kind):
            yield "Clusters were chosen to differ, so p only ranks the nodes here."
    else:
        yield format_table(["node", "share"], [[node.name or node.node, node.share] for node in found.nodes[:top]])
    if not found.edges:
        yield "No edge differs."
        return
    header = ["source", "target", "weight in A", "weight in B", "effect"][: 4 + grouped]
    rows = [
        [edge.source_name or edge.source, edge.target_name or edge.target, edge.weight_a, edge.weight_b]
        + [round(edge.effect or 0.0, 3)] * grouped
        for edge in found.edges
    ]
    yield format_table(header, rows, ".6g")


def _described(side: Side) -> str:
    if side.kind == "graph":
        return f"graph {side.name}"
    sampled = f", of which {side.used:,} are sampled for the nodes and edges" if side.used < side.graphs else ""
    return f"{side.kind} {side.name} ({side.graphs:,} graph{'s' * (side.graphs != 1)}{sampled})"
