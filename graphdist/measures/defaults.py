"""The measures that a run adds to the defaults when the graphs call for them."""

import numpy as np
import pyarrow as pa

# Two graphs depart from their mean in opposite directions, and three nodes leave too few cells to correlate.
_FEWEST_GRAPHS, _FEWEST_NODES = 3, 4
_NEARLY_FULL = 0.9
# A correlation that was computed in float32 can be a little over 1.
_LARGEST_CORRELATION = 1 + 1e-5


def suited_measures(facts: pa.Table, nodes: int, directed: bool) -> dict[str, str]:
    """Return the SPECs to add for graphs with these facts, each with a line that tells the user why."""
    if _look_like_correlations(facts, nodes, directed):
        return {"tangent": "the graphs look like correlation matrices, so tangent is added to the default measures"}
    return {}


def _look_like_correlations(facts: pa.Table, nodes: int, directed: bool) -> bool:
    if directed or nodes < _FEWEST_NODES or len(facts["digest"].unique()) < _FEWEST_GRAPHS:
        return False
    edges, loops, total, largest = (facts[name].to_numpy() for name in ("edges", "loops", "total_weight", "max_weight"))
    full_and_weighted = (edges - loops >= _NEARLY_FULL * nodes * (nodes - 1) / 2) & (total != edges)
    # A fact that an older run did not record is NaN, and fails these comparisons.
    return bool(np.all(largest <= _LARGEST_CORRELATION) and full_and_weighted.mean() >= 0.5)
