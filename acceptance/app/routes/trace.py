"""Step 4: blind tracing. These routes send a tracer no points but their own."""

import json
import sqlite3
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, StringConstraints

from acceptance.app import importing, tracing
from acceptance.app.definitions import definitions
from acceptance.app.films import begin_work_on
from acceptance.app.inputs import tracings_csv
from acceptance.app.pictures import view_of
from acceptance.app.plan import Plan, plan_of, samples
from acceptance.app.products import FileReading
from acceptance.app.project import Project
from acceptance.app.routes.context import Here, page
from acceptance.demo.patients import AVERAGE_IMAGE
from models.common.errors import CephError
from models.common.fields import Text

router = APIRouter()
Reason = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=3, max_length=300)]


class Change(BaseModel):
    revision: int
    points: tracing.Points


class Lock(BaseModel):
    revision: int
    seen_elsewhere: bool
    despite_shape: bool = False


class Import(FileReading):
    tracer: int
    file: str
    blind: bool = False


def _tracer(plan: Plan, number: int) -> str:
    if not 0 <= number < len(plan.tracers):
        raise CephError("The plan has no such tracer.")
    return plan.tracers[number]


def _task(
    project: Project, plan: Plan, tracer: str, film: sqlite3.Row | None = None
) -> dict[str, object] | None:
    due = list(tracing.to_trace(project, plan, tracer))
    if not (film := film or next(iter(due), None)):
        return None
    own = tracing.tracing_of(project, film["id"], tracer)
    if not own and film["id"] not in {other["id"] for other in due}:
        raise CephError("This film is not in the sample yet.")
    following = next((other for other in due if other["id"] != film["id"]), None)
    return {
        "film": view_of(film),
        "unit": film["unit"],
        "left": len(due),
        "next": following and view_of(following),
        "revision": own["revision"] if own else 0,
        "points": json.loads(own["amended"] or own["points"]) if own else {},
        "locked": bool(own and own["locked"]),
        "amending": bool(own and own["locked"] and film["unblinded"]),
    }


@router.get("/trace")
def overview(request: Request, here: Here) -> Response:
    project, plan = here.project, plan_of(here.project)
    locked = (
        "SELECT id, path FROM tracings JOIN films ON id = film WHERE tracer = ? AND locked IS NOT"
        " NULL ORDER BY locked"
    )
    return page(
        request,
        "tracers",
        plan=plan,
        samples=list(samples(project, plan)),
        left={name: len(list(tracing.to_trace(project, plan, name))) for name in plan.tracers},
        locked={name: project.rows(locked, name) for name in plan.tracers},
        skipped=project.rows("SELECT path, set_aside FROM films WHERE set_aside IS NOT NULL"),
    )


@router.get("/trace/{who}")
def trace_page(request: Request, here: Here, who: int, film: int | None = None) -> Response:
    project, plan = here.project, plan_of(here.project)
    tracer = _tracer(plan, who)
    if not (task := _task(project, plan, tracer, project.film(film) if film else None)):
        return overview(request, here)
    landmarks = [definitions()[name] for name in plan.landmarks()]
    return page(
        request,
        "trace",
        tracer=tracer,
        landmarks=landmarks,
        data={"who": who, "task": task, "landmarks": landmarks},
    )


@router.get("/average.png")
def average() -> Response:
    return FileResponse(
        AVERAGE_IMAGE, media_type="image/png", headers={"Cache-Control": "private, max-age=3600"}
    )


@router.post("/trace/{who}/{number}")
def save(here: Here, who: int, number: int, change: Change) -> dict[str, int]:
    project, plan = here.project, plan_of(here.project)
    tracer, film = _tracer(plan, who), project.film(number)
    if not change.revision:
        _task(project, plan, tracer, film)
    return {"revision": tracing.save(project, film, tracer, change.revision, change.points)}


@router.post("/trace/{who}/{number}/lock")
def lock(here: Here, who: int, number: int, asked: Lock) -> dict[str, object]:
    project, plan = here.project, plan_of(here.project)
    tracer, film = _tracer(plan, who), project.film(number)
    begin_work_on(project, film)
    if asked.seen_elsewhere:
        tracing.set_aside(
            project, film, f"{tracer} had seen the product's tracing of it.", seen=True
        )
    elif not tracing.lock(
        project, plan, film, tracer, asked.revision, despite_shape=asked.despite_shape
    ):
        return {"odd": True}
    return {"task": _task(project, plan, tracer)}


@router.post("/trace/{who}/{number}/skip")
def skip(
    here: Here, who: int, number: int, reason: Annotated[Reason, Body(embed=True)]
) -> dict[str, object]:
    project, plan = here.project, plan_of(here.project)
    tracer = _tracer(plan, who)
    tracing.set_aside(project, project.film(number), f"{reason} ({tracer})")
    return {"task": _task(project, plan, tracer)}


@router.post("/tracings")
def import_tracings(here: Here, asked: Import) -> None:
    project, plan = here.project, plan_of(here.project)
    if not asked.blind:
        raise CephError(
            "Only tracings that were made without seeing the product's points can be used."
        )
    path = (
        project.images.with_name("annotations.csv")
        if project.get("demo") and asked.file == "demo"
        else here.uploaded(asked.file)
    )
    work = partial(
        importing.import_tracings, project, plan, path, _tracer(plan, asked.tracer), asked.frame()
    )
    here.jobs.start("Importing tracings", work)


@router.get("/tracings.csv")
def export_tracings(here: Here) -> Response:
    """Only films that every tracer has locked, so that nobody sees another's points early."""
    project, plan = here.project, plan_of(here.project)
    films = [
        f
        for sample in samples(project, plan)
        for f in sample.films
        if f["lockers"] >= len(plan.tracers)
    ]
    return Response(
        tracings_csv(project, films),
        media_type="text/csv",
        headers={"Content-Disposition": "attachment"},
    )
