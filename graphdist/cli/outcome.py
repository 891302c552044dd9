"""What `run` and `append` print when they are done."""

import json
import time
from typing import TYPE_CHECKING

import click

from graphdist.cli.summary import has_new_anomaly, print_summary
from graphdist.errors import printable
from graphdist.units import format_duration

if TYPE_CHECKING:
    from graphdist.workflows.writing.run import Outcome

_ALERTS_SHOWN = 10


def is_alarming(outcome: Outcome) -> bool:
    """Say whether a sequence has a new alert, or a collection with no order a new outlier."""
    if outcome.alerts is not None:
        return bool(outcome.alerts)
    return bool(outcome.added or outcome.changed) and outcome.summary is not None and has_new_anomaly(outcome.summary)


def print_outcome(outcome: Outcome, out: str, has_report: bool) -> None:
    if outcome.published and outcome.summary:
        print_summary(outcome.summary)
        click.echo()
    if alerts := outcome.alerts:
        shown = ", ".join(f"{alert['graph']} ({alert['reason']})" for alert in alerts[-_ALERTS_SHOWN:])
        more = f", after {len(alerts) - _ALERTS_SHOWN:,} earlier ones" if len(alerts) > _ALERTS_SHOWN else ""
        click.echo(printable(f"New {'alert' if len(alerts) == 1 else 'alerts'}: {shown}{more}"))
    if not outcome.published:
        click.echo(printable(f"Nothing new: {out} holds these graphs already.{_age_of_log(outcome)}"))
        return
    count = len(outcome.added) + len(outcome.changed)
    done = f"Added {count:,} {'graph' if count == 1 else 'graphs'} to {out}" if count else f"Updated {out}"
    dropped = f", and dropped {len(outcome.dropped):,}" if outcome.dropped else ""
    report = f"; open {out.rstrip('/')}/report.html" if outcome.summary and has_report else ""
    click.echo(printable(done + dropped + report))


def outcome_json(outcome: Outcome) -> str:
    keys = ("added", "changed", "dropped", "measures", "notices")
    facts = {key: getattr(outcome, key) for key in keys} | {"latest_event": _latest_event(outcome)}
    if outcome.alerts is None and outcome.summary and is_alarming(outcome):
        return json.dumps(facts | {"alerts": [{"graph": graph} for graph in outcome.summary.new_anomalies]}, indent=2)
    return json.dumps(facts | {"alerts": outcome.alerts or []}, indent=2, default=str)


def _latest_event(outcome: Outcome) -> str | None:
    if outcome.latest_event is None:
        return None
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(outcome.latest_event // 1_000_000))


def _age_of_log(outcome: Outcome) -> str:
    if outcome.latest_event is None:
        return ""
    age = time.time() - outcome.latest_event / 1e6
    when = f"{format_duration(age)} old" if age >= 0 else f"{format_duration(-age)} ahead"
    return f" The latest event, at {_latest_event(outcome)}, is {when}."
