"""Each kernel against its formula in float64."""

import numpy as np
import pytest

from graphdist.compare.comparators import COMPARATORS
from graphdist.compare.l1 import l1_totals
from graphdist.compare.nearest import Nearest
from graphdist.compare.row_norms import row_norm_totals
from graphdist.compare.screen import nearest_totals
from graphdist.compare.squared import squared_totals
from graphdist.compare.tile import DenseStack, PairList, SparseStack, Tile
from graphdist.graphs.graph import edge_keys

TILES = [Tile(53), Tile(50, 3), Tile(1, 52)]


def stacked(vectors):
    halves = np.array_split(vectors, 2, axis=1)
    return [DenseStack([np.trim_zeros(row, "b") for row in half], half.shape[1]) for half in halves]


def expected(vectors, tile, norm):
    wide = vectors.astype(np.float64)
    return np.array([norm(wide[tile.second] - row) for row in wide[tile.first]])


def assert_pairs(totals, truth, tile, rtol=0.0, atol=0.0):
    wanted = np.ones(tile.shape, bool) if tile.columns else ~np.tri(tile.rows, dtype=bool)
    np.testing.assert_allclose(totals[wanted], truth[wanted], rtol=rtol, atol=atol)


def squares(rows):
    return (rows**2).sum(axis=1)


def sizes(rows):
    return np.abs(rows).sum(axis=1)


def hard_cases(rng, length=20_000):
    noise = rng.normal(size=(53, length))
    centres = rng.normal(size=(4, length))
    return {
        "independent": noise,
        "near-equal": centres[0] + 1e-4 * noise,
        "tight clusters": centres[np.arange(53) % 4] + 1e-3 * noise,
        "drift": np.cumsum(noise, axis=0),
        "sizes far apart": noise * np.logspace(-6, 6, 53)[:, None],
        "one value each": np.ones(length) * rng.uniform(0.1, 1, (53, 1)),
        "two values": np.where(noise > 0, 0.1, 0.7) * (centres[np.arange(53) % 2] > 0),
        "huge": noise * 1e25,
        "tiny": noise * 1e-25,
    }


@pytest.mark.parametrize("tile", TILES)
def test_squared_distances_keep_their_digits(tile):
    for vectors in hard_cases(np.random.default_rng(0)).values():
        vectors = vectors.astype(np.float32)
        totals = squared_totals(stacked(vectors), tile, np.arange(53))
        assert_pairs(totals, expected(vectors, tile, squares), tile, rtol=2e-5)


@pytest.mark.parametrize("tile", TILES)
def test_l1_is_close_for_floats_and_exact_for_whole_numbers(tile):
    rng = np.random.default_rng(1)
    for vectors in hard_cases(rng, 4500).values():
        vectors = vectors.astype(np.float32)
        assert_pairs(l1_totals(stacked(vectors), tile), expected(vectors, tile, sizes), tile, rtol=1e-5)
    for largest in (1000, 2**24):
        whole = rng.integers(-largest, largest, (53, 4500)).astype(np.float32)
        assert_pairs(l1_totals(stacked(whole), tile), expected(whole, tile, sizes), tile)


@pytest.mark.parametrize("tile", [Tile(140), Tile(135, 5)])
@pytest.mark.parametrize("width", [1, 2, 8, 9, 64])
def test_row_norms(tile, width):
    vectors = np.random.default_rng(2).normal(size=(140, 14 * width)).astype(np.float32)
    truth = expected(vectors, tile, lambda rows: np.linalg.norm(rows.reshape(len(rows), 14, width), axis=2).sum(axis=1))
    assert_pairs(row_norm_totals(stacked(vectors), tile, width), truth, tile, rtol=1e-10)


@pytest.mark.parametrize("tile", TILES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("fill", [0.001, 0.05, 0.6])
def test_sparse_rows_by_bits_lists_and_dense_columns(tile, weighted, fill):
    rng = np.random.default_rng(3)
    popularity = np.where(rng.random((30, 90)) < fill, 0.9, fill)
    cells = (rng.random((53, 30, 90)) < popularity) * (rng.integers(-9, 9, (53, 30, 90)) if weighted else 1)
    cells[7] = 0
    cells = cells.astype(np.float32)
    keys = [edge_keys(100 + np.nonzero(cell)[0], np.nonzero(cell)[1], wide=k == 3) for k, cell in enumerate(cells)]
    values = [cell[cell != 0] if weighted else np.empty(0, np.float32) for cell in cells]
    for row in keys:
        row.flags.writeable = False
    for name, norm in (("l1", sizes), ("frobenius", squares)):
        totals = COMPARATORS[name].totals([], [SparseStack(keys, values, 100, 30, 90)], tile, np.arange(53), 90)
        assert_pairs(totals, expected(cells.reshape(53, -1), tile, norm), tile)


def test_nearest_breaks_ties_by_number_whatever_the_order_of_offers():
    rng = np.random.default_rng(4)
    offers, numbers = rng.integers(0, 4, (6, 30)).astype(float), rng.permutation(30).astype(np.int32)
    nearest = Nearest(6, 5)
    nearest.offer_matrix(offers[:, :20], numbers[:20])
    nearest.offer_matrix(np.asfortranarray(offers[:, 20:]), numbers[20:])
    assert nearest.neighbors.tolist() == [numbers[np.lexsort((numbers, row))[:5]].tolist() for row in offers]


@pytest.mark.parametrize("tile", [Tile(300), Tile(270, 330)])
def test_screening_keeps_each_graphs_nearest_or_gives_up(tile):
    rng, screened = np.random.default_rng(5), []
    noise, centres = rng.normal(size=(tile.graphs, 64)), rng.normal(size=(100, 64))
    cases = {
        "independent": noise,
        "small tight groups": centres[np.arange(tile.graphs) % 100] + 1e-5 * noise,
        "two tight groups": centres[np.arange(tile.graphs) % 2] + 1e-5 * noise,
        "drift": np.cumsum(noise, axis=0),
        "one outlier": noise * np.where(np.arange(tile.graphs) == 7, 1e4, 1)[:, None],
        "huge": noise * 1e25,
        "tiny": noise * 1e-25,
    }
    for name, vectors in cases.items():
        vectors = vectors.astype(np.float32)
        if (listed := nearest_totals(stacked(vectors), tile, 2)) is None:
            continue
        screened.append(name)
        truth, found = np.full((2, tile.graphs, tile.graphs), np.inf)
        truth[tile.first, tile.second] = expected(vectors, tile, squares)
        np.fill_diagonal(truth, np.inf)
        found[listed[0].first, listed[0].second] = listed[1]
        smallest = [np.sort(np.minimum(totals, totals.T))[:, :2] for totals in (found, truth)]
        rounding = 2e-7 * np.median(np.linalg.norm(vectors, axis=1))
        np.testing.assert_allclose(*np.sqrt(smallest), rtol=1e-5, atol=rounding, err_msg=name)
    assert {"independent", "small tight groups", "one outlier"} <= set(screened) and "two tight groups" not in screened


@pytest.mark.parametrize("width", [1, 2, 3])
def test_row_norms_of_listed_pairs(width):
    second, first = np.int32(np.tril_indices(53, -1))
    for vectors in hard_cases(np.random.default_rng(6), 2400).values():
        vectors = vectors.astype(np.float32)
        totals = COMPARATORS["euclidean"].totals(stacked(vectors), [], PairList(53, first, second), None, width)
        differences = (np.float64(vectors[first]) - vectors[second]).reshape(len(first), -1, width)
        np.testing.assert_allclose(totals, np.linalg.norm(differences, axis=2).sum(axis=1), rtol=5e-6)
