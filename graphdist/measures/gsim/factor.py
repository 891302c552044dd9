"""The factor that gives a term of GSim from one inverse. It is apart from the kernels, so it loads without numba."""

import numpy as np
from numpy.typing import NDArray

from graphdist.numerics.stacks import diagonals


def inverse_of_term(walk: NDArray[np.float64], centrality: NDArray[np.float64], alpha: float) -> NDArray[np.float64]:
    """Return (RᵀCR)⁻¹ = (I − αW)·C⁻¹·(I − αW)ᵀ for one matrix W or a stack of them, which is overwritten."""
    scales = 1 / np.sqrt(centrality)
    walk *= -alpha * scales[..., None, :]
    diagonals(walk)[:] += scales
    return walk @ walk.mT
