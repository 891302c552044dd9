"""Taking out of distances/ the pairs of graphs that are gone, and of measures that are dropped or computed again."""

from collections.abc import Collection
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from graphdist.distances.schemas import DISTANCE_ROWS
from graphdist.runs import layout
from graphdist.runs.run import Run
from graphdist.workflows.stored import rows_without
from graphdist.workflows.writing.staging import Staging


def drop_stale_pairs(staging: Staging, earlier: Run, lasting: Collection[str], removed: pa.Table) -> None:
    """Keep only the stored pairs of the `lasting` measures among graphs that are not `removed`.

    A pair is never stored in a batch before either of its graphs came, so earlier batches stay as they are. What
    is left of the others goes into the last of them, as one job for each measure.
    """
    writer, measures = staging.writer, earlier.manifest.measures
    lasting = lasting if removed.num_rows < earlier.graphs.num_rows else ()
    first_stale = (pc.min(removed["batch"]).as_py() or staging.batch) if lasting else 0
    folders = {batch.batch: layout.distance_batch(batch.batch) for batch in earlier.manifest.batches}
    stale = [folder for batch, folder in folders.items() if batch >= first_stale]
    writer.remove(*stale)
    for spec, stored in measures.items():
        if spec not in lasting:
            for folder in (folder for batch, folder in folders.items() if batch < first_stale):
                writer.remove(*(f"{folder}/{part.rpartition('/')[2]}" for part in earlier.parts(folder, stored.key)))
        elif parts := [part for folder in stale for part in earlier.parts(folder, stored.key)]:
            rows = partial(rows_without, staging.engine, parts, DISTANCE_ROWS, removed["graph"].combine_chunks())
            staging.parts(stale[-1], stored.key, f"rewrite {spec}", DISTANCE_ROWS, rows)
