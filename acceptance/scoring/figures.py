"""From traced and predicted points to the figures of one device, or of all."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import CLASS_1_ANB, MEASUREMENTS, classify
from acceptance.scoring import metrics
from acceptance.scoring.agreement import limits_of_agreement
from acceptance.scoring.intervals import (
    TAIL,
    count_interval,
    mean_intervals,
    patient_means,
    rate_interval,
)
from acceptance.scoring.references import InDomainReference
from acceptance.scoring.scores import Scores
from acceptance.scoring.skeletal_class import skeletal_class_of
from acceptance.scoring.summary import (
    BesideTracers,
    GrossErrors,
    LandmarkSummary,
    MeasurementSummary,
    Summary,
)
from acceptance.scoring.tracers import beside_tracers, gross_errors, tracer_agreement
from models.common.arrays import Array, Floats, finite_mean
from models.common.values import Pair
from models.landmarks import LANDMARKS

GROSS_IN_LIMITS = 3
"""A measurement's error is gross beyond this many times its limit."""
_CHANGE_IN_DEVIATIONS = 1.96 * 2**0.5
"""Each of two films has the scatter, and an offset that they share cancels."""
_CURVE_MM = [quarters / 4 for quarters in range(1, 33)]
"""The thresholds of the SDR curve: 0.25 to 8 mm."""


class _Item(NamedTuple):
    """Those figures of one landmark or measurement that are worked out for all of them at once."""

    interval: Pair | None
    """Of its mean error."""
    is_gross: Array
    """For each film."""
    tracers: BesideTracers | None


def summarise(
    scores: Scores,
    lost: Array,
    thresholds_mm: Iterable[float],
    in_domain: InDomainReference | None,
    seed: int,
    gross_mm: float,
    tail: float = TAIL,
    limits: Mapping[str, float] | None = None,
    class_1_anb: Pair = CLASS_1_ANB,
) -> Summary:
    """Work out every figure of some films.

    Args:
        scores: The scores of the scored films.
        lost: (film, landmark): the traced points of the unscored films.
        thresholds_mm: The distances to give an SDR for, beside the usual four.
        in_domain: The MRE that GD is taken against, if there is one.
        seed: Decides the resamples.
        gross_mm: A point's error is gross beyond this.
        tail: The chance left beyond each end of an interval.
        limits: The limit of each measurement whose limit is not its own default.
        class_1_anb: The lowest and the highest ANB of skeletal Class I.
    """
    patients = scores.patients
    errors_mm = scores.core_errors_mm
    mre_mm = metrics.mre(errors_mm)
    n_core_landmarks = int((~np.isnan(errors_mm)).any(0).sum())
    thresholds_mm = sorted({*metrics.SDR_THRESHOLDS_MM, *thresholds_mm})

    mre_interval, intervals = _intervals_of_means(scores, seed, tail)
    gross = gross_errors(scores, _gross_thresholds(scores, gross_mm, limits or {}))
    tracers = beside_tracers(scores, seed, tail)
    items = [_Item(*parts) for parts in zip(intervals, gross.is_gross.T, tracers, strict=True)]
    landmark_items = items[: len(scores.landmarks)]
    measurement_items = items[len(scores.landmarks) :]

    gd_percent = None
    gd_interval = None
    if in_domain and n_core_landmarks == len(LANDMARKS):
        gd_percent = metrics.gd_percent(mre_mm, in_domain.mre_mm)
        gd_interval = _gd_interval(mre_interval, in_domain)

    return Summary(
        n_images=len(patients),
        n_patients=_count_distinct(patients),
        n_unscored=len(lost),
        n_landmarks=n_core_landmarks,
        partial=0 < n_core_landmarks < len(LANDMARKS),
        measurements_only=not scores.has_points,
        mre_mm=mre_mm,
        sd_mm=_deviation(errors_mm),
        sd_between_patients_mm=_deviation(patient_means(errors_mm, patients)),
        mre_ci_mm=mre_interval,
        sdr_percent={str(mm): metrics.sdr_percent(errors_mm, mm) for mm in thresholds_mm},
        sdr_ci_percent={
            str(mm): rate_interval(metrics.within(errors_mm, mm), patients, tail)
            for mm in thresholds_mm
        },
        sdr_curve_percent={str(mm): metrics.sdr_percent(errors_mm, mm) for mm in _CURVE_MM},
        gd_percent=gd_percent,
        gd_ci_percent=gd_interval,
        gd_is_approximate=bool(in_domain and in_domain.approximate),
        radius_coverage_percent=100 * finite_mean(scores.within_radius),
        radius_coverage_ci_percent=rate_interval(scores.within_radius, patients),
        tracer_agreement=tracer_agreement(scores),
        gross_errors=_gross_points(scores, gross.is_gross, gross_mm) if n_core_landmarks else None,
        gross_patients=_patients_by_item(scores, gross.is_unexplained),
        landmarks=_landmarks(scores, lost, landmark_items),
        measurements=[
            _measurement(scores, measure, item)
            for measure, item in zip(scores.measures, measurement_items, strict=True)
        ],
        skeletal_class=skeletal_class_of(scores, class_1_anb),
    )


def _intervals_of_means(
    scores: Scores, seed: int, tail: float
) -> tuple[Pair | None, list[Pair | None]]:
    """The interval of the MRE; and that of each landmark's error, then of each measurement's."""

    def intervals_of(groups: list[Floats]) -> list[Pair | None]:
        return mean_intervals(groups, scores.patients, seed, tail=tail)

    n_core = len(LANDMARKS)
    n_standard = len(MEASUREMENTS)
    by_landmark = list(scores.errors_mm.T)
    by_measurement: list[Floats] = [
        abs(both.predicted - both.traced) for both in scores.measurements.values()
    ]

    of_mre, *of_standard_items = intervals_of(
        [scores.core_errors_mm, *by_landmark[:n_core], *by_measurement[:n_standard]]
    )
    # The others are resampled apart, so that a further landmark or analysis cannot move those.
    of_landmarks = of_standard_items[:n_core] + intervals_of(by_landmark[n_core:])
    of_measurements = of_standard_items[n_core:] + intervals_of(by_measurement[n_standard:])
    return of_mre, of_landmarks + of_measurements


def _gd_interval(mre_interval: Pair | None, in_domain: InDomainReference) -> Pair | None:
    if mre_interval is None:
        return None
    low_mm, high_mm = mre_interval
    in_domain_mm = in_domain.mre_mm
    return metrics.gd_percent(low_mm, in_domain_mm), metrics.gd_percent(high_mm, in_domain_mm)


def _gross_thresholds(scores: Scores, gross_mm: float, limits: Mapping[str, float]) -> Floats:
    """For each landmark and then each measurement, the error beyond which one is gross."""
    of_landmarks = [gross_mm] * len(scores.landmarks)
    of_measurements = [
        GROSS_IN_LIMITS * limits.get(measure.name, measure.limit) for measure in scores.measures
    ]
    return np.array(of_landmarks + of_measurements)


def _gross_points(scores: Scores, is_gross: Array, gross_mm: float) -> GrossErrors:
    """Count the patients with a gross error at any landmark. `is_gross` is (film, item)."""
    has_gross_point = is_gross[:, : len(scores.landmarks)].any(1)
    n_gross = _count_distinct(scores.patients[has_gross_point])
    _, most_percent = count_interval(n_gross, _count_distinct(scores.patients))
    return GrossErrors(mm=gross_mm, n_patients=n_gross, most_percent=most_percent)


def _patients_by_item(scores: Scores, is_marked: Array) -> dict[tuple[str, str], set[int]]:
    """By each item's kind and name, the patients with a film that is marked in (film, item)."""
    keys = [("landmark", name) for name in scores.landmarks]
    keys += [("measurement", name) for name in scores.measurements]
    return {
        key: set(scores.patients[of_item].tolist())
        for key, of_item in zip(keys, is_marked.T, strict=True)
    }


def _count_distinct(patients: Array) -> int:
    return len(set(patients.tolist()))


def _deviation(values: Floats) -> float | None:
    """The sample's standard deviation, of the finite values."""
    known = values[np.isfinite(values)]
    return float(known.std(ddof=1)) if known.size > 1 else None


def _correlation(x: Floats, y: Floats) -> float | None:
    if len(x) < 3 or not x.std() * y.std() > 0:
        return None
    return float(np.corrcoef(x, y)[0, 1])


def _landmarks(scores: Scores, lost: Array, items: list[_Item]) -> list[LandmarkSummary]:
    offsets_mm = scores.in_mm(scores.predicted_px - scores.traced_px)
    summaries = []
    for column, (name, item) in enumerate(zip(scores.landmarks, items, strict=True)):
        errors_mm = scores.errors_mm[:, column]
        is_scored = np.isfinite(errors_mm)
        is_offered = bool(scores.offered[column])
        n_traced = int((~np.isnan(errors_mm)).sum())
        if is_offered:
            n_traced += int(lost[:, column].sum())
        x_mm, y_mm = offsets_mm[:, column].T
        summary = LandmarkSummary(
            name=name,
            offered=is_offered,
            n_traced=n_traced,
            n_scored=int(is_scored.sum()),
            n_patients=_count_distinct(scores.patients[is_scored]),
            mean_mm=metrics.mre(errors_mm),
            ci_mm=item.interval,
            offset_mm=(finite_mean(x_mm), finite_mean(y_mm)),
            offset_sd_mm=(_deviation(x_mm), _deviation(y_mm)),
            offset_correlation=_correlation(x_mm[is_scored], y_mm[is_scored]),
            n_gross_patients=_count_distinct(scores.patients[item.is_gross]),
            tracers=item.tracers,
        )
        summaries.append(summary)
    return summaries


def _measurement(scores: Scores, measure: Measure, item: _Item) -> MeasurementSummary:
    traced, predicted = scores.measurements[measure.name]
    differences = predicted - traced
    has_both = np.isfinite(differences)
    bias = finite_mean(differences)
    deviation = _deviation(differences)

    n_changing_class = None
    n_tracers_differ = None
    if measure.name in MEASUREMENTS:  # Only these have classes.
        changes_class = _isbi_classes_differ(measure.name, np.stack([traced, predicted]))
        n_changing_class = _count_distinct(scores.patients[has_both & changes_class])
        if item.tracers:
            tracers_differ = _isbi_classes_differ(measure.name, scores.by_tracer(measure))
            n_tracers_differ = _count_distinct(scores.patients[has_both & tracers_differ])

    return MeasurementSummary(
        name=measure.name,
        unit=measure.unit,
        n_images=int(has_both.sum()),
        n_patients=_count_distinct(scores.patients[has_both]),
        bias=bias,
        mean_absolute_error=finite_mean(abs(differences)),
        mean_absolute_error_ci=item.interval,
        limits_of_agreement=None if deviation is None else limits_of_agreement(bias, deviation),
        smallest_change=None if deviation is None else _CHANGE_IN_DEVIATIONS * deviation,
        n_patients_changing_class=n_changing_class,
        n_patients_tracers_differ=n_tracers_differ,
        n_gross_patients=_count_distinct(scores.patients[item.is_gross]),
        n_traced=int(np.isfinite(traced).sum()),
        offered=scores.offers(measure),
        landmarks=list(measure.formula.landmarks),
        default_limit=measure.limit,
        approximate=measure.approximate,
        tracers=item.tracers,
    )


def _isbi_classes_differ(measurement: str, values: Floats) -> Array:
    """For each film, whether its known values among (source, film) fall in several classes."""
    differ = []
    for of_film in values.T:
        classes = {classify(measurement, value) for value in of_film} - {None}
        differ.append(len(classes) > 1)
    return np.array(differ, bool)
