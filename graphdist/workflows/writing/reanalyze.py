"""Analyzing a run again, with no distance recomputed."""

from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from graphdist.analysis.summary import Summary
from graphdist.engines.engine import Engine
from graphdist.workflows.writing.finish import analyze_and_publish, labelled_tables
from graphdist.workflows.writing.holding import holding_run
from graphdist.workflows.writing.raising import raise_alerts


def reanalyze(engine: Engine, root: str, given: Mapping[str, Any]) -> Summary:
    """Publish a new analysis under the given settings, which later appends keep, and give its summary."""
    with holding_run(engine, root, given) as (writer, run, settings, stored_settings):
        tables = labelled_tables(engine.store, run.graphs, run.node_ids, settings)
        writer.begin("analyze")
        manifest = replace(run.manifest, settings=stored_settings)
        summary = analyze_and_publish(engine, writer, run, tables, manifest, settings)
        assert summary is not None
        # What this analysis flags has been shown now, and is no news for the next append.
        raise_alerts(writer)
    return summary
