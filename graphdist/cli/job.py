"""What `run` and `append` share: their arguments, and what they print."""

import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click
from msgspec import Struct

from graphdist.analysis.options import AnalysisOptions
from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import Command, flags, given_settings
from graphdist.cli.summary import NEW_ANOMALY_EXIT_CODE, has_new_anomaly, print_summary
from graphdist.errors import UsageError, printable
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.settings import refuse_unknown, select
from graphdist.workflows.options import CompareOptions, OutputOptions

_SHARED = (CompareOptions, ReadOptions, LabelOptions, AnalysisOptions, EngineOptions)


class Inputs(Struct):
    inputs: list[str] = []


def job_options(own: type[Struct]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        config = click.option("--config", metavar="FILE", help="A TOML file with these flags as keys; flags win.")
        inputs = click.argument("inputs", metavar="INPUT...", nargs=-1)
        return inputs(flags(OutputOptions, own, *_SHARED)(config(command)))

    return decorate


def perform(job: str, own: type[Struct], values: Mapping[str, Any]) -> int:
    """Check every setting, then do the job of this name from workflows.run, and give the exit code."""
    settings = given_settings({key: value for key, value in values.items() if key != "config"}, values.get("config"))
    structs: Sequence[type[Struct]] = (Inputs, OutputOptions, own, *_SHARED)
    refuse_unknown(settings, *structs)
    for struct in structs:
        select(struct, settings)
    inputs, out = select(Inputs, settings).inputs, select(OutputOptions, settings).out
    if not inputs or not out:
        raise UsageError(f"{job} needs {'--out DIR' if inputs else 'an INPUT: a file, a folder or a glob'}")
    with open_engine(select(EngineOptions, settings), out) as engine:
        outcome = pkgutil.resolve_name(f"graphdist.workflows.run:{job}")(engine, inputs, out, settings)
    if outcome.added is None:
        click.echo(printable(f"Nothing new: {out} holds these graphs already."))
        return 0
    analysis = select(AnalysisOptions, settings)
    if outcome.summary:
        print_summary(outcome.summary)
        click.echo()
    report = f"; open {out.rstrip('/')}/report.html" if outcome.summary and not analysis.no_report else ""
    click.echo(printable(f"Added {outcome.added:,} graph{'s' * (outcome.added != 1)} to {out}{report}"))
    alarming = analysis.fail_on_anomaly and outcome.summary and has_new_anomaly(outcome.summary)
    return NEW_ANOMALY_EXIT_CODE if alarming else 0
