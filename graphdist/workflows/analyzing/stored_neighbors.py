"""Read the lists of a --neighbors run back for the analysis."""

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from graphdist.analysis.matrix.distances import Neighbors
from graphdist.errors import InputError
from graphdist.runs import layout
from graphdist.runs.run import Run

_ROWS_AT_A_TIME = 1 << 20


def stored_neighbors(run: Run, spec: str, count: int) -> Neighbors:
    """Read the first `count` neighbours of every graph of the run, by position."""
    ids = run.graphs["graph"].combine_chunks()
    found = Neighbors(np.zeros((len(ids), count), np.intp), np.full((len(ids), count), np.nan))
    for file in run.parts(layout.NEIGHBORS, run.manifest.measures[spec].key):
        with run.store.fetch(file) as local, pq.ParquetFile(local) as part:
            for batch in part.iter_batches(_ROWS_AT_A_TIME, columns=["graph", "neighbor", "rank", "distance"]):
                rows = batch.filter(pc.less_equal(batch["rank"], count))
                slots = pc.index_in(rows["graph"], ids).to_numpy(), rows["rank"].to_numpy() - 1
                found.graphs[slots] = pc.index_in(rows["neighbor"], ids).to_numpy()
                found.distances[slots] = rows["distance"].to_numpy()
    if np.isnan(found.distances).any():
        raise InputError(f"{run.root} does not hold every graph's neighbours under {spec}: its files have been changed")
    return found
