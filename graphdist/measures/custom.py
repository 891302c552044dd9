"""A user's own measure, made from a function and a comparison."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from graphdist.compare.rows import unit_rows
from graphdist.errors import InputError, UsageError
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Comparison, Cost, Form, Frame, Matrix, Measure, Treatment

AS_ITS_FUNCTION = Treatment(*["as its function does"] * len(Treatment._fields))


def custom_measure(
    function: Callable[[sparse.csr_array], Any], compare: Comparison = "frobenius", *, takes_signs: bool = False
) -> Measure:
    """Make a measure from a function of the adjacency matrix.

    Parameters
    ----------
    function
        Turns an n×n SciPy CSR array into a dense or sparse matrix with a row per node, or into one number per node.
        The width must be the same for every graph, including the one with no edge. It is called from several threads.
    compare
        How two matrices are compared: "frobenius", "l1", "euclidean" or "cosine".
    takes_signs
        If false, the function gets a graph's positive edges and its negative ones separately, both as positive weights.

    Returns
    -------
    Measure
        An object that can be given wherever a measure is taken, or named with `register_measure`.

    Examples
    --------
    >>> import graphdist, networkx as nx
    >>> degrees = graphdist.custom_measure(lambda adjacency: adjacency.sum(axis=1), compare="l1")
    >>> graphdist.distance(nx.path_graph(4), nx.cycle_graph(4), degrees)
    2.0
    """
    if not callable(function):
        raise UsageError(f"a measure is made from a function of the adjacency matrix, not from {function!r}")
    return (_SignedFunction if takes_signs else _Function)(function, compare)


@dataclass(frozen=True)
class _Function(Measure):
    function: Callable[[sparse.csr_array], Any] = field(repr=False, hash=False)
    compare: Comparison = "frobenius"

    treatment = AS_ITS_FUNCTION

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or "A custom measure."

    @property
    def comparison(self) -> Comparison:
        # The shared `cosine` needs the empty graph's matrix to be a multiple of the identity, and this may be anything.
        return "frobenius" if self.compare == "cosine" else self.compare

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def form(self, frame: Frame) -> Form:
        empty = _empty_matrix(self, frame.n)
        return Form(empty.shape[1], sparse=sparse.issparse(empty))

    def cost(self, frame: Frame, edges: float) -> Cost:
        if self.form(frame).sparse:
            return Cost(frame.n + 2 * edges, 64 * (frame.n + 2 * edges))
        return super().cost(frame, edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        matrix, empty = self.matrix(graph.sparse()), _empty_matrix(self, frame.n)
        if matrix.shape != empty.shape:
            raise InputError("the measure's function gave matrices of different widths; give every graph the same")
        return matrix - empty

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        return total / 2 if self.compare == "cosine" else super().finish(total, first, second, frame)

    def matrix(self, adjacency: sparse.csr_array) -> Any:
        n, result = adjacency.shape[0], self.function(adjacency)
        is_sparse = sparse.issparse(result)
        matrix = result if is_sparse else np.asarray(result)
        if matrix.ndim not in (1, 2) or matrix.shape[0] != n or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
            raise InputError(
                f"the measure's function gave {matrix.dtype} of shape {matrix.shape}; "
                f"it must give real numbers, with a row for each of the {n:,} nodes"
            )
        matrix = (sparse.csr_array if is_sparse else np.asarray)(matrix.reshape(n, -1), dtype=np.float64)
        if not np.isfinite(matrix.data if is_sparse else matrix).all():
            raise InputError("the measure's function gave NaN or infinity; it must cope with nodes that have no edge")
        return unit_rows(matrix.copy(), empty_diagonal=0) if self.compare == "cosine" else matrix


@dataclass(frozen=True)
class _SignedFunction(_Function):
    takes_signs = True


@lru_cache(maxsize=2)
def _empty_matrix(measure: _Function, n: int) -> Any:
    return measure.matrix(sparse.csr_array((n, n)))
