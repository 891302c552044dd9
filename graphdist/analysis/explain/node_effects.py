"""At which nodes two groups of graphs differ."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PERMUTATIONS = 999
# Relative differences below this are rounding.
_ROUNDING = 1e-9


class NodeEffects(NamedTuple):
    effect: NDArray[np.float64]  # R²: the share of the variance of a node's row that lies between the groups
    p: NDArray[np.float64]  # corrected for all nodes


def node_effects(products: Iterable[NDArray[np.float64]], in_first: NDArray[np.bool_]) -> NodeEffects:
    """Test every node, given `row_products` of consecutive slabs of nodes and the graphs of the first group.

    The p is Westfall and Young's: the share of shuffles of the groups in which any node at all stands out as much.
    Each node is first standardised by its own shuffles, or the nodes with few edges would set the bar for all.
    """
    random = np.random.default_rng(0)
    shuffled = random.permuted(np.tile(in_first, (PERMUTATIONS, 1)), axis=1)
    contrasts = np.vstack([in_first, shuffled]).T - in_first.mean()
    contrasts /= np.linalg.norm(contrasts[:, 0])
    effects, observed, largest = [], [], np.zeros(PERMUTATIONS + 1)
    for gram in products:
        squares = np.trace(gram, axis1=1, axis2=2)
        total = squares - gram.sum(axis=(1, 2)) / len(in_first)
        projected = (gram.reshape(-1, len(in_first)) @ contrasts).reshape(len(gram), *contrasts.shape)
        between = np.einsum("ngp,gp->np", projected, contrasts)
        explained = np.clip(between / np.where(total > _ROUNDING * squares, total, np.inf)[:, None], 0, 1)
        spread = explained.std(axis=1, keepdims=True)
        standard = (explained - explained.mean(axis=1, keepdims=True)) / np.where(spread > _ROUNDING, spread, np.inf)
        effects.append(explained[:, 0].copy())
        observed.append(standard[:, 0].copy())
        np.maximum(largest, standard.max(axis=0), out=largest)
    below = np.searchsorted(np.sort(largest), np.concatenate(observed) - _ROUNDING)
    return NodeEffects(np.concatenate(effects), (len(largest) - below) / len(largest))


def row_products(slabs: Sequence[NDArray[Any] | csr_array]) -> NDArray[np.float64]:
    """For each node of a slab, the inner products of its rows in every two graphs, about some origin."""
    if all(isinstance(slab, np.ndarray) for slab in slabs):
        rows = np.stack(slabs, axis=1, dtype=np.float64)
        rows -= rows.mean(axis=1, keepdims=True)
        return rows @ rows.swapaxes(1, 2)

    from scipy.sparse import csr_array, vstack

    graphs, (nodes, width) = len(slabs), slabs[0].shape
    entries = vstack([csr_array(slab) for slab in slabs], dtype=np.float64).tocoo()
    graph, node = np.divmod(entries.row.astype(np.int64), nodes)
    # With columns of its own for each node, the one product is block diagonal.
    cells, columns = np.unique(node * width + entries.col, return_inverse=True)
    apart = csr_array((entries.data, (node * graphs + graph, columns)), shape=(nodes * graphs, len(cells)))
    blocks = (apart @ apart.T).tocoo()
    products = np.zeros((nodes * graphs, graphs))
    products[blocks.row, blocks.col % graphs] = blocks.data
    return products.reshape(nodes, graphs, graphs)
