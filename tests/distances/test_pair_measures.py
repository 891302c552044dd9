"""Measures that need both graphs at once."""

import json
import time
from dataclasses import dataclass

import numpy as np
import pytest

import graphdist
from graphdist.distances.estimate import refusals
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.pairwise import distance_matrix
from graphdist.distances.route import FittedMeasure
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import InputError, TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures import registry
from graphdist.measures.measure import Frame
from graphdist.measures.pair_measure import PairMeasure

RANDOM = np.random.default_rng(0)
MATRICES = RANDOM.normal(size=(16, 6, 6)) * (RANDOM.random((16, 6, 6)) < 0.5)
MATRICES[3], MATRICES[4], MATRICES[5] = 0, MATRICES[0], np.abs(MATRICES[5])
GRAPHS, FRAME = [Graph.from_dense(matrix, directed=True) for matrix in MATRICES], Frame(list("abcdef"), True)


def spectral_norm_measure(takes_signs=False):
    return graphdist.custom_pair_measure(lambda a, b: np.linalg.norm((a - b).toarray(), 2), takes_signs=takes_signs)


def spectral_norms(matrices):
    return np.linalg.norm(matrices[:, None] - matrices, 2, axis=(2, 3))


SPLIT = spectral_norms(np.maximum(MATRICES, 0)) + spectral_norms(np.maximum(-MATRICES, 0))


def test_a_function_of_both_graphs_on_every_engine(engine):
    np.testing.assert_allclose(distance_matrix(engine, spectral_norm_measure(), FRAME, GRAPHS), SPLIT, rtol=1e-12)


def test_a_function_that_takes_signs_through_the_python_functions():
    measure, wanted = spectral_norm_measure(takes_signs=True), spectral_norms(MATRICES)
    np.testing.assert_allclose(graphdist.pairwise_distances(list(MATRICES), measure, directed=True), wanted)
    assert graphdist.distance(MATRICES[0], MATRICES[3], measure, directed=True) == pytest.approx(wanted[0, 3])
    estimator = graphdist.GraphDistance(measure, directed=True).fit(list(MATRICES[:9]))
    np.testing.assert_allclose(estimator.transform(list(MATRICES[9:])), wanted[9:, :9])


def test_run_append_and_nearest(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(registry._registered, "norm", spectral_norm_measure())
    paths = [tmp_path / name for name in ("old", "new")]
    for folder, numbers in zip(paths, (range(12), range(12, 16)), strict=True):
        folder.mkdir()
        for number in numbers:
            np.save(folder / f"g{number}.npy", MATRICES[number])
    cli("run", paths[0], "--out", out := tmp_path / "out", "--measure", "norm", "--directed")
    found = json.loads(cli("nearest", out, paths[1] / "g12.npy", "--json").out)["neighbors"]
    np.testing.assert_allclose([each["distance"] for each in found], np.sort(SPLIT[12, :12])[:10])
    cli("append", paths[1], "--out", out)
    np.testing.assert_allclose(graphdist.open(out).matrix(), SPLIT)


def test_listed_pairs_and_neighbors():
    engine = EmbeddedEngine()
    held = GraphSet.in_memory(engine, GRAPHS)
    fitted, earlier = FittedMeasure.fit(engine, spectral_norm_measure(), FRAME, held), np.arange(15)
    rows = engine.collect(fitted.compare(held, pairs=(earlier, earlier + 1)).pair_rows(""))
    np.testing.assert_allclose(np.sort(rows["distance"]), np.sort(SPLIT.diagonal(1)))
    lists = engine.collect(fitted.compare(held).neighbor_rows("", 2))
    np.testing.assert_allclose(lists["distance"], np.sort(SPLIT)[:, 1:3].ravel())


@pytest.mark.parametrize("result", [np.nan, np.inf, -1.0, None, np.ones(2), 1j])
def test_a_result_that_is_no_distance_is_refused(result):
    with pytest.raises(InputError, match="one finite number"):
        distance_matrix(None, graphdist.custom_pair_measure(lambda a, b: result), FRAME, GRAPHS[:2])


def test_hopeless_work_is_refused_from_the_measures_estimate():
    @dataclass(frozen=True)
    class Slow(PairMeasure):
        def pair_seconds(self, frame, edges):
            return 7200.0

    engine, edges = EmbeddedEngine(cores=2), np.full(16, 10)
    with pytest.raises(TooLargeError, match=r"120 pairs would take about 5\.0 days on 2 cores"):
        distance_matrix(engine, Slow(), FRAME, GRAPHS)
    assert "5.0 days" in refusals(engine, {"slow": Slow()}, FRAME, edges, 16, None, 1e9)["slow"]
    assert not refusals(engine, {"slow": Slow()}, FRAME, edges, 1, None, 1e9)


def test_hopeless_work_is_refused_from_the_time_of_one_pair():
    measure = graphdist.custom_pair_measure(lambda a, b: time.sleep(0.05) or 1.0)
    with pytest.raises(TooLargeError, match="days on 1 cores"):
        distance_matrix(EmbeddedEngine(cores=1), measure, FRAME, GRAPHS * 200)
