"""The command `graphdist nearest`."""

import json
from typing import Any

import click
import msgspec

from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import flags, given_settings
from graphdist.cli.table import format_table
from graphdist.errors import printable
from graphdist.readers.options import ReadOptions
from graphdist.settings import select


@click.command("nearest")
@click.argument("root", metavar="DIR")
@click.argument("query", metavar="GRAPH_OR_FILE")
@click.option("--measure", metavar="SPEC", help="One of the run's measures. Default: its first.")
@click.option("--top", type=click.IntRange(min=1), default=10, metavar="N", help="Graphs to list (default 10).")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@flags(ReadOptions, EngineOptions)
def command(root: str, query: str, measure: str | None, top: int, as_json: bool, **values: Any) -> None:
    """The graphs of a run that are nearest to one of its own, or to a new one.

    A file is read as the run's input was, and is not added to the run.
    """
    from graphdist.runs.publishing import read_run
    from graphdist.workflows.querying.nearest import nearest

    settings = given_settings(values)
    with open_engine(select(EngineOptions, settings)) as engine:
        found = read_run(engine.store, root, lambda run: nearest(engine, run, measure, query, top, settings))
    if found.new_nodes:
        click.echo(printable(f"note: the run does not know {found.new_nodes:,} of the nodes in {query}"), err=True)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(found), indent=2))
        return
    header = ["graph", "rank", "neighbor", found.measure, "label"]
    if all(each.label is None for each in found.neighbors):
        header.remove("label")
    columns = len(header)
    rows = [[each.graph, each.rank, each.neighbor, each.distance, each.label][:columns] for each in found.neighbors]
    click.echo(format_table([printable(title) for title in header], rows, ".6g"))
