"""What a Python user runs in place of the baseline, with the same arguments and output."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import graphdist

spec, path, out, *flags = sys.argv[1:]
matrix = graphdist.pairwise_distances(path, spec, directed=True if "--directed" in flags else None)
first, second = np.triu_indices(len(matrix), 1)
pq.write_table(pa.table({"graph_a": first, "graph_b": second, "distance": matrix[first, second]}), out)
