"""Run inputs that imitate other tools' output, and check that each gives the right distance or the right refusal.

python scripts/checks/awkward_inputs.py CASES

CASES has a folder for each name below. The check fails if it has any other folder.
"""

import io
import re
import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import igraph
import networkx as nx
import numpy as np

import graphdist
from graphdist.cli.main import execute
from graphdist.cli.table import format_table
from graphdist.errors import GraphdistError


class Command(NamedTuple):
    """Arguments of `run`, and the `ged` of its first and last graphs, or else what its refusal must say."""

    arguments: str
    right: float | str
    shown: str = ""  # `inspect` must print this.
    graphs: int = 2


class Call(NamedTuple):
    """A Python call, and its `ged` or its refusal."""

    distance: Callable[[], float]
    right: float | str


def weighted(name: str, weight: float) -> nx.Graph:
    return nx.Graph([(0, 1, {name: weight})])


def ged(*graphs: object, **reading: str) -> float:
    return graphdist.pairwise_distances(graphs if len(graphs) > 1 else graphs[0], "ged", **reading)[0, 1]


USUAL = "2 graphs, 4 nodes"
TRIANGLE = [(0, 1, 0.5), (1, 2, 0.7), (0, 2, 0.9)]
CASES: dict[str, list[Command | Call]] = {
    "adjlist": [Command("in", "adjacency list is not read")],
    "adjlist-regular": [Command("in", "adjacency list is not read")],
    "bipartite-table": [Command("e.csv --columns source=person,target=board --bipartite", 12, "6 nodes")],
    "conn-rectangular": [Command("in", 10, USUAL)],
    "cytoscape-suid": [Command("in", 0, "no weights")],
    "dsi-connectogram": [Command("in", 10, USUAL)],
    "excel-cp1252": [Command("in", "--encoding"), Command("in --encoding cp1252", 10, USUAL)],
    "excel-labels": [Command("in --labels l.xlsx", 10, r"x \(1\), y \(1\)")],
    "excel-utf16": [Command("in", "--encoding"), Command("in --encoding utf-16", 10, USUAL)],
    "excel-xlsx": [Command("in", 10, f"(?s)sheet .*{USUAL}")],
    "fslnets-netmats": [
        Command("netmats1.txt", "--format vectors"),
        Command("netmats1.txt --format vectors", 10, USUAL),
    ],
    "gephi-gdf": [Command("in", "GDF is not read")],
    "gephi-nodes-table": [Command("in", 10, f"(?s)skipped nodes.csv.*{USUAL}")],
    "gephi-type-directed": [Command("in", 4, "4 directed edges")],
    "igraph-dot": [Command("in", "DOT is not read")],
    "igraph-list": [Call(lambda: ged(igraph.Graph.Ring(4), igraph.Graph.Ring(4, circular=False)), 2)],
    "json-lines": [Command("e.jsonl", 10, USUAL)],
    "konect-bipartite": [Command("in", 8, "(?s)6 nodes.*2: feb, jan.*self-loops +0")],
    "mat-cell": [Command("s.mat", 10, f"(?s)FC.*{USUAL}")],
    "mat-names": [Command("in", 0)],
    "mat-struct": [Command("in", 10, USUAL)],
    "mat-struct-beside-mask": [Command("in", "data.conn, mask"), Command("in --columns weight=data.conn", 10, "conn")],
    "mat-v73": [Command("s.mat", 10, USUAL)],
    "mpx": [Command("m.mpx", "mpx is not read")],
    "mrtrix-sidecars": [Command("in", "weights.csv.*--include"), Command("in --include *_connectome.csv", 10, USUAL)],
    "mtx-beside-edgelist": [Command("in", "from 1")],
    "muxviz-extended": [Command("m.edges", 0), Command("m.edges --columns source,graph,target,-,weight", 0)],
    "netrepo-two-number-size": [Command("in", "size line is commented out")],
    "node-link-json": [
        Command("in", 10, USUAL),
        Command("in/g1.json in/g2.json", 10),
        Command("in --include *.json", 10),
    ],
    "node-names-one-row": [Command("in --node-names n.csv", 10, USUAL), Command("in --node-names n.txt", 10, USUAL)],
    "nx-other-attribute": [Command("in", "--columns weight=corr"), Command("in --columns weight=corr", 10, USUAL)],
    "one-vs-zero-based": [Command("in", 12, "warning: python seems to count its nodes from 0 and matlab from 1")],
    "pajek-hash-comment": [Command("in", 2)],
    "pajek-other-extension": [Command("in", 4, "3 nodes")],
    "pajek-relations": [Command("m.paj", 4, "2: x, y")],
    "pajek-two-relations-merged": [Command("m.net", 3, "2: advice, friends")],
    "pajek-unknown-section": [Command("in", 14)],
    "pandas-default-header": [Command("in", 0, "6 nodes, 10 undirected")],
    "pandas-default-header-noindex": [Command("in", 4, "4 nodes, 6 undirected")],
    "py-edge-tuples": [
        Call(lambda: ged(TRIANGLE, TRIANGLE[::-1]), "list of edges"),
        Call(lambda: ged(TRIANGLE, TRIANGLE[::-1], format="edges"), 0),
    ],
    "py-nx-other-attribute": [
        Call(lambda: ged(weighted("fa", 1), weighted("fa", 5)), "weight=fa"),
        Call(lambda: ged(weighted("fa", 1), weighted("fa", 5), columns="weight=fa"), 8),
        Call(lambda: ged(weighted("Weight", 1), weighted("Weight", 5)), 8),
    ],
    "r-scientific-id": [Command("in", 0, USUAL)],
    "r-write-table-edges": [Command("in", 4, USUAL)],
    "r-write-table-numeric": [Command("in", 0, "10 undirected edges"), Command("in --directed", 0)],
    "sif": [Command("in", "SIF is not read"), Command("in --columns source,-,target", "SIF is not read")],
    "snap-directed": [Command("in", 6, "6 directed edges")],
    "string-weight-hint": [
        Command("in", "gene_fusion, combined_score .*weight=NAME"),
        Command("in --columns weight=combined_score", 1),
    ],
    "tudataset": [Command("in", "TUDataset"), Command("in --include *_A.txt", "TUDataset")],
    "ucinet-dl-matrices": [Command("m.dl", "UCINET DL is not read")],
    "unknown-header": [Command("in", 4, "4 nodes, 6 undirected")],
    "unknown-header-by-position": [Command("in", 4, USUAL), Command("in --columns source,target", 4, USUAL)],
    "vector-npy": [
        Command("v.npy --format vectors", 10, USUAL),
        Call(lambda: ged(np.load("v.npy"), format="vectors"), 10),
    ],
    "vector-row-per-file": [Command("in", "flattened"), Command("in --format vectors", 1, USUAL)],
    "zeek-fields": [
        Command("conn.log --window 1m --columns time=ts,source=id.orig_h,target=id.resp_h", 4, "1 empty", 3)
    ],
}


def command_line(*arguments: str) -> str:
    """Return what a command prints, or raise its error."""
    printed = io.StringIO()
    with redirect_stdout(printed), redirect_stderr(printed):
        code = execute(arguments)
    if code:
        raise GraphdistError(printed.getvalue().strip())
    return printed.getvalue()


def distance(check: Command | Call) -> float:
    if isinstance(check, Call):
        return check.distance()
    arguments = shlex.split(check.arguments)
    if not re.search(check.shown, shown := command_line("inspect", *arguments, "--measure", "ged")):
        raise GraphdistError(f"inspect does not show {check.shown}: {' '.join(shown.split())}")
    with tempfile.TemporaryDirectory() as folder:
        command_line("run", *arguments, "--measure", "ged", "--no-analysis", "--out", f"{folder}/run")
        matrix = graphdist.open(f"{folder}/run").matrix().to_numpy()
    if len(matrix) != check.graphs:
        raise GraphdistError(f"it gives {len(matrix)} graphs")
    return matrix[0, -1]


def verdict(check: Command | Call) -> str:
    try:
        found = distance(check)
    except GraphdistError as error:
        return "ok" if isinstance(check.right, str) and re.search(check.right, str(error)) else str(error)[:300]
    return "ok" if not isinstance(check.right, str) and np.isclose(found, check.right) else f"ged is {found:g}"


def main(cases: Path) -> bool:
    rows = []
    for name in sorted({folder.name for folder in cases.iterdir() if folder.is_dir()} | CASES.keys()):
        if name not in CASES:
            rows.append([name, "", "", "no right result is known"])
        for check in CASES.get(name, []):
            with chdir(cases / name):
                rows.append([name, getattr(check, "arguments", "Python"), str(check.right), verdict(check)])
    print(format_table(["case", "arguments", "ged, or refusal", "verdict"], rows))
    passed = sum(row[-1] == "ok" for row in rows)
    print(f"{passed} of {len(rows)} checks pass, over {len(CASES)} cases")
    return passed == len(rows)


if __name__ == "__main__":
    sys.exit(not main(Path(sys.argv[1]).resolve()))
