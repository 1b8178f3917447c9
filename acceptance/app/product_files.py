"""Reading a product's uploaded files: what their names are taken for, and which films they fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from acceptance.analyses.choice import choose_analyses
from acceptance.app.answers import answers_in_force
from acceptance.app.copies import copies_in
from acceptance.app.film_list import headers_of
from acceptance.app.product_reading import FileReading
from acceptance.app.storage.project import Project
from acceptance.app.text_encoding import encoding_of
from acceptance.catalog.label_matching import match_by_shape
from acceptance.catalog.names import NameIndex
from acceptance.catalog.pairing_questions import what_names_are
from acceptance.catalog.pairs import index_of, pair
from acceptance.catalog.traced_points import check_stated_units
from acceptance.images.deidentified import copy_name, copy_uid
from acceptance.products.exported import only_row
from acceptance.questions import Topic
from acceptance.spec import RunSpec
from acceptance.tables.frames import Side
from acceptance.tables.landmark_names import Meanings
from acceptance.tables.measured import MeasuredFile, read_measurements
from acceptance.tables.reader import read_tracings
from acceptance.tables.records import Tracing, TracingFile, UnknownNamesError
from acceptance.tables.value_files import UnknownMeasurementsError
from models.landmarks import ALL_LANDMARKS

_FILES_KEPT = 4
"""An uploaded file never changes, so what was read from so many files is cached by their paths.
Every caller gets the same object, and must not change it."""
_NamesAndMeanings = tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True)
class ProductFile:
    """A product's files as they are read. Until the user has chosen, they may have no rows."""

    names: dict[str, str] = field(default_factory=dict)
    """What each of the file's own names is taken for, or "" for nothing."""
    is_suggested: bool = False
    """Some of them are not known, and any match for those is only a suggestion."""
    columns: Sequence[str] = ()
    """Those that may hold the patient's values, where the user must choose."""
    about_the_column: str | None = None
    """The question about those, or else which column was read."""
    rows: TracingFile | None = None
    by_film: Mapping[str, Tracing] = field(default_factory=dict)
    """The rows by the path of their film, or by their own name if they fit none."""

    def check_frame(self, reading: FileReading) -> None:
        """Raise an error if the file's headings contradict the frame that it is read in."""
        if self.rows and self.rows.n_points and reading.units != "own":
            check_stated_units(self.rows, reading.frame(), Side.PREDICTIONS)


def read_points_file(project: Project, path: Path, meanings: Meanings) -> ProductFile:
    """Read a file of points, or suggest what its names mean.

    Raises:
        InputError: The file cannot be read, or gives one film two sets of points.
    """
    try:
        rows = _points_in(path, encoding_of(project), tuple(meanings.items()))
    except UnknownNamesError as error:
        if not error.file.resolved:
            raise
        return ProductFile(names=suggested_names(error), is_suggested=True)
    names = {name: _if_a_landmark(taken) for name, taken in rows.resolved.items()}
    return ProductFile(names=names, rows=rows, by_film=_by_film(project, rows))


@lru_cache(maxsize=_FILES_KEPT)
def _points_in(path: Path, encoding: str | None, meanings: _NamesAndMeanings) -> TracingFile:
    return read_tracings(path, predictions=True, encoding=encoding, meanings=dict(meanings))


@lru_cache(maxsize=_FILES_KEPT)
def _values_in(
    path: Path,
    encoding: str | None,
    meanings: _NamesAndMeanings,
    analyses: tuple[str, ...],
    column: str | None,
    answers: tuple[str, ...],
) -> MeasuredFile:
    chosen = choose_analyses(analyses)
    return read_measurements(path, chosen, encoding, dict(meanings), column, meanings=answers)


def _if_a_landmark(name: str) -> str:
    return name if name in ALL_LANDMARKS else ""


def suggested_names(error: UnknownNamesError) -> dict[str, str]:
    """Each of the file's names with its landmark. The points' shape suggests the unknown ones."""
    resolved = error.file.resolved
    known = {
        name: _if_a_landmark(resolved[name]) for name in resolved if name not in error.in_doubt
    }
    by_shape = match_by_shape(error.file)
    suggested = {name: to for name, to in by_shape.items() if to not in known.values()}
    return {name: known.get(name) or suggested.get(name, "") for name in resolved}


def read_values_file(
    project: Project, path: Path, meanings: Meanings, column: str | None
) -> ProductFile:
    """Read a file of measurements, or say what the user must choose first.

    Raises:
        InputError: The file cannot be read, or gives one film two different values.
    """
    analyses = tuple(project.state.plan.analyses)
    encoding = encoding_of(project)
    answers = tuple(_answers_on(project, "meaning"))
    try:
        table = _values_in(path, encoding, tuple(meanings.items()), analyses, column, answers)
    except UnknownMeasurementsError as error:
        if not error.names:
            raise
        return ProductFile(names=dict.fromkeys(error.names, ""), is_suggested=True)
    for question in table.rows.questions:
        if question.code == Topic.VALUE_COLUMN:
            columns = [choice.value for choice in question.choices if choice.value]
            return ProductFile(columns=columns, about_the_column=question.text)
    return ProductFile(
        names=table.resolved,
        about_the_column=f"The values are those in {table.column}." if table.column else None,
        rows=table.rows,
        by_film=_by_film(project, table.rows),
    )


def _answers_on(project: Project, setting: str) -> list[str]:
    return [answer.value for answer in answers_in_force(project) if answer.setting == setting]


def _by_film(project: Project, rows: TracingFile) -> dict[str, Tracing]:
    paired = pair(rows, _index_of_films(project))
    return {key: only_row(paired, key) for key in paired.by_image}


def _index_of_films(project: Project) -> NameIndex:
    """The films by all that a product may call them, as a run has them."""
    copies = {}
    for film in project.state.films:
        if film.file.digest and film.is_sound:
            copies[copy_name(film.file.digest)] = film.path
            copies[copy_uid(film.file.digest)] = film.path
    names_are = what_names_are(RunSpec(confirm=tuple(_answers_on(project, "confirm"))))
    return index_of(headers_of(project), {}, copies | copies_in(project), names_are)
