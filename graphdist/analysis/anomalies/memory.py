"""A long memory of what each node and edge has done, against which each new graph is set.

Weights are compared on the square-root scale, where a count of independent events has a standard deviation of ½.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.graphs.graph import Graph
from graphdist.numerics.jit import kernel

# What is remembered of a node: the weight that it sends, the weight that it receives, and its unfamiliar partners.
_SENT, _RECEIVED, _STRANGERS = range(3)
# `now` and `squares` sum the weights of the graph at hand, and their squares.
_HABIT = np.dtype([(name, np.float64) for name in ("count", "mean", "variance", "now", "squares")])
_EDGE = np.dtype([("key", np.int64), ("weight", np.float64), ("count", np.int32), ("last", np.int32)])
# A node has habits once it has been active in this many graphs, and they are the average of about the latest 500.
_FEWEST_GRAPHS, _HABIT_MEMORY = 5, 500
# A value counts towards a habit as if it were at most this many standard deviations off.
_CLIP = 3.0
# A node exceeds its habit by what it has beyond this many standard deviations.
_ORDINARY = 1.5
_SMALLEST_RELATIVE_SPREAD = 0.05
# Unfamiliar partners count in fractions, so their root varies less than that of a count.
_STRANGER_SPREAD = 0.35
_FEWEST_NODES = 5
# This share of a new node's term is added to every rarity, so that one of nearly 0 has no wild logarithm.
_RARITY_OFFSET = 0.05
# Past this many, the edges that have been absent longest are forgotten.
_MOST_EDGES = 1 << 23


class Novelty(NamedTuple):
    """What the memory makes of each graph. Nodes are positions in the node index. An empty graph has NaN."""

    rarity: Floats  # the root of the summed squares of √‖a sender's weights‖ × -log(the share of graphs it sent in)
    rare_node: Floats
    rare_share: Floats  # of that node in the sum
    rare_ratio: Floats  # that node's term, in multiples of a new node's with ordinary weights
    excess: Floats  # the root of the summed squares by which nodes exceed their habits, in standard deviations
    excess_node: Floats
    excess_share: Floats  # of that node in the sum
    newcomers: Floats  # the share of the weight that is on nodes never seen before
    changed_edges: Floats  # since the last graph with edges


_RARITY, _RARE_NODE, _RARE_SHARE, _RARE_RATIO = range(4)
_EXCESS, _EXCESS_NODE, _EXCESS_SHARE, _NEWCOMERS, _CHANGED_EDGES = range(4, 9)


def replay(graphs: Iterable[tuple[int, Graph]], count: int, nodes: int) -> Novelty:
    """Compare each graph with the memory and then add it. Graphs come in order with their positions, none empty."""
    found = np.full((count, len(Novelty._fields)), np.nan)
    habits, table = np.zeros((nodes, 3), _HABIT), np.zeros(1 << 10, _EDGE)
    typical = np.zeros(1, _HABIT)
    known_edges = edges_before = 0
    for step, (position, graph) in enumerate(graphs, 1):
        if known_edges > _MOST_EDGES or 3 * (known_edges + graph.edges) > 2 * len(table):
            table, known_edges = _with_room(table, graph.edges)
        edges = *graph.ends(), np.abs(graph.values)
        known_edges += _observe(*edges, graph.directed, step, edges_before, table, habits, typical, found[position])
        edges_before = graph.edges
    return Novelty(*found.T.copy())


def _with_room(table: NDArray[Any], more: int) -> tuple[NDArray[Any], int]:
    """Copy the hash table of edges into one with room for more, and count its entries."""
    kept = table[table["count"] > 0]
    if len(kept) > _MOST_EDGES:
        last = kept["last"]
        kept = kept[(last > np.median(last)) | (last == last.max())]
    larger = np.zeros(1 << (2 * (len(kept) + more)).bit_length(), _EDGE)
    _insert(kept, larger)
    return larger, len(kept)


@kernel()
def _insert(entries: NDArray[Any], table: NDArray[Any]) -> None:
    for entry in entries:
        table[_slot(table, entry["key"])] = entry


@kernel()
def _slot(table: NDArray[Any], key: int) -> int:
    """Find the edge's entry, or the free one where it belongs."""
    mixed = key * -0x61C8864680B583EB
    slot = (mixed ^ (mixed >> 32)) & (len(table) - 1)
    while table[slot]["count"] and table[slot]["key"] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel()
def _observe(
    sources: NDArray[np.intp],
    targets: NDArray[np.intp],
    weights: Floats,
    directed: bool,
    step: int,
    edges_before: int,
    table: NDArray[Any],
    habits: NDArray[Any],
    typical: NDArray[Any],
    found: Floats,
) -> int:
    """Write one graph's row of `Novelty` into `found`, remember the graph, and return the number of new edges."""
    active = np.empty(2 * len(weights), np.intp)
    actives = new_edges = stayed = same = 0
    total = of_newcomers = 0.0
    for k in range(len(weights)):
        key = sources[k] << 32 | targets[k]
        weight, edge = weights[k], table[_slot(table, key)]
        for end in range(2):
            node = targets[k] if end else sources[k]
            sent, received = habits[node, _SENT], habits[node, _RECEIVED]
            if sent["now"] == 0 and received["now"] == 0:
                active[actives] = node
                actives += 1
            if sent["count"] == 0 and received["count"] == 0:
                of_newcomers += weight / 2
            if directed and end == 1:
                received["now"] += weight
            else:
                sent["now"] += weight
                sent["squares"] += weight**2
                # A partner counts as 1 if it is new, and as about 0 if it is there whenever the node is.
                habits[node, _STRANGERS]["now"] += 1 - np.log(edge["count"] + 1.0) / np.log(sent["count"] + 2)
        total += weight
        if edge["count"] == 0:
            new_edges += 1
        elif edge["last"] == step - 1:
            stayed += 1
            same += edge["weight"] == weight
        edge["key"], edge["weight"], edge["count"], edge["last"] = key, weight, edge["count"] + 1, step
    found[_NEWCOMERS], found[_CHANGED_EDGES] = of_newcomers / total, len(weights) - same + edges_before - stayed
    _judge_rarity(active[:actives], step, habits, typical[0], found)
    _judge_excess(active[:actives], min(total / len(weights), 1.0), habits, found)
    return new_edges


@kernel()
def _judge_rarity(active: NDArray[np.intp], step: int, habits: NDArray[Any], typical: Any, found: Floats) -> None:
    """Weigh what each node sends by how seldom it has sent anything."""
    squares = largest = sizes = 0.0
    senders = 0
    for node in active:
        sent = habits[node, _SENT]
        if sent["now"] > 0:
            size = np.sqrt(np.sqrt(sent["squares"]))
            surprise = size * np.log(step / (sent["count"] + 0.5))
            squares, sizes, senders, sent["squares"] = squares + surprise**2, sizes + size, senders + 1, 0
            if surprise > largest:
                largest, found[_RARE_NODE] = surprise, node
    if step > 1:
        newcomer = typical["mean"] * np.log(2 * step)
        found[_RARITY], found[_RARE_RATIO] = np.sqrt(squares) + _RARITY_OFFSET * newcomer, largest / newcomer
        found[_RARE_SHARE] = largest**2 / squares
    _learn(typical, sizes / senders - typical["mean"])


@kernel()
def _judge_excess(active: NDArray[np.intp], unit: float, habits: NDArray[Any], found: Floats) -> None:
    """Compare the nodes with their habits, and update those. `unit` is the weight of one event."""
    squares, ratios = np.zeros(len(active)), np.empty(len(active))
    for kind in range(3):
        count = higher = 0
        for node in active:
            habit = habits[node, kind]
            if habit["now"] > 0 and habit["count"] >= _FEWEST_GRAPHS:
                ratios[count] = np.sqrt(habit["now"]) / habit["mean"]
                higher += ratios[count] > 1
                count += 1
        # What most nodes do together is a matter of volume.
        tide = max(np.median(ratios[:count]), 1) if _FEWEST_NODES <= count <= 2 * higher else 1.0
        for place, node in enumerate(active):
            habit = habits[node, kind]
            if habit["now"] == 0:
                continue
            deviation, habit["now"] = np.sqrt(habit["now"]) - habit["mean"], 0
            if habit["count"] >= _FEWEST_GRAPHS:
                floor = max(
                    _STRANGER_SPREAD if kind == _STRANGERS else np.sqrt(unit) / 2,
                    _SMALLEST_RELATIVE_SPREAD * habit["mean"],
                )
                spread = max(np.sqrt(habit["variance"]), floor) * (1 + 2 / habit["count"])
                squares[place] += max((deviation - (tide - 1) * habit["mean"]) / (tide * spread) - _ORDINARY, 0) ** 2
                deviation = min(max(deviation, -_CLIP * spread), _CLIP * spread)
            _learn(habit, deviation)
    found[_EXCESS], found[_EXCESS_NODE] = np.sqrt(squares.sum()), active[squares.argmax()]
    found[_EXCESS_SHARE] = squares.max() / squares.sum()


@kernel()
def _learn(habit: Any, deviation: float) -> None:
    habit["count"] += 1
    rate = 1 / min(habit["count"], _HABIT_MEMORY)
    habit["mean"] += rate * deviation
    habit["variance"] = (1 - rate) * (habit["variance"] + rate * deviation**2)
