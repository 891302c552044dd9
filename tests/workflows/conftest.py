import numpy as np
import pytest

from graphdist.cli.main import execute
from tests.support.sequences import sequence
from tests.support.two_groups import edge_table


@pytest.fixture(scope="module")
def stack():
    """Two groups of ten, of which the second has a heavy clique on the first six nodes."""
    graphs = sequence("independent", "hubs", 0, 20)
    graphs[10:, :6, :6] += 6 * (1 - np.eye(6))
    return graphs


@pytest.fixture(scope="module")
def edges(stack, tmp_path_factory):
    path, table = tmp_path_factory.mktemp("input") / "edges.parquet", edge_table(stack)
    table.assign(label=np.where(table.graph.str.len() == 2, "calm", "busy")).to_parquet(path)
    return path


@pytest.fixture(scope="module")
def run(edges, tmp_path_factory):
    out = tmp_path_factory.mktemp("run") / "out"
    measures = [f"--measure={spec}" for spec in ("ged", "deltacon", "hamming", "spectral")]
    assert execute(["run", str(edges), "--out", str(out), "--clusters", "2", "--no-report", *measures]) == 0
    return out
