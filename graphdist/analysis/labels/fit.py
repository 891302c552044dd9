"""Everything that one measure's distances say about one label column."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats, adjusted_rand_index, is_informative, renumber
from graphdist.analysis.groups.mds import inner_products
from graphdist.analysis.labels.confounds import find_confounds
from graphdist.analysis.labels.design import Design
from graphdist.analysis.labels.discriminability import (
    discriminability,
    nearest_neighbor_accuracy,
    silhouette_across_subjects,
)
from graphdist.analysis.labels.dispersion import dispersion
from graphdist.analysis.labels.model import Model, first_of_each
from graphdist.analysis.labels.permanova import is_summed_by_group, permanova
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.summary import GroupPair, LabelFit, Permanova, TestedColumn

# The statistics that cost more than a sweep of the matrix take at most this many graphs.
TESTED_GRAPHS = 2000
# A permutation costs the square of the graphs times the groups. Past this, fewer graphs are tested.
_MOST_PRODUCTS = 150_000_000
# With more groups, such as one for each person, their pairs, spreads and confounds are not looked at.
_MOST_GROUPS = 10


@dataclass(frozen=True)
class LabelTest:
    """The test of one column, which is the same under every measure.

    `analyzed` are the rows of the run that could be tested, and `held` are those of them whose distances are in memory,
    in the order in which they are sampled.
    """

    label: Variable
    model: Model
    analyzed: NDArray[Any]
    held: NDArray[Any]

    @cached_property
    def design(self) -> Design | None:
        rows = self.model.complete(self.label, self.held)[:TESTED_GRAPHS]
        while (design := self.model.design(self.label, rows)) and not is_summed_by_group(design):
            if self.label.numeric or self.label.count_distinct(rows) * len(rows) ** 2 <= _MOST_PRODUCTS:
                break
            rows = rows[: len(rows) * 3 // 4]
        return design

    @property
    def rows(self) -> NDArray[Any]:
        """The rows of the run that are tested."""
        return self.design.rows if self.design else self.model.complete(self.label, self.held)[:TESTED_GRAPHS]

    def describe(self) -> TestedColumn:
        label, design, subjects = self.label, self.design, self.model.subjects
        labelled = int(label.known[self.analyzed].sum())
        return TestedColumn(
            groups=None if label.numeric else label.count_distinct(self.analyzed),
            graphs=labelled,
            column=label.name,
            adjusted_for=[variable.name for variable in self.model.adjustments],
            lacking_covariates=labelled - len(self.model.complete(label, self.analyzed)),
            subjects=subjects.count_distinct(self.rows) if subjects else None,
            permuted=design.exchange if design and design.permutations else None,
        )

    def fit(self, matrix: Floats, silhouette: float | None, clusters: Codes, others: list[Variable]) -> LabelFit:
        """Test the column, given the distances among `rows` and the silhouette and clusters of all analyzed graphs.

        The columns in `others` are searched for confounds.
        """
        label, design = self.label, self.design
        fit = LabelFit(
            label_silhouette=silhouette,
            adjusted_rand_index=None,
            discriminability=None,
            nearest_neighbor_accuracy=None,
            permanova=self._test(matrix, design),
            tested_graphs=len(self.rows),
            confounds=[],
            adjusted={},
            dispersion=None,
            pairs=[],
        )
        if not label.numeric and label.known[self.analyzed].any():
            fit.adjusted_rand_index = adjusted_rand_index(label.values[self.analyzed], clusters)
            self._add_separation(fit, matrix)
        groups = 1 if label.numeric else label.count_distinct(self.rows)
        if design and fit.permanova and fit.permanova.p is not None and groups <= _MOST_GROUPS:
            fit.adjusted = find_confounds(design, self.model, others, lambda other: self._test(matrix, other))
            fit.confounds = list(fit.adjusted)
            if groups > 2:
                fit.pairs = self._pairs(matrix)
            if groups > 1 and (independent := self._one_graph_per_subject(design)):
                fit.dispersion = dispersion(self._products(matrix, independent), independent)
        return fit

    def _add_separation(self, fit: LabelFit, matrix: Floats) -> None:
        if is_informative(codes := renumber(self.label.values[self.rows])):
            subjects = self.model.subjects.values[self.rows] if self.model.subjects else None
            fit.discriminability = discriminability(matrix, codes, subjects)
            fit.nearest_neighbor_accuracy = nearest_neighbor_accuracy(matrix, codes, subjects)
            if subjects is not None:
                fit.label_silhouette = silhouette_across_subjects(matrix, codes, subjects)

    def _pairs(self, matrix: Floats) -> list[GroupPair]:
        """Test each two groups on their own graphs, and correct the p values by Holm's method."""
        codes, names, pairs = self.label.values[self.rows], self.label.groups or [], []
        for pair in combinations(np.unique(codes).tolist(), 2):
            test = self._test(matrix, self.model.design(self.label, self.rows[np.isin(codes, pair)]))
            if test.r2 is not None and test.p is not None:
                pairs.append(GroupPair([names[code] for code in pair], test.r2, test.p))
        pairs.sort(key=lambda pair: (pair.p, -pair.r2))
        corrected = 0.0
        for rank, found in enumerate(pairs):
            found.p = corrected = min(max(corrected, found.p * (len(pairs) - rank)), 1.0)
        return pairs

    def _one_graph_per_subject(self, design: Design) -> Design | None:
        """Return a design of independent graphs, if there is one. Two graphs of a subject are equally far from it."""
        if design.exchange == "subjects":
            design = self.model.design(self.label, design.rows[first_of_each(design.units, 1)]) or design
        return design if design.exchange == "graphs" and design.permutations else None

    def _test(self, matrix: Floats, design: Design | None) -> Permanova:
        return permanova(self._products(matrix, design), design) if design else Permanova()

    def _products(self, matrix: Floats, design: Design) -> Floats:
        places = np.searchsorted(self.rows, design.rows)
        return inner_products(matrix if len(places) == len(matrix) else matrix[np.ix_(places, places)])
