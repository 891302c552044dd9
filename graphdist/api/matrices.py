"""The matrices that are handed back to the caller."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from graphdist.engines.machine import default_memory
from graphdist.errors import TooLargeError
from graphdist.units import format_size

if TYPE_CHECKING:
    import pandas as pd

_SURELY_FITS = 1 << 20


def labelled(matrix: Any, ids: Sequence[Any], name: str) -> pd.DataFrame:
    import pandas as pd

    index = pd.Index(ids, name=name, tupleize_cols=False)
    return pd.DataFrame(matrix, index, index, copy=False)


def refuse_matrix_past_memory(rows: int, columns: int, bytes_per_cell: int = 16) -> None:
    """Refuse a matrix that does not fit in free memory. By default each value is held twice, in a tile and whole."""
    needed = bytes_per_cell * rows * columns
    if needed > _SURELY_FITS and needed > (free := default_memory()):
        raise TooLargeError(
            f"a matrix of {rows:,} × {columns:,} distances needs {format_size(needed)}, and {format_size(free)} is "
            "free; have graphdist run write them to Parquet, and query that"
        )
