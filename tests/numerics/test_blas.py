import ctypes

import pytest
from scipy.linalg import cython_lapack

from graphdist.errors import GraphdistError
from graphdist.numerics import blas

WIDE_INTEGERS = b"void (char *, int64_t *, __pyx_t_5scipy_6linalg_13cython_lapack_d *, int64_t *, int64_t *)"


def test_a_routine_with_other_argument_types_is_refused(monkeypatch):
    new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
    capsule = new_capsule(("PyCapsule_New", ctypes.pythonapi))(1, WIDE_INTEGERS, None)
    monkeypatch.setitem(cython_lapack.__pyx_capi__, "dpotrf", capsule)
    with pytest.raises(GraphdistError, match="int64_t"):
        blas._routine.__wrapped__("dpotrf")
