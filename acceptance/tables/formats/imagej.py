"""ImageJ's Results table: a row for each point, with or without row numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from acceptance.tables.columns import read_columns
from acceptance.tables.numbers import looks_like_number, parse_decimal
from acceptance.tables.records import Point, TracingFile
from acceptance.tables.sheets import read_sheets
from acceptance.tables.sources import Source
from models.common.messages import Message
from models.landmarks import known_name

_MEASURED = re.compile(
    r"Label|Area|Mean|StdDev|Min|Max|[XY]M?|Ch|Slice|Frame|Counter|Count|(Raw)?IntDen|"
)
_POSITION = re.compile(r"[0-9]{4,}(-[0-9]+)+")
"""ImageJ names an ROI after its position, such as 0412-0833, until someone renames it."""
_START_CHARACTERS = 2000


def recognises(source: Source) -> bool:
    """Look for ImageJ's headings on the first line. It names a point nowhere but under `Label`."""
    first_line, _, rest = source.text[:_START_CHARACTERS].partition("\n")
    second_line, _, _ = rest.partition("\n")
    header = _cells_of(first_line)
    for heading, cell in zip(header, _cells_of(second_line), strict=False):
        if heading != "Label" and not looks_like_number(cell) and known_name(cell):
            return False
    return _is_header(header)


def _cells_of(line: str) -> list[str]:
    return [cell.strip('" \r') for cell in re.split(r"[,;\t]", line)]


def read(source: Source, into: TracingFile) -> None:
    """Add each row's point. `Label` is title:ROI[:slice]; with none, the file names the film."""
    (sheet,) = read_sheets(source, _is_header)
    header, *body = sheet
    rows = {line: dict(zip(header.cells, cells, strict=False)) for line, cells in body}
    stacks = _stacks(rows.values())
    unnamed = defaultdict(list)
    for line, row in rows.items():
        where = f"{source.name} {line}"
        film, name = _film_and_name(row.get("Label", ""), stacks)
        if not film:
            film, _, _ = source.name.rpartition(".")
        point = Point(parse_decimal(row["X"]), parse_decimal(row["Y"]), where)
        if name is None or _POSITION.fullmatch(name):
            unnamed[film].append(point)
        else:
            into.add(into.tracing(film, "", where), name, point)
    for film, points in unnamed.items():
        into.add_in_order(into.tracing(film, "", points[0].where), points)


def _is_header(cells: Sequence[str]) -> bool:
    if "X" not in cells or "Y" not in cells:
        return False
    has_row_numbers = not cells[0]
    is_from_imagej = has_row_numbers or all(_MEASURED.fullmatch(cell) for cell in cells)
    return is_from_imagej and "image" not in read_columns(cells).roles


def _film_and_name(label: str, stacks: set[str]) -> tuple[str, str | None]:
    """Split a label into the film, which may be empty, and the point's name if it has one."""
    title, *rest = label.split(":")
    film = title
    if title in stacks or len(rest) > 1:
        film = rest.pop()  # the slice
    elif not rest and known_name(title) and not title.isdigit():
        return "", title
    name = rest[0] if rest else None
    return film, name


def _stacks(rows: Iterable[dict[str, str]]) -> set[str]:
    """The titles that were measured on several slices."""
    slices_by_title = defaultdict(set)
    for row in rows:
        parts = row.get("Label", "").split(":")
        slices_by_title[parts[0]].add((row.get("Slice"), parts[-1]))
    stacks = set()
    for title, slices in slices_by_title.items():
        numbers = {number for number, _ in slices}
        labels = {label for _, label in slices}
        if len(numbers) == 1:
            continue
        if len(numbers) != len(slices) or len(labels) != len(slices):
            raise ValueError(
                Message("it is of a stack whose slices are not named after their images")
            )
        stacks.add(title)
    return stacks
