"""Measurements: one table for all films, or a folder or zip with a file for each."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.analyses.definitions import Analysis, Measure
from acceptance.analyses.spellings import name_key
from acceptance.questions import Topic
from acceptance.tables.chart_tables import Label
from acceptance.tables.film_clues import Whose
from acceptance.tables.film_columns import describe_film
from acceptance.tables.landmark_names import read_rows
from acceptance.tables.numbers import parse_measurement, says_no_value
from acceptance.tables.phrases import place, reason_of
from acceptance.tables.records import Tracing, TracingFile
from acceptance.tables.two_meanings import Name, ask_what_it_means, names_in
from acceptance.tables.value_column import ask_about_the_product, ask_about_the_reference
from acceptance.tables.value_files import (
    FORMS_OF_VALUES,
    MOST_HEADINGS,
    UnknownMeasurementsError,
    find_values,
)
from acceptance.tables.value_tables import Cell
from acceptance.tables.vocabulary import Vocabulary
from models.common.errors import InputError
from models.common.messages import Message, Private, public
from models.common.text import count

_FAR_FROM_ZERO = 10
"""A measurement whose norm is this many times its limit is never 0 in a patient."""
_SMALL_PLACEHOLDERS = (0, -1, -9, -99)
_LARGE_PLACEHOLDERS = (999, 9999)
_BEYOND_ANY_TYPING_ERROR = 10_000
"""A smaller value, such as 1312 for 131.2, is kept so that the user is asked about it."""


@dataclass(frozen=True)
class MeasuredFile:
    """The measurements in one table, each in its own mm or degrees."""

    rows: TracingFile
    """One entry with no points for each film, so that it pairs as a file of points does."""
    measures: list[Measure]
    ambiguous: dict[str, list[Measure]]
    """Headings that were left out, as they are used twice and have several meanings."""
    resolved: dict[str, str] = field(default_factory=dict)
    """For each of the file's own names, the measurement that it surely means, or ""."""
    column: Private | None = None
    """The column that was read, where there was a choice."""


def read_measurement_names(path: Path, encoding: str | None) -> dict[str, str]:
    """Read the user's table of what each of a product's own names means, or "" for nothing."""
    rows = read_rows(path, ("name", "measurement"), encoding)
    return {row["name"]: row["measurement"] for _, row in rows}


def read_reference(
    path: Path,
    chosen: Sequence[Analysis],
    encoding: str | None,
    meanings: Sequence[str] = (),
    *,
    column_is_confirmed: bool = False,
) -> TracingFile:
    """Read the clinic's measured values, as `read_measurements` does with `as_reference`.

    Args:
        path: The file, the folder or the zip.
        chosen: The clinic's analyses, which settle names with several meanings.
        encoding: The encoding of text, if the user gave one.
        meanings: The user's answers on names with several meanings.
        column_is_confirmed: The user has said that the likeliest column holds the values.

    Returns:
        A tracing with `values` and no points, for each film and tracer.

    Raises:
        InputError: Any of the files cannot be used.
    """
    rows = read_measurements(path, chosen, encoding, meanings=meanings, as_reference=True).rows
    if column_is_confirmed:
        rows.questions = [one for one in rows.questions if one.code != Topic.VALUE_COLUMN]
    for row in rows.tracings:
        if row.fault:
            raise InputError(path, f"{row.where} {row.fault}", "Correct that file, or take it out.")
    return rows


def read_measurements(
    path: Path,
    chosen: Sequence[Analysis],
    encoding: str | None,
    names: Mapping[str, str] | None = None,
    column: str | None = None,
    *,
    meanings: Sequence[str] = (),
    as_reference: bool = False,
) -> MeasuredFile:
    """Read a table of measurements, or a folder or zip with a file for each film.

    Args:
        path: The file, the folder or the zip.
        chosen: The clinic's analyses, which settle names with several meanings.
        encoding: The encoding of text, if the user gave one.
        names: What the user says that the file's own names mean.
        column: The heading or the position of the column that the user says to read.
        meanings: The user's answers on names with several meanings, each `NAME=MEASUREMENT`.
        as_reference: The values are the clinic's own. The columns for the tracer, the device and
            the patient then hold too, and a bad file stops the run.

    Returns:
        Each film's values, and how the file's names were understood. Where a column or a name is
        in doubt, they are by its likeliest reading, and `rows` has a question.

    Raises:
        UnknownMeasurementsError: No name is that of a known measurement.
        InputError: The file cannot be read, or can be read in more than one way.
    """
    # The clinic's table too is read as a product's is, which keeps rows of different dates apart.
    rows = TracingFile(path, predictions=True)
    vocabulary = Vocabulary(chosen, names or {}, meanings)
    found = find_values(rows, encoding, vocabulary, column, is_reference=as_reference)
    columns = found.columns
    if columns and columns.is_in_doubt:
        ask = ask_about_the_reference if as_reference else ask_about_the_product
        rows.questions.append(ask(columns))
    if as_reference:
        _describe_films(rows, found.cells)
    own_names = names_in(_by_label(found.cells, path), vocabulary)

    usable = []
    ambiguous = {}
    resolved = {str(label): "" for name in own_names for label in name.labels}
    for name in own_names:
        label = name.labels[0]
        if not name.readings:
            rows.notes.append(f"'{label.name}', which is no known measurement in that unit")
        elif name.is_in_doubt and name.is_used_twice:
            ambiguous[str(label)] = [reading.measure for reading in name.meanings]
        elif name.is_in_doubt:
            rows.questions.append(ask_what_it_means(name, is_reference=as_reference))
            usable.append(name)
        else:
            resolved |= dict.fromkeys(map(str, name.labels), _measure_of(name).name)
            usable.append(name)
    if not usable:
        raise UnknownMeasurementsError(path, list(resolved))

    from_products_folder = found.from_several_files and not as_reference
    for measure_name, cell in _cells_to_store(usable, rows.notes):
        row = _row_of(cell, rows, by_tracer=as_reference)
        _store(cell, measure_name, row, from_products_folder=from_products_folder)
    measures = list({_measure_of(name).name: _measure_of(name) for name in usable}.values())
    _drop_placeholders(rows, measures)
    column_read = columns.name if columns and not columns.is_as_stated else None
    return MeasuredFile(rows, measures, ambiguous, resolved, column_read)


def _measure_of(name: Name) -> Measure:
    return name.meanings[0].measure


def _cells_to_store(names: Sequence[Name], notes: list[str]) -> Iterator[tuple[str, Cell]]:
    """Yield each value with its measurement's name. If that is listed twice, the surer counts."""
    by_measure: dict[str, list[Name]] = {}
    for name in names:
        by_measure.setdefault(_measure_of(name).name, []).append(name)
    for measure, listings in by_measure.items():
        first, *others = sorted(listings, key=_unsureness)
        for cell in first.cells:
            yield measure, cell
        films = {cell.film for cell in first.cells if not says_no_value(cell.text)}
        for other in others:
            is_spare = _is_listed_again(other, first)
            if is_spare and other.distance_from(first) > 0:
                notes.append(f"'{other.labels[0]}', as '{first.labels[0]}' gives {measure} too")
            for cell in other.cells:
                if not is_spare or cell.film not in films:
                    yield measure, cell


def _unsureness(name: Name) -> tuple[bool, bool]:
    """Under another analysis's title, a measurement may be taken a little differently."""
    reading = name.meanings[0]
    is_borrowed = bool(reading.listed_under) and not reading.listed_under & reading.used_by
    return name.had_several_meanings, is_borrowed


def _is_listed_again(name: Name, first: Name) -> bool:
    """The same name under "Before" and under "After" is no second listing, but a second value."""
    reading = name.meanings[0]
    first_reading = first.meanings[0]
    if reading.listed_under != first_reading.listed_under:
        return True
    if name_key(reading.spelling) == name_key(first_reading.spelling):
        return False
    return name.had_several_meanings or name.distance_from(first) <= reading.measure.limit


def _by_label(cells: Sequence[Cell], path: Path) -> dict[Label, list[Cell]]:
    by_label: dict[Label, list[Cell]] = {}
    for cell in cells:
        by_label.setdefault(cell.label, []).append(cell)
    if len(by_label) > MOST_HEADINGS:
        raise InputError(path, f"names over {MOST_HEADINGS} measurements", FORMS_OF_VALUES)
    return by_label


def _row_of(cell: Cell, rows: TracingFile, *, by_tracer: bool) -> Tracing:
    if not by_tracer or not cell.about_film:
        return rows.tracing(cell.film, "", cell.where, clues=cell.clues)
    rater = cell.about_film.get("rater", "")
    session = cell.about_film.get("session", "")
    return rows.tracing(cell.film, rater, cell.where, session, clues=cell.clues)


def _describe_films(rows: TracingFile, cells: Sequence[Cell]) -> None:
    for cell in cells:
        if not cell.about_film:
            continue
        try:
            describe_film(rows, _row_of(cell, rows, by_tracer=True), cell.about_film, cell.where)
        except ValueError as error:
            remedy = "Write it plainly, such as 0.1, or leave it empty."
            raise InputError(rows.path, f"{cell.where}: {error}", remedy) from error


def _store(cell: Cell, name: str, row: Tracing, *, from_products_folder: bool) -> None:
    """A fault in a table stops the run. One in a patient's own file costs only that patient."""
    try:
        _add_value(cell, name, row)
    except InputError as error:
        if not row.whose and not from_products_folder:
            raise
        row.fault = Message("cannot be used ({cause})", cause=error.cause)
        if not row.whose:
            row.whose = Whose()  # only an entry that stands for a file is reported as faulty


def _add_value(cell: Cell, name: str, row: Tracing) -> None:
    try:
        value = parse_measurement(cell.text)
    except ValueError as error:
        cause = Message(
            "{where}: {name} {reason}",
            where=place(cell.where),
            name=public(name),
            reason=reason_of(error),
        )
        remedy = Message("Write it plainly, such as 82.5, or leave it empty.")
        raise InputError(row.source, cause, remedy) from error
    if not math.isfinite(value):
        return
    earlier = row.values.setdefault(name, value)
    if earlier != value:
        cause = Message(
            "{where} gives its image a second {name}", where=place(cell.where), name=public(name)
        )
        raise InputError(row.source, cause, Message("Delete one of the two."))


def _drop_placeholders(rows: TracingFile, measures: Sequence[Measure]) -> None:
    """Delete the values that mean "none". An ANB of 0 does so only beside an SNA of 0."""
    never_zero = {measure.name for measure in measures if _is_never_zero(measure)}
    n_dropped = 0
    for row in rows.tracings:
        far_from_zero = {value for name, value in row.values.items() if name in never_zero}
        placeholders = far_from_zero.intersection(_SMALL_PLACEHOLDERS)
        for name, value in list(row.values.items()):
            if value in placeholders or _is_a_large_placeholder(value):
                del row.values[name]
                n_dropped += 1
    if n_dropped:
        rows.notes.append(f"{count(n_dropped, 'placeholder')} such as 0 or -999")


def _is_a_large_placeholder(value: float) -> bool:
    size = abs(value)
    return size >= _BEYOND_ANY_TYPING_ERROR or int(size) in _LARGE_PLACEHOLDERS


def _is_never_zero(measure: Measure) -> bool:
    return any(norm.centre >= _FAR_FROM_ZERO * measure.limit for norm in measure.norms.values())
