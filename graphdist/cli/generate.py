"""`graphdist generate`: labelled collections of random graphs."""

from collections.abc import Callable, Sequence
from math import comb
from typing import TYPE_CHECKING

import click

from graphdist.errors import UsageError, printable

if TYPE_CHECKING:
    from graphdist.graphs.regions import Regions

GRAPHS_PER_GROUP = 100
NODES_PER_REGION = 10


@click.command("generate")
@click.argument("name", type=click.Choice(["ds1", "ds2", "ds3", "regions"]))
@click.option("--out", required=True, metavar="FILE", help="A new .parquet or .csv file.")
@click.option("--graphs", type=click.IntRange(min=1), metavar="G", help="Graphs in all; by default 100 a group.")
@click.option("--nodes", type=click.IntRange(min=2), metavar="N", help="Nodes, shared evenly among the regions.")
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="S", help="The same seed gives the same graphs.")
@click.option("--sizes", metavar="N,N,...", help="regions: the nodes of each region, in place of --nodes.")
@click.option(
    "--densities",
    multiple=True,
    metavar="P,P,...",
    help="regions: each region's share of a clique's edges. Repeat it for each group of graphs.",
)
@click.option(
    "--cross",
    multiple=True,
    metavar="E[,E,...]",
    help="regions: edges between each pair of regions, as one number or as 1-2,1-3,...,2-3,... Repeat it for each "
    "group of graphs. By default none.",
)
def command(
    name: str,
    out: str,
    graphs: int | None,
    nodes: int | None,
    seed: int,
    sizes: str | None,
    densities: tuple[str, ...],
    cross: tuple[str, ...],
) -> None:
    """Write random graphs in labelled groups, as an edge table.

    ds1, ds2 and ds3 are the data sets of Kyosev et al. (2020): a dense core that moves, five communities that trade
    densities, and two communities that are apart or linked. regions is their generator with your own settings:

    \b
      graphdist generate regions --sizes 30,20 --densities 0.5,0.1 --densities 0.1,0.5 --cross 8 --out two.csv
    """
    from graphdist.cli.table_file import write_graphs
    from graphdist.graphs.regions import draw_groups, paper_set

    if name == "regions":
        groups = _groups(nodes, sizes, densities, cross or ("0",))
        labelled = draw_groups(groups, graphs or GRAPHS_PER_GROUP * len(groups), seed)
    elif sizes or densities or cross:
        raise UsageError(f"{name} fixes its own regions; use `generate regions` with --sizes, --densities and --cross")
    else:
        labelled = paper_set(name, graphs, nodes, seed)
    click.echo(f"wrote {write_graphs(out, labelled):,} edges to {printable(out)}")


def _groups(nodes: int | None, sizes: str | None, densities: Sequence[str], cross: Sequence[str]) -> dict[str, Regions]:
    from graphdist.graphs.regions import Regions, even_split

    if not densities:
        raise UsageError("regions needs --densities for each group of graphs, such as --densities 0.8,0.2")
    if sizes and nodes:
        raise UsageError("--sizes already fixes the number of nodes; leave out --nodes")
    count = max(len(densities), len(cross))
    if {len(densities), len(cross)} - {1, count}:
        raise UsageError("give each of --densities and --cross once for all groups, or once for every group")
    regions = densities[0].count(",") + 1
    split = _numbers("--sizes", sizes, int) if sizes else even_split(nodes or NODES_PER_REGION * regions, regions)
    groups = {}
    for group in range(count):
        between = _numbers("--cross", cross[group % len(cross)], int)
        groups[f"group-{group + 1}"] = Regions(
            split,
            _numbers("--densities", densities[group % len(densities)], float),
            between * comb(len(split), 2) if len(between) == 1 else between,
        )
    return groups


def _numbers[Number: (int, float)](flag: str, text: str, kind: Callable[[str], Number]) -> list[Number]:
    try:
        return [kind(item) for item in text.split(",")]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise UsageError(f"{flag} takes {wanted} with commas between them, not {text!r}") from None
