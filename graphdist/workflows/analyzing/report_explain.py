"""Asks `explain` the questions that a reader of the report is likely to have, the likeliest first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import batched, combinations, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.analysis.codes import group_sizes
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.summary import Summary
from graphdist.engines.engine import Engine
from graphdist.errors import TooLargeError, UsageError
from graphdist.report.chapter import Chapter
from graphdist.report.explanations import TOP_NODES, Explanations, column_key
from graphdist.runs.run import Run
from graphdist.workflows.analyzing.report_budget import SECONDS, TimeBudget
from graphdist.workflows.querying.contrast import Contrast
from graphdist.workflows.querying.explain import against_references
from graphdist.workflows.querying.lookup import Selection
from graphdist.workflows.querying.windows import explain_windows

_EDGES_OF_A_GRAPH, _EDGES_OF_A_CONTRAST = 30, 500
_FIRST_FLAGGED = 10
_GRAPHS_AT_A_TIME = 100
# Pairs are taken from the largest groups of a column, and only from those with enough graphs to say something.
_MOST_GROUPS, _FEWEST_IN_GROUP = 8, 3
# These keep even a full report within its bytes.
_MOST_CONTRASTS, _MOST_GRAPHS = 80, 1500


@dataclass(eq=False)
class _Question:
    """Two groups of a column or of a measure's clusters, or else a numeric column. `answer` goes into the page."""

    column: str | None
    measure: str | None
    sides: Sequence[Selection]
    rows: NDArray[Any]
    answer: dict[str, Any] = field(default_factory=dict)
    contrast: Contrast | None = None


class Explainer:
    """Everything is explained from all its graphs, or left out. So the page and `explain` cannot disagree."""

    def __init__(
        self,
        engine: Engine,
        run: Run,
        collection: AnalysisInput,
        summary: Summary,
        chapters: Mapping[str, Chapter],
        alerts: pa.Table | None,
    ) -> None:
        self._engine, self._run, self._collection = engine, run, collection
        self._summary, self._chapters, self._alerts = summary, chapters, alerts
        self._budget = TimeBudget(run, collection)
        self._found = Explanations(run.nodes)

    def explain(self, listed: NDArray[Any]) -> Explanations:
        """Explain what the budget allows. `listed` are the rows of the graphs that the page lists."""
        best = self._summary.best_measure
        specs = list(dict.fromkeys([best, *self._chapters]))
        judges: Sequence[str | None] = specs if self._alerts is None else [None]
        tested = [self._of_column(column) for column in self._collection.tested.values()]
        clusters = [self._of_clusters(spec) for spec in specs]
        clear = clusters[0] if self._chapters[best].study.has_clusters else []
        main = [question for questions in tested for question in questions] or clear
        names = [column.name for column in self._collection.tested.values()]
        others = (column for column in self._collection.variables.all if column.groups and column.name not in names)
        rest = list(islice((question for column in others for question in self._of_column(column)), _MOST_CONTRASTS))

        self._budget.allow(2 * SECONDS, in_all=2 * SECONDS)
        self._explain_graphs(judges[0], self._ranked(judges[0], listed, flagged=True)[:_FIRST_FLAGGED])
        self._ask([questions[0] for questions in tested if questions] or clear[:1], [best])

        self._budget.allow(SECONDS)
        for spec in judges[1:]:
            self._explain_graphs(spec, self._ranked(spec, listed, flagged=True)[:_FIRST_FLAGGED])
        self._ask(main, [], edge_p=False)
        self._ask(main, [best], edge_p=False)
        self._ask(main, specs, edge_p=False)

        self._budget.allow(SECONDS / 3)
        self._explain_graphs(judges[0], self._ranked(judges[0], listed))

        self._budget.allow(SECONDS / 6)
        self._ask(main, specs)
        self._ask([*clusters[0], *rest], [best], edge_p=False)
        for spec in judges[1:]:
            self._explain_graphs(spec, self._ranked(spec, listed))
        for spec, questions in zip(specs, clusters, strict=True):
            self._ask([*questions, *rest], [spec])
        return self._found

    def _ranked(self, spec: str | None, listed: NDArray[Any], flagged: bool = False) -> NDArray[Any]:
        """Return the listed graphs, or the flagged ones, by their score under a measure or else in `alerts/`."""
        if spec is None:
            assert self._alerts is not None
            score, is_anomaly = (self._alerts[name].to_numpy() for name in ("score", "is_anomaly"))
            rows = np.arange(len(score))
        else:
            verdicts = self._chapters[spec].verdicts
            rows, score, is_anomaly = verdicts.rows, verdicts.score, verdicts.is_anomaly
        places = np.flatnonzero(np.isin(rows, listed) & (is_anomaly | (not flagged)))
        return rows[places[np.argsort(-score[places], kind="stable")]]

    def _explain_graphs(self, spec: str | None, rows: NDArray[Any]) -> None:
        """Explain the first of these graphs against their nearest under a measure, or else against their past."""
        done = self._found.graphs
        rows = rows[~np.isin(rows, list(done.get(spec, {})))][: _MOST_GRAPHS - sum(map(len, done.values()))]
        if spec is None:
            self._explain_windows(rows[: self._budget.windows(rows)].tolist())
        else:
            self._explain_outliers(spec, rows)

    def _explain_outliers(self, spec: str, rows: NDArray[Any]) -> None:
        verdicts, nearest = self._chapters[spec].verdicts, self._chapters[spec].nearest
        # Graphs that are too few to be judged are set against all the others, as `explain` does.
        owners, against = verdicts.rows, verdicts.references
        if not against.size:
            owners, against = nearest.rows, nearest.graphs
        rows = rows[np.isin(rows, owners)] if against.size else rows[:0]
        groups = np.column_stack([rows, np.sort(against[np.searchsorted(owners, rows)])])
        for batch in batched(groups[: self._budget.graphs(spec, groups)].tolist(), _GRAPHS_AT_A_TIME, strict=False):
            references = {row: others for row, *others in batch}
            for row, nodes, edges in against_references(self._run, spec, references, _EDGES_OF_A_GRAPH, TOP_NODES):
                self._found.add_graph(spec, row, references[row], nodes, edges)

    def _explain_windows(self, rows: list[int]) -> None:
        if not rows:
            return
        windows = explain_windows(self._run, rows, _EDGES_OF_A_GRAPH, self._alerts)
        earlier = pa.array([window.baseline for window in windows], pa.list_(pa.string()))
        places = pc.index_in(earlier.values, self._run.graphs["graph"].combine_chunks())
        baselines = pa.ListArray.from_arrays(earlier.offsets, places).to_pylist()
        for row, baseline, window in zip(rows, baselines, windows, strict=True):
            self._found.add_window(row, baseline, window)

    def _of_column(self, column: Variable) -> list[_Question]:
        if column.groups is None:
            return [_Question(column.name, None, [], np.flatnonzero(column.known))]
        return [
            _Question(column.name, None, sides, np.concatenate([side.positions for side in sides]))
            for sides in _pairs(column.values, np.arange(len(column.values)), column.groups, column.name)
        ]

    def _of_clusters(self, spec: str) -> list[_Question]:
        codes = self._chapters[spec].study.clustering.codes
        names = [str(code) for code in range(codes.max(initial=-1) + 1)]
        return [
            _Question(None, spec, sides, np.concatenate([side.positions for side in sides]))
            for sides in _pairs(codes, self._collection.analyzed, names, None)
        ]

    def _ask(self, questions: Sequence[_Question], specs: Sequence[str], edge_p: bool = True) -> None:
        """Add to each answer what it lacks. The edges take little time without their p, and are otherwise the same."""
        for question in questions:
            if question.answer or len(self._found.contrasts) < _MOST_CONTRASTS:
                try:
                    self._complete(question, specs, edge_p or self._collection.options.full_report)
                except (UsageError, TooLargeError) as refusal:
                    question.answer["refused"] = f"{str(refusal).rstrip('.')}."

    def _complete(self, question: _Question, specs: Sequence[str], edge_p: bool) -> None:
        answer, budget, found, rows = question.answer, self._budget, self._found, question.rows
        if "refused" in answer:
            return
        permutations = self._collection.options.permutations if question.column else 0
        for spec in specs:
            is_wanted = self._chapters[spec].per_node and spec not in answer.get("nodes", {})
            if is_wanted and budget.contrast_nodes(spec, rows, permutations):
                nodes = self._contrast(question).nodes(spec)
                answer["nodes"][spec] = found.contrast_nodes(nodes)
        if answer.get("edges_are_whole"):
            return
        is_whole = (edge_p or not permutations) and budget.contrast_edges(rows, permutations)
        if is_whole or ("edges" not in answer and budget.contrast_edges(rows, 0)):
            contrast = self._contrast(question)
            contrast = contrast if is_whole else replace(contrast, design=replace(contrast.design, permutations=0))
            answer |= found.contrast_edges(contrast.edges(), contrast.components(), contrast.test(None))
            answer["edges_are_whole"] = is_whole

    def _contrast(self, question: _Question) -> Contrast:
        """Start a question's answer, unless that is done, and return its contrast."""
        if question.contrast is None:
            column, sides, answer = question.column, question.sides, question.answer
            answer["column"] = "cluster" if column is None else column_key(column)
            answer |= {"measure": question.measure, "groups": [side.name for side in sides], "nodes": {}}
            self._found.contrasts.append(answer)
            if sides:
                contrast = Contrast.of_groups(self._engine, self._run, *sides, top=_EDGES_OF_A_CONTRAST)
            else:
                contrast = Contrast.of_column(self._engine, self._run, column or "", top=_EDGES_OF_A_CONTRAST)
            adjusted_for = [variable.name for variable in contrast.model.adjustments]
            no_p = None if contrast.design.permutations else contrast.test(None).no_p
            answer |= {"graphs": len(contrast.design.rows), "adjusted_for": adjusted_for, "no_p": no_p}
            question.contrast = contrast
        return question.contrast


def _pairs(
    codes: NDArray[Any], rows: NDArray[Any], names: Sequence[str], column: str | None
) -> Iterator[tuple[Selection, Selection]]:
    """Yield the pairs of the largest groups, the largest first."""
    sizes = group_sizes(codes)
    largest = [code for code in np.argsort(-sizes, kind="stable")[:_MOST_GROUPS] if sizes[code] >= _FEWEST_IN_GROUP]
    sides = {code: Selection(column or "cluster", names[code], rows[codes == code], column) for code in largest}
    for pair in combinations(largest, 2):
        yield sides[min(pair)], sides[max(pair)]
