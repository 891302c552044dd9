import csv
import io

import numpy as np
import pandas as pd
import pytest
import scipy.io

from graphdist.errors import InputError, TooLargeError
from graphdist.readers.text.number_grid import number_grid
from tests.support.reading import collect, read, read_text, write

MATRIX = np.array([[0, 1.5, 0, 2], [1.5, 0, 3, 0], [0, 3, 0, -0.25], [2, 0, -0.25, 0]])
EDGES = {("0", "1"): 1.5, ("0", "3"): 2, ("1", "2"): 3, ("2", "3"): -0.25}
NAMED = {("a", "b"): 1.5, ("a", "d"): 2, ("b", "c"): 3, ("c", "d"): -0.25}
FRAME = pd.DataFrame(MATRIX, list("abcd"), list("abcd"))


def saved(folder, **matrices):
    for name, matrix in matrices.items():
        np.savetxt(folder / f"{name}.csv", matrix, delimiter=",")
    return folder


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        (FRAME.to_csv(), NAMED),
        (FRAME.to_csv(index=False), NAMED),
        (FRAME.to_csv(header=False), NAMED),
        (FRAME.to_csv(index_label="region", sep=";", decimal=","), NAMED),
        (FRAME.to_csv(index_label=False, sep=" "), NAMED),
        (FRAME.reset_index(drop=True).to_csv(), NAMED),
        (FRAME.iloc[[2, 0, 3, 1]].to_csv(), NAMED),
        ("Subject 1\n\n" + FRAME.to_string(), NAMED),
        (FRAME.where(np.tri(4, dtype=bool)).to_csv(), NAMED),
        (pd.DataFrame(MATRIX).to_csv(), EDGES),
        (pd.DataFrame(MATRIX).to_csv(index=False), EDGES),
        (pd.DataFrame(MATRIX).add_prefix("X").to_csv(), EDGES),
        (FRAME.to_csv(header=False, index=False).replace("\n", ",\r\n"), EDGES),
        (FRAME.to_csv(header=False, index=False).strip(), EDGES),
        (FRAME.mask(np.eye(4, dtype=bool)).to_csv(header=False, index=False), EDGES),
        ("0 1 2\n1 0 3\n2 3 0\n", {("0", "1"): 1, ("0", "2"): 2, ("1", "2"): 3}),
        (",u,v\nu,0,2\nv,2,0\n", {("u", "v"): 2}),
    ],
)
def test_text_matrices(tmp_path, text, edges):
    assert read_text(tmp_path, text) == edges


def test_named_matrices_are_matched_by_name(tmp_path):
    order = ["c", "a", "d", "b"]
    write(tmp_path, {"g.csv": FRAME.to_csv(), "h.csv": FRAME.loc[order, order].to_csv()})
    assert read(tmp_path) == {"g": NAMED, "h": NAMED}


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_asymmetry_by_rounding_is_undirected(tmp_path, kind):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(60, 40)), dtype=kind)
    assert (matrix != matrix.T).any()
    collection = collect(saved(tmp_path, g=matrix))
    assert (collection.directed, collection.graphs["edges"].to_pylist()) == (False, [60 * 59 // 2])


def test_one_triangle_equals_its_symmetric_twin(tmp_path):
    saved(tmp_path, full=MATRIX, lower=np.tril(MATRIX), upper=np.triu(MATRIX))
    assert read(tmp_path / "full.csv", tmp_path / "upper.csv") == {"full": EDGES, "upper": EDGES}
    with pytest.raises(InputError, match=r"upper\.csv fills only its upper triangle and .*--directed or --undirected"):
        read(tmp_path)
    assert read(tmp_path, directed=False) == {"full": EDGES, "lower": EDGES, "upper": EDGES}
    assert read(tmp_path, directed=True)["upper"] == EDGES


def test_beside_an_asymmetric_matrix_a_symmetric_one_goes_both_ways(tmp_path):
    lopsided = MATRIX.copy()
    lopsided[0, 1] = 1.6
    both = EDGES | {pair[::-1]: weight for pair, weight in EDGES.items()}
    assert read(saved(tmp_path, g=MATRIX, h=lopsided)) == {"g": both, "h": both | {("0", "1"): 1.6}}
    assert read(tmp_path, directed=False, duplicates="max")["h"] == EDGES | {("0", "1"): 1.6}


@pytest.mark.parametrize(("value", "loops"), [(1, 0), (np.nan, 0), (np.inf, 0), ([1, 1, 0, 1], 3), (2, 4)])
def test_a_constant_diagonal_is_no_loop(tmp_path, value, loops):
    matrix = MATRIX.copy()
    np.fill_diagonal(matrix, value)
    assert len(read(saved(tmp_path, g=matrix))["g"]) == len(EDGES) + loops


def test_a_missing_node_is_named(tmp_path):
    matrix = MATRIX + np.eye(4)
    matrix[2] = matrix[:, 2] = np.nan
    with pytest.raises(InputError, match=r"g\.csv: node 2 .*--missing drop-nodes"):
        read(saved(tmp_path, g=matrix))
    assert read(tmp_path, missing="zero")["g"] == {("0", "1"): 1.5, ("0", "3"): 2}


def test_matrices_without_names_are_never_padded(tmp_path):
    with pytest.raises(InputError, match=r"odd\.csv has 3 nodes and .* has 4"):
        read(saved(tmp_path, a=MATRIX, b=MATRIX, odd=[[0, 1, 1], [0, 0, 1], [1, 0, 0]]))
    with pytest.raises(InputError, match=r"a\.csv has no node names"):
        read(tmp_path / "a.csv", write(tmp_path, {"named.csv": FRAME.to_csv()}) / "named.csv")


@pytest.mark.parametrize("count", [3, 4])
@pytest.mark.parametrize("axis", [0, 2])
def test_the_graph_axis_is_first_or_last(tmp_path, axis, count):
    np.save(tmp_path / "stack.npy", np.stack([MATRIX * (k + 1) for k in range(count)], axis))
    assert read(tmp_path) == {str(k): {pair: w * (k + 1) for pair, w in EDGES.items()} for k in range(count)}


def test_one_of_several_variables_must_be_chosen(tmp_path):
    scipy.io.savemat(tmp_path / "g.mat", {"fc": MATRIX, "sc": 2 * MATRIX, "age": 31, "name": "x"})
    with pytest.raises(InputError, match="fc, sc; choose one"):
        read(tmp_path)
    assert read(tmp_path, columns="weight=fc") == {"g": EDGES}


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


MARKET = "%%MatrixMarket matrix coordinate real general\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("g.npy", npy(np.array([[{}, {}], [{}, {}]])), "pickled objects"),
        ("g.npy", npy(MATRIX)[:-8], "as a NumPy array"),
        ("g.npy", npy(MATRIX[:3]), "square, and this is 3×4"),
        ("g.npy", npy(MATRIX * 1j), "real numbers"),
        ("g.npy", npy(np.arange(27).reshape(3, 3, 3)), "first or last"),
        ("g.mat", b"MATLAB 7.3 MAT-file\0", "as MATLAB"),
        ("g.mtx", MARKET + "9 9 9999999999\n1 1 1\n", "too short"),
        ("g.mtx", MARKET + "9999999999 9999999999 1\n1 1 1\n", "limit"),
        ("g.csv", FRAME.rename(index={"b": "x"}).to_csv(), "different names"),
        ("g.csv", "0,1,2,3\n1,0,2,2\n2,2,0\n3,2,1,0\n", "row 3: it has 3 values"),
        ("g.csv", "\n".join(",".join(str(abs(i - j)) for j in range(5)) for i in range(5)), "if they are names"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_unsound_matrices(tmp_path, name, content, message):
    with pytest.raises((InputError, TooLargeError), match=f"{name}.*{message}"):
        read(write(tmp_path, {name: content}))


def as_r(frame, **keywords):
    """Write as R's write.table does: quoted names, and no corner above the names of the rows."""
    return frame.to_csv(quoting=csv.QUOTE_NONNUMERIC, **{"sep": " ", "index_label": False} | keywords)


WRITERS = {
    "pandas": lambda frame: frame.to_csv(),
    "pandas, no index": lambda frame: frame.to_csv(index=False),
    "pandas, no header": lambda frame: frame.to_csv(header=False),
    "tabs": lambda frame: frame.to_csv(sep="\t", index_label="region", lineterminator="\r\n"),
    "R": as_r,
    "R, no row names": lambda frame: as_r(frame, index=False),
    "R, write.csv": lambda frame: as_r(frame, sep=",", index_label=""),
    "R, write.csv2": lambda frame: frame.to_csv(sep=";", decimal=","),
}


@pytest.mark.parametrize("n", [4, 12])
@pytest.mark.parametrize("names", ["{}", "r{}", "left {}"])
@pytest.mark.parametrize("writer", WRITERS)
def test_names_around_a_matrix(tmp_path, n, names, writer):
    matrix = np.random.default_rng(n).integers(-9, 9, (n, n)) / 4
    labels = [names.format(node) for node in range(n)]
    expected = {(labels[a], labels[b]): matrix[a, b] for a, b in np.argwhere(matrix)}
    assert read_text(tmp_path, WRITERS[writer](pd.DataFrame(matrix, labels, labels))) == expected


def test_the_default_header_of_pandas_above_three_nodes(tmp_path):
    text = pd.DataFrame([[0, 5, 0], [5, 0, 7], [0, 7, 0]]).to_csv(index=False)
    assert read_text(tmp_path, text) == {("0", "1"): 5, ("1", "2"): 7}
    with pytest.raises(InputError, match="small matrix or a short edge list"):
        read_text(tmp_path, pd.DataFrame([[0, 1, 5], [1, 2, 7], [0, 2, 4]]).to_csv())


@pytest.mark.parametrize(
    "spelling",
    [{}, {"delimiter": ","}, {"fmt": "%12.4f"}, {"delimiter": "\t", "newline": "\t\r\n"}, {"header": "made by a tool"}],
)
def test_wide_matrices_of_plain_numbers(tmp_path, spelling):
    matrix = np.random.default_rng(0).integers(-9, 9, (12, 12)) / 4
    np.savetxt(tmp_path / "g.txt", matrix, **spelling)
    assert read(tmp_path)["g"] == {(str(a), str(b)): matrix[a, b] for a, b in np.argwhere(matrix)}


@pytest.mark.parametrize("text", [b"1,,2\n3,4,\n", b"1,2\n3\n4,5,6\n", b"1,x\n2,3\n", b"1 2,3\n4 5,6\n", b"\n"])
def test_the_quick_parser_takes_only_full_rectangles(text):
    assert number_grid(text, ",") is None
