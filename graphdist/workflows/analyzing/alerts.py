"""Turn a run's graphs and distances into one verdict for each graph of a sequence."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist.analysis.anomalies.band import gather_bands
from graphdist.analysis.anomalies.memory import replay
from graphdist.analysis.anomalies.options import SequenceOptions
from graphdist.analysis.anomalies.sentences import Amounts, describe_node, describe_structure, describe_volume, findings
from graphdist.analysis.anomalies.sequence import SequenceScores, score_sequence
from graphdist.analysis.anomalies.summary import AlertSummary, Incident, Step
from graphdist.analysis.anomalies.timeline import Timeline
from graphdist.analysis.anomalies.verdicts import Verdicts, find_episodes
from graphdist.analysis.summary import LISTED_FLAGS
from graphdist.readers.labels.resolve import graph_names
from graphdist.runs.run import Run
from graphdist.workflows.querying.windows import (
    Subject,
    compare_with_baselines,
    cycles_of,
    graphs_in_order,
    volume_noun,
)

# A sequence of fewer graphs with edges has its steps ranked.
_SHORT_SEQUENCE = 30


@dataclass(frozen=True)
class Alerts:
    """The rows of `alerts/`, what they come to, and each measure's own verdicts for `anomalies/`."""

    table: pa.Table
    summary: AlertSummary
    findings: list[str]
    verdicts: dict[str, Verdicts]


def find_alerts(run: Run, options: SequenceOptions) -> Alerts:
    """Judge each graph of a sequence by the graphs before it. The run's settled alerts stay as they are."""
    scores = _scores(run, options)
    table, ids = _alert_rows(run, scores), run.graphs["graph"]
    if run.settled_alerts is not None:
        both = pa.concat_tables([run.settled_alerts.cast(table.schema), table])
        table = both.take(pc.index_in(ids, both["graph"].combine_chunks()))
    summary = AlertSummary(
        false_alarm_rate=options.false_alarm_rate,
        threshold=scores.threshold,
        cycle=scores.timeline.usual_cycle(scores.volume.cycle).name,
        scored=table.num_rows - table["score"].null_count,
        flagged=int(table["is_anomaly"].to_numpy().sum()),
        incidents=list(_incidents(table)),
        steps=_ranked_steps(scores, ids) if scores.timeline.filled.sum() < _SHORT_SEQUENCE else [],
    )
    sentences = list(findings(summary, len(ids), ids[-1].as_py(), graph_names(run.graphs, run.labels)))
    return Alerts(table, summary, sentences, {spec: scores.verdicts(spec) for spec in run.specs})


def _scores(run: Run, options: SequenceOptions) -> SequenceScores:
    graphs = run.graphs
    edges = graphs["edges"].to_numpy()
    volume = graphs["total_weight"].to_numpy() + 2 * graphs["negative_weight"].to_numpy()
    is_open = graphs["open"].to_numpy() if "open" in graphs.column_names else np.zeros(len(edges), bool)
    cycles = cycles_of(run, options.period)
    # The distances are read while the graphs are replayed, as each takes one core.
    with ThreadPoolExecutor(1) as pool:
        reading = [pool.submit(gather_bands, run.distances(spec), edges > 0, cycles) for spec in run.specs]
        novelty = replay(graphs_in_order(run, np.flatnonzero(edges)), len(edges), run.nodes.num_rows)
    bands = {spec: future.result() for spec, future in zip(run.specs, reading, strict=True)}
    return score_sequence(Timeline(volume, edges, is_open, cycles, novelty), bands, options.false_alarm_rate)


def _alert_rows(run: Run, scores: SequenceScores) -> pa.Table:
    timeline, flagged = scores.timeline, np.flatnonzero(scores.is_anomaly)
    leaders = np.where(scores.reason == "burst", scores.culprit, np.nan)
    subjects = [
        Subject(
            row,
            timeline.cycles[scores.cycle[row]],
            scores.reason[row],
            [] if np.isnan(leaders[row]) else [int(leaders[row])],
        )
        for row in flagged.tolist()
    ]
    noun, descriptions, nodes = volume_noun(run), [], []
    for subject, found in zip(subjects, compare_with_baselines(run, subjects, scores.is_anomaly), strict=True):
        row = subject.position
        if subject.reason == "structure":
            spec = max(scores.measures, key=lambda spec: np.nan_to_num(scores.measures[spec].score[row]))
            descriptions.append(describe_structure(spec, scores.measures[spec].structure.ratio[row], found.nodes))
        elif subject.first_nodes:
            descriptions.append(describe_node(found.nodes[0], noun, found.new_edges))
        else:
            amounts = Amounts(timeline.volume[row], scores.volume.usual[row], noun)
            descriptions.append(describe_volume(scores.reason[row], amounts, found.nodes))
        nodes.append([node.node for node in found.nodes])
    # The entry after those of the flagged graphs is for all the others.
    places = np.where(scores.is_anomaly, np.cumsum(scores.is_anomaly) - 1, len(flagged))
    return pa.table(
        {
            "graph": run.graphs["graph"],
            "score": _nullable(scores.score),
            "is_anomaly": scores.is_anomaly,
            "reason": pa.array(scores.reason, pa.string()),
            "burst": _nullable(scores.burst),
            "drop": _nullable(scores.drop),
            "structure": _nullable(scores.structure),
            "nodes": pa.array([*nodes, []], pa.list_(pa.string())).take(places),
            "description": pa.array([*descriptions, None], pa.string()).take(places),
            "volume": timeline.volume,
            "usual_volume": _nullable(scores.volume.usual),
            "cycle": pa.array([cycle.name for cycle in timeline.cycles]).take(scores.cycle),
        }
    )


def _nullable(values: NDArray[Any]) -> pa.Array:
    return pa.array(values, mask=np.isnan(values))


def _incidents(table: pa.Table) -> Iterator[Incident]:
    """List the highest incidents, and the one that reaches the latest graph."""
    score, flagged, reason = (table[name].to_numpy() for name in ("score", "is_anomaly", "reason"))
    for rank, episode in enumerate(find_episodes(score, flagged, reason, in_sequence=True)):
        if rank < LISTED_FLAGS or episode.last == table.num_rows - 1:
            peak, first, last = table.take(list(episode)).to_pylist()
            fields = {name: peak[name] for name in ("graph", "score", "reason", "description", "nodes")}
            yield Incident(**fields, graphs=episode.last - episode.first + 1, first=first["graph"], last=last["graph"])


def _ranked_steps(scores: SequenceScores, ids: pa.ChunkedArray) -> list[Step]:
    steps = np.array([found.step for found in scores.measures.values()])
    rows = np.flatnonzero(~np.isnan(steps[0]))
    # Where most steps are 0, the mean stands in for the median.
    ratios = [each / (np.median(each) or each.mean()) for each in steps[:, rows] if each.any()]
    if len(rows) < 2 or not ratios:
        return []
    previous, graphs = (ids.take(each).to_pylist() for each in (scores.timeline.previous[rows], rows))
    found = map(Step, previous, graphs, np.mean(ratios, axis=0).tolist(), strict=True)
    return sorted(found, key=lambda step: -step.ratio)
