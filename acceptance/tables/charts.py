"""Charts: sheets with a measurement on each row, beside norms and deviations.

A chart may hold several tables, one below another or side by side. Each has its own header.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from acceptance.analyses.spellings import is_only_a_unit, is_title_of_analysis, split_unit
from acceptance.tables.chart_tables import ChartColumn, ChartRow, ChartTable, IsKnown, Label
from acceptance.tables.columns import heading_key
from acceptance.tables.containers import Row
from acceptance.tables.film_clues import Whose, whose
from acceptance.tables.numbers import measurement_or_nan, says_no_value
from acceptance.tables.sheets import Sheet

_ANALYSIS_HEADINGS = ("analysis", "group", "groupname")
_MOST_ROWS_LOOKED_AT = 300
_MOST_COLUMNS_LOOKED_AT = 20
_LEAST_WIDTH_WITH_NUMBERED_FILMS = 5


@dataclass(frozen=True)
class Chart:
    """One file's tables of measurements."""

    name: str
    whose: Whose
    tables: list[ChartTable]

    @property
    def rows(self) -> list[ChartRow]:
        """Those of all its tables."""
        return [row for table in self.tables for row in table.rows]


class _Block(NamedTuple):
    """The columns in which tables stand one below another. Two blocks may stand side by side."""

    first_column: int
    label_column: int
    end_column: int | None
    """The column after its last, or None if it reaches to the end of each row."""

    def label(self, cells: Sequence[str]) -> str:
        return _cell_at(cells, self.label_column)

    def before_label(self, cells: list[str]) -> list[str]:
        return cells[self.first_column : self.label_column]

    def after_label(self, cells: list[str]) -> list[str]:
        return cells[self.label_column + 1 : self.end_column]

    def beside_label(self, cells: list[str]) -> list[str]:
        return self.before_label(cells) + self.after_label(cells)

    def within(self, cells: list[str]) -> list[str]:
        return cells[self.first_column : self.end_column]


class _Span(NamedTuple):
    """The rows of one table."""

    above: Sheet
    """The rows between the last measurement of the table before and the header."""
    header: list[str]
    body: Sheet


def read_chart(name: str, sheets: Sequence[Sheet], is_known: IsKnown) -> Chart | None:
    """Find a file's tables of measurements, and what it says of whose they are.

    Args:
        name: The file's name, with no suffix.
        sheets: Its sheets.
        is_known: Tells the name of a measurement.

    Returns:
        The chart, or None if no column holds a known name.
    """
    tables: list[ChartTable] = []
    other_rows = []
    for sheet in sheets:
        of_sheet = _tables_of_sheet(name, sheet, is_known)
        tables += of_sheet
        other_rows += _rows_with_clues(sheet, of_sheet)
    if not tables:
        return None
    return Chart(name, whose(name, other_rows), tables)


def _rows_with_clues(sheet: Sheet, tables: Sequence[ChartTable]) -> list[list[str]]:
    """The rows that may say whose chart it is. One with two cells may be `Patient ID, 123`."""
    places = {row.where for row in sheet}
    if len(places) < len(sheet):  # in a PDF, all the rows of a page have the same place
        return [row.cells for row in sheet]
    used = {row.where for table in tables for row in table.rows}
    return [row.cells for row in sheet if row.where not in used or len(row.cells) == 2]


def _tables_of_sheet(film: str, sheet: Sheet, is_known: IsKnown) -> list[ChartTable]:
    tables = []
    for part in _parts(sheet, is_known):
        for block in _find_blocks(part, is_known):
            for span in _find_spans(part, block, is_known):
                tables.append(_table_of(film, span, block))
    return [table for table in tables if table.rows]


def _parts(sheet: Sheet, is_known: IsKnown) -> list[Sheet]:
    """Split a sheet wherever the rows below a header have their names in other columns."""
    starts = [0]
    usual_columns: set[int] = set()
    after_last_known = 0
    for index, row in enumerate(sheet[:_MOST_ROWS_LOOKED_AT]):
        columns = _columns_of_names(row, is_known)
        if not columns or not _has_number(row.cells):
            continue
        gap = sheet[after_last_known:index]
        has_header = any(len(_filled(one.cells)) > 1 and not _has_number(one.cells) for one in gap)
        if usual_columns and has_header and usual_columns.isdisjoint(columns):
            starts.append(after_last_known)
            usual_columns = set()
        usual_columns.update(columns)
        after_last_known = index + 1
    return [sheet[start:end] for start, end in pairwise([*starts, len(sheet)])]


def _columns_of_names(row: Row, is_known: IsKnown) -> list[int]:
    cells = row.cells[:_MOST_COLUMNS_LOOKED_AT]
    return [column for column, cell in enumerate(cells) if cell and is_known(cell)]


def _find_blocks(sheet: Sheet, is_known: IsKnown) -> list[_Block]:
    """A block starts at each column with over a third as many known names as the fullest has."""
    names_by_column: dict[int, list[str]] = {}
    for row in sheet[:_MOST_ROWS_LOOKED_AT]:
        for column in _columns_of_names(row, is_known):
            names_by_column.setdefault(column, []).append(row.cells[column])
    if not names_by_column:
        return []
    # A merged cell such as "Wits" repeats itself beside the names of its group.
    n_names = {column: len(set(names)) for column, names in names_by_column.items()}
    most = max(n_names.values())
    name_columns = sorted(column for column, n in n_names.items() if n > most / 3)
    starts = [column for column in name_columns if column - 1 not in name_columns]
    ends = [*starts[1:], None]
    blocks = [_Block(start, start, end) for start, end in zip(starts, ends, strict=True)]
    blocks[0] = blocks[0]._replace(first_column=0)
    return blocks


def _find_spans(sheet: Sheet, block: _Block, is_known: IsKnown) -> list[_Span]:
    """Look for a header in each gap between the rows of known measurements."""
    spans: list[_Span] = []
    gap: Sheet = []
    for row in sheet:
        name = block.label(row.cells)
        if not (name and is_known(name) and _filled(block.beside_label(row.cells))):
            gap.append(row)
            continue
        last_header = spans[-1].header if spans else None
        index = _find_header(gap, row.cells, block, last_header)
        if index is not None:
            if spans:
                spans[-1].body.extend(gap[:index])
            spans.append(_Span(gap[:index], gap[index].cells, gap[index + 1 :]))
        elif spans:
            spans[-1].body.extend(gap)
        else:
            spans.append(_Span(gap, [], []))
        spans[-1].body.append(row)
        gap = []
    if spans:
        spans[-1].body.extend(gap)
    return spans


def _find_header(
    gap: Sheet, known_row: list[str], block: _Block, last_header: list[str] | None
) -> int | None:
    """Return the header's index in the gap. Rows of unknown measurements may follow it."""
    width = 1 + len(_filled(block.beside_label(known_row)))
    candidates = [index for index, row in enumerate(gap) if _may_be_header(row, width, block)]
    for index in reversed(candidates):
        if not _has_number(block.beside_label(gap[index].cells)):
            return index
    # A heading may be a patient's number.
    for index in reversed(candidates):
        if _has_word_above_number(gap[index].cells, known_row, block):
            return index
    # So may they all, in a table with a column for each film.
    if last_header is None:
        return candidates[0] if candidates and width >= _LEAST_WIDTH_WITH_NUMBERED_FILMS else None
    for index in candidates:
        if last_header and block.label(gap[index].cells) == block.label(last_header):
            return index
    return None


def _may_be_header(row: Row, width: int, block: _Block) -> bool:
    """Half of the table's columns need a heading. Those before the names alone are a title."""
    n_before = sum(map(_may_be_heading, block.before_label(row.cells)))
    n_after = sum(map(_may_be_heading, block.after_label(row.cells)))
    is_title = not n_after and not block.label(row.cells)
    return not is_title and n_before + n_after >= max(1, width / 2)


def _may_be_heading(cell: str) -> bool:
    """A unit, a dash or "n/a" is none."""
    return bool(_without_unit(cell).strip(" ()[]")) and not says_no_value(cell)


def _has_word_above_number(cells: list[str], known_row: list[str], block: _Block) -> bool:
    pairs = zip(block.after_label(cells), block.after_label(known_row), strict=False)
    for cell, below in pairs:
        is_word = _may_be_heading(cell) and any(map(str.isalpha, _without_unit(cell)))
        if is_word and _is_number(below):
            return True
    return False


def _table_of(film: str, span: _Span, block: _Block) -> ChartTable:
    keys = [heading_key(heading) for heading in span.header]
    section = _title_of(span, block)
    follows_a_title = bool(section)
    rows = []
    for where, cells in span.body:
        title = _title_in(cells, block)
        # Directly below "Steiner", "Skeletal" heads only a part of that analysis.
        if title and not (follows_a_title and is_title_of_analysis(section)):
            section = title
        follows_a_title = bool(title)
        name = block.label(cells)
        if cells == span.header or not name or not _has_number(block.beside_label(cells)):
            continue
        name_with_unit = f"{name} {_unit_among(block.after_label(cells))}".strip()
        label = Label(name_with_unit, _analysis_of(cells, keys, block) or section)
        rows.append(ChartRow(where, label, cells))
    return _with_its_columns(film, rows, span.header, block)


def _title_of(span: _Span, block: _Block) -> str:
    """The analysis that the header names above the measurements, or a title above the header."""
    titles = [_title_in(row.cells, block) for row in span.above]
    for title in reversed([*titles, block.label(span.header)]):
        if title and is_title_of_analysis(title):
            return title
    return ""


def _title_in(cells: list[str], block: _Block) -> str:
    filled = _filled(block.within(cells))
    return filled[0] if len(filled) == 1 and not _has_number(filled) else ""


def _with_its_columns(
    film: str, rows: Sequence[ChartRow], header: list[str], block: _Block
) -> ChartTable:
    """Make a table of the columns that have a heading or a number. The rest are only counted."""
    all_cells = [header, *(row.cells for row in rows)]
    indices = range(max(map(len, all_cells)))[block.first_column : block.end_column]
    in_use = [index for index in indices if any(_cell_at(cells, index) for cells in all_cells)]
    columns = {}
    for position, index in enumerate(in_use, 1):
        heading = _cell_at(header, index)
        has_numbers = _has_number(_cell_at(row.cells, index) for row in rows)
        if index != block.label_column and (heading or has_numbers):
            columns[index] = ChartColumn(heading, position, index < block.label_column)
    own_rows = [row._replace(cells=[_cell_at(row.cells, n) for n in columns]) for row in rows]
    return ChartTable(film, block.label(header), list(columns.values()), len(in_use), own_rows)


def _unit_among(cells: Sequence[str]) -> str:
    """The first cell that holds only a unit, such as "[mm]"."""
    return next(filter(is_only_a_unit, cells), "")


def _analysis_of(cells: list[str], keys: Sequence[str], block: _Block) -> str:
    for cell in _filled(block.before_label(cells)):
        if is_title_of_analysis(cell):
            return cell
    by_key = dict(zip(keys, cells, strict=False))
    for key in _ANALYSIS_HEADINGS:
        if by_key.get(key):
            return by_key[key]
    return ""


def _without_unit(cell: str) -> str:
    text, _ = split_unit(cell)
    return text


def _cell_at(cells: Sequence[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""


def _filled(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _is_number(cell: str) -> bool:
    return math.isfinite(measurement_or_nan(cell))


def _has_number(cells: Iterable[str]) -> bool:
    return any(_is_number(cell) for cell in cells)
