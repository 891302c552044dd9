"""Builds the summary from the results under each measure."""

import itertools
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from msgspec import UNSET
from msgspec.structs import asdict, replace

from graphdist.analysis.anomalies.summary import AlertSummary
from graphdist.analysis.anomalies.verdicts import Episode, Verdicts
from graphdist.analysis.codes import adjusted_rand_index
from graphdist.analysis.findings import findings
from graphdist.analysis.groups.agreement import correlation
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.labels.findings import is_significant, methods
from graphdist.analysis.study import Study
from graphdist.analysis.summary import (
    LABEL,
    LISTED_FLAGS,
    Agreement,
    Flag,
    LabelFit,
    MeasureSummary,
    Permanova,
    Summary,
    Verdict,
)

_TRACKS_SIZE = 0.9


class SequenceResults(Protocol):
    """The verdicts on a sequence over all measures: the rows of `alerts/`, their summary, and their findings."""

    @property
    def table(self) -> pa.Table: ...
    @property
    def summary(self) -> AlertSummary: ...
    @property
    def findings(self) -> list[str]: ...


def summarize(
    collection: AnalysisInput,
    studies: Mapping[str, Study],
    verdicts: Mapping[str, Verdicts],
    alerts: SequenceResults | None,
    *,
    nodes: int,
    directed: bool,
    left_out: dict[str, str],
) -> Summary:
    """Gather the results by SPEC, and write the findings. `left_out` says why a measure was not computed."""
    measures = {spec: _measure(collection, study, verdicts[spec]) for spec, study in studies.items()}
    if alerts:
        flagged = np.flatnonzero(alerts.table["is_anomaly"])
    else:
        flagged = np.unique(np.concatenate([found.rows[found.is_anomaly] for found in verdicts.values()]))
    batches = collection.column("batch")
    best = max(measures, key=lambda spec: _merit(measures[spec]))
    labels = {
        name: replace(column, measure=_reported(measures, best, name)) for name, column in studies[best].columns.items()
    }
    confounds = (
        other for name, column in labels.items() for other in measures[column.measure or best].fit(name).confounds or []
    )
    duplicates = dict.fromkeys(tuple(pair) for found in measures.values() for pair in found.near_duplicates)
    summary = Summary(
        graphs=collection.graphs.num_rows,
        edges=int(collection.column("edges").sum()),
        nodes=nodes,
        directed=directed,
        left_out=left_out,
        sequence=collection.sequence,
        analyzed_graphs=len(collection.analyzed),
        sampled_graphs=len(collection.compared) if collection.sampled else None,
        empty_graphs=0 if collection.band else len(collection.compared) - len(collection.analyzed),
        band=collection.band,
        clustering=collection.options.clustering,
        labels=labels,
        strata=collection.options.strata,
        subject=collection.model.subjects.name if collection.model.subjects else None,
        best_measure=best,
        measures=measures,
        agreement=[_agreement(studies, *pair) for pair in itertools.combinations(studies, 2)],
        alerts=alerts.summary if alerts else UNSET,
        flagged_graphs=len(flagged),
        new_anomalies=[collection.ids[row] for row in flagged[batches[flagged] == batches.max()]],
        confounds=list(dict.fromkeys(confounds)),
        near_duplicates=[list(pair) for pair in duplicates],
    )
    summary.methods = methods(summary)
    summary.findings = findings(summary, collection, alerts.findings if alerts else [])
    return summary


def _merit(found: MeasureSummary) -> tuple[float, ...]:
    """Rank a measure by how well it fits the label or, with none, by whether it sees more than the graphs' sizes."""
    if isinstance(found.discriminability, float):
        return 2, round(found.discriminability, 6), found.adjusted_rand_index or 0
    if found.permanova and found.permanova.r2 is not None:
        return 1, -(found.permanova.p or 1), found.permanova.r2
    return 0, not found.all_equal, not found.tracks_size


def _reported(measures: Mapping[str, MeasureSummary], best: str, name: str) -> str:
    """Choose the measure whose test of a column is reported: the best one, unless another has a p that matters more."""
    tests = {spec: measures[spec].fit(name).permanova or Permanova() for spec in (best, *measures)}
    return best if is_significant(tests[best], len(measures)) else min(tests, key=lambda spec: tests[spec].p or 2)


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
        clusters_follow=study.clusters_follow,
        near_duplicates=[[collection.ids[row] for row in pair] for pair in study.near_duplicates],
        all_equal=len(cohesion.sizes) == 1 and not cohesion.own.any(),
        size_correlation=study.size_correlation,
        tracks_size=(study.size_correlation or 0) >= _TRACKS_SIZE,
        **asdict(study.labels.get(LABEL, LabelFit())),
        **_flag_fields(collection, verdicts),
    )
    if tests := {name: study.labels[name] for name in options.test if name in study.labels}:
        found.tests = tests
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
        found = Flag(
            **asdict(verdict(episode.peak)), edges=collection.graphs["edges"][verdicts.rows[episode.peak]].as_py()
        )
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
