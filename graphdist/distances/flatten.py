"""Turns what a measure makes of a graph into a flat embedding, dense or sparse according to its fill."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from graphdist.distances.cells import DENSE_FILL, NO_KEYS, NO_VALUES, CellLayout, FlatEmbedding
from graphdist.distances.pair_slab import encode_prepared
from graphdist.distances.rows import as_dense, block_columns, relative, sign_parts
from graphdist.errors import InputError, TooLargeError
from graphdist.graphs.cells import diagonal_places
from graphdist.graphs.dense import DenseGraph
from graphdist.graphs.graph import Graph, key_ends
from graphdist.measures.measure import Matrix
from graphdist.measures.pair_measure import PairMeasure
from graphdist.numerics.active import NodeBlock
from graphdist.numerics.standard import StandardGraph

_LARGEST_VALUE = 1e30  # sums of these still fit float32


def flat_embeddings(
    layout: CellLayout, graphs: Iterable[tuple[int, Graph]], name_of: Callable[[int], str]
) -> Iterator[FlatEmbedding]:
    """Embed some numbered graphs. An error names the graph that caused it."""
    measure = layout.measure
    parts = [(number, sign, part) for number, graph in graphs for sign, part in sign_parts(measure, graph)]
    inputs = [part for *_, part in parts]
    if isinstance(measure, PairMeasure):
        encoded = map(encode_prepared, measure.prepare_each(inputs, layout.frame))
        flat: Iterator[Any] = ((1, NO_KEYS, content, np.array([0, len(content)])) for content in encoded)
    else:
        matrices = measure.embed_each(inputs, layout.frame)
        flat = (_flattened(layout, relative(measure, matrix, layout.form)) for matrix in matrices)
    for number, sign, _ in parts:
        try:
            yield FlatEmbedding(number, sign, *next(flat))
        except (InputError, TooLargeError) as error:
            raise type(error)(f"graph {name_of(number)}: {error}") from None


def _flattened(layout: CellLayout, matrix: Matrix) -> tuple[int, NDArray[Any], NDArray[np.float32], NDArray[np.int64]]:
    """Return the width, keys, values and cell bounds of a matrix."""
    if not isinstance(matrix, Graph | NodeBlock) and matrix.shape != (layout.rows, layout.width):
        raise InputError(f"the measure gave a matrix of shape {matrix.shape}, not {(layout.rows, layout.width)}")
    if (dense := _dense_values(layout, matrix)) is not None:
        return layout.width, NO_KEYS, dense, layout.value_bounds
    keys, values = _entries(layout, matrix)
    # Entries with no values stay sparse however many they are, because they are compared as bits.
    if len(values) >= DENSE_FILL * layout.dense_values or not layout.measure.comparator.takes_sparse(layout.width):
        return layout.width, NO_KEYS, layout.scattered(keys, values, 0, layout.dense_values), layout.value_bounds
    return keys.itemsize, keys, values, _key_bounds(layout, keys)


def _dense_values(layout: CellLayout, matrix: Matrix) -> NDArray[np.float32] | None:
    """Flatten a matrix that is dense already. Return None for one that should be listed entry by entry."""
    if isinstance(matrix, StandardGraph):
        return cast(NDArray[np.float32], matrix.unread)
    if isinstance(matrix, NodeBlock) and len(matrix.nodes) == layout.rows:
        matrix = matrix.matrix
    elif isinstance(matrix, NodeBlock):
        if matrix.matrix.size < DENSE_FILL * layout.rows * layout.width:
            return None
        block, matrix = matrix, np.zeros((layout.rows, layout.width), matrix.matrix.dtype)
        matrix.ravel()[(block.nodes * layout.width)[:, None] + block_columns(block, layout.width)] = block.matrix
    elif isinstance(matrix, DenseGraph) and len(matrix.cells) >= DENSE_FILL * layout.dense_values:
        if matrix.directed != layout.triangular:
            return _with_scaled_diagonal(layout, _stored(matrix.all_cells()))
        matrix = as_dense(matrix)
    if not isinstance(matrix, np.ndarray):
        return None
    if layout.form.sparse and np.count_nonzero(matrix) < DENSE_FILL * matrix.size:
        return None
    if not layout.triangular:
        return _stored(matrix).reshape(-1)
    np.fill_diagonal(matrix, matrix.diagonal() * layout.measure.comparator.diagonal_scale)
    return _stored(matrix[_lower_triangle(layout.rows)])


def _with_scaled_diagonal(layout: CellLayout, values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Scale a triangle's diagonal. The values belong to the graph, so they are copied if they must change."""
    if layout.triangular and values[diagonal := diagonal_places(layout.rows, directed=False)].any():
        values = values.copy()
        values[diagonal] *= layout.measure.comparator.diagonal_scale
    return values


def _entries(layout: CellLayout, matrix: Matrix) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Return the sorted keys and the values of a matrix's entries."""
    if isinstance(matrix, NodeBlock):
        filled, row_keys = np.flatnonzero(matrix.matrix != 0), layout.keys(matrix.nodes, 0)
        keys = row_keys[:, None] | block_columns(matrix, layout.width).astype(row_keys.dtype)
        matrix = Graph(layout.rows, True, keys.take(filled), matrix.matrix.take(filled))
    elif not isinstance(matrix, Graph):
        from scipy.sparse import csr_array

        compressed = csr_array(matrix)
        compressed.sum_duplicates()
        keys = layout.keys(np.repeat(np.arange(layout.rows), np.diff(compressed.indptr)), compressed.indices)
        matrix = Graph(layout.rows, True, keys, compressed.data)
    if layout.triangular and matrix.directed:
        matrix = matrix.select(matrix.sources >= matrix.targets)
    values = matrix.weights
    if layout.triangular and np.count_nonzero(loops := np.equal(*key_ends(matrix.keys))):
        values = np.where(loops, layout.measure.comparator.diagonal_scale, 1) * matrix.values
    return matrix.keys, NO_VALUES if values is None else _stored(values)


def _key_bounds(layout: CellLayout, keys: NDArray[Any]) -> NDArray[np.int64]:
    """Find where each cell starts and ends among sorted keys."""
    if len(layout.row_bounds) == 2:
        return np.array([0, len(keys)])
    # Narrow keys cannot express the later rows, whose cells are then empty.
    half, inner = 4 * keys.itemsize, layout.row_bounds[1:-1]
    found = np.searchsorted(keys, (inner[inner < 1 << half] << half).astype(keys.dtype))
    return np.concatenate([[0], found, np.full(len(inner) - len(found) + 1, len(keys))])


def _stored(values: NDArray[Any]) -> NDArray[np.float32]:
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not (largest == 0 or 1 / _LARGEST_VALUE <= largest <= _LARGEST_VALUE):
        raise InputError(
            f"its matrix has values of size {largest:.3g}, outside the range 1e-30 to 1e30 that can be compared; "
            "rescale the weights, for example with --weights log or --weights normalize"
        )
    return np.ascontiguousarray(values, np.float32)


@lru_cache(maxsize=2)
def _lower_triangle(n: int) -> NDArray[np.bool_]:
    return np.tri(n, dtype=bool)
