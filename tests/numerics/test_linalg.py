import numpy as np
import pytest

from graphdist.numerics.linalg import invert_dominant, invert_positive_definite


@pytest.mark.parametrize("shape", [(3, 20, 20), (3, 33, 33), (2, 150, 150), (150, 150), (333, 333)])
@pytest.mark.parametrize("invert", [invert_dominant, invert_positive_definite])
@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-13), (np.float32, 1e-5)])
def test_inverses_agree_with_lapack(shape, invert, dtype, error):
    walks = np.random.default_rng(0).random(shape) / shape[-1]
    matrix = np.identity(shape[-1]) - (walks if invert is invert_dominant else (walks + walks.mT) / 2)
    assert np.abs(invert(matrix.astype(dtype)) - np.linalg.inv(matrix)).max() < error
