"""A Scan describes the files that an engine is asked to read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from graphdist.readers.files import Source

FILE = "_file"
CONTENT = "content"


@dataclass(frozen=True)
class Scan:
    """Files to read as rows that carry their file's number. The rows of one piece stay together and in order.

    bytes    a row is a whole file
    lines    a row is one or more whole lines, each with its line end
    parquet  the file's own rows; its columns, as `choose` picks them, follow those of `schema`
    """

    kind: Literal["bytes", "lines", "parquet"]
    files: Mapping[int, Source]
    choose: Callable[[pa.Schema], Sequence[str]] = lambda schema: schema.names

    @property
    def schema(self) -> pa.Schema:
        content = {"bytes": [(CONTENT, pa.binary())], "lines": [(CONTENT, pa.string())], "parquet": []}[self.kind]
        return pa.schema([(FILE, pa.int32()), *content])
