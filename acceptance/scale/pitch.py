"""How many millimetres lie between the ticks of a unit's ruler."""

from typing import Literal, NamedTuple

import numpy as np

from acceptance.scale.head_size import POSSIBLE_MEDIAN_MM, USUAL_SELLA_NASION_MM
from models.common.arrays import Array, Floats, finite_median

PITCHES_MM = np.array([0.5, 1, 2, 2.5, 5, 10])
PitchSource = Literal["heads", "tags", "assumed"]
LEAST_PATIENTS = 5
_SURE_MEDIAN_MM, _LIKELY_MM = (60, 70), (52, 80)
"""Sella-Nasion at life size: the median of several patients, and one patient's."""
_TAGS_AGREE = 0.12
_OTHER_MARKS = 1, 2, 1 / 2, 5, 1 / 5, 10, 1 / 10


class Pitch(NamedTuple):
    """The distance between two ticks, and how it is known."""

    mm: float
    source: PitchSource


def choose_pitch(heads_in_ticks: Floats, listed_mm: Floats, n_patients: int) -> Pitch | None:
    """One pitch for a unit, or None where it is in doubt.

    For each film with ticks, `heads_in_ticks` is Sella-Nasion counted in ticks, and `listed_mm` the
    distance between two ticks at the listed pixel size, or NaN.
    """
    head, listed = finite_median(heads_in_ticks), finite_median(listed_mm)
    lengths_mm = head * PITCHES_MM
    # The heads go first, since a tag that is a fifth too small makes 2.5 mm look like 2 mm.
    if n_patients >= LEAST_PATIENTS and (fits := _within(lengths_mm, _SURE_MEDIAN_MM)).any():
        return Pitch(float(PITCHES_MM[fits][0]), "heads")
    apart = abs(listed / PITCHES_MM - 1)
    if (fits := (apart <= _TAGS_AGREE) & _within(lengths_mm, _LIKELY_MM)).any():
        return Pitch(float(PITCHES_MM[fits][apart[fits].argmin()]), "tags")
    low, high = POSSIBLE_MEDIAN_MM
    if n_patients >= LEAST_PATIENTS or low <= head * listed <= high:
        return None
    fits = _within(lengths_mm, _LIKELY_MM) & (PITCHES_MM != 2.5)
    nearest = np.where(fits, abs(lengths_mm - USUAL_SELLA_NASION_MM), np.inf).argmin()
    return Pitch(float(PITCHES_MM[nearest]), "assumed") if fits.any() else None


def pitch_on_film(unit_pitch_mm: float, head_in_ticks: float) -> float | None:
    """The unit's pitch or, where only the ruler's longer marks show on this film, their multiple.

    None where no such pitch gives a likely head.
    """
    pitches = unit_pitch_mm * np.array(_OTHER_MARKS)
    fits = _within(pitches * head_in_ticks, _LIKELY_MM) & np.isin(pitches, PITCHES_MM)
    return float(pitches[fits][0]) if fits.any() else None


def _within(values: Floats, bounds: tuple[float, float]) -> Array:
    return (bounds[0] <= values) & (values <= bounds[1])
