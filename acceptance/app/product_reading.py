"""How the clinic has said that a product's files are to be read."""

from collections.abc import Mapping
from typing import Literal

from pydantic import BaseModel

from acceptance import migrations
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.spec import Magnification
from acceptance.tables.frames import Frame
from acceptance.tables.landmark_names import Meanings, name_key
from models.common.values import Positive


class FileReading(BaseModel):
    """How a product's uploaded files are to be read, and what else the clinic says of it."""

    units: Literal["px", "mm", "normalised", "percent", "own"] = "px"
    y_axis: Literal["down", "up"] = "down"
    x_axis: Literal["right", "left"] = "right"
    order: Literal["xy", "yx"] = "xy"
    scale: Positive | None = None
    magnification: Magnification | None = None
    column: str | None = None
    """The heading of the column with the patient's values."""
    in_domain_mre: Positive | None = None
    """The maker's own figure in mm, for GD."""
    is_adapted: bool = False
    """It is also to be judged with an adaptation."""

    def frame(self) -> Frame:
        """The frame of the file's coordinates."""
        units = "px" if self.units == "own" else self.units
        return Frame(
            units, y_axis=self.y_axis, x_axis=self.x_axis, order=self.order, scale=self.scale
        )


def reading_of(project: Project, product: StoredProduct) -> FileReading:
    """How the product's files are read."""
    return FileReading.model_validate(migrations.products_reading(project.get, product.id))


def meanings_in(project: Project, product: StoredProduct) -> Meanings:
    """The landmark or measurement that the clinic has matched to each of the product's names."""
    names = migrations.products_names(project.get, product.id, product.kind)
    return as_meanings(names)


def as_meanings(names: Mapping[str, str]) -> Meanings:
    """The clinic's matching of names, in the form that the readers of files take."""
    return {name_key(name): meaning for name, meaning in names.items()}
