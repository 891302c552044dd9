"""A run's summary on the terminal."""

from collections.abc import Callable
from typing import Any

import click

from graphdist.analysis.findings import size_of
from graphdist.cli.table import format_table
from graphdist.errors import printable

NEW_ANOMALY_EXIT_CODE = 4

# A column is shown if some measure has a value for it.
_COLUMNS: dict[str, Callable[[dict[str, Any]], object]] = {
    "label silhouette": lambda found: found.get("label_silhouette"),
    "ARI": lambda found: found.get("adjusted_rand_index"),
    "discriminability": lambda found: found.get("discriminability"),
    "1-NN": lambda found: found.get("nearest_neighbor_accuracy"),
    "R2": lambda found: found.get("permanova", {}).get("r2"),
    "p": lambda found: found.get("permanova", {}).get("p"),
    "flagged": lambda found: found["anomalies"] if found["scored_graphs"] else None,
    "change points": lambda found: len(found["change_points"]) if found.get("searched_for_changes") else None,
}


def print_summary(summary: dict[str, Any]) -> None:
    """The size of the collection, a row for each measure with the most discriminating first, and the findings."""
    measures = sorted(summary["measures"].items(), key=lambda item: -(item[1].get("discriminability") or 0))
    columns = {name: get for name, get in _COLUMNS.items() if any(get(found) is not None for _, found in measures)}
    rows = [
        [spec, found["clusters"], found["silhouette"], *(get(found) for get in columns.values())]
        for spec, found in measures
    ]
    click.echo(size_of(summary) + "\n")
    click.echo(format_table(["measure", "clusters", "silhouette", *columns], rows) + "\n")
    for sentence in summary["findings"]:
        click.echo(f"- {printable(sentence)}")


def has_new_anomaly(summary: dict[str, Any]) -> bool:
    """Whether any measure flags a graph of the run's latest batch."""
    return bool(summary["new_anomalies"])
