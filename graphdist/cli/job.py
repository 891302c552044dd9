"""What `run` and `append` share: their arguments, and what they print."""

from collections.abc import Callable, Mapping
from typing import Any

import click
from msgspec import Struct

from graphdist.analysis.options import AnalysisOptions
from graphdist.cli.engine import EngineOptions, open_engine
from graphdist.cli.options import Command, flags, given_settings
from graphdist.cli.outcome import is_alarming, outcome_json, print_outcome
from graphdist.cli.summary import NEW_ANOMALY_EXIT_CODE
from graphdist.errors import UsageError, printable
from graphdist.readers.labels.options import LabelOptions
from graphdist.readers.options import ReadOptions
from graphdist.settings import refuse_unknown, select
from graphdist.workflows.options import CompareOptions, OutputOptions

_SHARED = (CompareOptions, ReadOptions, LabelOptions, AnalysisOptions, EngineOptions)
_CHANGES_WITHOUT_INPUT = {"measure", "drop_measure", "refit", "unset", *LabelOptions.__struct_fields__}


class Inputs(Struct):
    inputs: list[str] = []


def job_options(own: type[Struct]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        config = click.option("--config", metavar="FILE", help="A TOML file with these flags as keys; flags win.")
        inputs = click.argument("inputs", metavar="INPUT...", nargs=-1)
        return inputs(flags(OutputOptions, own, *_SHARED)(config(command)))

    return decorate


def perform(job: str, own: type[Struct], values: Mapping[str, Any]) -> int:
    """Validate the flags, do `run` or `append`, print the result and give the exit code."""
    from graphdist.workflows.settings import Settings
    from graphdist.workflows.writing.run import append, run

    given = given_settings({key: value for key, value in values.items() if key != "config"}, values.get("config"))
    refuse_unknown(given, Inputs, OutputOptions, own, *_SHARED)
    # An append's settings are whole only with the run's, but what is wrong by itself is refused before Spark starts.
    settings = Settings.of({key: value for key, value in given.items() if value != ""})
    inputs, out = select(Inputs, given).inputs, settings.output.out
    # An append may do no more than change the run's measures or settings.
    if not out or not (inputs or (job == "append" and given.keys() & _CHANGES_WITHOUT_INPUT)):
        raise UsageError(f"{job} needs {'an INPUT: a file, a folder or a glob' if out else '--out DIR'}")
    with open_engine(select(EngineOptions, given), out) as engine:
        outcome = run(engine, inputs, out, settings) if job == "run" else append(engine, inputs, out, given)
    for notice in outcome.notices:
        click.echo(printable(f"note: {notice}"), err=True)
    if settings.output.json:
        click.echo(outcome_json(outcome))
    else:
        print_outcome(outcome, out, has_report=not settings.analysis.no_report)
    return NEW_ANOMALY_EXIT_CODE if settings.analysis.fail_on_anomaly and is_alarming(outcome) else 0
