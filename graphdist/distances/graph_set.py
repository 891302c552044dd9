"""Some graphs of a collection, as the stages take them."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.distances.roster import Roster
from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import unpack
from graphdist.measures.measure import Frame

_NUMBERS = pa.schema([("graph", pa.int32())])
_PARTITIONS_PER_CORE = 4


@dataclass(frozen=True, eq=False)
class GraphSet:
    """The graphs of a roster. `packed` and `cells` may hold rows of other graphs too, which are skipped."""

    roster: Roster
    packed: Data
    # The embeddings, if they exist already. Without them, the graphs are embedded when they are compared.
    cells: Data | None = None
    # Graphs that the driver holds, by number. `packed` then has only their numbers, so nothing is copied.
    held: Mapping[int, Graph] | None = None

    @classmethod
    def in_memory(
        cls, engine: Engine, graphs: Sequence[Graph], names: Sequence[Hashable] | None = None, first_number: int = 0
    ) -> GraphSet:
        """Wrap a list of graphs. Errors call them by their `names`, or else by position."""
        places = np.arange(len(graphs))
        roster = Roster(
            numbers=first_number + places,
            ids=pa.array(map(str, range(len(graphs)) if names is None else names), pa.string()),
            places=places,
            digests=np.array([graph.digest() for graph in graphs], np.bytes_),
            edges=np.array([graph.edges for graph in graphs]),
            signed=any(graph.has_negative for graph in graphs),
        )
        pieces = np.array_split(roster.numbers.astype(np.int32), min(len(graphs), _PARTITIONS_PER_CORE * engine.cores))
        numbers = engine.from_batches([pa.record_batch([piece], schema=_NUMBERS) for piece in pieces], _NUMBERS)
        return cls(roster, numbers, held=dict(enumerate(graphs, first_number)))

    def take(self, rows: NDArray[Any]) -> GraphSet:
        """Keep these rows of the roster."""
        return replace(self, roster=self.roster.take(rows))

    def with_cells(self, cells: Data) -> GraphSet:
        return replace(self, cells=cells)

    def reader(self, frame: Frame) -> Callable[[Batches], Iterator[tuple[int, Graph]]]:
        """Return the function with which a task turns rows of `packed` into this set's numbers and graphs."""
        held, n, directed = self.held, frame.n, frame.directed
        wanted = dict(zip(self.roster.numbers.tolist(), self.roster.edges.tolist(), strict=True))

        def read(batches: Batches) -> Iterator[tuple[int, Graph]]:
            if held is None:
                return (entry for entry in unpack(batches, n, directed, wanted) if entry[0] in wanted)
            numbers = (number for batch in batches for number in batch["graph"].to_pylist() if number in wanted)
            return ((number, held[number] if held[number].n == n else held[number].with_nodes(n)) for number in numbers)

        return read
