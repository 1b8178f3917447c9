"""Whether a device's heads are stretched one way, as they are in a copy of another shape."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

MOST_STRETCH = 0.13
_REAL_STRETCHES = (-0.08, 0.03)
"""The medians of real devices, from front to back against the mean head, as logarithms."""
_SD_BETWEEN_PATIENTS = 0.07
_STANDARD_ERRORS = 2.5
"""A small sample must lie so far beyond every real device before it counts as stretched."""


class HeadShape(NamedTuple):
    """The proportions of the head in one film."""

    usual_at_aspect: float
    """The pixel's height over its width at which the head has the mean head's proportions."""
    lies_on_its_side: bool = False
    is_traced: bool = True
    """False if the bundled model placed its points."""


class ShownHead(NamedTuple):
    """A head, with its patient and the shape of the pixels that it is measured in."""

    shape: HeadShape
    patient: Hashable
    pixel_aspect: float


def are_stretched(heads: Sequence[ShownHead]) -> bool:
    """Whether these heads are stretched by over 13 %, and by more than chance would explain."""
    by_patient = defaultdict(list)
    for head in heads:
        stretch = math.log(head.shape.usual_at_aspect / head.pixel_aspect)
        by_patient[head.patient].append(-stretch if head.shape.lies_on_its_side else stretch)
    if not by_patient:
        return False
    typical = _trimmed_mean([float(np.mean(stretches)) for stretches in by_patient.values()])
    by_chance = _STANDARD_ERRORS * _SD_BETWEEN_PATIENTS / math.sqrt(len(by_patient))
    narrowest, widest = _REAL_STRETCHES
    is_beyond_chance = typical < narrowest - by_chance or typical > widest + by_chance
    return is_beyond_chance and abs(typical) > math.log(1 + MOST_STRETCH)


def _trimmed_mean(values: Sequence[float]) -> float:
    """The mean without the highest and lowest fifths. In a small sample a median varies more."""
    n_cut = len(values) // 5
    return float(np.mean(sorted(values)[n_cut : len(values) - n_cut]))


def aspect_by(shapes: Sequence[HeadShape]) -> float:
    """The pixels' height over their width, as far as these heads show it. Tracings go first."""
    traced = [shape for shape in shapes if shape.is_traced]
    aspects = [shape.usual_at_aspect for shape in traced or shapes]
    return round(float(np.median(aspects)), 3)
