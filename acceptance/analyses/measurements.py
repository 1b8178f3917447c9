"""The eight measurements of the ISBI 2015 challenge, and its classes.

Points are (..., 19, 2) in millimetres, on a head that faces right, with y down. The classes are
the challenge's, not general clinical norms.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from acceptance.analyses.definitions import measures_of, standard_analyses
from models.common.arrays import Array, Floats
from models.common.values import Pair
from models.landmarks import LANDMARKS


class _OtherClasses(NamedTuple):
    """The numbers of the classes on either side of class 1, whose range is in isbi.toml."""

    below: int
    above: int


_OTHER_CLASSES = {
    "SNA": _OtherClasses(below=3, above=2),
    "SNB": _OtherClasses(below=2, above=3),
    "ANB": _OtherClasses(below=3, above=2),
    "ODI": _OtherClasses(below=3, above=2),
    "APDI": _OtherClasses(below=2, above=3),
    "FHI": _OtherClasses(below=3, above=2),
    "FHA": _OtherClasses(below=3, above=2),
    "MW": _OtherClasses(below=3, above=4),
}
MEASUREMENTS = tuple(_OTHER_CLASSES)
SKELETAL_ANGLES = ("SNA", "SNB", "ANB")
CLASS_1_ANB = (0.0, 4.0)
"""What most clinics take for skeletal Class I. The challenge's bounds are higher."""
_UNDO_QUARTER_TURNS = np.array([1, -1j, -1, 1j])
"""A point x + iy is multiplied by one of these, chosen by the number of quarter turns."""
_DECIMALS_COMPARED = 9
"""Rounding keeps a value that lies on a boundary from being pushed over it by arithmetic."""
_EDGE_TO_EDGE_CLASS = 2


def facing_right_mm(
    points_px: Floats,
    spacing_xy_mm: Floats,
    faces_left: Array | bool = False,
    quarter_turns: Array | int = 0,
) -> Floats:
    """Put points, or the offsets between points, on an upright head that faces right.

    Args:
        points_px: (..., landmark, xy) in stored pixels.
        spacing_xy_mm: (..., xy), the pixel size of each film.
        faces_left: For each film, whether the head faces left once it is upright.
        quarter_turns: For each film, how many it takes to bring the head upright.

    Returns:
        (..., landmark, xy) in millimetres, with x towards the face and y down.
    """
    points_mm = points_px * np.asarray(spacing_xy_mm)[..., None, :]
    as_complex = points_mm[..., 0] + 1j * points_mm[..., 1]
    upright = as_complex * _UNDO_QUARTER_TURNS[quarter_turns][..., None]
    x_sign = np.where(np.asarray(faces_left)[..., None], -1, 1)
    return np.stack([x_sign * upright.real, upright.imag], axis=-1)


def measure(points_mm: Floats) -> dict[str, Floats]:
    """Take all eight by name, giving NaN where a landmark is missing or two coincide."""
    isbi, *_ = standard_analyses()
    return {entry.name: entry.formula(points_mm, LANDMARKS) for entry in isbi.measures}


@cache
def class_1_of(name: str) -> Pair:
    """Return the lowest and the highest value of class 1, for one of the eight."""
    isbi, *_ = standard_analyses()
    norm = measures_of([isbi])[name].norms[""]
    assert norm.spread
    lowest = round(norm.centre - norm.spread, _DECIMALS_COMPARED)
    highest = round(norm.centre + norm.spread, _DECIMALS_COMPARED)
    return lowest, highest


def classify(name: str, value: float) -> int | None:
    """Return the challenge's class for a value of the named measurement, or None for NaN.

    >>> [classify("MW", mm) for mm in (2.0, 0.0, -1.0, 4.6)]
    [1, 2, 3, 4]
    """
    if not np.isfinite(value):
        return None
    value = round(value, _DECIMALS_COMPARED)
    if name == "MW" and value == 0:
        return _EDGE_TO_EDGE_CLASS
    low, high = class_1_of(name)
    if value < low:
        return _OTHER_CLASSES[name].below
    if value > high:
        return _OTHER_CLASSES[name].above
    return 1
