"""The products of a project: the bundled model, uploaded files, and values that were typed in."""

import sqlite3
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from acceptance.analyses.definitions import choose_analyses
from acceptance.app.plan import plan_of
from acceptance.app.project import Project
from acceptance.cohort.matching import match_by_shape
from acceptance.tracings.frames import Frame
from acceptance.tracings.measured import read_measurements
from acceptance.tracings.naming import name_key
from acceptance.tracings.reader import read_tracings
from acceptance.tracings.records import UnknownNamesError
from models.common.errors import CephError
from models.common.fields import Positive
from models.landmarks import ALL_LANDMARKS
from models.model import load_model

Kind = Literal["bundled", "model", "points", "measurements", "typed"]


class FileReading(BaseModel):
    """How the uploaded files of points or measurements are to be read."""

    units: Literal["px", "mm", "normalised", "percent", "own"] = "px"
    y_axis: Literal["down", "up"] = "down"
    x_axis: Literal["right", "left"] = "right"
    order: Literal["xy", "yx"] = "xy"
    scale: Positive | None = None
    magnification: float | None = Field(default=None, ge=0.5, le=2)

    def frame(self) -> Frame:
        units = "px" if self.units == "own" else self.units
        return Frame(
            units, y_axis=self.y_axis, x_axis=self.x_axis, order=self.order, scale=self.scale
        )


def reading_of(project: Project) -> FileReading:
    return FileReading.model_validate(project.get("reading", {}))


def add_product(
    project: Project, name: str, kind: Kind, file: Path | None = None, card: Path | None = None
) -> None:
    """It is tried first, so that a file that cannot be used is refused here."""
    if kind in ("model", "points", "measurements") and not file:
        raise CephError("Choose its file.")
    if kind == "model":
        load_model(file, card)
    elif kind == "points" and file:
        names_in(project, file)
    elif kind == "measurements" and file:
        read_measurements(file, choose_analyses(plan_of(project).analyses), None)
    paths = (path and path.relative_to(project.folder).as_posix() for path in (file, card))
    if not project.run(
        "INSERT OR IGNORE INTO products (name, kind, file, card) VALUES (?, ?, ?, ?)",
        name,
        kind,
        *paths,
    ):
        raise CephError("There is a product of that name already. Add its version to the name.")


def names_in(project: Project, file: Path) -> tuple[dict[str, str], bool]:
    """The landmark for each of a file's own names, and whether that is only a suggestion."""
    meanings = {name_key(name): landmark for name, landmark in project.get("names", {}).items()}
    try:
        resolved = read_tracings(file, predictions=True, meanings=meanings).resolved
    except UnknownNamesError as error:
        if not error.file.resolved:
            raise
        return dict.fromkeys(error.file.resolved, "") | match_by_shape(error.file), True
    return {name: to if to in ALL_LANDMARKS else "" for name, to in resolved.items()}, False


def products_of(project: Project) -> list[sqlite3.Row]:
    """In the order that the command takes them: models, then points, then measurements."""
    order = {"bundled": 0, "model": 0, "points": 1, "measurements": 2, "typed": 2}
    return sorted(
        project.rows("SELECT * FROM products ORDER BY id"), key=lambda row: order[row["kind"]]
    )
