"""One film's analysis, with points that can be corrected. They are never a tracing."""

import json
import sqlite3
from dataclasses import replace

import numpy as np

from acceptance.analyses.definitions import Analysis, measures_of
from acceptance.app.films import begin_work_on
from acceptance.app.project import ConflictError, Project
from acceptance.app.tracing import Points, check_points
from acceptance.cohort.building import build_cohort
from acceptance.cohort.decoding import prepared_films
from acceptance.cohort.films import Cohort
from acceptance.cohort.shape import Pose
from acceptance.predict.placing import Placed, measured, place_landmarks
from acceptance.predict.sheet import RADIUS_CAVEAT, film_sheet
from acceptance.report.document import Document
from acceptance.report.overlays import CANVAS
from acceptance.report.pdf import render_pdf
from acceptance.settings import Settings
from models.common.errors import CephError
from models.landmarks import ALL_LANDMARKS
from models.model import Prediction, load_model

SEEN = "It was opened under Analyse before every tracer had locked it, so it is not blind."


def _cohort(project: Project, film: sqlite3.Row) -> Cohort:
    spacing = (film["spacing_x"], film["spacing_y"]) if film["spacing_given"] else None
    return build_cohort(project.images / film["path"], (), Settings(spacing=spacing).reading())


def begin(project: Project, film: sqlite3.Row) -> None:
    """Places the points. The film is then no longer blind for anyone."""
    begin_work_on(project, film)
    (placed,) = place_landmarks(load_model(), _cohort(project, film), (), ALL_LANDMARKS)
    if not isinstance(placed, Placed):
        raise CephError(f"{placed.image} {placed.reason}")
    if not placed.lateral:
        raise CephError("This does not look like a lateral cephalogram, so no points are placed.")
    found, tracers = placed.prediction, len(project.get("plan", {}).get("tracers", "-"))
    assert found.radius_px is not None and found.check_by_eye is not None
    inside = found.points_px.clip(0, (film["width"] - 1, film["height"] - 1)).round(2)
    points = dict(zip(ALL_LANDMARKS, inside.tolist(), strict=True))
    details = {
        "points": points,
        "radius": found.radius_px.tolist(),
        "check": found.check_by_eye.tolist(),
        "pose": placed.film.pose,
    }
    with project.changing() as db:
        db.execute(
            "INSERT OR IGNORE INTO analyses VALUES (?, 0, ?, ?)",
            (film["id"], json.dumps(points), json.dumps(details)),
        )
        db.execute(
            "UPDATE films SET unblinded = 1, set_aside = coalesce(set_aside, iif((SELECT"
            " count(locked) FROM tracings WHERE film = id) < ?, ?, NULL)) WHERE id = ?",
            (tracers, SEEN, film["id"]),
        )


def stored(project: Project, film: sqlite3.Row) -> sqlite3.Row | None:
    return project.row("SELECT * FROM analyses WHERE film = ?", film["id"])


def correct(project: Project, film: sqlite3.Row, revision: int, points: Points) -> int:
    check_points(film, points)
    change = (
        "UPDATE analyses SET points = ?, revision = revision + 1 WHERE film = ? AND revision = ?"
    )
    if not project.run(change, json.dumps(points), film["id"], revision):
        raise ConflictError(
            "It was changed in another tab or window. Reload this page to see that."
        )
    return revision + 1


def analysed(
    project: Project, film: sqlite3.Row, analysis: Analysis, *, picture: bool = False
) -> tuple[Placed, list[str]]:
    """The film as it now stands, and which points were corrected."""
    if not (row := stored(project, film)):
        raise CephError("This film has not been analysed.")
    begin_work_on(project, film)
    points, found = json.loads(row["points"]), json.loads(row["found"])
    moved = np.array([points.get(name) != found["points"][name] for name in ALL_LANDMARKS])
    now = np.array([points.get(name) or (np.nan, np.nan) for name in ALL_LANDMARKS])
    prediction = Prediction(
        now, np.array(found["radius"]), np.array(found["check"]) & ~moved, 0.0, ALL_LANDMARKS
    )
    cohort = _cohort(project, film)
    posed = replace(cohort.untraced[0], pose=Pose(*found["pose"]))
    upright = prepared_films([posed], CANVAS, cohort.reading)[posed] if picture else None
    spacing = posed.spacing_xy_mm if posed.scale else np.ones(2)
    placed = measured(posed, prediction, spacing, list(measures_of([analysis]).values()), upright)
    return placed, np.array(ALL_LANDMARKS)[moved].tolist()


def film_pdf(project: Project, film: sqlite3.Row, analysis: Analysis) -> bytes:
    placed, corrected = analysed(project, film, analysis, picture=True)
    blocks = film_sheet(placed, analysis, RADIUS_CAVEAT, corrected)
    return render_pdf(
        Document("Cephalometric analysis", blocks, "Points placed by the bundled model")
    )
