"""All pairs of networkx graphs, and one warm pair, against netrd's loop. Conversion is included on both sides."""

import argparse
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import networkx as nx
import numpy as np
import stopwatch

import graphdist

sys.path.append(str(Path(__file__).parents[2]))
from tests.support.netrd_oracle import netrd_distances

_AGREEMENT = 1e-5
_REPEATS_OF_A_PAIR = 100


def best(work, repeats):
    """The least time, and the result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def race(spec, theirs, graphs, most_pairs):
    pairs = list(combinations(graphs, 2))
    looped = pairs[: most_pairs or None]
    graphdist.pairwise_distances(graphs, measure=spec)  # imports and compiled kernels
    slow, expected = best(lambda: [theirs(*pair) for pair in looped], 1)
    fast, matrix = best(lambda: graphdist.pairwise_distances(graphs, measure=spec), 3)
    gap = stopwatch.largest_gap(matrix[np.triu_indices(len(graphs), 1)][: len(looped)], np.array(expected))
    scaled = f" (netrd scaled from {len(looped):,})" if len(looped) < len(pairs) else ""
    show(spec, f"{len(pairs):,} pairs{scaled}", slow * len(pairs) / len(looped), fast, gap)

    slow, expected = best(lambda: theirs(*pairs[0]), _REPEATS_OF_A_PAIR)
    fast, found = best(lambda: graphdist.distance(*pairs[0], measure=spec), _REPEATS_OF_A_PAIR)
    show(spec, "one pair", slow, fast, abs(found - expected) / expected)
    return max(gap, abs(found - expected) / expected) <= _AGREEMENT


def show(spec, work, slow, fast, gap):
    stopwatch.row(f"`{spec}`", work, f"{1e3 * slow:,.1f}", f"{1e3 * fast:,.1f}", f"{slow / fast:,.1f}×", f"{gap:.0e}")


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--graphs", type=int, default=200)
    arguments.add_argument("--nodes", type=int, default=200)
    arguments.add_argument("--density", type=float, default=0.05)
    arguments.add_argument("--pairs", type=int, default=2000, help="time netrd on this many, and scale up; 0 for all")
    arguments.add_argument("--measure", action="append", help="by default deltacon and hamming")
    options = arguments.parse_args()
    graphs = [nx.fast_gnp_random_graph(options.nodes, options.density, seed) for seed in range(options.graphs)]
    print(f"{options.graphs} random graphs of {options.nodes} nodes at density {options.density}\n")
    stopwatch.header("measure", "work", "netrd, ms", "graphdist, ms", "speed-up", "largest gap")
    with tempfile.TemporaryDirectory() as folder:
        netrd = netrd_distances(Path(folder))
        agreed = [race(spec, netrd[spec], graphs, options.pairs) for spec in options.measure or ["deltacon", "hamming"]]
    return 0 if all(agreed) else "the results differ"


if __name__ == "__main__":
    sys.exit(main())
