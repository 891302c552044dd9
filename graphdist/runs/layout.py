"""The names in a run folder. Readers of Parquet skip those that start with an underscore."""

import re

import xxhash

MANIFEST = "manifest.json"
SUMMARY = "summary.json"
REPORT = "report.html"
DISTANCES = "distances"
NEIGHBORS = "neighbors"
GRAPHS = "graphs"
CLUSTERS = "clusters"
ANOMALIES = "anomalies"
ALERTS = "alerts"
ANALYSIS = (CLUSTERS, ANOMALIES, ALERTS, SUMMARY, REPORT)

STATE = "_state"
PUBLISHED = (DISTANCES, NEIGHBORS, GRAPHS, *ANALYSIS, STATE, MANIFEST)
WORK = "_work"
LOCK = "_lock"
# On a cluster, tasks pass bytes to each other through this folder.
EXCHANGE = "_exchange"
PACKED = f"{STATE}/packed"
LEDGER = f"{STATE}/ledger"
EMBEDDINGS = f"{STATE}/embeddings"
CATALOGUE = f"{STATE}/catalogue.parquet"
LABELS = f"{STATE}/labels.parquet"
NODES = f"{STATE}/nodes.parquet"
# Of an event log: the files that have been read.
LOGBOOK = f"{STATE}/logbook.msgpack"
# The graphs whose alerts have been raised.
RAISED = f"{STATE}/raised.json"
GRAPH_TABLE = f"{GRAPHS}/part-00000.parquet"
# Under --neighbors: all distances among a sample of the graphs.
SAMPLE = f"{STATE}/sample"

GRAPH_COLUMNS = ["graph", "label", "time", "active_nodes", "edges", "total_weight"]


# Every file that graphdist, Spark or a file browser puts into the public folders.
_OWN_FILE = re.compile(
    rf"({GRAPHS}|{CLUSTERS}|{ANOMALIES}|{ALERTS})/part-00000\.parquet"
    rf"|({NEIGHBORS}|{DISTANCES}/batch=\d+)/\w+-[0-9a-f]{{8}}-[^/]+\.parquet"
    r"|.*/(_SUCCESS|\.DS_Store|\.[^/]+\.(crc|partial))"
)


def is_own_file(name: str) -> bool:
    """Say whether a file in a folder of the run is graphdist's own, and so may be deleted."""
    return name.startswith(f"{STATE}/") or bool(_OWN_FILE.fullmatch(name))


def measure_key(spec: str) -> str:
    """Make a name for a measure's files that every file system takes. Its Parquet parts start with it."""
    name = "".join(char for char in spec.partition(":")[0] if char.isascii() and char.isalnum())
    return f"{name or 'measure'}-{xxhash.xxh32_hexdigest(spec.encode())}"


def distance_batch(batch: int) -> str:
    return f"{DISTANCES}/batch={batch:06d}"


def batch_folder(name: str, batch: int) -> str:
    return f"{name}/{batch:06d}"


def fitted_state(key: str) -> str:
    return f"{STATE}/fitted/{key}.npz"


def embeddings(key: str) -> str:
    return f"{EMBEDDINGS}/{key}"
