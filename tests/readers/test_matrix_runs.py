"""Matrix files that are read as one stack give what each gives alone."""

import numpy as np
import pytest
from scipy.io import savemat

from graphdist.errors import InputError
from tests.support.reading import collect, read

SAVERS = {
    "npy": np.save,
    "txt": np.savetxt,
    "mat": lambda path, matrix: savemat(path, {"fc": matrix}),
}


def correlations(count, n=30):
    random = np.random.default_rng(0)
    return [np.corrcoef(random.normal(size=(n, 50))) for _ in range(count)]


def saved(folder, matrices, extension="npy"):
    paths = [folder / f"g{number}.{extension}" for number in range(len(matrices))]
    for path, matrix in zip(paths, matrices, strict=True):
        SAVERS[extension](path, matrix)
    return paths


@pytest.mark.parametrize("extension", SAVERS)
@pytest.mark.parametrize("odd", ["none", "sparse", "empty", "rounded", "float32"])
def test_files_together_are_the_files_alone(tmp_path, extension, odd):
    matrices = correlations(5)
    matrices[2] = {
        "none": matrices[2],
        "sparse": np.where(matrices[2] > 0.2, matrices[2], 0),
        "empty": np.zeros((30, 30)),
        "rounded": matrices[2] * (1 + 1e-7 * np.tri(30)),
        "float32": matrices[2].astype(np.float32),
    }[odd]
    paths = saved(tmp_path, matrices, extension)
    assert read(tmp_path) == {name: edges for path in paths for name, edges in read(path).items()}
    assert collect(tmp_path).graphs["digest"].to_pylist() == [
        collect(path).graphs["digest"][0].as_py() for path in paths
    ]


def test_an_error_names_its_own_file(tmp_path):
    matrices = correlations(5)
    matrices[3][1, 2] = np.nan
    saved(tmp_path, matrices)
    with pytest.raises(InputError, match=r"g3\.npy: node"):
        read(tmp_path)


def test_two_atlases_of_one_size_are_still_told_apart(tmp_path):
    for number, matrix in enumerate(correlations(4)):
        np.save(tmp_path / f"sub-{number}_atlas-{'aab'[min(number, 2)]}.npy", matrix)
    with pytest.raises(InputError, match=r"atlas a and .* of b"):
        read(tmp_path)


def test_a_mapped_stack_is_the_stack(tmp_path, monkeypatch):
    np.save(tmp_path / "stack.npy", correlations(4))
    expected = read(tmp_path)
    monkeypatch.setattr("graphdist.engines.local_scan._MAPPED_BYTES", 1000)
    assert read(tmp_path) == expected and len(expected) == 4
