"""Describe how an input was understood, in lines for people."""

from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from graphdist.ingest.survey import Survey
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import listing

_FORMS_SHOWN = 4


def reading_summary(
    survey: Survey, ids: pa.Array, facts: pa.Table, nodes: int, directed: bool, options: ReadOptions, skipped: list[str]
) -> list[str]:
    lines = [
        f"read as {form}"
        for form, _ in Counter(note.form for note in survey.notes if note.form).most_common(_FORMS_SHOWN)
    ]
    if skipped:
        lines.append(f"skipped {listing(skipped, 5)}")
    edges, empty = facts["edges"].to_numpy(), int((facts["edges"].to_numpy() == 0).sum())
    graphs = _counted(len(edges), "graph") + (f" ({empty:,} empty)" if empty else "")
    graphs += f" from {ids[0]} to {ids[-1]}" if options.window else ""
    kind = "directed edge" if directed else "undirected edge"
    lines.append(f"{graphs}, {_counted(nodes, 'node')}, {_counted(int(edges.sum()), kind)}")
    if repeats := pc.sum(facts["repeats"]).as_py():
        rule = options.rule_for_repeats
        lines.append(f"{_counted(repeats, 'row')} repeated a pair: {f'took the {rule}' if rule else 'counted once'}")
    pointed = survey.nodes.filter(pc.match_substring_regex(survey.nodes, r"^[0-9]+\.0+$"))
    if twins := pointed.filter(pc.is_in(pc.replace_substring_regex(pointed, r"\.0+$", ""), survey.nodes)).to_pylist():
        lines.append(f"ids are text, so {twins[0]} and {twins[0].partition('.')[0]} are two nodes")
    return lines


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
