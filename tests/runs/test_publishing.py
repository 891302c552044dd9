import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import numpy as np
import pyarrow.parquet as pq
import pytest

import graphdist
from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.errors import BusyError
from graphdist.runs.publishing import open_run, read_run, writing
from graphdist.storage.local_store import LocalStore
from graphdist.workflows.settings import Settings
from graphdist.workflows.writing.run import append, run
from tests.support.run_folders import assert_same_pairs, contents, manifest, random_graphs, stored_pairs, write_table

SETTINGS = {"measure": ["ged", "deltacon"], "no_analysis": True}


class Killed(BaseException):
    pass


class DyingStore(LocalStore):
    """The real store, whose process is gone after some number of changes."""

    def __init__(self, changes):
        super().__init__()
        self.changes = changes

    def _change(self):
        self.changes -= 1
        if self.changes < 0:
            raise Killed

    def put(self, path, content):
        self._change()
        super().put(path, content)

    def move(self, source, target):
        self._change()
        super().move(source, target)

    def delete(self, path):
        self._change()
        super().delete(path)

    def sync(self, path):
        """No power is cut here, and waiting for the disk would take most of the time."""


def survives(job, edges, out, settings, changes):
    engine = EmbeddedEngine(cores=1)
    engine.store = DyingStore(changes)
    try:
        job(engine, [str(edges)], str(out), Settings.of(settings) if job is run else settings)
    except Killed:
        return False
    return True


@pytest.fixture
def finished(tmp_path):
    assert survives(run, write_table(tmp_path / "first.parquet", random_graphs(4)), tmp_path / "out", SETTINGS, 999)
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("job", "first", "settings"),
    [
        (append, 4, {"no_analysis": True}),
        (append, 3, {"no_analysis": True, "replace": True}),
        (run, 2, SETTINGS | {"overwrite": True}),
    ],
    ids=["append", "replace", "overwrite"],
)
def test_death_before_any_change_leaves_the_old_run_or_the_new(tmp_path, finished, job, first, settings):
    edges, trial = write_table(tmp_path / "next.parquet", random_graphs(2, seed=1, first=first)), tmp_path / "trial"
    before = stored_pairs(finished)
    assert survives(job, edges, shutil.copytree(finished, tmp_path / "whole"), settings, 999)
    after, seen = stored_pairs(tmp_path / "whole"), set()
    for changes in count():
        shutil.rmtree(trial, ignore_errors=True)
        if survives(job, edges, shutil.copytree(finished, trial), settings, changes):
            break
        if first == 4:  # a plain append is whole even for those who read the Parquet directly
            assert stored_pairs(trial) in (before, after)
        if changes % 2:
            open_run(LocalStore(), str(trial))
            assert stored_pairs(trial) in (before, after)
            seen.add(stored_pairs(trial) == after)
        assert survives(job, edges, trial, settings, 999)
        assert stored_pairs(trial) == after
        assert not (trial / "_work").exists()
    assert seen == {False, True}


@pytest.mark.parametrize("reader", ["open", "explain", "nearest"])
def test_readers_finish_a_publishing_that_was_cut_short(cli, tmp_path, finished, reader):
    edges, trial = write_table(tmp_path / "next.parquet", random_graphs(2, seed=1, first=7)), tmp_path / "trial"
    for changes in count():
        shutil.rmtree(trial, ignore_errors=True)
        assert not survives(run, edges, shutil.copytree(finished, trial), SETTINGS | {"overwrite": True}, changes)
        if not (trial / "distances").exists():
            break
    ids = pq.read_table(edges)["graph"].unique().cast("string").to_pylist()
    if reader == "open":
        assert list(graphdist.open(trial).matrix().index) == ids
    else:
        assert ids[1] in cli(reader, trial, *ids[: 2 if reader == "explain" else 1]).out


def test_the_same_run_resumes_without_redoing_finished_steps(cli, tmp_path, finished):
    edges, out = tmp_path / "first.parquet", tmp_path / "again"
    for changes in count():
        shutil.rmtree(out, ignore_errors=True)
        assert not survives(run, edges, out, SETTINGS, changes)
        if len(list(out.glob("_work/done/*"))) == 3:
            break
    log = cli("run", edges, "--out", out, "--measure", "ged", "--measure", "deltacon", "--no-analysis").err
    assert "compare ged: done before" in log
    assert "embed deltacon: done before" in log
    assert "compare deltacon: done in" in log
    assert_same_pairs(stored_pairs(out), stored_pairs(finished))


def test_staged_work_for_other_input_is_not_resumed(tmp_path, finished):
    other, out = write_table(tmp_path / "other.parquet", random_graphs(4, seed=9)), tmp_path / "again"
    assert not survives(run, other, out, SETTINGS, 7)
    assert list(out.glob("_work/done/*"))
    assert survives(run, tmp_path / "first.parquet", out, SETTINGS, 999)
    assert stored_pairs(out) == stored_pairs(finished)


def test_embeddings_staged_for_the_new_graphs_are_not_taken_for_a_deleted_cache(cli, tmp_path, finished):
    files = [write_table(tmp_path / f"{first}.parquet", random_graphs(2, seed=first, first=first)) for first in (4, 6)]
    for changes in count():
        assert not survives(append, files[0], finished, {"no_analysis": True}, changes)
        if len(list(finished.glob("_work/done/*"))) == 3:
            break
    shutil.rmtree(finished / "_state/embeddings")
    for file in files:
        cli("append", file, "--out", finished, "--no-analysis")
    cli("run", tmp_path / "first.parquet", *files, "--out", tmp_path / "whole", "--measure=ged", "--measure=deltacon")
    assert_same_pairs(stored_pairs(finished), stored_pairs(tmp_path / "whole"))


def test_a_measure_that_is_left_out_on_resuming_leaves_no_rows(cli, tmp_path):
    edges, out = write_table(tmp_path / "edges.parquet", random_graphs(3, n=400)), tmp_path / "out"
    for changes in count(8):
        assert not survives(run, edges, out, {"no_analysis": True}, changes)
        if list(out.glob("_work/staged/distances/*/deltacon*")):
            break
    assert "leaving out deltacon" in cli("run", edges, "--out", out, "--no-analysis", "--memory", "8m").err
    assert {key[0] for key in stored_pairs(out)} == set(manifest(out)["measures"])


def test_a_reader_sees_one_whole_state_while_a_writer_publishes(cli, tmp_path, finished):
    edges, states = write_table(tmp_path / "next.parquet", random_graphs(2, seed=1, first=3)), []

    def read(run):
        states.append(run.graphs.num_rows)
        if len(states) == 1:
            cli("append", edges, "--out", finished, "--no-analysis", "--replace")
        return run.distances("ged").matrix()

    assert read_run(LocalStore(), str(finished), read).shape == (5, 5) and states == [4, 5]


def test_open_never_fails_during_appends(tmp_path, finished):
    files = [
        write_table(tmp_path / f"{seed}.parquet", random_graphs(1, seed=seed, first=seed % 4)) for seed in range(1, 13)
    ]
    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(
            lambda: [survives(append, file, finished, {"no_analysis": True, "replace": True}, 999) for file in files]
        )
        while not writer.done():
            assert (graphdist.open(finished).matrix().to_numpy() + np.eye(4)).min() > 0
    assert all(writer.result())


def test_a_writer_that_has_lost_its_lock_publishes_nothing(tmp_path, finished):
    class Lapsing(LocalStore):
        @contextmanager
        def lock(self, path):
            def confirm():
                if (finished / "_work/staged/manifest.json").exists():
                    raise BusyError("the lease has lapsed")

            yield confirm

    engine, before = EmbeddedEngine(), stored_pairs(finished)
    engine.store = Lapsing()
    edges = write_table(tmp_path / "next.parquet", random_graphs(1, seed=1, first=4))
    with pytest.raises(BusyError):
        append(engine, [str(edges)], str(finished), {"no_analysis": True})
    assert stored_pairs(finished) == before and not (finished / "_work/journal.json").exists()


def test_a_second_writer_is_refused(cli, tmp_path, finished):
    with writing(LocalStore(), str(finished)):
        assert "another graphdist" in cli("append", tmp_path / "first.parquet", "--out", finished, code=3).err
    cli("append", tmp_path / "first.parquet", "--out", finished)


def test_a_newer_format_is_refused_and_left_alone(cli, tmp_path, finished):
    (finished / "manifest.json").write_text(json.dumps({"format_version": 3, "batches": "anything"}))
    before = contents(finished)
    for command in (["append"], ["run", "--overwrite"]):
        assert "upgrade graphdist" in cli(*command, tmp_path / "first.parquet", "--out", finished, code=2).err
    assert contents(finished) == before
