"""Dense and sparse cells give the same distances, alone and mixed, for whole tiles, listed pairs and streams."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from graphdist.distances import in_place, stream
from graphdist.distances.cells import CELLS
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.route import FittedMeasure
from graphdist.distances.rows import node_rows
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.graphs.dense import DenseGraph, compact
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import PACKED, pack
from graphdist.measures.custom_pair import custom_pair_measure
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Measure
from graphdist.measures.registry import parse_measure
from graphdist.numerics.active import NodeBlock, active_part
from tests.support import naive
from tests.support.accuracy import assert_within_rule, expected

N = 40


@dataclass(frozen=True)
class TwoSteps(Measure):
    compare: Comparison = "frobenius"
    takes_signs = True

    def form(self, frame):
        return Form(frame.n, symmetric=not frame.directed)

    def embed(self, graph, frame):
        nodes, active = active_part(graph)
        return NodeBlock(nodes, active.dense() @ active.dense())


@pytest.fixture(autouse=True)
def kernels_for_small_work_too(monkeypatch):
    monkeypatch.setattr("graphdist.distances.join.is_small_work", lambda *_: False)


def collection(directed, fills):
    """Signed graphs with loops, then a copy, an empty graph, and one whose last nodes have no edge."""
    random = np.random.default_rng(len(fills))
    matrices = [random.normal(size=(N, N)).astype(np.float32) * (random.random((N, N)) < fill) for fill in fills]
    matrices += [matrices[0], np.zeros((N, N)), np.pad(matrices[0][:-3, :-3], (0, 3))]
    matrices = [np.float64(a if directed else np.tril(a) + np.tril(a, -1).T) for a in matrices]
    graphs = [compact(Graph.from_dense(matrix, directed=directed)) for matrix in matrices]
    return matrices, graphs, Frame([str(node) for node in range(N)], directed)


MOSTLY_FULL, MOSTLY_SPARSE = [1, 0.9, 1, 0.5, 0.003, 0.05], [1, *[0.003] * 12, 0.05]
mixes = pytest.mark.parametrize("fills", [MOSTLY_FULL, MOSTLY_SPARSE], ids=["full", "sparse"])
both_ways = pytest.mark.parametrize("directed", [False, True], ids=["undirected", "directed"])


@mixes
@both_ways
@pytest.mark.parametrize("spec", ["ged", "frobenius", "hamming", "jaccard", "correlation"])
def test_adjacency_measures_mix_matrices_with_edge_lists(spec, directed, fills):
    matrices, graphs, frame = collection(directed, fills)
    assert isinstance(graphs[0], DenseGraph) and not isinstance(graphs[4], DenseGraph)
    before = graphs[0].digest()
    for engine in (None, EmbeddedEngine()):
        found = distance_matrix(engine, parse_measure(spec), frame, graphs)
        assert_within_rule(spec, found, *expected(spec, matrices, directed))
    assert DenseGraph(N, directed, graphs[0].cells).digest() == before


def check_in_place(engine, spec, directed, monkeypatch):
    monkeypatch.setattr(in_place, "_SMALLEST_BLOCK", 2)
    monkeypatch.setattr("graphdist.distances.plan.MAX_BLOCK", 4)
    matrices, graphs, frame = collection(directed, [1, 0.9, 1, 1, 1, 0.5, 0.05])
    stored = GraphSet(GraphSet.in_memory(engine, graphs).roster, engine.from_batches([pack(range(10), graphs)], PACKED))
    fitted = FittedMeasure.fit(engine, parse_measure(spec), frame, stored)
    compared = replace(fitted, cell_layout=replace(fitted.cell_layout, rows_per_cell=15)).compare(stored)
    assert isinstance(compared.join, in_place.InPlaceJoin) and len(compared.join.plan.tiles) > 1
    assert_within_rule(spec, compared.matrix(), *expected(spec, matrices, directed))


@both_ways
@pytest.mark.parametrize("spec", ["ged", "frobenius", "correlation"])
def test_full_matrices_are_compared_in_place(spec, directed, monkeypatch):
    check_in_place(EmbeddedEngine(), spec, directed, monkeypatch)


def test_every_engine_compares_in_place(engine, monkeypatch):
    check_in_place(engine, "correlation", False, monkeypatch)


@pytest.mark.parametrize(("scale", "offset"), [(1e-22, 0), (1e25, 0), (1, 20)])
def test_correlation_of_matrices_ignores_scale_and_offset(scale, offset):
    matrices, _, frame = collection(False, [1, 1, 1])
    matrices = [np.float64(np.float32(scale * (matrix + offset))) for matrix in matrices[:3]]
    graphs = [compact(Graph.from_dense(matrix, directed=False)) for matrix in matrices]
    found = distance_matrix(None, parse_measure("correlation"), frame, graphs)
    assert_within_rule("correlation", found, *expected("correlation", matrices, False))


@mixes
@both_ways
@pytest.mark.parametrize("compare", ["l1", "frobenius", "euclidean", "cosine"])
def test_a_block_on_the_nodes_with_edges_stands_for_the_whole_matrix(compare, directed, fills):
    matrices, graphs, frame = collection(directed, fills)
    measure, wanted = TwoSteps(compare), naive.all_pairs([a @ a for a in matrices], naive.COMPARISONS[compare])
    np.testing.assert_allclose(distance_matrix(EmbeddedEngine(), measure, frame, graphs), wanted, rtol=1e-5, atol=1e-5)
    for dense in (False, True):
        rows = [node_rows(measure, graph, frame, dense) for graph in graphs[4:6]]
        assert isinstance(rows[0][0], np.ndarray) == dense
        assert measure.comparator.finish(measure.node_terms(*rows).sum()) == pytest.approx(wanted[4, 5], rel=1e-5)


def few_edges(n, count, directed=True, seed=0):
    random = np.random.default_rng(seed)
    hubs = np.r_[random.choice(n - 1, 60, replace=False), n - 1]
    graphs = []
    for _ in range(count):
        ends = hubs[np.unique(np.sort(np.int64(61 * random.random((20, 2)) ** 3)), axis=0)].T
        graphs.append(Graph.from_edges(n, *ends, random.normal(size=ends.shape[1]), directed=directed))
    return graphs, hubs


@pytest.mark.parametrize("compare", ["euclidean", "l1", "cosine"])
@pytest.mark.parametrize("n", [2000, 1_000_000])
def test_sfe_follows_the_edges(n, compare):
    (graphs, hubs), engine, measure = few_edges(n, 40), EmbeddedEngine(), parse_measure(f"sfe:compare={compare}")
    held = GraphSet.in_memory(engine, graphs)
    fitted = FittedMeasure.fit(engine, measure, Frame([""] * n, True), held)
    assert engine.collect(fitted.embed(held)).nbytes < 40 * 2000
    among_hubs = [graph.sparse()[hubs][:, hubs].toarray() for graph in graphs]
    assert_within_rule(
        f"sfe:compare={compare}", fitted.compare(held).matrix(), *expected(f"sfe:compare={compare}", among_hubs, True)
    )


@both_ways
@pytest.mark.parametrize("n", [2000, 100_000])
def test_sfe_embeds_many_graphs_at_once_as_it_does_one(n, directed):
    measure, frame = parse_measure("sfe"), Frame([""] * n, directed)
    graphs = [graph.with_weights(np.abs(graph.values)) for graph in few_edges(n, 12, directed)[0]]
    for graph, entries in zip(graphs, measure.embed_each(graphs, frame), strict=True):
        assert (np.diff(np.int64(entries.keys)) > 0).all()
        np.testing.assert_allclose(entries.sparse()[:, :2].toarray(), np.column_stack(graph.strengths()[::-1]))


def test_dense_cells_of_an_earlier_version_meet_sparse_ones(monkeypatch):
    (graphs, _), engine, measure = few_edges(2000, 12), EmbeddedEngine(), parse_measure("sfe")
    frame, held = Frame([""] * 2000, True), GraphSet.in_memory(engine, graphs)
    wanted = distance_matrix(engine, measure, frame, graphs)
    for old_count in (1, 10):
        old, new = held.take(np.arange(old_count)), held.take(np.arange(old_count, 12))
        with monkeypatch.context() as earlier:
            earlier.setattr("graphdist.measures.sfe._FEWEST_NODES_TO_LIST", 10**9)
            dense = FittedMeasure.fit(engine, measure, frame, old)
            cells = engine.persist(dense.embed(old))
        fitted = FittedMeasure.restore(engine, measure, frame, held.roster).matching(dense.rows_per_cell)
        found = fitted.compare(new, old.with_cells(cells), among_new=False).matrix()
        np.testing.assert_allclose(found, wanted[old_count:, :old_count], rtol=1e-6)


def test_the_plan_follows_the_real_size_of_sparse_embeddings():
    @dataclass(frozen=True)
    class Hopeful(TwoSteps):
        def cost(self, frame, edges):
            return Cost(edges, 1000)

    stars = [Graph.from_edges(2000, np.full(100, hub), np.arange(1000, 1100), directed=False) for hub in range(64)]
    engine = EmbeddedEngine(16 << 20, cores=1)
    held = GraphSet.in_memory(engine, stars)
    join = FittedMeasure.fit(engine, Hopeful(), Frame([""] * 2000, False), held).compare(held).join
    assert join.cell_layout.entries == 100 * 101 / 2 + 1
    assert len(join.plan.tiles) * join.plan.slabs > 1


def as_pairs(rows):
    return {(int(row["graph_a"]), int(row["graph_b"])): row["distance"] for row in rows.to_pylist()}


def assert_pairs(found, whole, wanted):
    assert found.num_rows == len(wanted) and as_pairs(found).keys() == set(wanted)
    np.testing.assert_allclose([as_pairs(found)[pair] for pair in wanted], [whole[pair] for pair in wanted], 2e-5, 1e-6)


def listed_case(spec):
    if spec == "sfe":
        return few_edges(2000, 17)[0], Frame([""] * 2000, True)
    return collection(False, MOSTLY_FULL if spec in ("correlation", "jaccard") else MOSTLY_SPARSE)[1:]


@pytest.mark.parametrize("spec", ["ged", "jaccard", "correlation", "deltacon", "sfe", "simrank", "refex"])
def test_listed_pairs_are_those_of_the_whole_matrix(spec, monkeypatch):
    monkeypatch.setattr("graphdist.distances.plan._MAX_LISTED_BLOCK", 4)
    engine, measure, (graphs, frame) = EmbeddedEngine(), parse_measure(spec), listed_case(spec)
    held, count = GraphSet.in_memory(engine, graphs), len(graphs)
    fitted = FittedMeasure.fit(engine, measure, frame, held)
    whole = fitted.compare(held).matrix()
    pairs = [(later - lag, later) for later in range(count) for lag in (1, 2, 7) if later >= lag and later != 5]
    for is_new in (np.ones(count, bool), np.isin(np.arange(count), [3, count - 1]), np.zeros(count, bool)):
        new, old = held.take(np.flatnonzero(is_new)), held.take(np.flatnonzero(~is_new))
        found = engine.collect(fitted.compare(new, old, pairs=tuple(np.transpose(pairs))).pair_rows(spec))
        assert_pairs(found, whole, [pair for pair in pairs if is_new[list(pair)].any()])


def test_every_engine_compares_listed_pairs(engine):
    graphs, frame = listed_case("ged")
    held, pairs = GraphSet.in_memory(engine, graphs), [(0, 1), (1, 2), (0, 9)]
    compared = FittedMeasure.fit(engine, parse_measure("ged"), frame, held).compare(
        held, pairs=tuple(np.transpose(pairs))
    )
    assert_pairs(
        engine.collect(compared.pair_rows("")), distance_matrix(None, parse_measure("ged"), frame, graphs), pairs
    )


def check_streamed(engine, spec):
    """The old cells arrive in a random order, in several partitions, among those of graphs that were replaced."""
    measure, (graphs, frame) = parse_measure(spec), listed_case(spec)
    graphs, local = [*graphs, graphs[1], graphs[0]], EmbeddedEngine()
    count, held = len(graphs), GraphSet.in_memory(local, graphs)
    fitted = FittedMeasure.fit(local, measure, frame, held)
    fitted = replace(fitted, cell_layout=replace(fitted.cell_layout, rows_per_cell=frame.n // 4))
    whole, cells = fitted.compare(held).matrix(), local.collect(fitted.embed(held))
    shuffled = cells.take(np.random.default_rng(0).permutation(cells.num_rows)).to_batches(cells.num_rows // 3)
    stored = GraphSet(held.roster, engine.from_batches([pack(range(count), graphs)], PACKED))
    old = stored.take(np.arange(1, count - 2)).with_cells(engine.from_batches(shuffled, CELLS))
    compared = replace(fitted, engine=engine).compare(stored.take(np.arange(count - 2, count)), old)
    assert isinstance(compared.join, stream.StreamedJoin)
    found = engine.collect(compared.pair_rows(spec))
    assert_pairs(found, whole, [(a, b) for b in (count - 2, count - 1) for a in range(1, b)])
    assert as_pairs(found)[1, count - 2] == 0


@pytest.mark.parametrize("spec", ["jaccard", "correlation", "deltacon", "sfe", "simrank", "quantum-jsd", "portrait"])
def test_old_cells_that_stream_past_give_the_same_distances(spec, monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK_BYTES", 100)
    monkeypatch.setattr(stream, "MAX_BLOCK", 5)
    check_streamed(EmbeddedEngine(), spec)


def cosine_gap(first, second):
    return float(1 - (first * second).sum() / np.linalg.norm(first) / np.linalg.norm(second))


def test_a_streamed_pair_function_meets_no_empty_graph(monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK_BYTES", 100)
    engine, stack = EmbeddedEngine(), np.random.default_rng(0).integers(1, 9, (12, 5, 5)).astype(float)
    graphs = [Graph.from_dense(matrix, directed=True) for matrix in stack]
    stored = GraphSet(GraphSet.in_memory(engine, graphs).roster, engine.from_batches([pack(range(12), graphs)], PACKED))
    measure = custom_pair_measure(lambda first, second: cosine_gap(first.toarray(), second.toarray()))
    fitted = FittedMeasure.fit(engine, measure, Frame([""] * 5, True), stored)
    compared = fitted.compare(stored.take(np.arange(10, 12)), stored.take(np.arange(10)), among_new=False)
    assert isinstance(compared.join, stream.StreamedJoin)
    assert np.allclose(compared.matrix(), [[cosine_gap(new, old) for old in stack[:10]] for new in stack[10:]])


def test_every_engine_streams_old_cells(engine, monkeypatch):
    monkeypatch.setattr(stream, "_CHUNK_BYTES", 100)
    check_streamed(engine, "ged")
