"""Groupings of graphs, and how well they fit. A grouping is an array of codes 0..k-1, with -1 for no group."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Codes = NDArray[Any]
type Floats = NDArray[np.float64]


def encode[Name: Hashable](names: Iterable[Name | None]) -> tuple[Codes, list[Name]]:
    """Number the names in order of first appearance, and return the codes and the name of each code."""
    seen: dict[Name, int] = {}
    codes = [-1 if name is None else seen.setdefault(name, len(seen)) for name in names]
    return np.array(codes, np.intp), list(seen)


def renumber(codes: Codes) -> Codes:
    """Number the groups again without gaps, in order of first appearance."""
    return encode(code if code >= 0 else None for code in codes.tolist())[0]


def crossed(first: Codes, second: Codes) -> Codes:
    """Group the graphs by their groups in both groupings. Every graph needs a group in each."""
    return renumber(first * (second.max() + 1) + second)


def group_sizes(codes: Codes) -> NDArray[Any]:
    return np.bincount(codes[codes >= 0])


def is_informative(codes: Codes) -> bool:
    """Tell whether there are pairs both within and between groups."""
    sizes = group_sizes(codes)
    return bool(np.count_nonzero(sizes) > 1 and sizes.max() > 1)


def sum_by_group(rows: Floats, codes: Codes) -> Floats:
    """Sum each group's rows into a column. For a distance matrix, that is each graph's total distance to each group."""
    from scipy.sparse import csr_array

    members = np.flatnonzero(codes >= 0)
    shape = (codes.max(initial=-1) + 1, len(codes))
    return (csr_array((np.ones(len(members)), (codes[members], members)), shape=shape) @ rows).T


def group_means(rows: Floats, codes: Codes) -> Floats:
    """Replace each row by the mean of its group's rows. The codes must have no gaps."""
    if not codes.any():
        return np.broadcast_to(rows.mean(axis=0), rows.shape)
    return (sum_by_group(rows, codes) / group_sizes(codes)).T[codes]


class Cohesion:
    """Each graph's mean distance to the rest of its group, and to the nearest other group."""

    def __init__(self, codes: Codes) -> None:
        self.codes = codes
        self.sizes = group_sizes(codes)
        self.own = np.zeros(len(codes))
        self.other = np.full(len(codes), np.inf)

    def add(self, sums: Floats, start: int = 0) -> Cohesion:
        """Record every graph's total distance to the groups numbered from `start` on."""
        sizes = self.sizes[start : start + sums.shape[1]]
        members = np.flatnonzero((self.codes >= start) & (self.codes < start + len(sizes)))
        columns = self.codes[members] - start
        self.own[members] = sums[members, columns] / np.maximum(sizes[columns] - 1, 1)
        means = sums / sizes
        means[members, columns] = np.inf
        np.minimum(self.other, means.min(axis=1, initial=np.inf), out=self.other)
        return self

    def silhouettes(self) -> Floats:
        """Return Rousseeuw's (b − a) / max(a, b). It is 0 for a graph alone in its group, and NaN where undefined."""
        values = np.full(len(self.codes), np.nan)
        if is_informative(self.codes):
            members = self.codes >= 0
            own, other = self.own[members], self.other[members]
            larger = np.maximum(own, other)
            defined = (self.sizes[self.codes[members]] > 1) & (larger > 0)
            values[members] = np.divide(other - own, larger, out=np.zeros(len(own)), where=defined)
        return values

    def silhouette(self) -> float | None:
        return float(np.nanmean(self.silhouettes())) if is_informative(self.codes) else None

    def medoids(self) -> NDArray[Any]:
        """Return the member of each group that is closest to the others."""
        order = np.lexsort((self.own, self.codes))
        return order[np.searchsorted(self.codes[order], np.arange(len(self.sizes)))]


def adjusted_rand_index(first: Codes, second: Codes) -> float:
    """Return Hubert and Arabie's agreement of two groupings, over the graphs that have a group in both."""
    both = (first >= 0) & (second >= 0)
    first, second = first[both], second[both]

    def pairs_within(codes: Codes) -> int:
        sizes = np.unique(codes, return_counts=True)[1]
        return int(sizes @ (sizes - 1)) // 2

    left, right = pairs_within(first), pairs_within(second)
    shared = pairs_within(first * (second.max(initial=0) + 1) + second)
    if left == right == shared:
        return 1.0
    expected = left * right / (len(first) * (len(first) - 1) // 2)
    return (shared - expected) / ((left + right) / 2 - expected)
