"""The content of summary.json."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from graphdist.analysis.anomalies.verdicts import Episode, Verdicts
from graphdist.analysis.codes import adjusted_rand_index, group_sizes
from graphdist.analysis.findings import Summary, findings
from graphdist.analysis.groups.agreement import correlation
from graphdist.analysis.inputs import LABEL, AnalysisInput
from graphdist.analysis.study import LabelFit, Study

_TRACKS_SIZE = 0.9
LISTED_FLAGS = 20


def summarize(
    collection: AnalysisInput, facts: Summary, studies: Mapping[str, Study], verdicts: Mapping[str, Verdicts]
) -> Summary:
    """`facts` are those about the run that no analysis is needed for: nodes, direction, measures left out."""
    options = collection.options
    measures = {
        spec: _measure(collection, study) | _verdicts(collection, verdicts[spec]) for spec, study in studies.items()
    }
    flagged = np.unique(np.concatenate([found.rows[found.is_anomaly] for found in verdicts.values()]))
    batches = collection.column("batch")
    summary = {
        "graphs": collection.graphs.num_rows,
        "edges": int(collection.column("edges").sum()),
        **facts,
        "sequence": collection.sequence,
        "analyzed_graphs": len(collection.analyzed),
        "sampled_graphs": len(collection.compared) if collection.sampled else None,
        "empty_graphs": len(collection.compared) - len(collection.analyzed),
        "clustering": options.clustering,
        "labels": {
            name: {"groups": len(sizes := group_sizes(codes)), "graphs": int(sizes.sum())}
            for name, codes in collection.subjects.labels.items()
        },
        "strata": options.strata,
        "best_measure": max(measures, key=lambda spec: _merit(measures[spec])),
        "measures": measures,
        "agreement": [_agreement(studies, *pair) for pair in itertools.combinations(studies, 2)],
        "flagged_graphs": len(flagged),
        "new_anomalies": [collection.ids[row] for row in flagged[batches[flagged] == batches.max()]],
    }
    return summary | {"findings": findings(summary)}


def _merit(found: Summary) -> tuple[float, ...]:
    """By discriminability, as the silhouette favours some kinds of measure. With no labels, any that sees past size."""
    if found.get("discriminability") is not None:
        return round(found["discriminability"], 6), found["adjusted_rand_index"]
    return -found["all_equal"], -found["tracks_size"]


def _measure(collection: AnalysisInput, study: Study) -> Summary:
    cohesion, options = study.cohesion, collection.options
    found = {
        "clusters": len(cohesion.sizes),
        "silhouette": cohesion.silhouette(),
        "cluster_sizes": cohesion.sizes.tolist(),
        "representatives": [collection.ids[row] for row in collection.analyzed[cohesion.medoids()]],
        "clustered_graphs": study.clustered,
        "silhouette_by_k": {str(k): value for k, value in study.clustering.curve.items()},
        "at_max_clusters": options.clusters == "auto" and 2 < len(cohesion.sizes) == options.max_clusters,
        "has_clusters": study.has_clusters,
        "cluster_gap": study.cluster_gap,
        "all_equal": len(cohesion.sizes) == 1 and not cohesion.own.any(),
        "size_correlation": study.size_correlation,
        "tracks_size": (study.size_correlation or 0) >= _TRACKS_SIZE,
    }
    fits = {name: _label_fit(fit, options.permutations) for name, fit in study.labels.items()}
    found |= fits.get(LABEL, {})
    return found | ({"tests": {name: fits[name] for name in options.test}} if options.test else {})


def _label_fit(fit: LabelFit, permutations: int) -> Summary:
    return {
        "label_silhouette": fit.silhouette,
        "adjusted_rand_index": fit.adjusted_rand_index,
        "discriminability": fit.discriminability,
        "nearest_neighbor_accuracy": fit.nearest_neighbor_accuracy,
        "permanova": fit.permanova._asdict() | {"permutations": permutations},
        "tested_graphs": fit.tested,
    }


def _verdicts(collection: AnalysisInput, verdicts: Verdicts) -> Summary:
    def verdict(place: int) -> Summary:
        score = float(verdicts.score[place])
        return {
            "graph": collection.ids[verdicts.rows[place]],
            "score": score if np.isfinite(score) else None,
            "is_anomaly": bool(verdicts.is_anomaly[place]),
            "reason": verdicts.reason[place],
            "is_change_point": bool(verdicts.is_change_point[place]),
        }

    def flag(episode: Episode) -> Summary:
        first, last = (collection.ids[verdicts.rows[place]] for place in (episode.first, episode.last))
        extent = {"graphs": episode.last - episode.first + 1, "first": first, "last": last}
        edges = collection.graphs["edges"][verdicts.rows[episode.peak]].as_py()
        return verdict(episode.peak) | {"edges": edges} | (extent if collection.sequence else {})

    found: dict[str, Any] = {
        "scored_graphs": int(np.count_nonzero(~np.isnan(verdicts.score))),
        "anomalies": int(verdicts.is_anomaly.sum()),
        "flagged": [flag(episode) for episode in verdicts.episodes[:LISTED_FLAGS]],
    }
    if collection.sequence:
        found["change_points"] = [collection.ids[row] for row in verdicts.rows[verdicts.is_change_point]]
        found["searched_for_changes"] = verdicts.searched_for_changes
        found["latest"] = verdict(-1)
    return found


def _agreement(studies: Mapping[str, Study], first: str, second: str) -> Summary:
    one, other = studies[first], studies[second]
    return {
        "measures": [first, second],
        "rank_correlation": correlation(one.pair_ranks, other.pair_ranks),
        "adjusted_rand_index": adjusted_rand_index(one.clustering.codes, other.clustering.codes),
    }
