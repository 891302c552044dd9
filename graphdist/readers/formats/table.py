"""The table of file formats: how each is recognised, and its reader or the reason why it is not read.

A reader is `module:function` in this package. It takes a file's content and the options, and yields Edges, or record
batches of an edge table. A file that matches no format must be delimited text that looks like edges or a matrix.
"""

import re
from functools import cache
from typing import NamedTuple

from graphdist.readers.files import split_name

SIGNATURE_BYTES = 4096


class Format(NamedTuple):
    name: str
    signature: bytes = b""  # This regular expression matches at the start of the file.
    extensions: str = ""  # These decide where no signature matches.
    reader: str = ""
    advice: str = ""  # A format with advice is refused.
    binary: bool = False  # Its extension does not count for a text file, and --encoding does not apply.
    holds_gil: bool = False  # Its reader is pure Python, so two threads are slower than one.

    @property
    def refusal(self) -> str:
        return f"{self.name} is not read; {self.advice}"


_EXPORT = "save it as an edge list or GraphML"
_TABLE = "save it as CSV or Parquet"
_MATRIX = "save the matrix as CSV or .npy"
_XML = rb"\s*(?:<[?!][^>]*>\s*)*<"
_SPACE_OR_COMMENTS = rb"(?:\s|[#%][^\n]*+\n)*+"

PARQUET = Format("Parquet", rb"PAR1[\x00-\x1f ]", ".parquet .pq .parq", binary=True)
WORKBOOK = Format("Excel", extensions=".xlsx .xlsm .xlsb .xls .ods", binary=True)
FORMATS = [
    PARQUET,
    WORKBOOK,
    Format("NumPy", rb"\x93NUMPY", ".npy", "matrix_files:read_npy", binary=True),
    Format("NumPy", b"", ".npz", "matrix_files:read_npz", binary=True),
    Format("MATLAB", rb"MATLAB \d\.\d MAT-file", ".mat", "matrix_files:read_mat", binary=True),
    Format("Matrix Market", rb"%%MatrixMarket", ".mtx", "matrix_files:read_mtx"),
    Format("GraphML", _XML + rb"graphml\b", ".graphml", "graphml:read_graphml", holds_gil=True),
    Format("GEXF", _XML + rb"gexf\b", ".gexf", "graph_files:read_gexf", holds_gil=True),
    Format(
        "GML",
        _SPACE_OR_COMMENTS + rb"(?:(?:Creator|Version)\b.*\s*)*graph\s*\[",
        ".gml",
        "graph_files:read_gml",
        holds_gil=True,
    ),
    Format(
        "Pajek",
        _SPACE_OR_COMMENTS + rb"\*(?i:vertices|network)\b",
        ".net .paj .pajek",
        "pajek:read_pajek",
        holds_gil=True,
    ),
    Format("JSON", rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:', ".json .jsonl .ndjson", "json_files:read_json"),
    Format("an adjacency list", rb"#.*\n# GMT .*\n#", ".adjlist .multiline_adjlist", advice=_EXPORT),
    Format("DIMACS", rb"(?:c\b.*\n)*+p (?:edge|col|sp|max|min) \d+ \d", ".dimacs", advice=_EXPORT),
    Format(
        "DOT",
        rb"(?:\s|//.*\n|/\*(?s:.*?)\*/)*+(?:strict\s+)?(?:di)?graph\b\s*(?:\w+|\x22.*\x22)?\s*\{(?!['}])",
        ".dot .gv",
        advice=_EXPORT,
    ),
    Format("GDF", rb"\s*(?i:nodedef|edgedef)>", ".gdf", advice=_EXPORT),
    Format("graph6", rb">>(?:di)?(?:graph|sparse)6<<", ".g6 .s6 .d6", advice=_EXPORT),
    Format("graph-tool's format", b"\xe2\x9b\xbe gt", advice=_EXPORT),
    Format("LEDA", _SPACE_OR_COMMENTS + rb"LEDA\.GRAPH", advice=_EXPORT),
    Format("LGL", b"", ".lgl", advice=_EXPORT),
    Format("multinet's mpx", rb"\s*(?i:#TYPE\s+multi|#LAYERS\s+.*directed)", ".mpx", advice=_EXPORT),
    Format("SIF", b"", ".sif", advice=_EXPORT),
    Format("UCINET DL", rb"\s*(?i:dl[\s,]+(?:n[mrc]?|format)\s*=)", ".dl", advice=_EXPORT),
    Format("GIFTI", _XML + rb"GIFTI\b", ".gii", advice=_MATRIX),
    Format("NIfTI or CIFTI", b"", ".nii", advice=_MATRIX),
    Format("HDF5", rb"\x89HDF", advice=_MATRIX),
    Format("XML other than GraphML and GEXF", rb"\s*<(?:\?xml|!DOCTYPE|html)", advice=_EXPORT),
    Format("Arrow or Feather", rb"ARROW1\0", advice=_TABLE),
    Format("Avro", rb"Obj\x01", advice=_TABLE),
    Format("ORC", b"", ".orc", advice=_TABLE),
    Format("R's own format", b"", ".rds .rda .rdata", advice=_TABLE),
    Format("SQLite", rb"SQLite format 3\0", advice=_TABLE),
    Format("a pickle", rb"\x80[\x02-\x05]", ".pkl .pickle .gpickle", advice=f"it can run code, so {_EXPORT}"),
    Format(
        "compressed data without its extension",
        rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
        advice="end its name in .gz, .bz2, .xz or .zst",
    ),
]
_BY_EXTENSION = {extension: entry for entry in FORMATS for extension in entry.extensions.split()}


def recognise(path: str, head: bytes) -> Format | None:
    """Find a file's format from its first bytes, or else from its extension. None stands for delimited text."""
    head = bytes(head[:SIGNATURE_BYTES]).removeprefix(b"\xef\xbb\xbf")
    named = _BY_EXTENSION.get(split_name(path).extension)
    if found := _signatures().match(head):
        signed = FORMATS[int(str(found.lastgroup)[1:])]
        # A general signature, such as that of XML, does not overrule an extension that names a reader.
        return named if named and named.reader and not named.binary and signed.advice else signed
    # Other programs save text as .mat or .xls.
    return None if named and named.binary and b"\0" not in head else named


@cache
def _signatures() -> re.Pattern[bytes]:
    signed = ((place, entry.signature) for place, entry in enumerate(FORMATS) if entry.signature)
    return re.compile(b"|".join(b"(?P<f%d>%s)" % pair for pair in signed))
