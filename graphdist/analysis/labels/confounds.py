"""Finds the label columns that could account for a difference: those that go with both the label and the distances."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from graphdist.analysis.labels.design import Design, explained_squares, p_values
from graphdist.analysis.labels.model import Model
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.summary import SIGNIFICANT, Permanova

# A column that only some graphs have, such as a score of the patients, cannot be adjusted for.
_LEAST_KNOWN = 0.8
# A column with more categories than this, or with hardly more graphs than categories, holds ids or notes.
_MOST_CATEGORIES = 30
_SCREENING_PERMUTATIONS = 499


def find_confounds(
    design: Design, model: Model, others: Sequence[Variable], test: Callable[[Design | None], Permanova]
) -> dict[str, Permanova]:
    """Return the label's test adjusted for each confound, the weakest first. `test` runs a design on the distances."""
    label, rows = design.tested, design.rows
    screening = replace(model, permutations=min(model.permutations, _SCREENING_PERMUTATIONS))
    used = {variable.name for variable in (label, *model.adjustments, model.subjects) if variable}
    candidates = [other for other in others if other.name not in used and _can_adjust_for(other, design)]
    adjusted = {}
    for other in _going_with_label(replace(design, permutations=screening.permutations), candidates):
        # A column that merely follows the label adds nothing to it. One that is the label in disguise is tested alone.
        found = test(screening.adjusted_for(label).design(other, rows))
        if found.r2 is None:
            found = test(screening.design(other, rows))
        if found.significant:
            adjusted[other.name] = test(model.adjusted_for(other).design(label, rows))
    return dict(sorted(adjusted.items(), key=lambda item: (-(item[1].p or 0), item[1].r2 or 0)))


def _can_adjust_for(other: Variable, design: Design) -> bool:
    distinct, most = other.count_distinct(design.rows), min(_MOST_CATEGORIES, (design.units.max() + 1) / 2)
    return other.known[design.rows].mean() >= _LEAST_KNOWN and distinct > 1 and (other.numeric or distinct <= most)


def _going_with_label(design: Design, candidates: Sequence[Variable]) -> list[Variable]:
    """Test all candidates at once, as responses under the label's own design. A missing number counts as the mean."""
    if not candidates:
        return []
    blocks = [other.columns(design.rows) for other in candidates]
    columns = np.hstack(blocks)
    columns /= np.nanmax(np.abs(columns), axis=0)
    residuals = design.residuals(np.nan_to_num(columns - np.nanmean(columns, axis=0)))
    # What is left of a constant column, such as the volume of normalized graphs, is rounding.
    residuals[:, np.ptp(residuals, axis=0) < 1e-6] = 0
    squares = np.vstack([explained_squares(contrasts, residuals) for contrasts in design.contrasts()])
    starts = np.cumsum([0, *(block.shape[1] for block in blocks[:-1])])
    p = p_values(np.add.reduceat(squares, starts, axis=1))
    return [other for other, own in zip(candidates, p, strict=True) if own <= SIGNIFICANT]
