"""Read Excel and OpenDocument workbooks through python-calamine."""

import csv
import io
import zipfile
from datetime import datetime

from graphdist.errors import InputError
from graphdist.readers.edges import library_reading
from graphdist.readers.formats.table import WORKBOOK, recognise
from graphdist.readers.limits import check_expansion
from graphdist.readers.remarks import NotAGraph
from graphdist.readers.rules.columns import listing, plain

_CELL_BYTES = 8
_NOTES = ("readme", "notes", "about", "info", "legend", "metadata", "description", "codebook", "contents")


def is_workbook(path: str, content: bytes) -> bool:
    return recognise(path, content) is WORKBOOK


def sheets(content: bytes) -> dict[str, list[list[str]]]:
    """Return the rows of each visible sheet that has any, with every cell as text."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    found, cells = {}, 0
    with library_reading("a workbook"):
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            check_expansion("it", len(content), sum(part.file_size for part in parts))
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for entry in workbook.sheets_metadata:
            if entry.typ != SheetTypeEnum.WorkSheet or entry.visible != SheetVisibleEnum.Visible:
                continue
            sheet = workbook.get_sheet_by_name(entry.name, load_merged_cells=False)
            cells += sheet.height * sheet.width
            check_expansion("it", len(content), cells * _CELL_BYTES)
            if rows := sheet.to_python(preserve_errors=True):
                found[entry.name] = [list(map(_cell_text, row)) for row in rows]
    return found


def chosen_sheets(content: bytes, wanted: str | None) -> tuple[dict[str, bytes], list[str]]:
    """Return the sheets to read, as text, and the titles of those that are skipped as notes."""
    found = sheets(content)
    if wanted and wanted not in found:
        raise InputError(f"it has no sheet called {wanted} with anything in it, only {listing(list(found))}")
    notes = [title for title in found if plain(title) in _NOTES] if not wanted and len(found) > 1 else []
    titles = [wanted] if wanted else [title for title in found if title not in notes]
    if found and not titles:
        raise NotAGraph(f"its sheets {listing(notes)} are notes; if one holds a graph, choose it with --sheet")
    return {title: as_text(found[title]) for title in titles}, notes


def as_text(rows: list[list[str]]) -> bytes:
    """Write a sheet as tab-separated text, so that it is read by the rules of text files."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def _cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else repr(cell)
    if isinstance(cell, datetime):
        return cell.isoformat()
    # The only cells with a `value` are errors, such as #DIV/0!, which must not pass for comments or for zeros.
    return "NaN" if hasattr(cell, "value") else str(cell)
