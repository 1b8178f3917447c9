"""From a run's points to its errors, and from its errors to the study's figures."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from acceptance.analyses.measurements import SKELETAL_ANGLES, measure
from acceptance.scale.head_size import at_listed_head_size, sella_nasion_mm
from acceptance.scoring import metrics
from models.common.arrays import Array, Floats
from models.landmarks import LANDMARKS
from train.data.cases import Case, DataSet, patient_numbers, truth_of
from train.data.data_sets import DataSets
from train.data.rulers import true_over_listed
from train.runs.outcome import Errors, Outcome, Placed, Scored, Trained
from train.runs.spec import TrainingRun
from train.runs.splits import splits_for

_DECIMALS = 4


def errors_of(cases: Sequence[Case], placed: Placed, size_factors: Sequence[float]) -> Errors:
    """Measure a run's points against the ground truth.

    Args:
        cases: The films of one test set.
        placed: The run's points on those films.
        size_factors: Each film's true pixel size over its listed one.
    """
    traced_px, spacing_mm = truth_of(cases)
    traced_px[placed.left_out] = np.nan
    predicted_px = np.array(placed.predicted_px)
    mean_shape_px = np.array(placed.mean_shape_px)
    traced_values = _measured(traced_px, cases)
    predicted_values = _measured(predicted_px, cases)
    angle_errors = [abs(predicted_values[name] - traced_values[name]) for name in SKELETAL_ANGLES]
    return Errors(
        devices=[case.device for case in cases],
        patients=patient_numbers(cases),
        sella_nasion_mm=_rounded(sella_nasion_mm(traced_px, spacing_mm)),
        landmarks_mm=_rounded(metrics.radial_errors_mm(predicted_px, traced_px, spacing_mm)),
        mean_shape_mm=_rounded(metrics.radial_errors_mm(mean_shape_px, traced_px, spacing_mm)),
        angles_degrees=_rounded(np.stack(angle_errors, axis=1)),
        true_over_listed=[round(factor, _DECIMALS) for factor in size_factors],
    )


def _measured(points_px: Floats, cases: Sequence[Case]) -> Mapping[str, Floats]:
    by_film = zip(cases, points_px, strict=True)
    return measure(np.array([case.upright_mm(points) for case, points in by_film]))


def _rounded(values: Floats) -> list[Any]:
    return list(values.round(_DECIMALS).tolist())


def by_data_set(cases: Sequence[Case], data: DataSets) -> dict[DataSet, list[Case]]:
    """Group the cases of a test set, which come one data set after another."""
    groups = groupby(cases, key=lambda case: case.dataset)
    return {data.read(name): list(own_cases) for name, own_cases in groups}


def outcome_of(trained: Trained, run: TrainingRun, data: DataSets) -> Outcome:
    """Add to a run's points all that its tables need: its errors, its settings and its data."""
    tests = {}
    for name, cases in splits_for(run, data).tests.items():
        placed = trained.tests[name]
        size_factors = []
        for dataset, own_cases in by_data_set(cases, data).items():
            size_factors += true_over_listed(own_cases, dataset)
        tests[name] = Scored(**dict(placed), errors=errors_of(cases, placed, size_factors))
    facts: dict[str, Any] = dict(trained) | {"outcome_version": 2, "tests": tests}
    return Outcome(**facts, run=run.portable(), data=data.inventories)


@dataclass(frozen=True)
class Score:
    """One run's errors on one test set. Each array has a row for each film."""

    devices: Sequence[str]
    patients: Array
    errors_mm: Floats
    mean_shape_errors_mm: Floats
    usual_size_errors_mm: Floats
    true_errors_mm: Floats
    """The errors by each film's ruler. They are NaN for an outcome that has no such sizes."""
    angle_errors_degrees: Floats

    @classmethod
    def of(cls, errors: Errors, landmarks: Sequence[str] = LANDMARKS) -> "Score":
        """Turn stored errors into arrays, in which only `landmarks` are scored."""
        is_scored = np.isin(LANDMARKS, landmarks)
        errors_mm = np.where(is_scored, errors.landmarks_mm, np.nan)
        return cls(
            devices=errors.devices,
            patients=np.array(errors.patients),
            errors_mm=errors_mm,
            mean_shape_errors_mm=np.where(is_scored, errors.mean_shape_mm, np.nan),
            usual_size_errors_mm=at_listed_head_size(errors_mm, np.array(errors.sella_nasion_mm)),
            true_errors_mm=errors_mm * np.array(errors.true_over_listed)[:, None],
            angle_errors_degrees=np.array(errors.angles_degrees),
        )

    @property
    def n_films(self) -> int:
        """How many films are scored."""
        return int((~np.isnan(self.errors_mm)).any(axis=1).sum())

    @property
    def n_omitted(self) -> int:
        """How many of the traced points the model did not give."""
        return int(np.isinf(self.errors_mm).sum())

    def on_device(self, device: str) -> "Score":
        """Keep only the films of one device."""
        rows = [row for row, name in enumerate(self.devices) if name == device]
        return Score(
            [device] * len(rows),
            self.patients[rows],
            self.errors_mm[rows],
            self.mean_shape_errors_mm[rows],
            self.usual_size_errors_mm[rows],
            self.true_errors_mm[rows],
            self.angle_errors_degrees[rows],
        )

    @cached_property
    def figures(self) -> dict[str, float]:
        """The mean errors and the SDRs, by their column names in runs.csv."""
        figures = {
            "mre_mm": metrics.mre(self.errors_mm),
            "mean_shape_mre_mm": metrics.mre(self.mean_shape_errors_mm),
            "usual_size_mre_mm": metrics.mre(self.usual_size_errors_mm),
            "true_mre_mm": metrics.mre(self.true_errors_mm),
        }
        for name, errors in zip(SKELETAL_ANGLES, self.angle_errors_degrees.T, strict=True):
            figures[f"{name}_error_degrees"] = metrics.mre(errors)
        for radius_mm, percent in metrics.sdr_table(self.errors_mm).items():
            figures[f"sdr_{radius_mm}_percent"] = percent
        return figures
