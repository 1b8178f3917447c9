"""Blind tracing: whose turn a film is, saving each click, and locking."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat

from acceptance.app.films import begin_work_on
from acceptance.app.plan import Plan, samples
from acceptance.app.project import ConflictError, Project, now
from acceptance.cohort.shape import examine
from models.common.errors import CephError
from models.landmarks import ALL_LANDMARKS, LANDMARKS

Points = Annotated[
    dict[str, tuple[FiniteFloat, FiniteFloat] | None], Field(max_length=len(ALL_LANDMARKS))
]
"""By landmark, in stored pixels. None is "cannot see"."""
_ELSEWHERE = "It was changed in another tab or window. Reload this page to see that."


def tracing_of(project: Project, film: int, tracer: str) -> sqlite3.Row | None:
    return project.row("SELECT * FROM tracings WHERE film = ? AND tracer = ?", film, tracer)


def disputed_films(project: Project) -> list[sqlite3.Row]:
    """Those that can still be traced blind, even if they were skipped for the sample."""
    return project.rows("SELECT * FROM films WHERE disputed AND NOT unblinded ORDER BY draw")


def to_trace(project: Project, plan: Plan, tracer: str) -> Iterator[sqlite3.Row]:
    """Each unit's sample up to its next look, and then the disputed films."""
    locked = {
        row[0]
        for row in project.rows(
            "SELECT film FROM tracings WHERE tracer = ? AND locked IS NOT NULL", tracer
        )
    }
    due = [film for sample in samples(project, plan) for film in sample.films[: sample.goal]]
    for film in due + disputed_films(project):
        if film["id"] not in locked:
            locked.add(film["id"])
            yield film


def check_points(film: sqlite3.Row, points: Points) -> None:
    for name, point in points.items():
        if name not in ALL_LANDMARKS:
            raise CephError(f"'{name[:40]}' is no landmark.")
        if point and not (-0.5 <= point[0] <= film["width"] and -0.5 <= point[1] <= film["height"]):
            raise CephError(f"{name} is outside the film.")


def save(project: Project, film: sqlite3.Row, tracer: str, revision: int, points: Points) -> int:
    """The new revision. Once a film is unblinded, changes go beside the blind tracing."""
    check_points(film, points)
    begin_work_on(project, film)
    key, text = (film["id"], tracer), json.dumps(points)
    with project.changing() as db:
        db.execute(
            "INSERT OR IGNORE INTO tracings (film, tracer, revision, points) VALUES (?, ?, 0,"
            " '{}')",
            key,
        )
        was = db.execute(
            "SELECT * FROM tracings JOIN films ON id = film WHERE film = ? AND tracer = ?", key
        ).fetchone()
        if was["revision"] != revision:
            # The answer to the last save may have been lost on its way.
            if was["revision"] == revision + 1 and text == (was["amended"] or was["points"]):
                return revision + 1
            raise ConflictError(_ELSEWHERE)
        amending = was["locked"] and was["unblinded"]
        change = "amended = ?, amended_at = ?" if amending else "points = ?, locked = ?"
        db.execute(
            f"UPDATE tracings SET revision = revision + 1, {change} WHERE film = ? AND tracer = ?",
            (text, now() if amending else None, *key),
        )
    return revision + 1


def looks_odd(film: sqlite3.Row, points: Points) -> bool:
    placed = np.array([points.get(name) or (np.nan, np.nan) for name in LANDMARKS])
    shape = examine(placed * (film["spacing_x"] or 1, film["spacing_y"] or 1))
    return bool(shape.exchanged or shape.unusual)


def lock(
    project: Project,
    plan: Plan,
    film: sqlite3.Row,
    tracer: str,
    revision: int,
    *,
    despite_shape: bool,
) -> bool:
    """False, and not locked, for a tracing that is no plausible head."""
    tracing = tracing_of(project, film["id"], tracer)
    points = json.loads(tracing["points"]) if tracing else {}
    if film["unblinded"] and not (tracing and tracing["locked"]):
        raise CephError("This film has been seen with points on it. Reload the page to go on.")
    if left := [name for name in plan.landmarks() if name not in points]:
        raise CephError(f"Place these first, or say that you cannot see them: {', '.join(left)}.")
    if not any(points.values()):
        raise CephError("No point is placed. Skip this film instead.")
    if looks_odd(film, points) and not despite_shape:
        return False
    change = (
        "UPDATE tracings SET locked = coalesce(locked, ?), revision = revision + 1 WHERE film = ?"
        " AND tracer = ? AND revision = ?"
    )
    if not project.run(change, now(), film["id"], tracer, revision):
        raise ConflictError(_ELSEWHERE)
    return True


def set_aside(project: Project, film: sqlite3.Row, reason: str, *, seen: bool = False) -> None:
    """`seen` is with the product's points on it, so that it cannot settle a dispute either."""
    change = (
        "UPDATE films SET set_aside = ?, disputed = 0, unblinded = ? WHERE id = ? AND NOT unblinded"
    )
    with project.changing() as db:
        if not db.execute(change, (reason, seen, film["id"])).rowcount:
            raise CephError("This film's result has been seen, so it stays in the test.")
        db.execute("UPDATE tracings SET locked = NULL WHERE film = ?", [film["id"]])
