"""What the Product page shows of a file before it is judged, so that a misreading can be seen."""

from collections.abc import Sequence
from typing import NamedTuple

from acceptance.app.product_files import ProductFile
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.tables.records import Point, Tracing
from models.common.text import count, some
from models.landmarks import spoken_name

_FILMS_SHOWN = 4
_VALUES_SHOWN = 6
_LANDMARKS_SHOWN = ("S", "N", "A", "Me")
_MOST_NAMED = 3
_HIDDEN = (
    "Its numbers can be shown once the films have been traced, so that the tracing stays blind."
)


class Preview(NamedTuple):
    """A few of a file's rows with their films, and how the whole file fits the test's films."""

    headings: list[str]
    rows: list[list[str]]
    notes: list[str]
    warnings: list[str]
    blind_films: list[ProjectFilm]
    """The films whose numbers may be shown on request, after which they are no longer blind."""


def preview_of(state: TestState, file: ProductFile) -> Preview | None:
    """None for a file that cannot be read until the user has chosen."""
    if file.rows is None:
        return None
    paths = {film.path for film in state.films}
    paired = {path: row for path, row in file.by_film.items() if path in paths and not row.fault}
    traced = [film for film in state.to_export if film.path in paired]
    # Films that were already seen come first, so that no more of them lose their blindness.
    traced.sort(key=lambda film: not film.seen)
    first_traced = traced[:_FILMS_SHOWN]
    shown = [film.path for film in first_traced] or list(paired)[:_FILMS_SHOWN]
    blind = [film for film in first_traced if state.blindness.is_blind_for_anyone(film.id)]
    columns = [] if blind else _columns([paired[film.path] for film in first_traced])

    notes = [f"It has results for {count(len(paired), 'film')} of this test."]
    if file.about_the_column:
        notes.append(file.about_the_column)
    if shown and not first_traced:
        notes.append(_HIDDEN)
    return Preview(
        headings=["In the file", "Paired with the film", *map(spoken_name, columns)],
        rows=[[paired[path].image, path, *_cells(paired[path], columns)] for path in shown],
        notes=notes,
        warnings=_warnings(state, file, paths),
        blind_films=blind,
    )


def _columns(rows: Sequence[Tracing]) -> list[str]:
    measurements = list(dict.fromkeys(name for row in rows for name in row.values))
    if measurements:
        return measurements[:_VALUES_SHOWN]
    given = dict.fromkeys(name for row in rows for name in row.points)
    usual_first = sorted(given, key=lambda name: name not in _LANDMARKS_SHOWN)
    return usual_first[: len(_LANDMARKS_SHOWN)]


def _cells(row: Tracing, columns: Sequence[str]) -> list[str]:
    if row.values:
        return [f"{row.values[name]:g}" if name in row.values else "-" for name in columns]
    return [_as_in_the_file(row.points.get(name)) for name in columns]


def _as_in_the_file(point: Point | None) -> str:
    return f"{point.x:.5g}, {point.y:.5g}" if point and point.placed else "-"


def _warnings(state: TestState, file: ProductFile, paths: set[str]) -> list[str]:
    warnings = []
    lacking = [film.path for film in state.counted if film.path not in file.by_film]
    if lacking:
        films = count(len(lacking), "traced film")
        warnings.append(f"It has nothing for {films}: {some(lacking, _MOST_NAMED)}.")
    strangers = [row.image for path, row in file.by_film.items() if path not in paths]
    if strangers:
        names = count(len(strangers), "name")
        warnings.append(f"No film fits {names} in it: {some(strangers, _MOST_NAMED)}.")
    faulty = [row.where for row in file.by_film.values() if row.fault]
    if faulty:
        films = count(len(faulty), "film")
        warnings.append(f"Its results for {films} cannot be used: {some(faulty, _MOST_NAMED)}.")
    return warnings
