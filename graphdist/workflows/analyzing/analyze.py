"""Turns a run's stored distances into its clusters, anomalies, summary and report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from graphdist.analysis.anomalies.outliers import neighbors_needed
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import open_space
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.study import Study, study
from graphdist.analysis.summarize import summarize
from graphdist.analysis.summary import Summary
from graphdist.engines.engine import Engine
from graphdist.errors import UsageError
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.storage.parquet import parquet_bytes
from graphdist.workflows.analyzing.alerts import find_alerts
from graphdist.workflows.analyzing.judge import check_period, judge_outliers
from graphdist.workflows.analyzing.report import Report

_PART = "part-00000.parquet"


@dataclass(frozen=True)
class Analysis:
    """The summary, and the content of each file to write, by its name in the run folder."""

    summary: Summary
    files: dict[str, bytes]


def check_options(options: AnalysisOptions, graphs: pa.Table, labels: pa.Table) -> None:
    """Refuse what cannot be done for these graphs, before any distance is computed."""
    if options.clusters != "auto" and options.clusters > graphs.num_rows:
        raise UsageError(f"--clusters {options.clusters} is more than the {graphs.num_rows:,} graphs; ask for fewer")
    check_period(options, graphs)
    collection = AnalysisInput(graphs, labels, np.arange(graphs.num_rows), options)
    # Reading the columns is what checks their names and kinds.
    adjusted, tested = collection.model.adjustments, collection.tested
    if adjusted and not tested:
        flag = "--strata" if options.strata else "--covariate"
        raise UsageError(f"{flag} needs labels to test; give --labels, --label-pattern or --test")


def analyze_run(engine: Engine, run: Run, options: AnalysisOptions) -> Analysis:
    """Analyze each measure in turn, within the driver's memory. Nothing is written."""
    progress = engine.progress
    check_options(options, run.graphs, run.labels)
    collection = AnalysisInput(run.graphs, run.labels, run.compared, options, bool(run.manifest.settings.get("band")))
    report = None if options.no_report else Report(run, collection, engine)
    studies, verdicts = {}, {}
    with progress.stage("analyze"):
        alerts = find_alerts(run, options) if collection.sequence else None
        for done, spec in enumerate(run.specs, 1):
            neighbors = 0 if alerts else neighbors_needed(len(collection.members))
            space = open_space(
                run.distances(spec), collection.members, collection.order, neighbors, engine.driver_memory
            )
            verdicts[spec] = alerts.verdicts[spec] if alerts else judge_outliers(run, collection, spec, space)
            flagged = np.isin(collection.analyzed, verdicts[spec].rows[verdicts[spec].is_anomaly])
            studies[spec] = study(space, collection, flagged)
            if report:
                report.add_measure(spec, space, studies[spec], verdicts[spec])
            del space  # Otherwise two matrices would be in memory at once.
            progress.update(done, len(run.specs))
        summary = summarize(
            collection,
            studies,
            verdicts,
            alerts,
            nodes=run.nodes.num_rows,
            directed=run.manifest.directed,
            left_out=run.manifest.left_out,
        )
        files = {
            f"{layout.CLUSTERS}/{_PART}": parquet_bytes(_cluster_rows(collection, studies)),
            f"{layout.ANOMALIES}/{_PART}": parquet_bytes(_anomaly_rows(collection, verdicts)),
            layout.SUMMARY: msgspec.json.format(msgspec.json.encode(summary)) + b"\n",
        }
        if alerts:
            files[f"{layout.ALERTS}/{_PART}"] = parquet_bytes(alerts.table)
        if report:
            files[layout.REPORT] = report.render(summary, alerts.table if alerts else None)
    return Analysis(summary, files)


def _cluster_rows(collection: AnalysisInput, studies: Mapping[str, Study]) -> pa.Table:
    return pa.concat_tables(
        _rows(collection, spec, collection.analyzed)
        .append_column("cluster", pa.array(found.clustering.codes, pa.int32()))
        .append_column("silhouette", pa.array(found.cohesion.silhouettes(), from_pandas=True))
        for spec, found in studies.items()
    )


def _rows(collection: AnalysisInput, spec: str, rows: Any) -> pa.Table:
    return pa.table(
        {"measure": pa.repeat(pa.scalar(spec, pa.string()), len(rows)), "graph": collection.graphs["graph"].take(rows)}
    )


def _anomaly_rows(collection: AnalysisInput, verdicts: Mapping[str, Verdicts]) -> pa.Table:
    return pa.concat_tables(
        _rows(collection, spec, found.rows)
        .append_column("score", pa.array(found.score, from_pandas=True))
        .append_column("is_anomaly", pa.array(found.is_anomaly))
        .append_column("reason", pa.array(found.reason, pa.string()))
        .append_column("is_change_point", pa.array(found.is_change_point))
        for spec, found in verdicts.items()
    )
