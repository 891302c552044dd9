"""Explains a difference between groups of a run's graphs, with the design that the summary's test has."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.explain.effects import EdgeEffects, Effects
from graphdist.analysis.explain.explanation import (
    COMPONENT_THRESHOLD,
    ColumnTest,
    EdgeComponent,
    EdgeShift,
    Explanation,
    NodeShare,
    Side,
)
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.labels.design import Design
from graphdist.analysis.labels.model import Model
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.summary import SIGNIFICANT
from graphdist.analysis.wording import listed
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import Roster
from graphdist.engines.engine import Engine
from graphdist.errors import UsageError
from graphdist.runs.run import Run
from graphdist.settings import select
from graphdist.workflows.querying.lookup import Selection
from graphdist.workflows.stored import stored_graphs


@dataclass(frozen=True)
class Contrast:
    """A test at every node and edge. The edges are the same under every measure, and are tested once.

    `sides` are the two groups, or None for a numeric column or one with more groups. `top` edges are listed, and those
    with an uncorrected p below `threshold` form the components.
    """

    engine: Engine
    run: Run
    model: Model
    design: Design
    sides: tuple[Selection, Selection] | None
    top: int = 10
    threshold: float = COMPONENT_THRESHOLD

    @classmethod
    def of_column(cls, engine: Engine, run: Run, name: str, **listing: Any) -> Contrast:
        collection = _collection(run)
        column, rows = collection.variables.named(name, "explain"), np.arange(run.graphs.num_rows)
        if column.groups and len(column.groups) == 2:
            one, other = (
                Selection("label", group, rows[column.values == code], name) for code, group in enumerate(column.groups)
            )
            return cls.of_groups(engine, run, one, other, **listing)
        model = collection.model.for_column(column)
        return cls(engine, run, model, _testable(model, column, rows, column.name), None, **listing)

    @classmethod
    def of_groups(cls, engine: Engine, run: Run, one: Selection, other: Selection, **listing: Any) -> Contrast:
        """Contrast two sets of graphs that have none in common. Clusters were chosen to differ, so they get no p."""
        collection, codes = _collection(run), np.full(run.graphs.num_rows, -1)
        codes[one.positions], codes[other.positions] = 0, 1
        pair = whole = Variable("", codes, [one.name, other.name])
        if one.column and other.column:
            first, second = (collection.variables.categories(side.column or "", "explain") for side in (one, other))
            whole = first if first.name == second.name else pair
            model = collection.model.for_column(whole)
        else:
            model = Model(permutations=0)
        design = _testable(
            model, replace(pair, name=whole.name), np.flatnonzero(pair.known), f"{one.name} and {other.name}"
        )
        return cls(engine, run, model, design, (one, other), **listing)

    def nodes(self, spec: str) -> list[NodeShare]:
        """Return every node that has an effect under one of the run's measures, the largest first."""
        measure, frame = self.run.measure(spec)
        if not measure.per_node:
            return []
        effect, p = replace(self._effects, frame=frame).nodes(measure)
        nodes = ranked_nodes(self.run, effect)
        for node, place in zip(nodes, np.argsort(-effect, kind="stable"), strict=False):
            node.effect, node.p = float(effect[place]), float(p[place]) if self.design.permutations else None
        return nodes

    def edges(self) -> list[EdgeShift]:
        return self._shifts(self._edges, np.arange(len(self._edges.p))[: self.top]) if self._edges else []

    def components(self) -> list[EdgeComponent]:
        return [self._component(self._edges, *component) for component in self._edges.components] if self._edges else []

    def test(self, nodes: list[NodeShare] | None) -> ColumnTest:
        """Describe the test, and count what is significant among the edges and these nodes."""
        design, edge_p = self.design, self._edges.p if self._edges else np.ones(0)
        test = ColumnTest(
            column=design.tested.name or None,
            graphs=len(design.rows),
            adjusted_for=[variable.name for variable in self.model.adjustments],
            subjects=self.model.subjects.count_distinct(design.rows) if self.model.subjects else None,
            permutations=design.permutations,
        )
        if not design.permutations:
            test.no_p = self._why_no_p()
            return test
        test.permuted, test.significant_edges = design.exchange, int((edge_p <= SIGNIFICANT).sum())
        if nodes is not None:
            test.significant_nodes = sum((node.p or 1) <= SIGNIFICANT for node in nodes)
        return test

    def explain(self, spec: str) -> Explanation:
        """Gather all of the above. The mean distance is left for the caller."""
        per_node, nodes = self.run.measure(spec)[0].per_node, self.nodes(spec)
        a, b = map(self._side, self.sides) if self.sides else (None, None)
        test = self.test(nodes if per_node else None)
        return Explanation(spec, a, b, None, per_node, nodes, self.edges(), self.components(), test)

    @cached_property
    def _effects(self) -> Effects:
        packed = stored_graphs(self.engine, self.run, self.run.graphs.take(self.design.rows))
        frame = self.run.measure(self.run.specs[0])[1]
        return Effects.of(self.engine, GraphSet(Roster.of(self.run.graphs), packed), frame, self.design)

    @cached_property
    def _edges(self) -> EdgeEffects | None:
        return self._effects.edges(self.top, self.threshold)

    def _why_no_p(self) -> str:
        if self.sides and not all(side.column for side in self.sides):
            return "clusters were chosen to differ"
        return "the graphs of a sequence are not independent" if self.model.sequence else "--permutations is 0"

    def _side(self, side: Selection) -> Side:
        return Side(side.kind, side.name, len(side.positions), int(np.isin(side.positions, self.design.rows).sum()))

    def _component(self, found: EdgeEffects, places: NDArray[Any], p: float) -> EdgeComponent:
        return EdgeComponent(
            self._shifts(found, places), len(np.union1d(found.sources[places], found.targets[places])), p
        )

    def _shifts(self, found: EdgeEffects, places: NDArray[Any]) -> list[EdgeShift]:
        design, edges = self.design, named_edges(self.run, found.sources[places], found.targets[places])
        names = design.tested.groups
        groups = [names[code] for code in np.unique(design.tested.values[design.rows])] if names else []
        for edge, place in zip(edges, places.tolist(), strict=True):
            # The weights were rounded to float32 on their way.
            weights = [float(f"{weight:.7g}") for weight in found.weights[place]]
            if self.sides:
                edge.weight_a, edge.weight_b = weights
            elif groups:
                edge.weights = dict(zip(groups, weights, strict=True))
            else:
                edge.slope = weights[0]
            edge.effect, edge.p = float(found.effect[place]), float(found.p[place]) if design.permutations else None
            if design.term.shape[1] == 1 and np.isfinite(found.t[place]) and design.permutations:
                edge.t = float(found.t[place])
        return edges


def ranked_nodes(run: Run, terms: NDArray[np.float64], top: int | None = None) -> list[NodeShare]:
    """Return the nodes whose term is not 0, the largest first, with their shares of the sum."""
    order = np.argsort(-terms, kind="stable")[: np.count_nonzero(terms)][:top]
    ids, names = (run.nodes[column].take(order).to_pylist() for column in ("node", "name"))
    return list(map(NodeShare, ids, (terms[order] / terms.sum()).tolist(), names, strict=True))


def named_edges(run: Run, sources: NDArray[Any], targets: NDArray[Any]) -> list[EdgeShift]:
    ends = zip(run.nodes.take(sources).to_pylist(), run.nodes.take(targets).to_pylist(), strict=True)
    return [EdgeShift(a["node"], b["node"], source_name=a["name"], target_name=b["name"]) for a, b in ends]


def _collection(run: Run) -> AnalysisInput:
    return AnalysisInput(run.graphs, run.labels, run.compared, select(AnalysisOptions, run.manifest.settings))


def _testable(model: Model, tested: Variable, rows: NDArray[Any], title: str) -> Design:
    design = model.design(tested, rows)
    if not design or not 0 < design.term.shape[1] < design.residual_degrees:
        names = [variable.name for variable in (*model.adjustments, model.subjects) if variable]
        why = (
            f"too little is left after allowing for {listed(names)}"
            if names
            else "too few graphs share or differ in it"
        )
        raise UsageError(f"{title} cannot be tested: {why}")
    return design
