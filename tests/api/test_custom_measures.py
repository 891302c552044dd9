from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import graphdist
from graphdist import InputError, UsageError, custom_measure, pairwise_distances, register_measure
from graphdist.measures import registry
from graphdist.measures.measure import Comparison, Form, Frame, Matrix, Measure, Treatment
from graphdist.measures.simrank import SimRank
from tests.support import naive

FUNCTIONS = {
    "sparse": lambda a: a @ a,
    "sparse, not zero when empty": lambda a: a + 2 * sparse.eye_array(a.shape[0]),
    "narrow": lambda a: np.column_stack([a.sum(axis=0), np.arange(a.shape[0]), a.diagonal()]),
    "one number a node": lambda a: a.sum(axis=1),
}


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    monkeypatch.setattr(registry, "_registered", {})


def expected(function, compare, matrices, takes_signs=False):
    def matrix_of(a):
        result = function(sparse.csr_array(a))
        return (result.toarray() if sparse.issparse(result) else result).reshape(len(a), -1)

    rows = [matrix_of(a) if takes_signs else naive.sign_stacked(matrix_of, a) for a in matrices]
    return naive.all_pairs(rows, naive.COMPARISONS[compare])


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("compare", naive.COMPARISONS)
@pytest.mark.parametrize("takes_signs", [False, True])
def test_a_function_and_a_comparison(matrices, name, compare, takes_signs):
    graphs = [*matrices[:2], matrices[2] - matrices[3], np.zeros((10, 10))]
    found = pairwise_distances(graphs, custom_measure(FUNCTIONS[name], compare, takes_signs=takes_signs))
    assert_allclose(found, expected(FUNCTIONS[name], compare, graphs, takes_signs), rtol=1e-5, atol=1e-6)


def test_a_registered_name_is_a_spec(matrices):
    register_measure("two-hop", custom_measure(FUNCTIONS["sparse"]))
    found = pairwise_distances(matrices, "two-hop:compare=l1")
    assert_allclose(found, expected(FUNCTIONS["sparse"], "l1", matrices), rtol=1e-5)
    with pytest.raises(UsageError, match="built-in"):
        register_measure("ged", custom_measure(FUNCTIONS["sparse"]))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda a: a.sum(), "a row for each of the 10 nodes"),
        (lambda a: None, "real numbers"),
        (lambda a: np.where(a.sum(axis=1) > 0, 1, np.nan), "NaN"),
        (lambda a: np.ones((10, 1 + a.nnz)), "different widths"),
    ],
)
def test_a_bad_matrix_is_refused(matrices, function, message):
    with pytest.raises(InputError, match=message):
        pairwise_distances(matrices, custom_measure(function))


def test_an_entry_point_runs_from_the_command_line(plugin, matrices, edge_table, tmp_path, cli):
    edge_table.to_parquet(tmp_path / "edges.parquet", index=False)
    cli("run", tmp_path / "edges.parquet", "--out", tmp_path / "run", "--measure", "two-hop", "--no-analysis")
    found = graphdist.open(tmp_path / "run").matrix("two-hop")
    assert_allclose(found, expected(FUNCTIONS["sparse"], "frobenius", matrices), rtol=1e-5)


def test_entry_points_are_described_or_refused(plugin, cli):
    assert "Paths of two steps." in cli("measures", "two-hop").out
    assert "custom_measure" in cli("measures", "bare", code=2).err
    assert "cannot load the measure lost" in cli("measures", "lost", code=2).err


@pytest.mark.parametrize("wrong", [{"decay": 5}, {"iterations": 0}, {"compare": "cosin"}, {"decay": "0.5"}])
def test_a_measure_checks_its_parameters_when_it_is_built(wrong):
    with pytest.raises(UsageError, match=f"parameter {next(iter(wrong))}"):
        SimRank(**wrong)
    assert SimRank(decay=np.float32(0.5), iterations=np.int64(2)).decay == 0.5


def test_a_subclass_may_name_its_comparison_in_a_property():
    @dataclass(frozen=True)
    class Powers(Measure):
        steps: int = 2
        treatment = Treatment(direction="kept", weights="multiplied", loops="kept", disconnected="no effect")

        @property
        def comparison(self) -> Comparison:
            return "l1"

        def form(self, frame: Frame) -> Form:
            return Form(frame.n, symmetric=not frame.directed)

        def embed(self, graph, frame: Frame) -> Matrix:
            return np.linalg.matrix_power(graph.dense(), self.steps)

    first, second = 1 - np.eye(4), np.eye(4)[::-1]
    wanted = np.abs(first @ first @ first - second).sum()
    assert graphdist.distance(first, second, Powers(steps=3)) == wanted
