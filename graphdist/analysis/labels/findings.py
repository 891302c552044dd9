"""The findings about each tested column, and the paragraph on methods."""

from collections.abc import Iterator

from graphdist import __version__
from graphdist.analysis.summary import LABEL, SIGNIFICANT, Exchange, LabelFit, Permanova, Summary, TestedColumn
from graphdist.analysis.wording import counted, listed, p_text, percent

# Many small groups account for much of the variation whatever they are.
_CHANCE_WORTH_SAYING = 0.1
_NAMED_CAUSES = 8
_NAMED_PAIRS = 6
_HOW_PERMUTED: dict[Exchange | None, str] = {
    "graphs": "",
    "subjects": " Its {} were permuted whole, among those with equally many graphs.",
    "graphs within subjects": " Graphs were permuted within each of {}.",
}


def label_findings(summary: Summary) -> Iterator[str]:
    for name, column in summary.labels.items():
        spec = column.measure or summary.best_measure
        fit, title = summary.measures[spec].fit(name), _title(name, column)
        if not fit.permanova or fit.permanova.r2 is None:
            if not summary.measures[spec].all_equal:
                yield f"The {title} cannot be tested: {_why_untested(summary, column)}."
            continue
        significant = is_significant(fit.permanova, len(summary.measures))
        yield _headline(summary, name, spec, significant)
        if significant:
            yield from _pairs(spec, fit)
        if fit.dispersion and fit.dispersion.p <= SIGNIFICANT:
            spreads = fit.dispersion.spreads
            tight, loose = min(spreads, key=spreads.__getitem__), max(spreads, key=spreads.__getitem__)
            more = f"{percent(spreads[loose] / spreads[tight] - 1)} more" if spreads[tight] else "more"
            yield (
                f"Under {spec} the graphs of {loose} are {more} spread out than those of {tight} "
                f"(PERMDISP {p_text(fit.dispersion.p)})."
            )
        if name == LABEL and significant:
            yield from _best_measures(summary)
        if lacking := column.lacking_covariates:
            yield (
                f"The test of the {title} leaves out {counted(lacking, 'graph')} with no value of "
                f"{listed(column.adjusted_for, 6, 'or')}."
            )


def is_significant(test: Permanova, measures: int) -> bool:
    """Hold a p to Bonferroni's level, as each of several measures has had a try at a small one."""
    return test.p is not None and test.p * measures <= SIGNIFICANT


def _title(name: str, column: TestedColumn) -> str:
    return "labels" if name == LABEL and column.groups is not None else f"values of {column.column}"


def _why_untested(summary: Summary, column: TestedColumn) -> str:
    if column.groups is not None and column.groups < 2:
        return "there are fewer than two"
    if column.groups == column.graphs:
        return "no two graphs share one"
    if column.adjusted_for == [summary.strata] and column.groups:
        return f"no value of {summary.strata} holds two groups"
    if column.adjusted_for:
        return f"too little of them is left after adjusting for {listed(column.adjusted_for)}"
    return "too few graphs differ in them"


def _headline(summary: Summary, name: str, spec: str, significant: bool) -> str:
    column, fit, measures = summary.labels[name], summary.measures[spec].fit(name), len(summary.measures)
    test = fit.permanova or Permanova()
    cause = "the labels account" if name == LABEL and column.groups else f"{column.column} accounts"
    share = f"{cause} for {percent(test.r2 or 0)} of the variation under {spec}"
    if column.adjusted_for:
        share += f", adjusted for {listed(column.adjusted_for, 6)}"
    if (chance := test.r2_by_chance or 0) >= _CHANCE_WORTH_SAYING:
        share += f", against {percent(chance)} by chance"
    if test.p is None:
        why = "; there is no p, as the graphs of a sequence are not independent" if summary.sequence else ""
        return f"Across {column.groups:,} groups, {share}{why}." if column.groups else f"Over all graphs, {share}{why}."
    evidence = [f"PERMANOVA {p_text(test.p)}", *_permuted(summary, column)]
    if test.significant and not significant:
        evidence.append(f"but that is the best of {measures} measures")
    who, verb = (
        (f"The {column.groups:,} groups", "differ") if column.groups else ("The graphs", f"vary with {column.column}")
    )
    adjusted = fit.adjusted or {}
    causes = [other for other, found in adjusted.items() if found.p and not is_significant(found, measures)]
    if not significant:
        verdict = f"{who} do not differ clearly" if column.groups else f"{who} do not clearly {verb}"
    elif causes == ["volume"]:
        verdict = f"{who} {verb}, though perhaps only through their volume"
    elif causes:
        verdict = f"{who} seem to {verb}, but {listed(causes)} {'confounds' if len(causes) == 1 else 'confound'} that"
    elif fit.dispersion and (fit.dispersion.location_p or 0) > SIGNIFICANT:
        verdict = f"{who} have unequal spreads, but no clear difference of location"
        evidence.append(f"and {p_text(fit.dispersion.location_p or 0)} allowing for the spreads")
    else:
        verdict = f"{who} {verb}"
    return " ".join(
        [f"{verdict}: {share} ({', '.join(evidence)}).", *(_confounds(adjusted, causes) if significant else [])]
    )


def _permuted(summary: Summary, column: TestedColumn) -> Iterator[str]:
    if column.permuted == "subjects":
        yield f"permuting {counted(column.subjects or 0, 'whole subject')}"
    elif column.permuted == "graphs within subjects":
        yield f"permuted within each of {counted(column.subjects or 0, 'subject')}"
    if summary.strata in column.adjusted_for:
        yield f"permuted within {summary.strata}"


def _confounds(adjusted: dict[str, Permanova], causes: list[str]) -> Iterator[str]:
    shown = causes or [name for name, test in adjusted.items() if test.p is not None]
    if tests := [f"for {name} {p_text(adjusted[name].p or 0)}" for name in shown]:
        if causes:
            yield f"Adjusted {listed(tests, _NAMED_CAUSES)}; --covariate NAME adjusts every test."
        else:
            yield f"That holds after adjusting for what goes with both the label and the distances: {listed(tests)}."
    # Such a column leaves nothing of the label to test. It may be a site that had one group, or the label recoded.
    if twins := [name for name, test in adjusted.items() if test.p is None]:
        yield f"The label cannot be told apart from {listed(twins)}."


def _pairs(spec: str, fit: LabelFit) -> Iterator[str]:
    if not fit.pairs:
        return
    differing = [f"{' from '.join(pair.groups)} ({p_text(pair.p)})" for pair in fit.pairs if pair.p <= SIGNIFICANT]
    if len(differing) == len(fit.pairs):
        yield f"Under {spec} every pair of groups can be told apart (Holm's p is at most {fit.pairs[-1].p:.3g})."
    elif differing:
        yield (
            f"Under {spec}, {len(differing)} of the {len(fit.pairs)} pairs of groups can be told apart by Holm's "
            f"method: {listed(differing, _NAMED_PAIRS)}."
        )
    else:
        yield f"Under {spec} no single pair of groups can be told apart after Holm's correction."


def _best_measures(summary: Summary) -> Iterator[str]:
    scores = {spec: round(found.discriminability or 0, 3) for spec, found in summary.measures.items()}
    if len(scores) > 1 and (top := max(scores.values())) > 0.5:
        equal = [spec for spec, score in scores.items() if score == top]
        verb = "tells the labels apart best" if len(equal) == 1 else "tell the labels apart equally well"
        yield f"{listed(equal)} {verb} (discriminability {top:.3f}, where 0.5 is chance)."


def methods(summary: Summary) -> str | None:
    """Describe the tests for a paper, or return None if no p was computed."""
    tested = {name: column for name, column in summary.labels.items() if column.permuted}
    fits = [found.fit(name) for found in summary.measures.values() for name in tested]
    permutations = max((fit.permanova.permutations for fit in fits if fit.permanova and fit.permanova.p), default=0)
    if not permutations:
        return None
    specs = list(summary.measures)
    sentences = [
        f"Distances between {counted(summary.graphs, 'graph')} of {counted(summary.nodes, 'node')} were computed "
        f"with graphdist {__version__} under {listed(specs, len(specs))}."
    ]
    for name, column in tested.items():
        kind = "numeric" if column.groups is None else counted(column.groups, "group")
        graphs = counted(summary.measures[specs[0]].fit(name).tested_graphs or 0, "graph")
        adjusted = f", adjusted for {listed(column.adjusted_for, 1000)}" if column.adjusted_for else ""
        how = _HOW_PERMUTED[column.permuted].format(counted(column.subjects or 0, "subject"))
        title = "the label" if column.column == LABEL else column.column
        sentences.append(f"The effect of {title} ({kind}) was tested on {graphs}{adjusted}.{how}")
    sentences.append(
        "Tests were by PERMANOVA on Gower's centred matrix (McArdle and Anderson 2001), with "
        f"{counted(permutations, 'permutation')}."
    )
    if any(column.adjusted_for for column in tested.values()):
        sentences.append(
            "The tested variable was permuted after regressing out the covariates (Smith's method in Winkler et al. "
            "2014), within strata and, where that left enough to permute, within the levels of categorical covariates."
        )
    if len(specs) > 1:
        sentences.append(f"The level of 0.05 was divided among the {len(specs)} measures (Bonferroni).")
    if any(fit.dispersion for fit in fits):
        sentences.append("Spreads were compared by PERMDISP (Anderson 2006), with distances to the centroids.")
    if any(fit.pairs for fit in fits):
        sentences.append("Tests of pairs of groups were corrected by Holm's method.")
    return " ".join(sentences)
