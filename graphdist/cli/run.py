"""`graphdist run`."""

from typing import Any

import click

from graphdist.cli.job import job_options, perform
from graphdist.workflows.options import RunOptions


@click.command("run")
@job_options(RunOptions)
def command(**values: Any) -> int:
    """Compare all pairs of graphs, and analyze the result.

    INPUT is an edge table, an event log, a stack of matrices, or a folder, glob or archive with a file per graph.
    After an interruption, the same command resumes.
    """
    return perform("run", RunOptions, values)
