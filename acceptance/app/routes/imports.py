"""Importing tracings, on the Trace page."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body

from acceptance.app import import_choices, tracing_import
from acceptance.app.product_files import suggested_names
from acceptance.app.product_reading import FileReading, as_meanings
from acceptance.app.products import ChosenNames, check_matching
from acceptance.app.routes.context import Confirmed, Here
from acceptance.app.routes.trace_page import turn_at
from acceptance.app.storage.project import Project
from acceptance.app.text_encoding import encoding_of
from acceptance.app.uploads import uploaded
from acceptance.catalog.decoder import Progress
from acceptance.tables.reader import read_tracings
from acceptance.tables.records import UnknownNamesError
from models.common.errors import CephError

router = APIRouter()


class Import(FileReading, ChosenNames):
    """An upload of existing tracings, with its tracer's number and its frame."""

    tracer: int
    file: str
    blind: bool = False


@router.post("/tracings")
def read_file(here: Here, asked: Import) -> None:
    """Start reading a file of tracings. The page then shows what it would change."""
    project = here.project
    turn = turn_at(project.state, asked.tracer)
    import_choices.refuse_once_decided(project)
    if not asked.blind:
        raise CephError(
            "Only tracings that were made without seeing the product's points can be used."
        )
    path = _file_to_import(project, asked.file)
    frame = asked.frame()
    names = asked.by_name()
    check_matching(names, of_points=True)
    meanings = as_meanings(names)

    def work(progress: Progress) -> None:
        _drop(project)
        try:
            file = read_tracings(path, encoding=encoding_of(project), meanings=meanings)
        except UnknownNamesError as error:
            if not error.file.resolved:
                raise
            form = asked.model_dump(exclude={"names", "meanings"}, exclude_none=True)
            project.set("last_unmatched", {"form": form, "names": suggested_names(error)})
        else:
            read = tracing_import.read_file(project, file, turn.tracer, frame, progress)
            import_choices.hold(project, read)

    here.jobs.start("Reading the tracings", work)


def _file_to_import(project: Project, token: str) -> Path:
    if token == "demo" and project.get("demo"):
        return project.images.with_name("annotations.csv")
    return uploaded(project, token)


def _drop(project: Project) -> None:
    project.set("last_unmatched", None)
    import_choices.hold(project, None)


@router.post("/tracings/accept")
def accept(
    here: Here,
    version: Annotated[str, Body(embed=True)],
    missing: Annotated[Literal["trace", "leave"], Body(embed=True)] = "trace",
) -> None:
    """Import the file that was read, as the page showed it."""
    import_choices.accept(here.project, version, trace_the_missing=missing == "trace")


@router.post("/tracings/cancel")
def cancel(here: Here) -> None:
    """Drop the file that was read."""
    _drop(here.project)


@router.post("/tracings/{number}/take-back")
def take_back(here: Here, number: int, confirmed: Confirmed = False) -> None:
    """Withdraw an import."""
    import_choices.take_back(here.project, number, confirmed=confirmed)
