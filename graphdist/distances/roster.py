"""What the driver knows about the graphs that take part in a stage."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike, NDArray

from graphdist.engines.engine import Data, Engine
from graphdist.engines.lookup import lookup_table


@dataclass(frozen=True)
class Roster:
    """Facts about some graphs, with one row for each graph in every array."""

    numbers: NDArray[Any]  # as in the `graph` column of packed rows and cells
    ids: pa.Array
    places: NDArray[Any]  # in the order of the whole collection
    digests: NDArray[np.bytes_]
    edges: NDArray[Any]
    signed: bool
    weighted: bool = True

    @classmethod
    def of(cls, graphs: pa.Table) -> Roster:
        """Build from a collection's table, or from a run's catalogue, which numbers graphs by `serial`."""
        places = np.arange(graphs.num_rows)
        numbers = graphs["serial"].to_numpy() if "serial" in graphs.column_names else places
        digests = np.array(graphs["digest"].to_pylist(), np.bytes_)
        signed = bool(graphs["negative_weight"].to_numpy().any())
        edges = graphs["edges"].to_numpy()
        weighted = signed or bool((graphs["total_weight"].to_numpy() != edges).any())
        return cls(numbers, graphs["graph"].combine_chunks(), places, digests, edges, signed, weighted)

    def names(self) -> dict[int, str]:
        """Map each graph's number to its id, for error messages."""
        return dict(zip(self.numbers.tolist(), self.ids.to_pylist(), strict=True))

    def followed_by(self, other: Roster) -> Roster:
        return Roster(
            np.r_[self.numbers, other.numbers],
            pa.concat_arrays([self.ids, other.ids]),
            np.r_[self.places, other.places],
            np.r_[self.digests, other.digests],
            np.r_[self.edges, other.edges],
            self.signed or other.signed,
            self.weighted or other.weighted,
        )

    def take(self, rows: NDArray[Any]) -> Roster:
        aligned = self.numbers[rows], self.ids.take(rows), self.places[rows], self.digests[rows], self.edges[rows]
        return Roster(*aligned, self.signed, self.weighted)


def keyed(engine: Engine, data: Data, numbers: ArrayLike, keys: ArrayLike) -> Data:
    """Keep the rows of these graphs, and give each its key for `group`."""
    return engine.assign(data, "key", {"graph": lookup_table(numbers, keys)})


def renumbered(engine: Engine, data: Data, numbers: ArrayLike, new_numbers: ArrayLike) -> Data:
    """Keep the rows of these graphs, and give them new numbers."""
    return engine.assign(data, "graph", {"graph": lookup_table(numbers, new_numbers)})
