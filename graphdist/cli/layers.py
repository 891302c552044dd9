"""`graphdist layers`: multilayer GSim between the graphs of a collection."""

from typing import Any

import click

from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import given_settings
from graphdist.cli.pair_table import check_destination, collect_graphs, deliver, pair_options
from graphdist.errors import InputError, UsageError
from graphdist.readers.options import ReadOptions
from graphdist.settings import select

_COUPLINGS = (1e-100, 1e100)


@click.command("layers")
@click.option("--measure", "spec", default="gsim", metavar="SPEC", help="gsim, with any parameters.")
@click.option("--coupling", default=1.0, metavar="W", help="The weight of the edges between copies (default 1).")
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="List only the N highest pairs.")
@pair_options
def command(
    inputs: tuple[str, ...], spec: str, coupling: float, top: int | None, out: str | None, as_json: bool, **values: Any
) -> None:
    """Multilayer GSim: avgInterLayerSim between the graphs, taken as layers.

    The layers are joined by edges between the copies of each node, and a pair's similarity is the mean GSim between the
    nodes of one layer and those of the other. It is high for layers in which walks spend much time; to learn which
    layers are alike, use `graphdist run`.
    """
    import numpy as np
    import pyarrow as pa

    from graphdist.ingest.collection import ingest
    from graphdist.measures.gsim.measure import GSim
    from graphdist.measures.registry import parse_measure
    from graphdist.similarity.layers import layer_similarity

    measure, settings = parse_measure(spec), given_settings(values)
    if not isinstance(measure, GSim):
        raise UsageError(f"layers are compared by gsim alone, not by {spec!r}")
    if not _COUPLINGS[0] <= coupling <= _COUPLINGS[1]:
        raise UsageError(f"--coupling takes a weight from {_COUPLINGS[0]:g} to {_COUPLINGS[1]:g}, not {coupling:g}")
    check_destination(out, as_json)
    with open_engine(select(EngineOptions, settings)) as engine:
        collection = ingest(engine, inputs, select(ReadOptions, settings))
        ids = collection.graphs["graph"]
        if len(ids) < 2:
            raise InputError("the input has one graph, and layers needs two or more; give a graph for each layer")
        layers = collect_graphs(engine, collection, range(len(ids)))
        matrix = layer_similarity(measure, layers, coupling, engine.driver_memory, engine.cores)
    first, second = np.triu_indices(len(ids), 1)
    order = np.argsort(-matrix[first, second], kind="stable")[:top]
    first, second = first[order], second[order]
    pairs = pa.table({"layer_a": ids.take(first), "layer_b": ids.take(second), "similarity": matrix[first, second]})
    deliver(pairs, {"measure": spec, "coupling": coupling}, out, as_json)
