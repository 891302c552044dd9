"""Scoring a run's graphs: as a sequence in time, or as outliers of a collection with no order."""

import numpy as np
import pyarrow as pa

from graphdist.analysis.anomalies.band import predecessors
from graphdist.analysis.anomalies.change_points import is_long_enough
from graphdist.analysis.anomalies.outliers import FEWEST_NEIGHBORS, find_outliers, neighbors_needed
from graphdist.analysis.anomalies.sequence import analyze_sequence, period_steps
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.distances import Distances
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.options import AnalysisOptions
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
    """An outlier shows in its neighbours alone, so --neighbors can judge every graph and not just its sample."""
    rows, neighbors = collection.analyzed, space.neighbors
    if collection.sampled and (kept := run.manifest.settings["neighbors"]) >= FEWEST_NEIGHBORS:
        rows = np.arange(run.graphs.num_rows)
        neighbors = stored_neighbors(run, spec, min(kept, neighbors_needed(len(rows))))
    outliers = find_outliers(neighbors, collection.volume[rows])
    references = rows[neighbors.graphs[:, :REFERENCES]]
    return Verdicts(rows, *outliers, np.zeros(len(rows), bool), references)


def period_in_graphs(options: AnalysisOptions, graphs: pa.Table) -> int:
    """In graphs; 1 is none. A cycle longer than the sequence leaves every graph alone at its phase all the same."""
    if options.period is None:
        return 1
    steps = period_steps(str(options.period), None if graphs["time"].null_count else graphs["time"].to_numpy())
    return min(steps or 1, graphs.num_rows)
