"""A product's table of measurements, wide or long, as spreadsheets save it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

from acceptance.analyses.definitions import Analysis, Measure
from acceptance.analyses.spellings import meanings_of, split_unit
from acceptance.tracings.columns import heading_key, read_columns
from acceptance.tracings.numbers import parse_decimal
from acceptance.tracings.records import TracingFile
from acceptance.tracings.sheets import HEADER_WITHIN_ROWS, Row, check_width, read_sheets
from acceptance.tracings.source import Source
from models.common.errors import InputError
from models.common.files import read_bytes
from models.common.text import count, some

_LONG = {
    "name": ("measurement", "measurementname", "measure", "parameter", "variable", "item", "name"),
    "value": ("value", "result", "measured"),
    "unit": ("unit", "units"),
    "analysis": ("analysis",),
}
_INSTEAD_OF_IMAGE = ("patient", "patientid", "patientname", "case", "id", "name")
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|summe?|mean|average|median|sd|std\.? ?dev|min|max"
    r"|(norm|normal|reference)s?( ?values?)?)[.:]?",
    re.IGNORECASE,
)
_LIKE_A_NUMBER = re.compile(r"[^a-z\d]*\d+([.,]\d+)?(e[+-]?\d+)?[^a-z\d]*")
_NO_VALUE = re.compile(r"#.*|n\. ?[ad]\.?|k\. ?a\.?|\?+")
_FAR_FROM_ZERO = 10
"""A measurement whose norm is this many times its limit is never 0 in a patient."""
_BEYOND_ANY = 999
_MOST_HEADINGS = 1000
_MOST_LOOKED_AT = 40
_FORMS = "Head the columns `image,SNA,SNB,ANB,...`, or `image,measurement,value`."


@dataclass(frozen=True)
class MeasuredFile:
    """The measurements in one table, each in its own mm or degrees."""

    rows: TracingFile
    """One entry with no points for each film, so that it pairs as a file of points does."""
    values: dict[str, dict[str, float]]
    """By the file's name for the film, and then by measurement."""
    measures: list[Measure]
    ambiguous: dict[str, list[Measure]]
    """Headings that were left out because they have several meanings."""


class _Heading(NamedTuple):
    name: str
    analysis: str = ""

    def __str__(self) -> str:
        return f"{self.analysis} {self.name}".strip()


def read_measurements(path: Path, chosen: Sequence[Analysis], encoding: str | None) -> MeasuredFile:
    """Read a table of measurements. The `chosen` analyses settle names with several meanings."""
    rows = TracingFile(path, predictions=True)
    cells = defaultdict(list)
    source = Source(path, path.name, read_bytes(path), encoding)
    for where, image, heading, text in _cells(source, chosen, rows.notes):
        cells[heading].append((where, image, text))
        if len(cells) > _MOST_HEADINGS:
            raise InputError(path, f"names over {_MOST_HEADINGS} measurements", _FORMS)
    meanings = {}
    for heading, listed in cells.items():
        # A unit may stand after each value, as in 82.5°, and not in the heading.
        units = filter(None, {split_unit(text)[1] for *_, text in listed})
        meanings[heading] = meanings_of(" ".join([heading.name, *units]), chosen, heading.analysis)
    taken = {found[0].name for found in meanings.values() if len(found) == 1}
    values: dict[str, dict[str, float]] = defaultdict(dict)
    measures = []
    ambiguous = {}
    for heading, found in meanings.items():
        # Beside "U1-NA mm", a plain "U1-NA" can only be the angle.
        found = [measure for measure in found if measure.name not in taken] or found
        if not found:
            rows.notes.append(f"'{heading}', which is no known measurement in that unit")
        elif len(found) > 1:
            ambiguous[str(heading)] = found
        else:
            measures += found
            for where, image, text in cells[heading]:
                _store(values[image], found[0].name, text, path, where)
                rows.tracing(image, "", where).values = values[image]
    if not measures:
        given = some(list(map(str, cells))) or "none"
        cause = f"holds no measurement that is known for certain (it has {given})"
        raise InputError(path, cause, f"{_FORMS} docs/analyses.md lists the names and their units.")
    if dropped := sum(_drop_placeholders(row, measures) for row in values.values()):
        rows.notes.append(f"{count(dropped, 'placeholder')} such as 0 or -999")
    return MeasuredFile(rows, values, list({m.name: m for m in measures}.values()), ambiguous)


def _drop_placeholders(values: dict[str, float], measures: Sequence[Measure]) -> int:
    """Delete and count values that mean "none". An ANB of 0 does so only beside an SNA of 0."""
    never_zero = {
        measure.name
        for measure in measures
        if any(mean >= _FAR_FROM_ZERO * measure.limit for mean, _ in measure.norms.values())
    }
    marks = {v for name, v in values.items() if v in (0, -1, -9, -99) and name in never_zero}
    dropped = [
        name for name, value in values.items() if value in marks or abs(value) >= _BEYOND_ANY
    ]
    for name in dropped:
        del values[name]
    return len(dropped)


def _number(text: str) -> float:
    """Parse a value without its mm or degrees, or the stars that mark it as outside its norm."""
    text = split_unit(text)[0].strip(" *")
    return math.nan if _NO_VALUE.fullmatch(text) else parse_decimal(text)


def _store(values: dict[str, float], name: str, text: str, path: Path, where: str) -> None:
    try:
        value = _number(text)
    except ValueError as error:
        remedy = "Write it plainly, such as 82.5, or leave it empty."
        raise InputError(path, f"{where}: {name} {error}", remedy) from error
    if math.isfinite(value) and values.setdefault(name, value) != value:
        raise InputError(path, f"{where} gives its image a second {name}", "Delete one of the two.")


def _roles(headings: Sequence[str], chosen: Sequence[Analysis]) -> dict[str, int]:
    """The columns that hold no measurement of their own. Empty for a row that is no header."""
    roles = read_columns(headings).roles
    keys = list(map(heading_key, headings))
    long = {
        role: keys.index(key)
        for role, names in _LONG.items()
        if (key := next((name for name in names if name in keys), None))
    }
    long = long if {"name", "value"} <= long.keys() else {}
    others = [keys.index(key) for key in _INSTEAD_OF_IMAGE if key in keys]
    others = [column for column in others if column not in long.values()]
    # A title, too, may start with "Patient".
    if others and (long or any(meanings_of(h, chosen) for h in headings[:_MOST_LOOKED_AT])):
        roles.setdefault("image", others[0])
    return roles | long if "image" in roles and sum(map(bool, headings)) > 1 else {}


def _cells(
    source: Source, chosen: Sequence[Analysis], notes: list[str]
) -> Iterator[tuple[str, str, _Heading, str]]:
    """Where it stands, the image, the heading and the text of each value."""
    roles_of = partial(_roles, chosen=chosen)
    for sheet in read_sheets(source, lambda cells: bool(roles_of(cells))):
        start = next(
            (n for n, row in enumerate(sheet[:HEADER_WITHIN_ROWS]) if roles_of(row[1])), None
        )
        if start is None:
            continue
        headings = sheet[start][1]
        image = ""
        roles = roles_of(headings)
        width = max(column for column, heading in enumerate(headings) if heading) + 1
        columns = [n for n, heading in enumerate(headings) if heading and n not in roles.values()]
        columns = [roles["value"]] if "value" in roles else columns
        body = [(at, row + [""] * (width - len(row))) for at, row in sheet[start + 1 :]]
        for where, row in _without_footer(body, columns, notes):
            # In a long table, a merged cell names its film on the first of its rows alone.
            if row[roles["image"]] or "value" not in roles:
                image = row[roles["image"]]
            if row[:width] == headings[:width] or not image:
                continue
            if _SUMMARY.fullmatch(image):
                notes.append(f"{where}, which is a summary row")
                continue
            check_width(source.path, where, row[width:])
            if "value" in roles:
                name, unit, analysis = (
                    row[roles[role]] if role in roles else ""
                    for role in ("name", "unit", "analysis")
                )
                yield where, image, _Heading(f"{name} {unit}".strip(), analysis), row[columns[0]]
            else:
                yield from ((where, image, _Heading(headings[n]), row[n]) for n in columns)


def _without_footer(rows: list[Row], columns: Sequence[int], notes: list[str]) -> list[Row]:
    """Drop the rows after the last one that holds a number, as they are remarks."""
    for end in range(len(rows), 0, -1):
        if any(_LIKE_A_NUMBER.fullmatch(split_unit(rows[end - 1][1][n])[0]) for n in columns):
            notes += [f"{where}, which holds no value" for where, _ in rows[end:]]
            return rows[:end]
    return rows
