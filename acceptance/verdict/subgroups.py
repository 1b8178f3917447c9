"""The figures of each kind of patient, and whether the product is worse for any."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel
from scipy.special import stdtr

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.catalog.film import Film
from acceptance.catalog.subgroups import AGE, AGE_BANDS, LEAST_IN_SUBGROUP, SEX, whom
from acceptance.criteria import ANGLE_LIMIT, Criteria
from acceptance.scoring.intervals import mean_intervals, patient_means
from acceptance.scoring.scores import Scores
from models.common.arrays import Array, Floats, finite_mean
from models.common.text import count, joined
from models.common.values import Number, Pair, Text

Status = Literal["rely", "check", "undecided"]
_FALSE_ALARMS = 0.02
"""The chance, over all the tests of one device, of naming a subgroup that is no worse."""
_OVERALL = ("MRE", *SKELETAL_ANGLES)
"""These share half of that chance, so that the many single landmarks do not blunt their tests."""


class Subgroup(BaseModel):
    """One device's patients at one level of one factor, such as those aged under 12."""

    factor: Text
    level: Text
    n_patients: int
    mre_mm: Number
    interval: Pair | None
    angle_errors: dict[str, Number] = {}
    """The mean absolute errors of SNA, SNB and ANB, in degrees."""
    item_errors: dict[str, Number] = {}
    """The mean errors of the other landmarks and measurements that it is worse in."""
    status: Status
    """With "check" it rules out a pass. With "rely", its own intervals are within the limits."""
    worse_in: list[str] = []
    """The MRE, landmarks and measurements that are beyond the limit, and worse than the rest's."""
    less_reliable_in: list[str] = []
    """Other items that are worse than the rest's, and beyond their limit in the scope alone."""

    @property
    def patients(self) -> str:
        """Its patients, for a sentence."""
        return whom(self.factor, self.level)


Errors = Mapping[str, Floats]
"""By the name of a quantity, its errors in the shape (film, value)."""


def subgroups_of(
    films: Sequence[Film],
    readings: Sequence[Scores],
    criteria: Criteria,
    seed: int,
    clinic_measurements: Sequence[str] = (),
) -> list[Subgroup]:
    """The figures and the status of each subgroup on one device.

    Args:
        films: The scored films.
        readings: Their scores, and then the same at any other scale that may be the true one. The
            figures are those of the first, but a subgroup is worse if it is so on any.
        criteria: The limits.
        seed: For the intervals.
        clinic_measurements: These are tested too, though they may have no limit in the verdict.
    """
    members = dict(_members(films))
    patients = readings[0].patients
    limits = _limits(readings[0], criteria)
    limits_to_rely = limits | _limits_to_rely(readings[0], criteria, clinic_measurements)
    errors = [_errors(scores, limits_to_rely) for scores in readings]
    sizes = {key: len(np.unique(patients[rows])) for key, rows in members.items()}
    n_tested = sum(size >= LEAST_IN_SUBGROUP for size in sizes.values())
    of_the_verdict = [name for name in errors[0] if name in limits]
    of_the_scope_alone = [name for name in errors[0] if name not in limits]
    false_alarms = _false_alarms_of_each_test(of_the_verdict, n_tested)
    false_alarms |= _false_alarms_of_each_test(of_the_scope_alone, n_tested)

    def is_worse(name: str, rows: Array, limit: float) -> bool:
        beyond = [one[name] for one in errors if finite_mean(one[name][rows]) > limit]
        return any(_chance_of_no_worse(one, patients, rows) < false_alarms[name] for one in beyond)

    subgroups = []
    for (factor, level), rows in members.items():
        own = {name: values[rows] for name, values in errors[0].items()}
        overall = [name for name in own if name in _OVERALL]
        ends = mean_intervals([own[name] for name in overall], patients[rows], seed)
        intervals = dict(zip(overall, ends, strict=True))
        means = {name: finite_mean(values) for name, values in own.items()}
        worse_in = [name for name in of_the_verdict if is_worse(name, rows, limits[name])]
        others = [name for name in own if name not in worse_in]
        less_reliable_in = [name for name in others if is_worse(name, rows, limits_to_rely[name])]
        n_patients = sizes[factor, level]
        has_enough_patients = n_patients >= criteria.min_patients
        is_beyond_a_limit = bool(less_reliable_in) or any(
            means[name] > limits[name] for name in of_the_verdict
        )
        status: Status = "undecided"
        if worse_in:
            status = "check"
        elif has_enough_patients and _all_within(intervals, limits) and not is_beyond_a_limit:
            status = "rely"
        subgroup = Subgroup(
            factor=factor,
            level=level,
            n_patients=n_patients,
            mre_mm=means.get("MRE"),
            interval=intervals.get("MRE"),
            angle_errors={name: means[name] for name in SKELETAL_ANGLES if name in means},
            item_errors={name: means[name] for name in worse_in if name not in _OVERALL},
            status=status,
            worse_in=worse_in,
            less_reliable_in=less_reliable_in,
        )
        subgroups.append(subgroup)
    return subgroups


def _limits(scores: Scores, criteria: Criteria) -> dict[str, float]:
    """By name, the limit on the MRE, and on each measurement and landmark that has one."""
    limits = {"MRE": criteria.mre_mm}
    limits |= dict.fromkeys(SKELETAL_ANGLES, ANGLE_LIMIT)
    limits |= criteria.measurements
    for landmark in scores.landmarks:
        limit_mm = criteria.limit_mm(landmark)
        if limit_mm is not None:
            limits.setdefault(landmark, limit_mm)
    return limits


def _limits_to_rely(
    scores: Scores, criteria: Criteria, clinic_measurements: Sequence[str]
) -> dict[str, float]:
    """By name, the limits that the scope sets on each landmark and on the clinic's measurements."""
    limits = {landmark: criteria.limit_to_rely_mm(landmark) for landmark in scores.landmarks}
    for measure in scores.measures:
        if measure.name in clinic_measurements:
            limits[measure.name] = criteria.limit_of(measure)
    return limits


def _false_alarms_of_each_test(names: Sequence[str], n_subgroups: int) -> dict[str, float]:
    """Share out a device's chance of a false alarm, by the name of the quantity that is tested."""
    overall = [name for name in names if name in _OVERALL]
    single_items = [name for name in names if name not in _OVERALL]
    families = [family for family in (overall, single_items) if family]
    return {
        name: _FALSE_ALARMS / (len(families) * len(family) * max(n_subgroups, 1))
        for family in families
        for name in family
    }


def _all_within(intervals: Mapping[str, Pair | None], limits: Mapping[str, float]) -> bool:
    if not intervals:
        return False
    return all(ends and ends[1] <= limits[name] for name, ends in intervals.items())


def _members(films: Sequence[Film]) -> Iterator[tuple[tuple[str, str], Array]]:
    """Each factor and level that some film has, with a mask of those films."""
    factors = dict.fromkeys(factor for film in films for factor in film.factors)
    for factor in factors:
        of_each_film = [film.factors.get(factor, "") for film in films]
        levels = list(AGE_BANDS) if factor == AGE else sorted(set(of_each_film) - {""})
        for level in levels:
            if level in of_each_film:
                yield (factor, level), np.array(of_each_film) == level


def _errors(scores: Scores, limits: Mapping[str, float]) -> Errors:
    """The errors of those quantities with a limit that were measured."""
    errors = {"MRE": scores.core_errors_mm}
    for name, (traced, predicted) in scores.measurements.items():
        if name in limits:
            errors[name] = abs(traced - predicted)[:, None]
    for column, landmark in enumerate(scores.landmarks):
        if landmark in limits:
            errors.setdefault(landmark, scores.errors_mm[:, [column]])
    return {name: values for name, values in errors.items() if np.isfinite(values).any()}


def _chance_of_no_worse(errors: Floats, patients: Array, rows: Array) -> float:
    """A one-sided t test on the cube roots of the patients' mean errors, which are near normal."""
    other_rows = ~np.isin(patients, patients[rows])
    own = np.cbrt(patient_means(errors[rows], patients[rows]))
    rest = np.cbrt(patient_means(errors[other_rows], patients[other_rows]))
    if len(own) < LEAST_IN_SUBGROUP or len(rest) < 2:
        return 1.0
    degrees_of_freedom = len(own) + len(rest) - 2
    pooled_variance = (len(own) * own.var() + len(rest) * rest.var()) / degrees_of_freedom
    standard_error = np.sqrt(pooled_variance * (1 / len(own) + 1 / len(rest)))
    t = (rest.mean() - own.mean()) / max(standard_error, 1e-12)
    return float(stdtr(degrees_of_freedom, t))


def covers(subgroups: Sequence[Subgroup], n_patients: int, subject: str = "The test") -> str:
    """Say who was in the sample, in a sentence that starts with `subject`."""
    by_factor: dict[str, list[str]] = {}
    for group in subgroups:
        by_factor.setdefault(group.factor, []).append(f"{group.n_patients} {_described(group)}")
    parts = [joined(groups) for groups in by_factor.values()]
    if AGE not in by_factor:
        parts.insert(0, "ages not known")
    return f"{subject} covers {count(n_patients, 'patient')} ({'; '.join(parts)})."


def _described(group: Subgroup) -> str:
    if group.factor == AGE and group.level != "adult":
        return f"aged {group.level}"
    if group.factor in (AGE, SEX):
        return group.level
    return f"with {group.factor} '{group.level}'"
