"""Similarities between the nodes of one graph."""

from collections.abc import Hashable
from typing import Any, Unpack

import pandas as pd

from graphdist.api.loading import load
from graphdist.api.matrices import labelled
from graphdist.api.options import ReadKeywords, keyword_errors
from graphdist.engines.machine import default_memory
from graphdist.errors import UsageError
from graphdist.measures.measure import Measure
from graphdist.measures.registry import resolve_measure
from graphdist.similarity.nodes import node_measure, similarity_matrix, similarity_row


@keyword_errors
def node_similarity(
    graph: Any, measure: str | Measure = "gsim", *, node: Hashable | None = None, **reading: Unpack[ReadKeywords]
) -> Any:
    """Compute how similar the nodes of one graph are to each other.

    Parameters
    ----------
    graph
        A networkx graph, a dense or sparse adjacency matrix, an edge table or a file.
    measure
        "gsim", "simrank" or "pagesim", with optional parameters.
    node
        Compute only this node's similarities, which works on graphs that are far too large for the whole matrix.
    **reading
        As in `pairwise_distances`.

    Returns
    -------
    pandas.DataFrame or pandas.Series
        The node × node matrix or, with `node`, one row of it, labelled by node.

    Examples
    --------
    >>> import graphdist, networkx as nx
    >>> graphdist.node_similarity(nx.star_graph(3), "simrank", node=1).round(3).tolist()
    [0.0, 1.0, 0.8, 0.8]
    """
    chosen, loaded = node_measure(resolve_measure(measure)), load([graph], reading)
    ids, own = list(loaded.frame.nodes), {text: label for label, text in loaded.node_ids.items()}
    labels = [own.get(text, text) for text in ids]
    if not own and ids == list(map(str, range(len(ids)))):
        labels = list(range(len(ids)))
    if node is None:
        return labelled(similarity_matrix(chosen, loaded.graphs[0], default_memory()), labels, "node")
    if loaded.node_ids[node] not in ids:
        raise UsageError(f"the graph has no node {node!r}; its first is {labels[0]!r}")
    row = similarity_row(chosen, loaded.graphs[0], ids.index(loaded.node_ids[node]))
    return pd.Series(row, pd.Index(labels, name="node", tupleize_cols=False), name=node)
