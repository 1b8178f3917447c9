"""The eight measurements of the ISBI 2015 challenge, and its classes.

Points are (..., 19, 2) in millimetres, on a head that faces right, with y down. The classes are
the challenge's, not general clinical norms.
"""

from dataclasses import dataclass

import numpy as np

from acceptance.analyses.definitions import standard_analyses
from models.common.arrays import Array, Floats
from models.landmarks import LANDMARKS


@dataclass(frozen=True)
class Measurement:
    """A measurement's range for class 1, and the numbers of the classes below and above it."""

    unit: str
    class_1: tuple[float, float]
    below: int
    above: int


MEASUREMENTS = {
    "SNA": Measurement("°", (79.4, 83.2), below=3, above=2),
    "SNB": Measurement("°", (74.6, 78.7), below=2, above=3),
    "ANB": Measurement("°", (3.2, 5.7), below=3, above=2),
    "ODI": Measurement("°", (68.4, 80.5), below=3, above=2),
    "APDI": Measurement("°", (77.6, 85.2), below=2, above=3),
    "FHI": Measurement("", (0.65, 0.75), below=3, above=2),
    "FHA": Measurement("°", (26.8, 31.4), below=3, above=2),
    "MW": Measurement("mm", (2.0, 4.5), below=3, above=4),
}
SKELETAL_ANGLES = ("SNA", "SNB", "ANB")


def facing_right_mm(
    points_px: Floats,
    spacing_xy_mm: Floats,
    faces_left: Array | bool = False,
    quarter_turns: Array | int = 0,
) -> Floats:
    """Turn points or offsets in stored pixels into mm, upright, with x towards the face."""
    x, y = np.moveaxis(points_px * np.asarray(spacing_xy_mm)[..., None, :], -1, 0)
    upright = (x + 1j * y) * np.array([1, -1j, -1, 1j])[quarter_turns][..., None]
    return np.stack(
        [np.where(np.asarray(faces_left)[..., None], -1, 1) * upright.real, upright.imag], -1
    )


def measure(points_mm: Floats) -> dict[str, Floats]:
    """Take all eight by name, giving NaN where a landmark is missing or two coincide."""
    return {m.name: m.formula(points_mm, LANDMARKS) for m in standard_analyses()[0].measures}


def classify(name: str, value: float) -> int | None:
    """Return the challenge's class for a value of the named measurement, or None for NaN.

    >>> [classify("MW", mm) for mm in (2.0, 0.0, -1.0, 4.6)]
    [1, 2, 3, 4]
    """
    if not np.isfinite(value):
        return None
    measurement = MEASUREMENTS[name]
    value = round(value, 9)
    if name == "MW" and value == 0:
        return 2
    low, high = measurement.class_1
    return measurement.below if value < low else measurement.above if value > high else 1
