import subprocess
import sys


def test_a_run_does_not_load_pandas_and_arrow_still_can(tmp_path):
    (tmp_path / "edges.csv").write_text("graph,source,target\na,1,2\nb,2,3\n")
    script = """
import sys
import pyarrow as pa
from graphdist.cli.main import main

try:
    main(["run", "edges.csv", "--out", "out", "--measure", "ged", "--no-analysis"])
except SystemExit as end:
    assert end.code == 0
assert "pandas" not in sys.modules
assert pa.table({"a": [1]}).to_pandas().shape == (1, 1)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
