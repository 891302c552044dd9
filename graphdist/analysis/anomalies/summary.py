"""The schemas of `alerts` in summary.json, and of the explanation of a window."""

from msgspec import Struct


class Incident(Struct):
    """A stretch of `graphs` graphs that are flagged for one reason. The other fields are of its highest score."""

    graph: str
    score: float
    reason: str
    description: str
    nodes: list[str]
    graphs: int
    first: str
    last: str


class Step(Struct):
    """The step from one graph to the next, as a multiple of the median step, averaged over the measures."""

    previous: str
    graph: str
    ratio: float


class AlertSummary(Struct, kw_only=True):
    """`incidents` and `steps` have the highest first. Only a short sequence has its steps ranked."""

    false_alarm_rate: float
    threshold: float
    cycle: str  # that the latest graphs were judged by: none, day, workday, week, or period if one was given
    scored: int
    flagged: int
    incidents: list[Incident]
    steps: list[Step]


class NodeChange(Struct, omit_defaults=True):
    """The weight on a node's edges in a window, and its mean in the baseline."""

    node: str
    weight: float
    usual: float
    name: str | None = None


class EdgeChange(Struct, omit_defaults=True):
    """An edge's weight in a window, and its mean in the baseline."""

    source: str
    target: str
    weight: float
    usual: float
    source_name: str | None = None
    target_name: str | None = None


class WindowExplanation(Struct, kw_only=True):
    """How one graph of a sequence differs from the earlier graphs in `baseline`. The largest changes come first."""

    graph: str
    score: float | None
    is_anomaly: bool
    reason: str | None
    description: str
    baseline: list[str]
    nodes: list[NodeChange]
    edges: list[EdgeChange]
