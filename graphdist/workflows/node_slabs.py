"""Embeddings arrive graph by graph, and a test between groups needs them node by node."""

import pickle
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.explain.node_effects import PERMUTATIONS, row_products
from graphdist.analysis.explain.node_terms import Rows

_SLAB_CELLS = 1 << 23
_SPILL_AT_BYTES = 1 << 28


def slab_products(
    embeddings: Iterable[tuple[int, Rows]], graphs: int, nodes: int, row_entries: float
) -> Iterator[NDArray[np.float64]]:
    """`row_products` of consecutive slabs of nodes, with the graphs in the order of their numbers.

    Rows that do not fit in memory wait in a temporary file.
    """
    step = max(int(_SLAB_CELLS / (graphs * (row_entries + graphs + PERMUTATIONS))), 1)
    offsets: dict[int, dict[int, int]] = {start: {} for start in range(0, nodes, step)}
    with SpooledTemporaryFile(_SPILL_AT_BYTES) as spool:
        for number, parts in embeddings:
            for start, places in offsets.items():
                places[number] = spool.tell()
                pickle.dump([part[start : start + step] for part in parts], spool)
        for places in offsets.values():
            slabs = []
            for _, place in sorted(places.items()):
                spool.seek(place)
                slabs.append(pickle.load(spool))
            yield np.sum([row_products(sign_part) for sign_part in zip(*slabs, strict=True)], axis=0)
