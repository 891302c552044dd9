"""NumPy, MATLAB and Matrix Market files: one matrix, or a stack of them."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from graphdist.errors import InputError
from graphdist.readers.compression import archive_members
from graphdist.readers.edges import Edges, library_reading, number_names
from graphdist.readers.limits import check_expansion, check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import given_roles, listing
from graphdist.readers.rules.matrices import as_stack, matrix_edges, stack_edges


def read_npy(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    return _graphs(_array(content), options)


def read_npz(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    arrays = {name.removesuffix(".npy"): member or b"" for name, member in archive_members(content, "this .npz")}
    if not {"format", "shape", "data"} <= arrays.keys():
        shapes = {name: _header(member)[0] for name, member in arrays.items()}
        return _graphs(_array(arrays[_chosen(shapes, options)]), options)
    from scipy.sparse import load_npz

    for member in arrays.values():
        _array(member)
    check_nodes("it", int(_array(arrays["shape"]).max(initial=0)))
    with library_reading("a SciPy sparse matrix"):
        matrix = _sound(load_npz(io.BytesIO(content)))
    return _graphs(matrix, options)


def read_mat(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    from scipy.io import loadmat, whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise InputError("MATLAB 7.3 files are not read; save it with save(..., '-v7')")
    with library_reading("MATLAB"):
        variables = whosmat(io.BytesIO(content))
        numeric = {name: (shape, kind) for name, shape, kind in variables if kind not in ("cell", "struct", "char")}
        name = _chosen({name: shape for name, (shape, _) in numeric.items()}, options)
        shape, kind = numeric[name]
        check_nodes("it", max(shape))
        check_expansion("it", len(content), 0 if kind == "sparse" else prod(shape))
        matrix = _sound(loadmat(io.BytesIO(content), variable_names=[name], spmatrix=False)[name])
    return _graphs(matrix, options)


def read_mtx(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    from scipy.io import mminfo, mmread

    with library_reading("Matrix Market"):
        rows, columns, entries, *_ = mminfo(io.BytesIO(content))
        check_nodes("it", max(rows, columns))
        if entries > 2 * len(content):
            raise InputError(f"it declares {entries:,} entries, and is far too short to hold them")
        matrix = mmread(io.BytesIO(content), spmatrix=False)
    return _graphs(matrix, options)


def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    stream = io.BytesIO(content)
    with library_reading("a NumPy array"):
        old = np.lib.format.read_magic(stream) == (1, 0)
        return *(np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
            stream
        ), stream.tell()


def _array(content: bytes) -> Any:
    """A view of the bytes, so that a header cannot ask for more memory than the file has."""
    shape, by_column, dtype, start = _header(content)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which can run code and are never read; save an array of numbers")
    with library_reading("a NumPy array"):
        return np.frombuffer(content, dtype, prod(shape), start).reshape(shape, order="F" if by_column else "C")


def _sound(matrix: Any) -> Any:
    """SciPy trusts the indices of a compressed matrix unless it is asked to check them."""
    if hasattr(matrix, "check_format"):
        matrix.check_format(full_check=True)
    return matrix


def _chosen(shapes: Mapping[str, Sequence[int]], options: ReadOptions) -> str:
    """The variable that holds the graphs."""
    square = [
        name for name, shape in shapes.items() if len(shape) in (2, 3) and shape[1] > 1 and shape.count(shape[1]) > 1
    ]
    if wanted := given_roles(options.columns)[1].get("weight"):
        if wanted not in shapes:
            raise InputError(f"it has no array called {wanted}, only {listing(list(shapes))}")
        return wanted
    if len(square) > 1:
        raise InputError(f"it holds the matrices {listing(square)}; choose one with --columns weight={square[0]}")
    if not square:
        raise InputError("it holds no square matrix or stack of them; cells and structs are not looked into")
    return square[0]


def _graphs(array: Any, options: ReadOptions) -> Iterator[Edges]:
    if array.ndim != 3:
        yield matrix_edges(array, options)
        return
    start = 0
    for edges in stack_edges(as_stack(array), options):
        places = np.arange(start, start := start + len(edges.counts))
        yield replace(edges, graphs=number_names(places), stacked=True)
