"""The findings: a summary in a few sentences, for the terminal and the top of the report."""

from collections.abc import Iterator, Mapping
from typing import Any

from graphdist.analysis.summary import LABEL, Flag, Permanova, Summary
from graphdist.analysis.wording import counted, listed

_SIGNIFICANT = 0.05
_NAMED = 3
_LOW_AGREEMENT = 0.5
# Many small groups account for much of the variation whatever they are.
_CHANCE_WORTH_SAYING = 0.1


def size_of(summary: Mapping[str, Any]) -> str:
    counts = (counted(summary[f"{noun}s"], noun) for noun in ("graph", "node", "edge"))
    return f"{', '.join(counts)}, {'directed' if summary['directed'] else 'undirected'}"


def findings(summary: Summary) -> list[str]:
    if summary.analyzed_graphs < 2:
        return [*_scope(summary), "There are fewer than two graphs to compare."]
    first = (_flags, _changes, _labels, _clusters) if summary.sequence else (_labels, _clusters, _flags)
    parts = (*first, _cautions, _scope)
    return [sentence for part in parts for sentence in part(summary)]


def _labels(summary: Summary) -> Iterator[str]:
    measures, best = summary.measures, summary.best_measure
    for name, column in summary.labels.items():
        fits = {spec: found.fit(name) for spec, found in measures.items()}
        subject = "labels" if name == LABEL else f"values of {name}"
        if column.groups < 2 or column.groups == column.graphs:
            why = "no two graphs share one" if column.groups > 1 else "there are fewer than two"
            yield f"The {subject} cannot be tested: {why}."
        elif (test := fits[best].permanova) and test.r2 is not None:
            tries = len(measures) if name == LABEL else 1
            yield _difference(subject, column.groups, best, test, summary.strata, tries)
        if name == LABEL and len(measures) > 1 and (fits[best].discriminability or 0) > 0.5:
            top = round(fits[best].discriminability or 0, 3)
            equal = [spec for spec, fit in fits.items() if round(fit.discriminability or 0, 3) == top]
            verb = "tells the labels apart best" if len(equal) == 1 else "tell the labels apart equally well"
            yield f"{listed(equal)} {verb} (discriminability {top:.3f}, where 0.5 is chance)."


def _difference(subject: str, groups: int, spec: str, test: Permanova, strata: str | None, tries: int) -> str:
    """Say whether the groups differ. The p of the best of several measures must pass Bonferroni's level."""
    share = f"the {subject} account for {test.r2:.0%} of the variation under {spec}"
    if (chance := test.r2_by_chance or 0) >= _CHANCE_WORTH_SAYING:
        share += f", against {chance:.0%} by chance"
    if test.p is None:
        why = f"; there is no p, as no value of {strata} holds two groups" if test.permutations else ""
        return f"Across {groups:,} groups, {share}{why}."
    verdict = "differ" if test.p * tries <= _SIGNIFICANT else "do not differ clearly"
    within = f", permuted within {strata}" if strata else ""
    if test.p <= _SIGNIFICANT < test.p * tries:
        within += f", but that is the best of {tries} measures"
    return f"The {groups:,} groups {verdict}: {share} (PERMANOVA p = {test.p:.3g}{within})."


def _clusters(summary: Summary) -> Iterator[str]:
    measures = summary.measures
    alike = [spec for spec, found in measures.items() if found.all_equal]
    flat = [spec for spec, found in measures.items() if found.has_clusters is False]
    spec = next((spec for spec in (summary.best_measure, *measures) if spec not in alike + flat), None)
    if spec and (found := measures[spec]).silhouette is not None:
        sentence = f"Under {spec} the graphs fall into {found.clusters:,} clusters"
        sizes = [f"{size:,}" for size in found.cluster_sizes]
        if len(set(sizes)) == 1:
            sentence += f" of {sizes[0]} each"
        elif len(sizes) <= 6:
            sentence += f" of {listed(sizes, 6)}"
        sentence += f" (silhouette {found.silhouette:.2f})"
        if isinstance(found.label_silhouette, float):
            agreement = found.adjusted_rand_index
            how = "exactly the labels" if agreement == 1 else f"which match the labels with an ARI of {agreement:.2f}"
            sentence += f", {how}"
        yield sentence + "."
        if found.at_max_clusters:
            yield "That is the most clusters that were tried; --max-clusters allows more."
    if flat:
        yield f"There is no clear cluster structure under {listed(flat)}: one cloud of graphs would split as well."
    if alike:
        yield f"All graphs are at distance 0 under {listed(alike)}."


def _flags(summary: Summary) -> Iterator[str]:
    measures, count = summary.measures, summary.flagged_graphs
    if not any(found.scored_graphs for found in measures.values()):
        yield f"There are too few graphs to look for {'anomalies' if summary.sequence else 'outliers'}."
        return
    kind = "anomalous" if summary.sequence else "outlying"
    if not count:
        yield f"No graph is {kind}."
        return
    flags = sorted((flag for found in measures.values() for flag in found.flagged), key=lambda flag: -(flag.score or 0))
    named: list[Flag] = []
    for flag in flags:
        if len(named) < _NAMED and all(_ends(flag).isdisjoint(_ends(other)) for other in named):
            named.append(flag)
    lead = "One graph is" if count == 1 else f"{count:,} graphs are"
    partly = count > sum(flag.graphs or 1 for flag in named)
    yield f"{lead} {kind}{', most of all' if partly else ':'} {listed([_flag(flag) for flag in named])}."
    if summary.sequence:
        latest = {spec: found.latest for spec, found in measures.items() if found.latest}
        if under := [spec for spec, verdict in latest.items() if verdict.is_anomaly]:
            yield f"The latest graph, {latest[under[0]].graph}, is anomalous under {listed(under)}."


def _ends(flag: Flag) -> set[str]:
    """Return an episode's first, peak and last graph. Two measures that share one of them see the same episode."""
    return {graph for graph in (flag.first, flag.graph, flag.last) if graph}


def _flag(flag: Flag) -> str:
    if (flag.graphs or 1) > 1:
        return f"the {flag.graphs:,} from {flag.first} to {flag.last} ({flag.reason})"
    return f"{flag.graph} ({flag.reason if flag.edges else 'no edge'})"


def _changes(summary: Summary) -> Iterator[str]:
    changes = {spec: found.change_points for spec, found in summary.measures.items() if found.change_points}
    if not changes:
        searched = summary.measures[summary.best_measure].searched_for_changes
        yield f"The sequence {'has no change point' if searched else 'is too short to look for change points'}."
        return
    spec = summary.best_measure if summary.best_measure in changes else next(iter(changes))
    yield f"Under {spec} the sequence changes at {listed(changes[spec], 5)}."


def _cautions(summary: Summary) -> Iterator[str]:
    sized = {spec: found.size_correlation for spec, found in summary.measures.items() if found.tracks_size}
    if sized:
        yield (
            f"{listed(list(sized))} mostly {'tracks' if len(sized) == 1 else 'track'} the size of the graphs (rank "
            f"correlation {listed([f'{value:.2f}' for value in sized.values()])}); --weights normalize or a measure "
            "such as simrank looks past size."
        )
    known = [pair for pair in summary.agreement if pair.rank_correlation is not None]
    if known and summary.analyzed_graphs >= 10:
        worst = min(known, key=lambda pair: pair.rank_correlation)
        if worst.rank_correlation < _LOW_AGREEMENT:
            yield (
                f"{listed(worst.measures)} see different things: their distances have a rank correlation of "
                f"{worst.rank_correlation:.2f}."
            )


def _scope(summary: Summary) -> Iterator[str]:
    analyzed, first = summary.analyzed_graphs, next(iter(summary.measures.values()))
    if summary.sampled_graphs:
        what = "Clusters and statistics" if first.scored_graphs == summary.graphs else "All these findings"
        yield (
            f"{what} are of a sample, {summary.sampled_graphs:,} of the {summary.graphs:,} graphs, taken "
            "in no order: --neighbors keeps no other distances."
        )
    if empty := summary.empty_graphs:
        yield f"Clusters and statistics leave out {counted(empty, 'empty graph')}."
    if first.clustered_graphs < analyzed:
        yield (
            f"To fit in memory, {first.clustered_graphs:,} graphs were clustered and the rest assigned to those "
            "clusters; silhouettes are exact."
        )
    if (label := summary.labels.get(LABEL)) and (first.tested_graphs or 0) < label.graphs:
        yield f"PERMANOVA, discriminability and accuracy are of a sample of {first.tested_graphs:,} graphs."
    if label and label.groups > 1 and label.graphs < analyzed:
        yield f"The label statistics are of the {label.graphs:,} graphs that have a label."
    for spec, reason in summary.left_out.items():
        yield f"{spec} was left out: {reason.rstrip('.')}."
