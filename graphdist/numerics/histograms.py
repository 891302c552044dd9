"""Comparing one sparse histogram with many. Each is its rising keys, and a whole-number count for each key."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def shared_keys(keys: NDArray[Any], others: Sequence[NDArray[Any]]) -> tuple[NDArray[np.intp], ...]:
    """Find the keys that the others share with `keys`.

    Return, for each match, which other has it, its place in `keys`, and its place among all the others' keys in a row.
    """
    joined = np.concatenate(others)
    places = np.searchsorted(keys, joined)
    matches = np.flatnonzero(keys.take(places, mode="clip") == joined) if len(keys) else places[:0]
    return np.repeat(np.arange(len(others)), list(map(len, others)))[matches], places[matches], matches


def jensen_shannon(one: Sequence[NDArray[Any]], others: Sequence[Sequence[NDArray[Any]]]) -> NDArray[np.float64]:
    """Return the Jensen-Shannon divergence in bits between one histogram and each of the others. None is empty."""
    other_keys, other_counts = zip(*others, strict=True)
    owners, places, matches = shared_keys(one[0], other_keys)
    joined, starts = np.concatenate(other_counts), np.cumsum([0, *map(len, other_counts[:-1])])
    first, second = one[1][places], joined[matches]
    total, totals = one[1].sum(), np.add.reduceat(joined, starts)

    def summed(values: NDArray[Any]) -> NDArray[Any]:
        return np.bincount(owners, values, len(others))

    p, q = first / total, second / totals[owners]
    shared = summed(p * np.log2(2 * p / (p + q)) + q * np.log2(2 * q / (p + q)))
    # A key that only one side has adds its probability. Counts subtract exactly, so equal histograms are at exactly 0.
    return np.clip((shared + (total - summed(first)) / total + (totals - summed(second)) / totals) / 2, 0, 1)
