"""Step 4: blind tracing. These routes send a tracer no points but their own."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from acceptance.app import blind_tracings, import_choices
from acceptance.app.definitions import definitions
from acceptance.app.digests import digest_of
from acceptance.app.facts import Imported, Points, Turn
from acceptance.app.film_checks import check_first
from acceptance.app.pictures import for_the_viewer
from acceptance.app.products import LANDMARK_CHOICES
from acceptance.app.routes.context import DeviceInQuery, Here, Reason, download, page
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.app.state.tracings import Origin
from acceptance.app.storage.project import Project
from acceptance.app.tracing_files import tracings_csv
from acceptance.catalog.average import AVERAGE_IMAGE
from models.common.errors import CephError

router = APIRouter()
Task = dict[str, object]
"""One tracer's work on one film, as static/trace.js takes it."""


class Change(BaseModel):
    """A film's points, and the revision that they were changed from."""

    revision: int
    points: Points


class Lock(BaseModel):
    """A tracer's answers on finishing a film."""

    revision: int
    seen_elsewhere: bool
    despite_shape: bool = False


class ListedTurn(NamedTuple):
    """One tracer's progress, or that of the repeat."""

    name: str
    is_repeat: bool
    due: list[ProjectFilm]
    finished: list[tuple[ProjectFilm, Origin]]


@router.get("/trace")
def overview(request: Request, here: Here) -> Response:
    """Each tracer's and each device's progress, and the imports."""
    project = here.project
    state = project.state
    return page(
        request,
        "tracers",
        plan=state.plan,
        state=state,
        turns=[_listed(state, turn) for turn in state.turns],
        imports=list(state.record.with_actions(Imported)),
        preview=import_choices.preview(project),
        unmatched=project.get("last_unmatched"),
        landmarks=LANDMARK_CHOICES,
    )


def _listed(state: TestState, turn: Turn) -> ListedTurn:
    films = [film for film in state.films if state.has_finished(turn, film.id)]
    films.sort(key=lambda film: film.path)
    finished = [(film, state.tracing(film.id, turn).origin) for film in films]
    return ListedTurn(state.name_of(turn), turn.is_repeat, state.to_trace(turn), finished)


@router.get("/trace/{who}")
def trace_page(
    request: Request, here: Here, who: str, film: int | None = None, device: DeviceInQuery = ""
) -> Response:
    """The page of tracer `who`: on `film`, or on the next one due, of `device` if any is."""
    project = here.project
    turn = turn_at(project.state, who)
    if film:
        check_first(project, lambda state: [state.film(film)])
        blind_tracings.require_turn(project.state, project.state.film(film), turn)
        task: Task | None = _task(project.state, turn, project.state.film(film))
    else:
        task = _next_task(project, turn, device)
    if task is None:
        return overview(request, here)
    state = project.state
    landmarks = [definitions()[name] for name in state.landmarks]
    return page(
        request,
        "trace",
        tracer=state.name_of(turn),
        tracers={_key_of(Turn(one)): state.tracer_names[one] for one in state.tracers},
        landmarks=landmarks,
        data={"who": _key_of(turn), "task": task, "landmarks": landmarks},
    )


def turn_at(state: TestState, who: str | int) -> Turn:
    """The turn with that `_key_of`, or in that place in the plan. It is an error if none is."""
    for place, turn in enumerate(state.turns):
        if str(who) in (str(place), _key_of(turn)):
            return turn
    if not state.turns:
        raise CephError("Make the plan first.")
    raise CephError("The plan no longer has this tracer. Go back to Trace.")


def _key_of(turn: Turn) -> str:
    """Names a turn in an open page's requests. Its place in the plan could change meanwhile."""
    return digest_of(tuple(turn))


def _similar_first(
    films: Sequence[ProjectFilm], device: str, *, is_disputed: bool
) -> list[ProjectFilm]:
    """After a disputed film come the other disputed ones, and then those of the same device."""

    def unlikeness(film: ProjectFilm) -> tuple[bool, bool]:
        return not (film.is_disputed and is_disputed), film.device != device

    return sorted(films, key=unlikeness)


def _next_task(
    project: Project, turn: Turn, device: str, *, after_a_dispute: bool = False
) -> Task | None:
    def next_film(state: TestState) -> list[ProjectFilm]:
        return _similar_first(state.to_trace(turn), device, is_disputed=after_a_dispute)[:1]

    check_first(project, next_film)
    state = project.state
    films = next_film(state)
    return _task(state, turn, films[0]) if films else None


def _task_after(project: Project, turn: Turn, last: ProjectFilm) -> Task | None:
    return _next_task(project, turn, last.device, after_a_dispute=last.is_disputed)


def _task(state: TestState, turn: Turn, film: ProjectFilm, *, has_asked: bool = False) -> Task:
    """A finished tracing that another must not see is withheld until the page has asked."""
    due = _similar_first(state.to_trace(turn), film.device, is_disputed=film.is_disputed)
    others = [other for other in due if other.id != film.id]
    tracing = state.tracing(film.id, turn)
    waiting = [] if has_asked else blind_tracings.must_not_see(state, film, turn)
    is_finished = state.has_finished(turn, film.id)
    return {
        "film": for_the_viewer(film),
        "unit": film.device,
        "left": len(due),
        "next": for_the_viewer(others[0]) if others else None,
        "revision": tracing.revision,
        "points": {} if waiting else tracing.shown_points,
        "origin": tracing.origin,
        "locked": is_finished,
        "amending": is_finished and not state.is_blind_for(turn, film.id),
        "waiting": [state.name_of(other) for other in waiting],
    }


@router.get("/average.png")
def average() -> Response:
    """The average radiograph, on which the page shows where each landmark lies."""
    return FileResponse(
        AVERAGE_IMAGE, media_type="image/png", headers={"Cache-Control": "private, max-age=3600"}
    )


@router.post("/trace/{who}/{number}")
def save(here: Here, who: str, number: int, change: Change) -> dict[str, int]:
    """Store a tracing's next revision."""
    turn = turn_at(here.project.state, who)
    revision = blind_tracings.save(here.project, number, turn, change.revision, change.points)
    return {"revision": revision}


@router.post("/trace/{who}/{number}/open")
def reopen(
    here: Here, who: str, number: int, by: Annotated[str | int, Body(embed=True)]
) -> dict[str, object]:
    """Record that tracer `by` is opening a finished tracing, and answer with it."""
    project = here.project
    turn = turn_at(project.state, who)
    blind_tracings.reopen(project, number, turn, turn_at(project.state, by).tracer)
    return {"task": _task(project.state, turn, project.state.film(number), has_asked=True)}


@router.post("/trace/{who}/{number}/lock")
def lock(here: Here, who: str, number: int, asked: Lock) -> dict[str, object]:
    """Finish a film, and answer with the next one."""
    project = here.project
    turn = turn_at(project.state, who)
    film = project.state.film(number)
    if asked.seen_elsewhere:
        blind_tracings.admit_having_seen(project, number, turn)
    else:
        is_locked = blind_tracings.lock(
            project, number, turn, asked.revision, despite_shape=asked.despite_shape
        )
        if not is_locked:
            return {"odd": True}
    return {"task": _task_after(project, turn, film)}


@router.post("/trace/{who}/{number}/skip")
def skip(
    here: Here, who: str, number: int, reason: Annotated[Reason, Body(embed=True)]
) -> dict[str, object]:
    """Take a film out of the sample, and answer with the next one."""
    project = here.project
    turn = turn_at(project.state, who)
    film = project.state.film(number)
    blind_tracings.skip(project, number, turn, reason)
    return {"task": _task_after(project, turn, film)}


@router.get("/tracings.csv")
def export_tracings(here: Here) -> Response:
    """The films that count, less any whose points a tracer must not see before a repeat."""
    films = blind_tracings.note_download(here.project)
    table = tracings_csv(here.project.state, films)
    return download(table, "text/csv", f"tracings {date.today()}.csv")
