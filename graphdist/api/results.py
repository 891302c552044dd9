"""A finished run, as pandas objects."""

import os
from typing import Any

import msgspec
import pandas as pd

from graphdist.api.matrices import labelled, refuse_matrix_past_memory
from graphdist.errors import UsageError
from graphdist.runs import layout
from graphdist.runs.publishing import open_run
from graphdist.runs.run import Run
from graphdist.storage.local_store import LocalStore
from graphdist.workflows.explain import explain


def open(folder: str | os.PathLike[str]) -> Results:
    """The run that `graphdist run` wrote to this local folder."""
    store = LocalStore()
    return Results(store.absolute(os.fspath(folder)))


class Results:
    """A run folder. Each call reads it anew, so the object stays right after an append."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._run()

    def __repr__(self) -> str:
        run = self._run()
        return f"<graphdist run {self.folder!r}: {run.graphs.num_rows:,} graphs under {', '.join(run.specs)}>"

    @property
    def measures(self) -> list[str]:
        return self._run().specs

    @property
    def summary(self) -> dict[str, Any] | None:
        """`summary.json`; None for a run that has not been analyzed."""
        return self._run().summary

    @property
    def graphs(self) -> pd.DataFrame:
        """Each graph's label, time and size, indexed by its id, in the run's order."""
        return self._run().table(layout.GRAPHS).to_pandas().set_index("graph")

    def matrix(self, measure: str | None = None) -> pd.DataFrame:
        """The square matrix of distances, labelled by graph id. The measure defaults to the run's first."""
        run = self._run()
        spec, count = run.choose(measure), run.graphs.num_rows
        if len(run.compared) < count:
            raise UsageError(f"{self.folder} was run with --neighbors, so it has no whole matrix; call neighbors()")
        refuse_matrix_past_memory(count, count, bytes_per_cell=8)
        return labelled(run.distances(spec).matrix(), run.graphs["graph"].to_pylist(), "graph")

    def clusters(self, measure: str | None = None) -> pd.DataFrame:
        """Each graph's cluster and silhouette."""
        return self._rows(layout.CLUSTERS, measure, "run graphdist analyze on it")

    def anomalies(self, measure: str | None = None) -> pd.DataFrame:
        """Each graph's anomaly score and verdicts."""
        return self._rows(layout.ANOMALIES, measure, "run graphdist analyze on it")

    def neighbors(self, measure: str | None = None) -> pd.DataFrame:
        """Each graph's nearest graphs, in a run made with --neighbors."""
        return self._rows(layout.NEIGHBORS, measure, "use matrix(), or run it with --neighbors")

    def explain(self, a: str, b: str, measure: str | None = None) -> dict[str, Any]:
        """What `graphdist explain --json` prints: the nodes and edges that set two graphs, labels or clusters apart."""
        return msgspec.to_builtins(explain(self._run(), measure, str(a), str(b)))

    def _run(self) -> Run:
        return open_run(LocalStore(), self.folder)

    def _rows(self, folder: str, measure: str | None, mend: str) -> pd.DataFrame:
        run = self._run()
        spec = run.choose(measure)
        if not run.parts(folder):
            raise UsageError(f"{self.folder} has no {folder}/; {mend}")
        rows = run.table(folder).to_pandas()
        return rows[rows.pop("measure") == spec].set_index("graph")
