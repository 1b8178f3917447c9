"""Setting each figure against its limit."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, model_validator
from scipy.special import stdtrit

from acceptance import migrations
from acceptance.criteria import POOLED_GROSS_PERCENT, Criteria
from acceptance.messages import Sentence
from acceptance.scoring.intervals import LEAST_FOR_AN_INTERVAL, count_interval
from acceptance.scoring.summary import Summary
from acceptance.verdict.items import Item, has_gross_errors, items_of
from models.common.messages import Message, Setting
from models.common.values import Number, Pair, Text
from models.landmarks import LANDMARKS, spoken_name

_MOST_PATIENTS_WORTH_ASKING = 300
_DEVIATIONS_TO_DECIDE = 3.7
"""Standard errors from a mean to its limit: for the interval's end, and for the new patients."""
_ROUNDING = 1e-9
_MOST_STRETCH = 1.5
"""On the basis "tracers", an interval may reach this many times the limit."""
Kind = Literal["mre", "sdr", "gd", "landmark", "measurement", "gross", "pooled"]
_STARTS_OF_QUANTITIES = {"landmark": "Mean error of ", "measurement": "Mean absolute error of "}


class Check(BaseModel):
    """One figure against its limit. `value`, `interval` and `limit` are in `unit`."""

    quantity: Text
    kind: Kind
    name: Text
    """The landmark or measurement; for the other kinds, the same as `quantity`."""
    unit: str
    value: Number
    interval: Pair | None
    limit: float
    at_least: bool = False
    status: Literal["met", "failed", "undecided"]
    basis: Literal["limit", "tracers"] = "limit"
    """With "tracers", met because the product is as near to them as they are to each other."""
    screen: bool = False
    """It is met by the observed value alone, and not by its interval."""
    more_images: int | None = None
    """About how many more would decide it."""
    held_back: Sentence | None = None
    """Why it is undecided, where its own figures would decide it."""

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return migrations.check(stored) if isinstance(stored, dict) else stored

    @property
    def title(self) -> str:
        """Its `name`, with a landmark's in full."""
        return spoken_name(self.name) if self.kind == "landmark" else self.name

    @property
    def quantity_in_words(self) -> str:
        """Its `quantity`, with a landmark's name in full."""
        return self.quantity.removesuffix(self.name) + self.title

    @property
    def limit_name(self) -> str:
        """Tells its limit from the others, even where other figures have another worst item."""
        return self.kind if self.kind == "gross" else self.quantity

    @property
    def value_beyond_limit(self) -> bool:
        """Whether the observed value itself is on the wrong side of the limit."""
        return self.value is not None and self.is_beyond_limit(self.value)

    def is_beyond_limit(self, figure: float) -> bool:
        """Whether a figure is on the wrong side of the limit."""
        if self.at_least:
            return self.limit - figure > _ROUNDING
        return figure - self.limit > _ROUNDING


@dataclass(frozen=True)
class Figure:
    """A figure that is to be set against a limit."""

    kind: Kind
    name: str
    unit: str
    value: float | None = None
    interval: Pair | None = None
    n_patients: int = 0


def run_checks(summary: Summary, criteria: Criteria) -> list[Check]:
    """The limits that a pass needs."""
    judged = [item for item in items_of(summary, criteria) if _is_judged(item)]
    checks: list[Check] = []
    if not summary.measurements_only:
        landmarks = [item for item in judged if item.kind == "landmark"]
        checks += _overall_checks(summary, criteria)
        checks += [item_check(item, criteria, screen=not item.required) for item in landmarks]
        checks += _unmeasured_landmark_checks(summary, criteria)
    scored = [item for item in judged if item.n_patients]
    if scored and criteria.gross_percent is not None:
        checks.append(_gross_check(scored, criteria.gross_percent, criteria))
        checks.append(_pooled_check(scored, summary, criteria))
    checks += [item_check(item, criteria) for item in judged if item.kind == "measurement"]
    return checks


def _is_judged(item: Item) -> bool:
    return item.required or (item.limits_the_verdict and item.n_answered > 0)


def _overall_checks(summary: Summary, criteria: Criteria) -> Iterator[Check]:
    n_patients = summary.n_patients
    mre = Figure("mre", "MRE", "mm", summary.mre_mm, summary.mre_ci_mm, n_patients)
    yield against_limit(mre, criteria.mre_mm, criteria)
    for distance_mm, least_percent in criteria.sdr_percent.items():
        name = f"SDR at {float(distance_mm):g} mm"
        rate = summary.sdr_percent[distance_mm]
        sdr = Figure("sdr", name, "%", rate, summary.sdr_ci_percent[distance_mm], n_patients)
        yield against_limit(sdr, least_percent, criteria, screen=True)
    if criteria.gd_percent is not None:
        yield _gd_check(summary, criteria.gd_percent, criteria)


def _gd_check(summary: Summary, most_percent: float, criteria: Criteria) -> Check:
    """An approximate GD may compare two scales, so it neither meets a limit nor fails it."""
    gd = Figure("gd", "GD", "%", summary.gd_percent, summary.gd_ci_percent, summary.n_patients)
    check = against_limit(gd, most_percent, criteria)
    if summary.gd_is_approximate and check.value is not None:
        check.status = "undecided"
        check.more_images = None
        check.held_back = Message(
            "the in-domain MRE is not known to be in true millimetres. Give the true one with"
            " {setting}",
            setting=Setting("in_domain_mre"),
        )
    return check


def _unmeasured_landmark_checks(summary: Summary, criteria: Criteria) -> Iterator[Check]:
    """A landmark beyond the 19 may have a limit, though the tracings or the product lack it."""
    measured = {landmark.name for landmark in summary.landmarks}
    for name, limit in sorted(criteria.landmarks_mm.items()):
        if name not in measured and name not in criteria.may_be_absent:
            yield against_limit(Figure("landmark", name, "mm"), limit, criteria)


def _gross_check(items: Sequence[Item], most_percent: float, criteria: Criteria) -> Check:
    """The item with the most gross errors stands for all."""
    worst = max(items, key=lambda item: (has_gross_errors(item, criteria), item.gross_percent))
    name = "Share of patients with a gross error"
    if worst.n_gross:
        preposition = "at" if worst.kind == "landmark" else "in"
        name += f" {preposition} {worst.name}"
    interval = None
    if worst.n_patients >= LEAST_FOR_AN_INTERVAL:
        interval = count_interval(worst.n_gross, worst.n_patients)
    share = Figure("gross", name, "%", worst.gross_percent, interval, worst.n_patients)
    check = against_limit(share, most_percent, criteria, screen=True)
    if has_gross_errors(worst, criteria):
        return check
    return check.model_copy(update={"status": "met", "more_images": None})


def _pooled_check(items: Sequence[Item], summary: Summary, criteria: Criteria) -> Check:
    """Gross errors can be rare at every item, and yet spare few patients. This never fails."""
    patients: set[int] = set()
    disputed_films: set[str] = set()
    for item in items:
        is_one_of_the_19 = item.kind == "landmark" and item.name in LANDMARKS
        if not (is_one_of_the_19 or summary.measurements_only):
            continue
        # An item that must be checked on every film holds no surprise.
        if has_gross_errors(item, criteria) or item_check(item, criteria).status == "failed":
            continue
        patients.update(summary.gross_patients.get((item.kind, item.name), ()))
        disputed_films.update(summary.disputed_films.get(item.name, ()))
    name = "Share of patients with a gross error anywhere"
    percent = 100 * len(patients) / summary.n_patients
    if disputed_films:  # The untraced films are another sample of the same share.
        percent = max(percent, 100 * len(disputed_films) / summary.n_screened)
    share = Figure("pooled", name, "%", percent, n_patients=summary.n_patients)
    most_percent = max(POOLED_GROSS_PERCENT, criteria.gross_percent or 0)
    return against_limit(share, most_percent, criteria, screen=True)


def item_check(item: Item, criteria: Criteria, *, screen: bool = False) -> Check:
    """Set an item's mean error against its limit."""
    error = Figure(item.kind, item.name, item.unit, item.mean_error, item.interval, item.n_patients)
    check = against_limit(error, item.limit, criteria, screen=screen)
    if _is_a_close_case(check) and _is_as_good_as_the_tracers(item, criteria):
        return check.model_copy(update={"status": "met", "basis": "tracers", "more_images": None})
    return check


def _is_a_close_case(check: Check) -> bool:
    """The tracers settle only these, so that a careless tracer cannot stretch a limit."""
    if check.status != "undecided" or check.value_beyond_limit or check.interval is None:
        return False
    return check.interval[1] <= _MOST_STRETCH * check.limit


def _is_as_good_as_the_tracers(item: Item, criteria: Criteria) -> bool:
    """Whether the product is shown to be as near to the tracers as they are to each other."""
    tracers = item.tracers
    if not criteria.tracers_basis or tracers is None or tracers.difference_ci is None:
        return False
    return tracers.n_patients >= criteria.min_patients and tracers.difference_ci[1] <= 0


def against_limit(
    figure: Figure, limit: float, criteria: Criteria, *, screen: bool = False
) -> Check:
    """Decide whether a figure meets its limit, fails it, or neither.

    It fails if its whole interval is beyond the limit, and is met if the whole interval is within
    it. Either needs enough patients.

    Args:
        figure: The figure, with its confidence interval.
        limit: The most that it may be, or for an SDR the least.
        criteria: Says how many patients are enough.
        screen: The limit is met by the observed value alone.
    """
    check = Check(
        quantity=_STARTS_OF_QUANTITIES.get(figure.kind, "") + figure.name,
        kind=figure.kind,
        name=figure.name,
        unit=figure.unit,
        value=figure.value,
        interval=figure.interval,
        limit=limit,
        at_least=figure.kind == "sdr",
        status="undecided",
        screen=screen,
    )
    if figure.value is None:
        return check
    has_enough_patients = figure.n_patients >= criteria.min_patients
    ends = figure.interval or (-math.inf, math.inf)
    ends_beyond = [check.is_beyond_limit(end) for end in ends]
    if screen:
        is_met = not check.value_beyond_limit
    else:
        is_met = has_enough_patients and not any(ends_beyond)

    if has_enough_patients and all(ends_beyond):
        check.status = "failed"
    elif is_met:
        check.status = "met"
    elif figure.interval and figure.value != limit:
        total = _patients_to_decide(figure.value, figure.interval, limit, figure.n_patients)
        total = max(total, criteria.min_patients)
        if total <= _MOST_PATIENTS_WORTH_ASKING:
            check.more_images = max(total - figure.n_patients, 1)
    return check


def _patients_to_decide(value: float, interval: Pair, limit: float, n_patients: int) -> int:
    """About how many patients in all would put the whole interval on one side of the limit.

    The upper end of a small sample's interval is very cautious, so the spread is taken from the
    lower one.
    """
    low, high = interval
    half_width = (high - low) / 2
    if 0 < low < value:
        half_width = value * math.log(value / low)
    standard_error = half_width / float(stdtrit(n_patients - 1, 0.975))
    deviation = standard_error * math.sqrt(n_patients)
    root_of_total = _DEVIATIONS_TO_DECIDE * deviation / abs(limit - value)
    # A value that all but equals its limit would overflow.
    return math.ceil(min(root_of_total, 1e3) ** 2)
