#!/usr/bin/env python3
"""The speed baseline: the script that an expert would write instead of using graphdist.

    baseline.py MEASURE INPUT OUT.parquet [--directed]

Each graph is embedded once, and BLAS on all cores does the pairs. Nothing is checked. INPUT is a Parquet or CSV table
sorted by graph, or a folder of headerless edge lists; ids are integers from 0, and weights, if any, are positive.
"""

import os
import sys

import numpy as np


class Edges:
    """The edges of all graphs in one set of columns; those of graph i begin at `starts[i]`."""

    def __init__(self, starts, sources, targets, weights=None, directed=False):
        self.starts, self.sources, self.targets, self.weights = starts, sources, targets, weights
        self.count, self.n = len(starts) - 1, int(max(sources.max(), targets.max())) + 1
        self.directed = directed

    @classmethod
    def read(cls, path, directed=False):
        import pyarrow as pa
        from pyarrow import csv, parquet

        if os.path.isdir(path):
            layout = csv.ReadOptions(autogenerate_column_names=True, use_threads=False), csv.ParseOptions(delimiter=" ")
            files = [csv.read_csv(f"{path}/{name}", *layout) for name in sorted(os.listdir(path))]
            table, starts = pa.concat_tables(files), np.cumsum([0, *map(len, files)])
        else:
            table = csv.read_csv(path) if path.endswith(".csv") else parquet.read_table(path)
            graphs = table["graph"].to_numpy()
            starts = np.searchsorted(graphs, np.arange(graphs[-1] + 2))
            table = table.select([name for name in ("source", "target", "weight") if name in table.column_names])
        return cls(starts, *(column.to_numpy() for column in table.columns), directed=directed)

    def __iter__(self):
        for graph in range(self.count):
            rows = slice(self.starts[graph], self.starts[graph + 1])
            yield self.sources[rows], self.targets[rows], None if self.weights is None else self.weights[rows]

    def embedded(self, embed, dtype=np.float64):
        stack = None
        for graph, (sources, targets, weights) in enumerate(self):
            adjacency = np.zeros((self.n, self.n), dtype)
            adjacency[sources, targets] = 1 if weights is None else weights
            if not self.directed:
                adjacency[targets, sources] = 1 if weights is None else weights
            matrix = embed(adjacency)
            if stack is None:
                stack = np.empty((self.count, *matrix.shape), dtype)
            stack[graph] = matrix
        return stack

    def adjacencies(self):
        """Dense where that is quicker to multiply, and otherwise sparse."""
        from scipy.sparse import csr_array

        for sources, targets, weights in self:
            matrix = csr_array(
                (np.ones(len(sources)) if weights is None else weights, (sources, targets)), (self.n,) * 2
            )
            matrix = matrix if self.directed else matrix + matrix.T
            yield matrix.toarray() if self.density > 0.02 else matrix

    def as_sparse_rows(self):
        """A row for each graph and a column for each pair of nodes that any graph joins."""
        from scipy.sparse import csr_array

        sources, targets = self.sources.astype(np.int64), self.targets
        if not self.directed:
            sources, targets = np.maximum(sources, targets), np.minimum(sources, targets)
        columns = sources * self.n + targets
        if self.n**2 > len(columns):
            columns = np.unique(columns, return_inverse=True)[1]
        weights = np.ones(len(columns)) if self.weights is None else self.weights.copy()
        return csr_array((weights, columns.astype(np.int32), self.starts.astype(np.int32)))

    @property
    def density(self):
        return len(self.sources) * (1 if self.directed else 2) / self.count / self.n**2


def by_row_sums(matrix):
    sums = matrix.sum(axis=1, keepdims=True)
    return matrix / np.where(sums > 0, sums, 1)


def deltacon(adjacency):
    strengths = adjacency.sum(axis=1)
    epsilon = 1 / (1 + strengths.max())
    adjacency *= -epsilon
    np.fill_diagonal(adjacency, 1 + epsilon**2 * strengths)
    affinity = np.linalg.inv(adjacency)
    return np.sqrt(affinity.clip(min=0, out=affinity), out=affinity)


def grouped_deltacon(adjacency, members):
    """Undirected only: by conjugate gradients if the matrix is sparse."""
    strengths = adjacency.sum(axis=1)
    epsilon = 1 / (1 + strengths.max())
    if isinstance(adjacency, np.ndarray):
        return np.sqrt(np.abs(np.linalg.solve(np.diag(1 + epsilon**2 * strengths) - epsilon * adjacency, members)))
    from scipy.sparse import diags_array
    from scipy.sparse.linalg import LinearOperator, cg

    system = (diags_array(1 + epsilon**2 * strengths) - epsilon * adjacency).tocsr()
    flat = LinearOperator((members.size,) * 2, lambda x: (system @ x.reshape(members.shape)).ravel(), dtype=float)
    return np.sqrt(np.abs(cg(flat, members.ravel(), rtol=1e-10)[0])).reshape(members.shape)


def simrank(adjacency):
    back, similarity = by_row_sums(adjacency.T), np.identity(len(adjacency))
    for _ in range(5):
        similarity = back @ similarity @ back.T
        similarity *= 0.8
        np.fill_diagonal(similarity, 1)
    return similarity


def pagerank(step):
    visits = np.linalg.solve(np.identity(len(step)) - 0.85 * step.T, np.ones(len(step)))
    return visits / visits.sum()


def gsim_one_way(adjacency):
    step = by_row_sums(adjacency)
    reach = np.linalg.inv(np.identity(len(step)) - 0.8 * step)
    reach *= np.sqrt(pagerank(step))[:, None]
    return reach.T @ reach


def pagesim(adjacency):
    """For graphs with no loop. Paths of up to three steps are the walks less those that come back."""
    walk = by_row_sums(adjacency)
    one = 0.8 * walk
    two = one @ one
    sent = one + two + (two @ one - one * (two.diagonal()[:, None] + two.diagonal() - one * one.T)).clip(min=0)
    np.fill_diagonal(sent, 1)
    received, similarity = (sent.T * pagerank(walk)).astype(np.float32, order="C") + 1e-18, np.zeros_like(sent)
    for node, own in enumerate(received):
        least = np.minimum(received[node:], own)
        ratios = np.maximum(received[node:], own)
        similarity[node, node:] = similarity[node:, node] = np.vecdot(least, np.divide(least, ratios, out=ratios))
    return similarity


def refex_candidates(adjacency):
    """Undirected only. Feature 3 + 2k is the neighbours' sum of feature k, and the next is their mean."""
    linked, strengths = (adjacency > 0).astype(float), adjacency.sum(axis=1)
    inside = strengths + ((linked @ adjacency) * linked).sum(axis=1) / 2
    rounds = [np.column_stack([strengths, inside, (strengths + linked @ strengths - 2 * inside).clip(min=0)])]
    for _ in range(2):
        sums = linked @ rounds[-1]
        rounds.append(np.dstack([sums, sums / linked.sum(axis=1).clip(min=1)[:, None]]).reshape(len(sums), -1))
    return np.hstack(rounds)


def refex(edges):
    """Every graph's pruned and scaled features, and a sample of their rows."""
    stack = np.array([refex_candidates(adjacency) for adjacency in edges.adjacencies()])
    sample = np.random.default_rng(0).choice(stack[stack[:, :, 0] > 0], 8192)
    tops = np.quantile(sample, 1 - 0.5 ** np.arange(1, 14), axis=0, method="lower")
    bins, kept = (sample[:, None] > tops * (1 + 1e-9)).sum(axis=1).T, [0, 1, 2]
    for feature in range(3, 21):
        if (feature - 3) // 2 in kept and (abs(bins[kept] - bins[feature]).max(axis=1) >= 1 + (feature >= 9)).all():
            kept.append(feature)
    means = sample[:, kept].mean(axis=0)
    return stack[:, :, kept] / means, sample[:, kept] / means


def rolx(edges):
    from sklearn.decomposition import non_negative_factorization

    stack, sample = refex(edges)
    basis = non_negative_factorization(sample, n_components=2, init="nndsvda", random_state=0)[0].T @ sample
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    rows = stack.reshape(-1, stack.shape[2])
    roles = non_negative_factorization(rows, H=basis, n_components=2, update_H=False)[0]
    return np.column_stack([roles, rows[:, 0] == 0]).reshape(edges.count, -1, 3)  # an axis for isolated nodes


def walk_pmi(adjacency):
    step = by_row_sums(adjacency)
    power, visits = step, step.copy()
    for hops in range(2, 6):
        power = power @ step
        visits += (6 - hops) / 5 * power
    visits *= adjacency.sum(axis=1, keepdims=True)
    visits = visits + visits.T
    sums = visits.sum(axis=1)
    sums[sums == 0] = 1
    return np.log1p(visits * visits.sum() / np.outer(sums, sums))


def resistance(adjacency):
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    components = connected_components(csr_array(adjacency), directed=False)[1]
    together = components[:, None] == components
    inverse = np.linalg.inv(np.diag(adjacency.sum(axis=1)) - adjacency + together)
    between = inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse
    return np.where(together, between / (between + 1), 1)


def laplacian(adjacency):
    strengths = adjacency.sum(axis=1)
    scales = np.where(strengths > 0, strengths, np.inf) ** -0.5
    return np.diag((strengths > 0) * 1.0) - scales[:, None] * adjacency * scales


def heat_kernel(adjacency):
    values, vectors = np.linalg.eigh(laplacian(adjacency))
    vectors *= np.exp(-values / 2)
    return vectors @ vectors.T


def spectrum(adjacency):
    return np.linalg.eigvalsh(laplacian(adjacency))


def heat_trace(adjacency):
    return np.exp(-np.outer(np.logspace(-2, 2, 256), spectrum(adjacency))).sum(axis=1)


def gram_gaps(rows):
    """Squared distances between rows, from one symmetric product."""
    products = rows @ rows.T
    if not isinstance(products, np.ndarray):
        products = products.toarray()
    lengths = products.diagonal().copy()
    products *= -2
    products += lengths
    products += lengths[:, None]
    return products.clip(min=0, out=products)


def compare(stack, comparison):
    if comparison == "euclidean":
        totals = np.zeros((len(stack), len(stack)))
        for node in range(stack.shape[1]):
            totals += np.sqrt(gram_gaps(stack[:, node].copy()))
        return totals
    if comparison == "cosine":
        for matrix in stack:
            lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
            matrix /= np.where(lengths > 0, lengths, 1)[:, None]
        return gram_gaps(stack.reshape(len(stack), -1)) / 2
    return np.sqrt(gram_gaps(stack.reshape(len(stack), -1)))


def adjacency_gaps(edges, squared):
    """Σ |A1 − A2| or Σ (A1 − A2)², by the quickest of the usual ways."""
    both_cells = 1 if edges.directed else 2
    by_product = squared or edges.weights is None
    if by_product and edges.density > 0.01:
        stack = edges.embedded(np.asarray, np.float32 if edges.weights is None else np.float64)
        return gram_gaps(stack.reshape(edges.count, -1))
    if by_product:
        return both_cells * gram_gaps(edges.as_sparse_rows())
    if edges.density < 0.15:
        from sklearn.metrics.pairwise import manhattan_distances

        return both_cells * manhattan_distances(edges.as_sparse_rows())
    from scipy.spatial.distance import pdist, squareform

    rows = edges.as_sparse_rows().toarray()
    return both_cells * squareform(pdist(np.ascontiguousarray(rows[:, rows.any(axis=0)]), "cityblock"))


def strength_gaps(edges):
    from scipy.spatial.distance import pdist, squareform

    strengths = np.array([[np.bincount(end, weights, edges.n) for end in ends] for *ends, weights in edges], float)
    if not edges.directed:
        strengths += strengths[:, ::-1].copy()
    return squareform(sum(pdist(node) for node in strengths.transpose(2, 0, 1).copy()))


def distances(spec, edges):
    name, n = spec.partition(":")[0], edges.n
    if name in ("ged", "hamming"):
        return adjacency_gaps(edges, squared=False) / (n * (n - 1) if name == "hamming" else 1)
    if name == "frobenius":
        return np.sqrt(adjacency_gaps(edges, squared=True))
    if name == "jaccard":
        totals = np.diff(edges.starts) if edges.weights is None else np.add.reduceat(edges.weights, edges.starts[:-1])
        gaps = adjacency_gaps(edges, squared=False) / (1 if edges.directed else 2)
        return 2 * gaps / (totals[:, None] + totals + gaps)
    if name == "sfe":
        return strength_gaps(edges)
    if name in ("refex", "rolx"):
        return compare(refex(edges)[0], "euclidean") if name == "refex" else compare(rolx(edges), "cosine")
    if "groups=" in spec:
        from xxhash import xxh64_intdigest

        groups = int(spec.partition("=")[2])
        members = np.identity(groups)[[xxh64_intdigest(b"%d" % node) % groups for node in range(n)]]
        return compare(np.array([grouped_deltacon(each, members) for each in edges.adjacencies()]), "frobenius")
    if name == "correlation":
        cells = ~np.identity(n, bool) if edges.directed else np.tri(n, k=-1, dtype=bool)
        return 1 - np.corrcoef(edges.embedded(lambda adjacency: adjacency[cells]))
    embed, comparison = {
        "deltacon": (deltacon, "frobenius"),
        "simrank": (simrank, "cosine"),
        "gsim": ((lambda a: (gsim_one_way(a) + gsim_one_way(a.T)) / 2) if edges.directed else gsim_one_way, "cosine"),
        "pagesim": (pagesim, "cosine"),
        "walk-pmi": (walk_pmi, "cosine"),
        "resistance": (resistance, "frobenius"),
        "diffusion": (heat_kernel, "frobenius"),
        "spectral": (spectrum, "frobenius"),
        "netlsd": (heat_trace, "frobenius"),
    }[name]
    return compare(edges.embedded(embed), "euclidean" if spec.endswith("euclidean") else comparison)


def main(spec, path, out, *flags):
    import pyarrow as pa
    import pyarrow.parquet as pq

    matrix = distances(spec, Edges.read(path, "--directed" in flags))
    first, second = np.triu_indices(len(matrix), 1)
    pq.write_table(pa.table({"graph_a": first, "graph_b": second, "distance": matrix[first, second]}), out)


if __name__ == "__main__":
    main(*sys.argv[1:])
