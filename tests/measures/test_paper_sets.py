"""The learned measures on small draws of the paper's sets. scripts/reproduce has the full ones."""

import pytest
from sklearn.metrics import silhouette_score

from graphdist.distances.pairwise import distance_matrix
from graphdist.graphs.regions import paper_set
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure

LEAST = {"rolx": (0.45, 0.45, 0.90), "rolx:basis=graph": (0.3, 0.3), "deepwalk": (0.15, 0.05, 0.23)}


@pytest.mark.parametrize(("spec", "number"), [(spec, k + 1) for spec in LEAST for k in range(len(LEAST[spec]))])
def test_the_defaults_separate_the_groups(spec, number):
    labels, graphs = zip(*paper_set(f"ds{number}", 100 if spec == "rolx" else 30), strict=True)
    measure = parse_measure(spec)
    frame = Frame([str(node) for node in range(graphs[0].n)], False)
    distances = distance_matrix(None, measure, frame, graphs)
    assert silhouette_score(distances, labels, metric="precomputed") > LEAST[spec][number - 1]
