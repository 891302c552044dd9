"""The contract of a measure: a graph becomes a matrix with a row per node, and two matrices are compared."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, get_type_hints

import msgspec
import numpy as np
from numpy.typing import NDArray

from graphdist.compare.comparators import COMPARATORS, Comparator
from graphdist.errors import UsageError
from graphdist.graphs.graph import Graph
from graphdist.numerics.active import NodeBlock

if TYPE_CHECKING:
    from scipy.sparse import csr_array

type Comparison = Literal["l1", "frobenius", "euclidean", "cosine"]
# A Graph stands for its own adjacency matrix, which then never has to be formed. A NodeBlock leaves out the rows
# that are as in the empty graph.
type Matrix = NDArray[Any] | csr_array | Graph | NodeBlock
type State = Mapping[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Frame:
    """What all graphs of a collection share: the node ids, the direction, and the state that `fit` learned."""

    nodes: Sequence[str]
    directed: bool
    state: State = field(default_factory=dict)

    @property
    def n(self) -> int:
        return len(self.nodes)


@dataclass(frozen=True)
class Form:
    """The shape of a measure's matrices, known before any is computed."""

    width: int
    symmetric: bool = False
    sparse: bool = False
    # The empty graph's matrix must be this value times the identity.
    empty_diagonal: float = 0.0


class Cost(NamedTuple):
    """Estimates for one graph."""

    entries: float  # non-zero entries of its whole matrix
    working_bytes: float  # peak memory of `embed`


class Treatment(NamedTuple):
    """How a measure treats each feature of a graph, in a few words."""

    direction: str
    weights: str
    loops: str
    disconnected: str


@dataclass(frozen=True)
class Measure:
    """A distance between graphs. A subclass is a frozen dataclass whose fields are its parameters.

    Shared code stacks the signs, normalises rows, takes triangles and cuts cells, so `embed` returns the matrix as
    the definition gives it. The subclass's docstring is what `graphdist measures` prints.
    """

    treatment: ClassVar[Treatment]
    # False: the positive and the negative part are embedded separately, and their rows are stacked.
    takes_signs: ClassVar[bool] = False
    # False: the matrix has one row for the whole graph, so a distance has no node shares.
    per_node: ClassVar[bool] = True
    # False: embedding again is as quick as reading a stored embedding.
    worth_storing: ClassVar[bool] = True
    # True: graphs with no edge are embedded too, so their matrix can be anything, and nothing is subtracted.
    embeds_empty: ClassVar[bool] = False
    # What to use when this measure does not fit in memory.
    alternative: ClassVar[str] = "ged, sfe or deltacon:groups=32"

    def __post_init__(self) -> None:
        """Check each parameter against its annotation, including any `msgspec.Meta` bounds."""
        for parameter in fields(self):
            value = getattr(self, parameter.name)
            if parameter.repr and value is not parameter.default:
                _check_parameter(type(self), parameter.name, value)

    @property
    def description(self) -> str:
        """The summary line and the definition that `graphdist measures` prints."""
        return inspect.getdoc(type(self)) or ""

    @property
    def comparison(self) -> Comparison:
        """The name of the comparison: by default the parameter `compare`, or "frobenius" if there is none."""
        return getattr(self, "compare", "frobenius")

    @property
    def comparator(self) -> Comparator:
        """The object that carries out the comparison."""
        if (comparator := COMPARATORS.get(self.comparison)) is None:
            raise UsageError(f"unknown comparison {self.comparison!r}; choose from {', '.join(COMPARATORS)}")
        return comparator

    @property
    def survives_new_nodes(self) -> bool:
        """Whether an added isolated node leaves every distance, and every old entry of the matrix, as it was."""
        return True

    @property
    def fit_sample(self) -> int:
        """The most graphs that `fit` wants to see; 0 for a measure that learns nothing."""
        return 0

    def check_installed(self) -> None:
        """Refuse, before any work, if an optional library that `embed` needs is missing."""

    def fit(self, sample: Sequence[Graph], frame: Frame) -> State:
        """Learn what all graphs must share. Unless the measure takes signs, the sample holds sign parts."""
        return {}

    def form(self, frame: Frame) -> Form:
        raise TypeError(f"{type(self).__name__} must define its form")

    def cost(self, frame: Frame, edges: float) -> Cost:
        """Estimate the cost of a graph with this many edges. This is also called before `fit`, with no state."""
        entries = frame.n * self.form(frame).width
        return Cost(entries, 32 * entries + 64 * edges)

    def embed(self, graph: Graph, frame: Frame) -> Matrix:
        """Return the graph's matrix, which the caller may overwrite. This is called from several threads."""
        raise TypeError(f"{type(self).__name__} must define its embedding")

    def embed_each(self, graphs: Sequence[Graph], frame: Frame) -> Iterator[Matrix]:
        """Embed each graph in turn. An override may batch them, but must raise an error only at its graph's turn."""
        return (self.embed(graph, frame) for graph in graphs)

    def scalars(self, graph: Graph) -> tuple[float, ...]:
        """Return the numbers that `finish` needs about a whole graph, before its signs are split."""
        return ()

    def finish(
        self, total: NDArray[np.float64], first: NDArray[np.float64], second: NDArray[np.float64], frame: Frame
    ) -> NDArray[np.float64]:
        """Turn the comparison's sums over all rows into distances. Under `frobenius` these are sums of squares.

        `first[k]` and `second[k]` hold scalar k of the graphs on each side, and broadcast against `total`. For
        given scalars, a larger total must not give a smaller distance.
        """
        return self.comparator.finish(total)

    def node_terms(self, first: Sequence[Any], second: Sequence[Any]) -> NDArray[np.float64]:
        """Return what each node adds to the comparison's sum, given two graphs' compared rows for each sign part."""
        differences = ((one - other).astype(np.float64) for one, other in zip(first, second, strict=True))
        return np.sum([self.comparator.node_terms(difference) for difference in differences], axis=0)


def _check_parameter(measure: type[Measure], name: str, value: Any) -> None:
    try:
        kind = get_type_hints(measure, include_extras=True)[name]
        msgspec.convert(value.item() if isinstance(value, np.generic) else value, kind)
    except msgspec.ValidationError as error:
        raise UsageError(f"bad value {value!r} for the parameter {name}: {error}") from None
    except NameError, TypeError:
        pass  # A user's subclass may have annotations that cannot be checked at run time.
