import pandas as pd

from tests.support.sequences import plant_clique, sequence
from tests.support.two_groups import NAMES, answer, edge_table


def test_a_clique_in_a_growing_log_is_flagged_and_explained(cli, tmp_path):
    stack, out = sequence("persistent", "uniform", 0, 50), tmp_path / "out"
    members = plant_clique(stack[35], 0, 16)
    edge_table(stack[:40]).to_parquet(tmp_path / "first.parquet")
    edge_table(stack[40:], first=40).to_parquet(tmp_path / "later.parquet")
    cli("run", tmp_path / "first.parquet", "--out", out, "--ordered", "--no-report")
    before = pd.read_parquet(out / "anomalies").set_index(["measure", "graph"]).drop(columns="is_change_point")
    cli("append", tmp_path / "later.parquet", "--out", out, "--no-report")
    after = pd.read_parquet(out / "anomalies").set_index(["measure", "graph"])
    pd.testing.assert_frame_equal(after.loc[before.index, before.columns], before, check_exact=True)
    assert after.is_anomaly[:, "g35"].all()
    top = {node["node"] for node in answer(cli, "explain", out, "g34", "g35")["nodes"][:12]}
    assert top <= set(NAMES[members])
