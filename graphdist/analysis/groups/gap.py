"""The gap statistic, which tells whether there are clusters at all.

The silhouette cannot say: distinct groups of noisy graphs may score 0.05, and one long cloud cut in two scores 0.55.
"""

import numpy as np

from graphdist.analysis.codes import Floats
from graphdist.analysis.groups.clusters import link
from graphdist.analysis.groups.mds import inner_products

# Random graphs from one model are not quite Gaussian, and reach about 1.1.
CLEAR_GAP = 1.15
_FEWEST_GRAPHS = 12
_CLOUDS = 12
_MOST_CLUSTERS = 20


def cluster_gap(matrix: Floats) -> float | None:
    """Return how many times tighter the clusters are than those of a Gaussian cloud with the same principal variances.

    Tightness is the variance between Ward's k clusters over that within them. The clouds' is taken two standard
    deviations above their mean, and k is the one with the widest gap, after Tibshirani, Walther and Hastie (2001).
    """
    count = len(matrix)
    if count < _FEWEST_GRAPHS or not matrix.any():
        return None
    values, vectors = np.linalg.eigh(inner_products(matrix / matrix.max()))
    real = values > 1e-10 * values[-1]
    spreads, random = np.sqrt(values[real]), np.random.default_rng(0)
    noises = (random.standard_normal((count, len(spreads))) for _ in range(_CLOUDS))
    clouds = np.array([_log_tightness(np.linalg.qr(noise - noise.mean(axis=0)).Q * spreads) for noise in noises])
    gaps = _log_tightness(vectors[:, real] * spreads) - clouds.mean(axis=0) - 2 * clouds.std(axis=0)
    return float(np.exp(gaps.max()))


def _log_tightness(points: Floats) -> Floats:
    """Return the log tightness for each k down to 2. A merge's squared height is the variance that it adds."""
    products = points @ points.T
    norms = np.diag(products)
    within = np.cumsum(link(np.sqrt(np.maximum(norms + norms[:, None] - 2 * products, 0)), "ward")[:, 2] ** 2)
    share = within[-min(_MOST_CLUSTERS, len(points) // 2) : -1] / within[-1]
    return np.log((1 - share) / np.maximum(share, 1e-6))
