"""What every route needs: the project, and a way to render a page."""

from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import Depends, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from acceptance.app.jobs import Jobs
from acceptance.app.remedies import in_app_words
from acceptance.app.storage.project import Project
from acceptance.images.pool import DecoderPool
from acceptance.report import wording
from models.common.errors import CephError
from models.common.text import count, with_unit

UPLOADS = "uploads"
STEPS = ("films", "plan", "scale", "trace", "product", "decide")
_TEMPLATES = Environment(
    loader=PackageLoader("acceptance.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
_TEMPLATES.globals.update(wording=wording, count=count, with_unit=with_unit, steps=STEPS)
_TEMPLATES.filters["plain"] = in_app_words


@dataclass(frozen=True)
class Context:
    """What one running app holds."""

    project: Project
    jobs: Jobs
    pool: DecoderPool

    def uploaded(self, token: str) -> Path:
        """The file that /uploads answered `token` for, or their folder if there are several."""
        folders = {folder.name: folder for folder in (self.project.folder / UPLOADS).glob("*")}
        if token not in folders:
            raise CephError("Choose the file again.")
        first, *others = islice(folders[token].iterdir(), 2)
        return folders[token] if others else first


def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Here = Annotated[Context, Depends(_context)]


def download(content: str | bytes, media_type: str) -> Response:
    """A response that the browser saves as a file."""
    return Response(content, media_type=media_type, headers={"Content-Disposition": "attachment"})


def page(request: Request, name: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Render the template `name`, with `values` and with what the frame around every page needs."""
    project = _context(request).project
    shared = {
        "step": request.url.path.split("/")[1] or "films",
        "begun": project.steps_begun(),
        "job": request.state.job,
        "project": project,
        "demo": project.get("demo"),
    }
    return HTMLResponse(_TEMPLATES.get_template(f"{name}.html").render(shared | values), status)
