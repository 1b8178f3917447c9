"""Long and wide tables of points."""

from collections.abc import Sequence
from typing import NamedTuple

from acceptance.tables.columns import Columns, heading_key, read_columns
from acceptance.tables.dates import is_date_heading
from acceptance.tables.film_clues import NO_CLUES, ClueColumns, Named, RowClues, named_by, whose
from acceptance.tables.film_columns import FILM_ROLES, describe_film
from acceptance.tables.numbers import NumberStyle, parse_decimal
from acceptance.tables.phrases import MANUAL, file_text, place, reason_of
from acceptance.tables.records import SUBGROUP_PREFIX, Point, TracingFile
from acceptance.tables.sheets import read_sheets
from acceptance.tables.sources import Source
from acceptance.tables.table import DataRow, Layout, Table, dates_of_table, find_tables, read_body
from models.common.messages import Message, public
from models.landmarks import canonical_name, known_name

TABLE_FORMS = Message(
    "Head the columns `image,landmark,x,y`, or `image,S_x,S_y,N_x,N_y,...`; {manual} lists every "
    "format.",
    manual=MANUAL,
)
_WRITE_PLAINLY = Message("Write numbers plainly, such as 1234.5, and name the image on every row.")
_MOST_UNUSED_LISTED = 20
_ONLY_FROM_THE_CLINIC = ("session", "age", "sex")
"""The roles that are not read from a product's file."""


class _PointColumns(NamedTuple):
    name: str | None
    """None in a long table, where each row names its own."""
    x: int
    y: int


def read_point_tables(source: Source, into: TracingFile) -> bool:
    """Add the points of every sheet that has a table of them to `into`.

    Args:
        source: The file. As one of several, it may be of one film and have no column for it.
        into: Takes the points, and notes of what is not used.

    Returns:
        False if the file has no such table.

    Raises:
        InputError: The file cannot be read, or a table is faulty.
    """

    def is_header(cells: Sequence[str]) -> bool:
        return _columns_of(cells, source) is not None

    sheets = [sheet for sheet in read_sheets(source, is_header) if sheet]
    tables_by_sheet = [find_tables(source, sheet, is_header) for sheet in sheets]
    if not any(tables_by_sheet):
        return False
    for sheet, tables in zip(sheets, tables_by_sheet, strict=True):
        for table in tables:
            _read_table(table, into)
        if not tables:
            into.notes.append(f"the sheet that starts at {sheet[0].where} has no table of points")
    return True


def _columns_of(headings: Sequence[str], source: Source) -> Columns | None:
    """Return None for a row that is no header. A file among several needs no column of films."""
    columns = read_columns(headings)
    if source.json is not None:
        # A program's settings may be JSON too, with keys such as `file` and `offset_x`.
        has_landmarks = columns.is_long or any(map(known_name, columns.wide))
        return columns if columns.is_table and has_landmarks else None
    if "patient" in columns.roles and not source.is_one_of_several:
        columns.roles.setdefault("image", columns.roles["patient"])
    if "image" in columns.roles or not source.is_one_of_several:
        return columns if columns.is_table else None
    # In one film's table, a name can only be a landmark's.
    columns = read_columns(["landmark" if heading_key(h) == "name" else h for h in headings])
    has_whole_point = any(len(axes) == 2 for axes in columns.wide.values())
    return columns if columns.is_long or has_whole_point else None


def _read_table(table: Table, into: TracingFile) -> None:
    source = table.source
    columns = _columns_of(table.headings, source)
    assert columns is not None
    if "image" not in columns.roles:
        of_the_file = whose(source.name, _rows_about_the_film(table))
        into.tracing(source.own_name, "", source.name, whose=of_the_file)
    _find_subgroups(columns, table.headings, into.subgroups)
    points = _point_columns(table, columns)
    if columns.unused:
        into.notes.append(f"columns not used: {', '.join(columns.unused[:_MOST_UNUSED_LISTED])}")
    if columns.in_mm:
        into.stated_mm = True

    clue_columns = ClueColumns(table.headings, columns.roles.get("image"))
    layout = _layout(columns, points, clue_columns.dates)
    body = read_body(table, layout)
    into.notes += [f"{source.locate(where)} holds no point" for where in body.remarks]
    into.notes += [f"{source.locate(where)} is a summary row" for where in body.summaries]
    coordinates = []
    for row in body.rows:
        coordinates += [row.cells[column] for column in layout.values]
    style = NumberStyle(coordinates)
    dates = dates_of_table(table, body)
    for row in body.rows:
        clues = NO_CLUES if layout.film is None else clue_columns.of_row(row.cells, dates)
        try:
            _read_row(row, source.locate(row.where), columns, points, style, into, clues)
        except ValueError as error:
            cause = Message("{where}: {reason}", where=place(row.where), reason=reason_of(error))
            raise table.error(cause, _WRITE_PLAINLY) from error


def _rows_about_the_film(table: Table) -> list[Sequence[str]]:
    """In one film's file, the rows above the table, and any ID or date in its first row."""
    rows: list[Sequence[str]] = [row.cells for row in table.above]
    for row in table.below[:1]:
        for heading, cell in zip(table.headings, row.cells, strict=False):
            if named_by(heading) is Named.PATIENT or is_date_heading(heading):
                rows.append([heading, cell])
    return rows


def _find_subgroups(columns: Columns, headings: list[str], subgroups: Sequence[str]) -> None:
    """Give a role to each column that the user named as a subgroup."""
    for name in subgroups:
        for heading in list(columns.unused):
            if heading_key(heading) == heading_key(name):
                columns.roles[SUBGROUP_PREFIX + name] = headings.index(heading)
                columns.unused.remove(heading)


def _point_columns(table: Table, columns: Columns) -> list[_PointColumns]:
    """Pair each x with its y. A lone one of a name that is no landmark's is noted as unused."""
    where = place(table.header.where)
    if columns.repeated:
        heading = file_text(columns.repeated[0])
        cause = Message("{where} has two columns for '{heading}'", where=where, heading=heading)
        raise table.error(cause, Message("Delete or rename one."))
    if columns.is_long:
        return [_PointColumns(None, columns.roles["x"], columns.roles["y"])]
    points = []
    for name, axes in columns.wide.items():
        if len(axes) == 2:
            points.append(_PointColumns(name, axes["x"], axes["y"]))
        elif canonical_name(name):
            cause = Message(
                "{where} has only one of {name}_x and {name}_y", where=where, name=public(name)
            )
            raise table.error(cause, TABLE_FORMS)
        else:
            columns.unused.append(name)
    return points


def _layout(columns: Columns, points: Sequence[_PointColumns], dates: Sequence[int]) -> Layout:
    about_film = [columns.roles[role] for role in FILM_ROLES if role in columns.roles]
    values = []
    for point in points:
        values += [point.x, point.y]
    return Layout(
        film=columns.roles.get("image"),
        values=values,
        item=columns.roles["landmark"] if columns.is_long else None,
        is_known_item=lambda name: known_name(name) is not None,
        about_film=[*about_film, *dates],
    )


def _read_row(
    row: DataRow,
    where: str,
    columns: Columns,
    points: Sequence[_PointColumns],
    style: NumberStyle,
    into: TracingFile,
    clues: RowClues,
) -> None:
    fields = {role: row.cells[column] for role, column in columns.roles.items()}
    if columns.is_long and not fields["landmark"]:
        raise ValueError(Message("a point has no image or no landmark"))
    if into.predictions:
        for role in _ONLY_FROM_THE_CLINIC:
            fields.pop(role, None)
    rater = fields.get("rater", "")
    session = fields.get("session", "")
    tracing = into.tracing(row.film, rater, where, session, from_table=True, clues=clues)
    describe_film(into, tracing, fields, where)
    radius_px = parse_decimal(fields.get("radius", ""))
    for point in points:
        name = fields["landmark"] if point.name is None else point.name
        x = style.parse(row.cells[point.x])
        y = style.parse(row.cells[point.y])
        into.add(tracing, name, Point(x, y, where, radius_px))
