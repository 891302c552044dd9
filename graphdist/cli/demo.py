"""`graphdist demo`."""

import os
import tempfile
from typing import Any

import click

from graphdist.cli.engine import EngineOptions
from graphdist.cli.job import perform
from graphdist.cli.options import flags
from graphdist.workflows.options import RunOptions

_INPUT_NAME = "graphdist-demo-ds1.parquet"


@click.command("demo")
@click.option("--out", default="out/demo", metavar="DIR", show_default=True, help="The run folder.")
@flags(EngineOptions)
def command(out: str, **values: Any) -> int:
    """Run the main job on 400 generated graphs in four groups."""
    from graphdist.cli.table_file import write_graphs
    from graphdist.graphs.regions import paper_set

    with tempfile.TemporaryDirectory() as folder:
        edges = os.path.join(folder, _INPUT_NAME)
        write_graphs(edges, paper_set("ds1"))
        job = {"inputs": [edges], "out": out, "overwrite": _holds_only_a_demo(out)}
        return perform("run", RunOptions, values | job)


def _holds_only_a_demo(out: str) -> bool:
    from graphdist.runs.layout import MANIFEST
    from graphdist.runs.publishing import open_run
    from graphdist.storage.local_store import LocalStore

    if not os.path.exists(os.path.join(out, MANIFEST)):
        return False
    return all(batch.inputs[0].endswith(_INPUT_NAME) for batch in open_run(LocalStore(), out).manifest.batches)
