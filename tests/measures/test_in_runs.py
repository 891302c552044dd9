"""The measures for correlation matrices and the measures of a pair, through run, append and the estimator."""

import numpy as np

import graphdist
from tests.support import naive, naive_pairs

RANDOM = np.random.default_rng(0)
SCANS = np.array([np.corrcoef(RANDOM.normal(size=(9, 12))) for _ in range(8)])
SCANS = (SCANS + SCANS.mT) / 2
SCANS = np.where(np.abs(SCANS) > 0.2, SCANS, 0) * (1 - np.eye(9))


def tangent_with_reference_of_first(count):
    whitening = naive_pairs.matrix_function(lambda values: values**-0.5, naive_pairs.reference(SCANS[:count]))
    tangents = [naive_pairs.matrix_function(np.log, whitening @ naive_pairs.definite(a) @ whitening) for a in SCANS]
    return naive.all_pairs(tangents, naive.correlation)


def test_an_append_keeps_the_reference_and_the_prepared_graphs(cli, tmp_path):
    for number, scan in enumerate(SCANS):
        folder = tmp_path / ("old" if number < 5 else "new")
        folder.mkdir(exist_ok=True)
        np.save(folder / f"scan{number}.npy", scan)
    wanted = {name: naive.distances(name, SCANS, False) for name in ("geodesic", "portrait")}
    wanted["tangent"] = tangent_with_reference_of_first(5)
    measures = [f"--measure={name}" for name in wanted]
    cli("run", tmp_path / "old", "--out", tmp_path / "run", "--no-analysis", *measures)
    cli("append", tmp_path / "new", "--out", tmp_path / "run")
    for name, distances in wanted.items():
        np.testing.assert_allclose(graphdist.open(tmp_path / "run").matrix(name), distances, 1e-5, 1e-6)


def test_the_estimator_fits_the_reference_on_the_training_graphs_alone():
    found = graphdist.GraphDistance("tangent").fit(SCANS[:5]).transform(SCANS[5:])
    np.testing.assert_allclose(found, tangent_with_reference_of_first(5)[5:, :5], rtol=1e-5)
