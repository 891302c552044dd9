"""Distances between graphs in memory."""

from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from graphdist.api.loading import load
from graphdist.api.matrices import labelled, refuse_matrix_past_memory
from graphdist.api.options import ReadKeywords
from graphdist.distances.pairwise import distance_matrix
from graphdist.measures.measure import Measure
from graphdist.measures.registry import resolve_measure

if TYPE_CHECKING:
    import pandas as pd


@overload
def pairwise_distances(
    graphs: Any, measure: str | Measure = ..., *, as_frame: Literal[False] = ..., **reading: Unpack[ReadKeywords]
) -> NDArray[np.float64]: ...
@overload
def pairwise_distances(
    graphs: Any, measure: str | Measure = ..., *, as_frame: Literal[True], **reading: Unpack[ReadKeywords]
) -> pd.DataFrame: ...
def pairwise_distances(
    graphs: Any, measure: str | Measure = "deltacon", *, as_frame: bool = False, **reading: Unpack[ReadKeywords]
) -> Any:
    """The square matrix of distances between all graphs. Each is embedded once, and nodes are matched by id.

    `graphs` is a list or dict of networkx graphs, adjacency matrices or files, whose order the rows keep; a 3-D array;
    or an edge table or a path, whose graphs come in the natural order of their ids. `as_frame` labels the rows and
    columns. `measure` is a SPEC such as "simrank:decay=0.6". The other keywords are the reading flags of
    `graphdist run`, such as `directed=True` or `weights="rank"`.
    """
    chosen, loaded = resolve_measure(measure), load(graphs, reading)
    refuse_matrix_past_memory(len(loaded.graphs), len(loaded.graphs))
    matrix = distance_matrix(None, chosen, loaded.frame, loaded.graphs, loaded.names)
    return labelled(matrix, loaded.names, "graph") if as_frame else matrix


def distance(first: Any, second: Any, measure: str | Measure = "deltacon", **reading: Unpack[ReadKeywords]) -> float:
    """The distance between two graphs, over the nodes of both. For more graphs, `pairwise_distances` is far quicker."""
    return float(pairwise_distances([first, second], measure, **reading)[0, 1])
