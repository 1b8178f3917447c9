"""From traced and predicted points to the figures of one device, or of all."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from acceptance import metrics
from acceptance.cases import Case
from acceptance.criteria import Criteria
from acceptance.intervals import mean_intervals, rate_interval
from acceptance.measurements import MEASUREMENTS, classify, facing_right_mm, measure
from acceptance.result import (
    Agreement,
    LandmarkSummary,
    MeasurementSummary,
    Pair,
    ScoredImage,
    Summary,
)
from models.arrays import Array, Floats
from models.landmarks import LANDMARKS
from models.model import Prediction

_CURVE_MM = [step / 4 for step in range(1, 33)]
_AGREEMENT_DEVIATIONS = 1.96


@dataclass(frozen=True)
class Scores:
    """Arrays with one row for each scored case."""

    cases: Sequence[Case]
    traced_px: Floats
    predicted_px: Floats
    radius_px: Floats
    spacing_xy_mm: Floats

    @classmethod
    def of(cls, cases: Sequence[Case], predictions: Mapping[Case, Prediction]) -> "Scores":
        def stacked(rows: Iterable[Floats], *shape: int) -> Floats:
            return np.array(list(rows), float).reshape(len(cases), *shape)

        radii = (predictions[case].radius_px for case in cases)
        return cls(
            cases,
            stacked((case.traced_px for case in cases), len(LANDMARKS), 2),
            stacked((predictions[case].points_px for case in cases), len(LANDMARKS), 2),
            stacked(
                (np.full(len(LANDMARKS), np.nan) if r is None else r for r in radii), len(LANDMARKS)
            ),
            stacked((case.spacing_xy_mm for case in cases), 2),
        )

    def rescaled(self, factors: Floats) -> "Scores":
        return replace(self, spacing_xy_mm=self.spacing_xy_mm * factors[:, None])

    @property
    def patients(self) -> Array:
        return np.array([case.patient for case in self.cases], int)

    @property
    def errors_mm(self) -> Floats:
        return metrics.radial_errors_mm(self.predicted_px, self.traced_px, self.spacing_xy_mm)

    def in_mm(self, points_px: Floats) -> Floats:
        faces_left = np.array([case.faces_left for case in self.cases], bool)
        return facing_right_mm(points_px, self.spacing_xy_mm, faces_left)

    def measurements(self) -> dict[str, tuple[Floats, Floats]]:
        traced, predicted = (
            measure(self.in_mm(self.traced_px)),
            measure(self.in_mm(self.predicted_px)),
        )
        return {name: (traced[name], predicted[name]) for name in MEASUREMENTS}


def summarise(
    scores: Scores,
    unscored: Sequence[Case],
    criteria: Criteria,
    in_domain_mm: float | None,
    seed: int,
) -> Summary:
    errors, patients, measured = scores.errors_mm, scores.patients, scores.measurements()
    absolute = [abs(predicted - traced) for traced, predicted in measured.values()]
    overall_ci, *intervals = mean_intervals([errors, *errors.T, *absolute], patients, seed)
    thresholds = sorted({*metrics.SDR_THRESHOLDS_MM, *map(float, criteria.sdr_percent)})
    mre = metrics.mre(errors)
    gd, gd_ci = None, None
    if in_domain_mm:
        gd = metrics.gd_percent(mre, in_domain_mm)
        if overall_ci:
            gd_ci = (
                metrics.gd_percent(overall_ci[0], in_domain_mm),
                metrics.gd_percent(overall_ci[1], in_domain_mm),
            )
    radius_mm = scores.radius_px * scores.spacing_xy_mm[:, :1]
    covered = np.where(np.isfinite(errors) & np.isfinite(radius_mm), errors <= radius_mm, np.nan)
    return Summary(
        n_images=len(errors),
        n_patients=len(set(patients.tolist())),
        n_unscored=len(unscored),
        mre_mm=mre,
        sd_mm=_deviation(errors),
        mre_ci_mm=overall_ci,
        sdr_percent={str(mm): metrics.sdr_percent(errors, mm) for mm in thresholds},
        sdr_ci_percent={
            str(mm): rate_interval(metrics.within(errors, mm), patients) for mm in thresholds
        },
        sdr_curve_percent={str(mm): metrics.sdr_percent(errors, mm) for mm in _CURVE_MM},
        gd_percent=gd,
        gd_ci_percent=gd_ci,
        radius_coverage_percent=100 * metrics.mre(covered),
        radius_coverage_ci_percent=rate_interval(covered, patients),
        tracer_agreement=tracer_agreement(
            (case.by_tracer_px, case.spacing_xy_mm) for case in scores.cases
        ),
        landmarks=_landmarks(scores, unscored, intervals[: len(LANDMARKS)]),
        measurements=[
            _measurement(name, *measured[name], patients, interval)
            for name, interval in zip(MEASUREMENTS, intervals[len(LANDMARKS) :], strict=True)
        ],
    )


def _patients_with(rows: Array, patients: Array) -> int:
    return len(set(patients[rows].tolist()))


def _deviation(values: Floats) -> float | None:
    values = values[np.isfinite(values)]
    return float(values.std(ddof=1)) if values.size > 1 else None


def _landmarks(
    scores: Scores, unscored: Sequence[Case], intervals: Sequence[Pair | None]
) -> list[LandmarkSummary]:
    errors, patients = scores.errors_mm, scores.patients
    offsets = scores.in_mm(scores.predicted_px - scores.traced_px)
    traced = (~np.isnan(errors)).sum(0) + sum(case.is_traced.astype(int) for case in unscored)
    summaries = []
    for index, (name, interval) in enumerate(zip(LANDMARKS, intervals, strict=True)):
        scored, (x, y) = np.isfinite(errors[:, index]), offsets[:, index].T
        summaries.append(
            LandmarkSummary(
                name=name,
                n_traced=int(traced[index]),
                n_scored=int(scored.sum()),
                n_patients=_patients_with(scored, patients),
                mean_mm=metrics.mre(errors[:, index]),
                ci_mm=interval,
                offset_mm=(metrics.mre(x), metrics.mre(y)),
                offset_sd_mm=(_deviation(x), _deviation(y)),
            )
        )
    return summaries


def _measurement(
    name: str, traced: Floats, predicted: Floats, patients: Array, interval: Pair | None
) -> MeasurementSummary:
    differences = predicted - traced
    both = np.isfinite(differences)
    changed = np.array(
        [classify(name, a) != classify(name, b) for a, b in zip(traced, predicted, strict=True)],
        bool,
    )
    bias, deviation = metrics.mre(differences), _deviation(differences)
    reach = _AGREEMENT_DEVIATIONS * (deviation or 0)
    return MeasurementSummary(
        name=name,
        unit=MEASUREMENTS[name].unit,
        n_images=int(both.sum()),
        n_patients=_patients_with(both, patients),
        bias=bias,
        mean_absolute_error=metrics.mre(abs(differences)),
        mean_absolute_error_ci=interval,
        limits_of_agreement=None if deviation is None else (bias - reach, bias + reach),
        n_patients_changing_class=_patients_with(both & changed, patients),
    )


def tracer_agreement(images: Iterable[tuple[Floats, Floats]]) -> Agreement | None:
    """Over every pair of tracers, from each image's points (tracer, landmark, 2) and pixel size."""
    by_image = [
        np.concatenate(
            [metrics.radial_errors_mm(a, b, spacing) for a, b in combinations(tracings, 2)]
        )
        for tracings, spacing in images
        if len(tracings) > 1
    ]
    distances = np.concatenate([np.empty(0), *by_image])
    distances = distances[np.isfinite(distances)]
    if not distances.size:
        return None
    return Agreement(
        n_images=len(by_image),
        mean_mm=metrics.mre(distances),
        median_mm=float(np.median(distances)),
        within_2_mm_percent=metrics.sdr_percent(distances, 2.0),
    )


def scored_images(scores: Scores) -> list[ScoredImage]:
    def pairs(points: Floats) -> list[Pair | None]:
        return [None if np.isnan(x) else (x, y) for x, y in points.round(4).tolist()]

    errors, measured = scores.errors_mm, scores.measurements()
    return [
        ScoredImage(
            image=case.label,
            device=str(case.device),
            spacing_xy_mm=case.spacing.xy_mm,
            spacing_source=case.spacing.source,
            faces_left=case.faces_left,
            orientation_source=case.orientation_source,
            mre_mm=metrics.mre(errors[row]),
            traced_px=pairs(scores.traced_px[row]),
            predicted_px=pairs(scores.predicted_px[row]),
            error_mm=errors[row].round(6).tolist(),
            radius_px=scores.radius_px[row].round(4).tolist()
            if np.isfinite(scores.radius_px[row]).any()
            else None,
            measurements={
                name: (a[row].round(4), b[row].round(4)) for name, (a, b) in measured.items()
            },
            patient=case.patient,
            path=case.header.path if case.header else None,
        )
        for row, case in enumerate(scores.cases)
        if case.spacing
    ]
