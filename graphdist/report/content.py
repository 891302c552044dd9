"""Builds the data that the page's scripts read. Each array has an entry for every listed graph."""

import base64
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from graphdist import __version__
from graphdist.analysis.codes import group_sizes
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.labels.variables import Variable
from graphdist.analysis.summary import LABEL, SIGNIFICANT, MeasureSummary, Summary
from graphdist.analysis.wording import size_of
from graphdist.report.chapter import Chapter
from graphdist.report.explanations import Explanations, column_key, cut

_LONGEST_LINE = 2000
_MOST_LINES = 100
_LISTED_CLUSTERS = 200
_LISTED_LABELS = 3
_LISTED_DUPLICATES = 200
# The page takes these from each graph's own row, and they may be long.
_NOT_COPIED = ("representatives", "flagged", "latest", "near_duplicates", "new_anomalies", "findings", "measures")


class Provenance(NamedTuple):
    """Where the run is, and how its graphs were read."""

    folder: str
    reading: Sequence[str]
    settings: Mapping[str, Any]


@dataclass(frozen=True)
class Content:
    """`rows` are the sorted rows of the graphs that the page lists, and `alerts` is the table of that name."""

    collection: AnalysisInput
    summary: Summary
    chapters: Mapping[str, Chapter]
    alerts: pa.Table | None
    rows: NDArray[Any]
    explanations: Explanations
    origin: Provenance

    def data(self) -> dict[str, Any]:
        summary, origin = self.summary, self.origin
        # Of the settings that are off or empty, only a zero says something.
        settings = ((key, value) for key, value in origin.settings.items() if value or type(value) in (int, float))
        brief = _brief(summary) | {"near_duplicates": len(summary.near_duplicates)}
        duplicates = self._duplicates()
        return {
            "version": __version__,
            "folder": origin.folder,
            "title": origin.folder.rstrip("/").rpartition("/")[2],
            "facts": size_of(brief),
            "findings": _lines([line for line in summary.findings if line != f"Methods: {summary.methods}"]),
            "reading": _lines(origin.reading),
            "settings": [("--" + key.replace("_", "-"), _setting(value)) for key, value in settings],
            "timezone": origin.settings["timezone"],
            "is_full": self.collection.options.full_report,
            "significant": SIGNIFICANT,
            "summary": brief,
            "graphs": self._graphs([row for pair in duplicates for row in pair["rows"]]),
            "columns": [self._column(column) for column in self._columns() if column.known[self.rows].any()],
            "alerts": None if self.alerts is None else self._alerts(self.alerts),
            "measures": [self._measure(spec, summary.measures[spec]) for spec in self.chapters],
            "duplicates": duplicates,
            "contrasts": self.explanations.contrasts,
            "nodes": self.explanations.node_names(),
        }

    def _graphs(self, duplicates: list[int]) -> dict[str, Any]:
        """`others` names the graphs that are only mentioned, such as the neighbours of listed ones."""
        collection, rows, graphs = self.collection, self.rows, self.collection.graphs
        ids = graphs["graph"].take(rows).to_pylist()
        explained = (found for graphs in self.explanations.graphs.values() for found in graphs.values())
        mentioned = [np.array([-1, *duplicates, *(row for found in explained for row in found["baseline"])])]
        for chapter in self.chapters.values():
            mentioned.append(self._at(chapter.nearest.rows, chapter.nearest.graphs, -1).ravel())
            mentioned.append(collection.analyzed[chapter.study.cohesion.medoids()[self._largest_clusters(chapter)]])
        others = np.setdiff1d(np.concatenate(mentioned), rows)[1:]
        names = map(collection.name, graphs["graph"].take(others).to_pylist())
        return {
            "ids": ids,
            "names": [collection.names.get(graph) for graph in ids] if collection.names else None,
            "rows": _packed(rows),
            "edges": _packed(collection.column("edges")[rows]),
            "volume": _packed(collection.volume[rows]),
            "time": None if graphs["time"].null_count else _packed(self._wall_clock()),
            "others": dict(zip(others.tolist(), names, strict=True)),
        }

    def _wall_clock(self) -> NDArray[np.float64]:
        """Return each window's start in milliseconds on the local clock, which its id uses too."""
        starts = self.collection.graphs["time"].take(self.rows)
        local = pc.local_timestamp(starts.cast(pa.timestamp("us", self.origin.settings["timezone"])))
        return local.cast(pa.int64()).to_numpy() / 1000

    def _columns(self) -> list[Variable]:
        """Return the label columns, the tested ones first and of the kind that their tests took them for."""
        tested = {column.name: column for column in self.collection.tested.values()}
        return [*tested.values(), *(column for column in self.collection.variables.all if column.name not in tested)]

    def _column(self, column: Variable) -> dict[str, Any]:
        """`word` is what `explain` takes for the column. Groups that the page has no use for lose their names."""
        tested = self.collection.tested
        is_main = column is tested.get(LABEL)
        values = column.values[self.rows]
        found = {
            "key": column_key(column.name),
            "name": column.name,
            "word": LABEL if is_main else column.name,
            "main": is_main,
            "tested": column in tested.values(),
            "values": _packed(values),
        }
        if column.groups is not None:
            used = (
                np.unique(values[values >= 0]) if len(column.groups) > len(self.rows) else np.arange(len(column.groups))
            )
            found["values"] = _packed(np.where(values >= 0, np.searchsorted(used, values), -1))
            found["groups"] = [column.groups[code] for code in used.tolist()]
            found["sizes"] = group_sizes(column.values)[used].tolist()
        return found

    def _alerts(self, alerts: pa.Table) -> dict[str, Any]:
        listed = alerts.take(self.rows)
        numbers = {
            "score": "score",
            "burst": "burst",
            "drop": "drop",
            "structure": "structure",
            "usual": "usual_volume",
        }
        return {
            **{key: _packed(listed[name].to_numpy()) for key, name in numbers.items()},
            "reasons": _by_row(self.rows, listed["reason"].to_pylist()),
            "descriptions": _by_row(self.rows, listed["description"].to_pylist()) | self.explanations.descriptions,
            "explanations": self.explanations.graphs.get(None, {}),
        }

    def _measure(self, spec: str, found: MeasureSummary) -> dict[str, Any]:
        chapter, analyzed = self.chapters[spec], self.collection.analyzed
        study, verdicts, nearest, drawn = chapter.study, chapter.verdicts, chapter.nearest, chapter.map
        flagged = np.flatnonzero(verdicts.is_anomaly & np.isin(verdicts.rows, self.rows))
        changes = len(found.change_points or []) if found.searched_for_changes else None
        data = {
            "spec": spec,
            "per_node": chapter.per_node,
            "summary": _brief(found) | {"change_points": changes},
            "cluster": _packed(self._at(analyzed, study.clustering.codes, -1)),
            "silhouette": _packed(self._at(analyzed, study.cohesion.silhouettes(), np.nan)),
            "score": _packed(self._at(verdicts.rows, verdicts.score, np.nan)),
            "reasons": _by_row(verdicts.rows[flagged], [verdicts.reason[place] for place in flagged]),
            "changes": np.intersect1d(verdicts.rows[verdicts.is_change_point], self.rows).tolist(),
            "nearest": _packed(self._at(nearest.rows, nearest.graphs, -1)),
            "distances": _packed(self._at(nearest.rows, nearest.distances, np.nan)),
            "clusters": self._clusters(chapter),
            "explanations": self.explanations.graphs.get(spec, {}),
            "heat": chapter.heat,
            "tree": chapter.tree,
        }
        if drawn:
            data["x"], data["y"] = map(_packed, self._at(drawn.rows, drawn.points, np.nan).T)
            data["map"] = {"shares": drawn.shares.tolist(), "far": drawn.far.tolist()}
        return data

    def _clusters(self, chapter: Chapter) -> list[dict[str, Any]]:
        cohesion, codes, analyzed = chapter.study.cohesion, chapter.study.clustering.codes, self.collection.analyzed
        label, representatives = self.collection.tested.get(LABEL), analyzed[cohesion.medoids()]
        silhouettes = np.bincount(codes, cohesion.silhouettes()) / cohesion.sizes

        def commonest(rows: NDArray[Any]) -> list[tuple[str, int]]:
            if not label or not label.groups:
                return []
            counts = Counter(label.values[rows[label.known[rows]]].tolist())
            return [(label.groups[code], size) for code, size in counts.most_common(_LISTED_LABELS)]

        return [
            {
                "cluster": cluster,
                "size": int(cohesion.sizes[cluster]),
                "silhouette": float(silhouettes[cluster]),
                "representative": int(representatives[cluster]),
                "labels": commonest(analyzed[codes == cluster]),
            }
            for cluster in self._largest_clusters(chapter).tolist()
        ]

    @staticmethod
    def _largest_clusters(chapter: Chapter) -> NDArray[Any]:
        return np.sort(np.argsort(-chapter.study.cohesion.sizes, kind="stable")[:_LISTED_CLUSTERS])

    def _duplicates(self) -> list[dict[str, Any]]:
        under: dict[tuple[int, ...], list[str]] = {}
        for spec, chapter in self.chapters.items():
            for pair in chapter.study.near_duplicates:
                under.setdefault(tuple(pair.tolist()), []).append(spec)
        return [{"rows": pair, "under": specs} for pair, specs in under.items()][:_LISTED_DUPLICATES]

    def _at(self, rows: NDArray[Any], values: NDArray[Any], missing: float) -> NDArray[Any]:
        """Take the values of the listed graphs, given those of some sorted rows."""
        found, known = np.full((len(self.rows), *values.shape[1:]), missing), np.isin(self.rows, rows)
        found[known] = values[np.searchsorted(rows, self.rows[known])]
        return found


def _packed(values: NDArray[Any]) -> dict[str, str]:
    """Encode an array in Base64, which loses no digit and is quick to write and to read."""
    kind, dtype = ("floats", "<f8") if values.dtype.kind == "f" else ("integers", "<i4")
    return {kind: base64.b64encode(values.astype(dtype).tobytes()).decode()}


def _by_row(rows: NDArray[Any], texts: Sequence[str | None]) -> dict[int, str]:
    return {row: text for row, text in zip(rows.tolist(), texts, strict=True) if text}


def _brief(summary: Summary | MeasureSummary) -> dict[str, Any]:
    fields = msgspec.structs.asdict(summary).items()
    return {key: value for key, value in fields if key not in _NOT_COPIED and value is not msgspec.UNSET}


def _setting(value: Any) -> str:
    if value is True:
        return ""
    return cut(", ".join(map(str, value)) if isinstance(value, list) else str(value), _LONGEST_LINE)


def _lines(lines: Sequence[str]) -> list[str]:
    rest = [f"and {len(lines) - _MOST_LINES:,} more"] if len(lines) > _MOST_LINES else []
    return [cut(line, _LONGEST_LINE) for line in lines[:_MOST_LINES]] + rest
