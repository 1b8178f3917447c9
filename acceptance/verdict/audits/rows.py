"""Whether the product's rows belong to other films than the ones that they name."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from scipy.optimize import linear_sum_assignment

from acceptance.catalog.film import Film
from acceptance.findings import Code, Finding
from acceptance.scoring.scores import Scores
from models.common.arrays import Floats, mean_of_known
from models.common.messages import Message, counted, first_few
from models.common.subsets import thinned
from models.landmarks import LANDMARKS

_GOOD_MM = 2.5
"""A film's mean error, if its row is the right one."""
_SHARE_OF_ERROR_LEFT = 0.4
"""The most of the error that the right pairing may leave."""
_FAR = 1e4
"""The distance between rows that have nothing to compare. It is finite, so it can be summed."""
_FILMS_TO_TRY = 40
_ROWS_EITHER_WAY = 10
_LEAST_SLIPPED_ROWS = 5
"""Chance hardly ever puts so many films in a row nearest to the same one of their neighbours."""

_LEAST_ANGLES = 2
_LEAST_FILMS = 5
_MOST_FILMS = 300
_NO_BETTER_THAN_CHANCE = 0.75
"""Of the error that a random pairing would give."""

Moves = list[tuple[int, int]]
"""Each is a film, and the film under whose name the product's row for it seems to stand."""


def audit_pairing(device: str, films: Sequence[Film], scores: Scores) -> list[Finding]:
    """Report tracings that agree with the product's rows for other films than their own."""
    moves = _moves_by_points(scores) if scores.has_points else _moves_by_angles(scores)
    if not moves:
        return []
    pairs = [
        Message("{own} with {other}", own=films[own].label, other=films[other].label)
        for own, other in moves
    ]
    message = Message(
        "On {films}, the tracing agrees with the product's row for another film and not with its"
        " own: {pairs}.",
        films=counted(len(moves), "film"),
        pairs=first_few(pairs, 3),
    )
    return [Code.PAIRING_SUSPECT.found(message, device)]


def _moves_by_points(scores: Scores) -> Moves:
    spacing_xy_mm = scores.spacing_xy_mm[:, None]
    traced_mm = scores.traced_px[:, : len(LANDMARKS)] * spacing_xy_mm
    predicted_mm = scores.predicted_px[:, : len(LANDMARKS)] * spacing_xy_mm
    return moves_between(traced_mm, predicted_mm) or _slipped_rows(traced_mm, predicted_mm)


def _slipped_rows(traced_mm: Floats, predicted_mm: Floats) -> Moves:
    """Find a run of tracings that are each nearest to the row so many places from their own.

    That shows a slip even in a product that is too poor to agree well with any tracing.
    """
    slips = []
    for row, points_mm in enumerate(traced_mm):
        first = max(0, row - _ROWS_EITHER_WAY)
        apart_mm = _mean_distances(points_mm, predicted_mm[first : row + _ROWS_EITHER_WAY + 1])
        is_wrong = _GOOD_MM < apart_mm[row - first] < _FAR
        slips.append(first + int(apart_mm.argmin()) - row if is_wrong else 0)
    for slip, run in groupby(range(len(slips)), key=slips.__getitem__):
        rows = list(run)
        if slip and len(rows) >= _LEAST_SLIPPED_ROWS:
            return [(row, row + slip) for row in rows]
    return []


def moves_between(traced_mm: Floats, other_mm: Floats) -> Moves:
    """Find the tracings that agree with the other side's points for another film.

    Two patients' points never agree by chance, so even two exchanged rows show.

    Args:
        traced_mm: One side's points, as (film, landmark, 2).
        other_mm: The product's, or another tracer's.
    """
    own_errors_mm = _mean_distances(traced_mm, other_mm)
    wrong = np.flatnonzero((own_errors_mm > _GOOD_MM) & (own_errors_mm < _FAR)).tolist()

    tried = thinned(wrong, at_least=_FILMS_TO_TRY)
    moves = []
    for row in tried:
        apart_mm = _mean_distances(traced_mm[row], other_mm[wrong])
        nearest = wrong[apart_mm.argmin()]
        error_as_named_mm = min(own_errors_mm[row], own_errors_mm[nearest])
        if apart_mm.min() < min(_GOOD_MM, _SHARE_OF_ERROR_LEFT * error_as_named_mm):
            moves.append((row, nearest))
    n_rows_claimed = len({nearest for _, nearest in moves})
    if n_rows_claimed < max(2, len(tried) / 2):
        return []
    return moves


def _mean_distances(traced_mm: Floats, predicted_mm: Floats) -> Floats:
    """The mean over the landmarks, for points (..., landmark, 2)."""
    distances_mm = np.linalg.norm(traced_mm - predicted_mm, axis=-1)
    return mean_of_known(distances_mm, axis=-1, otherwise=_FAR)


def _moves_by_angles(scores: Scores) -> Moves:
    """A few angles often agree by chance, so only a table that is out of step as a whole shows."""
    angles = [m.name for m in scores.measures if m.name in scores.stated and m.unit == "°"]
    if len(angles) < _LEAST_ANGLES:
        return []
    # Each of these is (film, angle).
    traced = np.stack([scores.measurements[name].traced for name in angles], axis=1)
    predicted = np.stack([scores.measurements[name].predicted for name in angles], axis=1)
    rows = np.flatnonzero(np.isfinite(traced - predicted).any(1))[:_MOST_FILMS]
    if len(rows) < _LEAST_FILMS:
        return []

    # Each tracing is set against each of the product's rows.
    apart = mean_of_known(abs(traced[rows, None] - predicted[rows]), axis=-1, otherwise=_FAR)
    _, best_order = linear_sum_assignment(apart)
    error_as_named = apart.diagonal().mean()
    error_at_best = apart[:, best_order].diagonal().mean()
    if error_as_named < _NO_BETTER_THAN_CHANCE * apart.mean():
        return []
    if error_at_best >= _SHARE_OF_ERROR_LEFT * error_as_named:
        return []
    return [(own, other) for own, other in zip(rows, rows[best_order], strict=True) if own != other]
