"""`graphdist similar-nodes`: the most similar nodes within one graph."""

from collections.abc import Sequence
from typing import Any

import click

from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import given_settings
from graphdist.cli.pair_table import check_destination, collect_graphs, deliver, pair_options
from graphdist.errors import UsageError, suggestion
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.settings import select


@click.command("similar-nodes")
@click.option("--measure", "spec", default="gsim", metavar="SPEC", help="gsim (the default), simrank or pagesim.")
@click.option("--graph", metavar="ID", help="Which graph, if the input has several.")
@click.option("--node", metavar="ID", help="List the nodes most like this one. Default: the most similar pairs.")
@click.option("--each", is_flag=True, help="List the nodes most like each node.")
@click.option("--top", type=click.IntRange(min=1), default=10, metavar="N", help="How many to list (default 10).")
@click.option("--node-names", metavar="FILE", help="A table of node ids and the names to show for them.")
@pair_options
def command(
    inputs: tuple[str, ...],
    spec: str,
    graph: str | None,
    node: str | None,
    each: bool,
    top: int,
    out: str | None,
    as_json: bool,
    **values: Any,
) -> None:
    """The most similar nodes within one graph.

    For a graph of more than a few thousand nodes, ask about one --node, or limit the walks: --measure gsim:hops=3.
    """
    import pyarrow as pa

    from graphdist.ingest.collection import ingest
    from graphdist.measures.registry import parse_measure
    from graphdist.readers.labels.resolve import display_names
    from graphdist.similarity.nodes import most_similar, most_similar_to_each, node_measure, top_pairs

    measure, settings = node_measure(parse_measure(spec)), given_settings(values)
    check_destination(out, as_json)
    if each and node is not None:
        raise UsageError("--each lists every node; leave it out, or leave out --node")
    with open_engine(select(EngineOptions, settings)) as engine:
        collection = ingest(engine, inputs, select(ReadOptions, settings))
        ids, nodes, memory = collection.graphs["graph"].to_pylist(), collection.nodes, engine.driver_memory
        if graph is None and len(ids) > 1:
            raise UsageError(f"the input has {len(ids):,} graphs; choose one, as in --graph {ids[0]}")
        row = 0 if graph is None else _position("graph", graph, ids)
        (chosen,) = collect_graphs(engine, collection, [row])
        names = display_names(engine.store, nodes, select(LabelOptions, settings))
    if node is not None:
        found = most_similar(measure, chosen, _position("node", node, nodes), top)
    else:
        found = (most_similar_to_each if each else top_pairs)(measure, chosen, top, memory)
    columns = {}
    for title, places in (("node", found.first), ("neighbor", found.second)):
        columns[title] = pa.array(nodes, pa.string()).take(places)
        if names:
            columns[f"{title}_name"] = pa.array(names, pa.string()).take(places)
    deliver(pa.table({**columns, "similarity": found.similarity}), {"measure": spec, "graph": ids[row]}, out, as_json)


def _position(kind: str, name: str, ids: Sequence[str]) -> int:
    if name in ids:
        return ids.index(name)
    raise UsageError(f"the input has no {kind} {name!r}; {suggestion(name, ids, f'{kind} ids look like {ids[0]!r}')}")
