"""Analysing one film."""

import json
import sqlite3

import numpy as np
from fastapi import APIRouter, Request, Response

from acceptance.analyses.definitions import NORMS_CAVEAT, Analysis, standard_analyses
from acceptance.app import analysing
from acceptance.app.pictures import view_of
from acceptance.app.project import Project
from acceptance.app.routes.context import Here, page
from acceptance.app.routes.trace import Change
from acceptance.predict.sheet import HEADINGS, RADIUS_CAVEAT, measurement_row
from acceptance.report.document import Table
from models.common.errors import CephError

router = APIRouter()
_PAGE = 24


def _analysis(name: str) -> Analysis:
    if found := next((analysis for analysis in standard_analyses() if analysis.name == name), None):
        return found
    raise CephError("There is no such analysis.")


def _figures(project: Project, film: sqlite3.Row, analysis: Analysis) -> dict[str, object]:
    placed, _ = analysing.analysed(project, film, analysis)
    found = placed.prediction
    lines = (
        line
        for m in analysis.measures
        for line in m.formula.lines(found.points_px, found.landmarks)
    )
    return {
        "rows": Table(HEADINGS, [measurement_row(placed, m) for m in analysis.measures]).texts(),
        "lines": [
            [[float(end.real), float(end.imag)] for end in (line.start, line.end)]
            for line in lines
            if np.isfinite(line.start + line.end)
        ],
        "remarks": (
            placed.remarks
            + ["It has no pixel size, so no length is given."] * (not placed.film.scale)
        ),
    }


@router.get("/analyse")
def choose(request: Request, here: Here, search: str = "", start: int = 0) -> Response:
    query = (
        "SELECT * FROM films WHERE passed_over IS NULL AND instr(lower(path), lower(?)) ORDER BY"
        " path LIMIT ? OFFSET ?"
    )
    films = here.project.rows(query, search, _PAGE + 1, start)
    return page(
        request,
        "choose",
        films=films[:_PAGE],
        search=search,
        following=start + _PAGE if films[_PAGE:] else None,
    )


@router.get("/analyse/{number}")
def film_page(request: Request, here: Here, number: int, analysis: str = "Steiner") -> Response:
    project, film, chosen = here.project, here.project.film(number), _analysis(analysis)
    if not (row := analysing.stored(project, film)):
        return page(request, "unblind", film=film)
    turns, faces_left = json.loads(row["found"])["pose"]
    data = {
        "film": view_of(film) | {"quarterTurns": turns, "facesLeft": faces_left},
        "analysis": chosen.name,
        "revision": row["revision"],
        "points": json.loads(row["points"]),
        **_figures(project, film, chosen),
    }
    notes = [
        chosen.note,
        "* Approximate. † The norm is not confirmed.",
        NORMS_CAVEAT,
        RADIUS_CAVEAT,
    ]
    return page(
        request,
        "analyse",
        film=film,
        chosen=chosen,
        analyses=standard_analyses(),
        headings=HEADINGS,
        notes=notes,
        data=data,
    )


@router.post("/analyse/{number}/begin")
def begin(here: Here, number: int) -> None:
    analysing.begin(here.project, here.project.film(number))


@router.post("/analyse/{number}")
def correct(here: Here, number: int, analysis: str, change: Change) -> dict[str, object]:
    film, chosen = here.project.film(number), _analysis(analysis)
    revision = analysing.correct(here.project, film, change.revision, change.points)
    return {"revision": revision, **_figures(here.project, film, chosen)}


@router.get("/analyse/{number}/analysis.pdf")
def report(here: Here, number: int, analysis: str) -> Response:
    pdf = analysing.film_pdf(here.project, here.project.film(number), _analysis(analysis))
    return Response(
        pdf, media_type="application/pdf", headers={"Content-Disposition": "attachment"}
    )
