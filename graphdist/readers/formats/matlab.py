"""List the arrays and texts of a MATLAB file of any version, with those inside its cells and structs."""

import io
import struct
import zlib
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple

import numpy as np

from graphdist.errors import InputError
from graphdist.readers.edges import library_reading
from graphdist.readers.limits import check_expansion, check_nodes

_COMPRESSED = 15
_DEEPEST = 8


class MatlabValues(NamedTuple):
    """Values by their path, such as `conn.Z`."""

    arrays: dict[str, Any]  # an array, or a list of them from a cell array or an array of structs
    texts: dict[str, list[str]]


def matlab_variables(content: bytes) -> MatlabValues:
    is_hdf5 = content.startswith(b"MATLAB 7.3")
    if is_hdf5 and not find_spec("h5py"):
        raise InputError("MATLAB 7.3 needs h5py, which is not installed; pip install h5py, or save it with -v7")
    with library_reading("MATLAB"):
        values = _version_7_3(content) if is_hdf5 else _older_version(content)
    found = MatlabValues({}, {})
    for name, value in _leaves("", values):
        members = value if isinstance(value, list) else [value]
        if all(isinstance(member, str) for member in members):
            # DSI Studio has all names in one text, a line each.
            found.texts[name] = [line.strip() for line in (members if isinstance(value, list) else value.splitlines())]
        elif all(hasattr(member, "shape") and member.dtype.kind in "biufc" for member in members):
            found.arrays[name] = value
    return found


def _leaves(path: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Walk through dicts. A list of dicts gives a list for each field."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list) and value and all(isinstance(member, dict) for member in value):
        value = {field: [member.get(field) for member in value] for field in value[0]}
    if isinstance(value, dict):
        for field, member in value.items():
            yield from _leaves(f"{path}.{field}" if path else field, member)
    elif not isinstance(value, list) or value:
        yield path, value


def _older_version(content: bytes) -> dict[str, Any]:
    from scipy.io import loadmat

    check_expansion("it", len(content), _unpacked_size(content))
    loaded = loadmat(io.BytesIO(content), spmatrix=False)
    # DSI Studio writes its region names as a row of bytes.
    if (name := loaded.get("name")) is not None and name.dtype == np.uint8 and name.shape[0] == 1:
        loaded["name"] = np.array([name.tobytes().decode(errors="replace").strip("\0")])
    return {name: _from_scipy(value) for name, value in loaded.items() if not name.startswith("__")}


def _unpacked_size(content: bytes) -> int:
    """Add up the sizes that the compressed variables of a version-5 file declare, without unpacking them."""
    order, start, total = {b"IM": "<", b"MI": ">"}.get(content[126:128]), 128, 0
    while order and start + 8 <= len(content):
        kind, size = struct.unpack_from(f"{order}II", content, start)
        if kind == _COMPRESSED:
            tag = zlib.decompressobj().decompress(content[start + 8 : start + 8 + min(size, 1024)], 8)
            total += struct.unpack(f"{order}II", tag)[1]
        start += 8 + size
    return total


def _from_scipy(value: Any) -> Any:
    """Turn structs into dicts, and cells and texts into lists, in MATLAB's order."""
    if hasattr(value, "check_format"):
        return _checked(value)
    if not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        return [{field: _from_scipy(member[field]) for field in value.dtype.names} for member in value.ravel("F")]
    if value.dtype.kind == "U":
        return value.item() if value.size == 1 else value.ravel("F").tolist()
    return [_from_scipy(member) for member in value.ravel("F")] if value.dtype.hasobject else value


def _checked(matrix: Any) -> Any:
    """Check the indices of a sparse matrix, which SciPy trusts."""
    check_nodes("it", max(matrix.shape))
    matrix.check_format(full_check=True)
    return matrix


def _version_7_3(content: bytes) -> dict[str, Any]:
    """Read the HDF5 that MATLAB writes, in which every array is transposed."""
    import h5py

    unpacked = 0

    def numbers(dataset: Any) -> Any:
        nonlocal unpacked
        if dataset.external or dataset.is_virtual:
            raise InputError("it refers to data in other files, which are never read; save it from MATLAB")
        unpacked += dataset.nbytes + 64
        check_expansion("it", len(content), unpacked)
        return dataset[()]

    def members(group: Any) -> dict[str, Any]:
        stored = (name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink))
        return {name: group[name] for name in stored if not name.startswith("#")}

    def value(node: Any, depth: int) -> Any:
        kind = bytes(node.attrs.get("MATLAB_class", b""))
        if depth > _DEEPEST or node.attrs.get("MATLAB_empty") or node.attrs.get("MATLAB_object_decode"):
            return None
        if "MATLAB_sparse" in node.attrs:
            from scipy.sparse import csc_array

            parts = {"data": np.empty(0), "ir": np.empty(0, int)} | {k: numbers(v) for k, v in members(node).items()}
            shape = int(node.attrs["MATLAB_sparse"]), len(parts["jc"]) - 1
            return _checked(csc_array((parts["data"], parts["ir"].astype(int), parts["jc"].astype(int)), shape))
        if isinstance(node, h5py.Group):
            return {name: value(member, depth + 1) for name, member in members(node).items()}
        if h5py.check_ref_dtype(node.dtype):
            return [value(file[reference], depth + 1) for reference in numbers(node).ravel()]
        if kind == b"char":
            rows = [row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in numbers(node).T]
            return rows[0] if len(rows) == 1 else rows
        return np.transpose(numbers(node))

    with h5py.File(io.BytesIO(content)) as file:
        return dict(value(file, 0))
