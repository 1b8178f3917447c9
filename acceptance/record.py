"""The parts of a result that record what was tested, how, and on which films."""

import platform
from calendar import monthrange
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np

from acceptance.analyses.measurements import facing_right_mm
from acceptance.answers import ANSWERS_FOR_A_DEVICE
from acceptance.catalog.assembly import coded_name
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film
from acceptance.catalog.mentions import telling_word
from acceptance.catalog.patients import is_anonymous
from acceptance.catalog.scale_doubts import about_the_device
from acceptance.inputs import Inputs
from acceptance.products.base import Correction, Identity
from acceptance.result import (
    HIDDEN_PATH,
    DeviceResult,
    InputFile,
    Reading,
    Record,
    Result,
    ScoredFilm,
    ScoredPoint,
    Skipped,
)
from acceptance.scoring.metrics import mre
from acceptance.scoring.scores import Scores
from acceptance.spec import FurtherLook, ProductSpec, RunSpec
from acceptance.spec_file import with_full_paths
from acceptance.tables.frames import Frame, Side
from acceptance.verdict.audits.sample import Sample
from models.architectures import ARCHITECTURES
from models.card import ModelCard, library_versions
from models.common.arrays import Floats
from models.common.files import sha256_of
from models.common.messages import SEE_THE_SPEC, Message, Private, Setting, as_message, join, public
from models.common.shell import shell_line
from models.common.text import joined
from models.common.values import Pair
from models.landmarks import LANDMARKS, known_name, spoken_name
from models.model import REFERENCE_PATH

_LIBRARIES = ("numpy", "scipy", "pydicom", "imagecodecs", "pillow", "onnxruntime")
_DECIMALS = 4


def record_of(
    inputs: Inputs,
    catalog: Catalog,
    product: Identity,
    own: ProductSpec,
    correction: Correction | None,
) -> Record:
    """The product, files, criteria, settings and library versions of this test."""
    spec = inputs.spec

    subject = (
        product.path.name if product.path == REFERENCE_PATH else catalog.file_label(product.path)
    )
    if product.function and not spec.anonymize:
        subject = f"{subject}:{product.function}"
    tracings = [
        InputFile(name=catalog.file_label(file.path), sha256=sha256_of(file.path))
        for file in catalog.files
    ]
    card = product.card
    if correction:
        if correction.is_used:
            card = correction.card
        correction = correction.model_copy(update={"card": _for_the_record(correction.card)})
    rulers = [replace(ruler, image=film.label).as_setting() for ruler, film in catalog.rulers]
    products_settings = [Message.from_parts([setting]) for setting in product.flags]
    now = datetime.now().astimezone().replace(microsecond=0)
    return Record(
        date=now,
        retest_by=_months_after(now.date(), inputs.criteria.retest_months),
        product=product.name,
        analyses=[analysis.name for analysis in inputs.analyses],
        site=spec.site,
        synthetic=spec.synthetic,
        notes=[*(_note(text, catalog) for text in spec.note), *inputs.remarks, *_renamed(product)],
        subject=InputFile(name=subject, sha256=product.sha256),
        function=product.function,
        correction=correction,
        subject_kind=product.kind,
        card=_for_the_record(card) if card else None,
        provider=product.provider,
        tracings=tracings,
        criteria=inputs.criteria,
        flags=[*_settings_for_reading(spec), *products_settings, *rulers],
        answers=_answers(spec, own),
        reading=_reading(spec, own),
        anonymized=spec.anonymize,
        ignore_window=spec.ignore_window,
        scale=spec.scale,
        seed=spec.seed,
        versions={**library_versions(*_LIBRARIES), "python": platform.python_version()},
    )


def _renamed(product: Identity) -> list[Message]:
    """The result holds only if the product's own screen names these points as they were read."""
    readings = [
        f"its {spoken_name(known_name(name) or '')} as {spoken_name(landmark)}"
        for name, landmark in product.renamed.items()
    ]
    if not readings:
        return []
    return [Message("The product's file was read with {names}.", names=public(joined(readings)))]


def _months_after(day: date, months: int) -> date:
    """The same day of a later month, or the last day of that month if it is too short."""
    year, months_into_it = divmod(day.year * 12 + day.month - 1 + months, 12)
    month = months_into_it + 1
    _, days_in_the_month = monthrange(year, month)
    return date(year, month, min(day.day, days_in_the_month))


def _note(text: str, catalog: Catalog) -> Message:
    """A user's remark is meant for the report. But one that names a film stays in the clinic."""
    return as_message(text) if _names_a_film(text, catalog) else public(text)


def _names_a_film(text: str, catalog: Catalog) -> bool:
    films = (*catalog.films, *catalog.untraced, *catalog.passed_over, *catalog.left_out)
    paths = {name for film in films for name in (film.key, film.label)}
    patient_ids = {one for film in films for one in film.patient_ids if not is_anonymous(one)}
    headers = [film.header for film in films if film.header]
    return telling_word(text, paths | patient_ids, headers) is not None


def _for_the_record(card: ModelCard) -> ModelCard:
    """The card without the patients' digests, and without the thousands of numbers of its teams."""
    training = card.training.model_copy(update={"patient_digests": (), "patient_salt": ""})
    card = card.changed(training=training)
    if card.confidence and card.confidence.teams:
        teams = card.confidence.teams.model_copy(update={"error_pattern": {}})
        card = card.changed(confidence=card.confidence.model_copy(update={"teams": teams}))
    return card


def _reading(spec: RunSpec, product: ProductSpec) -> Reading:
    frame = product.predictions_frame
    names = None
    if product.landmark_names:
        names = HIDDEN_PATH if spec.anonymize else str(product.landmark_names)
    return Reading(
        spacing=spec.spacing_xy_mm,
        group_by=spec.device_keywords,
        any_view=spec.any_view,
        encoding=spec.codec,
        landmark_names=names,
        predictions_frame=frame if isinstance(frame, Frame) else Frame(),
        **_answers_about_devices(spec),
    )


def _answers_about_devices(spec: RunSpec) -> dict[str, list[str]]:
    """By setting, the answers that also hold for a device's other films, and for other products."""
    return {
        "ruler_pitch": list(spec.ruler_pitch),
        "pixel_aspect": list(spec.pixel_aspect),
        "confirm": about_the_device(spec.confirm),
    }


def _answers(spec: RunSpec, product: ProductSpec) -> list[Message]:
    """Each answer as it was given. A name from the product's file stays in the clinic."""
    answers = [
        Message("{setting}", setting=Setting(name, text))
        for name in ANSWERS_FOR_A_DEVICE
        for text in getattr(spec, name)
    ]
    from_the_file = [("meaning", text) for text in spec.meaning]
    if product.value_column:
        from_the_file.append(("value_column", product.value_column))
    for name, text in from_the_file:
        shown = "..." if spec.anonymize else text
        answers.append(join(" ", [Setting(name), Private(shown, instead=SEE_THE_SPEC)]))
    return answers


def _settings_for_reading(spec: RunSpec) -> list[Message]:
    """The settings that changed how the films and the tracings were read, for a person to see."""
    settings: list[Setting | Message] = []
    if spec.spacing_xy_mm:
        sizes = dict.fromkeys(spec.spacing_xy_mm)
        settings.append(Setting("spacing", " ".join(map(str, sizes))))
    if spec.device_keywords:
        settings.append(Setting("group_by", " ".join(spec.device_keywords)))
    if spec.codec:
        settings.append(Setting("encoding", spec.codec))
    if spec.landmark_names:
        path = Private(HIDDEN_PATH if spec.anonymize else shell_line([str(spec.landmark_names)]))
        settings.append(join(" ", [Setting("landmark_names"), path]))
    settings += Side.GT.settings(spec.gt_frame)
    if spec.ignore_window:
        settings.append(Setting("ignore_window"))
    if spec.any_view:
        settings.append(Setting("any_view"))
    return [Message("{setting}", setting=setting) for setting in settings]


def spec_to_save(spec: RunSpec, catalog: Catalog) -> RunSpec:
    """The run as its test.toml is to hold it. If it is anonymised, that is with no film's name."""
    spec = with_full_paths(spec)  # A program may change its working folder before it writes them.
    if not spec.anonymize:
        return spec
    rulers = [replace(ruler, image=coded_name(film.key)) for ruler, film in catalog.rulers]
    notes = [text for text in spec.note if not _names_a_film(text, catalog)]
    return replace(spec, ruler=tuple(rulers), note=tuple(notes))


def with_further_looks(spec: RunSpec, results: Iterable[Result]) -> RunSpec:
    """Save the sample size that each undecided device asks for, unless it has one already.

    Too few patients for any decision are no look, and planned analyses need no further one.
    """
    looks: dict[str, FurtherLook] = {}
    for result in results:
        criteria = result.record.criteria
        for device in result.devices:
            was_a_look = device.n_patients >= criteria.min_patients and not criteria.looks
            if not was_a_look or not device.more_patients or spec.further_look_of(device.name):
                continue
            total = device.n_patients + device.more_patients
            if device.name not in looks or total > looks[device.name].patients:
                look = FurtherLook(unit=device.name, after=device.n_patients, patients=total)
                looks[device.name] = look
    return replace(spec, further_looks=(*spec.further_looks, *looks.values()))


def finetune_command(spec: RunSpec, product: Identity) -> Message | None:
    """The command that would fine-tune the product, if it is one of our own models."""
    card = product.card
    if product.kind != "model" or product.function or card is None:
        return None
    if card.architecture not in ARCHITECTURES or "ceph-accept" not in card.library_versions:
        return None

    def with_path(name: str, path: Path | None, placeholder: str) -> str:
        return shell_line([str(Setting(name)), placeholder if spec.anonymize else str(path)])

    words = []
    if product.path != REFERENCE_PATH:
        words.append(with_path("model", product.path, "MODEL"))
    words.append(with_path("images", spec.images, "DIR"))
    words += [with_path("gt", path, "FILE") for path in spec.gt or spec.gt_measurements]
    words += _settings_for_reading(spec)
    for name, texts in _answers_about_devices(spec).items():
        words += [shell_line([str(Setting(name)), text]) for text in texts]
    if not spec.reads_rulers:
        words.append(str(Setting("scale", "tags")))
    words.append(str(Setting("out", "tuned.onnx")))
    return Message("ceph-finetune {arguments}", arguments=Private(" ".join(words)))


def scored_films(catalog: Catalog, films: Sequence[Film], scores: Scores) -> list[ScoredFilm]:
    """Each scored film's points, errors and measurements, as the result holds them."""
    tracers = list(dict.fromkeys(tracer for film in films for tracer in film.traced.tracers))
    by_tracer = {}
    if len(tracers) > 1:
        by_tracer = {m.name: scores.by_tracer(m).round(_DECIMALS) for m in scores.measures}
    images = []
    for row, film in enumerate(films):
        own_rows = {tracer: number for number, tracer in enumerate(film.traced.tracers)}
        tracers_values = {
            name: [values[own_rows[one], row] if one in own_rows else None for one in tracers]
            for name, values in by_tracer.items()
        }
        images.append(_scored_film(catalog, film, scores, row, tracers_values))
    return images


def _scored_film(
    catalog: Catalog,
    film: Film,
    scores: Scores,
    row: int,
    tracers_values: dict[str, list[float | None]],
) -> ScoredFilm:
    assert film.device
    n = len(LANDMARKS)
    is_named = not catalog.spec.anonymize
    traced = _as_pairs(scores.traced_px[row])
    predicted = _as_pairs(scores.predicted_px[row])
    errors = scores.errors_mm[row].round(6).tolist()
    radii = scores.radius_px[row].round(_DECIMALS)
    further = {
        name: ScoredPoint(
            traced_px=traced[column],
            predicted_px=predicted[column],
            error_mm=errors[column],
            radius_px=radii[column],
        )
        for column, name in enumerate(scores.landmarks.further, n)
    }
    measurements = {
        name: (ours[row].round(_DECIMALS), theirs[row].round(_DECIMALS))
        for name, (ours, theirs) in scores.measurements.items()
    }
    return ScoredFilm(
        image=film.label,
        device=film.device.name,
        digest=film.digest if is_named else None,
        date=film.header.acquired if is_named and film.header else None,
        spacing_xy_mm=film.scale.xy_mm if film.scale else None,
        spacing_source=film.scale.source if film.scale else "none",
        faces_left=film.faces_left,
        quarter_turns=film.pose.quarter_turns,
        orientation_source=film.orientation_source,
        mre_mm=mre(scores.core_errors_mm[row]),
        traced_px=traced[:n],
        predicted_px=predicted[:n],
        error_mm=errors[:n],
        radius_px=radii[:n].tolist() if np.isfinite(radii[:n]).any() else None,
        further_points=further,
        measurements=measurements,
        tracers_measurements=tracers_values,
        repeated_measurements=_repeated(film, catalog, scores),
        factors=dict(film.factors),
        patient=film.patient,
        path=film.header.path if film.header else None,
    )


def _as_pairs(points: Floats) -> list[Pair | None]:
    return [None if np.isnan(x) else (x, y) for x, y in points.round(_DECIMALS).tolist()]


def _repeated(
    film: Film, catalog: Catalog, scores: Scores
) -> dict[str, tuple[float | None, float | None]]:
    """Each measurement by one tracer's first tracing and by their repeat, if there is one."""
    if film.traced.repeat_values:
        first, again = film.traced.repeat_values
        return {name: (first[name], again[name]) for name in first if name in again}
    if film.traced.repeat_px is None:
        return {}
    both = facing_right_mm(
        film.traced.repeat_px, film.proportions_xy, film.faces_left, film.pose.quarter_turns
    )
    return {
        measure.name: tuple(measure.formula(both, catalog.landmarks).round(_DECIMALS).tolist())
        for measure in scores.measures
        if film.scale or measure.unit != "mm"
    }


def skipped_films(catalog: Catalog, sample: Sample) -> list[Skipped]:
    """Every film that was not scored, with the reason. Sound untraced films need none."""
    skipped = []
    for film in (*catalog.films, *catalog.passed_over):
        reason = sample.left_out.get(film) or sample.unscored.get(film) or film.unscored
        if reason:
            skipped.append(
                Skipped(
                    image=film.label,
                    reason=as_message(reason),
                    device=film.device_name,
                    counts_as_unscored=film in sample.unscored,
                    unanswered=film in sample.answers.unanswered,
                )
            )
    return skipped


def note_adaptation(result: Result, plain: Result, catalog: Catalog, path: Path) -> None:
    """Name the adaptation in `result`, and put the `plain` verdicts beside the adapted ones."""
    _note_plain_verdict(result, plain)
    without_signals = [device.model_copy(update={"signals": None}) for device in plain.devices]
    result.unadapted = plain.model_copy(update={"devices": without_signals})
    for device, plain_device in zip(result.devices, plain.devices, strict=True):
        _note_plain_verdict(device, plain_device)
        device.unadapted_recommendation = plain_device.recommendation
        device.unadapted_recommendation_text = plain_device.recommendation_text
        device.unadapted_stop_rule = plain_device.stop_rule
        device.unadapted_mre_mm = plain_device.mre_mm
        device.unadapted_headline = plain_device.headline
        device.unadapted_scope = plain_device.scope
        device.adaptation_gain = None
    # Its code comes after those of the tracings and the product, so that no two files share one.
    name = f"file-{len(catalog.files) + 2:04}" if catalog.spec.anonymize else path.name
    result.record.adaptation = InputFile(name=name, sha256=sha256_of(path))


def _note_plain_verdict(adapted: Result | DeviceResult, plain: Result | DeviceResult) -> None:
    note = (
        "This is the product with an adaptation. Its own points, which it goes on showing,"
        f" get: {plain.verdict}."
    )
    adapted.qualifications.insert(0, note)
    adapted.unadapted_verdict = plain.verdict
