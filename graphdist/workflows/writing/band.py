"""The pairs that --band computes in a batch, and when to recommend it."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.errors import UsageError
from graphdist.workflows.settings import Settings

# From this many graphs on, all pairs take far longer than the rest of a sequence's work.
_LONG_SEQUENCE = 5000


class Band(NamedTuple):
    pairs: tuple[NDArray[Any], NDArray[Any]]  # the earlier and the later position of each, old pairs included
    # Some stored graphs now need a pair with each other that was never computed.
    has_shifted: bool


def band_of(graphs: pa.Table, removed: pa.Table, batch: int, settings: Settings) -> Band | None:
    if not settings.compare.band:
        return None
    if not _is_sequence(settings):
        raise UsageError("--band needs a sequence; read events with --window, or add --ordered")
    from graphdist.analysis.anomalies.band import band_pairs

    is_new = graphs["batch"].to_numpy() == batch
    last_old = np.flatnonzero(~is_new).max(initial=0)
    inner = graphs.slice(0, last_old).filter(is_new[:last_old])
    emptied = pc.is_in(inner.filter(pc.field("edges") == 0)["graph"], removed.filter(pc.field("edges") > 0)["graph"])
    # Without times, a graph's place in a cycle is its position, which an insertion changes for all later ones.
    inserted = (
        not settings.reading.window and not pc.all(pc.is_in(inner["graph"], removed["graph"]), min_count=0).as_py()
    )
    pairs = band_pairs(graphs, settings.analysis.period, settings.reading.timezone)
    return Band(pairs, inserted or bool(pc.any(emptied).as_py()))


def band_advice(graphs: pa.Table, new: int, settings: Settings) -> str | None:
    """Point a long sequence to --band, before its pairs are computed."""
    count, compare = graphs.num_rows, settings.compare
    if count < _LONG_SEQUENCE or compare.band or compare.neighbors or not _is_sequence(settings):
        return None
    pairs = new * (count - new) + new * (new - 1) // 2
    return (
        f"{count:,} graphs make {pairs:,} pairs to compute for each measure; a run with --band computes only the few "
        "dozen a graph that alerts and change points need"
    )


def _is_sequence(settings: Settings) -> bool:
    return bool(settings.reading.window or settings.analysis.ordered)
