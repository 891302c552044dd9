"""PERMDISP: whether groups differ in their spread (Anderson 2006), and whether they differ in anything else."""

import numpy as np

from graphdist.analysis.codes import Floats
from graphdist.analysis.labels.design import Design, explained_squares, p_values
from graphdist.analysis.labels.permanova import quadratic_forms
from graphdist.analysis.summary import SIGNIFICANT, Dispersion

_FEWEST_IN_GROUP = 4
_FLIPS_AT_A_TIME = 100


def dispersion(products: Floats, design: Design) -> Dispersion | None:
    """Test the distances of independent graphs from their group's centroid, given their Gower matrix.

    Each distance is corrected for the graph's own pull on the centroid, or small groups would look tighter.
    """
    codes, term = design.tested.values[design.rows], design.term
    present, sizes = np.unique(codes, return_counts=True)
    if sizes.min() < _FEWEST_IN_GROUP or not 0 < term.shape[1] < design.residual_degrees or not products.any():
        return None

    def residuals(values: Floats) -> Floats:
        return design.residuals(values) - term @ (term.T @ values)

    unit = np.trace(products)
    scales = np.where(design.leverage < 1 - 1e-9, 1 - design.leverage, np.inf) ** -0.5
    within = residuals(residuals(products / unit).T) * scales * scales[:, None]
    radii = np.sqrt(np.maximum(within.diagonal(), 0).round(14))
    centered = design.residuals(radii[:, None])
    if np.ptp(centered) <= 1e-6 * radii.max():
        return None
    squares = np.vstack([explained_squares(contrasts, centered) for contrasts in design.contrasts()])
    # The distances in a group share the error of its centroid, so their mean varies more than a shuffled group's.
    squares[0] *= np.average(1 - design.leverage, weights=np.vecdot(term, term))
    p = float(p_values(squares)[0])
    names = design.tested.groups or []
    spreads = {names[code]: float(radii[codes == code].mean() * np.sqrt(unit)) for code in present}
    return Dispersion(p, spreads, _location_p(products / unit, within, design) if p <= SIGNIFICANT else None)


def _location_p(products: Floats, within: Floats, design: Design) -> float:
    """Test the centroids by a wild bootstrap. It flips the signs of residuals, so each graph keeps its own spread."""
    random, narrow, term = np.random.default_rng(0), within.astype(np.float32), design.term.T.astype(np.float32)
    shares = [quadratic_forms(products, design.term.T[None])]
    for done in range(0, design.permutations, _FLIPS_AT_A_TIME):
        signs = random.choice(
            np.array([-1, 1], np.float32), (min(_FLIPS_AT_A_TIME, design.permutations - done), 1, len(within))
        )
        shares.append(quadratic_forms(narrow, signs * term))
    return float(p_values(np.concatenate(shares)))
