"""Telling the bundled model's own points, as ceph-predict writes them, from a person's tracing."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from acceptance.catalog.film import Film
from acceptance.catalog.heads import FoundHead, HeadFinder
from models.common.arrays import Floats
from models.landmarks import LANDMARKS

_SAME_PX = 0.02
"""Two runs of the model agree this well, on any processor and after rounding to two decimals."""
_LEAST_SAME = 2
_SAME_WHEN_ROUNDED_PX = 0.5 + _SAME_PX
_LEAST_SAME_WHEN_ROUNDED = 6
_SHARE_SAME_WHEN_ROUNDED = 0.6
_LEAST_PLACED = 3


def traced_by_the_bundled_model(films: Sequence[Film], finder: HeadFinder) -> list[Film]:
    """Those of the films on which one tracer's points are the bundled model's."""
    traced = [
        film for film in films if film.usable and film.header and film.traced.by_tracer_px.size
    ]
    if not traced or not finder.is_available:
        return []
    return [film for film, head in finder.find(traced).items() if _has_points_of(film, head)]


def _has_points_of(film: Film, head: FoundHead) -> bool:
    """The first stage's points count too, since a model without the close-up writes those."""
    pairs = product(film.traced.by_tracer_px, (head.prediction.points_px, head.place_px))
    return any(are_the_same(traced_px, model_px) for traced_px, model_px in pairs)


def are_the_same(traced_px: Floats, model_px: Floats) -> bool:
    """Whether more of the 19 points coincide than a person's would, even if some were corrected."""
    apart_px = abs(traced_px[: len(LANDMARKS)] - model_px[: len(LANDMARKS)]).max(-1)
    if (apart_px <= _SAME_PX).sum() >= _LEAST_SAME:
        return True
    n_placed = int(np.isfinite(apart_px).sum())
    n_same = int((apart_px <= _SAME_WHEN_ROUNDED_PX).sum())
    if n_same == n_placed >= _LEAST_PLACED:
        return True
    return n_same >= max(_LEAST_SAME_WHEN_ROUNDED, _SHARE_SAME_WHEN_ROUNDED * n_placed)
