"""Tables of measurements that have a column for the film: wide, or long."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from acceptance.analyses.spellings import is_only_a_unit, is_title_of_analysis
from acceptance.tables.chart_tables import ChartColumn, ChartRow, ChartTable, IsKnown, Label
from acceptance.tables.columns import find_column, heading_key, read_columns
from acceptance.tables.film_clues import (
    UNDER_NO_HEADING,
    ClueColumns,
    Named,
    RowClues,
    is_patient_number_heading,
    named_by,
)
from acceptance.tables.film_columns import FILM_ROLES
from acceptance.tables.numbers import looks_like_number, measurement_or_nan
from acceptance.tables.sheets import Sheet
from acceptance.tables.sources import Source
from acceptance.tables.table import DataRow, Layout, Table, dates_of_table, find_tables, read_body

_LONG_HEADINGS = {
    "name": ("measurement", "measurementname", "measure", "parameter", "variable", "item", "name"),
    "value": ("value", "result", "measured"),
    "unit": ("unit", "units"),
    "analysis": ("analysis",),
}
_INSTEAD_OF_IMAGE = (
    "patient", "patientid", "patientident", "film", "patientname", "case", "id", "name",
)  # fmt: skip
_LEAST_DATE_AS_A_NUMBER = 1000
_MOST_HEADINGS_LOOKED_AT = 40
_MOST_ROWS_LOOKED_AT = 1000


class Cell(NamedTuple):
    """One value, as it is written."""

    where: str
    film: str
    label: Label
    text: str
    about_film: Mapping[str, str] | None = None
    """The cells of its row that describe the film, by their roles."""
    clues: RowClues = UNDER_NO_HEADING


class ValueTable:
    """A table of measurements, and what its columns are for."""

    def __init__(self, table: Table, is_known: IsKnown, above_names: Collection[str]) -> None:
        self._table = table
        self._is_known = is_known
        self._roles = roles_in(table.headings, is_known, above_names)
        self._is_long = _is_long(self._roles)
        if self._is_long and self._patient_heads_values():
            del self._roles["patient"]
        self._film_roles = {role: self._roles[role] for role in FILM_ROLES if role in self._roles}
        self._clue_columns = ClueColumns(table.headings, self._roles["image"])
        headed = [column for column, heading in enumerate(table.headings) if heading]
        self._value_columns = [column for column in headed if column not in self._roles.values()]
        if self._is_long:
            self._value_columns = [
                column
                for column in headed
                if column == self._roles.get("value") or self._may_hold_values(column)
            ]

    @property
    def needs_a_choice_of_column(self) -> bool:
        """Whether it is a long table with other numbers than those under `value`."""
        return self._is_long and self._value_columns != [self._roles.get("value")]

    def has_known_measurement(self) -> bool:
        """Tell whether it gives some film a known measurement. A chart's title may only seem to."""
        rows = self._table.below
        if not self._value_columns or not any(row.cells[self._roles["image"]] for row in rows):
            return False
        if not self._is_long:
            return any(self._is_known(self._table.headings[n]) for n in self._value_columns)
        known = [row for row in rows if self._is_known(self._label_of_row(row.cells).name)]
        return bool(known) and not self._is_one_patients_chart([row.cells for row in known])

    def cells(self, notes: list[str]) -> Iterator[Cell]:
        """Yield every value, and add the rows that are passed over to `notes`."""
        labels = _labels_of_columns(self._table)
        for row, about_film, clues in self._data_rows(notes):
            for column in self._value_columns:
                label = self._label_of_row(row.cells) if self._is_long else labels[column]
                yield Cell(row.where, row.film, label, row.cells[column], about_film, clues)

    def by_film(self, notes: list[str]) -> list[ChartTable]:
        """Split a long table into a table for each film, and note the rows that are passed over."""
        rows_by_film: dict[str, list[ChartRow]] = {}
        for row, about_film, clues in self._data_rows(notes):
            cells = [row.cells[column] for column in self._value_columns]
            label = self._label_of_row(row.cells)
            own_row = ChartRow(row.where, label, cells, about_film, clues)
            rows_by_film.setdefault(row.film, []).append(own_row)

        headings = self._table.headings
        headed = [column for column, heading in enumerate(headings) if heading]
        columns = [ChartColumn(headings[n], headed.index(n) + 1) for n in self._value_columns]
        stated = None
        if "value" in self._roles:
            stated = self._value_columns.index(self._roles["value"])
        heading_of_names = headings[self._roles["name"]]
        return [
            ChartTable(film, heading_of_names, columns, len(headed), rows, stated)
            for film, rows in rows_by_film.items()
        ]

    def _is_one_patients_chart(self, rows: Sequence[Sequence[str]]) -> bool:
        """In a chart, "Patient" may head the values, and "ID" the numbers of the rows."""
        film_column = self._roles["image"]
        if named_by(self._table.headings[film_column]) is Named.FILM:
            return False
        films = {cells[film_column] for cells in rows}
        names = {self._label_of_row(cells) for cells in rows}
        films_recur = len(films) <= len(rows) / 2
        names_recur = len(names) <= len(rows) / 2
        if "value" not in self._roles:
            return not (films_recur and names_recur)
        are_numbers = len(films) > 2 and all(map(looks_like_number, films))
        return are_numbers and not films_recur and len(names) == len(rows)

    def _patient_heads_values(self) -> bool:
        """Whether "Patient" stands over far more numbers than there are films, as beside "Norm"."""
        if "patient" not in self._roles:
            return False
        films = {row.cells[self._roles["image"]] for row in self._table.below}
        texts = {row.cells[self._roles["patient"]] for row in self._table.below}
        return sum(map(looks_like_number, texts)) > 1.5 * len(films)

    def _may_hold_values(self, column: int) -> bool:
        if column in self._roles.values():
            return False
        cells = [row.cells[column] for row in self._table.below]
        if column in self._clue_columns.dates:  # A heading such as "Initial ceph" may be either.
            return any(abs(measurement_or_nan(cell)) < _LEAST_DATE_AS_A_NUMBER for cell in cells)
        return any(map(looks_like_number, cells))

    def _data_rows(self, notes: list[str]) -> Iterator[tuple[DataRow, dict[str, str], RowClues]]:
        """Yield each row of data, with what it says of its film."""
        stated = [self._roles["value"]] if "value" in self._roles else None
        date_columns = list(self._clue_columns.dates)
        if self._is_long:
            date_columns = [column for column in date_columns if column not in self._value_columns]
        layout = Layout(
            film=self._roles["image"],
            values=stated or self._value_columns,
            item=self._roles.get("name"),
            is_known_item=self._is_known,
            about_film=[*self._film_roles.values(), *date_columns],
        )
        body = read_body(self._table, layout)
        source = self._table.source
        notes += [f"{source.locate(where)}, which holds no value" for where in body.remarks]
        notes += [f"{source.locate(where)}, which is a summary row" for where in body.summaries]
        dates = dates_of_table(self._table, body)
        for row in body.rows:
            about_film = {role: row.cells[column] for role, column in self._film_roles.items()}
            clues = self._clue_columns.of_row(row.cells, dates)
            yield row._replace(where=source.locate(row.where)), about_film, clues

    def _label_of_row(self, cells: Sequence[str]) -> Label:
        fields = {role: cells[column] for role, column in self._roles.items()}
        name = f"{fields['name']} {fields.get('unit', '')}".strip()
        return Label(name, fields.get("analysis", ""))


def find_value_tables(
    source: Source, sheets: Sequence[Sheet], is_known: IsKnown
) -> list[ValueTable]:
    """Find the tables in each sheet, each under its own header."""
    above_names = {text for sheet in sheets for text in _headings_above_names(sheet, is_known)}

    def is_header(cells: Sequence[str]) -> bool:
        return bool(roles_in(cells, is_known, above_names))

    def is_later_header(cells: Sequence[str]) -> bool:
        """Only the first may have nothing but unknown names."""
        roles = roles_in(cells, is_known, above_names)
        names = cells[:_MOST_HEADINGS_LOOKED_AT]
        return bool(roles) and (_is_long(roles) or any(map(is_known, names)))

    tables = []
    for sheet in sheets:
        for table in find_tables(source, sheet, is_header, is_later_header):
            tables.append(ValueTable(table, is_known, above_names))
    return tables


def _headings_above_names(sheet: Sheet, is_known: IsKnown) -> Iterator[str]:
    """Yield what may head a long table's column of measurements, in whatever language.

    Several known names recur in that column. Its heading is one of the texts above the first.
    """
    rows = [row.cells[:_MOST_HEADINGS_LOOKED_AT] for row in sheet[:_MOST_ROWS_LOOKED_AT]]
    for column in zip_longest(*rows, fillvalue=""):
        recurring = [text for text, count in Counter(column).items() if text and count > 1]
        names = [text for text in recurring if not looks_like_number(text) and is_known(text)]
        if len(names) > 1:
            yield from filter(None, column[: column.index(names[0])])


def _labels_of_columns(table: Table) -> list[Label]:
    """An analysis's name in the row above the header holds up to the next text in that row.

    A unit in the row below the header is part of its column's name.
    """
    titles = table.above[-1].cells if table.above else []
    first_row = table.below[0].cells if table.below else []
    labels = []
    analysis = ""
    for heading, title, below in zip_longest(table.headings, titles, first_row, fillvalue=""):
        if title:
            analysis = title if is_title_of_analysis(title) else ""
        name = f"{heading} {below}" if is_only_a_unit(below) else heading
        labels.append(Label(name, analysis))
    return labels


def _is_long(roles: Mapping[str, int]) -> bool:
    return "name" in roles


def roles_in(
    headings: Sequence[str], is_known: IsKnown, above_names: Collection[str] = ()
) -> dict[str, int]:
    """Find the columns that hold no measurement of their own. A row that is no header has none.

    Args:
        headings: A row that may be a header.
        is_known: Recognises a measurement's name.
        above_names: The texts that stand above a column of such names.
    """
    n_headings = sum(1 for heading in headings if heading)
    if n_headings < 2:
        return {}
    keys = [heading_key(heading) for heading in headings]
    long_roles = _long_roles(keys, headings, is_known, above_names)
    roles = read_columns(headings).roles | long_roles
    if "image" in roles:
        return roles
    free_keys = [key if n not in long_roles.values() else "" for n, key in enumerate(keys)]
    film_column = find_column(free_keys, _INSTEAD_OF_IMAGE)
    if film_column is None:
        film_column = find_column(free_keys, filter(is_patient_number_heading, free_keys))
    if film_column is None:
        return {}
    # A title, too, may start with "Patient".
    if long_roles or any(map(is_known, headings[:_MOST_HEADINGS_LOOKED_AT])):
        return roles | {"image": film_column}
    return {}


def _long_roles(
    keys: Sequence[str], headings: Sequence[str], is_known: IsKnown, above_names: Collection[str]
) -> dict[str, int]:
    """The columns of a table with one measurement on each row. A wide table has none."""
    roles = {}
    for role, wanted in _LONG_HEADINGS.items():
        column = find_column(keys, wanted)
        if column is not None:
            roles[role] = column
    by_contents = find_column(headings, [text for text in headings if text in above_names])
    # "Name" may head the patients' names, in a wide table or beside the measurements' names.
    lacks_heading = "name" not in roles or keys[roles["name"]] == "name"
    if lacks_heading and by_contents is not None:
        roles["name"] = by_contents
    if "name" not in roles:
        return {}
    if "value" in roles:
        return roles
    names_measurements = any(map(is_known, headings[:_MOST_HEADINGS_LOOKED_AT]))
    is_wide = names_measurements or (lacks_heading and by_contents is None)
    return {} if is_wide else roles
