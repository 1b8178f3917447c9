"""The films that the first tracer traces a second time, for their agreement with themselves."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from acceptance.app.facts import Imported, Locked, PlanSaved, RepeatGivenUp
from acceptance.app.plan import Plan
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.record import Record
from acceptance.app.state.samples import DeviceSample

_PLAN_WAS_CHANGED = "The plan was changed after tracing had begun."


class Repeats(NamedTuple):
    """The repeats that were planned and have not been made."""

    to_come: dict[ProjectFilm, date]
    """Each with the day on which it is due."""
    cancelled: dict[ProjectFilm, str]
    """Each with the reason."""


def repeats_of(
    samples: Sequence[DeviceSample],
    plan: Plan,
    record: Record,
    traced_once_at: Callable[[ProjectFilm], datetime | None],
) -> Repeats:
    """Find what has become of the repeat of each sample's first films.

    Args:
        samples: Each device's films, in order.
        plan: The present plan.
        record: The test's facts.
        traced_once_at: When the first tracer finished a film. None if they have not, or if they
            have repeated it too.
    """
    given_up = {fact.film: fact.reason for fact in record.facts(RepeatGivenUp)}
    most_repeats = _most_repeats_planned(record)
    repeats = Repeats(to_come={}, cancelled={})
    for sample in samples:
        for place, film in enumerate(sample.films[:most_repeats]):
            traced_at = traced_once_at(film)
            if traced_at is None:
                continue
            dropped = _PLAN_WAS_CHANGED if place >= plan.repeats else None
            reason = given_up.get(film.id) or dropped or film.seen
            if reason:
                repeats.cancelled[film] = reason
            else:
                repeats.to_come[film] = traced_at.date() + timedelta(days=plan.repeat_after_days)
    return repeats


def _most_repeats_planned(record: Record) -> int:
    """The most that any plan has asked for since the first tracing was finished."""
    most = 0
    has_begun = False
    for action in record.in_force:
        for fact in action.facts:
            if isinstance(fact, PlanSaved):
                planned = int(fact.fields.get("repeats", 0))
                most = max(most, planned) if has_begun else planned
            elif isinstance(fact, Locked | Imported):
                has_begun = True
    return most
