"""A known distance marked on a film, by which its pixel size is checked."""

import math
from dataclasses import dataclass

from pydantic import FiniteFloat

from models.common.errors import ArgumentError
from models.common.fields import Positive, check_fields


@dataclass(frozen=True)
class Ruler:
    """Two marks on the ruler in one film, and their true distance."""

    image: str
    """Named as in the tracings."""
    start_px: tuple[FiniteFloat, FiniteFloat]
    """(x, y) in stored pixels."""
    end_px: tuple[FiniteFloat, FiniteFloat]
    """(x, y) in stored pixels."""
    length_mm: Positive
    """The true distance between the two marks."""

    def __post_init__(self) -> None:
        check_fields(self)
        if self.start_px == self.end_px:
            raise ArgumentError(f"--ruler {self}", "has one point twice", "Give two marks.")

    def __str__(self) -> str:
        numbers = (*self.start_px, *self.end_px, self.length_mm)
        return ",".join([self.image, *(f"{number:.10g}" for number in numbers)])

    def size_mm(self, pixel_aspect: float = 1.0) -> float:
        """The width in mm of a pixel that is `pixel_aspect` times as high as it is wide."""
        (x1, y1), (x2, y2) = self.start_px, self.end_px
        return self.length_mm / math.hypot(x2 - x1, (y2 - y1) * pixel_aspect)
