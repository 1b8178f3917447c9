"""What blind tracings say of an alarm: whether it is confirmed, and whether to go on.

The films were chosen for showing the change, so this is no verdict. It sets their errors against
those of the accepted result, for what the clinic relies on.
"""

import datetime
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple, get_args

from pydantic import BaseModel

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.comparison.items import MATTERS_IN_LIMITS
from acceptance.criteria import Criteria
from acceptance.result import DeviceResult
from acceptance.scoring.summary import Summary
from acceptance.verdict.items import Item, has_gross_errors, items_of
from acceptance.verdict.recommendation import USABLE
from acceptance.verdict.scope import ScopeItem, with_status
from models.common.text import count, joined
from models.common.values import Number, Pair, Text
from models.landmarks import spoken_name

LEAST_PATIENTS = 8
"""To clear an alarm. Ten films are asked for, of which a few may be skipped or of one patient."""
_MOST_NAMED = 8

Outcome = Literal["confirmed", "not confirmed", "undecided"]
Advice = Literal["stop", "check everything", "check some", "go on"]
"""The gravest first."""


class AlarmCheck(BaseModel):
    """One device's alarms, set against tracings of the films that raised them."""

    date: datetime.date
    outcome: Outcome
    advice: Advice
    n_patients: int
    n_unanswered: int
    """The traced films on which the product gave no points."""
    mre_mm: Number
    mre_ci_mm: Pair | None
    accepted_mre_mm: Number
    worse: list[Text]
    """The landmarks and the clinic's measurements whose error is clearly larger than it was."""
    check_by_hand: list[Text]
    """Of the items that were relied on, those that no longer can be."""
    alarms: list[Text]
    """The `key` of each alarm that was standing."""
    films: list[str]
    """The digests of the traced films."""
    batch: int = 0
    """The last batch of films that the history held when it was stored."""

    @property
    def stands_until_a_retest(self) -> bool:
        """Whether it shows the product to be worse in a way that an acknowledgement cannot undo."""
        return self.outcome == "confirmed" and self.advice != "go on"

    def in_words(self) -> tuple[str, str]:
        """Say whether the alarm is confirmed and why, and then what to do."""
        return _finding(self), _what_to_do(self)


def graver_of(check: AlarmCheck, other: AlarmCheck | None) -> AlarmCheck:
    """The one whose advice is more cautious, or else the first."""
    in_order = get_args(Advice)
    if other and in_order.index(other.advice) < in_order.index(check.advice):
        return other
    return check


def check_alarms(
    accepted: DeviceResult,
    now: Summary,
    criteria: Criteria,
    *,
    suspects: Collection[str],
    n_unanswered: int,
    has_stopped_answering: bool,
    alarms: Sequence[str],
    films: Sequence[str],
) -> AlarmCheck:
    """Set the errors on the traced films against the accepted ones.

    Args:
        accepted: The device in the accepted result.
        now: Its figures on the traced films.
        criteria: Those of the accepted result.
        suspects: The landmarks that the alarms name.
        n_unanswered: The traced films on which the product gave no points.
        has_stopped_answering: It gave none on too many of all the films since the change. The
            traced ones cannot tell, as the unanswered films are asked for first.
        alarms: The keys of the alarms.
        films: The digests of the traced films.
    """
    in_use = [item for item in accepted.scope if item.leads]
    relied_on = with_status(in_use, "rely")
    items = {(item.kind, item.name): item for item in items_of(now, criteria)}
    worse = []
    to_check = []
    for before in in_use:
        item = items.get((before.kind, before.name))
        if item and _is_worse(item, before):
            worse.append(before.name)
        is_suspect = before.name in worse or before.name in suspects
        holds = item is not None and _still_holds(item, before, criteria, is_suspect=is_suspect)
        if before.status == "rely" and not holds:
            to_check.append(before.name)

    mre_is_worse = _mre_is_worse(now, accepted, criteria.mre_mm)
    is_confirmed = bool(worse) or mre_is_worse or has_stopped_answering
    lost = set(worse) & set(to_check)
    is_mostly_lost = 2 * len(lost) > len(relied_on) or len(lost & set(SKELETAL_ANGLES)) >= 2
    is_beyond_limit = now.mre_mm is not None and now.mre_mm > criteria.mre_mm
    is_shown_within = now.mre_ci_mm is not None and now.mre_ci_mm[1] <= criteria.mre_mm

    advice: Advice = "go on"
    if is_confirmed and (has_stopped_answering or is_beyond_limit or is_mostly_lost):
        advice = "stop"
    elif not is_shown_within or now.n_patients < LEAST_PATIENTS:
        advice = "check everything"
    elif to_check:
        advice = "check some"
    outcome: Outcome = "undecided"
    if is_confirmed:
        outcome = "confirmed"
    elif advice == "go on":
        outcome = "not confirmed"

    if advice != "stop" and accepted.recommendation not in (None, *USABLE):
        advice = "check everything"  # It is no worse than it was, but that was not good enough.

    return AlarmCheck(
        date=datetime.date.today(),
        outcome=outcome,
        advice=advice,
        n_patients=now.n_patients,
        n_unanswered=n_unanswered,
        mre_mm=now.mre_mm,
        mre_ci_mm=now.mre_ci_mm,
        accepted_mre_mm=accepted.mre_mm,
        worse=worse,
        check_by_hand=to_check,
        alarms=list(alarms),
        films=list(films),
    )


def _is_worse(item: Item, before: ScopeItem) -> bool:
    """Its error has clearly grown, or the product now leaves it out on most of the films."""
    if item.n_traced >= 2 and 2 * item.n_answered < item.n_traced:
        return True
    now = _Error(item.mean_error, item.interval)
    return _has_grown(now, _Error(before.value, before.interval), before.limit)


class _Error(NamedTuple):
    mean: float | None
    interval: Pair | None


def _has_grown(now: _Error, before: _Error, limit: float) -> bool:
    """The two intervals lie apart, and the difference is one that matters."""
    if now.mean is None or now.interval is None or before.mean is None or before.interval is None:
        return False
    matters = now.mean - before.mean > MATTERS_IN_LIMITS * limit
    return matters and now.interval[0] > before.interval[1]


def _still_holds(item: Item, before: ScopeItem, criteria: Criteria, *, is_suspect: bool) -> bool:
    """Ten films seldom show an item to be within its limit, so only a suspect one must be shown."""
    if item.mean_error is None or has_gross_errors(item, criteria):
        return False
    # An item that was relied on as a close case may have lain just beyond its limit.
    limit = max(before.limit, before.interval[1] if before.interval else 0)
    if is_suspect:
        is_always_given = item.n_answered == item.n_traced
        return is_always_given and item.interval is not None and item.interval[1] <= limit
    return item.mean_error <= limit


def _mre_is_worse(now: Summary, accepted: DeviceResult, limit_mm: float) -> bool:
    """Two MREs compare only if they are over the same landmarks."""
    if now.n_landmarks != accepted.n_landmarks:
        return False
    before = _Error(accepted.mre_mm, accepted.mre_ci_mm)
    return _has_grown(_Error(now.mre_mm, now.mre_ci_mm), before, limit_mm)


_OPENINGS: dict[Outcome, str] = {
    "confirmed": "Your tracings confirm the alarm.",
    "not confirmed": "Your tracings do not confirm the alarm.",
    "undecided": "Your tracings neither confirm the alarm nor clear it.",
}


def _finding(check: AlarmCheck) -> str:
    sentences = [_OPENINGS[check.outcome]]
    if check.mre_mm is not None and check.accepted_mre_mm is not None:
        sentences.append(
            f"On {count(check.n_patients, 'patient')}, the product's points are {check.mre_mm:.1f}"
            f" mm off on average, against {check.accepted_mre_mm:.1f} mm when it was accepted."
        )
    if check.n_unanswered:
        sentences.append(f"It gave no points on {count(check.n_unanswered, 'traced film')}.")
    if check.worse:
        sentences.append(f"It is clearly worse in {_named(check.worse)}.")
    return " ".join(sentences)


def _named(items: Sequence[str]) -> str:
    if len(items) > _MOST_NAMED:
        return f"{len(items)} landmarks and measurements"
    return joined([spoken_name(name) for name in items])


def _what_to_do(check: AlarmCheck) -> str:
    if check.advice == "stop":
        return (
            "Stop relying on the product on this unit, and check the analyses that were made since"
            " the change. Test it again once the cause is put right."
        )
    if check.advice == "go on":
        return "Go on using the product with the same checks as before, and acknowledge the alarm."
    until = "a new test decides it"
    if check.n_patients < LEAST_PATIENTS:
        until = f"the films of {LEAST_PATIENTS} patients have been traced"
    if check.advice == "check everything":
        return f"Check every point by hand until {until}."
    names = joined([spoken_name(name) for name in check.check_by_hand])
    return f"Go on using the product, but also check {names} by hand until {until}."
