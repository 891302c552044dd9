"""Prints a run's summary on the terminal."""

from collections.abc import Callable

import click
from msgspec import UNSET
from msgspec.structs import asdict

from graphdist.analysis.summary import MeasureSummary, Summary
from graphdist.analysis.wording import size_of
from graphdist.cli.table import format_table
from graphdist.errors import printable

NEW_ANOMALY_EXIT_CODE = 4

# A column is shown if some measure has a value for it.
_COLUMNS: dict[str, Callable[[MeasureSummary], object]] = {
    "clusters": lambda found: found.clusters or None,
    "silhouette": lambda found: found.silhouette,
    "label silhouette": lambda found: found.label_silhouette,
    "ARI": lambda found: found.adjusted_rand_index,
    "discriminability": lambda found: found.discriminability,
    "1-NN": lambda found: found.nearest_neighbor_accuracy,
    "R2": lambda found: found.permanova and found.permanova.r2,
    "p": lambda found: found.permanova and found.permanova.p,
    "flagged": lambda found: found.anomalies if found.scored_graphs else None,
    "change points": lambda found: len(found.change_points or []) if found.searched_for_changes else None,
}


def print_summary(summary: Summary) -> None:
    """Print the size of the collection, a row for each measure with the most discriminating first, and the findings."""
    measures = sorted(summary.measures.items(), key=lambda item: -(item[1].discriminability or 0))
    columns = {
        name: get for name, get in _COLUMNS.items() if any(get(found) not in (None, UNSET) for _, found in measures)
    }
    rows = [[spec, *(get(found) for get in columns.values())] for spec, found in measures]
    click.echo(size_of(asdict(summary)) + "\n")
    click.echo(format_table(["measure", *columns], rows) + "\n")
    for sentence in summary.findings:
        click.echo(f"- {printable(sentence)}")


def has_new_anomaly(summary: Summary) -> bool:
    """Tell whether a graph of the run's latest batch is flagged."""
    return bool(summary.new_anomalies)
