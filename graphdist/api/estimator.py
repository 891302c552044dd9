"""The scikit-learn transformer."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from graphdist.api.loading import load
from graphdist.api.matrices import refuse_matrix_past_memory
from graphdist.api.options import ReadKeywords, keyword_errors
from graphdist.distances.cells import CELLS
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.join import graph_bytes
from graphdist.distances.route import FittedMeasure
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import InputError, UsageError
from graphdist.measures.measure import Measure
from graphdist.measures.registry import resolve_measure


class UnfittedError(UsageError, NotFittedError):
    """Both this package's error and the one that scikit-learn expects."""


class GraphDistance(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Turns graphs into their distances to the fitted graphs, for an estimator with `metric="precomputed"`.

    `fit` learns whatever the measure learns from the training graphs alone, and embeds them once. `X` is anything
    that `pairwise_distances` takes.

    Parameters
    ----------
    measure, directed, nodes, weights, threshold, density, negative, self_loops, missing, duplicates
        As in `pairwise_distances`.

    Attributes
    ----------
    graphs_ : list
        The position, key or id of each fitted graph, which is one column of the result.
    nodes_ : list of str
        The node ids.

    Examples
    --------
    >>> import graphdist, networkx as nx
    >>> transformer = graphdist.GraphDistance("ged").fit([nx.path_graph(4), nx.complete_graph(4)])
    >>> transformer.transform([nx.cycle_graph(4)])
    array([[2., 4.]])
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

    @keyword_errors
    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the measure to the graphs of X and embed them. `y` is ignored."""
        reading = self.get_params(deep=False)
        measure = resolve_measure(reading.pop("measure"))
        loaded = load(X, cast(ReadKeywords, reading))
        engine = EmbeddedEngine()
        graphs = GraphSet.in_memory(engine, loaded.graphs, loaded.names)
        fitted = FittedMeasure.fit(engine, measure, loaded.frame, graphs)
        # Embeddings that are quick to make again, or too large to keep, are made anew by each transform.
        size = len(loaded.graphs) * graph_bytes(fitted.cell_layout, graphs.roster)
        keep = measure.worth_storing and size <= engine.driver_memory
        self._cells = engine.collect(fitted.embed(graphs)) if keep else None
        self._reading, self._loaded, self._cell_layout = cast(ReadKeywords, reading), loaded, fitted.cell_layout
        self.graphs_, self.nodes_ = loaded.names, list(loaded.frame.nodes)
        self._n_features_out = len(loaded.graphs)
        return self

    @keyword_errors
    def transform(self, X: Any) -> NDArray[np.float64]:
        """Return the distances, with a row for each graph of X and a column for each fitted graph."""
        if not hasattr(self, "graphs_"):
            raise UnfittedError("this GraphDistance has no graphs to compare with; call fit first")
        others = load(X, self._reading, self._loaded)
        if others.frame.n > len(self.nodes_) and not self._cell_layout.measure.survives_new_nodes:
            raise InputError(
                f"node {others.frame.nodes[len(self.nodes_)]} is in none of the fitted graphs, and a new node would "
                "change every distance under this measure; list all nodes in nodes="
            )
        refuse_matrix_past_memory(len(others.graphs), len(self.graphs_))
        fitted, old = self._restored(others.frame.nodes)
        new = GraphSet.in_memory(fitted.engine, others.graphs, others.names, first_number=len(self.graphs_))
        return fitted.compare(new, old, among_new=False).matrix()

    @keyword_errors
    def fit_transform(self, X: Any, y: Any = None) -> NDArray[np.float64]:
        """Fit, and return the square matrix of the training graphs, computing each pair once."""
        self.fit(X)
        refuse_matrix_past_memory(len(self.graphs_), len(self.graphs_))
        fitted, graphs = self._restored(self.nodes_)
        return fitted.compare(graphs).matrix()

    def _restored(self, nodes: Sequence[str]) -> tuple[FittedMeasure, GraphSet]:
        """Return the fitted measure on these nodes, and the training graphs with any embeddings that still serve."""
        engine, layout = EmbeddedEngine(), self._cell_layout
        graphs = GraphSet.in_memory(engine, self._loaded.graphs, self.graphs_)
        fitted = FittedMeasure.restore(engine, layout.measure, replace(layout.frame, nodes=nodes), graphs.roster)
        if self._cells is not None and (matching := fitted.matching(layout.rows_per_cell)):
            return matching, graphs.with_cells(engine.from_batches(self._cells.to_batches(), CELLS))
        return fitted, graphs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
