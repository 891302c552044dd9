"""Kyosev, Paun, Moshfeghi and Ntarmos (2020), figures 1 to 5."""

import csv
from functools import cache

import numpy as np
from figures import picture, print_table
from sklearn.metrics import silhouette_score

from graphdist.distances.pairwise import distance_matrix
from graphdist.graphs.graph import Graph
from graphdist.graphs.regions import paper_set
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure

SETS = ("ds1", "ds2", "ds3")
SEEDS = range(5)
# What the paper's text says of each set. Its RolX learns each graph's roles alone.
PUBLISHED = {
    "ged": ("0.2-0.3", "0.07", "low"),
    "deltacon": ("0.2-0.3", "above GED", "clear"),
    "sfe": ("0.49", "0.26", "about 0"),
    "simrank": ("about 0", "low", "clear"),
    "simrank:compare=euclidean": ("about 0", "", ""),
    "rolx": ("0.38", "0.45", "about 0"),
    "rolx:compare=euclidean": ("0.35", "", ""),
    "rolx:basis=factors": ("", "", ""),
    "rolx:basis=graph": ("0.38", "0.45", "about 0"),
    "rolx:basis=graph,compare=euclidean": ("0.35", "", ""),
    "deepwalk": ("0.15", "0.05", "0.23"),
    "deepwalk:compare=euclidean": ("0.08", "", ""),
}
UNPUBLISHED = [
    "rolx:roles=auto",
    *(
        spec
        for name, other in [("refex", "cosine"), *((name, "euclidean") for name in ("walk-pmi", "gsim", "pagesim"))]
        for spec in (name, f"{name}:compare={other}")
    ),
]
# What the plain formulas of the deterministic measures give on these generators.
EXPECTED = {
    "ged": (0.28, 0.09, 0.01),
    "deltacon": (0.26, 0.13, 0.61),
    "sfe": (0.57, 0.27, 0.07),
    "simrank": (0.02, 0.07, 0.94),
}
TOLERANCE = 0.04
LEAST = {"rolx": (0.45, 0.45, 0.90), "deepwalk": (0.15, 0.05, 0.23)}
MAPPED = ("ged", "deltacon", "simrank", "rolx", "sfe", "deepwalk")
MOUSE_REGIONS = 332
ROLES = (2, 3, 4, 6, 8)


def distances(spec, graphs):
    measure, nodes = parse_measure(spec), [str(node) for node in range(graphs[0].n)]
    return distance_matrix(None, measure, Frame(nodes, False), graphs)


@cache
def outcome(spec, name, seed):
    """The distances, and the silhouette of the true groups."""
    labels, graphs = zip(*paper_set(name, seed=seed), strict=True)
    matrix = distances(spec, graphs)
    return matrix.astype(np.float32), silhouette_score(matrix, labels, metric="precomputed")


def silhouettes(spec, name):
    return np.array([outcome(spec, name, seed)[1] for seed in SEEDS])


def mice_silhouettes(folder, specs):
    with open(folder / "participants.csv") as table:
        genotypes = {row["participant_id"]: row["genotype"] for row in csv.DictReader(table)}
    files = sorted((folder / "edgelists").iterdir())
    labels, edges = [genotypes[file.name.split("_")[0]] for file in files], map(np.loadtxt, files)
    graphs = [Graph.from_edges(MOUSE_REGIONS, *each.T[:2].astype(int), each.T[2], directed=False) for each in edges]
    return {spec: silhouette_score(distances(spec, graphs), labels, metric="precomputed") for spec in specs}


def figure_1(images, mice):
    specs = [*PUBLISHED, *UNPUBLISHED]
    on_mice, rows = mice_silhouettes(mice, specs) if mice else {}, []
    for spec in specs:
        cells = [
            f"{outcome(spec, name, 0)[1]:z.2f}" + f" ({paper})" * bool(paper)
            for name, paper in zip(SETS, PUBLISHED.get(spec, [""] * 3), strict=True)
        ]
        rows.append([f"`{spec}`", *cells, on_mice.get(spec, "")])
    header = ["measure", *map(str.upper, SETS), "mice"]
    print_table("Figure 1: silhouettes (the paper's)", header, rows)
    with picture(images / "silhouettes.png", 1, 3, (9, 5), sharex=True, sharey=True) as grid:
        for axes, name in zip(grid, SETS, strict=True):
            colours = ["C0" if spec in PUBLISHED else "C7" for spec in specs]
            axes.barh(specs, [outcome(spec, name, 0)[1] for spec in specs], color=colours)
            axes.set(title=name.upper(), xlabel="silhouette")
        grid[0].invert_yaxis()


def figure_2(images):
    forms = [f"basis={basis},compare={way}" for basis in ("collection", "graph") for way in ("cosine", "euclidean")]
    rows = []
    with picture(images / "roles.png", 1, 3, (9, 2.8), sharey=True) as grid:
        for axes, name in zip(grid, SETS, strict=True):
            for number, form in enumerate(forms):
                scores = [outcome(f"rolx:roles={roles},{form}", name, 0)[1] for roles in ROLES]
                axes.plot(ROLES, scores, f"C{number // 2}o{'-:'[number % 2]}", markersize=3, label=form)
                rows.append([name.upper(), f"`{form}`", *scores])
            axes.set(title=name.upper(), xlabel="roles")
        grid[0].set_ylabel("silhouette")
        grid[1].legend(fontsize=8)
    print_table("Figure 2: RolX's silhouette by number of roles", ["set", "form", *ROLES], rows)


def figures_3_to_5(images):
    with picture(images / "heat-maps.png", len(SETS), len(MAPPED), (10, 5.3)) as grid:
        for row, name in zip(grid, SETS, strict=True):
            for axes, spec in zip(row, MAPPED, strict=True):
                axes.imshow(outcome(spec, name, 0)[0], cmap="inferno")
                axes.set(title=spec if name == SETS[0] else "", xticks=[], yticks=[])
            row[0].set_ylabel(name.upper())


def misses():
    for number, name in enumerate(SETS):
        for spec, expected in EXPECTED.items():
            if abs(silhouettes(spec, name) - expected[number]).max() > TOLERANCE:
                yield f"{spec} on {name} is {silhouettes(spec, name).round(3)}, not about {expected[number]}"
        for spec, least in LEAST.items():
            if silhouettes(spec, name).min() <= least[number]:
                yield f"{spec} on {name} is {silhouettes(spec, name).round(3)}, not above {least[number]}"


def reproduce(images, mice):
    """Gives the silhouettes that are not as expected."""
    figure_1(images, mice)
    ranges = [
        [f"`{spec}`", *(f"{min(each):z.2f} to {max(each):z.2f}" for each in (silhouettes(spec, name) for name in SETS))]
        for spec in (*EXPECTED, *LEAST)
    ]
    print_table("The range over five seeds", ["measure", *map(str.upper, SETS)], ranges)
    figure_2(images)
    figures_3_to_5(images)
    return list(misses())
