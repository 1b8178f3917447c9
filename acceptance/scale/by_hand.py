"""A known distance marked on a film, by which its pixel size is checked."""

import math
from dataclasses import dataclass

from pydantic import FiniteFloat

from models.common.errors import ArgumentError
from models.common.fields import Pair, Positive, check_fields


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

    def error_percent(self, spacing_xy_mm: Pair) -> float:
        """By how much this pixel size overstates the distance."""
        sides = zip(self.start_px, self.end_px, spacing_xy_mm, strict=True)
        return 100 * (math.hypot(*((b - a) * mm for a, b, mm in sides)) / self.length_mm - 1)
