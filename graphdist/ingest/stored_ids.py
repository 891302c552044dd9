"""Keeping the ids of a run's graphs when files of the same names turn up in other folders."""

from itertools import takewhile

import pyarrow as pa


def with_stored_ids(graphs: pa.Table, stored: pa.Table) -> pa.Table:
    """Give a stored, shorter id back to the file that had it, although that file now needs a folder to tell it apart.

    That file is the namesake with the most folders of the stored path, since the whole project may have moved.
    Where the run has no path, or several namesakes have as many, it is the one with the stored edges.
    """
    ids = graphs["graph"].to_pylist()
    unclaimed = {graph: row for row, graph in enumerate(stored["graph"].to_pylist())}
    namesakes: dict[str, list[int]] = {}
    for row in [row for row, graph in enumerate(ids) if unclaimed.pop(graph, None) is None]:
        parts = ids[row].split("/")
        for depth in range(1, len(parts)):
            namesakes.setdefault("/".join(parts[depth:]), []).append(row)
    taken: set[int] = set()
    for graph in sorted(namesakes.keys() & unclaimed.keys(), key=len, reverse=True):
        (was,) = stored.slice(unclaimed[graph], 1).to_pylist()
        claims = {}
        for row in set(namesakes[graph]) - taken:
            (now,) = graphs.slice(row, 1).to_pylist()
            folders = _shared_folders(now["source"], was.get("source"))
            claims[row] = folders > graph.count("/") and folders, now["digest"] == was["digest"]
        if claims and any(claims[best := max(sorted(claims), key=claims.__getitem__)]):
            ids[best] = graph
            taken.add(best)
    return graphs.set_column(0, "graph", pa.array(ids, pa.string()))


def _shared_folders(path: str, other: str | None) -> int:
    """Count the folders, from the innermost outwards, that two paths of one file name have in common."""
    pairs = zip(reversed(path.split("/")), reversed((other or "").split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs))) - 1
