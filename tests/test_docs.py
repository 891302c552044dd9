"""Runs the examples of the tutorials and of the Python page, block by block, in an empty folder."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from graphdist.measures import registry

DOCS = Path(__file__).parents[1] / "docs"


@pytest.fixture
def follow(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_registered", {})

    def shell(line):
        program, *arguments = shlex.split(line, comments=True)
        if program == "graphdist":
            cli(*arguments, code=int(found[1]) if (found := re.search(r"# exits with (\d)", line)) else 0)
        else:
            assert program == "python"
            subprocess.run([sys.executable, *arguments], check=True)

    def run(page, **names):
        for language, code in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
            if language == "python":
                exec(code, names)
            elif language == "bash":
                for line in code.replace("\\\n", "").splitlines():
                    shell(line)
        return names

    return run


def test_connectomes(follow):
    names = follow("tutorial-connectomes.md")
    found = names["run"].summary["measures"]
    silhouettes = {spec: round(facts["label_silhouette"], 3) for spec, facts in found.items()}
    assert silhouettes == {"ged": 0.331, "deltacon": 0.307, "correlation": 0.536}
    assert [facts["adjusted_rand_index"] for facts in found.values()] == [1, 1, 1]
    assert found["ged"]["permanova"]["p"] == 0.001
    assert names["run"].summary["labels"]["label"]["adjusted_for"] == ["sex"]
    assert names["accuracy"] == 1


def test_daily_log(follow):
    names = follow("tutorial-daily-log.md")
    assert names["flagged"].index.tolist() == ["2026-03-03"]
    assert names["suspect"] == "17"


def test_python(follow, spark):
    names = follow("python.md", spark=spark)
    assert names["matrix"].shape == names["own"].shape == (12, 12) and names["scores"].min() == 1
    assert names["table"].loc["path", "ring"] == pytest.approx(1 / 28)
    assert [(pair.graph_a, pair.graph_b) for pair in names["pairs"]] == [("mon", "tue")]
