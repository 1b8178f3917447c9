"""What a second opinion found, and what a device's figures would be if it is right."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel

from acceptance.findings import Finding
from acceptance.messages import FilmLabel, Sentence
from acceptance.products.base import Given
from acceptance.scoring.summary import BesideTracers, LandmarkSummary, MeasurementSummary, Summary
from models.common.values import Number, Pair, Text
from models.landmarks import LANDMARKS

SAME_MODEL_MM = 0.15
"""A product whose median distance from the bundled model is below this is that model."""
DISPUTED_MM = 8.0
"""A point is disputed if the product and the bundled model are further apart than this."""


class Dispute(BaseModel):
    """One point on which the product and the bundled model are far apart."""

    image: FilmLabel
    landmark: Text
    distance_mm: float
    """Between the product's point and the bundled model's, less their systematic offset."""
    traced_mm: Number = None
    """Between the product's point and a blind tracing, which confirms the product's error."""


class SecondOpinion(BaseModel):
    """What the bundled model makes of the product's points on the films that nobody traced."""

    n_images: int = 0
    disputed: list[Dispute] = []
    available: bool = True
    note: Sentence | None = None
    """Why there is none, or why some films were not screened."""
    doubtful: list[FilmLabel] = []
    """The films that the product is unsure of, where it is or comes from the bundled model."""
    median_sella_nasion_mm: Number = None
    """By the bundled model's points."""
    distance_mm: Number = None
    """On a device with no tracing, the product's mean distance from the bundled model's points."""

    @property
    def open(self) -> list[Dispute]:
        """The disputes that no tracing has settled."""
        return [dispute for dispute in self.disputed if dispute.traced_mm is None]

    @property
    def confirmed(self) -> list[Dispute]:
        """The disputes in which a tracing shows the product to be wrong."""
        return [dispute for dispute in self.disputed if dispute.traced_mm is not None]


@dataclass(frozen=True)
class Screening:
    """A second opinion, with what is needed to add its disputes to a device's figures."""

    opinion: SecondOpinion
    measurement_errors: Mapping[str, float] = field(default_factory=dict)
    """The sum, over the films, of how far the disputed points move each measurement."""
    run_on: Mapping[str, Given] = field(default_factory=dict)
    """By key, what a model gave on the untraced films."""
    findings: Sequence[Finding] = ()
    """About the tracings of disputed films."""

    def added_to(self, summary: Summary) -> Summary | None:
        """Return the figures as they would be if each dispute were an error of the product's.

        Each mean and its interval rise by the disputed distance, spread over the screened films.

        Args:
            summary: The figures of the traced films.

        Returns:
            The changed figures, or None if no scored landmark is disputed.
        """
        n_films = self.opinion.n_images
        scored = {landmark.name for landmark in summary.landmarks if landmark.n_scored}
        disputes = [dispute for dispute in self.opinion.disputed if dispute.landmark in scored]
        if not disputes:
            return None

        landmarks = [_with_disputes(landmark, disputes, n_films) for landmark in summary.landmarks]
        measurements = [
            _with_error(measurement, self.measurement_errors.get(measurement.name, 0) / n_films)
            for measurement in summary.measurements
        ]
        core_mm = [dispute.distance_mm for dispute in disputes if dispute.landmark in LANDMARKS]
        n_points = n_films * max(summary.n_landmarks, 1)
        added_mm = sum(core_mm) / n_points
        disputed_films: dict[str, set[str]] = {}
        for dispute in disputes:
            disputed_films.setdefault(dispute.landmark, set()).add(str(dispute.image))
        changes = {
            "disputed_films": disputed_films,
            "n_screened": n_films,
            "mre_mm": _raised(summary.mre_mm, added_mm),
            "mre_ci_mm": _raised_interval(summary.mre_ci_mm, added_mm),
            "sdr_percent": _lowered_sdr(summary.sdr_percent, core_mm, n_points),
            "landmarks": landmarks,
            "measurements": measurements,
        }
        return summary.model_copy(update=changes)


def _with_disputes(
    landmark: LandmarkSummary, disputes: Sequence[Dispute], n_films: int
) -> LandmarkSummary:
    distances_mm = [one.distance_mm for one in disputes if one.landmark == landmark.name]
    added_mm = sum(distances_mm) / n_films
    changes: dict[str, object] = {
        "mean_mm": _raised(landmark.mean_mm, added_mm),
        "ci_mm": _raised_interval(landmark.ci_mm, added_mm),
        "tracers": _raised_difference(landmark.tracers, added_mm),
    }
    n_disputes = len(distances_mm)
    if n_disputes and landmark.n_gross_patients + n_disputes > 1:
        # The two shares are added over a common denominator, up to every patient.
        denominator = landmark.n_patients * n_films
        n_gross = landmark.n_gross_patients * n_films + n_disputes * landmark.n_patients
        changes["n_gross_patients"] = min(n_gross, denominator)
        changes["n_patients"] = denominator
    return landmark.model_copy(update=changes)


def _with_error(measurement: MeasurementSummary, added: float) -> MeasurementSummary:
    changes = {
        "mean_absolute_error": _raised(measurement.mean_absolute_error, added),
        "mean_absolute_error_ci": _raised_interval(measurement.mean_absolute_error_ci, added),
        "tracers": _raised_difference(measurement.tracers, added),
    }
    return measurement.model_copy(update=changes)


def _lowered_sdr(
    sdr_percent: Mapping[str, float | None], distances_mm: Sequence[float], n_points: int
) -> dict[str, float | None]:
    """Count each disputed point as a miss, at every threshold that it is beyond."""
    lowered = dict(sdr_percent)
    for threshold_mm, percent in sdr_percent.items():
        if percent:
            n_misses = sum(distance_mm > float(threshold_mm) for distance_mm in distances_mm)
            lowered[threshold_mm] = percent - 100 * n_misses / n_points
    return lowered


def _raised(mean: float | None, by: float) -> float | None:
    return None if mean is None else mean + by


def _raised_interval(interval: Pair | None, by: float) -> Pair | None:
    if interval is None:
        return None
    low, high = interval
    return low + by, high + by


def _raised_difference(tracers: BesideTracers | None, by: float) -> BesideTracers | None:
    if tracers is None:
        return None
    return tracers.model_copy(update={"difference_ci": _raised_interval(tracers.difference_ci, by)})
