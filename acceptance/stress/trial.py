"""A model's points on every changed copy of some films, and how far they move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from acceptance.catalog.decoder import Progress
from acceptance.catalog.film import Film, note_on_tone
from acceptance.stress.changes import CHANGES, Change
from acceptance.stress.result import MM_DECIMALS, Tried
from acceptance.stress.subjects import Bench, Copy, Subject
from models.common.arrays import Array, Floats, finite_mean
from models.common.errors import CephError
from models.common.messages import Message, Setting
from models.landmarks import LANDMARKS

COPIES = [(change, level) for change in CHANGES for level in change.levels]
"""Each change at each of its levels."""
_MOST_WORST_COPIES = 6


@dataclass(frozen=True)
class _Distances:
    """What is kept of one film. Its copies are in the order of `COPIES`."""

    film: Film
    is_given: Array
    """For each landmark, whether the model gave it on the unchanged film."""
    shifts_mm: Floats
    """(copy, landmark): the distance from the point on the unchanged film."""
    unchanged_error_mm: float
    """The mean distance from the tracing. NaN with no tracing."""
    errors_mm: Sequence[float]
    """The same for each copy."""


class _Shift(NamedTuple):
    """The points' mean shift on one copy of one film."""

    mm: float
    change: Change
    level: float
    film: Film


@dataclass(frozen=True)
class WorstCopy:
    """A copy on which the points moved far, with where they were and where they went."""

    label: str
    """The film's name."""
    change: Change
    level: float
    shift_mm: float
    copy: Copy
    before_px: Floats
    """The points on the unchanged film, in the copy's pixels."""
    after_px: Floats


class Trial:
    """Every change at every level. Films are taken a few at a time, and only distances are kept.

    Args:
        bench: The model.
        films: The films to change. Those that could be used are kept as `films`, and
            `n_unanswered` counts those of them on which the model gives no point.
        progress: Told of each film that is done.

    Raises:
        CephError: No film shows a head, or the model gives no point on any.
    """

    def __init__(self, bench: Bench, films: Sequence[Film], progress: Progress | None) -> None:
        self._bench = bench
        self._distances = list(bench.each(films, self._measure, progress))
        self.films = [distances.film for distances in self._distances]
        if not self.films:
            check_the_folder = Message("Check {images}.", images=Setting("images"))
            raise CephError(
                Message(
                    "No film could be read as a lateral cephalogram. {remedy}",
                    remedy=note_on_tone(films) or check_the_folder,
                )
            )
        self.n_unanswered = sum(not distances.is_given.any() for distances in self._distances)
        if self.n_unanswered == len(self.films):
            raise CephError(Message("The model gives no point on these films. Check its card."))

    def _measure(self, film: Subject) -> _Distances:
        def error_mm(points_px: Floats) -> float:
            return np.nan if film.traced_px is None else film.error_mm(points_px)

        model = self._bench.model
        unchanged_px = film.unchanged.points_by(model)
        changed_px = [change.make(film, level).points_by(model) for change, level in COPIES]
        shifts_px = np.linalg.norm(np.array(changed_px) - unchanged_px, axis=-1)
        return _Distances(
            film=film.film,
            is_given=np.asarray(np.isfinite(unchanged_px).all(axis=-1)),
            shifts_mm=shifts_px * film.mm_per_px,
            unchanged_error_mm=error_mm(unchanged_px),
            errors_mm=[error_mm(points_px) for points_px in changed_px],
        )

    def unchanged_error_mm(self) -> float:
        """The mean distance from the tracings on the unchanged films. NaN with no tracings."""
        return _mean_mm(np.array([film.unchanged_error_mm for film in self._distances]))

    def changes(self) -> list[Tried]:
        """What each change did at each level, over all the films."""
        return [self._tried(row) for row in range(len(COPIES))]

    def _tried(self, row: int) -> Tried:
        change, level = COPIES[row]
        shifts_mm = np.array([film.shifts_mm[row] for film in self._distances])
        errors_mm = np.array([film.errors_mm[row] for film in self._distances])
        is_given = np.array([film.is_given for film in self._distances])
        share_lost = np.isnan(shifts_mm[is_given]).mean()
        by_landmark = zip(LANDMARKS, shifts_mm.T, strict=True)
        return Tried(
            name=change.name,
            level=level,
            ordinary=level in change.ordinary,
            shift_mm=_mean_mm(shifts_mm),
            landmarks_mm={name: _mean_mm(shifts) for name, shifts in by_landmark},
            lost_percent=round(100 * share_lost, 1),
            error_mm=_mean_mm(errors_mm),
        )

    def worst_copies(self) -> list[WorstCopy]:
        """For the ordinary changes that did most, the copy on which the points moved furthest.

        No picture was kept, so these few are made again.
        """
        largest_first = sorted(self._largest_shifts(), key=lambda shift: shift.mm, reverse=True)
        return [
            self._made_again(shift, subject)
            for shift in largest_first[:_MOST_WORST_COPIES]
            for subject in self._bench.subjects([shift.film])
        ]

    def _largest_shifts(self) -> list[_Shift]:
        """For each change that moves the points at all, its largest shift at an ordinary level."""
        largest: dict[Change, _Shift] = {}
        for distances in self._distances:
            for (change, level), shifts_mm in zip(COPIES, distances.shifts_mm, strict=True):
                mm = finite_mean(shifts_mm)
                so_far_mm = largest[change].mm if change in largest else 0
                if level in change.ordinary and mm > so_far_mm:
                    largest[change] = _Shift(mm, change, level, distances.film)
        return list(largest.values())

    def _made_again(self, shift: _Shift, film: Subject) -> WorstCopy:
        model = self._bench.model
        copy = shift.change.make(film, shift.level)
        return WorstCopy(
            label=shift.film.label,
            change=shift.change,
            level=shift.level,
            shift_mm=shift.mm,
            copy=copy,
            before_px=copy.to_copy(film.unchanged.points_by(model)),
            after_px=copy.to_copy(copy.points_by(model)),
        )


def _mean_mm(distances_mm: Floats) -> float:
    return round(finite_mean(distances_mm), MM_DECIMALS)
