"""The products of a project: the bundled model, uploaded files, and values that were typed in."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from acceptance.analyses.definitions import choose_analyses
from acceptance.app.plan import plan_of
from acceptance.app.storage.products import ProductKind
from acceptance.app.storage.project import Project
from acceptance.cohort.matching import match_by_shape
from acceptance.tracings.frames import Frame
from acceptance.tracings.measured import read_measurements
from acceptance.tracings.naming import Meanings, name_key
from acceptance.tracings.reader import read_tracings
from acceptance.tracings.records import UnknownNamesError
from models.common.errors import CephError
from models.common.fields import Positive
from models.landmarks import ALL_LANDMARKS
from models.model import load_model


class FileReading(BaseModel):
    """How the uploaded files of points or measurements are to be read."""

    units: Literal["px", "mm", "normalised", "percent", "own"] = "px"
    y_axis: Literal["down", "up"] = "down"
    x_axis: Literal["right", "left"] = "right"
    order: Literal["xy", "yx"] = "xy"
    scale: Positive | None = None
    magnification: float | None = Field(default=None, ge=0.5, le=2)

    def frame(self) -> Frame:
        """The frame of the file's coordinates."""
        units = "px" if self.units == "own" else self.units
        return Frame(
            units, y_axis=self.y_axis, x_axis=self.x_axis, order=self.order, scale=self.scale
        )


def reading_of(project: Project) -> FileReading:
    """How the project reads its products' files."""
    return FileReading.model_validate(project.get("reading", {}))


def add_product(
    project: Project,
    name: str,
    kind: ProductKind,
    file: Path | None = None,
    card: Path | None = None,
) -> None:
    """Add a product. Its file is read first, so that one of no use is refused at once."""
    if kind in ("model", "points", "measurements") and not file:
        raise CephError("Choose its file.")
    if kind == "model":
        load_model(file, card)
    elif kind == "points" and file:
        names_in(project, file)
    elif kind == "measurements" and file:
        read_measurements(file, choose_analyses(plan_of(project).analyses), None)
    paths = (path.relative_to(project.folder).as_posix() if path else None for path in (file, card))
    project.products.add(name, kind, *paths)


def meanings_in(project: Project) -> Meanings:
    """The landmark that the clinic has matched to each of the products' own names."""
    return {name_key(name): landmark for name, landmark in project.get("names", {}).items()}


def names_in(project: Project, file: Path) -> tuple[dict[str, str], bool]:
    """The landmark for each of a file's own names, and whether that is only a suggestion."""
    try:
        resolved = read_tracings(file, predictions=True, meanings=meanings_in(project)).resolved
    except UnknownNamesError as error:
        if not error.file.resolved:
            raise
        return dict.fromkeys(error.file.resolved, "") | match_by_shape(error.file), True
    return {name: to if to in ALL_LANDMARKS else "" for name, to in resolved.items()}, False
