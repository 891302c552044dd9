"""Classical multidimensional scaling: points whose distances are like those of the graphs."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats


class Map(NamedTuple):
    """Two coordinates for each graph, and the share of the variance along each axis."""

    points: Floats
    shares: Floats


def inner_products(matrix: Floats) -> Floats:
    """Return Gower's matrix: the inner products of centred points at these distances."""
    squares = matrix**2
    means = squares.mean(axis=0)
    return (means + means[:, None] - means.mean() - squares) / 2


def draw_map(to_landmarks: Floats, landmarks: NDArray[Any]) -> Map:
    """Place the landmark rows by classical scaling, and every other graph by its distances to them."""
    among = to_landmarks[landmarks]
    values, vectors = np.linalg.eigh(inner_products(among))
    points, shares = np.zeros((len(to_landmarks), 2)), np.zeros(2)
    offsets = ((among**2).mean(axis=0) - to_landmarks**2) / 2
    for axis, (value, vector) in enumerate(zip(values[:-3:-1], vectors.T[:-3:-1], strict=True)):
        if value > 1e-10 * values[-1]:
            along = offsets @ vector / np.sqrt(value)
            # An eigenvector's sign is arbitrary; fix it, so that a map does not flip between machines.
            points[:, axis] = -along if along[0] > 0 else along
            shares[axis] = value / values[values > 0].sum()
    return Map(points, shares)
