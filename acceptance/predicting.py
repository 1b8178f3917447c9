"""Getting each subject's points: from a model run on the images, or from a vendor's file."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from acceptance.audits.shape import examine
from acceptance.audits.tracings import frame_fault, in_pixels
from acceptance.cases import Case, Clinic
from acceptance.images.pool import DecoderPool, Made
from acceptance.images.worker import Decoded, Request
from acceptance.pairing import by_image
from acceptance.result import Finding
from acceptance.settings import Settings
from acceptance.text import count, some
from acceptance.tracings.frames import UnknownFrameError
from acceptance.tracings.records import Tracing, TracingFile
from models.card import InputSpec, ModelCard
from models.errors import InputError
from models.model import Model, Prediction

MAX_SATURATED_PERCENT = 30.0

Progress = Callable[[int, int], None]
"""Called with the images done and their total."""


@dataclass
class Subject:
    """What is being tested: a model, or a file of another program's points."""

    source: Model | TracingFile
    card: ModelCard | None = None
    in_domain_mre_mm: float | None = None
    predictions: dict[Case, Prediction] = field(default_factory=dict)
    unscored: dict[Case, str] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    @property
    def path(self) -> Path:
        return self.source.path


def read_exported_points(subject: Subject, clinic: Clinic, settings: Settings) -> None:
    assert isinstance(subject.source, TracingFile)
    exported = by_image(subject.source, clinic, subject.findings)
    if not any(case.key in exported for case in clinic.cases):
        raise InputError(
            subject.path,
            "names none of the traced images (it has"
            f" {some([clinic.label(key) for key in exported], 3)})",
            "Name the images as the tracings do.",
        )
    for case in clinic.cases:
        found = exported.pop(case.key, [])
        if len(found) > 1:
            raise InputError(
                subject.path,
                f"{found[0].where} and {found[1].where} give '{found[0].image}' two sets of"
                " predictions",
                "Put each program's points in a file of its own, and give --predictions for each.",
            )
        if not case.usable:
            continue
        if not found:
            subject.unscored[case] = "has no predictions. Export the program's points for it too."
            continue
        try:
            _check_y_axes(found[0], case, settings)
            points = in_pixels(found[0], settings.predictions_frame, case)
            subject.predictions[case] = Prediction(points, found[0].radii_px())
        except UnknownFrameError as error:
            subject.unscored[case] = f"has a prediction that {error}"
    if exported:
        message = f"{count(len(exported), 'image')} with predictions but no tracing, not scored."
        subject.findings.append(Finding(code="untraced_predictions", message=message))


def _check_y_axes(predicted: Tracing, case: Case, settings: Settings) -> None:
    axes = {(tracing.frame or settings.gt_frame).y_axis for tracing in case.tracings}
    if not case.size_wh and axes != {(predicted.frame or settings.predictions_frame).y_axis}:
        raise UnknownFrameError(
            "runs y the other way, on an image of unknown height. Add --images."
        )


def read_images(
    clinic: Clinic,
    subjects: Sequence[Subject],
    settings: Settings,
    progress: Progress | None = None,
) -> None:
    """Decode each traced image once, for its digest and for every model."""
    models = [
        (subject, subject.source) for subject in subjects if isinstance(subject.source, Model)
    ]
    specs = tuple(model.card.input for _, model in models)

    def predict(decoded: Decoded) -> list[Prediction]:
        return [m.predict(image) for (_, m), image in zip(models, decoded.prepared, strict=True)]

    for case, predictions in decode_cases(clinic, specs, settings, predict, progress).items():
        for (subject, _), prediction in zip(models, predictions, strict=True):
            subject.predictions[case] = prediction


def decode_cases(
    clinic: Clinic,
    specs: tuple[InputSpec, ...],
    settings: Settings,
    use: Callable[[Decoded], Made],
    progress: Progress | None = None,
) -> dict[Case, Made]:
    """What `use` makes of each usable case's image. One that cannot be decoded becomes unscored."""
    requests = {
        case: Request(
            case.header.path, specs, case.spacing.aspect, case.faces_left, settings.ignore_window
        )
        for case in clinic.cases
        if case.usable and case.header and case.spacing
    }
    saturated: Counter[str | None] = Counter()
    made = {}

    def work(request: Request) -> tuple[Decoded, Made] | InputError:
        decoded = pool.decode(request)
        return decoded if isinstance(decoded, InputError) else (decoded, use(decoded))

    with DecoderPool() as pool:
        outcomes = zip(requests, pool.map(work, requests.values()), strict=True)
        for done, (case, outcome) in enumerate(outcomes, 1):
            if isinstance(outcome, InputError):
                case.unscored = outcome.reason
            else:
                decoded, made[case] = outcome
                case.digest = decoded.digest
                saturated[case.device] += decoded.saturated_percent > MAX_SATURATED_PERCENT
            if progress:
                progress(done, len(requests))
    for device, number in (+saturated).items():
        message = (
            f"On {count(number, 'image')}, the window in the tags turns over"
            f" {MAX_SATURATED_PERCENT:g} % of the pixels plain black or white. Add --ignore-window"
            " to use their whole range."
        )
        clinic.findings.append(Finding(code="window_saturated", message=message, device=device))
    return made


def audit_predictions(subject: Subject) -> list[Finding]:
    """Points that are mostly in another frame would fail for a reason that is not the model's."""
    faults: Counter[str] = Counter()
    findings = []
    for case, prediction in subject.predictions.items():
        shape = examine(prediction.points_px * case.spacing_xy_mm)
        if fault := frame_fault(prediction.points_px, shape, case, "predictions"):
            faults[fault[1]] += 1
        if prediction.doubt is not None and prediction.doubt > 1:
            message = (
                "The model does not take this for a lateral cephalogram. It is scored all the same."
            )
            findings.append(
                Finding(
                    code="not_recognised", message=message, device=case.device, image=case.label
                )
            )
    for fault_message, number in faults.items():
        if number > len(subject.predictions) / 2:
            if isinstance(subject.source, Model):
                fault_message = (
                    f"{fault_message.split('. ')[0]}. Check `output` in the model's card."
                )
            message = f"On {count(number, 'image')}, the prediction {fault_message}"
            findings.append(Finding(code="predictions_frame_suspect", message=message))
    omitted = sum(
        int((np.isnan(p.points_px[:, 0]) & c.is_traced).sum())
        for c, p in subject.predictions.items()
    )
    if omitted:
        message = (
            f"{count(omitted, 'traced point')} with no prediction: a miss in SDR, and absent from"
            " MRE."
        )
        findings.append(Finding(code="points_omitted", message=message))
    return findings
