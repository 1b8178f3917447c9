"""What every route needs: the project, and a way to render a page."""

import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Body, Depends, Query, Request, Response
from fastapi.responses import FileResponse, HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from pydantic import StringConstraints

from acceptance.app import text_encoding
from acceptance.app.clinic import Clinic
from acceptance.app.film_checks import check_films
from acceptance.app.jobs import Jobs
from acceptance.app.setting_words import in_app_words
from acceptance.app.storage.project import Project
from acceptance.catalog.decoder import Progress
from acceptance.images.pool import DecoderPool
from acceptance.report import phrases
from models.common.messages import Message
from models.common.text import count, decimals_for, printable, with_unit
from models.common.values import Text
from models.landmarks import spoken_name

STEPS = ("films", "plan", "scale", "trace", "product", "decide")
_WAIT_FOR_THE_JOB_S = 0.1

DeviceInBody = Annotated[str, Body(embed=True, alias="unit")]
"""A device's name in a form. The pages call a device a unit."""
Confirmed = Annotated[bool, Body(embed=True)]
"""The user has answered the question of a `ConfirmError` with yes."""
DeviceInQuery = Annotated[str, Query(alias="unit")]
Reason = Annotated[
    Text, StringConstraints(strip_whitespace=True, min_length=3, max_length=300, pattern=r"\w")
]
"""Why a person takes a film out of the sample, or overrules a recommendation."""


def _as_shown(value: object) -> object:
    """Every message that a template prints is in the app's words."""
    return in_app_words(value) if isinstance(value, Message) else value


_TEMPLATES = Environment(
    loader=PackageLoader("acceptance.app"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    finalize=_as_shown,
)
_TEMPLATES.globals.update(
    spoken_name=spoken_name,
    phrases=phrases,
    count=count,
    decimals_for=decimals_for,
    with_unit=with_unit,
    steps=STEPS,
    encodings=text_encoding.CHOICES,
)


@dataclass(frozen=True)
class Context:
    """What one running app holds."""

    clinic: Clinic
    jobs: Jobs
    pool: DecoderPool
    checks: Jobs = field(default_factory=Jobs)
    """The check of the films, which keeps no other work waiting."""

    @property
    def project(self) -> Project:
        """The test that is open."""
        return self.clinic.project

    def check_films(self) -> None:
        """Start checking the films in the background. It waits whenever other work is running."""
        project = self.project

        def work(progress: Progress) -> None:
            def report_and_give_way(done: int, total: int) -> None:
                progress(done, total)
                while self.jobs.current.running:
                    time.sleep(_WAIT_FOR_THE_JOB_S)
                    progress(done, total)  # This is where a cancelled check ends.

            report_and_give_way(0, 0)
            check_films(project, report_and_give_way)

        self.checks.stop()
        if not project.state.follows_alarms:  # Only its few films to trace need the check.
            self.checks.start("Checking the films", work)

    def leave_test(self) -> None:
        """Refuse while work is running on the open test, and stop its check."""
        self.jobs.require_idle()
        self.jobs.cancel()
        self.checks.stop()


def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Here = Annotated[Context, Depends(_context)]


def typed_path(text: str) -> Path:
    """A path that was typed or pasted. Windows copies one with quotation marks around it."""
    return Path(text.strip().strip('"'))


def download(content: str | bytes, media_type: str, name: str) -> Response:
    """A response that the browser saves as a file of that name."""
    disposition = f"attachment; filename*=UTF-8''{quote(printable(name), safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def page(request: Request, name: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Render the template `name`, with `values` and with what the frame around every page needs."""
    clinic = _context(request).clinic
    project = clinic.project
    of_the_frame = {
        "step": request.url.path.split("/")[1] or "tests",
        "test_number": clinic.number,
        "test_name": clinic.name,
        "follows_alarms": project.state.follows_alarms,
        "begun": project.steps_begun(),
        "job": request.state.job,
        "demo": project.get("demo"),
        "encoding": text_encoding.encoding_of(project),
    }
    html = _TEMPLATES.get_template(f"{name}.html").render(of_the_frame | values)
    return HTMLResponse(html, status)


def standalone_page(path: Path) -> Response:
    """A page that has its style and pictures inside it. It may run no script."""
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'"
    return FileResponse(path, media_type="text/html", headers={"Content-Security-Policy": policy})
