"""The data that the page's script reads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdist import __version__
from graphdist.analysis.codes import encode
from graphdist.analysis.inputs import LABEL, AnalysisInput
from graphdist.analysis.study import Study
from graphdist.analysis.wording import size_of
from graphdist.report.figures import Figure, rounded

_LONGEST_NAME = 100
_LONGEST_LINE = 1000
_MOST_LINES = 100
_LISTED_CLUSTERS = 50
_LISTED_LABELS = 3
# Keys of a measure's summary that may be as long as the collection.
_LONG_LISTS = ("representatives", "cluster_sizes", "flagged", "change_points", "latest")


class Contrast(NamedTuple):
    """The nodes at which two labels or clusters differ most, each with its effect size and p."""

    sides: Sequence[str]
    graphs: Sequence[int]
    clusters: bool
    nodes: Sequence[tuple[str, float | None, float | None]]


@dataclass(frozen=True)
class Chapter:
    """What the page shows of one measure. `behind` has nodes and their shares, by the id of a flagged graph."""

    study: Study
    figures: Mapping[str, Figure | None]
    behind: Mapping[str, Sequence[tuple[str, float]]]
    contrast: Contrast | None


class Origin(NamedTuple):
    """Where the graphs came from, and how they were read."""

    title: str
    reading: Sequence[str]
    settings: Mapping[str, Any]


def page_content(
    collection: AnalysisInput, summary: dict[str, Any], chapters: Mapping[str, Chapter], origin: Origin
) -> dict[str, Any]:
    figures = (figure for chapter in chapters.values() for figure in chapter.figures.values() if figure)
    shown = sorted({row for figure in figures for row in figure["rows"]})
    labels = collection.labels[LABEL].to_pylist() if LABEL in summary["labels"] else [None] * len(collection.ids)
    codes, names = encode(labels[row] for row in shown)
    ids = [_cut(collection.ids[row]) for row in shown]
    timezone = origin.settings["timezone"]
    times = _times(collection, shown, timezone)
    # Of the settings that are off or empty, only a zero says something.
    settings = ((key, value) for key, value in origin.settings.items() if value or type(value) in (int, float))
    return {
        "version": __version__,
        "title": _cut(origin.title),
        "facts": size_of(summary),
        "findings": _lines(summary["findings"]),
        "reading": _lines(origin.reading),
        "settings": [("--" + key.replace("_", "-"), _setting(value)) for key, value in settings],
        "sequence": collection.sequence,
        "timezone": timezone,
        "threshold": summary.get("alerts", {}).get("threshold", 3.29),
        "clustering": summary["clustering"],
        "analyzed": len(collection.analyzed),
        "compared": len(collection.compared),
        "graphs": dict(zip(shown, zip(ids, codes.tolist(), times, strict=True), strict=True)),
        "labels": [_cut(name) for name in names],
        "best": summary["best_measure"],
        "agreement": summary["agreement"],
        "measures": [
            _measure(spec, summary["measures"][spec], chapter, [labels[row] for row in collection.analyzed.tolist()])
            for spec, chapter in chapters.items()
        ],
    }


def _measure(spec: str, found: dict[str, Any], chapter: Chapter, labels: Sequence[str | None]) -> dict[str, Any]:
    brief = {key: value for key, value in found.items() if key not in _LONG_LISTS}
    flags = [
        {key: _cut(value) if isinstance(value, str) else value for key, value in flag.items()}
        | {"nodes": _named(chapter.behind.get(flag["graph"], []))}
        for flag in found["flagged"]
    ]
    contrast = chapter.contrast and chapter.contrast._replace(
        sides=[_cut(side) for side in chapter.contrast.sides], nodes=_named(chapter.contrast.nodes)
    )
    return {
        "spec": spec,
        "summary": brief | {"changes": len(found["change_points"]) if found.get("searched_for_changes") else None},
        "flags": flags,
        "clusters": _clusters(found, chapter.study, labels),
        "contrast": contrast._asdict() if contrast else None,
        **chapter.figures,
    }


def _clusters(found: dict[str, Any], study: Study, labels: Sequence[str | None]) -> list[dict[str, Any]]:
    sizes, codes = study.cohesion.sizes, study.clustering.codes
    silhouettes = rounded(np.bincount(codes, study.cohesion.silhouettes()) / sizes)

    def row(cluster: int) -> dict[str, Any]:
        inside = Counter(label for k in np.flatnonzero(codes == cluster).tolist() if (label := labels[k]) is not None)
        return {
            "cluster": cluster,
            "size": int(sizes[cluster]),
            "silhouette": silhouettes[cluster],
            "representative": _cut(found["representatives"][cluster]),
            "labels": _named(inside.most_common(_LISTED_LABELS)),
        }

    return [row(cluster) for cluster in sorted(np.argsort(-sizes, kind="stable")[:_LISTED_CLUSTERS].tolist())]


def _times(collection: AnalysisInput, rows: Sequence[int], timezone: str) -> list[str | None]:
    """By the wall clock, as the windows' ids are."""
    if not collection.sequence or collection.graphs["time"].null_count:
        return [None] * len(rows)
    starts = pc.local_timestamp(collection.graphs["time"].cast(pa.timestamp("us", timezone))).to_numpy()[rows]
    return [text.replace("T", " ") for text in np.datetime_as_string(starts, "ms").tolist()]


def _named(rows: Sequence[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    return [(_cut(name), *numbers) for name, *numbers in rows]


def _setting(value: Any) -> str:
    if value is True:
        return ""
    return _cut(", ".join(map(str, value)) if isinstance(value, list) else str(value), _LONGEST_LINE)


def _lines(lines: Sequence[str]) -> list[str]:
    rest = [f"and {len(lines) - _MOST_LINES:,} more"] if len(lines) > _MOST_LINES else []
    return [_cut(line, _LONGEST_LINE) for line in lines[:_MOST_LINES]] + rest


def _cut(text: str, most: int = _LONGEST_NAME) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"
