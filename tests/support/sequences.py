"""Sequences of random graphs with a known truth, as stacks of adjacency matrices."""

import numpy as np
import pandas as pd
import pyarrow as pa

import graphdist
from graphdist.analysis.anomalies.band import gather_bands
from graphdist.analysis.anomalies.cycles import candidate_cycles
from graphdist.analysis.anomalies.memory import replay
from graphdist.analysis.anomalies.options import SequenceOptions
from graphdist.analysis.anomalies.sequence import score_sequence
from graphdist.analysis.anomalies.timeline import Timeline
from graphdist.analysis.matrix.distances import Distances, Pairs
from graphdist.graphs.graph import Graph
from graphdist.measures.registry import DEFAULT_MEASURES

MONDAY = "2026-01-05"
DEFAULT_RATE = SequenceOptions().false_alarm_rate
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


def messages(rates, random, people=80):
    """Draw a directed graph of message counts for each rate. 5% of the messages leave the sender's team of four.

    `people` may be a number for each window, as in a population that grows.
    """
    people = np.broadcast_to(people, len(rates))
    stack = np.zeros((len(rates), people.max(), people.max()))
    for matrix, rate, size in zip(stack, rates, people, strict=True):
        same_team = np.arange(size)[:, None] % 4 == np.arange(size) % 4
        matrix[:size, :size] = random.poisson(rate * (0.05 + 3.8 * same_team) / size**2)
    return stack


def daily_log(seed, days=84, joining=0):
    """Draw the tutorial's log, with quiet weekends. From the ninth week on, `joining` accounts are added each day."""
    day = np.arange(days)
    people = 80 + joining * np.maximum(day - 55, 0)
    return messages(np.where(day % 7 >= SATURDAY, 300, 1500) * people / 80, np.random.default_rng(seed), people)


def office_hours(seed, days=28, night=10, swing=0.0, start=MONDAY, timezone="UTC"):
    """Draw an hourly log that is busy from 9 to 17 on workdays. `swing` is the noise of the log of the rate."""
    times, random = pd.date_range(start, periods=24 * days, freq="1h", tz=timezone), np.random.default_rng(seed)
    busy = (times.hour >= 9) & (times.hour < 17) & (times.day_of_week < SATURDAY)
    return messages(np.where(busy, 300, night) * random.lognormal(0, swing, len(times)), random, 40)


def steady_log(seed, rate, count, people=30, swing=0.0):
    random = np.random.default_rng(seed)
    return messages(rate * random.lognormal(0, swing, count), random, people)


# Sequences with nothing to find, as a function of a seed, and the length of their windows.
CLEAN = {
    **{kind: (lambda seed, kind=kind: sequence(kind, MODELS[seed % 3], seed), "1D") for kind in KINDS},
    "the tutorial's log": (daily_log, "1D"),
    "two new accounts a day": (lambda seed: daily_log(seed, 81, joining=2), "1D"),
    "office hours": (office_hours, "1h"),
    "office hours, empty nights": (lambda seed: office_hours(seed, night=0), "1h"),
    "office hours, rate swings 30%": (lambda seed: office_hours(seed, night=2, swing=0.3), "1h"),
    "three events a window": (lambda seed: steady_log(seed, 3, 600, people=[10, 30, 60][seed % 3]), "5min"),
    "rate swings 50%": (lambda seed: steady_log(seed, 200, 200, swing=0.5), "1D"),
}
LAD_TIMES = [16, 31, 61, 76, 91, 106, 136]


def lad_benchmark(seed, redrawn, nodes=500, events_fade=False):
    """Draw the benchmark of Huang et al. (KDD 2020), in which the share `redrawn` of the pairs is redrawn each step.

    Unless that is 0, every other one of `LAD_TIMES` is one step with more edges between the blocks. The next step
    goes on from the graph before it, or from that step itself if `events_fade`.
    """
    random, blocks = np.random.default_rng(seed), iter([10, 2, 4, 10, 2, 4, 10])

    def fresh(count, between=0.05):
        block = np.arange(nodes) * count // nodes
        return np.tril(random.random((nodes, nodes)) < np.where(block[:, None] == block, 0.25, between), -1)

    count = 4
    stack = [state := fresh(count)]
    for step in range(1, 151):
        if redrawn and step in LAD_TIMES[::2]:
            stack.append(fresh(count, between=0.15))
            state = stack[-1] if events_fade else state
            continue
        if step in LAD_TIMES:
            state = fresh(count := next(blocks))
        else:
            state = np.where(random.random(state.shape) < redrawn, fresh(count), state)
        stack.append(state)
    return np.array([matrix | matrix.T for matrix in stack], np.float32)


def bands_of(matrix, timeline):
    first, second = np.triu_indices(len(matrix), 1)
    distances = Distances(len(matrix), lambda: iter([Pairs(first, second, matrix[first, second])]))
    return gather_bands(distances, timeline.filled, timeline.cycles)


def distances_of(stack, spec, directed=False):
    return np.asarray(graphdist.pairwise_distances(list(stack), spec, directed=directed))


def timeline_of(graphs, period="auto", window=None, start=MONDAY, timezone="UTC", is_open=False):
    """Without a window, the graphs have no times. `is_open` is of the last one."""
    count = len(graphs)
    times = pd.date_range(start, periods=count, freq=window, tz=timezone) if window else pa.nulls(count)
    cycles = candidate_cycles(pa.table({"time": times}), period, timezone)
    novelty = replay(((k, graph) for k, graph in enumerate(graphs) if graph.edges), count, graphs[0].n)
    volume, edges = np.array([graph.values.sum() for graph in graphs]), np.array([graph.edges for graph in graphs])
    return Timeline(volume, edges, (np.arange(count) == count - 1) & is_open, cycles, novelty)


def judge(stack, *specs, rate=DEFAULT_RATE, **calendar):
    """Score a stack under these measures, or else the default ones. The other keywords are those of `timeline_of`."""
    directed = not np.array_equal(stack, stack.swapaxes(1, 2))
    timeline = timeline_of([Graph.from_dense(matrix, directed=directed) for matrix in stack], **calendar)
    bands = {spec: bands_of(distances_of(stack, spec, directed), timeline) for spec in specs or DEFAULT_MEASURES}
    return score_sequence(timeline, bands, rate)
