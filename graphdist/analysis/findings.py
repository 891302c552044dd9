"""The findings: a summary in a few sentences, for the terminal and the top of the report."""

from collections.abc import Callable, Iterator

from graphdist.analysis.groups.gap import CLEAR_GAP
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.labels.findings import label_findings
from graphdist.analysis.summary import LABEL, LISTED_DUPLICATES, Summary
from graphdist.analysis.wording import counted, listed

_NAMED = 3
_LOW_AGREEMENT = 0.5


def findings(summary: Summary, collection: AnalysisInput, alerts: list[str]) -> list[str]:
    """Write the findings, the most important first. `alerts` are the sentences on the anomalies of a sequence."""
    if summary.analyzed_graphs < 2 and not summary.band:
        return [*_scope(summary), "There are fewer than two graphs to compare."]
    groups = [*label_findings(summary), *_clusters(summary)]
    if summary.sequence:
        first = [*alerts, *_changes(summary, collection.name), *groups]
    else:
        first = [*groups, *_outliers(summary, collection.name)]
    last = [f"Methods: {summary.methods}"] if summary.methods else []
    return [*first, *_duplicates(summary, collection), *_cautions(summary), *_scope(summary), *last]


def _clusters(summary: Summary) -> Iterator[str]:
    measures = summary.measures
    alike = [spec for spec, found in measures.items() if found.all_equal]
    unclear = {spec: found for spec, found in measures.items() if found.has_clusters is False}
    spec = next((spec for spec in (summary.best_measure, *measures) if spec not in (*alike, *unclear)), None)
    if spec and (found := measures[spec]).silhouette is not None:
        claim = "the graphs fall into" if found.has_clusters else "the best split is into"
        sentence = f"Under {spec} {claim} {found.clusters:,} clusters"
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
        if found.clusters_follow not in (None, LABEL) and found.adjusted_rand_index != 1:
            sentence += f". They follow {found.clusters_follow}"
        yield sentence + ("." if found.has_clusters else ". The graphs are too few to tell that from chance.")
        if found.at_max_clusters:
            yield "That is the most clusters that were tried; --max-clusters allows more."
    if flat := [spec for spec, found in unclear.items() if (found.cluster_gap or 0) < CLEAR_GAP]:
        yield f"There is no clear cluster structure under {listed(flat)}: one cloud of graphs would split as well."
    if graded := [spec for spec in unclear if spec not in flat]:
        yield f"There is no clear cluster structure under {listed(graded)}: what sets graphs apart is size or spread."
    if alike:
        yield f"All graphs are at distance 0 under {listed(alike)}."


def _duplicates(summary: Summary, collection: AnalysisInput) -> Iterator[str]:
    if not (pairs := summary.near_duplicates):
        return
    under = listed([spec for spec, found in summary.measures.items() if found.near_duplicates])
    count = ("at least " if len(pairs) >= LISTED_DUPLICATES else "") + counted(len(pairs), "pair")
    shown = listed([" with ".join(map(collection.name, pair)) for pair in pairs], _NAMED)
    sentence = f"There {'is' if len(pairs) == 1 else 'are'} {count} of near-duplicates under {under}: {shown}."
    if (label := collection.tested.get(LABEL)) and not label.numeric:
        codes = dict(zip(collection.ids, label.values.tolist(), strict=True))
        if mixed := sum(codes[a] != codes[b] and min(codes[a], codes[b]) >= 0 for a, b in pairs):
            sentence += " They have different labels." if len(pairs) == 1 else f" The labels disagree in {mixed:,}."
    yield sentence


def _outliers(summary: Summary, name: Callable[[str], str]) -> Iterator[str]:
    """Name the graphs that the best measure flags. Another measure gets a sentence only if it flags further ones."""
    measures = {summary.best_measure: summary.measures[summary.best_measure]} | summary.measures
    if not any(found.scored_graphs for found in measures.values()):
        yield "There are too few graphs to look for outliers."
        return
    if not summary.flagged_graphs:
        yield "No graph is outlying."
        return
    known: set[str] = set()
    for spec, found in measures.items():
        if spec == summary.best_measure and not found.anomalies:
            yield f"Under {spec} no graph is outlying."
        elif not known.issuperset(graphs := [flag.graph for flag in found.flagged]):
            shown = [
                f"{name(flag.graph)} ({flag.reason if flag.edges else 'no edge'})" for flag in found.flagged[:_NAMED]
            ]
            lead = "one graph is" if found.anomalies == 1 else f"{found.anomalies:,} graphs are"
            yield f"Under {spec} {lead} outlying{', most of all' if found.anomalies > _NAMED else ':'} {listed(shown)}."
            known.update(graphs)


def _changes(summary: Summary, name: Callable[[str], str]) -> Iterator[str]:
    changes = {spec: found.change_points for spec, found in summary.measures.items() if found.change_points}
    if not changes:
        searched = summary.measures[summary.best_measure].searched_for_changes
        yield f"The sequence {'has no change point' if searched else 'is too short to look for change points'}."
        return
    spec = summary.best_measure if summary.best_measure in changes else next(iter(changes))
    yield f"Under {spec} the sequence changes at {listed([name(graph) for graph in changes[spec]], 5)}."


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
        worst = min(known, key=lambda pair: pair.rank_correlation or 0)
        if (worst.rank_correlation or 0) < _LOW_AGREEMENT:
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
    if summary.band:
        yield "There are no clusters or tests of labels, as --band keeps only the distances between nearby graphs."
    if empty := summary.empty_graphs:
        yield f"Clusters and statistics leave out {counted(empty, 'empty graph')}."
    if first.clustered_graphs < analyzed:
        yield (
            f"To fit in memory, {first.clustered_graphs:,} graphs were clustered and the rest assigned to those "
            "clusters; silhouettes are exact."
        )
    if (label := summary.labels.get(LABEL)) and 0 < (
        first.tested_graphs or 0
    ) < label.graphs - label.lacking_covariates:
        yield f"PERMANOVA, discriminability and accuracy are of a sample of {first.tested_graphs:,} graphs."
    if label and label.groups not in (0, 1) and label.graphs < analyzed:
        yield f"The label statistics are of the {label.graphs:,} graphs that have a label."
    for spec, reason in summary.left_out.items():
        yield f"{spec} was left out: {reason.rstrip('.')}."
