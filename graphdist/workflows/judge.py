"""Score a run's graphs: as a sequence in time, or as outliers of a collection with no order."""

import numpy as np
import pyarrow as pa

from graphdist.analysis.anomalies.band import predecessors
from graphdist.analysis.anomalies.change_points import is_long_enough
from graphdist.analysis.anomalies.outliers import FEWEST_NEIGHBORS, find_outliers, neighbors_needed
from graphdist.analysis.anomalies.sequence import analyze_sequence, period_steps
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput, is_ordered
from graphdist.analysis.matrix.distances import Distances
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.options import AnalysisOptions
from graphdist.errors import UsageError
from graphdist.runs.run import Run
from graphdist.workflows.explain import REFERENCES
from graphdist.workflows.stored_neighbors import stored_neighbors


def judge_sequence(collection: AnalysisInput, distances: Distances) -> Verdicts:
    period, empty = period_in_graphs(collection.options, collection.graphs), collection.column("edges") == 0
    found = analyze_sequence(distances, collection.volume, empty, period)
    columns = found.score, found.is_anomaly, found.reason.tolist(), found.is_change_point
    references, searched = predecessors(empty, REFERENCES, period), is_long_enough(empty, period)
    return Verdicts(collection.compared, *columns, references, in_sequence=True, searched_for_changes=searched)


def judge_outliers(run: Run, collection: AnalysisInput, spec: str, space: Space) -> Verdicts:
    """Find the outliers. That takes only neighbours, so it covers every graph under --neighbors too."""
    rows, neighbors = collection.analyzed, space.neighbors
    if collection.sampled and (kept := run.manifest.settings["neighbors"]) >= FEWEST_NEIGHBORS:
        rows = np.arange(run.graphs.num_rows)
        neighbors = stored_neighbors(run, spec, min(kept, neighbors_needed(len(rows))))
    outliers = find_outliers(neighbors, collection.volume[rows])
    references = rows[neighbors.graphs[:, :REFERENCES]]
    return Verdicts(rows, *outliers, np.zeros(len(rows), bool), references)


def check_period(options: AnalysisOptions, graphs: pa.Table) -> None:
    """Refuse a --period that does not fit these graphs."""
    if options.period is not None and not is_ordered(options, graphs):
        raise UsageError("--period needs a sequence; add --ordered, or read events with --window")
    period_in_graphs(options, graphs)


def period_in_graphs(options: AnalysisOptions, graphs: pa.Table) -> int:
    """Return the length of the cycle in graphs, at most that of the sequence, or 1 if there is no cycle."""
    if options.period is None:
        return 1
    steps = period_steps(str(options.period), None if graphs["time"].null_count else graphs["time"].to_numpy())
    return min(steps or 1, graphs.num_rows)
