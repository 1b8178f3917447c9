"""What to rely on and what to check by hand: an answer for each landmark and measurement."""

import math
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.scoring.summary import LandmarkSummary, MeasurementSummary, Summary
from acceptance.verdict.checks import Check, has_gross_errors, landmark_check, measurement_check
from acceptance.verdict.criteria import Criteria
from acceptance.verdict.evidence import Evidence, undecided
from models.common.fields import Number, Pair, Text
from models.common.text import count, joined, with_unit
from models.landmarks import full_name

Status = Literal["rely", "check", "undecided"]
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
    """What is wrong with it, for those to check."""

    @property
    def title(self) -> str:
        """Its name in full, for a sentence."""
        return (
            full_name(self.name) if self.kind == "landmark" and self.name not in "AB" else self.name
        )


def _items(summary: Summary) -> list[LandmarkSummary | MeasurementSummary]:
    items: list[LandmarkSummary | MeasurementSummary] = [*summary.measurements, *summary.landmarks]
    return [item for item in items if item.n_patients]


def _check(item: LandmarkSummary | MeasurementSummary, criteria: Criteria) -> Check:
    if isinstance(item, MeasurementSummary):
        check, answered = measurement_check(item, criteria), item.n_images
    else:
        check, answered = landmark_check(item, criteria), item.n_scored
        if has_gross_errors(item, criteria):
            return check.model_copy(update={"status": "failed", "basis": "limit"})
    # The hard cases may be the very ones that were left out.
    patchy = 100 * (item.n_traced - answered) > criteria.max_unscored_percent * item.n_traced
    return undecided(check) if patchy and check.status == "met" else check


def scope_of(
    evidence: Evidence, criteria: Criteria, *, may_rely: bool, may_blame: bool
) -> list[ScopeItem]:
    """Rely, check or undecided for each item.

    Inputs that are in doubt take away `may_rely`, and a misread file `may_blame` as well.
    """
    statuses: dict[str, Status] = {"met": "rely"} if may_rely else {}
    statuses |= {"failed": "check"} if may_blame else {}
    checks = evidence.decide(lambda summary: [_check(item, criteria) for item in _items(summary)])
    scope = []
    for item, check in zip(_items(evidence.summary), checks, strict=True):
        status, systematic = (
            statuses.get(check.status, "undecided"),
            _systematic_offset(item, check),
        )
        scope.append(
            ScopeItem(
                name=check.name,
                kind="landmark" if isinstance(item, LandmarkSummary) else "measurement",
                status=status,
                basis=check.basis if status == "rely" else "limit",
                value=check.value,
                interval=check.interval,
                limit=check.limit,
                unit=check.unit,
                steady_offset=systematic,
                note=_note(item, check, systematic, criteria) if status == "check" else None,
            )
        )
    return scope


def _systematic_offset(item: LandmarkSummary | MeasurementSummary, check: Check) -> float | None:
    parts = item.offset_mm if isinstance(item, LandmarkSummary) else [item.bias]
    size = math.hypot(*(part or 0 for part in parts))
    if isinstance(item, LandmarkSummary):  # a few gross errors in one direction are not systematic
        scatter = math.hypot(*(part or 0 for part in item.offset_sd_mm))
    else:
        scatter = (
            (item.limits_of_agreement[1] - (item.bias or 0)) / 1.96
            if item.limits_of_agreement
            else 0
        )
    systematic = item.n_patients > 4 and size > max(
        _SYSTEMATIC_SHARE * (check.value or 0), scatter, check.limit / 2
    )
    return size if systematic else None


def _note(
    item: LandmarkSummary | MeasurementSummary,
    check: Check,
    systematic: float | None,
    criteria: Criteria,
) -> str:
    if systematic:
        return f"systematically {with_unit(float(f'{systematic:.2g}'), check.unit)} off"
    if isinstance(item, LandmarkSummary) and has_gross_errors(item, criteria):
        return (
            f"over {criteria.gross_mm:g} mm off in {item.n_gross_patients} of {item.n_patients}"
            " patients"
        )
    return f"{with_unit(float(f'{check.value:.2g}'), check.unit)} off on average"


def headline(scope: Sequence[ScopeItem]) -> str:
    """The scope in a few sentences."""
    rely, check, open_ = (
        [item for item in scope if item.status == status]
        for status in ("rely", "check", "undecided")
    )
    sentences = [f"Rely on {_listed(rely)}." if rely else "Nothing is yet shown to be reliable."]
    if len(check) > 2:
        sentences.append(f"Check by hand: {_listed(check, 6)}.")
    else:
        sentences += [f"Check {item.title} by hand: it is {item.note}." for item in check]
    if open_ and (rely or check):
        sentences.append(f"Undecided: {_listed(open_, 6)}.")
    return " ".join(sentences)


def _listed(items: Sequence[ScopeItem], most_named: int = 3) -> str:
    angles = [
        item.name for item in items if item.name in SKELETAL_ANGLES and item.kind == "measurement"
    ]
    others = [
        item.title for item in items if item.kind == "measurement" and item.name not in angles
    ]
    marks = [item.title for item in items if item.kind == "landmark"]
    if len(others) > most_named:
        others = [count(len(others), "other measurement" if angles else "measurement")]
    return joined(
        [
            *angles,
            *others,
            *(marks if len(marks) <= most_named else [count(len(marks), "landmark")]),
        ]
    )
