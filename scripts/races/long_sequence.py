"""A long event log with --band: five-minute windows among 2,000 nodes, with office hours and a few incidents."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import stopwatch

NODES, TEAM, EVENTS_A_WINDOW, SECONDS = 2000, 50, 200, 300
MONDAY = 1_420_416_000
_WINDOWS_AT_A_TIME = 10_000


def incidents(windows):
    """One node sends 300 more events in each of these windows."""
    return windows * np.arange(3, 10) // 10


def make(windows, folder):
    """Office hours are three times as busy as the rest, and nine in ten events stay within a team."""
    path, random = folder / f"log-{windows}.parquet", np.random.default_rng(0)
    if path.exists():
        return path
    schema = pa.schema([("source", pa.int32()), ("target", pa.int32()), ("time", pa.int64())])
    with pq.ParquetWriter(path, schema) as writer:
        for first in range(0, windows, _WINDOWS_AT_A_TIME):
            numbers = np.arange(first, min(first + _WINDOWS_AT_A_TIME, windows))
            hour = numbers * SECONDS // 3600
            busy = (hour % 24 >= 9) & (hour % 24 < 17) & (hour // 24 % 7 < 5)
            counts = random.poisson(np.where(busy, 3, 1) * EVENTS_A_WINDOW / (1 + 2 * 40 / 168))
            attacked = numbers[np.isin(numbers, incidents(windows))]
            window = np.r_[np.repeat(numbers, counts), np.repeat(attacked, 300)]
            source = np.r_[random.integers(NODES, size=counts.sum()), np.repeat(attacked % NODES, 300)]
            inside = source // TEAM * TEAM + random.integers(TEAM, size=len(source))
            target = np.where(random.random(len(source)) < 0.9, inside, random.integers(NODES, size=len(source)))
            time = MONDAY + window * SECONDS + random.integers(SECONDS, size=len(source))
            writer.write_table(pa.table([source, target, time], schema=schema).take(np.argsort(time)))
    return path


def main():
    parser = stopwatch.parser(__doc__)
    parser.add_argument("--windows", type=int, action="append", help="default: 100,000 and 1,000,000")
    arguments = parser.parse_args()
    stopwatch.header("windows", "events", "time, memory", "disk", "incidents flagged", "other windows flagged")
    with stopwatch.workplace(arguments.folder) as (inputs, scratch):
        for windows in arguments.windows or [100_000, 1_000_000]:
            path, out = make(windows, inputs), scratch / "run"
            timed = stopwatch.run(path, out, "--window", "5m", "--band", "--directed")
            flagged = pq.read_table(out / "alerts")["is_anomaly"].to_numpy()
            found, disk = flagged[incidents(windows)], sum(file.stat().st_size for file in out.rglob("*"))
            sizes = f"{len(flagged):,}", f"{pq.read_metadata(path).num_rows:,}"
            stopwatch.row(
                *sizes, timed, f"{disk / 1e9:.1f} GB", f"{found.sum()} of {len(found)}", flagged.sum() - found.sum()
            )


if __name__ == "__main__":
    main()
