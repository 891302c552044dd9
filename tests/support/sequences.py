"""Sequences of random graphs with a known truth, as stacks of adjacency matrices."""

import numpy as np

from graphdist.analysis.anomalies.sequence import analyze_sequence
from graphdist.analysis.matrix.distances import Distances, Pairs
from graphdist.distances.pairwise import distance_matrix
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure

NODES = 60
KINDS = {"independent": None, "persistent": None, "weekly": 7}  # with the period of each
MODELS = ("uniform", "blocks", "hubs")
SATURDAY = 5


def chances(model, random):
    """The chance of each edge: all alike, three dense groups, or a few nodes with many edges."""
    if model == "uniform":
        return np.full((NODES, NODES), 0.1)
    if model == "blocks":
        groups = random.permutation(NODES) % 3
        return np.where(groups[:, None] == groups, 0.3, 0.03)
    activity = random.permutation(np.arange(1, NODES + 1) ** -0.6)
    return np.minimum(0.1 * np.outer(activity, activity) / activity.mean() ** 2, 0.9)


def draw(schedule, random, persistence=0.0, weighted=False):
    """A graph for each matrix of chances. An edge stays with the chance `persistence`, or its own if higher."""
    stack = random.random(schedule.shape) < schedule
    for step in range(1, len(stack) if persistence else 0):
        chance = schedule[step]
        redrawn = random.random(chance.shape) < (1 - persistence) / (1 - chance)
        stack[step] = np.where(redrawn, stack[step], stack[step - 1])
    stack = np.tril(stack * (random.geometric(0.5, stack.shape) if weighted else 1.0), -1)
    return (stack + stack.swapaxes(1, 2)).astype(float)


def sequence(kind, model, seed, length=98, shift_at=None, sunday_at=None):
    """Stationary, unless other nodes take the roles from `shift_at` on. Weeks start on Monday.

    At weekends there are fewer edges, among other nodes; `sunday_at` is such a day too. Only `hubs` has weights.
    """
    random = np.random.default_rng([seed, MODELS.index(model), list(KINDS).index(kind)])
    usual, weekend = chances(model, random), 0.4 * chances(model, random)
    steps = np.arange(length)
    resting = (steps % 7 >= SATURDAY) & (kind == "weekly") | (steps == sunday_at)
    schedule = np.where(resting[:, None, None], weekend, usual)
    if shift_at is not None:
        # Uniform graphs have no roles to swap, so they fall into groups at the same density.
        later = chances("blocks" if model == "uniform" else model, random)
        schedule[shift_at:] = np.where(resting[shift_at:, None, None], 0.4, 1) * later * usual.mean() / later.mean()
    regimes = np.split(schedule, [shift_at] if shift_at else [])
    return np.concatenate([draw(part, random, 0.7 * (kind == "persistent"), model == "hubs") for part in regimes])


def plant_clique(matrix, seed, size=12):
    """Join some nodes to each other with the mean weight, in place, and give them."""
    nodes = np.random.default_rng(seed).choice(len(matrix), size, replace=False)
    matrix[np.ix_(nodes, nodes)] = np.maximum(matrix[np.ix_(nodes, nodes)], round(matrix[matrix > 0].mean()))
    np.fill_diagonal(matrix, 0)
    return nodes


def streamed(matrix):
    first, second = np.triu_indices(len(matrix), 1)
    return Distances(len(matrix), lambda: iter([Pairs(first, second, matrix[first, second])]))


def distances_of(stack, spec):
    graphs = [Graph.from_dense(matrix, directed=False) for matrix in stack]
    return distance_matrix(None, parse_measure(spec), Frame([str(k) for k in range(stack.shape[1])], False), graphs)


def judge(stack, spec, period=None):
    volume = stack.sum(axis=(1, 2)) / 2
    return analyze_sequence(streamed(distances_of(stack, spec)), volume, volume == 0, period)
