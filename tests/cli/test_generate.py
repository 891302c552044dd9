import pandas as pd
import pytest

from graphdist.graphs.regions import paper_set


@pytest.mark.parametrize(("name", "read"), [("ds1.parquet", pd.read_parquet), ("ds1.csv", pd.read_csv)])
def test_writes_a_labelled_edge_table(cli, tmp_path, name, read):
    cli("generate", "ds1", "--graphs", 6, "--nodes", 24, "--seed", 3, "--out", tmp_path / name)
    expected = [
        [number, source, target, label]
        for number, (label, graph) in enumerate(paper_set("ds1", 6, 24, seed=3))
        for source, target in zip(graph.sources, graph.targets, strict=True)
    ]
    assert read(tmp_path / name)[["graph", "source", "target", "label"]].to_numpy().tolist() == expected


def test_regions_take_any_sizes_densities_and_cross_edges(cli, tmp_path):
    regions = ["--sizes", "5,4,3", "--densities", "1,0.5,0", "--cross", "2", "--cross", "0,0,7"]
    cli("generate", "regions", *regions, "--graphs", 2, "--out", tmp_path / "two.csv")
    edges = pd.read_csv(tmp_path / "two.csv")
    assert edges.groupby("label").size().to_dict() == {"group-1": 10 + 3 + 6, "group-2": 10 + 3 + 7}
    assert len(edges.query("label == 'group-2' and source >= 9 and 5 <= target < 9")) == 7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("regions", "needs --densities"),
        ("regions --densities 0.5,nan", "from 0 to 1"),
        ("regions --densities 0.5,x", "takes numbers"),
        ("regions --densities 0.5,0.5 --cross 101", "0 to 100 cross edges"),
        ("regions --densities 0.5 --densities 0", "no edge"),
        ("ds1 --cross 3", "fixes its own regions"),
        ("ds2 --nodes 3", "at least one node"),
        ("ds2 --nodes 1000000", "past the generator's limit"),
    ],
)
def test_a_wrong_call_leaves_no_file(cli, tmp_path, arguments, message):
    assert message in cli("generate", *arguments.split(), "--out", tmp_path / "graphs.csv", code=2).err
    assert not list(tmp_path.iterdir())


def test_an_existing_file_is_kept(cli, tmp_path):
    (tmp_path / "mine.csv").write_text("precious")
    assert "exists already" in cli("generate", "ds1", "--out", tmp_path / "mine.csv", code=2).err
    assert (tmp_path / "mine.csv").read_text() == "precious"
