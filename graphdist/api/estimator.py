"""The scikit-learn transformer."""

from collections.abc import Collection, Hashable
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from graphdist.api.loading import load, named_in_errors
from graphdist.api.options import ReadKeywords
from graphdist.api.reference import Reference
from graphdist.errors import UsageError
from graphdist.measures.measure import Measure
from graphdist.measures.registry import resolve_measure


class UnfittedError(UsageError, NotFittedError):
    """Both this package's error and the one that scikit-learn expects."""


class GraphDistance(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns graphs into their distances to the fitted graphs, for an estimator with `metric="precomputed"`.

    `fit` learns whatever the measure learns from the training graphs alone, and embeds them once. `X` is anything
    that `pairwise_distances` takes, and the parameters mean what they do there. After `fit`, `graphs_` holds the
    position, key or id of each column's graph, and `nodes_` the node ids.
    """

    def __init__(
        self,
        measure: str | Measure = "deltacon",
        *,
        directed: bool | None = None,
        nodes: Collection[Hashable] | None = None,
        weights: str = "raw",
        threshold: float | None = None,
        density: float | None = None,
        negative: str = "split",
        self_loops: str = "keep",
        missing: str = "error",
        duplicates: str | None = None,
    ) -> None:
        self.measure = measure
        self.directed = directed
        self.nodes = nodes
        self.weights = weights
        self.threshold = threshold
        self.density = density
        self.negative = negative
        self.self_loops = self_loops
        self.missing = missing
        self.duplicates = duplicates

    def fit(self, X: Any, y: Any = None) -> Self:
        reading = self.get_params(deep=False)
        measure = resolve_measure(reading.pop("measure"))
        loaded = load(X, cast(ReadKeywords, reading))
        with named_in_errors(loaded.names):
            self._reading, self._reference = cast(ReadKeywords, reading), Reference.fitted(measure, loaded)
        self.graphs_, self.nodes_ = loaded.names, list(loaded.frame.nodes)
        self._n_features_out = len(loaded.graphs)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """A row for each graph of X, and a column for each fitted graph."""
        if not hasattr(self, "graphs_"):
            raise UnfittedError("this GraphDistance has no graphs to compare with; call fit first")
        others = load(X, self._reading, self._reference.loaded)
        with named_in_errors([*self.graphs_, *others.names]):
            return self._reference.distances(others)

    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        """The square matrix of the training graphs, each pair computed once."""
        with named_in_errors(self.fit(X).graphs_):
            return self._reference.distances()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
