from graphdist.measures.registry import BUILT_IN, parse_measure


def test_lists_every_measure_with_its_treatment_and_cost(cli):
    descriptions, _, costs = cli("measures").out.partition("For each undirected graph")
    for name, block in zip(BUILT_IN, descriptions.strip().split("\n\n"), strict=True):
        assert block.split()[0] == name
        assert all(words in block for words in parse_measure(name).treatment)
        assert f"\n{name} " in costs


def test_costs_a_spec_at_a_size(cli):
    out = cli("measures", "deltacon", "deltacon:groups=32", "--nodes", 200_000, "--edges", 1_000_000).out
    assert "groups=32" in out and "Koutra" in out
    exact, grouped = out.splitlines()[-2:]
    assert "75 GB" in exact and "24 MB" in grouped


def test_an_unknown_measure_is_one_line(cli):
    assert cli("measures", "simrnk", code=2).err == "error: unknown measure 'simrnk'; did you mean 'simrank'?\n"
