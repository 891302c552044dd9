"""Gathers from a run what its report shows."""

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import HeldSpace, Space
from graphdist.analysis.study import Study
from graphdist.analysis.summary import Summary
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.engines.engine import Engine
from graphdist.report.chapter import NEAREST, Chapter, NearestRows, figures_of
from graphdist.report.content import Content, Provenance
from graphdist.report.listing import listed_rows
from graphdist.report.page import render_page
from graphdist.runs.run import Run
from graphdist.storage.routing import reaches
from graphdist.workflows.analyzing.report_explain import Explainer
from graphdist.workflows.analyzing.stored_neighbors import stored_neighbors


class Report:
    """Collects each measure's figures while its distances are in memory, and then writes the page."""

    def __init__(self, run: Run, collection: AnalysisInput, engine: Engine) -> None:
        self._run, self._collection = run, collection
        self._chapters: dict[str, Chapter] = {}
        # What the page explains by default is too little to be worth a Spark job.
        needs_engine = collection.options.full_report or not reaches(run.root)
        self._engine: Engine = engine if needs_engine or engine.name == "embedded" else EmbeddedEngine()

    def add_measure(self, spec: str, space: Space, study: Study, verdicts: Verdicts) -> None:
        with threadpool_limits(1):
            figures = figures_of(self._collection, space, study, verdicts, len(self._run.specs))
        per_node = self._run.measure(spec)[0].per_node
        self._chapters[spec] = Chapter(study, verdicts, self._nearest(spec, space), per_node, **figures)

    def render(self, summary: Summary, alerts: pa.Table | None) -> bytes:
        """Return report.html. `alerts` holds the rows of `alerts/`, if the graphs are a sequence."""
        run, collection, chapters = self._run, self._collection, self._chapters
        rows = listed_rows(collection, chapters.values(), alerts)
        # The matrices here are small, and threads would mostly wait for each other.
        with threadpool_limits(1):
            explanations = Explainer(self._engine, run, collection, summary, chapters, alerts).explain(rows)
        origin = Provenance(run.root, run.manifest.reading, run.manifest.settings)
        return render_page(Content(collection, summary, chapters, alerts, rows, explanations, origin).data())

    def _nearest(self, spec: str, space: Space) -> NearestRows:
        """Find each graph's nearest among all graphs. The lists are empty where that takes another pass over pairs."""
        collection, rows, found = self._collection, self._collection.analyzed, space.neighbors
        if collection.sampled:
            rows = np.arange(collection.graphs.num_rows)
            found = stored_neighbors(self._run, spec, min(NEAREST, self._run.manifest.settings["neighbors"]))
        elif found.graphs.shape[1] < NEAREST and len(space.held) == space.count > 1:
            found = HeldSpace(space.matrix, min(NEAREST, space.count - 1)).neighbors
        return NearestRows(rows, rows[found.graphs[:, :NEAREST]], found.distances[:, :NEAREST])
