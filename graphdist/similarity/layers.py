"""Multilayer GSim (Bhandaru 2018, chapter 5): how much the walks on joined layers reach two layers together.

The joined graph links every two copies of a node both ways. Those links are never listed: their share of a step is the
sum over a node's copies, less its own value.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.measures.gsim.measure import GSim
from graphdist.numerics.jit import REORDER_SUMS, kernel
from graphdist.numerics.links import Links, links_of
from graphdist.numerics.pagerank import DAMPING
from graphdist.similarity.nodes import refuse_negative_weights
from graphdist.units import format_size

_COLUMNS = 32
_RELATIVE_ERROR = 1e-9


class _Joined(NamedTuple):
    """The adjacency matrix of the joined graph. Row layer·n + node links to nodes of its own layer."""

    links: Links
    coupling: float
    n: int

    def times(self, values: NDArray[Any], scales: NDArray[Any], constant: NDArray[Any]) -> NDArray[Any]:
        """Return constant + scales·A·values."""
        out = np.zeros_like(values)
        _sweep(*self.links, self.coupling, self.n, scales, constant, values, out, 0.0)
        return out

    def solve(self, scales: NDArray[Any], constant: NDArray[Any], damping: float) -> NDArray[Any]:
        """Solve x = constant + scales·A·x by Gauss-Seidel sweeps, each of which shrinks the error by `damping`."""
        values, tolerance = constant.copy(), _RELATIVE_ERROR * (1 - damping)
        while _sweep(*self.links, self.coupling, self.n, scales, constant, values, values, tolerance):
            pass
        return values

    def strengths(self) -> NDArray[Any]:
        ones = np.ones((self.links.n, 1))
        return self.times(ones, ones.ravel(), np.zeros_like(ones)).ravel()


def layer_similarity(
    measure: GSim, layers: Sequence[Graph], coupling: float = 1.0, memory: float = inf, cores: int = 1
) -> NDArray[np.float64]:
    """Compute avgInterLayerSim of every two layers: the mean GSim between the nodes of one and those of the other.

    With E the layers' indicator vectors, each term of equation 3.12 gives (RE)ᵀ·C·(RE)/n², so S is never formed.
    """
    count, n, directed = len(layers), layers[0].n, layers[0].directed
    needed = 8 * count * n * (count + 3 * cores * min(count, _COLUMNS) + 12) + 72 * sum(layer.edges for layer in layers)
    if needed > memory:
        raise TooLargeError(
            f"{count:,} layers of {n:,} nodes need about {format_size(needed)}, and there is {format_size(memory)}; "
            "give fewer layers, or more --memory"
        )
    for layer in layers:
        refuse_negative_weights(layer)
    rows = [links_of(layer) for layer in layers]
    forward = _Joined(_stacked(rows), coupling, n)
    backward = forward._replace(links=_stacked([links.reversed() for links in rows])) if directed else forward
    total = np.zeros((count, count))
    for share, ways in zip(measure.shares(directed), ((forward, backward), (backward, forward)), strict=True):
        if share:
            total += share * _term(measure, *ways, cores)
    return total / n**2


def _term(measure: GSim, joined: _Joined, reverse: _Joined, cores: int) -> NDArray[np.float64]:
    strengths = joined.strengths()
    inverse = 1 / np.where(strengths > 0, strengths, 1)
    if measure.centrality == "pagerank":
        # The visits y = 1 + damping·Wᵀy, over the strengths, solve a system of the same form as the reach.
        centrality = reverse.solve(DAMPING * inverse, inverse[:, None], DAMPING).ravel() / inverse
    else:
        centrality = strengths + reverse.strengths() if measure.centrality == "degree" else np.ones(len(strengths))
    layer_of, scales = np.arange(len(strengths)) // joined.n, measure.alpha * inverse
    reach = np.empty((len(strengths), len(strengths) // joined.n))

    def fill(first: int) -> None:
        columns = reach[:, first : first + _COLUMNS]
        values = indicators = np.equal.outer(layer_of, first + np.arange(columns.shape[1])).astype(np.float64)
        for _ in range(measure.hops or 0):
            values = joined.times(values, scales, indicators)
        columns[:] = values if measure.hops else joined.solve(scales, indicators, measure.alpha)

    with ThreadPoolExecutor(cores) as pool:
        list(pool.map(fill, range(0, reach.shape[1], _COLUMNS)))
    reach *= np.sqrt(centrality / (centrality.sum() or 1))[:, None]
    return reach.T @ reach


def _stacked(layers: Sequence[Links]) -> Links:
    degrees = np.concatenate([np.zeros(1, np.uint64), *(np.diff(links.starts) for links in layers)])
    _, ends, weights = zip(*layers, strict=True)
    return Links(np.cumsum(degrees), np.concatenate(ends), np.concatenate(weights))


@kernel(fastmath=REORDER_SUMS)
def _sweep(
    starts: Any,
    ends: Any,
    weights: Any,
    coupling: float,
    n: int,
    scales: Any,
    constant: Any,
    values: Any,
    out: Any,
    tolerance: float,
) -> bool:
    """Set out = constant + scales·A·values, and tell whether any entry grew by more than the relative tolerance.

    `out` may be `values`. The copies in earlier and in later layers are summed separately, because subtracting a
    node's own value from one total would lose the small ones.
    """
    width, moved = values.shape[1], 0
    later, earlier, pulled = np.zeros(values.shape), np.zeros((n, width)), np.empty(width)
    for row in range(len(values) - n - 1, -1, -1):
        for column in range(width):
            later[row, column] = later[row + n, column] + values[row + n, column]
    for first in range(0, len(values), n):
        layer = values[first : first + n]
        for node in range(n):
            row = first + node
            for column in range(width):
                pulled[column] = coupling * (earlier[node, column] + later[row, column])
            for link in range(starts[row], starts[row + 1]):
                end, weight = ends[link], weights[link]
                for column in range(width):
                    pulled[column] += weight * layer[end, column]
            scale = scales[row]
            for column in range(width):
                value = constant[row, column] + scale * pulled[column]
                moved += value - out[row, column] > tolerance * value
                out[row, column] = value
            for column in range(width):
                earlier[node, column] += layer[node, column]
    return moved > 0
