"""Rows of text from CSV, TSV and xlsx files, as spreadsheets really save them."""

import codecs
import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from models.errors import InputError

MAX_FILE_BYTES = 200 * 10**6
HEADER_WITHIN_ROWS = 60
FORMULA_STARTS = ("=", "+", "-", "@")
SAVE_AGAIN = "Save it again as CSV or .xlsx."

Row = tuple[str, list[str]]
"""Where it stands, such as "line 7", and its cells."""

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\x1a"))
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: Path) -> bytes:
    try:
        _check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(
            path,
            f"cannot be read ({error.strerror})",
            "Check the path, and close the file if open.",
        ) from error
    _check_size(path, len(data))
    return data


def _check_size(path: Path, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(
            path,
            f"holds {size / 1e6:.0f} MB, past the limit of {MAX_FILE_BYTES // 10**6} MB",
            "Check that it is the file of points.",
        )


def decode_text(data: bytes, path: Path) -> str:
    """UTF-8, UTF-16 or UTF-32 where the bytes prove it, else Windows-1252."""
    encodings = [name for bom, name in _BOMS if data.startswith(bom)][:1]
    if not encodings and data[:2000].count(0) > len(data[:2000]) / 4:
        encodings = [
            "utf-16-le" if data[1:2000:2].count(0) > data[:2000:2].count(0) else "utf-16-be"
        ]
    for encoding in encodings or ("utf-8-sig", "cp1252"):
        try:
            text = data.decode(encoding).rstrip("\0")
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text
    raise InputError(path, "is not text or an .xlsx workbook", SAVE_AGAIN)


def clean_cell(cell: str) -> str:
    if not cell.isascii() or "\x1a" in cell:
        cell = unicodedata.normalize("NFC", cell.translate(_INVISIBLE))
    cell = cell.strip()
    if cell.startswith('="') and cell.endswith('"'):  # Excel's way to keep leading zeros
        return cell[2:-1]
    # An apostrophe keeps a spreadsheet from running text as a formula, or eating its zeros.
    guarded = cell.startswith("'") and (cell.startswith(FORMULA_STARTS, 1) or cell[1:].isdigit())
    return cell[1:] if guarded else cell


def read_sheets(
    path: Path, data: bytes, is_header: Callable[[Sequence[str]], bool]
) -> list[list[Row]]:
    """The non-empty rows of each sheet. The delimiter is the one under which a header appears."""
    if data.startswith(b"PK"):
        return _workbook(path, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(path, "is an old .xls or a password-protected workbook", SAVE_AGAIN)
    text = decode_text(data, path)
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
            _check_size(path, sum(member.file_size for member in archive.infolist()))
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
