"""Every value in a file, folder or zip of measurements, with its film and its label."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from acceptance.tables.bad_files import read_each
from acceptance.tables.chart_tables import ChartTable, IsKnown
from acceptance.tables.charts import Chart, read_chart
from acceptance.tables.films_in_columns import cells_by_column
from acceptance.tables.numbers import looks_like_number
from acceptance.tables.records import TracingFile
from acceptance.tables.sheets import IsHeader, Sheet, read_sheets
from acceptance.tables.sources import SHEET_SUFFIXES, Source, open_sources
from acceptance.tables.table import HEAD_EACH_COLUMN, find_table
from acceptance.tables.value_column import ValueColumns, choose_columns
from acceptance.tables.value_tables import Cell, find_value_tables, roles_in
from acceptance.tables.vocabulary import Vocabulary
from models.common.errors import InputError
from models.common.messages import Message, Private, Setting
from models.common.text import some

MOST_HEADINGS = 1000
FORMS_OF_VALUES = Message("Head the columns `image,SNA,SNB,ANB,...`, or `image,measurement,value`.")
_OTHER_DELIMITERS = {";", "\t", "|"}
_MOST_CELLS_LOOKED_AT = 20
_MOST_LISTINGS_IN_A_CHART = 2
"""One patient's chart may list most of its measurements again, under a second analysis."""


class UnknownMeasurementsError(InputError):
    """None of a product's `names` is a known measurement."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.names = list(names)
        listed = some(self.names)
        cause = Message(
            "holds no measurement that is known for certain (it has {names})",
            names=Private(listed, instead="other names") if listed else Message("none"),
        )
        remedy = Message(
            "{forms} Or say what the names mean with {setting}.",
            forms=FORMS_OF_VALUES,
            setting=Setting("measurement_names"),
        )
        super().__init__(path, cause, remedy)


@dataclass
class FoundValues:
    """The values at a path, before their labels are understood."""

    cells: list[Cell]
    from_several_files: bool
    columns: ValueColumns | None = None
    """The columns that were read, where there was a choice."""


@dataclass
class _Content:
    """A file gives either tables that name their films, or one chart."""

    cells: list[Cell] = field(default_factory=list)
    long_tables: list[ChartTable] = field(default_factory=list)
    """Each film's rows in a long table that has several columns of numbers."""
    charts: list[Chart] = field(default_factory=list)

    @property
    def names(self) -> set[str]:
        """Those of the measurements in the tables that name their films."""
        in_long_tables = {row.label.name for table in self.long_tables for row in table.rows}
        return {cell.label.name for cell in self.cells} | in_long_tables


def find_values(
    into: TracingFile,
    encoding: str | None,
    vocabulary: Vocabulary,
    column: str | None,
    *,
    is_reference: bool,
) -> FoundValues:
    """Read every value at `into.path`.

    Args:
        into: Takes the notes, and an entry for each chart and each bad file.
        encoding: The encoding of text, if the user gave one.
        vocabulary: Knows the names of measurements.
        column: The heading or the position of the column that the user says to read.
        is_reference: The files are the clinic's own.

    Returns:
        The values as they are written, each with its film and its label.

    Raises:
        InputError: The path cannot be read, or holds no table and no chart.
    """
    is_known = vocabulary.is_known
    sources = open_sources(into.path, SHEET_SUFFIXES, encoding)
    if sources.are_several:
        content = _read_several(sources.files, into, is_known, is_reference=is_reference)
    else:
        (source,) = sources.files
        content = _read_file(source, into.notes, is_known)
    if content.charts and not sources.are_several and not column:
        (chart,) = content.charts
        cells = cells_by_column(chart)
        if cells:
            return FoundValues(cells, from_several_files=False)

    tables = content.long_tables + [table for chart in content.charts for table in chart.tables]
    if not tables:
        return FoundValues(content.cells, sources.are_several)
    columns = choose_columns(tables, into.path, column, vocabulary.range_of)
    for table in content.long_tables:
        content.cells += _cells_of(table, columns, into.notes)
    for chart in content.charts:
        entry = into.tracing(chart.name, "", chart.name, whose=chart.whose)
        if not any(table in columns.by_table for table in chart.tables):
            entry.fault = Message("has no column of values as the other files do")
        for table in chart.tables:
            content.cells += _cells_of(table, columns, into.notes, file=f"{chart.name} ")
    return FoundValues(content.cells, sources.are_several, columns)


def _cells_of(
    table: ChartTable, columns: ValueColumns, notes: list[str], file: str = ""
) -> list[Cell]:
    """The values in a table's chosen column. `file` goes before the place of each."""
    index = columns.by_table.get(table)
    if index is None:
        start = file + table.rows[0].where
        notes.append(f"the table at {start}, as nothing shows which column holds its values")
        return []
    return [
        Cell(file + row.where, table.film, row.label, row.cells[index], row.about_film, row.clues)
        for row in table.rows
    ]


def _read_several(
    sources: Iterable[Source], into: TracingFile, is_known: IsKnown, *, is_reference: bool
) -> _Content:
    total = _Content()

    def read_file(source: Source) -> bool:
        if source.suffix not in SHEET_SUFFIXES:
            return False
        content = _read_file(source, into.notes, is_known)
        if not content.charts and not any(map(is_known, content.names)):
            raise UnknownMeasurementsError(source.path, _labels_in(source))
        total.cells += content.cells
        total.long_tables += content.long_tables
        total.charts += content.charts
        return True

    tally = read_each(sources, read_file, into, is_reference=is_reference)
    if not tally.n_files:
        raise InputError(into.path, "holds no file", FORMS_OF_VALUES)
    if tally.all_passed_over:
        for source in tally.passed_over:
            source.refuse_unread_format()
        raise UnknownMeasurementsError(tally.passed_over[0].path, [])
    return total


def _read_file(source: Source, notes: list[str], is_known: IsKnown) -> _Content:
    """Read the tables that name their films, or else a chart with measurements in its rows."""

    def shows_delimiter(cells: Sequence[str]) -> bool:
        return bool(roles_in(cells, is_known)) or _is_row_of_chart(cells, is_known)

    sheets = _sheets(source, shows_delimiter, is_known)
    if not any(sheets):
        raise InputError(source.path, Message("is empty"), FORMS_OF_VALUES)
    tables = find_value_tables(source, sheets, is_known)
    if not any(table.has_known_measurement() for table in tables):
        chart = read_chart(source.own_name, sheets, is_known)
        if not chart or not any(is_known(row.label.name) for row in chart.rows):
            _refuse_table_without_films(source, sheets, is_known)
        if chart and not source.is_one_of_several:
            _refuse_long_table_without_films(source, chart, is_known)
        if chart:
            _refuse_split_decimals(source, chart)
            return _Content(charts=[chart])
    content = _Content()
    for table in tables:
        if table.needs_a_choice_of_column and table.has_known_measurement():
            content.long_tables += table.by_film(notes)
        else:
            content.cells += table.cells(notes)
    return content


def _refuse_split_decimals(source: Source, chart: Chart) -> None:
    """Decimal commas in a CSV give whole numbers, with the last of them under no heading."""
    if source.suffix != ".csv":
        return
    for table in chart.tables:
        cells = [cell for row in table.rows for cell in row.cells]
        are_whole = all(re.fullmatch(r"-?[0-9]*", cell) for cell in cells)
        if are_whole and len(table.columns) > 1 and not table.columns[-1].heading:
            cause = Message("has more values than there are headings")
            raise InputError(source.path, cause, HEAD_EACH_COLUMN)


def _refuse_table_without_films(source: Source, sheets: Sequence[Sheet], is_known: IsKnown) -> None:
    def names_measurements(cells: Sequence[str]) -> bool:
        known = [cell for cell in cells[:_MOST_CELLS_LOOKED_AT] if cell and is_known(cell)]
        return len(known) > 1

    for sheet in sheets:
        table = find_table(source, sheet, names_measurements)
        if table and any(any(map(looks_like_number, row.cells)) for row in table.below):
            cause = Message("has columns of measurements, but none that names the images")
            raise table.error(cause, FORMS_OF_VALUES)


def _refuse_long_table_without_films(source: Source, chart: Chart, is_known: IsKnown) -> None:
    """With an unknown heading over its films' names, a long table looks like one patient's."""
    listings = Counter(row.label for row in chart.rows if is_known(row.label.name))
    if listings and median(listings.values()) > _MOST_LISTINGS_IN_A_CHART:
        cause = Message("lists each measurement many times, but has no column headed as the images")
        remedy = Message("Head the column that names the films or the patients `image`.")
        raise InputError(source.path, cause, remedy)


def _is_row_of_chart(cells: Sequence[str], is_known: IsKnown) -> bool:
    # Split at a decimal comma, "SNA;82,5" would seem to be a name and a number.
    if len(cells) < 2 or _OTHER_DELIMITERS.intersection("".join(cells)):
        return False
    return any(map(is_known, cells[:_MOST_CELLS_LOOKED_AT]))


def _sheets(source: Source, is_header: IsHeader, is_known: IsKnown) -> list[Sheet]:
    def heading_for(json_key: str) -> str:
        if is_known(json_key):
            return "measurement"
        return "group" if source.is_one_of_several else "image"

    return read_sheets(source, is_header, heading_for)


def _labels_in(source: Source) -> list[str]:
    """The first text of each row that has a number, for the user to say what they mean."""

    def has_several_cells(cells: Sequence[str]) -> bool:
        return sum(1 for cell in cells if cell) > 1

    labels = []
    for sheet in _sheets(source, has_several_cells, is_known=lambda _: False):
        for row in sheet:
            filled = [cell for cell in row.cells if cell]
            if any(map(looks_like_number, filled)):
                labels.append(filled[0])
    return list(dict.fromkeys(labels))[:MOST_HEADINGS]
