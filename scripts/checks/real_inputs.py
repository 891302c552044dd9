"""Read public collections from their original bytes, and compare the counts with those that are known for them.

python scripts/checks/real_inputs.py DATA
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphdist.cli.table import format_table
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.ingest.collection import ingest
from graphdist.readers.options import ReadOptions

LAYERS = "graph,source,target,weight"
MATRIX_TWINS = ("array_symmetric", "coordinate_pattern_symmetric_row", "coordinate_symmetric_row")
# The input, its options, and what must be found.
CASES: list[tuple[str, dict[str, Any], dict[str, Any]]] = [
    ("mice/edgelists", {}, {"graphs": 32, "nodes": 332, "directed": False}),
    ("kki/graphs", {}, {"graphs": 42, "nodes": 70, "directed": False}),
    ("school/primaryschool.csv", {"columns": "time,source,target", "window": "20m"}, {"nodes": 242, "weight": 125773}),
    (
        "collegemsg/CollegeMsg.txt",
        {"columns": "source,target,time", "window": "1d", "directed": True},
        {"graphs": 195, "empty": 2, "nodes": 1899, "weight": 59835},
    ),
    ("fao/Dataset/fao_trade_multiplex.edges", {"columns": LAYERS, "directed": True}, {"graphs": 339, "nodes": 183}),
    ("london/Dataset/london_transport_multiplex.edges", {"columns": LAYERS}, {"graphs": 3, "nodes": 369}),
    (
        "london/Dataset/Disruptions.tar.gz",
        {"columns": "-,source,target,weight", "duplicates": "sum"},
        {"graphs": 325, "distinct": 302, "nodes": 369},
    ),
    ("sampson", {}, {"graphs": 10, "nodes": 18, "directed": True}),
    *((f"formats/lesmis/*.{kind}", {}, {"nodes": 77, "edges": 254, "weight": 820}) for kind in ("gml", "graphml")),
    # The Pajek file has no weights.
    ("formats/lesmis", {"weights": "binary"}, {"graphs": 3, "nodes": 77, "distinct": 1}),
    *((f"formats/mtx/{name}*.mtx", {}, {"graphs": 2, "distinct": 1, "directed": False}) for name in MATRIX_TWINS),
    ("formats/mtx/*nist_ex1*.mtx", {}, {"graphs": 2, "distinct": 1, "edges": 16, "directed": True}),
    ("formats/mtx/kepner_gilbert_graph.mtx", {}, {"nodes": 7, "edges": 12, "directed": True}),
    ("formats/stacks/sample_group_dsi.mat", {}, {"graphs": 8, "nodes": 219}),
    ("formats/stacks/sample_group_fmri.npy", {}, {"graphs": 8, "nodes": 219, "signed": True}),
]


def counts(path: Path, options: dict[str, Any]) -> dict[str, Any]:
    collection = ingest(EmbeddedEngine(), [str(path)], ReadOptions(**options))
    graphs = collection.graphs.to_pydict()
    return {
        "graphs": len(graphs["graph"]),
        "empty": graphs["edges"].count(0),
        "distinct": len(set(graphs["digest"])),
        "nodes": len(collection.nodes),
        "edges": sum(graphs["edges"]),
        "weight": sum(graphs["total_weight"]),
        "signed": any(graphs["negative_weight"]),
        "directed": collection.directed,
    }


def results(data: Path) -> Iterator[list[Any]]:
    for path, options, expected in CASES:
        found = counts(data / path, options)
        misses = [f"{key} is {found[key]}, not {value}" for key, value in expected.items() if found[key] != value]
        yield [path, found["graphs"], found["nodes"], found["edges"], "; ".join(misses) or "ok"]


if __name__ == "__main__":
    rows = list(results(Path(sys.argv[1])))
    print(format_table(["input", "graphs", "nodes", "edges", "verdict"], rows))
    sys.exit(any(row[-1] != "ok" for row in rows))
