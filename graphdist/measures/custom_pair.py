"""A user's own measure, made from a function of both graphs at once."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from graphdist.errors import InputError, UsageError
from graphdist.graphs.graph import Graph
from graphdist.measures.custom import AS_ITS_FUNCTION
from graphdist.measures.measure import Cost, Frame, Measure
from graphdist.measures.pair_measure import PairMeasure, Prepared


def custom_pair_measure(function: Callable[[csr_array, csr_array], float], *, takes_signs: bool = False) -> Measure:
    """Make a measure from a function of two adjacency matrices.

    The function is called once for each pair, so `custom_measure` is far quicker wherever it can express the distance.

    Parameters
    ----------
    function
        Turns two n×n SciPy CSR arrays, which may have no entry, into a distance. It must be symmetric, as each pair is
        computed one way round, and copies are at 0 without a call. It is called from several threads.
    takes_signs
        If false, the distance is the function of the graphs' positive edges plus that of their negative ones, which it
        gets as positive weights.

    Returns
    -------
    Measure
        An object that can be given wherever a measure is taken, or named with `register_measure`.

    Examples
    --------
    >>> import graphdist, networkx as nx
    >>> largest_change = graphdist.custom_pair_measure(lambda first, second: abs(first - second).max())
    >>> graphdist.distance(nx.path_graph(4), nx.cycle_graph(4), largest_change)
    1.0
    """
    if not callable(function):
        raise UsageError(f"a pair measure is made from a function of two adjacency matrices, not from {function!r}")
    return (_SignedPairFunction if takes_signs else _PairFunction)(function)


@dataclass(frozen=True)
class _PairFunction(PairMeasure):
    function: Callable[[csr_array, csr_array], float] = field(repr=False, hash=False)

    treatment = AS_ITS_FUNCTION
    alternative = "custom_measure, which handles each graph only once"

    @property
    def description(self) -> str:
        return inspect.getdoc(self.function) or "A custom measure."

    @property
    def survives_new_nodes(self) -> bool:
        return False

    def cost(self, frame: Frame, edges: float) -> Cost:
        return Cost(frame.n + 3 * edges, 128 * (frame.n + edges))

    def prepare(self, graph: Graph, frame: Frame) -> Prepared:
        matrix = graph.sparse()
        return matrix.data, matrix.indices, matrix.indptr

    def distances_to(self, one: Prepared, others: Sequence[Prepared], frame: Frame) -> NDArray[np.float64]:
        def matrix(arrays: Any) -> csr_array:
            return csr_array(arrays, shape=(frame.n, frame.n), copy=True)  # the function may change its arguments

        return np.array([_checked(self.function(matrix(one), matrix(other))) for other in others])


@dataclass(frozen=True)
class _SignedPairFunction(_PairFunction):
    takes_signs = True


def _checked(result: Any) -> float:
    distance = result.item() if isinstance(result, np.ndarray | np.generic) and result.size == 1 else result
    if not isinstance(distance, Real) or not 0 <= float(distance) < inf:
        shown = repr(distance) if isinstance(distance, Real) else f"a {type(distance).__name__}"
        raise InputError(f"the measure's function gave {shown}; it must give one finite number, which is 0 or more")
    return float(distance)
