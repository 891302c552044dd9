"""`graphdist measures`: each measure's parameters, what it sees and what it costs."""

from typing import TYPE_CHECKING

import click

from graphdist.cli.table import format_table
from graphdist.errors import printable
from graphdist.measures.registry import DEFAULT_MEASURES, measure_names, parameters, parse_measure
from graphdist.units import format_size

if TYPE_CHECKING:
    from graphdist.measures.measure import Frame, Measure


@click.command("measures")
@click.argument("specs", nargs=-1, metavar="[SPEC]...")
@click.option(
    "--nodes",
    type=click.IntRange(1, 2**31 - 1),
    default=1000,
    metavar="N",
    help="Cost graphs of N nodes; default 1000.",
)
@click.option("--edges", type=click.IntRange(0, 2**62), metavar="M", help="And of M edges; default 20 for each node.")
def command(specs: tuple[str, ...], nodes: int, edges: int | None) -> None:
    """Describe the measures: parameters, what each sees, what it costs. Name some for their full definitions."""
    from graphdist.measures.measure import Frame

    measures = {spec: parse_measure(spec) for spec in specs or measure_names()}
    edges = min(20 * nodes if edges is None else edges, nodes * (nodes + 1) // 2)
    for spec, measure in measures.items():
        click.echo("\n".join(map(printable, _described(spec, measure, in_full=bool(specs)))) + "\n")
    frame = Frame(range(nodes), directed=False)  # type: ignore[arg-type]  # costs need the count alone
    rows = [[spec, *_costs(measure, frame, edges)] for spec, measure in measures.items()]
    click.echo(f"For each undirected graph of {nodes:,} nodes and {edges:,} edges:\n")
    click.echo(format_table(["measure", "memory to embed", "size to compare", "new nodes in an append"], rows))


def _described(spec: str, measure: Measure, in_full: bool) -> list[str]:
    from graphdist.measures.pair_measure import PairMeasure

    description = measure.description.splitlines() or [""]
    settings = [
        f"{key}={'(unset)' if value is None else str(value).lower()}" for key, value in parameters(measure).items()
    ]
    facts = {"parameters": ", ".join(settings) or "none"}
    if "compare" not in parameters(measure):
        facts["comparison"] = "pair by pair" if isinstance(measure, PairMeasure) else measure.comparison
    facts |= measure.treatment._asdict()
    facts["negative weights"] = "not split off" if measure.takes_signs else "embedded apart from the positive ones"
    return [
        spec + (" (default)" if spec in DEFAULT_MEASURES else ""),
        *(f"  {line}".rstrip() for line in ([*description, ""] if in_full else description[:1])),
        *(f"    {name:<18}{fact}" for name, fact in facts.items()),
    ]


def _costs(measure: Measure, frame: Frame, edges: int) -> list[str]:
    from graphdist.distances.cells import CellLayout

    sizes = measure.cost(frame, edges).working_bytes, CellLayout.of(measure, frame, edges).graph_bytes
    return [*map(format_size, sizes), "change nothing" if measure.survives_new_nodes else "recompute all pairs"]
