"""Edge inference against nilearn's permuted_ols, from the same array in memory.

pip install nilearn
"""

import resource
import sys
import time

import numpy as np
import pyarrow as pa
import stopwatch

from graphdist.analysis.explain.effects import Effects
from graphdist.analysis.labels.model import Model
from graphdist.analysis.labels.variables import Variable
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.packed import PACKED, pack
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure
from graphdist.units import parse_size

PERMUTATIONS = 999


def study(count, nodes, covariates):
    """Return each graph's lower triangle, with its diagonal of zeros; the label; and the covariates."""
    random = np.random.default_rng(0)
    label, others = random.integers(2, size=count), random.normal(size=(count, covariates))
    cells = random.standard_normal((count, nodes * (nodes + 1) // 2), np.float32)
    cells[:, :100] += 0.3 * label[:, None] + 0.3 * others[:, :1]
    cells[:, np.equal(*np.tril_indices(nodes))] = 0
    return cells, label, others


def design_of(label, others):
    model = Model([Variable(str(k), column) for k, column in enumerate(others.T)], permutations=PERMUTATIONS)
    return model.design(Variable("label", 1 - label, ["1", "0"]), np.arange(len(label)))


def frame_of(nodes):
    return Frame(list(map(str, range(nodes))), False)


def with_graphdist(cells, label, others, nodes, cores):
    engine = EmbeddedEngine(cores=cores)
    graphs = GraphSet.in_memory(engine, [DenseGraph(nodes, False, row) for row in cells])
    return Effects.of(engine, graphs, frame_of(nodes), design_of(label, others)).edges(top=cells.shape[1])


def race(count, nodes, covariates, cores):
    from nilearn.mass_univariate import permuted_ols

    cells, label, others = study(count, nodes, covariates)
    edges = cells[:, np.not_equal(*np.tril_indices(nodes))]
    with_graphdist(*study(50, nodes, 1), nodes, cores)  # imports, as nilearn's are done
    began = time.perf_counter()
    ours = with_graphdist(cells, label, others, nodes, cores)
    middle = time.perf_counter()
    theirs = permuted_ols(label[:, None], edges, others, n_perm=PERMUTATIONS, random_state=0, n_jobs=cores)
    seconds, their_seconds = middle - began, time.perf_counter() - middle
    places = ours.sources * (ours.sources - 1) // 2 + ours.targets
    t_gap = np.abs(ours.t - theirs["t"][0, places]).max()
    p_gap = np.abs(ours.p - 10 ** -theirs["logp_max_t"][0, places]).max()
    stopwatch.header("graphs × nodes", "graphdist", "permuted_ols", "ratio", "largest gap in t", "in p")
    stopwatch.row(
        f"{count:,} × {nodes}, {covariates} covariates",
        f"{seconds:.2f} s",
        f"{their_seconds:.1f} s",
        f"{their_seconds / seconds:.0f}×",
        f"{t_gap:.0e}",
        f"{p_gap:.3f}",
    )
    # Both p come from random permutations: 0.09 is four standard errors of their difference at p = 0.5.
    return t_gap < 1e-4 and p_gap < 0.09


def memory(count, nodes, covariates, cores, limit):
    """Test every node and edge of more graphs than fit in memory. The tasks draw them, in place of reading them."""
    engine, rows = EmbeddedEngine(parse_size(limit), cores), np.arange(count)
    _, label, others = study(count, 15, covariates)
    size = nodes * (nodes + 1) // 2

    def draw(batches):
        for batch in batches:
            for number in batch["graph"].to_pylist():
                cells = np.random.default_rng(number).random(size, np.float32)
                cells[:100] += 0.05 * label[number]
                yield pack([number], [DenseGraph(nodes, False, cells)])

    numbers = [pa.record_batch({"graph": piece}) for piece in np.array_split(rows, 4 * cores)]
    packed = engine.map(engine.from_batches(numbers, numbers[0].schema), draw, PACKED)
    roster = Roster(rows, pa.array(rows), rows, rows, np.full(count, size), signed=False)
    effects = Effects.of(engine, GraphSet(roster, packed), frame_of(nodes), design_of(label, others))
    began = time.perf_counter()
    edges, node_p = effects.edges(top=10), effects.nodes(parse_measure("ged"))[1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    stopwatch.header("graphs × nodes", "--memory", "peak", "nodes and edges", "edges found, of 100", "nodes, of 14")
    found = np.count_nonzero(edges.p <= 0.05), np.count_nonzero(node_p <= 0.05)
    stopwatch.row(
        f"{count:,} × {nodes}", limit, f"{peak / 2**30:.1f} GB", f"{time.perf_counter() - began:.0f} s", *found
    )
    return peak <= parse_size(limit)


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--graphs", type=int, default=1000)
    parser.add_argument("--nodes", type=int, default=116)
    parser.add_argument("--covariates", type=int, default=20)
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument(
        "--memory", help="in place of the race, check that nodes and edges stay within this, such as 4g"
    )
    arguments = parser.parse_args()
    shape = arguments.graphs, arguments.nodes, arguments.covariates, arguments.cores
    return 0 if (memory(*shape, arguments.memory) if arguments.memory else race(*shape)) else 1


if __name__ == "__main__":
    sys.exit(main())
