"""The vector kernels, compiled for this processor and for one without AVX-512."""

import os
import subprocess
import sys

import numpy as np
from llvmlite.binding import get_host_cpu_features
from scipy.sparse import random_array

from graphdist.numerics import sparse_product as product


def check_products(n=70):
    random = np.random.default_rng(0)
    left = random_array((n, n), density=0.6, format="csr", rng=random)
    half = random.random((n, n))
    for dtype, tolerance in ((np.float32, 1e-6), (np.float64, 1e-14)):
        dense, factor, out = (product.padded(n, n, dtype) for _ in range(3))
        dense[:n, :n], factor[:n, :n] = left.toarray(), half + half.T
        product.dense_times(dense, n, factor, False, out)
        np.testing.assert_allclose(out[:n, :n], left @ (half + half.T), rtol=tolerance)
        out[:], starts = 0, left.indptr.astype(np.uint64)
        rows = starts[:-1], starts[1:], left.indices.astype(np.uint32), left.data.astype(dtype)
        product.times_symmetric(*rows, factor, len(factor), False, out)
        np.testing.assert_allclose(out[:n, :n], left @ (half + half.T), rtol=tolerance)


def test_products_on_this_processor():
    check_products()


def test_products_without_avx512(tmp_path):
    features = get_host_cpu_features().flatten().replace("+avx512", "-avx512").replace("+avx10", "-avx10")
    script = (
        "from tests.numerics.test_simd import check_products, product; check_products(); "
        "code = str(product.dense_times.inspect_asm()); assert 'add_product' in code and 'zmm' not in code"
    )
    # numba's cache does not notice an edit to simd.py, so the kernels are compiled afresh.
    settings = {"NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    root = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    subprocess.run([sys.executable, "-c", script], check=True, cwd=root, env=os.environ | settings)
