"""Keys that Spark's hash partitioner sends exactly where they are wanted.

Hashing task numbers would leave about a third of the partitions empty, and `repartitionById` needs Spark 4.1.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_SPARK_SEED = 42


def partition_keys(partitions: int) -> list[int]:
    """For each partition, an integer that `repartition(partitions, key)` places there."""
    candidates = 8 * partitions
    while True:
        places = _murmur3(np.arange(candidates, dtype=np.uint32)) % partitions
        reached, first = np.unique(places, return_index=True)
        if len(reached) == partitions:
            return first.tolist()
        candidates *= 2


def _murmur3(values: NDArray[np.uint32]) -> NDArray[np.int32]:
    """MurmurHash3 of four bytes, as Spark's `hash` computes it for an int."""

    def rotate(bits: NDArray[Any], by: int) -> NDArray[Any]:
        return (bits << by) | (bits >> (32 - by))

    mixed = rotate(values * np.uint32(0xCC9E2D51), 15) * np.uint32(0x1B873593)
    state = (rotate(mixed ^ np.uint32(_SPARK_SEED), 13) * np.uint32(5) + np.uint32(0xE6546B64)) ^ np.uint32(4)
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        state = (state ^ (state >> shift)) * np.uint32(factor)
    return (state ^ (state >> 16)).view(np.int32)
