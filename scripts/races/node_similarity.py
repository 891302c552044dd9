"""All-pairs GSim against the SimRank of networkx, from the same networkx graphs of 2,000 nodes."""

import time

import networkx as nx
import stopwatch

import graphdist

NODES = 2000
NETWORKS = {
    "growing network": lambda n: nx.gn_graph(n, seed=0),
    "G(n, 0.01), directed": lambda n: nx.gnp_random_graph(n, 0.01, 0, directed=True),
    "preferential attachment": lambda n: nx.barabasi_albert_graph(n, 3, 0),
}


def seconds(compute, network, repeats):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        compute(network)
        times.append(time.perf_counter() - began)
    return min(times)


def main():
    sides = [
        lambda network: nx.simrank_similarity(network, importance_factor=0.8),
        lambda network: graphdist.node_similarity(network, measure="gsim"),
    ]
    stopwatch.header("graph", "networkx SimRank", "`gsim`", "ratio")
    for name, draw in NETWORKS.items():
        for side in sides:
            side(draw(400))  # compiles the kernels
        theirs, ours = (seconds(side, draw(NODES), 3) for side in sides)
        stopwatch.row(name, f"{theirs:.2f} s", f"{ours:.3f} s", f"{theirs / ours:.1f}×")


if __name__ == "__main__":
    main()
