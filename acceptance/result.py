"""The one result. The terminal, HTML, PDF, JSON and CSV are views of it and compute nothing.

None stands for a figure that could not be measured.
"""

import json
import math
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, ValidationError

from acceptance.criteria import Criteria
from acceptance.text import printable
from acceptance.tracings.sheets import read_bytes
from models.card import ModelCard, explain
from models.errors import InputError

SCHEMA_VERSION = 1

Verdict = Literal["pass", "fail", "inconclusive"]
Text = Annotated[str, BeforeValidator(printable)]
Number = Annotated[
    float | None, AfterValidator(lambda v: v if v is None or math.isfinite(v) else None)
]
Pair = tuple[float, float]


class Finding(BaseModel):
    code: str
    message: Text
    device: Text | None = None
    image: Text | None = None
    blocks_pass: bool = False


class Skipped(BaseModel):
    image: Text
    reason: Text
    device: Text | None = None
    counts_as_unscored: bool = False


class LandmarkSummary(BaseModel):
    name: str
    n_traced: int
    """Points on unscored images too."""
    n_scored: int
    n_patients: int
    mean_mm: Number
    ci_mm: Pair | None
    offset_mm: tuple[Number, Number]
    """Mean of predicted less traced: x towards the face, y downward."""
    offset_sd_mm: tuple[Number, Number]


class MeasurementSummary(BaseModel):
    name: str
    unit: str
    n_images: int
    n_patients: int
    bias: Number
    mean_absolute_error: Number
    mean_absolute_error_ci: Pair | None
    limits_of_agreement: Pair | None
    n_patients_changing_class: int


class Agreement(BaseModel):
    """How far the clinic's own tracers lie from each other."""

    n_images: int
    mean_mm: float
    median_mm: float
    within_2_mm_percent: float


class Summary(BaseModel):
    n_images: int
    n_patients: int
    n_unscored: int
    mre_mm: Number
    sd_mm: Number
    """Over all scored points."""
    mre_ci_mm: Pair | None
    sdr_percent: dict[str, Number]
    sdr_ci_percent: dict[str, Pair | None]
    sdr_curve_percent: dict[str, Number]
    gd_percent: Number
    gd_ci_percent: Pair | None
    radius_coverage_percent: Number
    """Share of traced points inside the model's own 90 % radius."""
    radius_coverage_ci_percent: Pair | None
    tracer_agreement: Agreement | None
    landmarks: list[LandmarkSummary]
    measurements: list[MeasurementSummary]


class Check(BaseModel):
    quantity: str
    unit: str
    value: Number
    interval: Pair | None
    limit: float
    at_least: bool = False
    status: Literal["met", "failed", "undecided"]
    more_images: int | None = None
    """About how many more would decide it."""


class Calibration(BaseModel):
    median_sella_nasion_mm: Number = None
    suspect: bool = False
    mre_at_usual_head_size_mm: Number = None
    scale: Literal["unverified", "verified", "wrong"] = "unverified"
    ruler_error_percent: Number = None
    spacing_sources: dict[str, int] = {}
    orientation_sources: dict[str, int] = {}


class PaperDevice(BaseModel):
    """A row of the paper's Table 4: vit, trained on the other six devices."""

    device: str
    in_domain_mm: float
    held_out_mm: float
    gd_percent: float


class Device(Summary):
    name: Text
    verdict: Verdict
    reasons: list[Text]
    next_steps: list[Text]
    checks: list[Check]
    calibration: Calibration
    paper: PaperDevice | None
    worst_images: list[Text]


class PaperFigure(BaseModel):
    architecture: str
    trained_on: str
    in_domain_mm: float
    cross_domain_mm: float


class InDomainReference(BaseModel):
    mre_mm: float
    source: Text


class ScoredImage(BaseModel):
    """Each list holds the 19 landmarks in order, in stored pixels."""

    image: Text
    device: Text
    spacing_xy_mm: Pair
    spacing_source: str
    faces_left: bool
    orientation_source: str
    mre_mm: Number
    traced_px: list[Pair | None]
    predicted_px: list[Pair | None]
    error_mm: list[Number]
    radius_px: list[Number] | None
    measurements: dict[str, tuple[Number, Number]]
    """Traced, then predicted."""
    patient: int
    """Numbers the patients of this run; it is no ID."""
    path: Path | None = Field(default=None, exclude=True)


class InputFile(BaseModel):
    name: Text
    sha256: str


class Record(BaseModel):
    date: datetime
    site: Text | None
    synthetic: bool
    subject: InputFile
    """The model, or the file of predictions."""
    subject_kind: Literal["model", "predictions"]
    card: ModelCard | None
    provider: str | None
    tracings: list[InputFile]
    criteria: Criteria
    flags: list[Text]
    """Those that changed how the inputs were read."""
    anonymized: bool
    ignore_window: bool
    seed: int
    versions: dict[str, str]


class DeviceChange(BaseModel):
    name: Text
    verdict_before: Verdict | None
    verdict_now: Verdict | None
    mre_before_mm: Number
    mre_now_mm: Number
    change_mm: Number
    n_paired_images: int
    paired_change_mm: Number
    paired_change_ci_mm: Pair | None


class Baseline(BaseModel):
    date: datetime
    notes: list[Text]
    devices: list[DeviceChange]


class Result(BaseModel):
    schema_version: Literal[1] = 1
    verdict: Verdict
    reasons: list[Text]
    overall: Summary
    devices: list[Device]
    findings: list[Finding]
    skipped: list[Skipped]
    in_domain: InDomainReference | None
    paper: list[PaperFigure]
    human_reference_mm: float
    baseline: Baseline | None = None
    record: Record
    images: list[ScoredImage]


class Difference(BaseModel):
    """`second` less `first`, on the points that both were scored on."""

    device: Text | None
    first: Text
    second: Text
    n_images: int
    difference_mm: Number
    ci_mm: Pair | None
    better: Text | None
    """Named only where the whole interval is on its side."""


class Comparison(BaseModel):
    schema_version: Literal[1] = 1
    verdict: Verdict
    """The worst of the results' verdicts."""
    results: dict[Text, Result]
    differences: list[Difference]


def read_result(path: Path) -> Result:
    remedy = "Give the result.json that an earlier run of ceph-accept wrote for one model."
    try:
        content = json.loads(read_bytes(path))
        if isinstance(content, dict) and content.get("schema_version", 0) > SCHEMA_VERSION:
            raise InputError(path, "was written by a later release", "Upgrade ceph-accept.")
        return Result.model_validate(content)
    except ValidationError as error:
        raise InputError(path, f"is not a result ({explain(error)})", remedy) from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(path, f"is not a result ({error})", remedy) from error
