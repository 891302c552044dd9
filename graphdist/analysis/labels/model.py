"""Chooses the design of each test: which graphs take part, and which of them may trade places."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphdist.analysis.codes import Codes, Floats, crossed, encode, group_means, renumber
from graphdist.analysis.labels.design import Design
from graphdist.analysis.labels.variables import Variable, Variables
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.summary import Exchange

# A column is tested within subjects if this share of its variance lies within them. Age at a second scan has less.
_VARIES_WITHIN_SUBJECTS = 0.2
# Permutations are restricted to blocks only while this share of the tested column's variance lies within the blocks.
_LEFT_TO_PERMUTE = 0.5


@dataclass(frozen=True)
class Model:
    """What every test of a run allows for. `sequence` says that neighbouring graphs depend on each other."""

    covariates: list[Variable] = field(default_factory=list)
    strata: Variable | None = None
    subjects: Variable | None = None
    sequence: bool = False
    permutations: int = 999

    @classmethod
    def of(cls, variables: Variables, options: AnalysisOptions, sequence: bool) -> Model:
        covariates = [variables.named(name, "--covariate") for name in options.covariate]
        strata = variables.categories(options.strata, "--strata") if options.strata else None
        return cls(covariates, strata, variables.subjects, sequence, options.permutations)

    def for_column(self, tested: Variable) -> Model:
        """Return the model that tests this column. It is not adjusted for itself, and a label may be the subject."""
        rows = np.flatnonzero(tested.known)
        is_subject = self.subjects and not tested.numeric and _same_groups(tested.values, self.subjects.values, rows)
        return replace(
            self,
            covariates=[covariate for covariate in self.covariates if covariate.name != tested.name],
            strata=self.strata if self.strata and self.strata.name != tested.name else None,
            subjects=None if is_subject else self.subjects,
        )

    def adjusted_for(self, covariate: Variable) -> Model:
        return replace(self, covariates=[*self.covariates, covariate])

    @property
    def adjustments(self) -> list[Variable]:
        return [*self.covariates, self.strata] if self.strata else self.covariates

    def complete(self, tested: Variable, rows: NDArray[Any]) -> NDArray[Any]:
        """Keep the graphs that have a value in the tested column and in every column that is adjusted for."""
        return rows[np.all([variable.known[rows] for variable in (tested, *self.adjustments)], axis=0)]

    def design(self, tested: Variable, rows: NDArray[Any]) -> Design | None:
        """Design the test of a column over the complete ones of these graphs. Return None if it is constant."""
        rows = np.sort(self.complete(tested, rows))
        if tested.count_distinct(rows) < 2:
            return None
        strata = renumber(self.strata.values[rows]) if self.strata else np.zeros(len(rows), np.intp)
        subjects = renumber(self.subjects.values[rows]) if self.subjects else np.arange(len(rows))
        counts = np.bincount(subjects)
        exchange: Exchange
        if counts.max() == 1:
            exchange, units = "graphs", subjects
        elif _share_within(tested.columns(rows), subjects) >= _VARIES_WITHIN_SUBJECTS:
            exchange, units, strata = "graphs within subjects", np.arange(len(rows)), crossed(strata, subjects)
        elif _share_within(tested.columns(rows), counts[subjects]) >= _LEFT_TO_PERMUTE or np.ptp(counts) == 0:
            # The mean of more graphs is less noisy, so subjects are exchangeable only if they have equally many.
            exchange, units, strata = "subjects", subjects, _patterns(strata, subjects)
        else:
            # That would leave little to permute, so every subject gives the same number of graphs instead.
            return self.design(tested, rows[first_of_each(subjects, int(counts.min()))])
        # Windows of a sequence resemble their neighbours, so only whole subjects can be exchanged there.
        permutations = 0 if self.sequence and exchange != "subjects" else self.permutations
        design = Design(tested, rows, self.covariates, strata, strata, units, exchange, permutations)
        return self._within_categories(design)

    def _within_categories(self, design: Design) -> Design:
        """Permute within each categorical covariate too, as sites differ in their spread and not only in their mean."""
        blocks = design.blocks
        for covariate in self.covariates:
            if not covariate.numeric and design.term.size:
                finer = crossed(blocks, _patterns(covariate.values[design.rows], design.units))
                blocks = finer if _share_within(design.term, finer) >= _LEFT_TO_PERMUTE else blocks
        return design if blocks is design.blocks else replace(design, blocks=blocks)


def first_of_each(codes: Codes, most: int) -> NDArray[Any]:
    """Return the places of the first `most` members of every group, in order."""
    order = np.argsort(codes, kind="stable")
    return np.sort(order[np.arange(len(codes)) - np.searchsorted(codes[order], codes[order]) < most])


def _same_groups(first: Codes, second: Codes, rows: NDArray[Any]) -> bool:
    return np.array_equal(renumber(first[rows]), renumber(second[rows]))


def _share_within(columns: Floats, codes: Codes) -> float:
    within = columns - group_means(columns, renumber(codes))
    return float((within**2).sum() / ((columns - columns.mean(axis=0)) ** 2).sum())


def _patterns(codes: Codes, units: Codes) -> Codes:
    """Give each graph a code for the sequence of codes of its unit's graphs."""
    of_unit: list[list[int]] = [[] for _ in range(units.max() + 1)]
    for unit, code in zip(units.tolist(), codes.tolist(), strict=True):
        of_unit[unit].append(code)
    return encode(map(tuple, of_unit))[0][units]
