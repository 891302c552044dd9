"""Time reading and packing, with every check, against what pyarrow takes just to parse the same bytes."""

import time
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
import pyarrow.json as arrow_json
import stopwatch

from graphdist.engines.embedded.engine import EmbeddedEngine
from graphdist.ingest.collection import ingest
from graphdist.readers.options import ReadOptions

_NODES = 1000
_PAIRS = np.transpose(np.triu_indices(_NODES, 1))


def edges(rng, count):
    """Distinct weighted pairs in no order, so that every graph must be sorted."""
    sources, targets = _PAIRS[rng.choice(len(_PAIRS), count, replace=False)].T
    return {"source": sources, "target": targets, "weight": rng.integers(1, 1000, count) / 8}


def small_files(folder, count):
    if not folder.exists():
        folder.mkdir()
        rng, plain = np.random.default_rng(0), arrow_csv.WriteOptions(include_header=False, delimiter=" ")
        for number in range(count):
            arrow_csv.write_csv(pa.table(edges(rng, 200)), folder / f"g{number}.edges", plain)
    reading = arrow_csv.ReadOptions(column_names=["source", "target", "weight"], use_threads=False)
    parsing = arrow_csv.ParseOptions(delimiter=" ")
    return folder, lambda: [arrow_csv.read_csv(path, reading, parsing) for path in folder.iterdir()]


def one_table(path, graphs):
    if not path.exists():
        rng = np.random.default_rng(0)
        tables = (pa.table({"graph": np.full(40_000, number), **edges(rng, 40_000)}) for number in range(graphs))
        first = next(tables)
        with arrow_csv.CSVWriter(path, first.schema) as writer:
            writer.write_table(first)
            for table in tables:
                writer.write_table(table)
    return path, lambda: arrow_csv.read_csv(path)


def json_lines(path, graphs):
    if not path.exists():
        rng = np.random.default_rng(0)
        frames = (pd.DataFrame({"graph": number, **edges(rng, 40_000)}) for number in range(graphs))
        pd.concat(frames).to_json(path, orient="records", lines=True)
    return path, lambda: arrow_json.read_json(path)


class Spent(NamedTuple):
    seconds: float
    processor_seconds: float


def spent(work):
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return Spent(time.perf_counter() - wall, time.process_time() - processor)


def race(name, path, parse):
    bare, ours = stopwatch.best_of(
        lambda: spent(parse),
        lambda: spent(lambda: ingest(EmbeddedEngine(), [str(path)], ReadOptions())),
    )
    shown = [f"{wall:.2f} s ({processor:.2f} s CPU)" for wall, processor in (bare, ours)]
    stopwatch.row(name, *shown, f"{ours.seconds / bare.seconds:.2f}")


def main():
    arguments = stopwatch.parser(__doc__).parse_args()
    stopwatch.header("input", "pyarrow, parsing only", "graphdist, read and packed", "ratio")
    with stopwatch.workplace(arguments.folder) as (inputs, _):
        for count in (1000, 10_000):
            race(f"{count:,} files of 200 edges", *small_files(inputs / f"edge-lists-{count}", count))
        for graphs in (100, 1000):
            race(f"a CSV of {graphs // 25} M rows", *one_table(inputs / f"edges-{graphs}.csv", graphs))
        race("JSON lines of 1 M rows", *json_lines(inputs / "edges.jsonl", 25))


if __name__ == "__main__":
    main()
