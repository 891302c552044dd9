import pickle

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from graphdist import GraphDistance, GraphdistError, InputError, custom_measure, pairwise_distances
from graphdist.measures.registry import BUILT_IN, parse_measure
from tests.support import naive


def two_kinds():
    halves = [nx.planted_partition_graph(2, 10, 0.8, 0.05, seed) for seed in range(6)]
    return halves + [nx.planted_partition_graph(4, 5, 0.9, 0.05, seed) for seed in range(6)], [0] * 6 + [1] * 6


def classifier(measure="deltacon"):
    return make_pipeline(GraphDistance(measure), KNeighborsClassifier(1, metric="precomputed"))


@pytest.mark.parametrize("spec", ["deltacon", "ged", "jaccard", "correlation", "simrank"])
def test_transform_gives_distances_to_the_fitted_graphs(matrices, spec):
    matrices[3] = -matrices[3]
    whole, estimator = naive.distances(spec, matrices, False), GraphDistance(spec)
    assert_allclose(estimator.fit_transform(matrices[:3]), whole[:3, :3], rtol=1e-5, atol=1e-12)
    restored = pickle.loads(pickle.dumps(estimator))
    assert_allclose(restored.transform(matrices[1:]), whole[1:, :3], rtol=1e-5, atol=1e-12)
    assert len(estimator.get_feature_names_out()) == 3


def test_cross_validation_and_search():
    graphs, labels = two_kinds()
    assert cross_val_score(classifier(), graphs, labels, cv=3, error_score="raise").tolist() == [1, 1, 1]
    grid = {"graphdistance__measure": ["simrank", custom_measure(lambda a: np.ones(a.shape[0]))]}
    search = GridSearchCV(classifier(), grid, cv=2, error_score="raise")
    search.fit(np.stack([nx.to_numpy_array(graph) for graph in graphs]), labels)
    informed, blind = search.cv_results_["mean_test_score"]
    assert informed > 0.9 and blind == 0.5


def test_only_the_training_graphs_are_learned_from():
    graphs, _ = two_kinds()
    estimator = GraphDistance("refex").fit(graphs[:4])
    together = estimator.transform(graphs)
    assert_allclose(together[:4], pairwise_distances(graphs[:4], "refex"), rtol=1e-5)
    assert_allclose(together[-1:], estimator.transform(graphs[-1:]), rtol=1e-5)
    assert not np.allclose(together, pairwise_distances(graphs, "refex")[:, :4], rtol=1e-2)


def test_fitted_graphs_are_embedded_once(matrices):
    calls = []
    estimator = GraphDistance(custom_measure(lambda a: calls.append(a.nnz) or a.toarray()))
    estimator.fit_transform(matrices[:4])
    estimator.transform(matrices[4:])
    assert np.count_nonzero(calls) == 5


@pytest.mark.parametrize("spec", BUILT_IN)
def test_new_nodes_are_taken_or_refused(spec):
    fitted, grown = [nx.path_graph(6), nx.wheel_graph(6)], nx.cycle_graph(9)
    wanted = GraphDistance(spec, nodes=range(9)).fit(fitted).transform([grown])
    estimator = GraphDistance(spec).fit(fitted)
    if parse_measure(spec).survives_new_nodes:
        assert_allclose(estimator.transform([grown]), wanted, rtol=1e-5)
    else:
        with pytest.raises(InputError, match=r"node 6 .* nodes="):
            estimator.transform([grown])


def test_direction_is_fixed_by_the_fit():
    assert GraphDistance("ged").fit([nx.DiGraph([(0, 1)])]).transform([nx.Graph([(0, 1)])]).tolist() == [[1]]
    with pytest.raises(InputError, match="directed=True"):
        GraphDistance("ged").fit([nx.Graph([(0, 1)])]).transform([nx.DiGraph([(0, 1)])])


def test_transform_before_fit(matrices):
    with pytest.raises(NotFittedError) as raised:
        GraphDistance().transform(matrices)
    assert isinstance(raised.value, GraphdistError)
