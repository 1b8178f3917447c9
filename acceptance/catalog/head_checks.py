"""Asking the bundled model whether a tracing lies on the head in the picture.

It decides only how the inputs are read. No point of its own is scored or used as the truth.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from acceptance.catalog.film import Film, by_device
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.shape import align, as_complex
from acceptance.catalog.traced_points import refused
from models.common.arrays import Array
from models.common.subsets import evenly_spaced
from models.landmarks import LANDMARKS

_ON_THE_HEAD = 0.2
"""The greatest median distance between the two sets of points, as a share of the head's radius."""
_ON_THE_VERY_PICTURE = 0.1
"""The same, for a tracing that was made on this picture and not on a similar one."""
_FILMS_TO_COMPARE = 8
_NEARLY_ALL = 0.75
_LEAST_POINTS = 4


class _BothHeads(NamedTuple):
    """The same landmarks as complex numbers: by the tracing, and by the bundled model."""

    traced: Array
    seen: Array

    @property
    def distance(self) -> float:
        """The median distance between them, as a share of the head's radius."""
        return float(np.median(abs(self.traced - self.seen)) / self.seen.std())

    @property
    def size_ratio(self) -> float:
        """The tracing's size over that of the head in the picture."""
        _, factor = align(self.traced, self.seen)
        return float(abs(factor))


def _both_heads(films: Sequence[Film], finder: HeadFinder) -> dict[Film, _BothHeads]:
    """For those films in which the model recognises a head."""
    found = {}
    for film, head in finder.find(films).items():
        traced = as_complex(film.traced.mean_px[: len(LANDMARKS)] * film.proportions_xy)
        seen = as_complex(head.place_px[: len(LANDMARKS)] * film.proportions_xy)
        in_both = np.isfinite(traced) & np.isfinite(seen)
        if head.prediction.looks_lateral and in_both.sum() >= _LEAST_POINTS:
            found[film] = _BothHeads(traced[in_both], seen[in_both])
    return found


def with_poses_confirmed(films: Sequence[Film], finder: HeadFinder) -> list[Film]:
    """Keep a tracing that lies on its side only if the film's head does too."""
    in_doubt = [film for film in films if film.traced.unconfirmed and film.header]
    heads = _both_heads(in_doubt, finder)
    confirmed = {film for film, both in heads.items() if both.distance < _ON_THE_HEAD}
    checked = []
    for film in films:
        fault = film.traced.unconfirmed
        checked.append(refused(film, fault) if fault and film not in confirmed else film)
    return checked


def off_their_heads(films: Sequence[Film], finder: HeadFinder) -> set[Film]:
    """Those whose tracing lies too far from the head in the picture to be of that very picture."""
    heads = _both_heads(films, finder)
    return {film for film, both in heads.items() if both.distance > _ON_THE_VERY_PICTURE}


def are_traced_on_their_heads(films: Sequence[Film], finder: HeadFinder) -> bool:
    """Whether the bundled model finds nearly all of a few films' heads where they were traced."""
    few = evenly_spaced([film for film in films if film.header], at_most=_FILMS_TO_COMPARE)
    if not few or not finder.is_available:
        return False
    heads = _both_heads(few, finder).values()
    n_borne_out = sum(both.distance <= _ON_THE_VERY_PICTURE for both in heads)
    return n_borne_out >= _NEARLY_ALL * len(few)


def with_traced_sizes(films: Sequence[Film], finder: HeadFinder) -> list[Film]:
    """Compare the size of the tracing with that of the head, on a few films of each device.

    A ruler in a film says nothing of points that were made on a smaller copy of it. So this is
    done wherever a ruler checks the scale, and gives those films their `traced_size`.
    """
    by_ruler = [film for film in films if film.usable and film.header and _has_ruler(film)]
    chosen: list[Film] = []
    for group in by_device(by_ruler).values():
        chosen += evenly_spaced(group, at_most=_FILMS_TO_COMPARE)
    sizes = {film: both.size_ratio for film, both in _both_heads(chosen, finder).items()}
    return [replace(film, traced_size=sizes[film]) if film in sizes else film for film in films]


def _has_ruler(film: Film) -> bool:
    return film.scale is not None and film.scale.ruler_mm is not None
