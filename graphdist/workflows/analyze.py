"""From a run's stored distances to its clusters, anomalies, summary and report."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from graphdist.analysis.anomalies.band import predecessors
from graphdist.analysis.anomalies.change_points import is_long_enough
from graphdist.analysis.anomalies.outliers import FEWEST_NEIGHBORS, find_outliers, neighbors_needed
from graphdist.analysis.anomalies.sequence import analyze_sequence, period_steps
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.collection import LABEL, Collection, is_ordered
from graphdist.analysis.matrix.distances import Distances
from graphdist.analysis.matrix.space import Space, open_space
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.study import Study, study
from graphdist.analysis.summary import LISTED_FLAGS, summarize
from graphdist.engines.progress import Progress
from graphdist.errors import UsageError
from graphdist.report.content import Chapter, Origin, page_content
from graphdist.report.figures import Limits, draw_figures
from graphdist.report.page import render_page
from graphdist.runs import layout
from graphdist.runs.run import Run, parquet_bytes
from graphdist.workflows.explain import REFERENCES
from graphdist.workflows.report_nodes import ReportNodes
from graphdist.workflows.stored_neighbors import stored_neighbors

_PART = "part-00000.parquet"


@dataclass(frozen=True)
class Analysis:
    """`files` holds the content of each file, by its name in the run folder."""

    summary: dict[str, Any]
    files: dict[str, bytes]


def check_options(options: AnalysisOptions, graphs: pa.Table, labels: pa.Table) -> None:
    """Refuse what cannot be done for these graphs, before any distance is computed."""
    if options.clusters != "auto" and options.clusters > graphs.num_rows:
        raise UsageError(f"--clusters {options.clusters} is more than the {graphs.num_rows:,} graphs; ask for fewer")
    if options.period is not None and not is_ordered(options, graphs):
        raise UsageError("--period needs a sequence; add --ordered, or read events with --window")
    _period(options, graphs)
    columns = labels.column_names
    for flag, name in [("--strata", options.strata), *(("--test", name) for name in options.test)]:
        if name is not None and name not in columns:
            known = f"choose from {', '.join(columns)}" if columns else "the run has none, so give --labels"
            raise UsageError(f"{flag} {name} is not a label column; {known}")
    if options.strata is not None and LABEL not in columns and not options.test:
        raise UsageError("--strata needs labels to test; give --labels, --label-pattern or --test")


def analyze(run: Run, options: AnalysisOptions, memory: int, progress: Progress) -> Analysis:
    """Analyze each measure in turn, within about `memory` bytes. Nothing is written."""
    check_options(options, run.graphs, run.labels)
    collection = Collection(run.graphs, run.labels, run.compared, options)
    studies, verdicts, chapters = {}, {}, {}
    with progress.stage("analyze"):
        for done, spec in enumerate(run.specs, 1):
            distances = run.distances(spec)
            neighbors = 0 if collection.sequence else neighbors_needed(len(collection.members))
            space = open_space(distances, collection.members, collection.subjects.order, neighbors, memory)
            if collection.sequence:
                verdicts[spec] = _judge_sequence(collection, distances)
            else:
                verdicts[spec] = _judge_outliers(run, collection, spec, space)
            flagged = np.isin(collection.analyzed, verdicts[spec].rows[verdicts[spec].is_anomaly])
            studies[spec] = study(space, collection.subjects, options, flagged)
            if not options.no_report:
                chapters[spec] = _chapter(run, collection, spec, space, studies[spec], verdicts[spec])
            del space  # or two matrices would be in memory at once
            progress.update(done, len(run.specs))
        facts = {"nodes": run.nodes.num_rows, "directed": run.manifest.directed, "left_out": run.manifest.left_out}
        summary = summarize(collection, facts, studies, verdicts)
        files = {
            f"{layout.CLUSTERS}/{_PART}": parquet_bytes(_cluster_rows(collection, studies)),
            f"{layout.ANOMALIES}/{_PART}": parquet_bytes(_anomaly_rows(collection, verdicts)),
            layout.SUMMARY: json.dumps(summary, indent=2, allow_nan=False).encode() + b"\n",
        }
        if chapters:
            origin = Origin(run.root.rstrip("/").rpartition("/")[2], run.manifest.reading, run.manifest.settings)
            files[layout.REPORT] = render_page(page_content(collection, summary, chapters, origin))
    return Analysis(summary, files)


def _chapter(run: Run, collection: Collection, spec: str, space: Space, found: Study, verdicts: Verdicts) -> Chapter:
    peaks = [episode.peak for episode in verdicts.episodes[:LISTED_FLAGS]]
    nodes = ReportNodes(run, collection, spec)
    behind = nodes.behind(verdicts.rows[peaks].tolist(), verdicts.references[peaks])
    figures = draw_figures(collection, space, found, verdicts, Limits.shared_by(len(run.specs)))
    return Chapter(found, figures, behind, nodes.between(found))


def _judge_sequence(collection: Collection, distances: Distances) -> Verdicts:
    period, empty = _period(collection.options, collection.graphs), collection.column("edges") == 0
    found = analyze_sequence(distances, collection.volume, empty, period)
    columns = found.score, found.is_anomaly, found.reason.tolist(), found.is_change_point
    references, searched = predecessors(empty, REFERENCES, period), is_long_enough(empty, period)
    return Verdicts(collection.compared, *columns, references, in_sequence=True, searched_for_changes=searched)


def _judge_outliers(run: Run, collection: Collection, spec: str, space: Space) -> Verdicts:
    """An outlier shows in its neighbours alone, so --neighbors can judge every graph and not just its sample."""
    rows, neighbors = collection.analyzed, space.neighbors
    if collection.sampled and (kept := run.manifest.settings["neighbors"]) >= FEWEST_NEIGHBORS:
        rows = np.arange(run.graphs.num_rows)
        neighbors = stored_neighbors(run, spec, min(kept, neighbors_needed(len(rows))))
    outliers = find_outliers(neighbors, collection.volume[rows])
    references = rows[neighbors.graphs[:, :REFERENCES]]
    return Verdicts(rows, *outliers, np.zeros(len(rows), bool), references)


def _period(options: AnalysisOptions, graphs: pa.Table) -> int:
    """In graphs; 1 is none. A cycle longer than the sequence leaves every graph alone at its phase all the same."""
    if options.period is None:
        return 1
    steps = period_steps(str(options.period), None if graphs["time"].null_count else graphs["time"].to_numpy())
    return min(steps or 1, graphs.num_rows)


def _cluster_rows(collection: Collection, studies: Mapping[str, Study]) -> pa.Table:
    return pa.concat_tables(
        _rows(collection, spec, collection.analyzed)
        .append_column("cluster", pa.array(found.clustering.codes, pa.int32()))
        .append_column("silhouette", pa.array(found.cohesion.silhouettes(), from_pandas=True))
        for spec, found in studies.items()
    )


def _anomaly_rows(collection: Collection, verdicts: Mapping[str, Verdicts]) -> pa.Table:
    return pa.concat_tables(
        _rows(collection, spec, found.rows)
        .append_column("score", pa.array(found.score, from_pandas=True))
        .append_column("is_anomaly", pa.array(found.is_anomaly))
        .append_column("reason", pa.array(found.reason, pa.string()))
        .append_column("is_change_point", pa.array(found.is_change_point))
        for spec, found in verdicts.items()
    )


def _rows(collection: Collection, spec: str, rows: Any) -> pa.Table:
    return pa.table(
        {"measure": pa.array([spec] * len(rows), pa.string()), "graph": collection.graphs["graph"].take(rows)}
    )
