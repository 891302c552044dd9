"""Gathering from a run what its report shows."""

import msgspec
import pyarrow as pa

from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.study import Study
from graphdist.analysis.summary import LISTED_FLAGS, Summary
from graphdist.report.content import Chapter, Origin, page_content
from graphdist.report.figures import Limits, draw_figures
from graphdist.report.page import render_page
from graphdist.runs.run import Run
from graphdist.workflows.report_nodes import ReportNodes


def chapter(run: Run, collection: AnalysisInput, spec: str, space: Space, found: Study, verdicts: Verdicts) -> Chapter:
    peaks = [episode.peak for episode in verdicts.episodes[:LISTED_FLAGS]]
    nodes = ReportNodes(run, collection, spec)
    behind = nodes.behind(verdicts.rows[peaks].tolist(), verdicts.references[peaks])
    figures = draw_figures(collection, space, found, verdicts, Limits.shared_by(len(run.specs)))
    return Chapter(found, figures, behind, nodes.between(found))


class Report:
    """Collects each measure's figures while its distances are in memory, and then writes the page."""

    def __init__(self, run: Run, collection: AnalysisInput) -> None:
        self._run, self._collection = run, collection
        self._chapters: dict[str, Chapter] = {}

    def add_measure(self, spec: str, space: Space, study: Study, verdicts: Verdicts) -> None:
        self._chapters[spec] = chapter(self._run, self._collection, spec, space, study, verdicts)

    def render(self, summary: Summary, alerts: pa.Table | None) -> bytes:
        """Return report.html. `alerts` holds the rows of `alerts/`, if the graphs are a sequence."""
        run = self._run
        origin = Origin(run.root.rstrip("/").rpartition("/")[2], run.manifest.reading, run.manifest.settings)
        return render_page(page_content(self._collection, msgspec.to_builtins(summary), self._chapters, origin))
