"""A finished run, as pandas objects."""

import os
from collections.abc import Callable
from typing import Any

import msgspec
import pandas as pd

from graphdist.api.matrices import labelled, refuse_matrix_past_memory
from graphdist.errors import UsageError
from graphdist.runs import layout
from graphdist.runs.publishing import read_run
from graphdist.runs.run import Run
from graphdist.storage.routing import RoutingStore
from graphdist.workflows.querying.explain import explain


def open(folder: str | os.PathLike[str]) -> Results:
    """Open the run that `graphdist run` wrote to a folder.

    Parameters
    ----------
    folder
        A local path, or a URL that starts with s3://, gs:// or abfs://.

    Returns
    -------
    Results
        The run's distances, clusters and alerts, as pandas objects.

    Examples
    --------
    >>> run = graphdist.open("out/demo")  # doctest: +SKIP
    >>> run.matrix("deltacon").shape  # doctest: +SKIP
    (400, 400)
    """
    return Results(RoutingStore().absolute(os.fspath(folder)))


class Results:
    """A run folder. Each call reads one whole state of it anew, so it stays right during and after an append."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._read(lambda run: None)

    def __repr__(self) -> str:
        about = self._read(lambda run: f"{run.graphs.num_rows:,} graphs under {', '.join(run.specs)}")
        return f"<graphdist run {self.folder!r}: {about}>"

    @property
    def measures(self) -> list[str]:
        """The SPECs of the run's measures."""
        return self._read(lambda run: run.specs)

    @property
    def summary(self) -> dict[str, Any] | None:
        """The content of `summary.json`, or None for a run that has not been analyzed."""
        return self._read(lambda run: run.summary)

    @property
    def graphs(self) -> pd.DataFrame:
        """Each graph's label, time and size, indexed by its id, in the run's order."""
        return self._read(lambda run: run.table(layout.GRAPHS)).to_pandas().set_index("graph")

    def matrix(self, measure: str | None = None) -> pd.DataFrame:
        """Give the square matrix of distances, labelled by graph id. The measure defaults to the run's first."""

        def read(run: Run) -> pd.DataFrame:
            spec, count = run.choose(measure), run.graphs.num_rows
            if len(run.compared) < count:
                raise UsageError(f"{self.folder} was run with --neighbors, so it has no whole matrix; call neighbors()")
            if run.manifest.settings.get("band"):
                raise UsageError(f"{self.folder} was run with --band, so it has no whole matrix; read distances/")
            refuse_matrix_past_memory(count, count, bytes_per_cell=8)
            return labelled(run.distances(spec).matrix(), run.graphs["graph"].to_pylist(), "graph")

        return self._read(read)

    def clusters(self, measure: str | None = None) -> pd.DataFrame:
        """Give each graph's cluster and silhouette."""
        return self._rows(layout.CLUSTERS, measure, "run graphdist analyze on it")

    def anomalies(self, measure: str | None = None) -> pd.DataFrame:
        """Give each graph's anomaly score and verdicts under one measure."""
        return self._rows(layout.ANOMALIES, measure, "run graphdist analyze on it")

    def alerts(self) -> pd.DataFrame:
        """Give the verdict over all measures on each graph of a sequence, with its reason and the nodes behind it."""
        return self._rows(layout.ALERTS, None, "it must be a sequence, and analyzed by this release")

    def neighbors(self, measure: str | None = None) -> pd.DataFrame:
        """Give each graph's nearest graphs, in a run made with --neighbors."""
        return self._rows(layout.NEIGHBORS, measure, "use matrix(), or run it with --neighbors")

    def explain(
        self, a: str | None = None, b: str | None = None, measure: str | None = None, *, top: int = 10
    ) -> dict[str, Any]:
        """Give what `graphdist explain --json` prints: the nodes and the `top` edges behind a difference.

        Two names are graphs, labels or clusters. One name is a graph or a label column, and none stands for the label.
        """
        first, second = (None if name is None else str(name) for name in (a, b))
        return msgspec.to_builtins(self._read(lambda run: explain(run, measure, first, second, top)))

    def _read[Result](self, read: Callable[[Run], Result]) -> Result:
        return read_run(RoutingStore(), self.folder, read)

    def _rows(self, folder: str, measure: str | None, fix: str) -> pd.DataFrame:
        def read(run: Run) -> pd.DataFrame:
            spec = run.choose(measure)
            if not run.parts(folder):
                raise UsageError(f"{self.folder} has no {folder}/; {fix}")
            rows = run.table(folder).to_pandas()
            return (rows[rows.pop("measure") == spec] if "measure" in rows else rows).set_index("graph")

        return self._read(read)
