"""A table with a header, as people and programs lay one out, whatever its values are."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from acceptance.images.deidentified import COPY_NAME
from acceptance.images.formats import IMAGE_SUFFIXES
from acceptance.tables.containers import Row
from acceptance.tables.dates import Dates
from acceptance.tables.film_clues import whose
from acceptance.tables.numbers import is_blank, looks_like_number
from acceptance.tables.phrases import place
from acceptance.tables.sheets import HEADER_WITHIN_ROWS, IsHeader, Sheet
from acceptance.tables.sources import Source
from models.common.errors import InputError
from models.common.messages import Message

_TOTAL = re.compile(r"((grand |sub)?totals?|summe?|mean|average)[.:]?", re.IGNORECASE)
_STATISTIC = re.compile(
    r"(median|sd|std\.? ?dev|min|max|(norm|normal|reference)s?( ?values?)?)[.:]?", re.IGNORECASE
)
"""These mark a summary only in the place of a film. Elsewhere, Max or SD may be a tracer."""
_ALSO_FIRST_NAMES = ("max", "min")
_PLAIN_NUMBER = re.compile(r"-?[0-9]+([.,][0-9]+)?")
_COMMENT_STARTS = ("#", "```")
HEAD_EACH_COLUMN = Message(
    "Head each column. With decimal commas, separate the columns by semicolons."
)


@dataclass(frozen=True)
class Layout:
    """What a table's columns are for, each by its index."""

    film: int | None
    """None where the whole table is of one film, and its file's name says which."""
    values: Sequence[int]
    """The columns of coordinates or of measured values."""
    item: int | None
    """The column that names a row's landmark or measurement. Only a long table has one."""
    is_known_item: Callable[[str], bool]
    about_film: Sequence[int] = ()
    """The columns, such as the tracer's, whose cells may be merged as the film's are."""


class DataRow(NamedTuple):
    """A row that gives values, or says that there are none. It has a cell for each heading."""

    where: str
    film: str
    cells: list[str]


@dataclass
class Body:
    """A table's rows of data, and where the others stand."""

    rows: list[DataRow] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    """Comments, rows of units and the footer."""
    summaries: list[str] = field(default_factory=list)
    """Totals, means and norms."""


@dataclass(frozen=True)
class Table:
    """A sheet, split at its header."""

    source: Source
    above: list[Row]
    """Titles, and whatever else precedes the header."""
    header: Row
    below: list[Row]
    """Each has at least as many cells as the header."""

    @property
    def headings(self) -> list[str]:
        """The header's cells."""
        return self.header.cells

    def error(self, cause: Message, remedy: Message) -> InputError:
        """Make the error for a fault in this table."""
        return InputError(self.source.path, cause, remedy)


def find_table(source: Source, sheet: Sheet, is_header: IsHeader) -> Table | None:
    """Find the first header near the top of a sheet. Return None if there is none."""
    for index, header in enumerate(sheet[:HEADER_WITHIN_ROWS]):
        if is_header(header.cells):
            below = [_padded(row, len(header.cells)) for row in sheet[index + 1 :]]
            return Table(source, sheet[:index], header, below)
    return None


def find_tables(
    source: Source, sheet: Sheet, is_header: IsHeader, is_later_header: IsHeader | None = None
) -> list[Table]:
    """Find a sheet's first table, and each later one that has another header.

    Args:
        source: The sheet's file.
        sheet: Its rows.
        is_header: Recognises a header.
        is_later_header: Takes its place below the first header, if it is given.

    Returns:
        The tables, or nothing if there is no header near the top.
    """
    first = find_table(source, sheet, is_header)
    if first is None:
        return []
    tables = [Table(source, first.above, first.header, [])]
    for row in sheet[len(first.above) + 1 :]:
        table = tables[-1]
        if _is_another_header(row, table, is_later_header or is_header):
            # With no row below it, the last header was only the upper half of this one.
            above = table.below[-1:] or [*table.above, table.header]
            tables.append(Table(source, above, row, []))
        else:
            table.below.append(_padded(row, len(table.headings)))
    return [table for table in tables if table.below or table is tables[-1]]


def _is_another_header(row: Row, table: Table, is_header: IsHeader) -> bool:
    has_numbers = any(map(_PLAIN_NUMBER.fullmatch, row.cells))
    if has_numbers or row.cells == table.headings:
        return False
    return is_header(row.cells)


def read_body(table: Table, layout: Layout) -> Body:
    """Sort the rows below the header, and give each row of data its film.

    Args:
        table: The table. Rows that repeat its header are left out.
        layout: What its columns are for.

    Returns:
        The rows of data with their merged cells filled in, and the places of the other rows.

    Raises:
        InputError: A row is a header that is not understood, has too many values, or names no film.
    """
    width = 1 + max(index for index, heading in enumerate(table.headings) if heading)
    rows = [row for row in table.below if row.cells[:width] != table.headings[:width]]
    n_before_footer = _count_before_footer(rows, layout)
    rows_before_footer = _unmerged(rows[:n_before_footer], layout)
    has_summaries = _has_summaries(rows_before_footer, layout)
    body = Body()
    for row in rows_before_footer:
        film = table.source.own_name if layout.film is None else row.cells[layout.film]
        if _is_rest_of_header(table, layout, row):
            body.remarks.append(row.where)
            continue
        _refuse_second_header(table, layout, row)
        if _is_remark(row.cells, film, layout):
            body.remarks.append(row.where)
        elif has_summaries and _is_summary(row.cells, layout):
            body.summaries.append(row.where)
        else:
            _refuse_unheaded_values(table, row, width)
            if not film:
                cause = Message("{where} has values, but names no image", where=place(row.where))
                raise table.error(cause, Message("Name the image on every row, or delete the row."))
            body.rows.append(DataRow(row.where, film, row.cells))
    body.remarks += [row.where for row in rows[n_before_footer:]]
    return body


def dates_of_table(table: Table, body: Body) -> Dates:
    """The dates in the titles and the file's name, if the table is one patient's among several."""
    if not table.source.is_one_of_several or len({row.film for row in body.rows}) != 1:
        return Dates()
    titles = [row.cells for row in table.above]
    return whose(table.source.name, [*titles, ["ID", body.rows[0].film]]).dates


def _padded(row: Row, width: int) -> Row:
    n_missing = width - len(row.cells)
    return Row(row.where, row.cells + [""] * n_missing) if n_missing > 0 else row


def _has_number(cells: Sequence[str], layout: Layout) -> bool:
    return any(looks_like_number(cells[column]) for column in layout.values)


def _count_before_footer(rows: Sequence[Row], layout: Layout) -> int:
    """The footer follows the last row that has a number, or that is a film's blank answer."""
    if not rows or _has_number(rows[-1].cells, layout):
        return len(rows)
    patterns = {_name_pattern(row.cells, layout) for row in rows if _has_number(row.cells, layout)}
    patterns.discard("")
    for index in reversed(range(len(rows))):
        cells = rows[index].cells
        is_named_like_the_films = _name_pattern(cells, layout) in patterns
        if _has_number(cells, layout) or is_named_like_the_films or _is_an_answer(cells, layout):
            return index + 1
    return len(rows)


def _name_pattern(cells: Sequence[str], layout: Layout) -> str:
    """The film's name without its particular numbers, so that case7 is like case12."""
    if layout.film is None:
        return ""
    return re.sub(r"\d+", "0", cells[layout.film])


def _is_an_answer(cells: Sequence[str], layout: Layout) -> bool:
    """Whether a row names a known landmark or measurement, or what can only be a film."""
    if layout.item is not None and layout.is_known_item(cells[layout.item]):
        return True
    if layout.film is None:
        return False
    film = cells[layout.film]
    return bool(COPY_NAME.search(film)) or film.lower().endswith(IMAGE_SUFFIXES)


def _unmerged(rows: Sequence[Row], layout: Layout) -> Sequence[Row]:
    """Fill in a long table's merged cells, which name a film on the first of its rows alone.

    Below a film that is named on one row after another, an empty cell is no merged one.
    """
    if layout.film is None or layout.item is None:
        return rows
    filled = []
    merged_from: list[str] | None = None
    film_above = ""
    for where, cells in rows:
        film = cells[layout.film]
        has_item = bool(cells[layout.item])
        if film and (has_item or not film.startswith(_COMMENT_STARTS)):
            merged_from = None if film == film_above else cells
        elif has_item and merged_from is not None and not _is_summary(cells, layout):
            cells = _filled_in(cells, merged_from, [layout.film, *layout.about_film])
            merged_from = cells
        film_above = film if has_item else ""
        filled.append(Row(where, cells))
    return filled


def _filled_in(cells: list[str], cells_above: list[str], columns: Sequence[int]) -> list[str]:
    filled = list(cells)
    for column in columns:
        if not filled[column]:
            filled[column] = cells_above[column]
    return filled


def _is_remark(cells: Sequence[str], film: str, layout: Layout) -> bool:
    """A row with no number is no remark if it names its film, and in a long table its item."""
    lacks_item = layout.item is not None and not cells[layout.item]
    if not film or lacks_item:
        return not _has_number(cells, layout)
    is_comment = layout.item is None and film.startswith(_COMMENT_STARTS)
    return is_comment and all(is_blank(cells[column]) for column in layout.values)


def _has_summaries(rows: Sequence[Row], layout: Layout) -> bool:
    """With no other summary beside it, Max or Min is a patient."""
    summaries = [row.cells for row in rows if _is_summary(row.cells, layout)]
    if layout.film is None:
        return bool(summaries)
    names = {cells[layout.film].casefold() for cells in summaries}
    return len(names) > 1 or names.isdisjoint(_ALSO_FIRST_NAMES)


def _is_summary(cells: Sequence[str], layout: Layout) -> bool:
    first_text = next(cell for cell in cells if cell)
    # "Sum" is also one of Björk's measurements.
    if _TOTAL.fullmatch(first_text) and not _is_item_of_row(first_text, cells, layout):
        return True
    if layout.film is None:
        return False
    film = cells[layout.film]
    if not film and layout.item is None:
        film = first_text
    return bool(_TOTAL.fullmatch(film) or _STATISTIC.fullmatch(film))


def _is_item_of_row(text: str, cells: Sequence[str], layout: Layout) -> bool:
    return layout.item is not None and cells[layout.item] == text and layout.is_known_item(text)


def _repeats_the_films_heading(table: Table, layout: Layout, row: Row) -> bool:
    return layout.film is not None and row.cells[layout.film] == table.headings[layout.film]


def _is_rest_of_header(table: Table, layout: Layout, row: Row) -> bool:
    """The heading of the films may be merged down into a row of units."""
    is_first = row.cells == table.below[0].cells
    return is_first and _repeats_the_films_heading(table, layout, row)


def _refuse_second_header(table: Table, layout: Layout, row: Row) -> None:
    if _repeats_the_films_heading(table, layout, row):
        remedy = Message("Its other headings are not known. Correct them, or delete that table.")
    elif _heads_the_columns_anew(table, layout, row):
        remedy = Message("Head its column of images as the first table's is headed.")
    else:
        return
    cause = Message("{where} is a second, different header", where=place(row.where))
    raise table.error(cause, remedy)


def _heads_the_columns_anew(table: Table, layout: Layout, row: Row) -> bool:
    """Whether a later row of a wide table puts other names over its columns of values."""
    is_first = row.cells == table.below[0].cells
    if layout.item is not None or is_first or _has_number(row.cells, layout):
        return False
    others = [row.cells[n] for n in layout.values if row.cells[n] not in ("", table.headings[n])]
    names = {cell for cell in others if cell in table.headings or layout.is_known_item(cell)}
    return len(names) > 1


def _refuse_unheaded_values(table: Table, row: Row, width: int) -> None:
    """Decimal commas in a CSV give numbers beyond the last heading."""
    if any(cell[:1].isdigit() for cell in row.cells[width:]):
        cause = Message("{where} has more values than there are headings", where=place(row.where))
        raise table.error(cause, HEAD_EACH_COLUMN)
