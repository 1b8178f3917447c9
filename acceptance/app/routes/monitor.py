"""After the decision: watching new films for change."""

from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from acceptance.app import deciding, watching
from acceptance.app.routes.context import Here, page
from acceptance.monitoring.views import PAGE
from models.common.errors import CephError

router = APIRouter()


class NewFilms(BaseModel):
    """The folder to check, and the upload with the product's points on its films."""

    product: str
    path: str
    file: str | None = None
    acknowledge: bool = False


@router.get("/monitor")
def monitor_page(request: Request, here: Here) -> Response:
    """The form for checking new films, and the last run's charts."""
    project = here.project
    watched = watching.results_to_watch(project)
    results = [deciding.result_of(project, name, number)[1] for name, number in watched.items()]
    return page(
        request,
        "monitor",
        products=list(watched),
        needs_points=any(result.record.subject_kind == "predictions" for result in results),
        last=project.get("monitored", {}),
        has_charts=(project.folder / watching.FOLDER / PAGE).exists(),
    )


@router.post("/monitor")
def check(here: Here, asked: NewFilms) -> None:
    """Start a run of the monitor."""
    images = Path(asked.path.strip().strip('"')).expanduser().resolve()
    points = here.uploaded(asked.file) if asked.file else None
    work = watching.prepare(
        here.project, asked.product, images, points, acknowledge=asked.acknowledge
    )
    here.jobs.start("Checking new films", work)


@router.get("/monitor/charts")
def charts(here: Here) -> Response:
    """The page that the monitor's last run wrote."""
    if not (path := here.project.folder / watching.FOLDER / PAGE).exists():
        raise CephError("No films have been checked yet.")
    # The page stands alone, with its style and pictures inside it. It may run no script.
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
    return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": policy})
