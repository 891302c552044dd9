"""What `similar-nodes` and `layers` share: graphs read into this process, and a table of pairs as the answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from graphdist.cli.engine import EngineOptions
from graphdist.cli.options import Command, flags
from graphdist.cli.table import format_table
from graphdist.errors import UsageError, printable
from graphdist.readers.options import ReadOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdist.engines.engine import Engine
    from graphdist.graphs.graph import Graph
    from graphdist.ingest.collection import Collection


def pair_options(command: Command) -> Command:
    decorators: list[Callable[[Command], Command]] = [
        flags(ReadOptions, EngineOptions),
        click.option("--out", metavar="FILE", help="Write a new .parquet file in place of printing."),
        click.option("--json", "as_json", is_flag=True, help="Print JSON."),
        click.argument("inputs", metavar="INPUT...", nargs=-1, required=True),
    ]
    for decorate in decorators:
        command = decorate(command)
    return command


def check_destination(out: str | None, as_json: bool) -> None:
    """Refuse bad --out and --json options before any work."""
    from graphdist.cli.table_file import new_table_path

    if out and as_json:
        raise UsageError("--json prints and --out writes Parquet; give one of them")
    if out:
        # No CSV: a spreadsheet would run an id such as =1+1, and escaping it would change the id.
        new_table_path(out, (".parquet",))


def collect_graphs(engine: Engine, collection: Collection, rows: Sequence[int]) -> list[Graph]:
    """Fetch the graphs in these rows of the collection into this process."""
    from graphdist.distances.roster import renumbered
    from graphdist.graphs.packed import unpack

    packed = engine.collect(renumbered(engine, collection.packed, rows, rows))
    graphs = dict(unpack(packed.to_batches(), len(collection.nodes), collection.directed))
    return [graphs[row] for row in rows]


def deliver(pairs: pa.Table, about: Mapping[str, Any], out: str | None, as_json: bool) -> None:
    """Print the pairs as a table or as JSON, or write them to a Parquet file."""
    from graphdist.cli.table_file import write_table

    if out:
        click.echo(printable(f"wrote {write_table(out, pairs.schema, pairs.to_batches()):,} pairs to {out}"))
    elif as_json:
        click.echo(json.dumps({**about, "pairs": pairs.to_pylist()}, indent=2))
    elif pairs.num_rows:
        click.echo(format_table(pairs.column_names, zip(*pairs.to_pydict().values(), strict=True), ".4e"))
    else:
        click.echo("No pair has a similarity above 0.")
