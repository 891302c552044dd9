"""Say in words what happened in a window, and what the alerts of a sequence come to."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from graphdist.analysis.anomalies.summary import AlertSummary, NodeChange
from graphdist.analysis.wording import counted, listed

_NAMED = 3
# Distances farther off than this are from near copies, where the ratio means little.
_LARGEST_RATIO = 100
_CYCLES = {
    "day": "a daily cycle, so each is compared with the same time on other days",
    "workday": "the working week, so workdays and weekends are judged apart",
    "week": "a weekly cycle, so each is compared with its like in other weeks",
}


class Amounts(NamedTuple):
    """A graph's volume and the usual one. `noun` is what they count, or None if they are weights."""

    volume: float
    usual: float
    noun: str | None

    def __str__(self) -> str:
        if self.noun is None:
            now = f"a weight of {_rounded(self.volume, 4)}"
        else:
            now = counted(round(self.volume), self.noun) if self.volume else f"no {self.noun}s"
        return f"{now}, from about {_rounded(self.usual, 2)}" if self.usual else f"{now}, from none"


def describe_volume(reason: str, amounts: Amounts, nodes: Sequence[NodeChange]) -> str:
    return f"A {reason} to {amounts}{_where(nodes) if amounts.volume else ''}."


def describe_node(node: NodeChange, noun: str | None, new_edges: int) -> str:
    strangers = f", with {new_edges:,} edges that the baseline lacks" if new_edges > 1 else ""
    return f"A burst at node {node.name or node.node}, to {Amounts(node.weight, node.usual, noun)}{strangers}."


def describe_structure(spec: str, ratio: float, nodes: Sequence[NodeChange]) -> str:
    if ratio > _LARGEST_RATIO or ratio < 1 / _LARGEST_RATIO:
        how = "far above the usual" if ratio > 1 else "far below the usual"
    else:
        how = f"{ratio:.3g} times the usual"
    return f"A change of structure{_where(nodes)}: under {spec}, the distance to earlier graphs is {how}."


def describe_ordinary(amounts: Amounts, scored: bool) -> str:
    return f"No alert: {amounts}." if scored else "Not scored: too few earlier graphs can be compared with it."


def findings(summary: AlertSummary, graphs: int, latest: str, names: Mapping[str, str]) -> Iterator[str]:
    """`graphs` is the length of the sequence, and `latest` the id of its last graph. Ids are shown by their `names`."""

    def span(*ids: str) -> str:
        return " to ".join(names.get(graph, graph) for graph in ids)

    if not summary.scored:
        yield "No graph could be scored for anomalies: a score needs at least eight earlier graphs with edges."
    else:
        verdict = {0: "none of them is", 1: "one of them is"}.get(summary.flagged, f"{summary.flagged:,} of them are")
        yield f"{summary.scored:,} of the {graphs:,} graphs had enough history to be scored, and {verdict} anomalous."
    for rank, incident in enumerate(summary.incidents):
        if rank < _NAMED or incident.last == latest:
            stretch = f"{span(incident.first, incident.last)} ({incident.graphs:,} graphs), most of all "
            yield f"{stretch if incident.graphs > 1 else ''}{span(incident.graph)}: {incident.description}"
    if summary.steps:
        steps = [f"{span(step.previous, step.graph)} ({step.ratio:.1f})" for step in summary.steps[:_NAMED]]
        yield f"In hindsight, the largest steps, as multiples of the median step, are {listed(steps)}."
    if summary.cycle in _CYCLES:
        yield f"The graphs follow {_CYCLES[summary.cycle]}."


def _where(nodes: Sequence[NodeChange]) -> str:
    names = [node.name or node.node for node in nodes]
    if len(names) > _NAMED:
        return f", spread over nodes such as {listed(names[:_NAMED])}"
    return f", mostly at {'node' if len(names) == 1 else 'nodes'} {listed(names)}" if names else ""


def _rounded(value: float, digits: int) -> str:
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if 1000 <= rounded < 1e15 else f"{rounded:g}"
