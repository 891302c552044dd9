"""The `inspect` command shows how an input is read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.job import Inputs
from graphdist.cli.options import flags, given_settings
from graphdist.cli.table import format_table
from graphdist.errors import UsageError, printable
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import listing
from graphdist.settings import select
from graphdist.units import format_size
from graphdist.workflows.options import CompareOptions

if TYPE_CHECKING:
    import pyarrow as pa

    from graphdist.engines.engine import Engine
    from graphdist.ingest.collection import Collection
    from graphdist.ingest.inspection import Inspection
    from graphdist.measures.measure import Measure


@click.command("inspect")
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@flags(ReadOptions, LabelOptions, CompareOptions, EngineOptions)
@click.option("--config", metavar="FILE", help="The TOML file of a run; flags win.")
def command(config: str | None, **values: Any) -> None:
    """Show how the input is read, and what a run would cost.

    Nothing is written. With no --measure, every measure is estimated.
    """
    from graphdist.ingest.collection import ingest
    from graphdist.ingest.inspection import inspect_collection
    from graphdist.measures.registry import BUILT_IN, parse_measure
    from graphdist.readers.labels.resolve import display_names, resolve_labels

    settings = given_settings(values, config)
    inputs = select(Inputs, settings).inputs
    labelling, compare = select(LabelOptions, settings), select(CompareOptions, settings)
    if not inputs:
        raise UsageError("inspect needs an INPUT: a file, a folder or a glob")
    measures = {spec: parse_measure(spec) for spec in compare.measure or BUILT_IN}
    reading = select(ReadOptions, settings)
    with open_engine(select(EngineOptions, settings)) as engine:
        aside = [labelling.labels, labelling.node_names, labelling.graph_names]
        collection = ingest(engine, inputs, reading, aside=aside)
        labels = resolve_labels(engine.store, collection.graphs, labelling, reading.encoding)
        display_names(engine.store, collection.nodes, labelling, reading.encoding)
        for line in collection.reading:
            click.echo(printable(line))
        click.echo()
        for name, value in _facts(collection, inspect_collection(engine, collection), labels):
            click.echo(printable(f"{name:<14}{value}"))
        click.echo()
        click.echo(_costs(engine, collection, measures, compare.neighbors))


def _facts(collection: Collection, inspection: Inspection, labels: pa.Table) -> Iterator[tuple[str, str]]:
    from graphdist.readers.labels.resolve import GRAPH_NAME

    ids, edges = collection.graphs["graph"].to_pylist(), collection.graphs["edges"].to_pylist()

    def some(names: Sequence[str]) -> str:
        return f"{len(names):,}: {listing(names, 4)}" if names else "none"

    yield "graphs", some(ids)
    yield "nodes", some(collection.nodes)
    if inspection.isolated:
        yield "", f"{inspection.isolated:,} with no edge in any graph"
    yield "edges", f"{sum(edges):,}: from {min(edges):,} to {max(edges):,} a graph"
    yield "direction", "directed" if collection.directed else "undirected"
    yield (
        "weights",
        "none" if inspection.weights in (None, (1, 1)) else "from {:g} to {:g}".format(*inspection.weights or ()),
    )
    yield "duplicates", f"{collection.repeats:,}"
    yield "self-loops", f"{inspection.loops:,}"
    yield "empty graphs", some([graph for graph, count in zip(ids, edges, strict=True) if not count])
    yield "low overlap", some([ids[row] for row in inspection.low_overlap])
    if len(inspection.low_overlap):
        yield "", "their nodes are hardly in the other graphs; check that ids are spelled alike"
    given = labels["label"].to_pylist() if "label" in labels.column_names else []
    groups = Counter(filter(None, given)).most_common()
    yield "labels", some([f"{label} ({count:,})" for label, count in groups])
    if given:
        yield "no label", some([graph for graph, label in zip(ids, given, strict=True) if label is None])
    if others := [name for name in labels.column_names if name not in ("label", GRAPH_NAME)]:
        yield "label columns", listing(others)


def _costs(engine: Engine, collection: Collection, measures: dict[str, Measure], neighbors: int | None) -> str:
    from graphdist.distances.estimate import estimate
    from graphdist.measures.measure import Frame

    frame, edges = Frame(collection.nodes, collection.directed), collection.graphs["edges"].to_numpy()
    kept = min(1.0, 2 * neighbors / max(len(edges) - 1, 1)) if neighbors else 1.0
    rows = []
    for spec, measure in measures.items():
        cost = estimate(measure, frame, edges, engine)
        sizes = map(format_size, (cost.task_bytes, cost.embedding_bytes, cost.output_bytes * kept))
        rows.append([spec, *sizes, f"too large; use {measure.alternative}" if cost.refusal else "fits"])
    return format_table(["measure", "memory a task", "embeddings", "output", "verdict"], rows)
