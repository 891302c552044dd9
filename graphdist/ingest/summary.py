"""Describe how an input was understood, in lines for people."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphdist.engines.engine import Batches, Data, Engine
from graphdist.graphs.ids import id_positions
from graphdist.graphs.packed import unpack
from graphdist.ingest.survey import Survey
from graphdist.readers.edges import number_names
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.columns import listing

_FORMATS_SHOWN = 4
_BAD_ROWS_SHOWN = 3
_ENDS = pa.schema([("graph", pa.int32()), ("first", pa.bool_()), ("last", pa.bool_())])
# Graphs that use a smaller share of the nodes may lack the first or the last by chance.
_LEAST_SHARE = 0.8


def reading_summary(
    survey: Survey,
    ids: pa.Array,
    facts: pa.Table,
    nodes: int,
    directed: bool,
    options: ReadOptions,
    skipped: list[str],
    shift: str | None = None,
) -> list[str]:
    formats = Counter(note.form for note in survey.notes if note.form)
    lines = [f"read as {described}" for described, _ in formats.most_common(_FORMATS_SHOWN)]
    if skipped:
        lines.append(f"skipped {listing(skipped, 5)}")
    if bad_rows := sum(note.remarks.bad_rows for note in survey.notes):
        examples = [example for note in survey.notes for example in note.remarks.examples][:_BAD_ROWS_SHOWN]
        lines += [f"skipped {_counted(bad_rows, 'bad row')}, such as:", *(f"  {example}" for example in examples)]
    edges, empty = facts["edges"].to_numpy(), int((facts["edges"].to_numpy() == 0).sum())
    graphs = _counted(len(edges), "graph") + (f" ({empty:,} empty)" if empty else "")
    graphs += f" from {ids[0]} to {ids[-1]}" if options.window else ""
    kind = "directed edge" if directed else "undirected edge"
    lines.append(f"{graphs}, {_counted(nodes, 'node')}, {_counted(int(edges.sum()), kind)}")
    if repeats := pc.sum(facts["repeats"]).as_py():
        rule = options.rule_for_repeats
        lines.append(f"{_counted(repeats, 'row')} repeated a pair: {f'took the {rule}' if rule else 'counted once'}")
    pointed = survey.nodes.filter(pc.match_substring_regex(survey.nodes, r"^[0-9]+\.0+$"))
    if twins := pointed.filter(
        id_positions(pc.replace_substring_regex(pointed, r"\.0+$", ""), survey.nodes) >= 0
    ).to_pylist():
        lines.append(f"ids are text, so {twins[0]} and {twins[0].partition('.')[0]} are two nodes")
    return [*lines, shift] if shift else lines


def numbering_shift(
    engine: Engine, packed: Data, facts: pa.Table, nodes: pa.Array, ids: pa.Array, directed: bool
) -> str | None:
    """Warn if the nodes are 0 to n, and some graphs seem to count them from 0 and the others from 1."""
    n, active = len(nodes), facts["active_nodes"].to_numpy()
    if not len(active) or active.max() != n - 1 or np.median(active) < _LEAST_SHARE * n:
        return None
    if not nodes.equals(number_names(np.arange(n))):
        return None

    def ends(batches: Batches) -> Batches:
        used = {number: graph.active_nodes() for number, graph in unpack(batches, n, directed) if graph.edges}
        columns = [[bool(np.isin(end, own)) for own in used.values()] for end in (0, n - 1)]
        yield pa.record_batch([list(used), *columns], schema=_ENDS)

    table = engine.collect(engine.map(packed, ends, _ENDS)).sort_by("graph")
    graphs, first, last = (table[name].to_numpy() for name in _ENDS.names)
    if (first & last).any() or not (first.any() and last.any()):
        return None
    return (
        f"warning: {ids[graphs[first][0]]} seems to count its nodes from 0 and {ids[graphs[last][0]]} from 1, "
        f"as no graph has both 0 and {n - 1}; nodes are matched by id, so renumber one kind of file"
    )


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}" if count == 1 else f"{count:,} {thing}s"
