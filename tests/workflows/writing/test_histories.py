"""Random histories of a run folder, each compared with one fresh run over the graphs that it should hold."""

import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

from tests.support.commands import command
from tests.support.run_folders import assert_same_pairs, manifest, measure_flags, stored_pairs, write_table

# At this size, the tight budget has no room for deltacon, and hardly any for the sample that refex learns from.
NODES, EDGES, TIGHT, ROOMY = 360, 2500, "6m", "4g"
MEASURES = [[], ["sfe", "hamming", "refex"], [], ["refex", "correlation", "deltacon:groups=4"]]


class History:
    def __init__(self, seed, folder):
        self.random, self.folder, self.out = np.random.default_rng(seed), folder, folder / "out"
        self.measures, self.graphs, self.fit_is_current = MEASURES[seed % len(MEASURES)], {}, True

    def graph(self):
        """Some graphs have a node that no other has."""
        ends = self.random.integers(NODES, size=(EDGES, 2)).tolist()
        edges = {(f"n{max(pair)}", f"n{min(pair)}"): float(self.random.integers(1, 9)) for pair in ends}
        if self.random.random() < 0.5:
            edges[f"own{self.random.integers(1 << 30)}", "n0"] = 1.0
        return [(*pair, weight) for pair, weight in edges.items()]

    def perform(self, job, graphs, *flags):
        """Do a command, perhaps after a kill, a deleted cache and a try with little memory."""
        file = write_table(self.folder / "input.parquet", graphs)
        arguments = [job, file, "--no-analysis", *flags]
        if self.random.random() < 0.7:
            trial = self.folder / "trial"
            if self.out.exists():
                shutil.copytree(self.out, trial)
            steps = command(*arguments, "--out", trial, "--memory", ROOMY).steps
            shutil.rmtree(trial)
            command(
                *arguments,
                "--out",
                self.out,
                "--memory",
                ROOMY,
                killed_at=int(steps * self.random.beta(3, 3)),
            )
        if self.random.random() < 0.5:
            shutil.rmtree(self.out / "_state/embeddings", ignore_errors=True)
        memory = TIGHT if self.random.random() < (0.7 if job == "run" else 0.3) else ROOMY
        done = command(*arguments, "--out", self.out, "--memory", memory)
        if done.code and memory == TIGHT and "--memory" in done.err:
            done = command(*arguments, "--out", self.out, "--memory", ROOMY)
        assert done.code == 0, done.err
        self.graphs |= graphs

    def step(self, kind):
        new = {f"g{len(self.graphs) + k}": self.graph() for k in range(10 if kind == "run" else 2)}
        if kind == "run":
            self.perform("run", new, *measure_flags(*self.measures))
        elif kind == "replace":
            self.perform(
                "append", {name: self.graph() for name in self.random.choice(list(self.graphs), 2)}, "--replace"
            )
        else:
            self.perform("append", new, *(["--refit"] if kind == "refit" else []))
        self.fit_is_current = kind in ("run", "refit")

    def check(self):
        found, listed = stored_pairs(self.out), list(manifest(self.out)["measures"])
        assert {key[0] for key in found} == set(listed), "the manifest and distances/ disagree"
        specs, fresh = [spec for spec in listed if spec != "refex" or self.fit_is_current], self.folder / "fresh"
        everything = write_table(self.folder / "everything.parquet", self.graphs)
        flags = [*measure_flags(*specs), "--no-analysis", "--overwrite", "--memory", ROOMY]
        assert command("run", everything, "--out", fresh, *flags).code == 0
        expected = stored_pairs(fresh)
        for spec in specs:
            print("comparing", spec)
            assert_same_pairs(*({key: pairs[key] for key in pairs if key[0] == spec} for pairs in (found, expected)))
        assert pq.read_table(self.out / "graphs").equals(pq.read_table(fresh / "graphs"))


@pytest.mark.parametrize("seed", range(16))
def test_any_history_equals_one_fresh_run(tmp_path, seed):
    history = History(seed, tmp_path)
    for kind in ["run", *history.random.choice(["append", "append", "replace", "refit"], 3)]:
        print(kind)
        history.step(kind)
        history.check()
