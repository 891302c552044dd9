"""Find the outliers of a run in no order, and check what is asked of a sequence."""

import numpy as np
import pyarrow as pa

from graphdist.analysis.anomalies.cycles import candidate_cycles
from graphdist.analysis.anomalies.outliers import FEWEST_NEIGHBORS, find_outliers, neighbors_needed
from graphdist.analysis.anomalies.sequence import REFERENCES
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput, is_ordered
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.options import AnalysisOptions
from graphdist.errors import UsageError
from graphdist.runs.run import Run
from graphdist.workflows.analyzing.stored_neighbors import stored_neighbors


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
    if options.period not in ("auto", "none") and not is_ordered(options, graphs):
        raise UsageError("--period needs a sequence; add --ordered, or read events with --window")
    candidate_cycles(graphs, options.period, "UTC")
