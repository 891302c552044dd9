"""BLAS and LAPACK on row-major views, in place and without the GIL.

NumPy cannot add a product to its output, and SciPy's wrappers hold the GIL and copy views. SciPy also publishes the
routines' addresses, for Cython, and ctypes can call those.
"""

import ctypes
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.errors import GraphdistError

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_PRECISIONS: dict[str, tuple[str, Any]] = {"f": ("s", ctypes.c_float), "d": ("d", ctypes.c_double)}


def gemm(left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], alpha: float = 1.0, beta: float = 0.0) -> None:
    """Set out = alpha·left·right + beta·out. The factors may be transposed views; `out` overlaps neither."""
    (rows, inner), columns = left.shape, right.shape[1]
    if out.shape != (rows, columns) or len(right) != inner or not left.dtype == right.dtype == out.dtype:
        raise ValueError("the matrices of a product must agree in shape and type")
    (left_way, *left_data), (right_way, *right_data) = _factor(left), _factor(right)
    # Fortran sees each row-major matrix transposed, so it is asked for rightᵀ·leftᵀ.
    sizes = (columns, rows, inner)
    _call("gemm", out, right_way, left_way, *sizes, float(alpha), *right_data, *left_data, float(beta), *_output(out))


def product(left: NDArray[Any], right: NDArray[Any]) -> NDArray[Any]:
    """Return left·right. Use this between LAPACK calls: NumPy has its own BLAS, and two pools of threads compete."""
    out = np.empty((len(left), right.shape[1]), left.dtype)
    gemm(left, right, out)
    return out


def cholesky(matrix: NDArray[Any]) -> None:
    """Overwrite the lower triangle of a symmetric matrix with L, where L·Lᵀ is the matrix, or raise LinAlgError."""
    _lapack("potrf", matrix, b"U", len(matrix), *_output(matrix))


def cholesky_inverse(matrix: NDArray[Any]) -> None:
    """Overwrite the lower triangle of a symmetric positive definite matrix with that of its inverse."""
    cholesky(matrix)
    _lapack("potri", matrix, b"U", len(matrix), *_output(matrix))


def triangular_inverse(lower: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a lower triangular matrix with its inverse."""
    _lapack("trtri", lower, b"U", b"N", len(lower), *_output(lower))
    return lower


def triangular_times(lower: NDArray[Any], matrix: NDArray[Any]) -> NDArray[Any]:
    """Overwrite a square matrix with lower·matrix, where `lower` is lower triangular and of the same size."""
    _call("trmm", matrix, b"R", b"U", b"N", b"N", len(matrix), len(matrix), 1.0, *_output(lower), *_output(matrix))
    return matrix


def eigenvalues(matrix: NDArray[Any]) -> NDArray[Any]:
    """Return the ascending eigenvalues of a symmetric matrix, which is overwritten.

    NumPy's `eigvalsh` holds the GIL up to 500 rows.
    """
    n = len(matrix)
    values, work = np.empty(n, matrix.dtype), np.empty(66 * n, matrix.dtype)
    if n:
        _lapack("syev", matrix, b"N", b"L", n, *_output(matrix), _address(values), _address(work), len(work))
    return values


def eigenpairs(matrix: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return a symmetric matrix's ascending eigenvalues, and the matrix overwritten with an eigenvector in each row."""
    n = len(matrix)
    values, work = np.empty(n, matrix.dtype), np.empty(1 + 70 * n + 2 * n**2, matrix.dtype)
    indices = np.empty(3 + 5 * n, np.intc)
    scratch = _address(work), len(work), _address(indices), len(indices)
    _lapack("syevd", matrix, b"V", b"L", n, *_output(matrix), _address(values), *scratch)
    return values, matrix


def lapack_tridiagonal(matrix: NDArray[Any]) -> NDArray[Any]:
    """Reduce a symmetric matrix, which is overwritten, to the two rows that `householder.tridiagonal` returns."""
    n = len(matrix)
    bands, work = np.zeros((3, n), matrix.dtype), np.empty(64 * n, matrix.dtype)
    results = map(_address, (bands[0], bands[1, 1:], bands[2], work))
    _lapack("sytrd", matrix, b"L", n, *_output(matrix), *results, len(work))
    return bands[:2]


def _address(array: NDArray[Any]) -> ctypes.c_void_p:
    return ctypes.c_void_p(array.ctypes.data)


def _factor(matrix: NDArray[Any]) -> tuple[bytes, ctypes.c_void_p, int]:
    """Return whether a view is transposed, its address and its leading dimension."""
    for way, view in ((b"N", matrix), (b"T", matrix.T)):
        rows, columns = view.shape
        if (columns == 1 or view.strides[1] == view.itemsize) and (rows == 1 or view.strides[0] >= view[0].nbytes):
            return way, _address(view), max(view.strides[0] // view.itemsize, columns)
    raise ValueError("BLAS needs a matrix whose rows or columns are contiguous")


def _output(matrix: NDArray[Any]) -> tuple[ctypes.c_void_p, int]:
    way, address, leading = _factor(matrix)
    if way != b"N" or not matrix.flags.writeable:
        raise ValueError("BLAS needs a writable output whose rows are contiguous")
    return address, leading


def _lapack(name: str, like: NDArray[Any], *arguments: Any) -> None:
    status = ctypes.c_int()
    _call(name, like, *arguments, ctypes.byref(status))
    if status.value:
        raise np.linalg.LinAlgError(f"LAPACK's {name} failed with status {status.value}")


def _call(name: str, like: NDArray[Any], *arguments: Any) -> None:
    prefix, real = _PRECISIONS[like.dtype.char]
    scalars = {int: ctypes.c_int, float: real}
    _routine(prefix + name)(*[ctypes.byref(scalars[type(x)](x)) if type(x) in scalars else x for x in arguments])


@cache
def _routine(name: str) -> Callable[..., None]:
    from scipy.linalg import cython_blas, cython_lapack

    capsule = (cython_blas.__pyx_capi__ | cython_lapack.__pyx_capi__)[name]
    signature = _capsule_name(capsule)
    # A SciPy built with 64-bit integers would read past our arguments, and give wrong numbers or crash.
    if not re.fullmatch(rb"void \(((char|int|__pyx_t_\w+_%c) \*(, )?)+\)" % ord(name[0]), signature):
        raise GraphdistError(f"this SciPy declares {name} as {signature.decode()}; install SciPy's build from PyPI")
    return ctypes.CFUNCTYPE(None)(_capsule_pointer(capsule, signature))
