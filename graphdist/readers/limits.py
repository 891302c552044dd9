"""These limits are far above real use. They stop a small file from using up the memory."""

from graphdist.errors import TooLargeError
from graphdist.units import format_size

# Spark hands over no larger file in one piece. Plain text tables and Parquet are split, and have no limit.
WHOLE_FILE_BYTES = 2**31 - 1
LINE_BYTES = 16 << 20
ARCHIVE_MEMBERS = 1_000_000
MATRIX_NODES = 10_000_000
STACKED_GRAPHS = 10_000_000
WINDOWS = 1_000_000
# Edge lists shrink about 5 times. Only what is large once unpacked is held to the ratio.
EXPANSION = 200
FREE_EXPANSION_BYTES = 256 << 20


def check_expansion(name: str, packed: int, unpacked: float) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, EXPANSION * packed):
        raise TooLargeError(
            f"{name} expands from {format_size(packed)} to more than {EXPANSION:,} times that; "
            "if you trust it, unpack it first"
        )


def check_whole(name: str, size: float) -> None:
    if size > WHOLE_FILE_BYTES:
        raise TooLargeError(
            f"{name} would be read in one piece of over 2 GB; split it, or save it as Parquet or uncompressed CSV"
        )


def check_nodes(name: str, nodes: int) -> None:
    if nodes > MATRIX_NODES:
        raise TooLargeError(f"{name} declares {nodes:,} nodes, and the limit for one file is {MATRIX_NODES:,}")
