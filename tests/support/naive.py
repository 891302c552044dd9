"""The slow, obvious formula of each measure, on dense float64 adjacency matrices."""

from itertools import combinations

import numpy as np
import xxhash
from scipy.linalg import expm
from scipy.sparse.csgraph import connected_components

from tests.support import naive_pairs, naive_papers


def cosine(first, second):
    total = 0.0
    for x, y in zip(first, second, strict=True):
        if x.any() and y.any():
            # 1 − cos, in the form that keeps its digits when the rows nearly agree.
            total += np.sum((x / np.linalg.norm(x) - y / np.linalg.norm(y)) ** 2) / 2
        else:
            total += x.any() != y.any()
    return total


COMPARISONS = {
    "l1": lambda first, second: np.abs(first - second).sum(),
    "frobenius": lambda first, second: np.linalg.norm(first - second),
    "euclidean": lambda first, second: np.linalg.norm(first - second, axis=1).sum(),
    "cosine": cosine,
}


def deltacon(a, epsilon=None, groups=None):
    """With `groups`, node i has the id str(i)."""
    strength = a.sum(axis=1)
    epsilon = epsilon or 1 / (1 + strength.max())
    affinity = np.linalg.inv(np.eye(len(a)) + epsilon**2 * np.diag(strength) - epsilon * a)
    if groups:
        affinity = affinity @ np.eye(groups)[[xxhash.xxh64_intdigest(b"%d" % node) % groups for node in range(len(a))]]
    return np.sqrt(np.maximum(affinity, 0))


def sfe(a):
    return np.column_stack([a.sum(axis=0), a.sum(axis=1)])


def simrank(a, decay=0.8, iterations=5, balance=1.0):
    back, forth, similarity = naive_papers.row_normalised(a.T), naive_papers.row_normalised(a), np.eye(len(a))
    for _ in range(iterations):
        similarity = decay * (balance * back @ similarity @ back.T + (1 - balance) * forth @ similarity @ forth.T)
        np.fill_diagonal(similarity, 1)
    return similarity


def laplacian(a):
    both_ways = (a + a.T) / 2
    return np.diag(both_ways.sum(axis=1)) - both_ways


def normalised_laplacian(a):
    strength = (a + a.T).sum(axis=1) / 2
    scale = np.where(strength > 0, strength, np.inf) ** -0.5
    return scale[:, None] * laplacian(a) * scale


def resistance(a, bounded=True):
    resistances = np.full(a.shape, np.inf)
    count, component = connected_components(a != 0, directed=False)
    for block in (np.ix_(component == k, component == k) for k in range(count)):
        potentials = np.pad(np.linalg.inv(laplacian(a * (1 - np.eye(len(a))))[block][1:, 1:]), (1, 0))
        resistances[block] = potentials.diagonal()[:, None] + potentials.diagonal() - 2 * potentials
    return 1 - 1 / (resistances + 1) if bounded else resistances


def diffusion(a, time=1.0):
    return expm(-time * normalised_laplacian(a))


def spectral(a):
    return np.linalg.eigvalsh(normalised_laplacian(a))[None]


def netlsd(a):
    return np.exp(-np.logspace(-2, 2, 256)[:, None] * spectral(a)).sum(axis=1)[None]


def off_diagonal(a):
    return a[~np.eye(len(a), dtype=bool)]


def hamming(a, b):
    return np.sum(off_diagonal((a != 0) != (b != 0))) / max(off_diagonal(a).size, 1)


def jaccard(a, b, directed):
    a, b = (sign_stacked(np.asarray if directed else np.tril, x) for x in (a, b))
    return 1 - np.minimum(a, b).sum() / np.maximum(a, b).sum() if a.any() or b.any() else 0.0


def correlation(a, b):
    x, y = off_diagonal(a), off_diagonal(b)
    constant = [len(set(cells.tolist())) <= 1 for cells in (x, y)]
    return float(not all(constant)) if any(constant) else 1 - np.corrcoef(x, y)[0, 1]


def sign_stacked(matrix_of, a):
    return np.vstack([matrix_of(np.maximum(a, 0)), matrix_of(np.maximum(-a, 0))])


MATRICES = {
    "deltacon": deltacon,
    "sfe": sfe,
    "simrank": simrank,
    "resistance": resistance,
    "diffusion": diffusion,
    "spectral": spectral,
    "netlsd": netlsd,
    "gsim": naive_papers.gsim,
    "pagesim": naive_papers.pagesim,
    "walk-pmi": naive_papers.walk_pmi,
}
DEFAULT_COMPARISONS = {"sfe": "euclidean"} | dict.fromkeys(["simrank", "gsim", "pagesim", "walk-pmi"], "cosine")
BETWEEN_ADJACENCIES = {
    "ged": lambda a, b, _: COMPARISONS["l1"](a, b),
    "frobenius": lambda a, b, _: COMPARISONS["frobenius"](a, b),
    "hamming": lambda a, b, _: hamming(a, b),
    "jaccard": jaccard,
    "correlation": lambda a, b, _: correlation(a, b),
}


def all_pairs(items, distance):
    return np.array([[distance(first, second) for second in items] for first in items], float)


def distances(name, adjacencies, directed, compare=None, **parameters):
    """The square matrix of a measure that has a closed form."""
    if name in BETWEEN_ADJACENCIES:
        return all_pairs(adjacencies, lambda a, b: BETWEEN_ADJACENCIES[name](a, b, directed))
    if name in naive_pairs.FORMULAS:
        upper = np.zeros((len(adjacencies), len(adjacencies)))
        for first, second in combinations(range(len(adjacencies)), 2):
            upper[first, second] = naive_pairs.FORMULAS[name](adjacencies[first], adjacencies[second], **parameters)
        return upper + upper.T
    if name == "tangent":
        tangents = naive_pairs.tangents(adjacencies, **parameters)
        if compare == "frobenius":
            return all_pairs(tangents, COMPARISONS[compare])
        # Rounding lets cells that are constant but for rounding errors count as constant.
        return all_pairs([np.round(tangent, 12) for tangent in tangents], correlation)
    matrices = [sign_stacked(lambda part: MATRICES[name](part, **parameters), a) for a in adjacencies]
    return all_pairs(matrices, COMPARISONS[compare or DEFAULT_COMPARISONS.get(name, "frobenius")])
