"""Asking the bundled model whether a tracing lies on the head in the picture.

It decides only how the inputs are read. No point of its own is scored or used as the truth.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from acceptance.cohort.decoding import decode_films
from acceptance.cohort.films import Film, by_unit
from acceptance.cohort.placing import refused
from acceptance.cohort.reading import Reading
from acceptance.cohort.shape import align, as_complex
from acceptance.cohort.units import Unit
from acceptance.images.pool import WORKERS
from models.common.arrays import Array
from models.landmarks import LANDMARKS
from models.model import Prediction, load_model

_ON_THE_HEAD = 0.2
"""The greatest median distance between the two sets of points, as a share of the head's radius."""
_FILMS_TO_SIZE = 20


def _traced_and_seen(films: Sequence[Film], reading: Reading) -> dict[Film, tuple[Array, Array]]:
    """Complex points in mm, for those films in which the model recognises a head."""
    if not films:
        return {}
    model, found = load_model(callers=WORKERS), {}
    for film, seen in decode_films(
        films, (model.card.input,), reading, lambda _, got: model.predict(got.prepared[0])
    ):
        if isinstance(seen, Prediction) and seen.looks_lateral:
            points = np.stack([film.traced.mean_px[: len(LANDMARKS)], seen.points_px])
            traced, placed = as_complex(points * film.spacing_xy_mm)[
                :, np.isfinite(points).all((0, 2))
            ]
            if len(traced) > 3:
                found[film] = traced, placed
    return found


def with_poses_confirmed(films: Sequence[Film], reading: Reading) -> list[Film]:
    """Keep a tracing that lies on its side only if the film's head does too."""
    asked = [film for film in films if film.traced.unconfirmed and film.header]
    confirmed = {
        film
        for film, (traced, seen) in _traced_and_seen(asked, reading).items()
        if np.median(abs(traced - seen)) < _ON_THE_HEAD * seen.std()
    }
    return [
        refused(film, fault)
        if (fault := film.traced.unconfirmed) and film not in confirmed
        else film
        for film in films
    ]


def with_traced_sizes(
    films: Sequence[Film], units: Collection[Unit | None], reading: Reading
) -> list[Film]:
    """Give some films of `units` the size of their tracing over that of their head.

    A ruler in a film says nothing of points that were made on a smaller copy of it.
    """
    groups = by_unit(film for film in films if film.usable and film.header and film.unit in units)
    asked = [
        film for group in groups.values() for film in group[:: -(-len(group) // _FILMS_TO_SIZE)]
    ]
    sizes = {
        film: float(abs(align(traced, seen)[1]))
        for film, (traced, seen) in _traced_and_seen(asked, reading).items()
    }
    return [replace(film, traced_size=sizes[film]) if film in sizes else film for film in films]
