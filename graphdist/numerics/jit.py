"""How this package compiles its kernels."""

from collections.abc import Callable
from typing import Any, cast

import numba
import numba.extending

# Lets LLVM vectorise a sum and fuse its products, while NaN and infinity keep their meaning.
REORDER_SUMS = {"reassoc", "contract", "nsz"}
# Kernels call an intrinsic without its first parameter, which numba's own annotation does not allow.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = numba.extending.intrinsic


def kernel[Kernel: Callable[..., Any]](**options: Any) -> Callable[[Kernel], Kernel]:
    """Compile on first use, without the GIL, and keep the result on disk where that is possible."""

    def compile_lazily(function: Kernel) -> Kernel:
        settings = {"nogil": True, "error_model": "numpy", **options}
        try:
            return cast(Kernel, numba.njit(cache=True, **settings)(function))
        except RuntimeError:  # no folder is writable, as in many containers
            return cast(Kernel, numba.njit(**settings)(function))

    return compile_lazily
