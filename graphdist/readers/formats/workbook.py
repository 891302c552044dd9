"""Read Excel and OpenDocument workbooks through python-calamine."""

import csv
import io
import zipfile
from datetime import datetime

from graphdist.readers.edges import library_reading
from graphdist.readers.formats.table import WORKBOOK, recognise
from graphdist.readers.limits import check_expansion

_CELL_BYTES = 8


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
