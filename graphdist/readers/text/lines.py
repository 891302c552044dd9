"""Split a text file into lines and fields, and detect its delimiter, blank lines and comments."""

import csv
import re
from codecs import BOM_UTF8
from collections import Counter
from typing import NamedTuple

from graphdist.errors import InputError
from graphdist.readers.files import composed

# In order of preference: a comma may be a decimal mark, and a space a part of a name.
DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
HEAD_BYTES = 1 << 16
SAMPLE_LINES = 40
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf|infinity)", re.I)
# The line that tells Excel the delimiter counts as blank too.
_BLANK = re.compile(r'[\s,;|"]*|"?sep=."?')
# A line break within quotes is replaced by this, so that a row is always one line.
LINE_BREAK = "\v"
NOT_UTF8 = "is not UTF-8 text; give its --encoding, such as cp1252 or utf-16"
# A comment is matched too, so that a quote in it opens no field.
_QUOTED = re.compile(rb'^[#%].*|(?<![^\n\r\t;|, ])"(?:[^"]++|"")*+"(?![^\n\r\t;|, ])', re.M)
_QUOTES_WITHIN_LINES = re.compile(rb'(?:[^"]*+"[^"\n\r]*+")*+[^"]*+')
_LINE_END = re.compile(rb"\r\n?|\n")
# networkx ends each line of an edge list with a dictionary of attributes.
DICTIONARY = re.compile(r"(?<=[ \t,;|])\{(?:'.*)?\}$")
_ATTRIBUTE = re.compile(r"'([^']+)': (?:np\.\w+\()?('[^']*'|[^,(){}]*)")


class Sample(NamedTuple):
    """The first lines of a file, and the fields of those that are neither blank nor comments, by line number."""

    lines: list[str]
    delimiter: str
    rows: dict[int, list[str]]
    width: int
    attributes: dict[str, str] | None = None  # If its lines end in dictionaries, this has a value for each key.


def is_number(field: str) -> bool:
    return _NUMBER.fullmatch(field) is not None


def is_blank(line: str) -> bool:
    return _BLANK.fullmatch(line) is not None


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(("#", "%"))


def attributes_of(dictionary: str) -> dict[str, str]:
    return dict(_ATTRIBUTE.findall(dictionary))


def with_rows_as_lines(block: bytes) -> bytes:
    """Replace the line breaks within quoted fields by LINE_BREAK."""
    if b'"' not in block or _QUOTES_WITHIN_LINES.fullmatch(block):
        return block

    def on_one_line(found: re.Match[bytes]) -> bytes:
        return _LINE_END.sub(LINE_BREAK.encode(), found[0]) if found[0].startswith(b'"') else found[0]

    return _QUOTED.sub(on_one_line, block)


def decode(content: bytes) -> str:
    try:
        return composed(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        row = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"row {row} {NOT_UTF8}") from None


def text_lines(content: bytes) -> list[str]:
    return decode(content).replace("\r\n", "\n").replace("\r", "\n").split("\n")


def split_fields(line: str, delimiter: str) -> list[str]:
    if '"' not in line:
        return line.split() if delimiter == " " else [field.strip() for field in line.split(delimiter)]
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    try:
        return [field.strip() for field in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error as error:
        raise InputError(f"cannot split a row into fields: {error}") from None


def head_sample(block: bytes) -> Sample:
    """Sample the start of a block of whole lines, or all of it if the start holds too few rows."""
    if block.isspace():
        return sample_of(b"")
    end = block.find(b"\n", HEAD_BYTES) + 1
    sample = sample_of(block[:end] if end else block)
    return sample if len(sample.rows) > 2 or not end else sample_of(block)


def sample_of(head: bytes) -> Sample:
    """Sample some whole lines. The delimiter is the one that splits the most of them into equally many fields."""
    if b"\0" in head[:HEAD_BYTES]:
        raise InputError(
            "it is neither UTF-8 text nor a known format; give its --encoding, such as utf-16, "
            "or leave it out with --include"
        )
    lines: list[str] = []
    content: dict[int, str] = {}
    attributes: dict[str, str] | None = None
    for number, raw in enumerate(with_rows_as_lines(head.removeprefix(BOM_UTF8)).splitlines()):
        try:
            lines.append(line := raw.decode("utf-8-sig"))
        except UnicodeDecodeError:
            raise InputError(f"row {number + 1} {NOT_UTF8}") from None
        if is_blank(line) or is_comment(line):
            continue
        if line.endswith("}") and (dictionary := DICTIONARY.search(line)):
            line, attributes = line[: dictionary.start()] + "1", (attributes or {}) | attributes_of(dictionary[0])
        content[number] = line
        if len(content) == SAMPLE_LINES:
            break
    best, best_score = Sample(lines, ",", {number: [line.strip()] for number, line in content.items()}, 1), 0.0
    for delimiter in DELIMITERS:
        if not any(delimiter in line or (delimiter == " " and "\t" in line) for line in content.values()):
            continue
        rows = {number: split_fields(line, delimiter) for number, line in content.items()}
        width, agreeing = Counter(len(fields) for fields in reversed(rows.values())).most_common(1)[0]
        is_decimal_mark = delimiter == "," and _is_spaced_numbers(next(reversed(content.values())))
        score = agreeing - 0.5 if is_decimal_mark else agreeing
        if width > 1 and score > best_score:
            best, best_score = Sample(lines, delimiter, rows, width, attributes), score
    return best


def _is_spaced_numbers(line: str) -> bool:
    """Say whether a line is like `1 2 0,5`, where the comma is a decimal mark."""
    fields = line.split()
    return len(fields) > 2 and all(is_number(field) and field.strip(",") == field for field in fields)
