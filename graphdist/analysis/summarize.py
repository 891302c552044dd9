"""Builds the summary from the results under each measure."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from msgspec.structs import asdict, astuple

from graphdist.analysis.anomalies.verdicts import Episode, Verdicts
from graphdist.analysis.codes import adjusted_rand_index, group_sizes
from graphdist.analysis.findings import findings
from graphdist.analysis.groups.agreement import correlation
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.study import Study
from graphdist.analysis.summary import (
    LABEL,
    LISTED_FLAGS,
    Agreement,
    Flag,
    LabelFit,
    MeasureSummary,
    Summary,
    TestedColumn,
    Verdict,
)

_TRACKS_SIZE = 0.9


def summarize(
    collection: AnalysisInput,
    studies: Mapping[str, Study],
    verdicts: Mapping[str, Verdicts],
    *,
    nodes: int,
    directed: bool,
    left_out: dict[str, str],
) -> Summary:
    """Gather the results by SPEC, and write the findings. `left_out` says why a measure was not computed."""
    measures = {spec: _measure(collection, study, verdicts[spec]) for spec, study in studies.items()}
    flagged = np.unique(np.concatenate([found.rows[found.is_anomaly] for found in verdicts.values()]))
    batches = collection.column("batch")
    sizes = {name: group_sizes(codes) for name, codes in collection.tested.items()}
    summary = Summary(
        graphs=collection.graphs.num_rows,
        edges=int(collection.column("edges").sum()),
        nodes=nodes,
        directed=directed,
        left_out=left_out,
        sequence=collection.sequence,
        analyzed_graphs=len(collection.analyzed),
        sampled_graphs=len(collection.compared) if collection.sampled else None,
        empty_graphs=len(collection.compared) - len(collection.analyzed),
        clustering=collection.options.clustering,
        labels={name: TestedColumn(len(counts), int(counts.sum())) for name, counts in sizes.items()},
        strata=collection.options.strata,
        best_measure=max(measures, key=lambda spec: _merit(measures[spec])),
        measures=measures,
        agreement=[_agreement(studies, *pair) for pair in itertools.combinations(studies, 2)],
        flagged_graphs=len(flagged),
        new_anomalies=[collection.ids[row] for row in flagged[batches[flagged] == batches.max()]],
    )
    summary.findings = findings(summary)
    return summary


def _merit(found: MeasureSummary) -> tuple[float, ...]:
    """Rank a measure by its discriminability or, with no labels, by whether it sees more than the graphs' sizes."""
    if isinstance(found.discriminability, float):
        return round(found.discriminability, 6), found.adjusted_rand_index or 0
    return not found.all_equal, not found.tracks_size


def _measure(collection: AnalysisInput, study: Study, verdicts: Verdicts) -> MeasureSummary:
    cohesion, options = study.cohesion, collection.options
    found = MeasureSummary(
        clusters=len(cohesion.sizes),
        silhouette=cohesion.silhouette(),
        cluster_sizes=cohesion.sizes.tolist(),
        representatives=[collection.ids[row] for row in collection.analyzed[cohesion.medoids()]],
        clustered_graphs=study.clustered,
        silhouette_by_k={str(k): value for k, value in study.clustering.curve.items()},
        at_max_clusters=options.clusters == "auto" and 2 < len(cohesion.sizes) == options.max_clusters,
        has_clusters=study.has_clusters,
        cluster_gap=study.cluster_gap,
        all_equal=len(cohesion.sizes) == 1 and not cohesion.own.any(),
        size_correlation=study.size_correlation,
        tracks_size=(study.size_correlation or 0) >= _TRACKS_SIZE,
        **asdict(study.labels.get(LABEL, LabelFit())),
        **_flag_fields(collection, verdicts),
    )
    if options.test:
        found.tests = {name: study.labels[name] for name in options.test}
    return found


def _flag_fields(collection: AnalysisInput, verdicts: Verdicts) -> dict[str, Any]:
    def verdict(place: int) -> Verdict:
        score = float(verdicts.score[place])
        return Verdict(
            graph=collection.ids[verdicts.rows[place]],
            score=score if np.isfinite(score) else None,
            is_anomaly=bool(verdicts.is_anomaly[place]),
            reason=verdicts.reason[place],
            is_change_point=bool(verdicts.is_change_point[place]),
        )

    def flag(episode: Episode) -> Flag:
        found = Flag(*astuple(verdict(episode.peak)), collection.graphs["edges"][verdicts.rows[episode.peak]].as_py())
        if collection.sequence:
            found.graphs = episode.last - episode.first + 1
            found.first, found.last = (collection.ids[verdicts.rows[place]] for place in (episode.first, episode.last))
        return found

    fields: dict[str, Any] = {
        "scored_graphs": int(np.count_nonzero(~np.isnan(verdicts.score))),
        "anomalies": int(verdicts.is_anomaly.sum()),
        "flagged": [flag(episode) for episode in verdicts.episodes[:LISTED_FLAGS]],
    }
    if collection.sequence:
        fields["change_points"] = [collection.ids[row] for row in verdicts.rows[verdicts.is_change_point]]
        fields["searched_for_changes"] = verdicts.searched_for_changes
        fields["latest"] = verdict(-1)
    return fields


def _agreement(studies: Mapping[str, Study], first: str, second: str) -> Agreement:
    one, other = studies[first], studies[second]
    clusters = adjusted_rand_index(one.clustering.codes, other.clustering.codes)
    return Agreement([first, second], correlation(one.pair_ranks, other.pair_ranks), clusters)
