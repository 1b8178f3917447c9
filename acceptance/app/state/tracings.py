"""The one tracing that is in force for each film and tracer, and whether it is blind."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from acceptance.app.facts import (
    Action,
    Downloaded,
    Imported,
    ImportedTracing,
    Locked,
    Points,
    PointsChanged,
    Relabelled,
    Turn,
)
from acceptance.app.state.blindness import Blindness
from acceptance.app.state.record import Record

Origin = Literal["traced here", "imported", "edited"]


@dataclass
class Tracing:
    """One tracer's work on one film."""

    points: Points = field(default_factory=dict)
    revision: int = 0
    """Grows with each change, so that no tab overwrites another's."""
    locked_at: datetime | None = None
    """A tracing is only ever locked while its film is blind."""
    last_locked: "Tracing | None" = None
    """As it was when it was last locked. Undoing every change since then returns to that."""
    is_timed: bool = True
    """False if it is not known whether another test had shown the film before it was locked."""
    may_follow_another: bool = False
    """It was made or changed when another tracing of its film was open to view."""
    was_imported: bool = False
    was_changed_here: bool = False
    not_traced: frozenset[str] = frozenset()
    """The landmarks that it was imported without, by the clinic's choice."""
    amended: Points | None = None
    """The points as changed after the film was seen. They are never scored."""
    amended_at: datetime | None = None

    @property
    def shown_points(self) -> Points:
        """The points as the tracer last left them."""
        return self.points if self.amended is None else self.amended

    @property
    def origin(self) -> Origin:
        """Where its points came from. An edited one has both imported points and others."""
        if not self.was_imported:
            return "traced here"
        return "edited" if self.was_changed_here else "imported"

    def lacks(self, landmarks: Collection[str]) -> list[str]:
        """Those of the landmarks that the tracer has yet to come to."""
        done = {*self.points, *self.not_traced}
        return [name for name in landmarks if name not in done]


Tracings = dict[tuple[int, Turn], Tracing]
"""By the film's ID and the turn."""


def tracings_from(record: Record, blindness: Blindness) -> Tracings:
    """Go through the facts in order.

    Args:
        record: The test's facts.
        blindness: When each film stopped being blind.
    """
    tracings: Tracings = {}

    def changed(film: int, turn: Turn) -> Tracing:
        if (film, turn) not in tracings:
            tracings[film, turn] = Tracing()
        tracings[film, turn].revision += 1
        return tracings[film, turn]

    def was_blind(work: PointsChanged | Locked | ImportedTracing, action: Action) -> bool:
        sighting = blindness.ended_for(work.turn.tracer, work.film)
        return sighting is None or action.last_sighting < sighting.number

    downloaded: set[int] = set()
    for action in record.actions:  # With the withdrawn ones, so that a revision never falls.
        for fact in action.facts:
            if isinstance(fact, PointsChanged):
                tracing = changed(fact.film, fact.turn)
                _change_points(tracing, fact, action, is_blind=was_blind(fact, action))
            elif isinstance(fact, Locked):
                tracing = changed(fact.film, fact.turn)
                if was_blind(fact, action):
                    tracing.may_follow_another |= _may_follow(tracings, fact, downloaded)
                    _lock(tracing, action)
            elif isinstance(fact, Downloaded):
                downloaded.update(fact.films)
            elif isinstance(fact, Relabelled):
                for film, turn in [key for key in tracings if key[0] in fact.films]:
                    tracing = changed(film, turn)
                    if action.number in record.withdrawn:
                        tracing.revision += 1  # The withdrawal was a change too.
                    else:
                        _relabel(tracing, fact.landmarks)
            elif isinstance(fact, Imported):
                for imported in fact.tracings:
                    tracing = changed(imported.film, imported.turn)
                    if action.number in record.withdrawn:
                        tracing.revision += 1  # The withdrawal was a change too.
                    elif was_blind(imported, action):
                        _import(tracing, imported, fact.not_traced, action)
    return tracings


def _relabel(tracing: Tracing, landmarks: Mapping[str, str]) -> None:
    def relabelled(points: Points) -> Points:
        return {landmarks.get(name, name): point for name, point in points.items()}

    tracing.points = relabelled(tracing.points)
    if tracing.amended is not None:
        tracing.amended = relabelled(tracing.amended)
    if tracing.last_locked:
        _relabel(tracing.last_locked, landmarks)


def _may_follow(tracings: Tracings, lock: Locked, downloaded: Collection[int]) -> bool:
    """Whether the tracer could have seen another tracing of the film before this lock.

    That is so if the film's tracings had been downloaded before a first lock, or if a point has
    been moved since the last lock while another tracing of the film was locked.
    """
    tracing = tracings[lock.film, lock.turn]
    if tracing.last_locked is None:
        return lock.film in downloaded
    has_moved_a_point = not tracing.last_locked.points.items() <= tracing.points.items()
    return has_moved_a_point and any(
        film == lock.film and turn != lock.turn and other.last_locked
        for (film, turn), other in tracings.items()
    )


def _lock(tracing: Tracing, action: Action) -> None:
    tracing.locked_at = action.time
    tracing.is_timed = action.last_sighting >= 0
    tracing.last_locked = replace(tracing, last_locked=None)


def _change_points(
    tracing: Tracing, change: PointsChanged, action: Action, *, is_blind: bool
) -> None:
    points = tracing.shown_points | change.placed
    for name in change.deleted:
        points.pop(name, None)
    if tracing.locked_at and not is_blind:
        tracing.amended = points
        tracing.amended_at = action.time
        return
    tracing.points = points
    tracing.locked_at = None
    tracing.was_changed_here = True
    if is_blind and tracing.last_locked and points == tracing.last_locked.points:
        tracing.locked_at = tracing.last_locked.locked_at
        tracing.was_changed_here = tracing.last_locked.was_changed_here


def _import(
    tracing: Tracing, imported: ImportedTracing, not_traced: Collection[str], action: Action
) -> None:
    keeps_own_points = bool(tracing.points.keys() - imported.points.keys())
    is_a_draft = keeps_own_points and tracing.locked_at is None
    tracing.points = tracing.points | imported.points
    tracing.was_imported = True
    tracing.was_changed_here &= keeps_own_points
    tracing.not_traced = frozenset(not_traced)
    if tracing.points and not is_a_draft:
        _lock(tracing, action)
