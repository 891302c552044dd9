"""Gathering from a run what its report shows."""

from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import Space
from graphdist.analysis.study import Study
from graphdist.analysis.summary import LISTED_FLAGS
from graphdist.report.content import Chapter
from graphdist.report.figures import Limits, draw_figures
from graphdist.runs.run import Run
from graphdist.workflows.report_nodes import ReportNodes


def chapter(run: Run, collection: AnalysisInput, spec: str, space: Space, found: Study, verdicts: Verdicts) -> Chapter:
    peaks = [episode.peak for episode in verdicts.episodes[:LISTED_FLAGS]]
    nodes = ReportNodes(run, collection, spec)
    behind = nodes.behind(verdicts.rows[peaks].tolist(), verdicts.references[peaks])
    figures = draw_figures(collection, space, found, verdicts, Limits.shared_by(len(run.specs)))
    return Chapter(found, figures, behind, nodes.between(found))
