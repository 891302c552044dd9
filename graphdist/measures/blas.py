"""BLAS on row-major views, in place and without the GIL.

NumPy cannot add a product to its output, and SciPy's wrappers hold the GIL and copy views. SciPy also publishes the
routines' addresses, for Cython, and ctypes can call those.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

from numpy.typing import NDArray

_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_PRECISIONS: dict[str, tuple[str, Any]] = {"f": ("s", ctypes.c_float), "d": ("d", ctypes.c_double)}


def gemm(left: NDArray[Any], right: NDArray[Any], out: NDArray[Any], alpha: float = 1.0, beta: float = 0.0) -> None:
    """out = alpha·left·right + beta·out. The factors may be transposed views; `out` overlaps neither."""
    (rows, inner), columns = left.shape, right.shape[1]
    if out.shape != (rows, columns) or len(right) != inner or not left.dtype == right.dtype == out.dtype:
        raise ValueError("the matrices of a product must agree in shape and type")
    (left_way, *left_data), (right_way, *right_data) = _factor(left), _factor(right)
    # Fortran sees each row-major matrix transposed, so it is asked for rightᵀ·leftᵀ.
    sizes = (columns, rows, inner)
    _call("gemm", out, right_way, left_way, *sizes, float(alpha), *right_data, *left_data, float(beta))


def syrk(factor: NDArray[Any], out: NDArray[Any], alpha: float = 1.0, beta: float = 0.0) -> None:
    """The lower triangle of out = alpha·factor·factorᵀ + beta·out."""
    rows, inner = factor.shape
    if out.shape != (rows, rows) or factor.dtype != out.dtype:
        raise ValueError("the matrices of a product must agree in shape and type")
    way, *data = _factor(factor.T)
    _call("syrk", out, b"U", way, rows, inner, float(alpha), *data, float(beta))


def _factor(matrix: NDArray[Any]) -> tuple[bytes, ctypes.c_void_p, int]:
    """Whether a view is transposed, its address and its leading dimension."""
    for way, view in ((b"N", matrix), (b"T", matrix.T)):
        rows, columns = view.shape
        if (columns == 1 or view.strides[1] == view.itemsize) and (rows == 1 or view.strides[0] >= view[0].nbytes):
            return way, ctypes.c_void_p(view.ctypes.data), max(view.strides[0] // view.itemsize, columns)
    raise ValueError("BLAS needs a matrix whose rows or columns are contiguous")


def _call(name: str, out: NDArray[Any], *arguments: Any) -> None:
    prefix, real = _PRECISIONS[out.dtype.char]
    way, *out_data = _factor(out)
    if way != b"N":
        raise ValueError("BLAS needs an output whose rows are contiguous")
    scalars = {int: ctypes.c_int, float: real}
    by_reference = [
        ctypes.byref(scalars[type(value)](value)) if type(value) in scalars else value
        for value in (*arguments, *out_data)
    ]
    _routine(prefix + name)(*by_reference)


@cache
def _routine(name: str) -> Callable[..., None]:
    from scipy.linalg import cython_blas

    capsule = cython_blas.__pyx_capi__[name]
    return ctypes.CFUNCTYPE(None)(_capsule_pointer(capsule, _capsule_name(capsule)))
