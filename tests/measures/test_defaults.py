import numpy as np
import pytest

from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.ingest.collection import ingest
from graphdist.measures.defaults import suited_measures
from graphdist.readers.options import ReadOptions

RANDOM = np.random.default_rng(0)
SCANS = np.array([np.corrcoef(RANDOM.normal(size=(12, 30))) for _ in range(5)])
SCANS = (SCANS + SCANS.mT) / 2
CASES = {
    "correlations": (SCANS, True),
    "absolute correlations": (np.abs(SCANS), True),
    "one failed scan": (SCANS * (np.arange(5) > 0)[:, None, None], True),
    "a large diagonal": (SCANS + 3 * np.eye(12), True),
    "covariances": (9 * SCANS, False),
    "thresholded": (SCANS * (SCANS > 0.1), False),
    "directed": (SCANS * (1 - np.tri(12) / 2), False),
    "nearly complete and unweighted": (1.0 * (np.abs(SCANS) > 0.015), False),
    "two distinct graphs": (SCANS[[0, 1, 0, 1, 1]], False),
}


@pytest.mark.parametrize("case", CASES)
def test_tangent_is_added_for_correlation_matrices_alone(case, tmp_path):
    stack, added = CASES[case]
    np.save(tmp_path / "scans.npy", stack)
    collection = ingest(EmbeddedEngine(), [str(tmp_path / "scans.npy")], ReadOptions())
    found = suited_measures(collection.graphs, len(collection.nodes), collection.directed)
    assert list(found) == (["tangent"] if added else [])
