"""Distances between graphs in memory."""

from typing import TYPE_CHECKING, Any, Literal, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from graphdist.api.loading import load
from graphdist.api.matrices import labelled, refuse_matrix_past_memory
from graphdist.api.options import ReadKeywords, keyword_errors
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
@keyword_errors
def pairwise_distances(
    graphs: Any, measure: str | Measure = "deltacon", *, as_frame: bool = False, **reading: Unpack[ReadKeywords]
) -> Any:
    """Compute the distances between all pairs of graphs. Each graph is embedded once, and nodes are matched by id.

    Parameters
    ----------
    graphs
        A list or dict of graphs, each a networkx graph, a dense or sparse adjacency matrix, an edge table or a file;
        a 3-D array; an edge table with a `graph` column; or a path to anything that `graphdist run` reads. Graphs
        from a table or a path come in the natural order of their ids, and all others keep their order.
    measure
        A name with optional parameters, such as "ged" or "simrank:decay=0.6", or the result of `custom_measure`.
    as_frame
        Return a DataFrame that is labelled with the graphs' positions, keys or ids.
    directed : bool, optional
        By default the collection is directed if any of its graphs is.
    nodes : collection of ids, optional
        All nodes, including those with no edge. By default, the union of the graphs' nodes.
    weights : {"raw", "binary", "log", "rank", "normalize"}
        How each graph's weights are transformed.
    threshold, density : float, optional
        Keep only the edges of at least this absolute weight, or only the strongest, as a share of all node pairs.
    negative : {"split", "drop", "abs"}
        What happens to negative weights.
    self_loops : {"keep", "drop"}
        What happens to edges from a node to itself.
    missing : {"error", "zero"}
        What happens to weights that are NaN.
    duplicates : {"sum", "mean", "max"}, optional
        How repeated edges are merged.
    **reading
        For tables and files, the other reading flags of `graphdist run`, such as `columns` or `window`.

    Returns
    -------
    numpy.ndarray or pandas.DataFrame
        The symmetric matrix of distances, with zeros on its diagonal.

    Examples
    --------
    >>> import graphdist, networkx as nx
    >>> graphdist.pairwise_distances([nx.path_graph(4), nx.cycle_graph(4), nx.complete_graph(4)], "ged")
    array([[0., 2., 6.],
           [2., 0., 4.],
           [6., 4., 0.]])
    """
    chosen, loaded = resolve_measure(measure), load(graphs, reading)
    refuse_matrix_past_memory(len(loaded.graphs), len(loaded.graphs))
    matrix = distance_matrix(None, chosen, loaded.frame, loaded.graphs, loaded.names)
    return labelled(matrix, loaded.names, "graph") if as_frame else matrix


def distance(first: Any, second: Any, measure: str | Measure = "deltacon", **reading: Unpack[ReadKeywords]) -> float:
    """Compute the distance between two graphs, over the nodes of both.

    For more than two graphs, `pairwise_distances` is far quicker than a loop over this function.

    Parameters
    ----------
    first, second
        Each is a networkx graph, a dense or sparse adjacency matrix, an edge table or a file.
    measure, **reading
        As in `pairwise_distances`.

    Returns
    -------
    float

    Examples
    --------
    >>> import graphdist, networkx as nx
    >>> graphdist.distance(nx.path_graph(4), nx.cycle_graph(4), "jaccard")
    0.25
    """
    return float(pairwise_distances([first, second], measure, **reading)[0, 1])
