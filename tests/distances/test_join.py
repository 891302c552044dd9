from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from graphdist.distances.cells import CellLayout
from graphdist.distances.embed import embed_graphs
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.join import Join
from graphdist.distances.pairs import pair_matrix
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.plan import Plan, plan_join
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure

N = 17
# One for each kernel and layout: sparse L1, sparse squares, a dense triangle, narrow rows, unit rows, wide rows.
SPECS = ["ged", "jaccard", "frobenius", "deltacon", "sfe", "simrank", "simrank:compare=euclidean"]


@pytest.fixture(autouse=True)
def kernels_for_small_work_too(monkeypatch):
    monkeypatch.setattr("graphdist.distances.join.is_small_work", lambda *_: False)


def collection(directed, count=11):
    random = np.random.default_rng(5)
    matrices = random.integers(-2, 6, (count, N, N)) * (random.random((count, N, N)) < 0.3)
    matrices[3], matrices[7] = 0, matrices[1]
    return [Graph.from_dense(matrix, directed=directed) for matrix in matrices], Frame(
        list("abcdefghijklmnopq"), directed
    )


def joined(engine, measure, frame, graphs, plan, rows_per_cell):
    held = GraphSet.in_memory(engine, graphs)
    cell_layout = replace(CellLayout.of(measure, frame, 50), rows_per_cell=rows_per_cell)
    scalars = np.array([measure.scalars(graph) for graph in graphs], float).T
    cells = embed_graphs(engine, cell_layout, held)
    return pair_matrix(engine, Join(cell_layout, held.roster, scalars, plan), cells)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("spec", SPECS)
def test_blocks_slabs_and_cells_change_nothing(spec, directed):
    measure, (graphs, frame) = parse_measure(spec), collection(directed)
    expected = distance_matrix(None, measure, frame, graphs)
    for block_size, slabs, rows_per_cell in [(11, 1, 17), (4, 1, 5), (11, 3, 2), (1, 2, 9), (3, 6, 3)]:
        found = joined(EmbeddedEngine(), measure, frame, graphs, Plan(0, 11, True, block_size, slabs), rows_per_cell)
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        assert found[1, 7] == 0
    across = joined(EmbeddedEngine(), measure, frame, graphs, Plan(7, 4, False, 3, 2), 4)
    np.testing.assert_allclose(across, expected[:7, 7:], rtol=1e-6)


@pytest.mark.parametrize("spec", ["ged", "simrank"])
def test_every_engine_joins_blocks_and_slabs(engine, spec):
    measure, (graphs, frame) = parse_measure(spec), collection(directed=True)
    found = joined(engine, measure, frame, graphs, Plan(0, 11, True, 6, 2), 5)
    np.testing.assert_allclose(found, distance_matrix(None, measure, frame, graphs), rtol=1e-6)


@pytest.mark.parametrize(("old", "new", "block_size"), [(0, 9, 2), (0, 1, 4), (7, 3, 2), (5, 0, 2), (3, 8, 8)])
def test_a_plan_covers_each_new_pair_once(old, new, block_size):
    plan, covered = Plan(old, new, True, block_size, 1), []
    for number in range(len(plan.tiles)):
        tile, members = plan.members(number)
        covered += [(a, b) for a in members[tile.first] for b in members[tile.second] if a < b]
    assert sorted(covered) == [pair for pair in combinations(range(old + new), 2) if pair[1] >= old]


def planned(graphs, n, memory):
    cell_layout = CellLayout.of(parse_measure("simrank"), Frame([""] * n, False), n)
    return plan_join(cell_layout, 0, graphs, True, cell_layout.graph_bytes, 2, memory), cell_layout


def test_few_wide_graphs_are_cut_by_nodes_and_never_copied():
    plan, cell_layout = planned(1000, 1000, 1 << 30)
    assert len(plan.tiles) == 1
    assert 1000 * cell_layout.graph_bytes / plan.slabs < 1 << 30


def test_many_narrow_graphs_are_cut_into_blocks():
    plan, _ = planned(50_000, 50, 1 << 30)
    assert plan.slabs == 1
    assert 8 * plan.block_size**2 < 1 << 30


def test_a_budget_too_small_for_two_graphs_is_refused():
    with pytest.raises(TooLargeError, match="raise --memory"):
        planned(10, 1000, 10_000)
