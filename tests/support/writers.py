"""The usual ways in which pandas, networkx, igraph, NumPy and SciPy save a graph."""

import json
from collections.abc import Callable
from typing import NamedTuple

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse


class Writer(NamedTuple):
    extension: str
    write: Callable  # It takes a networkx graph and a path.
    says_direction: bool = False
    keeps_weights: bool = True
    numbers_only: bool = False  # It cannot write ids that are text.
    may_be_refused: bool = False


def edge_rows(graph):
    return [(u, v, *data.values()) for u, v, data in graph.edges(data=True)]


def unnamed_frame(graph):
    return pd.DataFrame(edge_rows(graph))


def matrix(graph):
    return nx.to_numpy_array(graph, sorted(graph))


def sparse(graph):
    return scipy.sparse.csr_array(matrix(graph))


def as_igraph(graph, named=True):
    nodes = list(graph) if named else sorted(graph)
    result = igraph.Graph(len(nodes), [tuple(map(nodes.index, edge)) for edge in graph.edges], graph.is_directed())
    if named:
        result.vs["name"] = list(map(str, nodes))
    if nx.is_weighted(graph):
        result.es["weight"] = [weight for *_, weight in graph.edges(data="weight")]
    return result


def by_pandas(extension, method, frame=nx.to_pandas_edgelist, *, doubtful=False, declares=False, **options):
    return Writer(
        extension, lambda graph, path: getattr(frame(graph), method)(path, **options), declares, may_be_refused=doubtful
    )


def by_igraph(kind, named=True, **facts):
    return Writer(kind, lambda graph, path: as_igraph(graph, named).write(str(path), kind), **facts)


def as_matrix(extension, write):
    return Writer(extension, write, says_direction=True)


def as_json(layout):
    return lambda graph, path: path.write_text(json.dumps(layout(graph)))


WRITERS = {
    "pandas csv": by_pandas("csv", "to_csv"),
    "pandas csv, no index": by_pandas("csv", "to_csv", index=False),
    "pandas tsv.gz": by_pandas("tsv.gz", "to_csv", sep="\t"),
    "pandas csv, European": by_pandas("csv", "to_csv", sep=";", decimal=",", index=False),
    "pandas csv, no header": by_pandas("csv", "to_csv", header=False, index=False, doubtful=True),
    "pandas csv, index only": by_pandas("csv", "to_csv", header=False, doubtful=True),
    "pandas csv, default names": by_pandas("csv", "to_csv", unnamed_frame),
    "pandas csv, default names, no index": by_pandas("csv", "to_csv", unnamed_frame, index=False, doubtful=True),
    "pandas Parquet": by_pandas("parquet", "to_parquet"),
    "pandas Excel": by_pandas("xlsx", "to_excel"),
    "pandas JSON": by_pandas("json", "to_json"),
    "pandas JSON lines": by_pandas("jsonl", "to_json", orient="records", lines=True),
    "pandas Feather": by_pandas("feather", "to_feather", doubtful=True),
    "pandas pickle": by_pandas("pkl", "to_pickle", doubtful=True),
    "pandas matrix": by_pandas("csv", "to_csv", nx.to_pandas_adjacency, declares=True),
    "pandas matrix, no index": by_pandas(
        "csv", "to_csv", nx.to_pandas_adjacency, declares=True, index=False, doubtful=True
    ),
    "pandas matrix, Excel": by_pandas("xlsx", "to_excel", nx.to_pandas_adjacency, declares=True),
    "networkx edge list": Writer("edgelist", nx.write_edgelist),
    "networkx edge list, commas": Writer("csv", lambda graph, path: nx.write_edgelist(graph, path, delimiter=",")),
    "networkx edge list, no data": Writer(
        "txt", lambda graph, path: nx.write_edgelist(graph, path, data=False), keeps_weights=False
    ),
    "networkx weighted edge list": Writer("txt", nx.write_weighted_edgelist),
    "networkx adjacency list": Writer("txt", nx.write_adjlist, may_be_refused=True),
    "networkx multiline list": Writer("txt", nx.write_multiline_adjlist, may_be_refused=True),
    "networkx GraphML": Writer("graphml", nx.write_graphml, True),
    "networkx GEXF": Writer("gexf", nx.write_gexf, True),
    "networkx GML": Writer("gml", nx.write_gml, True),
    "networkx Pajek": Writer("net", nx.write_pajek, True),
    "networkx node-link": Writer("json", as_json(nx.node_link_data), True),
    "networkx adjacency JSON": Writer("json", as_json(nx.adjacency_data), may_be_refused=True),
    "igraph GraphML": by_igraph("graphml", says_direction=True),
    "igraph GraphML, no names": by_igraph("graphml", named=False, says_direction=True),
    "igraph GML": by_igraph("gml", says_direction=True),
    "igraph Pajek": by_igraph("pajek", named=False, says_direction=True),
    "igraph NCOL": Writer(
        "ncol",
        lambda graph, path: as_igraph(graph).write_ncol(str(path), weights="weight" if nx.is_weighted(graph) else None),
    ),
    "igraph edge list": by_igraph("edgelist", named=False, keeps_weights=False),
    "igraph adjacency": by_igraph("adjacency", named=False, says_direction=True, keeps_weights=False),
    "igraph LGL": Writer(
        "lgl", lambda graph, path: as_igraph(graph).write_lgl(str(path), weights=None), may_be_refused=True
    ),
    "igraph DOT": by_igraph("dot", may_be_refused=True),
    "NumPy npy": as_matrix("npy", lambda graph, path: np.save(path, matrix(graph))),
    "NumPy npz": as_matrix("npz", lambda graph, path: np.savez_compressed(path, matrix(graph))),
    "NumPy text": as_matrix("txt", lambda graph, path: np.savetxt(path, matrix(graph))),
    "NumPy csv": as_matrix("csv", lambda graph, path: np.savetxt(path, matrix(graph), "%g", ",", header="counts")),
    "NumPy edges as text": Writer("txt", lambda graph, path: np.savetxt(path, edge_rows(graph)), numbers_only=True),
    "NumPy edges": Writer(
        "npy", lambda graph, path: np.save(path, edge_rows(graph)), numbers_only=True, may_be_refused=True
    ),
    "SciPy npz": as_matrix("npz", lambda graph, path: scipy.sparse.save_npz(path, sparse(graph))),
    "SciPy Matrix Market": as_matrix("mtx", lambda graph, path: scipy.io.mmwrite(path, sparse(graph))),
    "SciPy Matrix Market, dense": as_matrix("mtx", lambda graph, path: scipy.io.mmwrite(path, matrix(graph))),
    "SciPy MATLAB": as_matrix("mat", lambda graph, path: scipy.io.savemat(path, {"A": matrix(graph)})),
    "SciPy MATLAB, sparse": as_matrix("mat", lambda graph, path: scipy.io.savemat(path, {"A": sparse(graph)})),
}
