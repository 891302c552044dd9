"""`graphdist append`."""

from typing import Any

import click

from graphdist.cli.job import job_options, perform
from graphdist.workflows.options import AppendOptions


@click.command("append")
@job_options(AppendOptions)
def command(**values: Any) -> int:
    """Add graphs to a run, computing only the new pairs.

    Graphs that the run holds already are skipped, so INPUT may be the whole growing folder. Settings come from the
    run; those for labels and analysis may be changed here, and then stay changed. --measure adds a measure to the run.
    """
    return perform("append", AppendOptions, values)
