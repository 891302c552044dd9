"""Hold change points and anomalies to what is known of the school's contacts and of the college's messages.

python scripts/checks/real_sequences.py DATA

DATA holds school/primaryschool.csv (SocioPatterns) and collegemsg/CollegeMsg.txt (SNAP).
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

MOST_CHANGES = 10
LUNCH = pd.to_datetime([f"1970-01-0{day} {hour}:00" for day in (1, 2) for hour in (12, 14)])
WINDOW = pd.Timedelta("20min")
# The first loses all its messages, and the second all but one in twenty.
OUTAGES = pd.to_datetime(["2004-08-18", "2004-09-15"])


def verdicts(log, *options):
    """For each default measure, its rows of anomalies/ by time."""
    with TemporaryDirectory() as folder:
        out = Path(folder, "run")
        command = [sys.executable, "-m", "graphdist", "run", log, "--out", out, "--no-report", "--quiet", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        rows = pd.read_parquet(out / "anomalies").merge(pd.read_parquet(out / "graphs"), on="graph")
    rows.index = pd.DatetimeIndex(rows.time).tz_localize(None)
    return {spec: found.sort_index() for spec, found in rows.groupby("measure")}


def listed(times, form):
    return " ".join(times.strftime(form)) or "none"


def school(data):
    options = ["--columns", "time,source,target", "--window", "20m"]
    for spec, rows in verdicts(data / "school/primaryschool.csv", *options).items():
        changes, morning = (
            rows.index[rows.is_change_point],
            rows["1970-01-02 08:00":"1970-01-02 11:59"].query("edges > 0"),
        )
        print(f"school, {spec}: changes at {listed(changes, '%H:%M')}; ", end="")
        print(f"{morning.is_anomaly.sum()} of the second morning's {len(morning)} windows are flagged")
        finds_lunch = all((abs(changes - time) <= WINDOW).any() for time in LUNCH)
        yield f"school, {spec}", finds_lunch and len(changes) <= MOST_CHANGES and morning.is_anomaly.mean() < 0.25


def college(data):
    log, options = (
        data / "collegemsg/CollegeMsg.txt",
        ["--columns", "source,target,time", "--window", "1d", "--directed"],
    )
    for spec, rows in verdicts(log, *options).items():
        changes, flagged = rows.index[rows.is_change_point], rows.index[rows.is_anomaly]
        print(f"college, {spec}: changes at {listed(changes, '%m-%d')}; flagged {listed(flagged, '%m-%d')}")
        quiet = not rows.is_anomaly[OUTAGES].any()
        yield f"college, {spec}", rows.reason["2004-06-16"] == "volume" and len(changes) <= MOST_CHANGES and quiet

    events = pd.read_csv(log, sep=" ", header=None)
    day = pd.to_datetime(events[2], unit="s").dt.floor("D")
    lost = (day == OUTAGES[0]) | ((day == OUTAGES[1]) & (events.index % 20 > 0))
    with TemporaryDirectory() as folder:
        events[~lost].to_csv(planted := Path(folder, "outages.txt"), sep=" ", header=False, index=False)
        for spec, rows in verdicts(planted, *options).items():
            print(f"college with outages, {spec}: scores {rows.score[OUTAGES].round(1).tolist()}")
            yield f"outages, {spec}", (rows.reason[OUTAGES] == "volume").all()


def main():
    data = Path(sys.argv[1])
    misses = [name for check in (school, college) for name, passed in check(data) if not passed]
    sys.exit(f"missed: {'; '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()
