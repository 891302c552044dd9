"""The last stages of every command that writes a run: labels, analysis, and publishing."""

import uuid
from collections.abc import Mapping, Sequence

import pyarrow as pa
from msgspec.structs import replace

from graphdist.analysis.summary import Summary
from graphdist.engines.engine import Engine
from graphdist.readers.labels.resolve import display_names, resolve_labels
from graphdist.runs import layout
from graphdist.runs.manifest import Manifest
from graphdist.runs.publishing import Writer
from graphdist.runs.run import Run
from graphdist.storage.parquet import parquet_bytes
from graphdist.storage.store import Store
from graphdist.workflows.settings import Settings
from graphdist.workflows.writing.catalogue import with_column
from graphdist.workflows.writing.raising import settled_alerts


def labelled_tables(store: Store, graphs: pa.Table, nodes: Sequence[str], settings: Settings) -> dict[str, pa.Table]:
    """Build the run's small tables, by name. Bad labels and impossible analyses are refused here, before any work."""
    options, encoding = settings.labelling, settings.reading.encoding
    labels = resolve_labels(store, with_column(graphs, "label", graphs["own_label"]), options, encoding)
    if not settings.output.no_analysis:
        from graphdist.workflows.analyzing.analyze import check_options

        check_options(settings.analysis, graphs, labels)
    has_label = "label" in labels.column_names
    graphs = with_column(graphs, "label", labels["label"] if has_label else pa.nulls(len(graphs), pa.string()))
    names = display_names(store, nodes, options, encoding) or pa.nulls(len(nodes), pa.string())
    return {
        layout.CATALOGUE: graphs,
        layout.GRAPH_TABLE: graphs.select(layout.GRAPH_COLUMNS),
        layout.LABELS: pa.table({"graph": graphs["graph"]} | {name: labels[name] for name in labels.column_names}),
        layout.NODES: pa.table({"node": pa.array(nodes, pa.string()), "name": pa.array(names, pa.string())}),
    }


def analyze_and_publish(
    engine: Engine,
    writer: Writer,
    earlier: Run | None,
    tables: Mapping[str, pa.Table],
    manifest: Manifest,
    settings: Settings,
) -> Summary | None:
    """Analyze what is staged and publish it all. Give the summary, unless there is to be no analysis."""
    manifest = replace(manifest, root=writer.root, revision=uuid.uuid4().hex)
    for name, table in tables.items():
        writer.put(name, parquet_bytes(table))
    writer.put(layout.MANIFEST, manifest.encode())
    summary, files = None, {}
    if not settings.output.no_analysis:
        from graphdist.workflows.analyzing.analyze import analyze_run

        run = writer.preview()
        run.settled_alerts = settled_alerts(earlier, run, settings)
        analysis = analyze_run(engine, run, settings.analysis)
        summary, files = analysis.summary, analysis.files
    for name, content in files.items():
        writer.put(name, content)
    # An analysis that is not renewed would describe other graphs or labels than the folder holds.
    renewed = {name.partition("/")[0] for name in files}
    writer.remove(*(name for name in layout.ANALYSIS if name not in renewed))
    if not manifest.batches[-1].stage_seconds:
        manifest.batches[-1].stage_seconds = engine.progress.seconds
        manifest.batches[-1].shuffle_bytes = engine.progress.shuffle_bytes
        writer.put(layout.MANIFEST, manifest.encode())
    writer.publish()
    return summary
