"""The schema of what `graphdist explain --json` prints."""

from msgspec import Struct

from graphdist.analysis.summary import Exchange

# The uncorrected p below which an edge may join a component. It is a t of about 3, as is customary.
COMPONENT_THRESHOLD = 0.005


class NodeShare(Struct, omit_defaults=True):
    """A node's share of a distance or, between groups, of the summed effects. `effect` is its partial R²."""

    node: str
    share: float
    name: str | None = None
    effect: float | None = None
    p: float | None = None


class EdgeShift(Struct, omit_defaults=True):
    """An edge with its mean weight on two sides, its `slope` along a numeric label, or its `weights` in many groups."""

    source: str
    target: str
    weight_a: float | None = None
    weight_b: float | None = None
    source_name: str | None = None
    target_name: str | None = None
    effect: float | None = None
    t: float | None = None
    p: float | None = None
    slope: float | None = None
    weights: dict[str, float] | None = None


class EdgeComponent(Struct):
    """Connected edges that each pass the threshold, and the p of the network-based statistic."""

    edges: list[EdgeShift]
    nodes: int
    p: float


class Side(Struct):
    """A graph or a group. Of its `graphs`, `used` are behind the nodes and edges."""

    kind: str
    name: str
    graphs: int
    used: int


class ColumnTest(Struct):
    """The test behind the effects. `permuted` is None if there is no p, and `no_p` then says why."""

    column: str | None
    graphs: int
    adjusted_for: list[str]
    subjects: int | None
    permutations: int
    permuted: Exchange | None = None
    no_p: str | None = None
    significant_nodes: int | None = None
    significant_edges: int | None = None


class Explanation(Struct):
    """`a` and `b` are None if a whole column is explained, and `test` is None if a side is one graph."""

    measure: str
    a: Side | None
    b: Side | None
    # The mean over the pairs across; None if the run kept none of them.
    distance: float | None
    per_node: bool  # whether the measure is a sum over nodes
    nodes: list[NodeShare]
    edges: list[EdgeShift]
    components: list[EdgeComponent] = []
    test: ColumnTest | None = None
