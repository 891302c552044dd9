"""graphdist against itself and the machine: a second core, Spark, an append, a memory budget, and the BLAS rate."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import shapes
import stopwatch
from threadpoolctl import threadpool_limits

from graphdist.compare.squared import squared_totals
from graphdist.compare.tile import DenseStack, Tile
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.route import FittedMeasure
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.graphs.regions import paper_set
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure


def report(work, first_name, first, second_name, second):
    ratio = f"{first.seconds / second.seconds:.2f}×"
    stopwatch.row(work, f"{first_name}: {first}", f"{second_name}: {second}", ratio)


def distances(path, out, measure, *flags, **options):
    return stopwatch.run(path, out, "--measure", measure, "--no-analysis", *flags, **options)


def cores(inputs, scratch):
    path, _ = shapes.make("ds2-1000x1000", inputs)

    first, second = sorted(os.sched_getaffinity(0))[:2]

    def on(*allowed):
        out = scratch / f"run-{allowed[0]}"
        return distances(path, out, "deltacon", preexec_fn=lambda: os.sched_setaffinity(0, allowed))

    alone = on(first)
    report("`deltacon`, ds2-1000x1000", "one core", alone, "two", on(first, second))
    # Processes that share nothing show what a second core is worth on this machine.
    with ThreadPoolExecutor(2) as pool:
        each = np.mean([run.seconds for run in pool.map(on, (first, second))])
    gain = f"{2 * alone.seconds / each:.2f}×"
    stopwatch.row("two such one-core runs at once", f"alone: {alone}", f"side by side: {each:.1f} s each", gain)


def spark(inputs, scratch):
    path, _ = shapes.make("ds2-1000x1000", inputs)
    for measure in ("ged", "deltacon", "simrank"):
        sides = {"spark": ["--master", "local[2]"], "embedded": []}
        times = [distances(path, scratch / name, measure, *flags) for name, flags in sides.items()]
        assert stopwatch.largest_gap(*(stopwatch.pair_distances(scratch / name / "distances") for name in sides)) < 1e-5
        report(f"`{measure}`, ds2-1000x1000", "Spark local[2]", times[0], "embedded", times[1])


def memory(inputs, scratch):
    path, _ = shapes.make("ds2-1000x1000", inputs)
    for measure in ("ged", "deltacon", "simrank"):
        tight = distances(path, scratch / "run", measure, "--memory", "2g")
        stopwatch.row(f"`{measure}`, ds2-1000x1000", f"`--memory 2g`: {tight}", "", "")


def many_ids(inputs, scratch):
    edges = 5_000_000
    ends = np.random.default_rng(0).integers(edges, size=(2, edges))
    table = pa.table([np.repeat(np.arange(50), edges // 50), *ends], ["graph", "source", "target"])
    pq.write_table(table, scratch / "edges.parquet")
    tight = distances(scratch / "edges.parquet", scratch / "run", "ged", "--directed", "--memory", "200m")
    stopwatch.row("`ged`, 5 M edges over 5 M ids", f"`--memory 200m`: {tight.gigabytes:.2f} GB", "", "")


def append(inputs, scratch):
    path, _ = shapes.make("ds2-1010x500", inputs)
    for name, test in (("old", "<"), ("new", ">=")):
        pq.write_table(pq.read_table(path, filters=[("graph", test, 1000)]), scratch / f"{name}.parquet")
    distances(scratch / "old.parquet", scratch / "old", "simrank")

    def add():
        shutil.rmtree(scratch / "grown", ignore_errors=True)
        shutil.copytree(scratch / "old", scratch / "grown", copy_function=os.link)
        return stopwatch.timed(
            "graphdist", "append", scratch / "new.parquet", "--out", scratch / "grown", "--no-analysis"
        )

    whole, added = stopwatch.best_of(lambda: distances(path, scratch / "run", "simrank"), add)
    report("`simrank`, 10 graphs onto ds2-1000x500", "all anew", whole, "append", added)


def append_memory(inputs, scratch):
    """An append streams the stored embeddings, so five times as many should take no more memory."""
    path, _ = shapes.make("ds2-1010x400", inputs)
    pq.write_table(pq.read_table(path, filters=[("graph", ">=", 1000)]), scratch / "new.parquet")
    for kind in (["gsim"], ["gsim", "--neighbors", "10"], ["portrait"]):
        added = []
        for count in (200, 1000):
            pq.write_table(pq.read_table(path, filters=[("graph", "<", count)]), scratch / "old.parquet")
            distances(scratch / "old.parquet", scratch / "run", *kind)
            command = "append", scratch / "new.parquet", "--out", scratch / "run", "--no-analysis"
            timed = stopwatch.timed("graphdist", *command)
            added.append(f"onto {count:,}: {timed.seconds:.1f} s, {timed.gigabytes:.2f} GB")
        stopwatch.row(f"`{' '.join(kind)}`, 10 graphs of 400 nodes", *added, "")


def syrk(inputs, scratch):
    """The compare stage stacks, centres and checks its rows; the bare product is given them ready."""
    rows = np.random.default_rng(0).random((1000, 8, 32768), np.float32)
    stacks = [DenseStack(list(rows[:, cell]), rows.shape[2]) for cell in range(rows.shape[1])]
    flat = rows.reshape(len(rows), -1)

    with threadpool_limits(1):
        bare, stage = stopwatch.best_of(
            lambda: stopwatch.clocked(lambda: flat @ flat.T),
            lambda: stopwatch.clocked(lambda: squared_totals(stacks, Tile(len(rows)), np.arange(len(rows)))),
        )
    rates = [f"{len(rows) * rows.size / 2 / side.seconds / 1e9:.0f} G pair-elements/s" for side in (bare, stage)]
    work = "squared L2, 1,000 × 262,144, one core"
    stopwatch.row(work, f"ssyrk: {rates[0]}", f"compare stage: {rates[1]}", f"{bare.seconds / stage.seconds:.0%}")


def neighbors(inputs, scratch):
    """The compare stage of `--neighbors 10`, against the float32 products of the same pairs and nothing else."""
    count, engine = 40_000, EmbeddedEngine()
    graphs = GraphSet.in_memory(engine, [graph for _, graph in paper_set("ds2", count, 50)])
    fitted = FittedMeasure.fit(
        engine, parse_measure("deltacon"), Frame([str(node) for node in range(50)], False), graphs
    )
    graphs = graphs.with_cells(engine.persist(fitted.embed(graphs)))
    first, second = np.random.default_rng(0).random((2, 4000, fitted.cell_layout.dense_values), np.float32)
    out = first @ second.T

    def products():
        for _ in range(count**2 // 2 // out.size):
            np.matmul(first, second.T, out=out)

    def lists(some):
        return engine.collect(fitted.compare(some).neighbor_rows("deltacon", 10))

    lists(graphs.take(np.arange(4000)))
    bare, stage = stopwatch.best_of(
        lambda: stopwatch.clocked(products), lambda: stopwatch.clocked(lambda: lists(graphs))
    )
    ratio = f"{stage.seconds / bare.seconds:.2f}× as long"
    stopwatch.row("10 nearest, ds2-40000x50", f"sgemm: {bare.seconds:.1f} s", f"stage: {stage.seconds:.1f} s", ratio)


def few_edges(inputs, scratch):
    """Time and stored embeddings should follow the edges, however many nodes there are."""
    random = np.random.default_rng(0)
    for measure, graphs, edges, nodes in (("sfe", 200, 20, 1_000_000), ("deltacon", 50, 10, 4000)):
        ends = random.integers(nodes, size=(2, graphs * edges))
        table = pa.table([np.repeat(np.arange(graphs), edges), *ends], ["graph", "source", "target"])
        pq.write_table(table, scratch / "edges.parquet")
        np.savetxt(scratch / "nodes.txt", np.arange(nodes), "%d")
        arguments = scratch / "edges.parquet", scratch / "run", measure, "--nodes", scratch / "nodes.txt"
        (timed,) = stopwatch.best_of(partial(distances, *arguments))
        stored = sum(file.stat().st_size for file in (scratch / "run/_state/embeddings").rglob("*.parquet"))
        work = f"`{measure}`, {graphs} graphs of {edges} edges among {nodes:,} nodes"
        stopwatch.row(work, timed, f"{stored / 1e3:,.0f} kB of embeddings", "")


def main():
    races = {
        race.__name__: race
        for race in (syrk, neighbors, few_edges, append, append_memory, cores, memory, many_ids, spark)
    }
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--only", action="append", choices=races)
    arguments = parser.parse_args()
    stopwatch.header("work", "first", "second", "ratio")
    with stopwatch.workplace(arguments.folder) as folders:
        for name in arguments.only or races:
            races[name](*folders)


if __name__ == "__main__":
    main()
