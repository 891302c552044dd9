"""The graphs of a run, as the analysis sees them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.labels.model import Model
from graphdist.analysis.labels.variables import Variable, Variables, volume_of
from graphdist.analysis.matrix.space import sampling_order
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.summary import LABEL
from graphdist.readers.labels.resolve import graph_names


def is_ordered(options: AnalysisOptions, graphs: pa.Table) -> bool:
    return options.ordered or graphs["time"].null_count < graphs.num_rows


@dataclass(frozen=True)
class AnalysisInput:
    """What is known about a run's graphs besides their distances.

    `graphs` and `labels` have a row for each graph, and `compared` lists the rows that have distances.
    """

    graphs: pa.Table
    labels: pa.Table
    compared: NDArray[Any]
    options: AnalysisOptions
    # Under --band only nearby graphs have distances, so none is clustered or tested.
    band: bool = False

    @property
    def sampled(self) -> bool:
        return len(self.compared) < self.graphs.num_rows

    @property
    def sequence(self) -> bool:
        """Whether the graphs are analyzed in time order. A sample of a sequence has gaps, so it is not."""
        return is_ordered(self.options, self.graphs) and not self.sampled

    @cached_property
    def ids(self) -> list[str]:
        return self.graphs["graph"].to_pylist()

    @cached_property
    def members(self) -> NDArray[Any]:
        """The places in `compared` of the graphs that are clustered and tested: in a sequence, those with an edge."""
        if self.band:
            return np.arange(0)
        if is_ordered(self.options, self.graphs):
            return np.flatnonzero(self.column("edges")[self.compared])
        return np.arange(len(self.compared))

    @cached_property
    def analyzed(self) -> NDArray[Any]:
        """The rows of `members`."""
        return self.compared[self.members]

    @cached_property
    def volume(self) -> Floats:
        """Each graph's total absolute weight."""
        return volume_of(self.graphs)

    @cached_property
    def variables(self) -> Variables:
        return Variables(self.graphs, self.labels, self.options)

    @cached_property
    def model(self) -> Model:
        return Model.of(self.variables, self.options, is_ordered(self.options, self.graphs))

    @cached_property
    def tested(self) -> dict[str, Variable]:
        """The label and the columns of --test, by their names in the summary."""
        main = [LABEL] if LABEL in self.labels.column_names else []
        return {name: self.variables.named(name, "--test") for name in main + self.options.test if not self.band}

    @cached_property
    def order(self) -> NDArray[Any]:
        """A seeded shuffle of the places in `analyzed`. Every sample is taken from its start."""
        groupings = (found for found in (self.model.subjects, *self.tested.values()) if found and not found.numeric)
        return sampling_order(len(self.analyzed), next((found.values[self.analyzed] for found in groupings), None))

    @cached_property
    def names(self) -> dict[str, str]:
        """The names from --graph-names, by graph id."""
        return graph_names(self.graphs, self.labels)

    def name(self, graph: str) -> str:
        return self.names.get(graph, graph)

    def column(self, name: str) -> Floats:
        return self.graphs[name].to_numpy().astype(np.float64)
