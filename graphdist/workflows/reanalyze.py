"""Analyzing a run again, with no distance recomputed."""

from collections.abc import Mapping
from typing import Any

from graphdist.analysis.summary import Summary
from graphdist.engines.engine import Engine
from graphdist.runs.publishing import writing
from graphdist.runs.run import Run
from graphdist.workflows.finish import analyze_and_publish, labelled_tables
from graphdist.workflows.settings import over_stored


def reanalyze(engine: Engine, root: str, given: Mapping[str, Any]) -> Summary:
    """Publish a new analysis under the given settings, which later appends keep, and give its summary."""
    with writing(engine.store, root) as writer:
        run = Run(engine.store, writer.root)
        settings = over_stored(run.manifest, given)
        tables = labelled_tables(engine.store, run.graphs, run.nodes["node"].to_pylist(), settings)
        run.manifest.settings = settings.to_store(engine.store)
        writer.begin("analyze")
        summary = analyze_and_publish(engine, writer, tables, run.manifest, settings)
    assert summary is not None
    return summary
