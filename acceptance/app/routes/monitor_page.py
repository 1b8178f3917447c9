"""After the decision: watching new films for change, and answering an alarm."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel

from acceptance.app import alarm_work, monitor_runs
from acceptance.app.open_alarms import is_decided_elsewhere
from acceptance.app.routes.context import Here, page, standalone_page, typed_path
from acceptance.app.uploads import uploaded
from acceptance.monitor import alarms, views
from acceptance.monitor.status import gives_points
from acceptance.monitor.tags import MODEL_FILE
from models.common.errors import CephError

router = APIRouter()


class NewFilms(BaseModel):
    """A folder of new films, and the upload with the product's points on them."""

    product: str
    path: str
    file: str | None = None


class InAlarm(BaseModel):
    """One product on one device."""

    product: str
    unit: str


@router.get("/monitor")
def monitor_page(request: Request, here: Here) -> Response:
    """For each product in use, what the last run found and the form for checking new films."""
    return page(
        request,
        "monitor",
        watches=monitor_runs.watches(here.project),
        folder=here.project.get("images"),
        tests=here.clinic.projects,
        is_decided_elsewhere=is_decided_elsewhere,
        views=views,
        gives_points=gives_points,
        of_a_changed_product=(alarms.CHANGED_ANSWERS, MODEL_FILE),
    )


@router.post("/monitor")
def check(here: Here, asked: NewFilms) -> None:
    """Start a run of the monitor."""
    watch = monitor_runs.watch_of(here.project, asked.product)
    images = typed_path(asked.path).expanduser().resolve()
    points = uploaded(here.project, asked.file) if asked.file else None
    here.jobs.start("Checking new films", monitor_runs.prepare(watch, images, points))


@router.post("/monitor/take-back")
def take_back(here: Here, product: Annotated[str, Body(embed=True)]) -> None:
    """Undo the last run, which was given a wrong file."""
    here.jobs.require_idle()
    monitor_runs.take_back(monitor_runs.watch_of(here.project, product))


@router.post("/monitor/acknowledge")
def acknowledge(here: Here, asked: InAlarm) -> None:
    """Clear one device's alarms."""
    here.jobs.require_idle()
    monitor_runs.acknowledge(monitor_runs.watch_of(here.project, asked.product), asked.unit)


@router.post("/monitor/trace")
def trace(here: Here, asked: InAlarm) -> None:
    """Put the films that show a device's alarms before the tracers."""
    watch = monitor_runs.watch_of(here.project, asked.product)
    here.leave_test()
    here.jobs.start("Finding the films", alarm_work.begin_tracing(here.clinic, watch, asked.unit))


@router.post("/monitor/score")
def score(here: Here) -> None:
    """Go back from an alarm's tracings to the test that has the alarm, and score them."""
    here.leave_test()
    here.jobs.start("Scoring the tracings", alarm_work.score_tracings(here.clinic))


@router.post("/monitor/test")
def begin_test(here: Here, asked: InAlarm) -> None:
    """Begin a test of one device on the new films."""
    watch = monitor_runs.watch_of(here.project, asked.product)
    here.leave_test()
    here.jobs.start("Reading the folder", alarm_work.begin_test(here.clinic, watch, asked.unit))
    here.check_films()


@router.get("/monitor/charts")
def charts(here: Here, product: str) -> Response:
    """The page that the monitor last wrote for that product."""
    folder = monitor_runs.watch_of(here.project, product).last_out
    if folder is None:
        raise CephError("No films have been checked yet.")
    return standalone_page(folder / views.PAGE)
