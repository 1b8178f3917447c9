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
    product: str
    path: str
    file: str | None = None
    acknowledge: bool = False


@router.get("/monitor")
def monitor_page(request: Request, here: Here) -> Response:
    project = here.project

    return page(
        request,
        "monitor",
        results={
            name: deciding.result_of(project, name, look)[1]
            for name, look in watching.looks_to_watch(project).items()
        },
        last=project.get("monitored", {}),
        has_charts=(project.folder / watching.FOLDER / PAGE).exists(),
    )


@router.post("/monitor")
def check(here: Here, asked: NewFilms) -> None:
    images = Path(asked.path.strip().strip('"')).expanduser().resolve()
    points = here.uploaded(asked.file) if asked.file else None
    work = watching.prepare(
        here.project, asked.product, images, points, acknowledge=asked.acknowledge
    )
    here.jobs.start("Checking new films", work)


@router.get("/monitor/charts")
def charts(here: Here) -> Response:
    if not (path := here.project.folder / watching.FOLDER / PAGE).exists():
        raise CephError("No films have been checked yet.")
    # The page stands alone, with its style and pictures inside it. It may run no script.
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
    return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": policy})
