"""Distance matrices with known groups, for the tests of the analysis."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from graphdist.analysis.groups.mds import inner_products
from graphdist.analysis.labels.model import Model
from graphdist.analysis.labels.permanova import permanova
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.matrix.distances import Distances, Pairs


def distances_of(points, metric="euclidean"):
    return squareform(pdist(points, metric))


def blobs(count, groups, apart, seed=0, dimensions=30):
    """The matrix of Gaussian groups whose centres are `apart` along axes of their own, and each point's group."""
    random = np.random.default_rng(seed)
    codes = random.permutation(count) % groups
    centres = apart * np.eye(max(dimensions, groups))
    return distances_of(random.normal(size=(count, len(centres))) + centres[codes]), codes


def tied(count, groups, seed=0):
    """Like edit distances of tiny graphs: whole numbers, many ties and copies, and groups of unequal size."""
    random = np.random.default_rng(seed)
    codes = np.unique(random.integers(groups, size=count), return_inverse=True)[1]
    return distances_of(random.random((count, 5)) < (codes[:, None] + 1) / (groups + 1), "cityblock"), codes


def shuffled_stream(matrix, passes=None):
    """The pairs in random order, in several pieces. Each pass over them adds an item to `passes`."""
    first, second = np.random.default_rng(0).permutation(np.triu_indices(len(matrix), 1), axis=1)

    def stream():
        if passes is not None:
            passes.append(1)
        for a, b in zip(np.array_split(first, 7), np.array_split(second, 7), strict=True):
            yield Pairs(a.astype(np.int32), b.astype(np.int32), matrix[a, b])

    return Distances(len(matrix), stream)


def variable(values, name="label"):
    """Integers are the codes of groups, and floats are numbers."""
    values = np.asarray(values)
    return Variable(name, values, None if values.dtype.kind == "f" else [str(k) for k in range(values.max() + 1)])


def design_of(label, covariates=(), strata=None, subjects=None, **settings):
    strata, subjects = (None if codes is None else variable(codes, "codes") for codes in (strata, subjects))
    model = Model([variable(values, f"c{k}") for k, values in enumerate(covariates)], strata, subjects, **settings)
    return model.for_column(variable(label)).design(variable(label), np.arange(len(label)))


def permanova_of(matrix, label, **model):
    design = design_of(label, **model)
    return permanova(inner_products(matrix[np.ix_(design.rows, design.rows)]), design)
