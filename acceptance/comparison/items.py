"""Differences between two results, item by item, allowing for their number.

An item is the MRE, a landmark or a measurement.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from acceptance.comparison.pairs import Pairs, rescalings
from acceptance.result import ItemDifference, Result, ScoredFilm
from acceptance.scoring.intervals import LEAST_FOR_AN_INTERVAL, TAIL, patient_means
from models.common.arrays import Array, Floats
from models.landmarks import INDEX, LANDMARKS

MATTERS_IN_LIMITS = 0.25
"""A difference matters if it is over this share of the item's limit: 0.5 mm, or 0.5° for SNA."""
_SOME_LEFT_OUT = 0.02
"""A product that leaves out this share of the values more than another cannot be named better."""
_MUCH_LEFT_OUT = 0.1
"""An item that is left out this much more often than before counts as no longer given."""
_LEAST_STANDARD_ERROR = 1e-9
"""Keeps the t statistic finite where every patient has the same difference."""


class Item(NamedTuple):
    """Something whose error is compared."""

    kind: Literal["mre", "landmark", "measurement"]
    name: str
    unit: str
    matters: float
    """The least difference in its error that matters, in `unit`."""


class Contest(NamedTuple):
    """One item's difference, with the names of the two sides."""

    item: ItemDifference
    first: str
    second: str


@dataclass(frozen=True)
class Changes:
    """Two results' errors on the films that both scored."""

    films: Sequence[ScoredFilm]
    """As the second result has them."""
    errors: dict[Item, Floats]
    """(film, result, value), with NaN where there is none. The MRE has 19 values, others one."""

    def no_longer_given(self) -> list[str]:
        """The items that the second result leaves out on many films where the first gave them."""
        return [
            item.name
            for item, errors in self.errors.items()
            if item.kind != "mre" and _more_left_out_by_second(errors) > _MUCH_LEFT_OUT
        ]

    def differences(
        self, among: Array | None = None, *, lengths_among: Array | None = None
    ) -> list[ItemDifference]:
        """Work out the second result's error less the first's. Neither is yet named as better.

        Args:
            among: For each film, whether it counts. By default all do.
            lengths_among: For each film, whether its millimetres count too. By default they do.

        Returns:
            The difference for each item that both results have on one of those films.
        """
        if among is None:
            among = np.ones(len(self.films), bool)
        with_lengths = among if lengths_among is None else among & lengths_among
        patients = np.array([film.patient for film in self.films], int)
        differences = []
        for item, errors in self.errors.items():
            counted = with_lengths if item.unit == "mm" else among
            difference = _paired_difference(item, errors[counted], patients[counted])
            if difference:
                differences.append(difference)
        return differences


def _paired_difference(item: Item, errors: Floats, patients: Array) -> ItemDifference | None:
    if errors.size == 0:
        return None
    by_patient = patient_means(errors[:, 1] - errors[:, 0], patients)
    if by_patient.size == 0:
        return None
    difference = _difference(item, [by_patient])
    if _leader_leaves_out_more(errors, difference.difference):
        difference.p = 1.0
        difference.outcome = "left out too often to say"
    return difference


def _leader_leaves_out_more(errors: Floats, second_less_first: float) -> bool:
    """A product could win by leaving out its worst points. One that it never offers is no such."""
    is_offered_by_both = np.isfinite(errors).any(axis=0).all(axis=0)
    more_by_second = _more_left_out_by_second(errors[..., is_offered_by_both])
    if second_less_first < 0:
        return more_by_second > _SOME_LEFT_OUT
    if second_less_first > 0:
        return -more_by_second > _SOME_LEFT_OUT
    return False


def _more_left_out_by_second(errors: Floats) -> float:
    """The share of the values that the second result lacks, less that which the first lacks."""
    is_given = np.isfinite(errors)
    n_by_first, n_by_second = is_given.sum(axis=(0, 2))
    n_by_either = is_given.any(axis=1).sum()
    return float((n_by_first - n_by_second) / max(n_by_either, 1))


def changes_between(first: Result, second: Result, pairs: Pairs) -> Changes:
    """Gather two results' errors in the MRE, the measurements and the landmarks.

    A corrected pixel size is no change of the product, so the first's lengths are taken at the
    second's scale.

    Args:
        first: One result.
        second: The other. Its limits say how large a difference matters.
        pairs: The films that both scored.

    Returns:
        The errors side by side.
    """
    matters_mm = MATTERS_IN_LIMITS * second.record.criteria.mre_mm
    items = [Item("mre", "MRE", "mm", matters_mm), *_shared_measurements(first, second)]
    items += [Item("landmark", one.name, "mm", matters_mm) for one in second.overall.landmarks]

    first_films = [film for film, _ in pairs]
    second_films = [film for _, film in pairs]
    rescaling = rescalings(pairs)
    errors = {}
    for item in items:
        first_errors = _errors_in(item, first_films)
        if item.unit == "mm":
            first_errors = first_errors * rescaling[:, None]
        errors[item] = np.stack([first_errors, _errors_in(item, second_films)], axis=1)
    return Changes(second_films, errors)


def _errors_in(item: Item, films: Sequence[ScoredFilm]) -> Floats:
    """(film, value), with NaN where there is none."""
    if item.kind == "mre":
        return np.array([film.error_mm for film in films], float).reshape(-1, len(LANDMARKS))
    if item.kind == "landmark":
        errors = [_error_of_landmark(film, item.name) for film in films]
    else:
        errors = [_error_of_measurement(film, item.name) for film in films]
    return np.array(errors, float).reshape(-1, 1)


def _error_of_landmark(film: ScoredFilm, name: str) -> float | None:
    if name in INDEX:
        return film.error_mm[INDEX[name]]
    point = film.further_points.get(name)
    return point.error_mm if point else None


def _error_of_measurement(film: ScoredFilm, name: str) -> float | None:
    traced, predicted = film.measurements[name]
    if traced is None or predicted is None:
        return None
    return abs(predicted - traced)


def unpaired_differences(
    first: Result, second: Result, before: Sequence[ScoredFilm], now: Sequence[ScoredFilm]
) -> Iterator[ItemDifference]:
    """Compare the errors in the measurements on two different groups of patients.

    Args:
        first: The earlier result.
        second: The later result.
        before: One device's films in the earlier result.
        now: Its films in the later one.

    Yields:
        For each measurement that both groups have, the error now less the error before.
    """
    if not before or not now:
        return
    for item in _shared_measurements(first, second):
        errors_before = _errors_by_patient(item, before)
        errors_now = _errors_by_patient(item, now)
        if errors_before.size and errors_now.size:
            yield _difference(item, [errors_now, -errors_before])


def _errors_by_patient(item: Item, films: Sequence[ScoredFilm]) -> Floats:
    patients = np.array([film.patient for film in films], int)
    return patient_means(_errors_in(item, films), patients)


def _shared_measurements(first: Result, second: Result) -> Iterator[Item]:
    in_first = {measurement.name for measurement in first.overall.measurements}
    limits = second.record.criteria.measurements
    for measurement in second.overall.measurements:
        if measurement.name in in_first:
            matters = MATTERS_IN_LIMITS * limits.get(measurement.name, measurement.default_limit)
            yield Item("measurement", measurement.name, measurement.unit, matters)


def _difference(item: Item, samples: Sequence[Floats]) -> ItemDifference:
    """Student's interval and test for the sum of the samples' means. A value is one patient's.

    Paired differences are one sample. Of two samples, the smaller sets the degrees of freedom.
    """
    n_patients = min(map(len, samples))
    mean = float(sum(sample.mean() for sample in samples))
    interval = None
    p = 1.0
    is_small = False
    if n_patients >= LEAST_FOR_AN_INTERVAL:
        variance = float(sum(sample.var(ddof=1) / len(sample) for sample in samples))
        standard_error = max(variance**0.5, _LEAST_STANDARD_ERROR)
        degrees_of_freedom = n_patients - 1
        half_width = float(stdtrit(degrees_of_freedom, 1 - TAIL)) * standard_error
        interval = (mean - half_width, mean + half_width)
        p = float(2 * stdtr(degrees_of_freedom, -abs(mean) / standard_error))
        is_small = abs(mean) + half_width <= item.matters
    return ItemDifference(
        name=item.name,
        kind=item.kind,
        unit=item.unit,
        n_patients=n_patients,
        difference=mean,
        interval=interval,
        p=p,
        matters=item.matters,
        outcome="no difference that matters" if is_small else "too few patients to say",
    )


def hold_back(items: Iterable[ItemDifference], provisional: Collection[str]) -> None:
    """Keep either side from being named for the `provisional` items. They are changed in place."""
    for item in items:
        if item.name in provisional:
            item.p = 1.0
            item.outcome = "depends on an open question"


def name_the_better(contests: Iterable[Contest], chance: float) -> None:
    """Set `better` and `outcome` on the items that pass Holm's procedure.

    Args:
        contests: One family of comparisons. Their items are changed in place.
        chance: The chance of naming either of two equal sides as better, anywhere in the family.
    """
    clearest_first = sorted(contests, key=lambda contest: contest.item.p)
    for rank, (item, first, second) in enumerate(clearest_first):
        n_remaining = len(clearest_first) - rank
        if item.p > chance / n_remaining:
            return
        item.better = first if item.difference > 0 else second
        if item.outcome == "no difference that matters":
            item.outcome = "slightly better"
        else:
            item.outcome = "better"
