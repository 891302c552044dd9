"""`graphdist analyze`."""

from typing import Any

import click

from graphdist.analysis.options import AnalysisOptions
from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import flags, given_settings
from graphdist.cli.summary import NEW_ANOMALY_EXIT_CODE, has_new_anomaly, print_summary
from graphdist.readers.labels.options import LabelOptions
from graphdist.settings import select
from graphdist.workflows.options import UnsetOptions


@click.command()
@click.argument("root", metavar="DIR")
@click.option("--encoding", metavar="NAME", help="Of the label and name files, if they are not UTF-8.")
@flags(LabelOptions, AnalysisOptions, UnsetOptions, EngineOptions)
def command(root: str, **values: Any) -> int:
    """Analyze a run again, with other labels or clusters. No distance is recomputed."""
    from graphdist.workflows.writing.reanalyze import reanalyze

    settings = given_settings(values)
    with open_engine(select(EngineOptions, settings)) as engine:
        summary = reanalyze(engine, root, settings)
    print_summary(summary)
    return NEW_ANOMALY_EXIT_CODE if settings.get("fail_on_anomaly") and has_new_anomaly(summary) else 0
