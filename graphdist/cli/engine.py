"""Which engine a command runs on."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Annotated

import click
from msgspec import Meta, Struct

from graphdist.engines.progress import Progress
from graphdist.units import parse_size

if TYPE_CHECKING:
    from graphdist.engines.engine import Engine

_NEEDED_ON_SPARK = ("graphdist.engines.spark.job", "graphdist.workflows.writing.run")


class EngineOptions(Struct, frozen=True):
    master: Annotated[
        str | None, Meta(title="URL", description="Run on Spark with this master, such as local[4] or yarn.")
    ] = None
    memory: Annotated[
        str | None,
        Meta(
            title="SIZE",
            description="Memory to plan within, such as 4g; on a cluster, for the Python tasks of one executor. "
            "Default: 70% of what is free.",
        ),
    ] = None
    cores: Annotated[
        Annotated[int, Meta(ge=1)] | None, Meta(title="N", description="Cores to use without Spark. Default: all.")
    ] = None
    quiet: Annotated[bool, Meta(description="Show no progress.")] = False


@contextmanager
def open_engine(options: EngineOptions, out: str | None = None) -> Iterator[Engine]:
    """Start Spark if there is a master or this is spark-submit, or else the embedded engine, which spills in `out`."""
    memory = parse_size(options.memory) if options.memory else None
    progress = Progress(None if options.quiet else sys.stderr)
    if not options.master and "PYSPARK_GATEWAY_PORT" not in os.environ:
        from graphdist.engines.embedded.engine import EmbeddedEngine

        if click.get_current_context().obj:  # the process is the command's own
            _keep_arrow_from_loading_pandas()
        yield EmbeddedEngine(memory, options.cores, progress, scratch=out)
        return
    from graphdist.engines.spark.session import own_session, running_session

    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    running = running_session()
    with nullcontext(running) if running else own_session(options.master, progress, _NEEDED_ON_SPARK) as spark:
        from graphdist.engines.spark.job import SparkJobEngine

        yield SparkJobEngine(spark, memory, progress, owns_workers=not running)


def _keep_arrow_from_loading_pandas() -> None:
    """Let Arrow find no pandas the one time that it looks, which is for its first array.

    The import takes 0.3 s, only to see whether Arrow was given a Series, and no setting stops it. Asked for a
    DataFrame, Arrow looks again.
    """
    import pyarrow as pa

    folders, sys.path = sys.path, []
    try:
        pa.array([0])
    finally:
        sys.path = folders
