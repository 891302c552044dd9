"""tangent, log-euclidean and geodesic on an array of correlation matrices, against pyriemann. Both sides are warm."""

import argparse
import sys
import time

import numpy as np
import stopwatch
from pyriemann.geometry.distance import pairwise_distance
from pyriemann.geometry.mean import mean_logeuclid
from pyriemann.geometry.tangentspace import log_map_riemann
from pyriemann.tangentspace import TangentSpace

import graphdist

_RIDGE = 0.25
_AGREEMENT = 1e-5
_SAMPLED_GRAPHS = 128


def correlations(count, nodes, samples):
    """Scans that share a few strong modes, each with modes of its own."""
    random = np.random.default_rng(0)
    shared = random.normal(size=(nodes, 8)) / 2
    for _ in range(count):
        modes = shared + random.normal(size=shared.shape) / 4
        matrix = np.corrcoef(modes @ random.normal(size=(8, samples)) + random.normal(size=(nodes, samples)))
        yield (matrix + matrix.T) / 2


def tangent_space(stack):
    """What users write. It iterates for the Riemannian mean, so its numbers differ a little."""
    return 1 - np.corrcoef(TangentSpace().fit_transform(stack))


def same_definition(stack):
    """The mean is of the first graphs here, and of a sample by content in graphdist."""
    tangents = log_map_riemann(stack, mean_logeuclid(stack[:_SAMPLED_GRAPHS]))
    return 1 - np.corrcoef(tangents[:, *np.triu_indices(stack.shape[1], 1)])


BASELINES = {
    "tangent": {"`TangentSpace`, `corrcoef`": tangent_space, "`log_map_riemann`, `corrcoef`": same_definition},
    "log-euclidean": {"`pairwise_distance`": lambda stack: pairwise_distance(stack, metric="logeuclid")},
    "geodesic": {"`pairwise_distance`": lambda stack: pairwise_distance(stack, metric="riemann")},
}


def timed(work, stack):
    work(stack[:4])
    start = time.perf_counter()
    result = work(stack)
    return time.perf_counter() - start, result


def race(spec, stack):
    fast, found = timed(lambda some: graphdist.pairwise_distances(some, measure=spec), stack)
    pairs, agreed = np.triu_indices(len(stack), 1), True
    for name, baseline in BASELINES[spec].items():
        slow, expected = timed(baseline, stack + _RIDGE * np.eye(stack.shape[1]))
        gap = stopwatch.largest_gap(found[pairs], expected[pairs])
        stopwatch.row(f"`{spec}`", len(stack), name, f"{slow:.2f}", f"{fast:.2f}", f"{slow / fast:.1f}×", f"{gap:.0e}")
        agreed &= spec == "tangent" or gap <= _AGREEMENT
    return agreed


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--graphs", type=int, default=1000, help="geodesic takes a fifth of them")
    arguments.add_argument("--nodes", type=int, default=116)
    arguments.add_argument("--samples", type=int, default=200, help="with fewer than nodes, the matrices are singular")
    arguments.add_argument("--measure", action="append", choices=BASELINES)
    options = arguments.parse_args()
    stack = np.array(list(correlations(options.graphs, options.nodes, options.samples)))
    stopwatch.header("measure", "matrices", "pyriemann's", "pyriemann, s", "graphdist, s", "speed-up", "largest gap")
    specs = options.measure or BASELINES
    agreed = [race(spec, stack[: len(stack) // 5] if spec == "geodesic" else stack) for spec in specs]
    return 0 if all(agreed) else "the results differ"


if __name__ == "__main__":
    sys.exit(main())
