"""Chooses the graphs that the page lists: all of them, or as many as its size allows."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from graphdist.analysis.codes import Floats
from graphdist.analysis.inputs import AnalysisInput
from graphdist.report.chapter import NEAREST, Chapter

MOST_GRAPHS = 20_000
_MOST_BYTES = 7_000_000
_BYTES_PER_GRAPH, _BYTES_PER_MEASURE, _BYTES_PER_COLUMN = 110, 130, 11
_FLAGGED = 2000


def listed_rows(collection: AnalysisInput, chapters: Collection[Chapter], alerts: pa.Table | None) -> NDArray[Any]:
    """Return the sorted rows of the graphs to list. Every graph that a figure or a cluster's row names is there."""
    count = collection.graphs.num_rows
    ids, labels = collection.graphs["graph"].nbytes / count, collection.labels
    each = _BYTES_PER_GRAPH + _BYTES_PER_MEASURE * len(chapters) + _BYTES_PER_COLUMN * labels.num_columns
    each += ids + labels.nbytes / count
    if count <= min(MOST_GRAPHS, _MOST_BYTES / each):
        return np.arange(count)
    # Neighbours that are not listed themselves still need their names.
    most = int(min(MOST_GRAPHS, _MOST_BYTES / (each + NEAREST * len(chapters) * (ids + 10))))
    drawn = [np.array(figure["rows"]) for chapter in chapters for figure in (chapter.heat, chapter.tree) if figure]
    wanted = np.concatenate([*_by_importance(collection, chapters, alerts, most)])
    first = np.sort(np.unique(wanted, return_index=True)[1])[:most]
    return np.unique(np.concatenate([wanted[first], *drawn]))


def _by_importance(
    collection: AnalysisInput, chapters: Collection[Chapter], alerts: pa.Table | None, most: int
) -> Iterator[NDArray[Any]]:
    count, share = collection.graphs.num_rows, min(_FLAGGED, most // 4)
    if alerts is not None:
        score, flagged = np.nan_to_num(alerts["score"].to_numpy()), np.flatnonzero(alerts["is_anomaly"].to_numpy())
        yield np.array([0, count - 1])
        yield flagged[np.argsort(-score[flagged], kind="stable")[:share]]
        yield flagged[-share // 4 :]
    for chapter in chapters:
        verdicts, own = chapter.verdicts, share // len(chapters) // 2
        yield verdicts.rows[verdicts.worst(own)]
        yield verdicts.rows[verdicts.is_change_point][-own:]
        yield collection.analyzed[chapter.study.cohesion.medoids()][:own]
        yield from chapter.study.near_duplicates[: own // 2]
    if alerts is not None:
        # A line through these graphs has the peaks and troughs of the whole timeline.
        for values in (score, collection.volume, -collection.volume):
            yield _peaks(values, most // 8)
    yield collection.analyzed[collection.order[:most]]
    yield np.random.default_rng(0).choice(count, min(most, count), replace=False)


def _peaks(values: Floats, stretches: int) -> NDArray[Any]:
    """Return the place of the highest value in each of about that many equal stretches."""
    length = -(-len(values) // max(stretches, 1))
    padded = np.pad(values, (0, -len(values) % length), constant_values=-np.inf).reshape(-1, length)
    return padded.argmax(axis=1) + length * np.arange(len(padded))
