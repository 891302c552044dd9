"""Whether there are clusters at all.

The silhouette cannot say: distinct groups of noisy graphs may score 0.05, and one long cloud cut in two scores 0.55.
"""

from __future__ import annotations

import numpy as np

from graphdist.analysis.clusters import link
from graphdist.analysis.groups import Floats
from graphdist.analysis.scaling import inner_products

FEWEST_GRAPHS = 10
_CLOUDS = 39
_MOST_CLUSTERS = 20


def single_cloud_p(matrix: Floats) -> float | None:
    """How often one Gaussian cloud with the same spread along each axis falls into clusters as tight as these.

    Tightness is the share of the variance that Ward's method leaves within k clusters, at the k where it stands out most.
    """
    count = len(matrix)
    if count < FEWEST_GRAPHS or not matrix.any():
        return None
    values, vectors = np.linalg.eigh(inner_products(matrix / matrix.max()))
    real = values > 1e-10 * values[-1]
    spreads, random = np.sqrt(values[real]), np.random.default_rng(0)
    clouds = [random.standard_normal((count, len(spreads))) * spreads for _ in range(_CLOUDS)]
    most = min(_MOST_CLUSTERS, count // 2)
    looseness = np.array([_looseness(points, most) for points in [vectors[:, real] * spreads, *clouds]])
    standing_out = ((looseness.mean(axis=0) - looseness) / looseness.std(axis=0)).max(axis=1)
    return float(np.mean(standing_out >= standing_out[0]))


def _looseness(points: Floats, most: int) -> Floats:
    """The logarithm of the share of the variance within clusters, for 2 to `most` clusters."""
    products = points @ points.T
    norms = np.diag(products)
    within = np.cumsum(link(np.sqrt(np.maximum(norms + norms[:, None] - 2 * products, 0)), "ward")[:, 2] ** 2)
    return np.log(within[-most:-1] / within[-1] + 1e-12)
