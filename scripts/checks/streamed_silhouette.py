"""Hold a run's silhouettes to sums taken straight from its Parquet, for runs too large for scikit-learn's matrix.

graphdist generate ds2 --graphs 5000 --nodes 50 --out many.parquet
graphdist run many.parquet --measure deltacon --memory 400m --out many
python scripts/checks/streamed_silhouette.py many
"""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

TOLERANCE = 1e-9


def silhouettes(run, measure, ids, clusters):
    sizes, every = np.bincount(clusters), np.arange(len(ids))
    sums = np.zeros((len(ids), len(sizes)))
    for part in run.glob("distances/*/*.parquet"):
        for batch in pq.ParquetFile(part).iter_batches(1 << 20):
            rows = batch.filter(pc.equal(batch["measure"], measure))
            a, b = (pc.index_in(rows[end], ids).to_numpy() for end in ("graph_a", "graph_b"))
            for one, other in ((a, b), (b, a)):
                cells = one * len(sizes) + clusters[other]
                sums += np.bincount(cells, rows["distance"].to_numpy(), sums.size).reshape(sums.shape)
    own, means = sums[every, clusters] / np.maximum(sizes[clusters] - 1, 1), sums / sizes
    means[every, clusters] = np.inf
    nearest = means.min(axis=1)
    return np.where(sizes[clusters] > 1, (nearest - own) / np.maximum(nearest, own), 0)


def main(folder):
    run, gaps = Path(folder), []
    for measure, found in json.loads((run / "summary.json").read_text())["measures"].items():
        stored = pq.read_table(run / "clusters", filters=[("measure", "=", measure)])
        expected = silhouettes(run, measure, stored["graph"].combine_chunks(), stored["cluster"].to_numpy())
        gaps.append(np.abs(np.r_[stored["silhouette"], found["silhouette"]] - np.r_[expected, expected.mean()]).max())
        print(
            f"{measure}: {found['clustered_graphs']:,} of {len(stored):,} graphs held, {found['clusters']} clusters, "
            f"silhouette {found['silhouette']:.6f}, largest error {gaps[-1]:.0e}"
        )
    return 0 if np.max(gaps) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
