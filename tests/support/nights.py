"""A nightly job on a log that suffers all that real logs do, with incidents whose days are known."""

import gzip
import json
import shutil
from collections import Counter
from itertools import count

import numpy as np
import pandas as pd

from tests.support.commands import command
from tests.support.run_folders import assert_same_pairs, stored_pairs

START, DAY, PEOPLE, HEADER = pd.Timestamp("2024-01-01"), pd.Timedelta(days=1), 40, "time,source,target\n"
READING = ["--window", "1d", "--directed", "--no-report"]
MISHAPS = ["rotate", "twin", "late", "half line", "stray", "symlink", "move", "kill", "no until"]
INCIDENTS = ["flood", "drop", "outage", "scan"]


def lines(events):
    return "".join(f"{time.isoformat()},{source},{target}\n" for time, source, target in events)


class Nights:
    """Two writers log events: one to a file that grows and is rotated, and one to a file that it overwrites.

    The job runs at 02:15, so it always sees the start of a day. `incidents` maps day numbers to their kinds.
    """

    def __init__(self, folder, seed, history, incidents, flags=(), scanned=300):
        self.folder, self.project, self.random = folder, folder / "project", np.random.default_rng(seed)
        self.incidents, self.flags, self.scanned, self.night = incidents, list(flags), scanned, history
        self.events, self.raised, self.numbers = [], Counter(), count()
        self.unwritten, self.rest_of_line, self.twins = [], "", []
        self.logs.mkdir(parents=True)
        for day in range(history + 1):
            self.unwritten += self.day(day)
        (self.logs / "app.csv").write_text(HEADER + lines(self.due()))
        self.report(command("run", self.logs, "--out", self.out, *READING, "--json", *self.flags))

    @property
    def logs(self):
        return self.project / "logs"

    @property
    def out(self):
        return self.project / "out"

    @property
    def now(self):
        return START + self.night * DAY + pd.Timedelta("2h15min")

    def day(self, number):
        random, start, kind = self.random, START + number * DAY, self.incidents.get(number)
        usual = 150 if start.weekday() >= 5 else 600
        size = random.poisson(usual * {"drop": 0.1, "outage": 0}.get(kind, 1))
        sources = random.integers(PEOPLE, size=size)
        pairs = list(zip(sources, sources // 10 * 10 + random.integers(10, size=size), strict=True))
        if kind == "flood":
            pairs += [(7, target) for target in random.integers(PEOPLE, size=20 * usual)]
        if kind == "scan":
            pairs += [(3, f"host-{number}-{k}") for k in range(self.scanned)]
        times = start + pd.to_timedelta(np.sort(random.integers(86400, size=len(pairs))), unit="s")
        return [(time, *pairs[k]) for time, k in zip(times, random.permutation(len(pairs)), strict=True)]

    def due(self):
        """Take the events that have happened by now."""
        due = [event for event in self.unwritten if event[0] < self.now]
        self.unwritten = self.unwritten[len(due) :]
        self.events += due
        return due

    def write(self, mishaps):
        app, due = self.logs / "app.csv", self.due()
        text = self.rest_of_line + lines(due[::2])
        while self.twins:
            self.twins.pop().unlink()
        cut = self.random.integers(1, 8) if "half line" in mishaps and "rotate" not in mishaps and due else 0
        with app.open("a") as file:
            file.write(("" if app.stat().st_size else HEADER) + text[: len(text) - cut])
        self.rest_of_line = text[len(text) - cut :]
        (self.logs / "latest.csv").write_text(HEADER + lines(due[1::2]))
        if "rotate" in mishaps:
            rotated = app.rename(self.logs / f"app-{next(self.numbers)}.csv")
            app.touch()
            if "twin" in mishaps:
                rotated.with_suffix(".csv.gz").write_bytes(gzip.compress(rotated.read_bytes()))
                self.twins = [rotated.relative_to(self.project)]
        elif "twin" in mishaps and not cut:
            (self.logs / "app.csv.gz").write_bytes(gzip.compress(app.read_bytes()))
            self.twins = [app.with_suffix(".csv.gz").relative_to(self.project)]
        for mishap, days in (("late", -self.random.integers(1, 6)), ("stray", 90)):
            if mishap in mishaps:
                self.events.append(event := (self.now + days * DAY + pd.Timedelta(seconds=next(self.numbers)), 1, 2))
                (self.logs / f"{mishap}-{next(self.numbers)}.csv").write_text(HEADER + lines([event]))

    def advance(self, mishaps, flags=()):
        """Let a day pass, and run the job."""
        self.night += 1
        self.unwritten += self.day(self.night)
        if "move" in mishaps:
            old, self.project = self.project, self.folder / f"project-{self.night}"
            shutil.copytree(old, self.project, copy_function=shutil.copy)
            shutil.rmtree(old)
        self.twins = [self.project / twin for twin in self.twins]
        self.write(mishaps)
        logs = self.logs
        if "symlink" in mishaps:
            (logs := self.folder / f"link-{self.night}").symlink_to(self.logs)
        until = [] if "no until" in mishaps else ["--until", self.now.isoformat()]
        arguments = ["append", logs, "--out", self.out, "--no-report", "--json", "--fail-on-anomaly", *until, *flags]
        if "kill" in mishaps:
            self.report(command(*arguments, killed_at=self.random.integers(45)))
        self.report(command(*arguments))

    def some_mishaps(self, chance=0.15):
        return [mishap for mishap in MISHAPS if self.random.random() < chance]

    def report(self, done):
        if done.code is None:
            return
        assert done.code in (0, 4), done.err
        alerts = [alert["graph"] for alert in json.loads(done.out)["alerts"]]
        assert done.code == 0 or alerts
        self.raised.update(alerts)

    def planted(self):
        return [str((START + day * DAY).date()) for day in self.incidents if day < self.night]

    def assert_equals_a_fresh_run(self):
        """Call this after a night with --until and no half-written line."""
        truth, fresh = self.folder / "truth.csv", self.folder / "fresh"
        truth.write_text(HEADER + lines(self.events))
        flags = [*READING, *self.flags, "--until", self.now.isoformat(), "--overwrite"]
        assert command("run", truth, "--out", fresh, *flags).code == 0
        pd.testing.assert_frame_equal(pd.read_parquet(self.out / "graphs"), pd.read_parquet(fresh / "graphs"))
        found, expected = stored_pairs(self.out), stored_pairs(fresh)
        # A band keeps the pairs that reached across a window before a late event filled it.
        assert_same_pairs({key: found[key] for key in expected} if "--band" in self.flags else found, expected)
        nodes = [set(pd.read_parquet(run / "_state/nodes.parquet")["node"]) for run in (self.out, fresh)]
        assert nodes[0] == nodes[1]
        if "--keep" not in self.flags:
            verdicts = [pd.read_parquet(run / "alerts")[["graph", "is_anomaly"]] for run in (self.out, fresh)]
            pd.testing.assert_frame_equal(*verdicts)

    def assert_alerted_once(self):
        assert {day: self.raised[day] for day in self.planted()} == dict.fromkeys(self.planted(), 1)
        assert max(self.raised.values()) == 1
