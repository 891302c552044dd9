import numpy as np
import pytest
from scipy.linalg import eigvalsh_tridiagonal

from graphdist.numerics.householder import tridiagonal


@pytest.mark.parametrize("n", [1, 2, 3, 17, 59, 60, 64, 116, 260])
def test_the_eigenvalues_are_kept(n):
    noise = np.random.default_rng(n).normal(size=(n, n))
    for matrix in (noise + noise.T, np.ones((n, n)), np.zeros((n, n)), np.diag(noise[0]), 1e-30 * np.ones((n, n))):
        diagonal, beside = tridiagonal(matrix.copy())
        found, wanted = eigvalsh_tridiagonal(diagonal, beside[1:]), np.linalg.eigvalsh(matrix)
        np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-13 * np.abs(wanted).max())
