"""MATLAB files, flattened matrices, time series and two-mode tables."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose
from scipy.spatial.distance import squareform

from graphdist import pairwise_distances
from graphdist.errors import InputError, TooLargeError
from tests.support.reading import collect, read, write

NAMES = ["insula", "cuneus", "amygdala", "putamen"]
FIRST = np.array([[0, 1.5, 0, 2], [1.5, 0, 3, 0], [0, 3, 0, -0.25], [2, 0, -0.25, 0]])
SECOND = FIRST[::-1, ::-1] * 2


def edges(matrix, names="0123"):
    return {tuple(sorted([names[a], names[b]])): matrix[a, b] for a, b in np.argwhere(matrix)}


def cell(*members):
    cells = np.empty(len(members), object)
    cells[:] = list(members)
    return cells


def save_7_3(path, variables):
    """Write the layout of MATLAB's -v7.3: transposed arrays, cells as references, structs as groups."""

    def put(group, name, value):
        if isinstance(value, dict):
            node, kind = group.create_group(name), "struct"
            for field, member in value.items():
                put(node, field, member)
        elif scipy.sparse.issparse(value):
            node, kind, columns = group.create_group(name), "double", value.tocsc()
            node.update(data=columns.data, ir=columns.indices.astype("u8"), jc=columns.indptr.astype("u8"))
            node.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif isinstance(value, str):
            node, kind = (
                group.create_dataset(name, data=np.frombuffer(value.encode("utf-16-le"), "u2")[:, None]),
                "char",
            )
        elif value.dtype == object:
            references = [[put(file["#refs#"], f"{name}{k}", member).ref] for k, member in enumerate(value)]
            node, kind = group.create_dataset(name, data=references, dtype=h5py.ref_dtype), "cell"
        else:
            node, kind = group.create_dataset(name, data=value.T), "double"
        node.attrs["MATLAB_class"] = np.bytes_(kind)
        return node

    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("#refs#")
        for name, value in variables.items():
            put(file, name, value)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.fixture(params=["5", "7", "7.3"])
def save(request):
    if request.param == "7.3":
        return save_7_3
    return lambda path, variables: scipy.io.savemat(path, variables, do_compression=request.param == "7")


@pytest.mark.parametrize("members", [np.stack([FIRST, SECOND], 2), cell(FIRST, scipy.sparse.csc_array(SECOND))])
def test_matlab_stacks_and_cells(tmp_path, save, members):
    save(tmp_path / "s.mat", {"study": {"FC": members, "note": "pilot"}, "subject_names": cell(*"abcd")})
    assert read(tmp_path) == {"0": edges(FIRST), "1": edges(SECOND)}
    assert "variable study.FC" in collect(tmp_path).reading[0]


def test_a_matlab_matrix_keeps_its_direction(tmp_path, save):
    save(tmp_path / "g.mat", {"A": np.array([[0, 1.0, 0], [0, 0, 2], [3, 0, 0]])})
    assert read(tmp_path)["g"] == {("0", "1"): 1, ("1", "2"): 2, ("2", "0"): 3}


def test_an_array_of_structs(tmp_path):
    scipy.io.savemat(tmp_path / "s.mat", {"s": np.array([(FIRST, 31), (SECOND, 40)], [("fc", "O"), ("age", "O")])})
    assert read(tmp_path) == {"0": edges(FIRST), "1": edges(SECOND)}


def test_a_mask_beside_a_struct_is_not_taken_for_the_graph(tmp_path, save):
    save(tmp_path / "g.mat", {"mask": 1 - np.eye(4), "result": {"fc": FIRST}})
    with pytest.raises(InputError, match=r"mask, result\.fc; choose one"):
        read(tmp_path)
    assert read(tmp_path, columns="weight=fc") == {"g": edges(FIRST)}


def test_matlab_regions_are_matched_by_name(tmp_path, save):
    save(tmp_path / "a.mat", {"W": FIRST, "Names": cell(*NAMES)})
    save(tmp_path / "b.mat", {"W": FIRST[::-1, ::-1], "Names": cell(*NAMES[::-1])})
    assert read(tmp_path) == {"a": edges(FIRST, NAMES), "b": edges(FIRST, NAMES)}
    assert read(tmp_path, header=False)["a"] == edges(FIRST)


def test_the_conn_toolbox_has_more_columns_than_rows(tmp_path, save):
    z = np.column_stack([np.ones(4), (FIRST + np.diag([np.nan] * 4))[:, ::-1]])
    save(tmp_path / "g.mat", {"Z": z, "names": cell(*NAMES), "names2": cell("Grey Matter", *NAMES[::-1])})
    assert read(tmp_path) == {"g": edges(FIRST, NAMES)}


def test_dsi_studio(tmp_path):
    names = np.frombuffer("".join(f"{name}\n" for name in NAMES).encode(), np.uint8)[None]
    scipy.io.savemat(tmp_path / "a.mat", {"connectivity": FIRST, "name": names}, format="4")
    rows = [["data", "data", *"7777"], ["data", "data", *NAMES], *(["7", NAMES[k], *FIRST[k]] for k in range(4))]
    write(tmp_path, {"b.txt": "".join("".join(f"{field}\t" for field in row) + "\n" for row in rows)})
    assert read(tmp_path) == {"a": edges(FIRST, NAMES), "b": edges(FIRST, NAMES)}


def test_a_large_sparse_logical_matrix_is_within_the_limits(tmp_path):
    ring = scipy.sparse.eye_array(100_000, k=1, dtype=bool)
    scipy.io.savemat(tmp_path / "g.mat", {"A": (ring + ring.T).tocsc()}, do_compression=True)
    assert collect(tmp_path).graphs["edges"].to_pylist() == [99_999]


def test_what_a_struct_expands_to_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr("graphdist.readers.limits.FREE_EXPANSION_BYTES", 1 << 20)
    scipy.io.savemat(tmp_path / "old.mat", {"s": {"A": np.zeros((600, 600))}}, do_compression=True)
    save_7_3(tmp_path / "new.mat", {})
    with h5py.File(tmp_path / "new.mat", "r+") as file:
        file.create_dataset("s/A", (600, 600), "f8", compression="gzip")
    for name in ("old.mat", "new.mat"):
        with pytest.raises(TooLargeError, match="expands"):
            read(tmp_path / name)


def correlations(n, graphs=3):
    random = np.random.default_rng(n)
    series = random.normal(size=(graphs, 60, 3)) @ random.normal(size=(3, n)) + random.normal(size=(graphs, 60, n))
    return series, np.array([np.corrcoef(each.T) for each in series])


@pytest.mark.parametrize("n", [9, 35, 50])
@pytest.mark.parametrize(
    "flatten",
    [
        np.ravel,
        lambda matrix: squareform(matrix, checks=False),
        lambda matrix: matrix[np.tril_indices(len(matrix), -1)],
        lambda matrix: matrix[np.triu_indices(len(matrix))],
        lambda matrix: (matrix - (1 - 0.5**0.5) * np.eye(len(matrix)))[np.tril_indices(len(matrix))],
    ],
    ids=["whole", "scipy", "nilearn without the diagonal", "upper with the diagonal", "nilearn"],
)
def test_flattened_matrices(tmp_path, n, flatten):
    _, matrices = correlations(n)
    vectors, expected = np.array([flatten(matrix) for matrix in matrices]), pairwise_distances(matrices, "sfe")
    np.save(tmp_path / "v.npy", vectors)
    pd.DataFrame(vectors, ["x", "y", "z"]).to_csv(tmp_path / "v.csv")
    np.savetxt(tmp_path / "v.txt", vectors)
    (tmp_path / "each").mkdir()
    for number, vector in enumerate(vectors):
        np.savetxt(tmp_path / "each" / f"{number}.txt", vector[None] if number else vector)
    for graphs in (vectors, list(vectors), *(tmp_path / name for name in ("v.npy", "v.csv", "v.txt", "each"))):
        assert_allclose(pairwise_distances(graphs, "sfe", format="vectors"), expected, rtol=1e-5)
    assert collect(tmp_path / "v.csv", format="vectors").graphs["graph"].to_pylist() == ["x", "y", "z"]
    with pytest.raises(InputError, match="--format vectors"):
        read(tmp_path / "v.npy")


@pytest.mark.parametrize(
    "saved",
    [
        lambda path, series: np.savetxt(path.with_suffix(".1D"), series, delimiter="\t", header="2001\t2002"),
        lambda path, series: np.save(path, series),
        lambda path, series: scipy.io.savemat(path.with_suffix(".mat"), {"ROISignals": series, "TR": 2}),
        lambda path, series: pd.DataFrame(series).to_csv(path.with_suffix(".csv")),
        lambda path, series: (
            pd.DataFrame(series).add_prefix("r ").to_csv(path.with_suffix(".tsv"), sep="\t", index=False)
        ),
    ],
)
def test_time_series_are_correlated(tmp_path, saved):
    series, matrices = correlations(7)
    for number, each in enumerate(series):
        saved(tmp_path / f"s{number}", each)
    expected = np.abs(matrices[:, None] - matrices).sum(axis=(2, 3))
    for graphs in (tmp_path, series, list(series), list(map(pd.DataFrame, series))):
        assert_allclose(pairwise_distances(graphs, "ged", format="timeseries"), expected, rtol=1e-5)


def test_a_region_with_no_signal_is_missing():
    series, matrices = correlations(7)
    series[1, :, 6] = 0.1
    with pytest.raises(InputError, match=r"graph 1: node 6 .*drop-nodes"):
        pairwise_distances(series, "ged", format="timeseries")
    found = pairwise_distances(series, "ged", format="timeseries", missing="drop-nodes")
    assert_allclose(found, pairwise_distances(matrices[:, :6, :6], "ged"), rtol=1e-5)


def test_two_mode_matrices(tmp_path):
    table = np.array([[0, 2, 0, 0, 0], [1, 0, 0, 0, 3]])
    np.save(tmp_path / "a.npy", table)
    np.savetxt(tmp_path / "b.txt", table)
    expected = {("left:0", "right:1"): 2, ("left:1", "right:0"): 1, ("left:1", "right:4"): 3}
    assert read(tmp_path, bipartite=True) == {"a": expected, "b": expected}
    np.save(tmp_path / "c.npy", table.T)
    with pytest.raises(InputError, match="by position"):
        read(tmp_path, bipartite=True)
