"""What to rely on and what to check by hand: an answer for each landmark and measurement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.criteria import Criteria
from acceptance.scoring.summary import Summary
from acceptance.verdict.checks import Check, item_check
from acceptance.verdict.evidence import Evidence, undecided
from acceptance.verdict.item_rules import Objection, objection_to
from acceptance.verdict.items import Item, items_of
from acceptance.verdict.open_questions import HELD_BACK
from acceptance.verdict.subgroups import Status, Subgroup
from models.common.messages import Message
from models.common.text import joined, with_unit
from models.common.values import Number, Pair, Text
from models.landmarks import spoken_name

_STATUSES: dict[str, Status] = {"met": "rely", "failed": "check", "undecided": "undecided"}
_MOST_IN_FULL = 3
_MOST_WITH_A_REASON = 2
_LEAST_PATIENTS_TO_NAME_AN_OFFSET = 5
_SYSTEMATIC_SHARE = 0.75
"""Of the mean error that the mean offset must make up."""


class ScopeItem(BaseModel):
    """The mean error of a landmark, or mean absolute error of a measurement, in `unit`."""

    name: Text
    kind: Literal["landmark", "measurement"]
    status: Status
    basis: Literal["limit", "tracers"]
    value: Number
    interval: Pair | None
    limit: float
    unit: str
    steady_offset: Number = None
    """Its size, where most of the error is the same on every film."""
    note: Text | None = None
    """What is wrong with it; or why it is undecided, where its interval does not show that."""
    leads: bool = True
    """False for a measurement that the clinic neither uses nor limits. It is in the appendix."""

    @property
    def title(self) -> str:
        """Its name in full, for a sentence."""
        return spoken_name(self.name) if self.kind == "landmark" else self.name


def scope_of(
    evidence: Evidence, criteria: Criteria, *, may_rely: bool, may_blame: bool
) -> list[ScopeItem]:
    """Rely, check or undecided for each item that was scored, the clinic's measurements first.

    Args:
        evidence: The device's figures, and what they would be under each doubt.
        criteria: The limits.
        may_rely: False where the inputs are in doubt, so that nothing is marked "rely".
        may_blame: False where a file may be misread, so that nothing is marked "check".
    """

    def checks_of(summary: Summary) -> list[Check]:
        on_these_figures = replace(evidence, summary=summary)
        items = _scored_items(summary, criteria)
        return [_check_with_rules(item, on_these_figures, criteria) for item in items]

    is_supported = {"met": may_rely, "failed": may_blame, "undecided": True}
    items = _scored_items(evidence.summary, criteria)
    scope = []
    for item, check in zip(items, evidence.decide(checks_of), strict=True):
        if not is_supported[check.status]:
            check = undecided(check, _why_unsupported(evidence, criteria))
        elif not evidence.open_questions.item_holds(check):
            check = undecided(check, HELD_BACK)
        scope.append(_scope_item(item, check, evidence, criteria))
    places = {name: place for place, name in enumerate(evidence.clinic_measurements)}
    return sorted(scope, key=lambda item: (places.get(item.name, len(places)), not item.leads))


def _why_unsupported(evidence: Evidence, criteria: Criteria) -> Message:
    n_unscored = evidence.summary.n_unscored
    if criteria.is_too_many_unscored(n_unscored, evidence.summary.n_images + n_unscored):
        return Message("the films that were not scored may be the hard ones")
    return Message("the inputs are in doubt")


def _scored_items(summary: Summary, criteria: Criteria) -> list[Item]:
    """Each with the limit within which it is relied on, which may be less than the verdict's."""
    scored = [item for item in items_of(summary, criteria) if item.n_patients]
    return [item._replace(limit=item.limit_to_rely) for item in scored]


def _check_with_rules(item: Item, evidence: Evidence, criteria: Criteria) -> Check:
    check = item_check(item, criteria)
    objection = objection_to(item, evidence, criteria)
    if objection and objection.status == "failed":
        return check.model_copy(update={"status": "failed", "basis": "limit"})
    if objection and check.status == "met":
        return undecided(check, objection.why)
    return check


def _scope_item(item: Item, check: Check, evidence: Evidence, criteria: Criteria) -> ScopeItem:
    status = _STATUSES[check.status]
    offset = _systematic_offset(item)
    note = None
    if status == "undecided":
        note = _why_undecided(item, check, criteria)
    elif status == "check":
        note = _what_is_wrong(item, offset, objection_to(item, evidence, criteria))
    own = evidence.clinic_measurements
    # The three angles have a limit by default, which does not show that the clinic uses them.
    is_limited_by_choice = item.required and not (own and item.name in SKELETAL_ANGLES)
    return ScopeItem(
        name=item.name,
        kind=item.kind,
        status=status,
        basis=check.basis,
        value=item.mean_error,
        interval=item.interval,
        limit=item.limit,
        unit=item.unit,
        steady_offset=offset,
        note=note,
        leads=item.kind == "landmark" or item.name in own or is_limited_by_choice,
    )


def _systematic_offset(item: Item) -> float | None:
    """A few gross errors in one direction are not systematic, so it must exceed the scatter."""
    most_of_the_error = _SYSTEMATIC_SHARE * (item.mean_error or 0)
    least_offset = max(most_of_the_error, item.scatter, item.limit / 2)
    if item.n_patients >= _LEAST_PATIENTS_TO_NAME_AN_OFFSET and item.offset > least_offset:
        return item.offset
    return None


def _what_is_wrong(item: Item, offset: float | None, objection: Objection | None) -> str:
    if offset:
        return f"systematically {_to_two_figures(offset, item.unit)} off"
    if objection and objection.status == "failed":
        return objection.why
    return f"{_to_two_figures(item.mean_error or 0, item.unit)} off on average"


def _to_two_figures(value: float, unit: str) -> str:
    rounded = float(f"{value:.2g}")
    return with_unit(rounded, unit)


def _why_undecided(item: Item, check: Check, criteria: Criteria) -> str | None:
    if check.held_back:
        return f"undecided because {check.held_back}"
    if item.n_patients < criteria.min_patients:
        return f"undecided on fewer than {criteria.min_patients} patients"
    if item.interval and item.interval[1] > item.limit == round(item.interval[1], 2):
        return "undecided because its interval ends just beyond the limit"
    return None


def with_status(scope: Sequence[ScopeItem], status: str) -> list[ScopeItem]:
    """The items that are "rely", or "check", or "undecided"."""
    return [item for item in scope if item.status == status]


def headline(scope: Sequence[ScopeItem], subgroups: Sequence[Subgroup] = ()) -> str:
    """The scope in a few sentences, without the measurements that are in the appendix."""
    scope = [item for item in scope if item.leads]
    reliable = with_status(scope, "rely")
    to_check = with_status(scope, "check")
    still_open = with_status(scope, "undecided")
    worse_groups = [group.patients for group in subgroups if group.status == "check"]

    if reliable:
        sentences = [f"Rely on {_listed(reliable, scope)}."]
    else:
        sentences = ["Nothing is yet shown to be reliable."]
    if len(to_check) > _MOST_WITH_A_REASON:
        sentences.append(f"Check by hand: {_listed(to_check, scope)}.")
    else:
        sentences += [f"Check {item.title} by hand: it is {item.note}." for item in to_check]
    if still_open and (reliable or to_check):
        sentences.append(f"Undecided: {_listed(still_open, scope)}.")
    if reliable and worse_groups:
        sentences.append(f"Rely on nothing in {joined(worse_groups)}.")
    return " ".join(sentences)


def _listed(items: Sequence[ScopeItem], scope: Sequence[ScopeItem]) -> str:
    """Every measurement by name, and the landmarks too unless they are most of those scored."""
    names = [item.name for item in items if item.kind == "measurement"]
    landmarks = [item for item in items if item.kind == "landmark"]
    n_scored = sum(item.kind == "landmark" for item in scope)
    if len(landmarks) <= max(_MOST_IN_FULL, n_scored / 2):
        names += [landmark.title for landmark in landmarks]
    elif len(landmarks) == n_scored:
        names.append(f"all {n_scored} landmarks")
    else:
        names.append(f"{len(landmarks)} of the {n_scored} landmarks")
    return joined(names)
