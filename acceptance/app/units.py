"""Naming, merging and splitting the project's units, and their pixel sizes and rulers."""

import json
import sqlite3
from collections.abc import Iterator
from typing import Literal

from acceptance.app.copies import ZIP_NAME
from acceptance.app.films import SPLITS, begin_work_on
from acceptance.app.project import Project
from acceptance.audits.calibration import RULER_TOLERANCE_PERCENT
from acceptance.scale.by_hand import Ruler
from models.common.errors import CephError
from models.common.fields import Pair

Split = Literal["folder", "station", "image size", "pixel size", "year"]


def units(project: Project) -> list[sqlite3.Row]:
    return project.rows(
        "SELECT unit, count(*) AS films, count(DISTINCT patient) AS patients, min(date) AS first,"
        " max(date) AS last FROM films WHERE passed_over IS NULL GROUP BY unit ORDER BY lower(unit)"
    )


def pixel_sizes(project: Project) -> list[sqlite3.Row]:
    """Each unit's, with one film that has it."""
    return project.rows(
        "SELECT unit, spacing_x, spacing_y, max(spacing_given) AS given, count(*) AS films,"
        " min(id) AS film FROM films WHERE passed_over IS NULL"
        " GROUP BY unit, spacing_x, spacing_y ORDER BY lower(unit), films DESC"
    )


def _refuse_once_decided(project: Project) -> None:
    if project.has_decided:
        raise CephError(
            "The units are fixed once results have been seen, or they could be arranged to pass."
        )


def rename_unit(project: Project, unit: str, name: str) -> None:
    """Giving two units one name merges them."""
    _refuse_once_decided(project)
    name = next(
        (
            row["unit"]
            for row in units(project)
            if row["unit"] != unit and row["unit"].casefold() == name.casefold()
        ),
        name,
    )
    project.run("UPDATE films SET unit = ?, unit_named = 1 WHERE unit IN (?, ?)", name, unit, name)


def split_unit(project: Project, unit: str, by: Split) -> None:
    _refuse_once_decided(project)
    part = f"coalesce(nullif({SPLITS[by]}, ''), 'none')"
    if len(project.rows(f"SELECT DISTINCT {part} FROM films WHERE unit = ?", unit)) < 2:
        raise CephError(f"All of this unit's films have the same {by}.")
    project.run(
        f"UPDATE films SET unit = unit || ' (' || {part} || ')', unit_named = 1 WHERE unit = ?",
        unit,
    )
    project.set("splits", sorted({by, *project.get("splits", [])}))


def set_pixel_size(project: Project, like: sqlite3.Row, xy_mm: Pair) -> None:
    """For the films of a unit that have the same pixel size as `like`, or like it have none."""
    project.run(
        "UPDATE films SET spacing_x = ?, spacing_y = ?, spacing_given = 1"
        " WHERE unit = ? AND spacing_x IS ? AND spacing_y IS ?",
        *xy_mm,
        *(like[name] for name in ("unit", "spacing_x", "spacing_y")),
    )
    (project.folder / ZIP_NAME).unlink(missing_ok=True)  # the copies state the old size


def rulers(project: Project) -> Iterator[tuple[sqlite3.Row, Ruler]]:
    """Each with its film. Merged units keep all of theirs, since they may disagree."""
    for film in project.rows("SELECT * FROM rulers JOIN films ON id = film"):
        start, end = json.loads(film["marks"])
        yield film, Ruler(film["path"], start, end, film["mm"])


def save_ruler(project: Project, film: sqlite3.Row, ruler: Ruler) -> None:
    """It replaces any other at that unit's pixel size."""
    begin_work_on(project, film)
    with project.changing() as db:
        db.execute(
            "DELETE FROM rulers WHERE film IN (SELECT id FROM films WHERE unit = ? AND spacing_x IS"
            " ? AND spacing_y IS ?)",
            [film[name] for name in ("unit", "spacing_x", "spacing_y")],
        )
        db.execute(
            "INSERT INTO rulers VALUES (?, ?, ?)",
            [film["id"], json.dumps([ruler.start_px, ruler.end_px]), ruler.length_mm],
        )


def by_ruler(film: sqlite3.Row, ruler: Ruler) -> tuple[Pair, float | None, bool]:
    """The measured pixel size, the present one's error in percent, and whether they agree."""
    x_mm, y_mm = film["spacing_x"] or 1, film["spacing_y"] or 1
    error = ruler.error_percent((x_mm, y_mm))
    measured = round(x_mm / (1 + error / 100), 6), round(y_mm / (1 + error / 100), 6)
    if film["spacing_x"] is None:
        return measured, None, False
    return measured, error, abs(error) <= RULER_TOLERANCE_PERCENT
