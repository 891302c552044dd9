"""Hold alerts and change points to what is known of three public logs.

python scripts/checks/real_sequences.py DATA [school|college|darpa ...]

DATA holds school/primaryschool.csv (SocioPatterns), collegemsg/CollegeMsg.txt (SNAP) and darpa/darpa_original.zip
(MIT Lincoln Laboratory, as distributed with MIDAS).
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

MOST_CHANGES = 10
LUNCH = pd.to_datetime([f"1970-01-0{day} {hour}:00" for day in (1, 2) for hour in (12, 14)])
WINDOW = pd.Timedelta("20min")
# The first loses all its messages, and the second all but one in twenty.
OUTAGES = pd.to_datetime(["2004-08-18", "2004-09-15"])
# A window is an attack if it has this many attack rows, as in Bhatia et al. (KDD 2023).
ATTACK_ROWS = 50
ANOGRAPH_AUC = 0.844


def run(log, *options):
    """Return anomalies/ and alerts/ by time."""
    with TemporaryDirectory() as folder:
        out = Path(folder, "run")
        command = [sys.executable, "-m", "graphdist", "run", log, "--out", out, "--no-report", "--quiet", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        tables = [
            pd.read_parquet(out / name).merge(pd.read_parquet(out / "graphs")) for name in ("anomalies", "alerts")
        ]
    return [rows.set_index(pd.DatetimeIndex(rows.time).tz_localize(None)).sort_index() for rows in tables]


def listed(times, form):
    return " ".join(times.strftime(form)) or "none"


def school(data):
    anomalies, alerts = run(data / "school/primaryschool.csv", "--columns", "time,source,target", "--window", "20m")
    for spec, rows in anomalies.groupby("measure"):
        changes = rows.index[rows.is_change_point]
        print(f"school, {spec}: changes at {listed(changes, '%H:%M')}")
        finds_lunch = all((abs(changes - time) <= WINDOW).any() for time in LUNCH)
        yield f"school, {spec}", finds_lunch and len(changes) <= MOST_CHANGES
    morning = alerts["1970-01-02 08:00":"1970-01-02 11:59"].query("edges > 0")
    print(f"school: {morning.is_anomaly.sum()} of the second morning's {len(morning)} windows are flagged")
    yield "school, second morning", morning.is_anomaly.mean() < 0.25


def college(data):
    log, options = (
        data / "collegemsg/CollegeMsg.txt",
        ["--columns", "source,target,time", "--window", "1d", "--directed"],
    )
    anomalies, alerts = run(log, *options)
    for spec, rows in anomalies.groupby("measure"):
        changes = rows.index[rows.is_change_point]
        print(f"college, {spec}: changes at {listed(changes, '%m-%d')}")
        yield f"college, {spec}", rows.reason["2004-06-16"] == "volume" and 0 < len(changes) <= MOST_CHANGES
    for day, description in alerts.description.dropna().items():
        print(f"college, {day:%m-%d}: {description}")
    yield "college", alerts.reason["2004-06-16"] == "drop" and not alerts.is_anomaly[OUTAGES].any()

    events = pd.read_csv(log, sep=" ", header=None)
    day = pd.to_datetime(events[2], unit="s").dt.floor("D")
    lost = (day == OUTAGES[0]) | ((day == OUTAGES[1]) & (events.index % 20 > 0))
    with TemporaryDirectory() as folder:
        events[~lost].to_csv(planted := Path(folder, "outages.txt"), sep=" ", header=False, index=False)
        _, alerts = run(planted, *options)
    print(f"college with outages: scores {alerts.score[OUTAGES].round(1).tolist()}")
    yield "outages", (alerts.reason[OUTAGES] == "drop").all()


def darpa(data):
    """Use AnoGraph's windows of 30 distinct times, and then clock hours. The labels never reach graphdist."""
    log, spelling = data / "darpa/darpa_original.zip", "%m/%d/%Y-%H:%M"
    rows = pd.read_csv(log, names=["source", "target", "time", "attack"], dtype="category")
    distinct, is_attack = rows.time.cat.categories, rows.attack != "-"
    numbers = distinct.argsort().argsort()[rows.time.cat.codes] + 1
    clock = pd.to_datetime(distinct, format=spelling, errors="coerce")[rows.time.cat.codes]
    for name, times, window in [
        ("darpa", pd.to_datetime(numbers, unit="s"), "30s"),
        ("darpa by the hour", clock, "1h"),
    ]:
        with TemporaryDirectory() as folder:
            rows[["source", "target"]].assign(time=times).dropna().to_parquet(events := Path(folder, "events.parquet"))
            _, alerts = run(events, "--window", window, "--directed", "--band")
        attacks = is_attack.groupby(times.floor(window)).sum().reindex(alerts.index, fill_value=0) >= ATTACK_ROWS
        auc = {column: roc_auc_score(attacks, alerts[column].fillna(0)) for column in ("score", "burst", "volume")}
        flagged = attacks[alerts.is_anomaly]
        print(f"{name}: {attacks.sum()} of {len(attacks):,} windows are attacks; AUC", end=" ")
        print(", ".join(f"{value:.3f} for {column}" for column, value in auc.items()), end="; ")
        print(f"{flagged.sum()} of {len(flagged)} flagged are attacks, a recall of {flagged.sum() / attacks.sum():.2f}")
        print(pd.crosstab(alerts.reason.where(alerts.volume > 0, alerts.reason + ", empty"), attacks.rename("attack")))
        if name == "darpa":
            yield name, auc["score"] > ANOGRAPH_AUC and auc["burst"] >= 0.92 and flagged.mean() >= 0.9


def main():
    data, checks = Path(sys.argv[1]), {check.__name__: check for check in (school, college, darpa)}
    misses = [name for key in sys.argv[2:] or checks for name, passed in checks[key](data) if not passed]
    sys.exit(f"missed: {'; '.join(misses)}" if misses else 0)


if __name__ == "__main__":
    main()
