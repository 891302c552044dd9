"""Small collections on disk, a file for each graph, for tests that go through `graphdist run`."""

import csv
import json

import numpy as np


def grouped_graphs(count, groups, seed=0, nodes=18):
    """Graphs by id, and their labels. Each group has a dense core of its own."""
    random = np.random.default_rng(seed)
    core = np.arange(nodes) * groups // nodes
    graphs, labels = {}, {}
    for k in range(count):
        inside = core == k % groups
        graphs[f"g{k}"] = np.argwhere(np.triu(random.random((nodes, nodes)) < 0.1 + 0.8 * np.outer(inside, inside), 1))
        labels[f"g{k}"] = f"kind-{k % groups}"
    return graphs, labels


def write_rows(path, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_folder(folder, graphs):
    folder.mkdir()
    for name, edges in graphs.items():
        (folder / f"{name}.txt").write_text("".join(f"{source} {target}\n" for source, target in edges))
    return folder


def write_edge_csv(path, graphs, labels=None):
    """One edge table, which unlike file names takes any id."""
    header = ["graph", "source", "target", *["label"] * bool(labels)]
    rows = ([name, *edge, *([labels[name]] if labels else [])] for name, edges in graphs.items() for edge in edges)
    return write_rows(path, [header, *rows])


def label_options(path, labels):
    return "--labels", write_rows(path, [("id", "kind"), *labels.items()]), "--label-column", "kind"


def summary_of(out):
    return json.loads((out / "summary.json").read_text())
