"""Similarities between the nodes of one graph."""

from collections.abc import Hashable
from typing import Any, Unpack

import pandas as pd

from graphdist.api.loading import load
from graphdist.api.matrices import labelled
from graphdist.api.options import ReadKeywords
from graphdist.engines.machine import default_memory
from graphdist.errors import UsageError
from graphdist.measures.measure import Measure
from graphdist.measures.registry import resolve_measure
from graphdist.similarity.nodes import node_measure, similarity_matrix, similarity_row


def node_similarity(
    graph: Any, measure: str | Measure = "gsim", *, node: Hashable | None = None, **reading: Unpack[ReadKeywords]
) -> Any:
    """How alike each pair of a graph's nodes is under gsim, simrank or pagesim, as a DataFrame labelled by node.

    With `node`, a Series of that node's similarities, which works on graphs far too large for the matrix.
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
