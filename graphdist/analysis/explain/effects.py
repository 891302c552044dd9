"""Tests a design at every node and every edge of its graphs, on an engine."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.explain.components import components
from graphdist.analysis.explain.edge_effects import edge_tests, joined, statistic_at, t_values
from graphdist.analysis.explain.explanation import COMPONENT_THRESHOLD
from graphdist.analysis.explain.node_effects import BYTES_PER_STATISTIC, node_effects, node_tests
from graphdist.analysis.explain.permuted import PermutedDesign, corrected_p
from graphdist.analysis.explain.slabs import Features, Values, map_slabs
from graphdist.analysis.labels.design import Design
from graphdist.distances.graph_set import GraphSet
from graphdist.distances.roster import keyed
from graphdist.distances.rows import node_rows
from graphdist.engines.batches import with_int_column
from graphdist.engines.engine import Engine
from graphdist.errors import TooLargeError
from graphdist.graphs.graph import Graph
from graphdist.graphs.packed import PACKED
from graphdist.measures.measure import Frame, Measure

# Matrices with this share of their cells filled travel whole.
_DENSE_FILL = 0.1


class EdgeEffects(NamedTuple):
    """The edges that matter, the strongest first. A component is the places of its edges here, and its p."""

    sources: NDArray[Any]
    targets: NDArray[Any]
    effect: Floats
    t: Floats
    p: Floats
    weights: Floats
    components: list[tuple[NDArray[Any], float]]


@dataclass(frozen=True)
class Effects:
    """`graphs` are those of the design, in its order."""

    engine: Engine
    graphs: GraphSet
    frame: Frame
    permuted: PermutedDesign

    @classmethod
    def of(cls, engine: Engine, graphs: GraphSet, frame: Frame, design: Design) -> Effects:
        """Prepare a design's test, given all graphs of the run."""
        if (needed := 8 * (design.permutations + 1) * design.term.size) > max(engine.task_memory, 64 << 20):
            raise TooLargeError(
                f"{design.permutations:,} permutations of {len(design.rows):,} graphs in {design.term.shape[1] + 1:,} "
                f"groups need {needed / 2**30:.1f} GB; name two groups, raise --memory, or analyze with fewer "
                "--permutations"
            )
        return cls(engine, graphs.take(design.rows), frame, PermutedDesign.of(design))

    def nodes(self, measure: Measure) -> tuple[Floats, Floats]:
        """Return each node's partial R² under a measure, and its p corrected for all nodes."""
        engine, frame, roster, packed = self.engine, self.frame, self.graphs.roster, self.graphs.packed
        form, parts = measure.form(frame), 2 if roster.signed and not measure.takes_signs else 1
        width = measure.comparator.width(form.width, form.empty_diagonal)
        entries = listed_entries(measure, frame, roster.edges)
        values_of = partial(_dense_rows if entries is None else _sparse_rows, measure, frame, parts)
        item_bytes = BYTES_PER_STATISTIC * len(self.permuted.contrasts)
        features = Features(frame.n, parts * width, entries, values_of, item_bytes)
        if measure.worth_storing and self.graphs.held is None:
            # Embedding is slow, so it is spread by graph, over no more tasks than fit in memory together.
            working = measure.cost(frame, float(roster.edges.max())).working_bytes
            tasks = (
                2 * engine.cores if working <= engine.task_memory else max(int(engine.lone_task_memory // working), 1)
            )
            spread = keyed(engine, packed, roster.numbers, np.arange(len(roster.numbers)) % tasks)
            packed = engine.group(spread, tasks, lambda _, batches: batches, with_int_column(PACKED, "key"))
        return node_effects(self._map(packed, features, partial(node_tests, self.permuted)), frame.n)

    def edges(self, top: int, threshold: float = COMPONENT_THRESHOLD) -> EdgeEffects | None:
        """Return the `top` edges, the significant ones and those of the components, or None if no graph has an edge."""
        n, design, mean_edges = self.frame.n, self.permuted.design, float(self.graphs.roster.edges.mean())
        count = n * n if self.frame.directed else n * (n + 1) // 2
        cells = None
        if mean_edges < _DENSE_FILL * count:
            features = Features(n * n, 1, mean_edges, _listed_weights)
        else:
            cells = np.arange(count) if self.frame.directed else np.flatnonzero(np.tri(n, dtype=bool))
            features = Features(count, 1, None, partial(_all_weights, cells))

        def ends(edges: NDArray[Any]) -> tuple[Any, Any]:
            return np.divmod(edges if cells is None else cells[edges], n)

        bar = statistic_at(threshold, design) if design.permutations else np.inf
        if not (
            parts := self._map(self.graphs.packed, features, partial(edge_tests, self.permuted, threshold=bar, top=top))
        ):
            return None
        tests = joined(parts)
        change = np.abs(tests.weights[:, 0]) if design.tested.numeric else np.ptp(tests.weights, axis=1)
        order = np.lexsort((tests.edges, -change.astype(np.float32), -tests.statistic.round(5)))
        listed = tests.edges[order]
        return EdgeEffects(
            *ends(listed),
            np.minimum(tests.effect[order], 1),
            t_values(tests, design)[order],
            corrected_p(tests.statistic[order], tests.largest),
            tests.weights[order],
            [(np.flatnonzero(np.isin(listed, found.edges)), found.p) for found in components(tests, ends)],
        )

    def _map(self, packed: Any, features: Features, test: Any) -> list[Any]:
        places = {number: place for place, number in enumerate(self.graphs.roster.numbers.tolist())}
        return map_slabs(self.engine, packed, self.graphs.reader(self.frame), places, features, test)


def listed_entries(measure: Measure, frame: Frame, edges: NDArray[Any]) -> float | None:
    """Estimate the cells of a typical graph's rows that are not 0, or return None if the rows are better kept whole."""
    form = measure.form(frame)
    # A node with no edge has a row of zeros.
    active = np.minimum(2.0 * edges, frame.n)
    entries = min(measure.cost(frame, float(edges.mean())).entries, (active * np.minimum(active, form.width)).mean())
    return float(entries) if entries < _DENSE_FILL * frame.n * form.width and not measure.embeds_empty else None


def _dense_rows(measure: Measure, frame: Frame, parts: int, graph: Graph) -> Values:
    return None, np.hstack(node_rows(measure, graph, frame, dense=True)[:parts], dtype=np.float32)


def _sparse_rows(measure: Measure, frame: Frame, parts: int, graph: Graph) -> Values:
    from scipy.sparse import csr_array, hstack

    rows = hstack([*map(csr_array, node_rows(measure, graph, frame, dense=False)[:parts])], format="coo")
    return rows.row.astype(np.int64) * rows.shape[1] + rows.col, rows.data


def _all_weights(cells: NDArray[Any], graph: Graph) -> Values:
    return None, graph.dense(np.float32).take(cells)


def _listed_weights(graph: Graph) -> Values:
    return graph.sources.astype(np.int64) * graph.n + graph.targets, graph.values
