import re

from tests.support.reading import write


def test_inspect_shows_what_was_understood_and_what_is_suspect(tmp_path, cli):
    good = "From;To;Value;note\na;b;0,5;x\na;b;0,5;x\nb;c;-2;x\nc;c;1;x\n"
    files = {"s1.csv": good, "s2.csv": good, "s3.csv": good.upper(), "s4.csv": "", "README.md": "About"}
    write(tmp_path, files | {"groups.csv": "id,group\ns1,ctl\ns2,ctl\ns3,pat\n"})
    shown = re.sub(" +", " ", cli("inspect", tmp_path, "--labels", tmp_path / "groups.csv", "--measure", "ged").out)
    for line in [
        "read as text with semicolons: source = From, target = To, weight = Value; ignored: note",
        "skipped README.md",
        "4 graphs (1 empty), 6 nodes, 9 undirected edges",
        "weights from -2 to 1",
        "duplicates 3",
        "self-loops 3",
        "empty graphs 1: s4",
        "low overlap 1: s3",
        "labels 2: ctl (2), pat (1)",
        "no label 1: s4",
    ]:
        assert line in shown.splitlines()
    assert re.search(r"^ged .*B fits$", shown, re.M)
    assert len(list(tmp_path.iterdir())) == 6


def test_inspect_says_what_does_not_fit_and_keeps_ids_from_the_terminal(tmp_path, cli):
    rows = "".join(f"g\x1b[2J{k % 2},{k},{k + 1}\n" for k in range(20_000))
    shown = cli("inspect", write(tmp_path, {"e.csv": "graph,source,target\n" + rows}), "--memory", "1g").out
    assert re.search(r"^simrank .*too large", shown, re.M)
    assert "\x1b" not in shown
