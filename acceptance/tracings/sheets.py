"""Rows of text from CSV, TSV and xlsx files, as spreadsheets really save them."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from acceptance.tracings.source import Source
from models.common.errors import InputError
from models.common.files import check_size

HEADER_WITHIN_ROWS = 60
FORMULA_STARTS = ("=", "+", "-", "@")
SAVE_AGAIN = "Save it again as CSV or .xlsx."

Row = tuple[str, list[str]]
"""Where it stands, such as "line 7", and its cells."""

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))


def clean_cell(cell: str) -> str:
    if not cell.isascii() or "\x1a" in cell:
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip()
    if cell.startswith('="') and cell.endswith('"'):  # Excel's way to keep leading zeros
        return cell[2:-1]
    # An apostrophe keeps a spreadsheet from running text as a formula, or eating its zeros.
    guarded = cell.startswith("'") and (cell.startswith(FORMULA_STARTS, 1) or cell[1:].isdigit())
    return cell[1:] if guarded else cell


def read_sheets(source: Source, is_header: Callable[[Sequence[str]], bool]) -> list[list[Row]]:
    """The non-empty rows of each sheet. The delimiter is the one under which a header appears."""
    path, data, text = source.path, source.data, source.text
    if data.startswith(b"PK"):
        return _workbook(path, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(path, "is an old .xls or a password-protected workbook", SAVE_AGAIN)
    stated = re.match(r'\s*"?sep=(.)', text, re.IGNORECASE)
    delimiters = [*(stated[1] if stated else ""), ",", ";", "\t", "|"]
    for delimiter in delimiters:
        start = islice(_rows(path, text[:200_000], delimiter, strict=False), HEADER_WITHIN_ROWS)
        if any(is_header(cells) for _, cells in start):
            return [list(_rows(path, text, delimiter))]
    return [list(islice(_rows(path, text[:2000], delimiters[0], strict=False), 1))]


def _rows(path: Path, text: str, delimiter: str, *, strict: bool = True) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            # An open quote swallows the rows after it into one cell.
            if strict and any(
                c.count("\n") + c.count("\r") and c.count(delimiter) > 3 for c in raw
            ):
                raise csv.Error("a quotation mark is not closed")
            if any(cells := [clean_cell(cell) for cell in raw]):
                yield f"line {line}", cells
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(path, f"line {line} is not valid CSV ({error})", SAVE_AGAIN) from error


def _workbook(path: Path, data: bytes) -> list[list[Row]]:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_size(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = []
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some writers record a wrong extent
                prefix = f"sheet {sheet.title} " if len(book.worksheets) > 1 else ""
                rows = (
                    (f"{prefix}line {number}", [_cell_text(value) for value in values])
                    for number, values in enumerate(sheet.iter_rows(values_only=True), 1)
                )
                sheets.append([row for row in rows if any(row[1])])
            return sheets
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can make its parsers raise anything
        raise InputError(path, f"is not a readable .xlsx workbook ({error})", SAVE_AGAIN) from error


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, float) and round(value, 3) == value:
        return f"{value:.4f}"  # a number's point must not look like a thousands separator
    return "" if value is None else clean_cell(str(value))
