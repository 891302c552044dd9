"""Simulated studies with a known truth, and what the analysis and `explain` make of them, with no files."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from graphdist.analysis.anomalies.outliers import neighbors_needed
from graphdist.analysis.anomalies.verdicts import Verdicts
from graphdist.analysis.explain.effects import Effects
from graphdist.analysis.inputs import AnalysisInput
from graphdist.analysis.matrix.space import HeldSpace
from graphdist.analysis.options import AnalysisOptions
from graphdist.analysis.study import study
from graphdist.analysis.summarize import summarize
from graphdist.distances.graph_set import GraphSet
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.graphs.graph import Graph
from graphdist.measures.measure import Frame
from graphdist.measures.registry import parse_measure
from tests.support.clouds import distances_of

NODES = 20
SOURCES, TARGETS = np.tril_indices(NODES, -1)
# An effect raises the ten edges among the first five nodes.
AFFECTED = SOURCES < 5


class Simulated(NamedTuple):
    """A row of edge weights for each graph, the label columns, and the options that a user would give."""

    weights: np.ndarray
    labels: dict
    options: dict


def noise(random, count):
    """Edges of unequal variance, of which those at one node are correlated."""
    at_nodes = random.normal(size=(count, NODES))
    shared = 0.3 * (at_nodes[:, SOURCES] + at_nodes[:, TARGETS])
    return (random.normal(size=(count, len(SOURCES))) + shared) * np.linspace(1, 1.5, len(SOURCES))


def affected(label, effect):
    return effect * np.outer(label, AFFECTED)


def independent(random, effect):
    label = random.permutation(40) < 15
    return Simulated(noise(random, 40) + affected(label, effect), {"label": label}, {})


def repeated_scans(random, effect):
    person, label = np.arange(60) // 2, np.repeat(random.permutation(30) < 15, 2)
    weights = noise(random, 30)[person] + 0.5 * noise(random, 60) + affected(label, effect)
    return Simulated(weights, {"label": label, "sub": person}, {})


def uneven_scans(random, effect):
    """The patients tend to have fewer scans."""
    patient = np.arange(40) < 14
    person = np.repeat(np.arange(40), np.where(random.random(40) < np.where(patient, 0.7, 0.3), 1, 3))
    weights = 0.7 * noise(random, 40)[person] + noise(random, len(person)) + affected(patient[person], effect)
    return Simulated(weights, {"label": patient[person], "sub": person}, {})


def site_as_covariate(random, effect):
    """The sites differ in their mean, their spread and their share of patients."""
    site = np.arange(60) % 3
    label = random.random(60) < np.array([0.8, 0.2, 0.5])[site]
    weights = noise(random, 3)[site] + noise(random, 60) * np.array([1, 0.7, 1.4])[site, None] + affected(label, effect)
    return Simulated(weights, {"label": label, "site": [f"site {k}" for k in site]}, {"covariate": ["site"]})


def site_as_strata(random, effect):
    return site_as_covariate(random, effect)._replace(options={"strata": "site"})


def motion_as_covariate(random, effect):
    """The patients move more, and motion changes every edge."""
    label = random.permutation(50) < 25
    motion = random.lognormal(0.5 * label, 0.5)
    weights = noise(random, 50) + motion[:, None] * noise(random, 1) + affected(label, effect)
    return Simulated(weights, {"label": label, "motion": motion}, {"covariate": ["motion"]})


def numeric_label(random, effect):
    age = random.lognormal(3, 0.3, 40)
    return Simulated(noise(random, 40) + affected(age / age.std() / 2, effect), {"label": age}, {})


def paired(random, effect):
    person, after = np.arange(40) // 2, np.arange(40) % 2 == 1
    weights = 2 * noise(random, 20)[person] + noise(random, 40) + affected(after, effect)
    return Simulated(weights, {"label": after, "sub": person}, {})


DESIGNS = [
    independent,
    repeated_scans,
    uneven_scans,
    site_as_covariate,
    site_as_strata,
    motion_as_covariate,
    numeric_label,
    paired,
]


def collection_of(simulated, permutations):
    weights, count = simulated.weights, len(simulated.weights)
    graphs = {
        "graph": [f"g{k}" for k in range(count)],
        "time": pa.nulls(count, pa.timestamp("us")),
        "edges": np.count_nonzero(weights, axis=1),
        "total_weight": weights.sum(axis=1),
        "negative_weight": np.maximum(-weights, 0).sum(axis=1),
        "batch": np.ones(count, int),
    }
    labels = pa.table(
        {name: [None if value is None else str(value) for value in values] for name, values in simulated.labels.items()}
    )
    options = AnalysisOptions(permutations=permutations, **({"max_clusters": 2} | simulated.options))
    return AnalysisInput(pa.table(graphs), labels, np.arange(count), options)


def summarized(simulated, permutations=199, metrics=("cityblock",), find_gap=True):
    """Return the summary, with each of SciPy's metrics as a measure. The city block metric is `ged`, halved.

    The gap statistic is slow, and has no bearing on the labels. It skips graphs that are flagged as outliers.
    """
    collection, count = collection_of(simulated, permutations), len(simulated.weights)
    none = np.zeros(count, bool)
    verdicts = Verdicts(np.arange(count), np.zeros(count), none, [None] * count, none, np.zeros((count, 0), int))
    spaces = {metric: HeldSpace(distances_of(simulated.weights, metric), neighbors_needed(count)) for metric in metrics}
    studies = {metric: study(space, collection, none if find_gap else ~none) for metric, space in spaces.items()}
    return summarize(
        collection, studies, dict.fromkeys(metrics, verdicts), None, nodes=NODES, directed=False, left_out={}
    )


def effects_of(simulated, permutations=199, engine=None):
    collection, engine = collection_of(simulated, permutations), engine or EmbeddedEngine(1 << 30, cores=1)
    label = collection.tested["label"]
    graphs = [Graph.from_edges(NODES, SOURCES, TARGETS, row, directed=False) for row in simulated.weights]
    design = collection.model.for_column(label).design(label, collection.analyzed)
    return Effects.of(engine, GraphSet.in_memory(engine, graphs), Frame(list(map(str, range(NODES))), False), design)


def claims_a_difference(summary):
    return summary.findings[0].startswith(("The 2 groups differ", "The 2 groups seem", "The graphs vary"))


def rejections(design, effect, draws):
    """Return the share of seeded draws in which each statistic finds something at the 5% level."""
    found = []
    for seed in range(draws):
        simulated = design(np.random.default_rng([DESIGNS.index(design), seed]), effect)
        summary, effects = summarized(simulated, find_gap=False), effects_of(simulated)
        fit, edges = summary.measures["cityblock"], effects.edges(top=1)
        found.append(
            {
                "test": fit.permanova.significant,
                "headline": claims_a_difference(summary),
                "any node": effects.nodes(parse_measure("ged"))[1].min() <= 0.05,
                "any edge": edges.p.min() <= 0.05,
                "any component": any(p <= 0.05 for _, p in edges.components),
                "spread": bool(fit.dispersion and fit.dispersion.p <= 0.05),
                "duplicates": bool(summary.near_duplicates),
            }
        )
    return {name: float(np.mean([draw[name] for draw in found])) for name in found[0]}
