"""Bhandaru (2018): the communities of section 4.2, and the layers of chapter 5."""

import networkx as nx
import numpy as np
from figures import picture, print_table

from graphdist.graphs.graph import Graph
from graphdist.measures.gsim.measure import GSim
from graphdist.measures.registry import parse_measure
from graphdist.similarity.layers import layer_similarity
from graphdist.similarity.nodes import similarity_matrix

MEASURES = ("gsim", "simrank", "pagesim")
NODES, COMMUNITIES = 1000, 5
RHOS = (0.2, 0.25, 0.3, 0.4, 0.6, 0.8)
PERCENTS = (0.02, 0.2, 2, 10, 20)
LAYER_NODES, LAYER_DRAWS = 40, 100


def shares_within(spec, graph, together, percents):
    """Of the most similar pairs, the share that lies within one community."""
    upper = np.triu_indices(graph.n, 1)
    ranked = together[upper][np.argsort(-similarity_matrix(parse_measure(spec), graph)[upper])]
    return [ranked[: round(len(ranked) * percent / 100)].mean() for percent in percents]


def communities(images):
    random, rows = np.random.default_rng(0), []
    # Shuffled, so that ties in the ranking cannot favour a community.
    member = random.permutation(NODES) % COMMUNITIES
    together, percents = member[:, None] == member, np.union1d(PERCENTS, np.geomspace(0.02, 50, 40))
    with picture(images / "communities.png", 1, 3, (9, 2.8), sharey=True) as grid:
        for rho in RHOS:
            linked = random.random((NODES, NODES)) < np.where(together, rho, (1 - rho) / (COMMUNITIES - 1))
            graph = Graph.from_dense(np.tril(linked, -1), directed=False)
            rows.append([rho])
            for axes, spec in zip(grid, MEASURES, strict=True):
                shares = np.array(shares_within(spec, graph, together, percents))
                axes.semilogx(percents, shares, label=f"ρ = {rho}")
                axes.set(title=spec, xlabel="top k% of pairs", ylim=(0, 1.03))
                rows[-1].append(" ".join(f"{share:.2f}" for share in shares[np.isin(percents, PERCENTS)]))
        grid[0].set_ylabel("share within one community")
        grid[0].figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right center")
    print_table(f"Figure 4.3: share within one community, of the top {PERCENTS}% of pairs", ["ρ", *MEASURES], rows)


def between(first, second, directed=False):
    return layer_similarity(GSim(), [Graph.from_dense(a, directed=directed) for a in (first, second)])[0, 1]


def layer_pairs(random):
    """For each kind of layer: one layer, another that shares no edge with it, and whether they are directed."""
    for source, target in ((2, 3), (3, 2)):
        first, second = np.zeros((2, 4, 4))
        first[[0, 3], [1, 2]] = second[[0, source - 1], [3, target - 1]] = 1
        yield f"the thesis's example, with {source}→{target}", first, second, True
    first, second = (nx.to_numpy_array(nx.circulant_graph(LAYER_NODES, steps)) for steps in ([1, 2], [7, 11]))
    yield "two lattices of degree 4", first, second, False
    for _ in range(LAYER_DRAWS):
        draws = np.tril(random.random((LAYER_NODES, LAYER_NODES)), -1)
        yield "G(40, 0.1), and another with none of its edges", draws > 0.9, (draws > 0.8) & (draws <= 0.9), False
        yield "G(40, 0.5), and its complement", draws > 0.5, (draws > 0) & (draws <= 0.5), False


def layers():
    ratios = {}
    for kind, first, second, directed in layer_pairs(np.random.default_rng(0)):
        identical = (between(first, first, directed) + between(second, second, directed)) / 2
        ratios.setdefault(kind, []).append(between(first, second, directed) / identical)
    rows = [
        [kind, f"{np.mean(each):.3f}", f"{np.sum(np.array(each) > 1 + 1e-6)} of {len(each)}"]
        for kind, each in ratios.items()
    ]
    header = ["layers", "complementary ÷ identical", "complementary is higher"]
    print_table("Chapter 5: avgInterLayerSim of complementary layers, against identical ones", header, rows)


def reproduce(images):
    communities(images)
    layers()
