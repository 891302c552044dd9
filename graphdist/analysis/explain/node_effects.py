"""Tests every node: how much of the variance of its row in the embeddings a label explains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.explain.permuted import PermutedDesign, corrected_p
from graphdist.analysis.explain.slabs import ItemSlab
from graphdist.analysis.labels.design import ROUNDING, explained_squares
from graphdist.analysis.labels.permanova import quadratic_forms

# The bytes that a slab's test takes for each node and permutation.
BYTES_PER_STATISTIC = 16
# Rounding must not be magnified into an effect, so a node whose statistic varies by less than this counts as constant.
_LEAST_SPREAD = 50 * ROUNDING


class NodeTests(NamedTuple):
    """The nodes of one slab. `largest` is their highest standardized statistic under each permutation."""

    nodes: NDArray[Any]
    effect: Floats
    statistic: Floats
    largest: Floats


def node_tests(permuted: PermutedDesign, slab: ItemSlab) -> NodeTests:
    """Test a slab's nodes. Each is standardized by its own permutations, or those with few edges would set the bar."""
    nodes, owners = np.unique(slab.items, return_inverse=True)
    explained, total = np.zeros((len(permuted.contrasts), len(nodes))), np.zeros(len(nodes))
    graphs, width = slab.values.shape[0], len(owners) // len(nodes)
    # With few graphs, the inner products of a node's long rows are much smaller than the rows.
    by_products = isinstance(slab.values, np.ndarray) and 2 * graphs < width
    for columns in permuted.prepared(slab.values, width if by_products else None):
        own, starts = np.unique(owners[columns.places], return_index=True)
        total[own] += np.add.reduceat(columns.total, starts)
        if by_products:
            explained[:, own[0]] = quadratic_forms(columns.values @ columns.values.T, permuted.contrasts)
        else:
            explained[:, own] += np.add.reduceat(explained_squares(permuted.contrasts, columns.values), starts, axis=1)
    explained /= np.where(total > 0, total, np.inf)
    effect = np.clip(explained[0].round(7), 0, 1)
    mean, spread = explained.mean(axis=0), explained.std(axis=0)
    explained -= mean
    explained /= np.where(spread > _LEAST_SPREAD * np.maximum(mean, 1e-7), spread, np.inf)
    return NodeTests(nodes, effect, explained[0].copy(), explained.max(axis=1))


def node_effects(slabs: Sequence[NodeTests], count: int) -> tuple[Floats, Floats]:
    """Return the partial R² of each of `count` nodes, and its p corrected for all nodes."""
    effect, p = np.zeros(count), np.ones(count)
    for slab in slabs:
        effect[slab.nodes] = slab.effect
    if slabs:
        nodes, _, statistic, _ = (np.concatenate(parts) for parts in zip(*slabs, strict=True))
        p[nodes] = corrected_p(statistic, np.max([slab.largest for slab in slabs], axis=0))
    return effect, p
