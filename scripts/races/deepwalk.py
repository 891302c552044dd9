"""`deepwalk` against gensim with the settings of the original DeepWalk tool: one core's time, and silhouettes."""

import random
import time

import numpy as np
import stopwatch
from gensim.models import Word2Vec
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score
from threadpoolctl import threadpool_limits

from graphdist.graphs.regions import paper_set
from graphdist.measures.deepwalk.measure import DeepWalk
from graphdist.measures.measure import Frame

TIMED_GRAPHS, TIMED_NODES = 2, 1000
SCORED_GRAPHS = 40


def original(graph):
    """Ten uniform walks of 50 nodes from each node; gensim's defaults add five epochs and five negative samples."""
    neighbours, choices, walks = graph.sparse().tolil().rows, random.Random(0), []
    for _ in range(10):
        for start in choices.sample(range(graph.n), graph.n):
            walk = [start]
            while len(walk) < 50 and neighbours[walk[-1]]:
                walk.append(choices.choice(neighbours[walk[-1]]))
            walks.append(walk)
    vectors = Word2Vec(walks, vector_size=64, window=5, min_count=0, sg=1, hs=1, workers=1).wv
    return vectors.vectors[[vectors.key_to_index[node] for node in range(graph.n)]]


def ours(graph):
    return DeepWalk().embed(graph, Frame([str(node) for node in range(graph.n)], False))


def seconds_each(embed, graphs):
    began = time.perf_counter()
    for graph in graphs:
        embed(graph)
    return (time.perf_counter() - began) / len(graphs)


def silhouette(embed, name):
    """Under the better comparison. SciPy has no cosine for a zero row, which is at 1 from any other."""
    labels, graphs = zip(*paper_set(name, SCORED_GRAPHS), strict=True)
    by_node = np.stack([embed(graph) for graph in graphs], axis=1)
    others = 1 - np.eye(len(graphs))
    totals = (sum(np.nan_to_num(cdist(rows, rows, way), nan=1) for rows in by_node) for way in ("cosine", "euclidean"))
    return max(silhouette_score(total * others, labels, metric="precomputed") for total in totals)


def main():
    threadpool_limits(1)
    stopwatch.header("", "gensim, original settings", "`deepwalk`", "ratio")
    for name in ("ds1", "ds2", "ds3"):
        scores = (f"{silhouette(embed, name):z.2f}" for embed in (original, ours))
        stopwatch.row(f"silhouette, {SCORED_GRAPHS} graphs of {name.upper()}", *scores, "")
    graphs = [graph for _, graph in paper_set("ds2", TIMED_GRAPHS, TIMED_NODES)]
    slow, fast = (seconds_each(embed, graphs) for embed in (original, ours))
    stopwatch.row(f"a graph of {TIMED_NODES:,} nodes", f"{slow:.1f} s", f"{fast:.2f} s", f"{slow / fast:.1f}×")


if __name__ == "__main__":
    main()
