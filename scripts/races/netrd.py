"""All pairs of networkx graphs, and one warm pair, against netrd's loop. Conversion is included on both sides."""

import argparse
import sys
import tempfile
import time
from itertools import combinations, takewhile
from pathlib import Path

import networkx as nx
import numpy as np
import stopwatch

import graphdist

sys.path.append(str(Path(__file__).parents[2]))
from tests.support.netrd_oracle import netrd_distances

_MEASURES = [
    "deltacon",
    "hamming",
    "portrait",
    "netsimile",
    "ipsen-mikhailov",
    "him",
    "degree-divergence",
    "polynomial",
]
_AGREEMENT = 1e-5
_REPEATS_OF_A_PAIR, _SECONDS_OF_REPEATS = 100, 0.5


def best(work, repeats):
    """Return the least time and the result. Slow work is repeated less often."""
    seconds = []
    while len(seconds) < repeats and sum(seconds) < _SECONDS_OF_REPEATS:
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def race(spec, theirs, graphs, most_seconds):
    pairs = list(combinations(graphs, 2))
    # Both sides load their imports and compiled kernels first.
    graphdist.pairwise_distances(graphs, measure=spec)
    theirs(*pairs[0])
    end = time.perf_counter() + (most_seconds or np.inf)
    slow, expected = best(lambda: [theirs(*pair) for pair in takewhile(lambda _: time.perf_counter() < end, pairs)], 1)
    looped = pairs[: len(expected)]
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
    arguments.add_argument("--seconds", type=float, default=5, help="time netrd this long, and scale up; 0 for all")
    arguments.add_argument("--measure", action="append", help=f"by default {', '.join(_MEASURES)}")
    options = arguments.parse_args()
    graphs = [nx.fast_gnp_random_graph(options.nodes, options.density, seed) for seed in range(options.graphs)]
    print(f"{options.graphs} random graphs of {options.nodes} nodes at density {options.density}\n")
    stopwatch.header("measure", "work", "netrd, ms", "graphdist, ms", "speed-up", "largest gap")
    with tempfile.TemporaryDirectory() as folder:
        netrd = netrd_distances(Path(folder))
        agreed = [race(spec, netrd[spec], graphs, options.seconds) for spec in options.measure or _MEASURES]
    return 0 if all(agreed) else "the results differ"


if __name__ == "__main__":
    sys.exit(main())
