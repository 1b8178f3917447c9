"""Reading a file of a clinic's existing tracings as the facts that it would add to a test."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from acceptance.app.answers import spec_of_films
from acceptance.app.device_changes import id_of_device
from acceptance.app.digests import keyed
from acceptance.app.facts import (
    Fact,
    FilmsMoved,
    Imported,
    ImportedTracing,
    Points,
    SizeGiven,
    Turn,
)
from acceptance.app.film_checks import bundled_model, check_first
from acceptance.app.setting_words import in_app_words
from acceptance.app.state.film import Cause, ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.app.storage.project import Project
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder, Viewer
from acceptance.catalog.models_tracings import traced_by_the_bundled_model
from acceptance.catalog.pairs import Stated, Tracings, pair, stated_by
from acceptance.catalog.scale_doubts import changes_the_scale
from acceptance.catalog.sessions import sessions_by_tracer
from acceptance.catalog.traced_points import check_stated_units
from acceptance.questions import Topic
from acceptance.tables.frames import Frame, Side
from acceptance.tables.records import Tracing, TracingFile
from models.common.arrays import Floats
from models.common.errors import CephError
from models.common.messages import Message, Private, join
from models.common.text import printable, some
from models.landmarks import ALL_LANDMARKS

_DECIMALS = 6
"""As tracings are downloaded, so that importing a download changes no point."""
_TWO_PIXEL_SIZES = Message(
    "has a corrected pixel size, so its millimetres could be at either. Import pixels, or give the"
    " size that it was traced at in a spacing_mm column."
)
_BY_A_MODEL = Message(
    "has points that a model placed. Only a person's own tracing can be the reference."
)
_TO_PAIR_BEYOND_DOUBT: dict[str, Message] = {
    Topic.ID_OR_FILM: Message(
        "Give each film's whole file name, with its ending, and import again."
    ),
    Topic.OTHER_VISIT: Message(
        "Take out the tracings of other visits or, if there are none, the dates, and import again."
    ),
}
_SETTLE_THE_SCALE = Message("The tracings are in millimetres, so answer that under Scale first.")
_RADIUS_COLUMN = (
    "This file gives each point a radius of uncertainty, as a model's output does. Only a person's"
    " own tracing can be the reference. If a person placed these points, delete the radius columns."
)


class ReadFile(BaseModel):
    """What a file would add to a test. Nothing of it is in force yet."""

    facts: list[Fact]
    """The first is the `Imported`."""
    refusals: list[str]
    """A sentence for each film that cannot be imported."""


def read_file(
    project: Project, file: TracingFile, tracer: str, frame: Frame, progress: Progress
) -> ReadFile:
    """Pair a file's tracings with the test's films and tracers.

    Args:
        project: The test.
        file: The tracings.
        tracer: The ID of the tracer whose they are, unless the file names one of the plan's.
        frame: The frame of the file's coordinates.
        progress: Told of each film that is decoded.

    Raises:
        CephError: The file is a model's, or does not fit the films or the plan's tracers.
    """
    check_stated_units(file, frame, Side.GT)
    if file.has_radii:
        raise CephError(_RADIUS_COLUMN)
    spec = replace(spec_of_films(project), gt_frame=frame)
    rows_of = pair(file, build_catalog(spec).index).by_image
    tracers = _tracers_of_raters(project.state, rows_of, tracer)
    check_first(project, lambda state: [f for f in state.films if f.path in rows_of], progress)
    state = project.state
    listed = {film.path: film for film in state.films}
    stated = {path: stated_by(rows) for path, rows in rows_of.items()}
    sized_here = _give_the_clinics_sizes(rows_of, stated, listed)

    is_in_mm = frame.units == "mm"
    finder = HeadFinder(progress, Viewer(bundled_model()))
    purpose = Purpose(needs_scale=is_in_mm, most_heads=len(rows_of))
    catalog = build_catalog(spec, Tables(gt=[file]), purpose, finder, progress)
    _refuse_open_questions(catalog, is_in_mm=is_in_mm)
    by_the_model = traced_by_the_bundled_model(catalog.films, finder)

    tracings: list[ImportedTracing] = []
    accepted = {}
    refusals: list[str] = []
    for film in catalog.films:
        own = listed.get(film.key)
        if own and own.exclusion and own.exclusion.twin:
            own = listed[own.exclusion.twin]
        reason = _why_refused(film, own, is_a_models=film in by_the_model)
        if own and own.file.tagged_x and is_in_mm and film.key in sized_here:
            reason = _TWO_PIXEL_SIZES
        if reason:
            refusals.append(Message("{film} {reason}", film=film.label, reason=reason))
        elif own:
            tracings += _tracings_of(own, film, rows_of[film.key], tracers, catalog)
            accepted[own] = stated[film.key]
    imported = Imported(
        file=printable(file.path.name if file.path.is_file() else "several files"),
        tracings=tracings,
        patients=_patients(accepted, project.get("seed")),
    )
    facts: list[Fact] = [imported, *_devices(state, accepted), *_sizes(state, accepted)]
    return ReadFile(facts=facts, refusals=in_app_words(refusals))


def _refuse_open_questions(catalog: Catalog, *, is_in_mm: bool) -> None:
    """Tracings are stored by film and in pixels, so no later run could ask about either."""
    for question in catalog.questions:
        if question.code in _TO_PAIR_BEYOND_DOUBT:
            raise CephError(join(" ", [question.text, _TO_PAIR_BEYOND_DOUBT[question.code]]))
        if is_in_mm and changes_the_scale(question):
            raise CephError(join(" ", [question.text, _SETTLE_THE_SCALE]))


def _tracers_of_raters(state: TestState, rows_of: Tracings, chosen: str) -> dict[str, str]:
    """By each name in the file's column of tracers, the ID of that tracer in the plan."""
    planned = {state.tracer_names[tracer].casefold(): tracer for tracer in state.tracers}
    raters = sorted({row.rater for rows in rows_of.values() for row in rows})
    if len(raters) == 1:
        return {rater: planned.get(rater, chosen) for rater in raters}
    unknown = [rater or "one with no name" for rater in raters if rater not in planned]
    if unknown:
        raise CephError(
            f"The file holds several tracers, and the plan does not name these: {some(unknown)}."
            " Add them under Plan, or import one file for each tracer."
        )
    return {rater: planned[rater] for rater in raters}


def _give_the_clinics_sizes(
    rows_of: Tracings, stated: Mapping[str, Stated], films: Mapping[str, ProjectFilm]
) -> set[str]:
    """Give the clinic's pixel size to each tracing that states none, and return those paths."""
    paths = set()
    for path, rows in rows_of.items():
        film = films.get(path)
        if film and film.stated_xy_mm and not stated[path].spacing_xy_mm:
            rows[0].describe("spacing_xy_mm", film.stated_xy_mm, "the project")
            paths.add(path)
    return paths


def _why_refused(film: Film, own: ProjectFilm | None, *, is_a_models: bool) -> Message | None:
    if own is None or not film.usable:
        return film.unscored or film.why_duplicate or Message("is passed over.")
    if film.traced.prompted or is_a_models:
        return _BY_A_MODEL
    if own.seen:
        return Message("is no longer blind. {how}", how=Private(own.seen))
    if own.exclusion and own.exclusion.cause in (Cause.BY_A_PERSON, Cause.TWIN_IN_QUESTION):
        return Message("is left out: {reason}", reason=Private(own.exclusion.reason))
    return None


def _tracings_of(
    own: ProjectFilm,
    film: Film,
    rows: Sequence[Tracing],
    tracers: Mapping[str, str],
    catalog: Catalog,
) -> Iterator[ImportedTracing]:
    """Each tracer's first tracing of the film, and the one repeat that the catalog keeps."""
    by_tracer = sessions_by_tracer(rows)
    turns = [(sessions[0], False) for sessions in by_tracer]
    all_px = list(film.traced.by_tracer_px)
    if film.traced.repeat_px is not None:
        repeated = next(sessions for sessions in by_tracer if len(sessions) > 1)
        turns.append((repeated[1], True))
        all_px.append(film.traced.repeat_px[1])
    for (row, is_repeat), points_px in zip(turns, all_px, strict=True):
        points = _points(row, ALL_LANDMARKS.arrange(points_px, catalog.landmarks))
        if any(points.values()):
            turn = Turn(tracers[row.rater], is_repeat)
            yield ImportedTracing(film=own.id, turn=turn, points=points)


def _points(row: Tracing, points_px: Floats) -> Points:
    """The landmarks that the file lists. One with no coordinates could not be seen."""
    in_the_file = {ALL_LANDMARKS.position(name) for name in row.points | row.further}
    points: Points = {}
    for position, (x, y) in enumerate(points_px.round(_DECIMALS).tolist()):
        if position in in_the_file:
            points[ALL_LANDMARKS[position]] = (x, y) if np.isfinite([x, y]).all() else None
    return points


# The file's further columns hold as they do for ceph-accept, unless the clinic has said otherwise.


def _patients(films: Mapping[ProjectFilm, Stated], seed: int) -> dict[int, str]:
    return {
        film.id: keyed(seed, f"stated {said.patient.casefold()}")
        for film, said in films.items()
        if said.patient
    }


def _devices(state: TestState, films: Mapping[ProjectFilm, Stated]) -> Iterator[FilmsMoved]:
    moves = {}
    names: dict[str, str] = {}
    for film, said in films.items():
        if not said.device or film.id in state.arrangement.moved:
            continue
        device = id_of_device(state, said.device) or f"stated {said.device.casefold()}"
        if device != film.device_id:
            moves[film.id] = device
            names.setdefault(device, printable(said.device))
    if moves:
        yield FilmsMoved(devices=moves, names=names, last_film=state.last_film)


def _sizes(state: TestState, films: Mapping[ProjectFilm, Stated]) -> Iterator[SizeGiven]:
    by_size = defaultdict(list)
    for film, said in films.items():
        if said.spacing_xy_mm and not film.stated_xy_mm:
            by_size[said.spacing_xy_mm].append(film.id)
    for xy_mm, ids in by_size.items():
        yield SizeGiven(films=ids, xy_mm=xy_mm, last_film=state.last_film)
