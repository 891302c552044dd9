"""The rules for duplicates and direction, which turn one graph's rows, in any order, into a Graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import InputError
from graphdist.graphs.graph import Graph, key_ends
from graphdist.readers.edges import Direction
from graphdist.readers.options import ReadOptions

Weights = NDArray[np.float64] | None
_ROUNDING = 1e-9
_ASK = "say which it is with --directed or --undirected"


def joined_rows(parts: Sequence[tuple[NDArray[Any], Weights]]) -> tuple[NDArray[Any], Weights]:
    """Concatenate the keys and weights of one graph's parts."""
    if len(parts) == 1:
        return parts[0]
    keys = np.concatenate([keys for keys, _ in parts])
    if all(weights is None for _, weights in parts):
        return keys, None
    return keys, np.concatenate([np.ones(len(keys)) if weights is None else weights for keys, weights in parts])


def merge_rows(
    keys: NDArray[Any], weights: Weights, said: Direction, directed: bool, nodes: Sequence[Any], options: ReadOptions
) -> tuple[Graph, int]:
    """Return the graph of some rows, before the weight rules, and the number of rows that repeated a pair.

    `said` is what their file says of its direction, and `directed` is the collection's.
    """
    if said == Direction.MIXED and options.directed is None:
        raise InputError(f"some of its files say that it is directed, and some that it is not; {_ASK}")
    if weights is not None and not weights.all():
        keys, weights = keys[weights != 0], weights[weights != 0]
    both_ways = directed and said == Direction.SYMMETRIC
    pairs, values = _sorted(keys if directed and not both_ways else np.maximum(keys, _reversed(keys)), weights)
    repeats = int(np.count_nonzero(pairs[1:] == pairs[:-1]))
    if repeats:
        rule = options.rule_for_repeats
        if not directed and options.directed is None and said == Direction.LISTED:
            _refuse_doubtful_direction(*_combined(*_sorted(keys, weights), rule, nodes), nodes)
        pairs, values = _combined(pairs, values, rule, nodes)
    if both_ways:
        proper = pairs != _reversed(pairs)
        values = None if values is None else np.r_[values, values[proper]]
        pairs, values = _sorted(np.r_[pairs, _reversed(pairs[proper])], values)
    return Graph.from_keys(len(nodes), pairs, values, directed=directed), repeats


def _reversed(keys: NDArray[Any]) -> NDArray[Any]:
    half = 4 * keys.itemsize
    turned = keys << half
    turned |= keys >> half
    return turned


def _sorted(keys: NDArray[Any], weights: Weights) -> tuple[NDArray[Any], Weights]:
    if not np.count_nonzero(keys[1:] < keys[:-1]):
        return keys, weights
    if weights is None:
        return np.sort(keys), None
    if keys.itemsize == 8:
        order = np.argsort(keys)
        return keys[order], weights[order]
    # Sorting keys with their row numbers attached is several times as fast as argsort.
    tagged = np.arange(len(keys), dtype=np.uint64)
    tagged.view(np.uint32)[1::2] = keys
    tagged.sort()
    in_order, rows = key_ends(tagged)
    return in_order.copy(), weights.take(rows)


def _combined(keys: NDArray[Any], weights: Weights, rule: str | None, nodes: Sequence[Any]) -> tuple[Any, Weights]:
    """Combine the sorted rows that have equal keys into one row each."""
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    counts = np.diff(starts, append=len(keys))
    if weights is None:
        return keys[starts], counts.astype(np.float64) if rule == "sum" else None
    if rule in ("sum", "mean"):
        # A sum of three or more depends on their order, unless they are whole.
        if counts.max() > 2 and (weights != np.rint(weights)).any():
            weights = weights[np.lexsort((weights, keys))]
        with np.errstate(over="ignore"):
            totals = np.add.reduceat(weights, starts)
        if not np.isfinite(totals).all():
            raise InputError("the weights of a repeated pair add up to infinity; scale them down")
        return keys[starts], totals if rule == "sum" else totals / counts
    highest = np.maximum.reduceat(weights, starts)
    if rule is None:
        lowest = np.minimum.reduceat(weights, starts)
        if len(clashes := _unequal(lowest, highest)):
            run = clashes[0]
            raise InputError(
                f"the pair {_pair(keys[starts[run]], nodes, ', ')} is repeated with the weights {lowest[run]:.10g} and "
                f"{highest[run]:.10g}; say how to combine them with --duplicates sum, mean or max"
            )
    return keys[starts], highest


def _refuse_doubtful_direction(keys: NDArray[Any], weights: Weights, nodes: Sequence[Any]) -> None:
    """Refuse an edge list unless it has every pair one way round, or every pair both ways with one weight."""
    turned, turned_weights = _sorted(_reversed(keys), weights)
    if not np.array_equal(keys, turned):
        answered = turned[np.searchsorted(turned, keys).clip(max=len(keys) - 1)] == keys
        if len(mutual := keys[answered & (keys != _reversed(keys))]):
            raise InputError(
                f"it has {_pair(mutual[0], nodes)} in both directions but {_pair(keys[answered.argmin()], nodes)} "
                f"in one, so it may be directed; {_ASK}"
            )
    elif weights is not None and turned_weights is not None and len(clashes := _unequal(weights, turned_weights)):
        raise InputError(
            f"{_pair(keys[clashes[0]], nodes)} has another weight than its reverse, so it may be directed; {_ASK}"
        )


def _unequal(left: NDArray[np.float64], right: NDArray[np.float64]) -> NDArray[Any]:
    return np.flatnonzero(np.abs(left - right) > _ROUNDING * np.abs(left))


def _pair(key: np.unsignedinteger[Any], nodes: Sequence[Any], link: str = "→") -> str:
    return link.join(str(nodes[int(end[0])]) for end in key_ends(np.array([key])))
