"""Setting each figure against its limit: the one rule for a limit."""

import math
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.scoring.intervals import count_interval
from acceptance.scoring.summary import BesideTracers, LandmarkSummary, MeasurementSummary, Summary
from acceptance.verdict.criteria import ANGLE_LIMIT, GROSS_PERCENT, Criteria
from models.common.fields import Number, Pair, Text

_MOST_IMAGES_WORTH_ASKING = 300
_ROUNDING = 1e-9
_MOST_STRETCH = 1.5
Kind = Literal["mre", "sdr", "gd", "landmark", "measurement", "gross"]
_PREFIXES: dict[Kind, str] = {
    "landmark": "Mean error of ",
    "measurement": "Mean absolute error of ",
}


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
    held_back: Text | None = None
    """Why it is undecided, where its own figures would decide it."""

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, stored: Any) -> Any:
        """Its files have no `kind` or `name`."""
        if isinstance(stored, dict) and "kind" not in stored:
            quantity = str(stored.get("quantity"))
            kind = next((k for k, start in _PREFIXES.items() if quantity.startswith(start)), None)
            name = quantity.removeprefix(_PREFIXES[kind]) if kind else quantity
            return stored | {"kind": kind or quantity.split(" ")[0].lower(), "name": name}
        return stored

    @property
    def value_beyond_limit(self) -> bool:
        """Whether the observed value itself is on the wrong side of the limit."""
        return (
            self.value is not None
            and (-1 if self.at_least else 1) * (self.value - self.limit) > _ROUNDING
        )


def run_checks(summary: Summary, criteria: Criteria) -> list[Check]:
    """The limits that a pass needs."""
    points = () if summary.measurements_only else _point_checks(summary, criteria)
    return [*points, *_measurement_checks(summary, criteria)]


def _point_checks(summary: Summary, criteria: Criteria) -> Iterator[Check]:
    n, least = summary.n_patients, criteria.min_patients
    yield _check("mre", "MRE", "mm", summary.mre_mm, summary.mre_ci_mm, criteria.mre_mm, n, least)
    for mm, limit in criteria.sdr_percent.items():
        rate, interval = summary.sdr_percent[mm], summary.sdr_ci_percent[mm]
        yield _check(
            "sdr", f"SDR at {float(mm):g} mm", "%", rate, interval, limit, n, least, screen=True
        )
    if criteria.gd_percent is not None:
        yield _check(
            "gd",
            "GD",
            "%",
            summary.gd_percent,
            summary.gd_ci_percent,
            criteria.gd_percent,
            n,
            least,
        )
    for m in summary.landmarks:
        named = m.name in criteria.landmarks_mm and (
            m.offered or m.name not in criteria.may_be_absent
        )
        if criteria.limit_mm(m.name) and (named or m.n_scored):
            yield landmark_check(m, criteria, screen=not named)
    listed = {*(m.name for m in summary.landmarks), *criteria.may_be_absent}
    for name in sorted(criteria.landmarks_mm.keys() - listed):
        yield _check("landmark", name, "mm", None, None, criteria.landmarks_mm[name], 0, least)
    if criteria.gross_percent is not None and (
        marks := [m for m in summary.landmarks if m.n_patients]
    ):
        worst = max(
            marks, key=lambda m: (has_gross_errors(m, criteria), m.n_gross_patients / m.n_patients)
        )
        gross, of = worst.n_gross_patients, worst.n_patients
        name = "Share of patients with a gross error" + (f" at {worst.name}" if gross else "")
        check = _check(
            "gross",
            name,
            "%",
            100 * gross / of,
            count_interval(gross, of),
            criteria.gross_percent,
            of,
            least,
            screen=True,
        )
        yield (
            check
            if has_gross_errors(worst, criteria)
            else check.model_copy(update={"status": "met", "more_images": None})
        )


def measurement_limits(summary: Summary, criteria: Criteria) -> dict[str, float]:
    """With no points to judge, the three angles count under criteria of any version."""
    angles = dict.fromkeys(SKELETAL_ANGLES if summary.measurements_only else (), ANGLE_LIMIT)
    limits = angles | criteria.measurements
    return {
        m.name: limits[m.name]
        for m in summary.measurements
        if m.name in limits
        and (m.offered or {m.name, *m.landmarks}.isdisjoint(criteria.may_be_absent))
    }


def _measurement_checks(summary: Summary, criteria: Criteria) -> Iterator[Check]:
    limits = measurement_limits(summary, criteria)
    return (measurement_check(m, criteria) for m in summary.measurements if m.name in limits)


def has_gross_errors(mark: LandmarkSummary, criteria: Criteria) -> bool:
    """Whether at least two patients, and over the allowed share, have one here."""
    percent = GROSS_PERCENT if criteria.gross_percent is None else criteria.gross_percent
    return mark.n_gross_patients >= 2 and 100 * mark.n_gross_patients > percent * mark.n_patients


def landmark_check(m: LandmarkSummary, criteria: Criteria, *, screen: bool = False) -> Check:
    """Set a landmark's mean error against its limit."""
    limit = criteria.limit_mm(m.name) or criteria.other_landmarks_mm
    check = _check(
        "landmark",
        m.name,
        "mm",
        m.mean_mm,
        m.ci_mm,
        limit,
        m.n_patients,
        criteria.min_patients,
        screen=screen,
    )
    return _by_tracers(check, m.tracers, criteria)


def measurement_check(m: MeasurementSummary, criteria: Criteria) -> Check:
    """Set a measurement's mean absolute error against its limit."""
    error = m.mean_absolute_error, m.mean_absolute_error_ci
    limit = criteria.measurements.get(m.name, m.default_limit)
    check = _check(
        "measurement", m.name, m.unit, *error, limit, m.n_patients, criteria.min_patients
    )
    return _by_tracers(check, m.tracers, criteria)


def _by_tracers(check: Check, tracers: BesideTracers | None, criteria: Criteria) -> Check:
    """It settles close cases only, so a careless tracer cannot stretch a limit."""
    if (
        criteria.tracers_basis
        and check.status == "undecided"
        and tracers
        and tracers.n_patients >= criteria.min_patients
        and tracers.difference_ci
        and tracers.difference_ci[1] <= 0
        and not check.value_beyond_limit
        and check.interval
        and check.interval[1] <= _MOST_STRETCH * check.limit
    ):
        return check.model_copy(update={"status": "met", "basis": "tracers", "more_images": None})
    return check


def _check(
    kind: Kind,
    name: str,
    unit: str,
    value: float | None,
    interval: Pair | None,
    limit: float,
    patients: int,
    min_patients: int,
    *,
    screen: bool = False,
) -> Check:
    """A limit is met by the whole interval, or for a `screen` by the value alone."""
    check = Check(
        quantity=_PREFIXES.get(kind, "") + name,
        kind=kind,
        name=name,
        unit=unit,
        value=value,
        interval=interval,
        limit=limit,
        at_least=kind == "sdr",
        status="undecided",
        screen=screen,
    )
    if value is None:
        return check
    sign, enough = -1 if check.at_least else 1, patients >= min_patients
    best, worst = sorted(sign * (end - limit) for end in interval or (-math.inf, math.inf))
    excess = sign * (value - limit)
    if enough and best > _ROUNDING:
        check.status = "failed"
    elif not check.value_beyond_limit if screen else enough and worst <= _ROUNDING:
        check.status = "met"
    elif interval and excess:
        # An interval narrows with the root of the sample; its near end must clear the limit.
        reach = abs((worst if excess < 0 else best) - excess)
        total = max(min_patients, math.ceil(patients * min(reach / abs(excess), 1e3) ** 2))
        check.more_images = max(total - patients, 1) if total <= _MOST_IMAGES_WORTH_ASKING else None
    return check
