"""Readers of NumPy, MATLAB and Matrix Market files, which hold one matrix or a stack of them."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from graphdist.errors import InputError
from graphdist.readers.compression import archive_members
from graphdist.readers.edges import Edges, library_reading
from graphdist.readers.limits import check_nodes
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.arrays import array_graphs, is_one_matrix
from graphdist.readers.rules.columns import given_roles, listing
from graphdist.readers.rules.matrices import SquareMatrix

type Shape = Sequence[int]

_NAMES_OF_NODES = re.compile(r"name|label|roi|region|node", re.I)
_NAMES_OF_GRAPHS = re.compile(r"sub|partic|file|scan|group", re.I)
_SIZE_IN_COMMENT = re.compile(rb"^% *\d+ +\d+( +\d+)? *\r?\n *\d+\s+\d+\s", re.M)


def read_npy(content: bytes, options: ReadOptions) -> Iterator[Edges | SquareMatrix]:
    return _graphs(_array(content), options)


def read_npz(content: bytes, options: ReadOptions) -> Iterator[Edges | SquareMatrix]:
    arrays = {name.removesuffix(".npy"): member or b"" for name, member in archive_members(content, "this .npz")}
    if not {"format", "shape", "data"} <= arrays.keys():
        headers = {name: _header(member) for name, member in arrays.items()}
        name = _chosen({name: shape for name, (shape, _, dtype, _) in headers.items() if dtype.kind != "U"}, options)
        return _graphs(_array(arrays[name]), options, detail=f"array {name}")
    from scipy.sparse import load_npz

    for member in arrays.values():
        _array(member)
    check_nodes("it", int(_array(arrays["shape"]).max(initial=0)))
    with library_reading("a SciPy sparse matrix"):
        matrix = load_npz(io.BytesIO(content))
        # SciPy trusts the indices of a compressed matrix unless it is asked to check them.
        if hasattr(matrix, "check_format"):
            matrix.check_format(full_check=True)
    return array_graphs(matrix, options)


def read_mat(content: bytes, options: ReadOptions) -> Iterator[Edges | SquareMatrix]:
    from graphdist.readers.formats.matlab import matlab_variables

    arrays, texts = matlab_variables(content)
    if not options.bipartite and (square := _conn_sources(arrays, texts)) is not None:
        arrays = {"Z": square} if not options.columns else arrays | {"Z": square}
    shapes = {name: array[0].shape if isinstance(array, list) else array.shape for name, array in arrays.items()}
    name = _chosen(shapes, options)
    is_plain = not (options.bipartite or options.format == "vectors" or options.header is False)
    # Whichever axis the graphs are on, the middle one has the nodes.
    nodes = shapes[name][-1 if options.format == "timeseries" else 1]
    names = _node_names(texts, nodes) if is_plain else None
    detail = f"variable {name}" + (f", with node names from {names}" if names else "")
    return _graphs(arrays[name], options, texts[names] if names else None, detail, counts_from_one=True)


def read_mtx(content: bytes, options: ReadOptions) -> Iterator[Edges]:
    from scipy.io import mminfo, mmread

    try:
        with library_reading("Matrix Market"):
            rows, columns, entries, *_ = mminfo(io.BytesIO(content))
            check_nodes("it", max(rows, columns))
            if entries > 2 * len(content):
                raise InputError(f"it declares {entries:,} entries, and is far too short to hold them")
            matrix = mmread(io.BytesIO(content), spmatrix=False)
    except InputError:
        if _SIZE_IN_COMMENT.search(content, endpos=1 << 16):
            raise InputError("its size line is commented out; remove the % before it") from None
        raise
    return (replace(edges, counts_from_one=True) for edges in array_graphs(matrix, options))


def _header(content: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    """Return a NumPy file's shape, whether it goes column by column, its type and where its numbers start."""
    is_old = bytes(content[6:7]) == b"\1"
    length = content[8 : 10 if is_old else 12]
    return _parsed_header(bytes(content[: 8 + len(length) + int.from_bytes(length, "little")]))


@lru_cache(maxsize=4)
def _parsed_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any], int]:
    stream, npy = io.BytesIO(header), np.lib.format
    with library_reading("a NumPy array"):
        read = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        return *read(stream), stream.tell()


def _array(content: bytes) -> Any:
    """Return a view of the bytes, so that a header cannot ask for more memory than the file has."""
    shape, by_column, dtype, start = _header(content)
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which can run code and are never read; save an array of numbers")
    with library_reading("a NumPy array"):
        return np.frombuffer(content, dtype, prod(shape), start).reshape(shape, order="F" if by_column else "C")


def _chosen(shapes: Mapping[str, Shape], options: ReadOptions) -> str:
    """Return the name of the array that holds the graphs."""
    described = listing([f"{name} ({'×'.join(map(str, shape))})" for name, shape in shapes.items()]) or "none"
    if wanted := given_roles(options.columns)[1].get("weight"):
        # A field of a struct may be named without the struct.
        matches = [wanted] if wanted in shapes else [name for name in shapes if name.endswith(f".{wanted}")]
        if len(matches) != 1:
            raise InputError(f"--columns needs one array called {wanted}, and its arrays are {described}")
        return matches[0]
    fitting = [name for name, shape in shapes.items() if _may_hold_graphs(shape, options)]
    if len(fitting) > 1:
        raise InputError(f"it holds the matrices {listing(fitting)}; choose one with --columns weight=NAME")
    if not fitting:
        raise InputError(
            f"it holds no square matrix or stack of them, and its arrays are {described}; for others, add "
            "--format vectors, --format timeseries or --bipartite"
        )
    return fitting[0]


def _may_hold_graphs(shape: Shape, options: ReadOptions) -> bool:
    if options.format == "vectors":
        return prod(shape) > 2
    if options.format == "timeseries" or options.bipartite:
        return len(shape) in (2, 3) and min(shape) > 1
    return len(shape) in (2, 3) and shape[1] > 1 and shape.count(shape[1]) > 1


def _node_names(texts: Mapping[str, Sequence[str]], nodes: int) -> str | None:
    """Find the variable that names the nodes: as many distinct texts, under a name that says so."""
    for name, values in sorted(texts.items()):
        field = name.rpartition(".")[2]
        says_so = _NAMES_OF_NODES.search(name) and not _NAMES_OF_GRAPHS.search(field)
        if says_so and len(values) == len(set(values)) == nodes and all(values):
            return name
    return None


def _conn_sources(arrays: Mapping[str, Any], texts: Mapping[str, Sequence[str]]) -> Any:
    """Return the square part of the CONN toolbox's Z, whose columns are the regions in its rows and some more."""
    rows, columns, z = texts.get("names"), texts.get("names2"), arrays.get("Z")
    if not (rows and columns and isinstance(z, np.ndarray)) or z.shape[:2] != (len(rows), len(columns)):
        return None
    if not set(rows) <= set(columns):
        return None
    square = z[:, [columns.index(name) for name in rows]]
    return square if square.ndim == 2 else list(np.moveaxis(square, 2, 0))


def _graphs(
    array: Any,
    options: ReadOptions,
    names: Sequence[str] | None = None,
    detail: str = "",
    counts_from_one: bool = False,
) -> Iterator[Edges | SquareMatrix]:
    if is_one_matrix(array, options):
        yield SquareMatrix(array, names, detail, counts_from_one)
        return
    for edges in array_graphs(array, options, columns=names):
        yield replace(edges, detail=", ".join(filter(None, [detail, edges.detail])), counts_from_one=counts_from_one)
