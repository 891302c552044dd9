"""Direction, duplicates and weights."""

import numpy as np
import pytest
from scipy.stats import rankdata

from graphdist.errors import InputError
from graphdist.graphs.graph import edge_keys
from graphdist.readers.edges import Direction
from graphdist.readers.options import ReadOptions
from graphdist.readers.rules.merging import merge_rows
from tests.support.reading import collect, read, read_text, write

HEADER = "source,target,weight\n"
SIGNED = {("a", "b"): 4.0, ("a", "c"): -9.0, ("b", "c"): 0.5, ("c", "d"): -0.5, ("d", "d"): 2.0}
WEIGHTS = np.array(list(SIGNED.values()))


@pytest.mark.parametrize(
    ("rows", "options", "edges"),
    [
        ("a,b,2\nb,a,2\nc,b,1\nb,c,1\nc,c,3\n", {}, {("a", "b"): 2, ("b", "c"): 1, ("c", "c"): 3}),
        ("a,b,2\na,b,2\nc,b,0\n", {}, {("a", "b"): 2}),
        ("a,b,2\nb,a,2\nb,c,1\n", {"directed": False}, {("a", "b"): 2, ("b", "c"): 1}),
        ("a,b,2\nb,a,3\n", {"directed": True}, {("a", "b"): 2, ("b", "a"): 3}),
        ("a,b,2\nb,a,3\na,b,7\n", {"directed": False, "duplicates": "sum"}, {("a", "b"): 12}),
        ("a,b,2\nb,a,3\na,b,7\n", {"directed": False, "duplicates": "mean"}, {("a", "b"): 4}),
        ("a,b,2\na,b,7\n", {"duplicates": "max"}, {("a", "b"): 7}),
        ("a,b,2\na,b,-2\n", {"duplicates": "sum"}, {}),
    ],
)
def test_repeated_pairs(tmp_path, rows, options, edges):
    assert read_text(tmp_path, HEADER + rows, **options) == edges


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b,1\nb,a,1\nb,c,1\n", "a→b in both directions but b→c in one.*--directed or --undirected"),
        ("a,b,1\nb,a,2\n", "another weight than its reverse.*--directed or --undirected"),
        ("a,b,1\na,b,2\n", r"g\.csv: the pair a, b is repeated with the weights 1 and 2.*--duplicates"),
    ],
)
def test_doubtful_pairs(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, HEADER + rows)


def test_a_sum_does_not_depend_on_the_order_of_rows(tmp_path):
    files = {f"g{k}.csv": HEADER + "".join(f"a,b,{w}\n" for w in np.roll([0.1, 0.2, 0.3, 1e8], k)) for k in range(4)}
    assert len(set(collect(write(tmp_path, files), duplicates="sum").graphs["digest"].to_pylist())) == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"weights": "binary"}, np.sign(WEIGHTS)),
        ({"weights": "log"}, np.sign(WEIGHTS) * np.log(1 + abs(WEIGHTS))),
        ({"weights": "rank"}, np.sign(WEIGHTS) * rankdata(abs(WEIGHTS)) / 5),
        ({"weights": "normalize"}, WEIGHTS / 16),
        ({"negative": "abs"}, abs(WEIGHTS)),
        ({"negative": "drop", "weights": "rank"}, [1, 0, 1 / 3, 0, 2 / 3]),
        ({"threshold": 2}, [4, -9, 0, 0, 2]),
        ({"density": 1 / 3}, [4, -9, 0, 0, 0]),
        ({"density": 1 / 2}, WEIGHTS),
        ({"self_loops": "drop"}, [4, -9, 0.5, -0.5, 0]),
    ],
)
def test_weight_options(tmp_path, options, expected):
    edges = read_text(tmp_path, HEADER + "".join(f"{a},{b},{w}\n" for (a, b), w in SIGNED.items()), **options)
    assert edges == pytest.approx({pair: weight for pair, weight in zip(SIGNED, expected, strict=True) if weight})


@pytest.mark.parametrize("listed", ["c\nb a\nz\n", "id,name\nc,C\nb a,B\nz,Z\n", "# all\nnode\nz\nc\nb a\n"])
def test_the_node_set(tmp_path, listed):
    write(tmp_path, {"g.csv": "source,target\nb a,c\n", "nodes.txt": listed})
    assert collect(tmp_path, nodes=str(tmp_path / "nodes.txt")).nodes == ["b a", "c", "z"]
    with pytest.raises(InputError, match=r"node y is not in .*nodes\.txt"):
        read(write(tmp_path, {"h.csv": "source,target\nc,y\n"}), nodes=str(tmp_path / "nodes.txt"))


@pytest.mark.parametrize("repeats", [0, 3])
def test_a_full_matrix_in_any_order_keeps_each_weight_on_its_pair(repeats):
    random = np.random.default_rng(0)
    cells = np.r_[random.permutation(81), random.choice(81, repeats)]
    weights, expected = random.random(len(cells)), np.zeros(81)
    np.add.at(expected, cells, weights)
    keys = edge_keys(*np.divmod(cells, 9), wide=False)
    graph, found = merge_rows(keys, weights, Direction.LISTED, True, range(9), ReadOptions(duplicates="sum"))
    assert found == repeats and (np.diff(graph.keys.astype(int)) > 0).all()
    np.testing.assert_allclose(graph.dense().ravel(), expected)
