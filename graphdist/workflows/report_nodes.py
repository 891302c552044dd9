"""The nodes that a report names. Finding them embeds graphs again, so a report spends only a fixed amount on it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, group_sizes
from graphdist.analysis.inputs import LABEL, AnalysisInput
from graphdist.analysis.study import Study
from graphdist.report.content import Contrast
from graphdist.runs.run import Run
from graphdist.workflows.explain import REFERENCES, NodeShare, nodes_behind, nodes_between

# Matrix entries that may be embedded for one measure, counting an edge as several.
_ENTRIES = 12_000_000
# The worst anomaly is explained even past that, up to this many.
_ENTRIES_FOR_THE_WORST = 30_000_000
_ENTRIES_PER_EDGE = 4
_ENTRIES_PER_GRAPH = 50_000
_FEWEST_IN_GROUP, _MOST_IN_GROUP = 4, 30
# Among more, no two clusters are worth singling out.
_MOST_CLUSTERS = 8
_NODES_BEHIND, _NODES_BETWEEN = 5, 12


class ReportNodes:
    """Flagged graphs come first; what they leave of the budget goes to the groups."""

    def __init__(self, run: Run, collection: AnalysisInput, spec: str) -> None:
        self._run, self._collection, self._spec = run, collection, spec
        measure, frame = run.measure(spec)
        edges = float(collection.column("edges").mean())
        each = measure.cost(frame, edges).entries + _ENTRIES_PER_EDGE * edges + _ENTRIES_PER_GRAPH
        self._graphs_left = int(_ENTRIES // each) if measure.per_node else 0
        worst_fits = measure.per_node and each * (REFERENCES + 1) <= _ENTRIES_FOR_THE_WORST
        self._flags = max(self._graphs_left // (REFERENCES + 1), int(worst_fits))

    def behind(self, rows: Sequence[int], references: NDArray[Any]) -> dict[str, list[tuple[str, float]]]:
        """The top nodes of the first flagged graphs, each set against its row of references, where -1 is none."""
        found = {}
        for row, against in zip(rows[: self._flags], references, strict=False):
            nodes = nodes_behind(self._run, self._spec, row, against[against >= 0].tolist(), _NODES_BEHIND)
            found[self._collection.ids[row]] = [(_name(node), node.share) for node in nodes]
            self._graphs_left -= REFERENCES + 1
        return found

    def between(self, study: Study) -> Contrast | None:
        """The nodes that part the two largest labels, or else the two largest clusters if those are clear."""
        if LABEL in study.labels and (contrast := self._contrast(*self._collection.groups(LABEL), clusters=False)):
            return contrast
        names = [f"cluster {k}" for k in range(len(study.cohesion.sizes))]
        telling = study.has_clusters and len(names) <= _MOST_CLUSTERS
        return self._contrast(study.clustering.codes, names, clusters=True) if telling else None

    def _contrast(self, codes: Codes, names: Sequence[str], clusters: bool) -> Contrast | None:
        largest = np.sort(np.argsort(-group_sizes(codes), kind="stable")[:2]).tolist()
        order, most = self._collection.order, min(max(self._graphs_left, 0) // 2, _MOST_IN_GROUP)
        sides = [self._collection.analyzed[order[codes[order] == group][:most]] for group in largest]
        if len(sides) < 2 or min(map(len, sides)) < _FEWEST_IN_GROUP:
            return None
        nodes = nodes_between(self._run, self._spec, sides[0], sides[1], _NODES_BETWEEN)
        top = [(_name(node), node.effect, node.p) for node in nodes]
        return (
            Contrast([names[group] for group in largest], [len(side) for side in sides], clusters, top) if top else None
        )


def _name(node: NodeShare) -> str:
    return node.name or node.node
