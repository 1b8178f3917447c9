"""The clinic's job from end to end: read, pair, predict, score, audit and judge."""

import math
import platform
from collections.abc import Sequence
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import Any

from acceptance.assessment import Assessment
from acceptance.audits.calibration import Ruler, measure_rulers
from acceptance.audits.independence import leave_out_duplicates
from acceptance.audits.tracings import check_stated_units, place_tracings
from acceptance.cases import Clinic
from acceptance.criteria import Criteria, read_criteria
from acceptance.differences import between_products, since_baseline
from acceptance.images.pool import WORKERS
from acceptance.pairing import pair
from acceptance.predicting import Progress, Subject, read_exported_points, read_images
from acceptance.result import Comparison, InputFile, Record, Result, read_result
from acceptance.settings import Settings
from acceptance.tracings.reader import read_tracings
from acceptance.tracings.records import TracingFile
from acceptance.verdict import worst_of
from models.architectures import ARCHITECTURES
from models.card import library_versions, read_card
from models.errors import CephError, InputError
from models.files import sha256_of
from models.model import REFERENCE_PATH, Model, load_model

Paths = str | Path | Sequence[str | Path]
_LIBRARIES = (
    "numpy",
    "scipy",
    "pydicom",
    "imagecodecs",
    "pillow",
    "opencv-python-headless",
    "onnxruntime",
)


def evaluate(
    model: str | Path | None = None,
    images: str | Path | None = None,
    gt: Paths = (),
    *,
    predictions: str | Path | None = None,
    model_card: str | Path | None = None,
    in_domain_mre: float | None = None,
    progress: Progress | None = None,
    **settings: Any,
) -> Result:
    """Judge one model, or one file of predictions, on each device. Nothing is written.

    With neither `model` nor `predictions`, the bundled model is judged. `gt` is one tracing file
    or one for each tracer. `settings` are the fields of `Settings`. Raises `CephError`, with the
    file, the cause and the remedy, where it cannot run.
    """
    if model and predictions:
        raise CephError("evaluate() judges one model or one file of predictions; use compare().")
    comparison = compare(
        _listed(model),
        images,
        gt,
        predictions=_listed(predictions),
        model_cards=_listed(model_card),
        in_domain_mres=_listed(in_domain_mre),
        progress=progress,
        **settings,
    )
    (result,) = comparison.results.values()
    return result


def compare(
    models: Paths = (),
    images: str | Path | None = None,
    gt: Paths = (),
    *,
    predictions: Paths = (),
    model_cards: Paths = (),
    in_domain_mres: Sequence[float] = (),
    progress: Progress | None = None,
    **settings: Any,
) -> Comparison:
    """Judge several models and files of predictions on the same images, and pair them up.

    `model_cards` and `in_domain_mres` go with the models in order, and then the predictions.
    """
    options = Settings(**settings)
    criteria = options.criteria or Criteria()
    criteria = criteria if isinstance(criteria, Criteria) else read_criteria(Path(criteria))
    earlier = read_result(Path(options.baseline)) if options.baseline else None
    subjects = _subjects(
        _listed(models), _listed(predictions), _listed(model_cards), in_domain_mres, options
    )
    if not images and any(isinstance(subject.source, Model) for subject in subjects):
        raise CephError("A model needs images to run on. Give --images, or --predictions.")
    tracings = [Path(path) for path in _listed(gt)]
    exported = [s.source for s in subjects if not isinstance(s.source, Model)]
    clinic = load_clinic(tracings, Path(images) if images else None, options, exported)
    rulers = measure_rulers(_listed(options.ruler), clinic)
    for subject in subjects:
        if not isinstance(subject.source, Model):
            read_exported_points(subject, clinic, options)
    read_images(clinic, subjects, options, progress)
    leave_out_duplicates(clinic)

    results: dict[str, Result] = {}
    for number, subject in enumerate(subjects, 1):
        record = _record(
            subject, tracings, clinic, criteria, options, list(chain(*rulers.values()))
        )
        command = _finetune_command(subject, images, tracings, options)
        result = Assessment(clinic, subject, record, rulers, command).result()
        result.baseline = since_baseline(earlier, result) if earlier else None
        namesakes = sum(other.path.name == subject.path.name for other in subjects) > 1
        results[f"{record.subject.name} ({number})" if namesakes else record.subject.name] = result
    return Comparison(
        verdict=worst_of(result.verdict for result in results.values()),
        results=results,
        differences=between_products(results, options.seed),
    )


def load_clinic(
    gt: Sequence[Path],
    images: Path | None,
    settings: Settings,
    predictions: Sequence[TracingFile] = (),
) -> Clinic:
    """Tracings paired with headers, in pixels and audited. No image is decoded."""
    if not gt:
        raise CephError("There are no tracings to score against. Give --gt FILE.")
    if len({path.resolve() for path in gt}) < len(gt):
        raise InputError("--gt", "names one file twice", "Give it once for each tracer.")
    files = [read_tracings(path) for path in gt]
    for file in files:
        check_stated_units(file, settings.gt_frame, "gt")
    clinic = pair(files, images, settings, predictions)
    place_tracings(clinic, settings.gt_frame)
    return clinic


def _listed(given: Any) -> list[Any]:
    return (
        []
        if given is None
        else [given]
        if isinstance(given, str | Path | float | int)
        else list(given)
    )


def _subjects(
    models: list[Any],
    predictions: list[Any],
    cards: list[Any],
    in_domain: Sequence[float],
    settings: Settings,
) -> list[Subject]:
    models = models or ([] if predictions else ["reference"])
    total = len(models) + len(predictions)
    if len(cards) > total or len(in_domain) not in (0, 1, total):
        raise CephError(
            "Give --model-card and --in-domain-mre once for each model, in the same order."
        )
    if not all(0 < mm < math.inf for mm in in_domain):
        raise InputError("--in-domain-mre", "is not a positive number", "Give it in millimetres.")
    subjects = []
    for index, path in enumerate([*models, *predictions]):
        card = cards[index] if index < len(cards) and cards[index] != "-" else None
        figure = in_domain[index % len(in_domain)] if in_domain else None
        if index < len(models):
            model = load_model(path, card, settings.provider, callers=WORKERS)
            subjects.append(Subject(model, model.card, figure))
        else:
            file = read_tracings(Path(path), predictions=True)
            check_stated_units(file, settings.predictions_frame, "predictions")
            subjects.append(Subject(file, read_card(Path(card)) if card else None, figure))
    return subjects


def _record(
    subject: Subject,
    tracings: Sequence[Path],
    clinic: Clinic,
    criteria: Criteria,
    settings: Settings,
    rulers: Sequence[Ruler],
) -> Record:
    def described(path: Path) -> InputFile:
        name = path.name if path == REFERENCE_PATH else clinic.label(path.name, "file")
        return InputFile(name=name, sha256=sha256_of(path))

    card = subject.card
    if card:  # a report travels further than a model does
        unlisted = card.training.model_copy(update={"patient_digests": (), "patient_salt": ""})
        card = card.changed(training=unlisted)
    model = subject.source if isinstance(subject.source, Model) else None
    return Record(
        date=datetime.now().astimezone().replace(microsecond=0),
        site=settings.site,
        synthetic=settings.synthetic,
        subject=described(subject.path),
        subject_kind="model" if model else "predictions",
        card=card,
        provider=model.runtime.provider if model else None,
        tracings=[described(path) for path in tracings],
        criteria=criteria,
        flags=[
            *settings.reading_flags("gt", "predictions"),
            *(f"--ruler {r.description}" for r in rulers),
        ],
        anonymized=settings.anonymize,
        ignore_window=settings.ignore_window,
        seed=settings.seed,
        versions={**library_versions(*_LIBRARIES), "python": platform.python_version()},
    )


def _finetune_command(
    subject: Subject, images: str | Path | None, tracings: Sequence[Path], settings: Settings
) -> str | None:
    """None for what `ceph-finetune` cannot open: another maker's model, or bare points."""
    card = subject.card
    ours = card and card.architecture in ARCHITECTURES and "ceph-accept" in card.library_versions
    if not (ours and isinstance(subject.source, Model)):
        return None

    def shown(path: object, placeholder: str) -> str:
        return placeholder if settings.anonymize else f'"{path}"' if " " in str(path) else str(path)

    model = "" if subject.path == REFERENCE_PATH else f" --model {shown(subject.path, 'MODEL')}"
    gt = [f"--gt {shown(path, 'FILE')}" for path in tracings]
    flags = " ".join([f"--images {shown(images, 'DIR')}", *gt, *settings.reading_flags("gt")])
    return f"ceph-finetune{model} {flags} --out tuned.onnx"
