"""Scoring tracings of the films that raised an alarm.

The history has the product's points, the scale and the device of each of those films, so the
product is not asked again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film
from acceptance.catalog.points_files import read_copies, read_gt
from acceptance.monitor.alarm_checks import AlarmCheck, check_alarms
from acceptance.monitor.device_status import Watched
from acceptance.monitor.earlier_answers import EarlierAnswers
from acceptance.products.base import Answers
from acceptance.result import DeviceResult, Result
from acceptance.scale.scales import accepted_scale
from acceptance.scoring.scorer import Scorer
from acceptance.spec import RunSpec
from acceptance.verdict.audits.suite import audit_device
from acceptance.verdict.refusals import are_too_many_unanswered
from models.common.messages import Message, counted
from models.landmarks import LandmarkSet
from models.model import Prediction

_NO_SCALE = Message("has no pixel size that is beyond doubt.")


@dataclass(frozen=True)
class Checked:
    """What a file of tracings showed."""

    checks: dict[str, AlarmCheck] = field(default_factory=dict)
    """By device."""
    not_scored: dict[str, list[Message]] = field(default_factory=dict)
    """By device, why some or all of its tracings could not be scored."""
    notes: list[Message] = field(default_factory=list)


def check_by_tracings(
    accepted: Result,
    spec: RunSpec,
    devices: Sequence[Watched],
    earlier: EarlierAnswers,
    progress: Progress | None = None,
) -> Checked:
    """Score the tracings on each device that is in alarm.

    Args:
        accepted: The result of the acceptance test.
        spec: The folder of films and the tracings, and how to read them.
        devices: Each device's alarms, with the films that they are about.
        earlier: What the history holds of each film.
        progress: Told of each film that is decoded.

    Raises:
        CephError: The tracings cannot be read, or name none of the films.
    """
    tables = Tables(gt=read_gt(spec.gt, spec), copies=read_copies(spec))
    purpose = Purpose(needs_scale=False, has_every_device=False)
    catalog = build_catalog(spec, tables, purpose, progress=progress)
    as_accepted = {device.name: device for device in accepted.devices}

    checked = Checked()
    unused = set(catalog.films)
    for watched in devices:
        name = watched.status.name
        films = [film for film in catalog.films if film.digest in watched.since_the_change]
        if name not in as_accepted or not films:
            continue
        unused.difference_update(films)
        check, faults = _check(accepted, as_accepted[name], watched, films, catalog, earlier)
        if check:
            checked.checks[name] = check
        checked.not_scored[name] = faults
    checked.notes.extend(_on_unused([film for film in catalog.films if film in unused]))
    return checked


def _on_unused(films: Sequence[Film]) -> list[Message]:
    notes = [_why_not_scored(film, film.unscored) for film in films if film.unscored]
    n_of_no_alarm = len(films) - len(notes)
    if n_of_no_alarm:
        note = Message(
            "The tracings of {films} were not scored, as no alarm on a tested unit is about them.",
            films=counted(n_of_no_alarm, "film"),
        )
        notes.append(note)
    return notes


def _why_not_scored(film: Film, reason: Message) -> Message:
    return Message("{film} {reason}", film=film.label, reason=reason)


def _check(
    accepted: Result,
    before: DeviceResult,
    watched: Watched,
    traced: Sequence[Film],
    catalog: Catalog,
    earlier: EarlierAnswers,
) -> tuple[AlarmCheck | None, list[Message]]:
    """There is no check if the files may be at fault, so that the product is not blamed."""
    device = Device(before.key or before.name, before.name)
    films = [_as_watched(film, device, earlier) for film in traced if not film.why_duplicate]
    faults = [_why_not_scored(film, film.unscored) for film in films if film.unscored]
    usable = [film for film in films if not film.unscored]
    if not usable:
        return None, faults
    points = _recorded_points(usable, catalog.landmarks, earlier)
    scored = [film for film in usable if film in points]
    unanswered = [film for film in usable if film not in points]

    criteria = accepted.record.criteria
    catalog = replace(catalog, films=tuple(films), untraced=())
    scorer = _scorer(accepted, before, catalog, Answers(catalog.landmarks, points))
    audit = audit_device(scorer, device, scored, criteria, is_model=False)
    doubts = [finding.message for finding in audit.findings if finding.blocks_pass]
    if doubts:
        return None, [*doubts, *faults]

    alarms = watched.status.alarms
    since = watched.since_the_change
    n_blank = sum(not earlier.points_on(digest) for digest in since)
    check = check_alarms(
        before,
        scorer.summary(scorer.scores(scored), unanswered),
        criteria,
        suspects={alarm.landmark for alarm in alarms if alarm.landmark},
        n_unanswered=len(unanswered),
        has_stopped_answering=are_too_many_unanswered(n_blank, len(since)),
        alarms=[alarm.key for alarm in alarms],
        films=[film.digest for film in usable if film.digest],
    )
    return check, faults


def _as_watched(film: Film, device: Device, earlier: EarlierAnswers) -> Film:
    """The film with the device and the scale that the monitor gave it."""
    spacing_xy_mm = earlier.spacing_of(film.digest)
    if spacing_xy_mm is None:
        return replace(film, device=device, unscored=film.unscored or _NO_SCALE)
    return replace(film, device=device, scale=accepted_scale(spacing_xy_mm))


def _recorded_points(
    films: Sequence[Film], landmarks: LandmarkSet, earlier: EarlierAnswers
) -> Mapping[Film, Prediction]:
    predictions = {}
    for film in films:
        by_name = earlier.points_on(film.digest)
        if by_name:
            points_px = landmarks.arrange(np.array(list(by_name.values())), list(by_name))
            predictions[film] = Prediction(points_px, None, landmarks=landmarks)
    return predictions


def _scorer(accepted: Result, before: DeviceResult, catalog: Catalog, answers: Answers) -> Scorer:
    """A measurement from the clinic's own file of analyses is not known here, and is not scored."""
    criteria = accepted.record.criteria
    known = measures_of(standard_analyses())
    return Scorer(
        catalog,
        answers,
        measures=[known[one.name] for one in before.measurements if one.name in known],
        thresholds_mm=[],
        gross_mm=criteria.gross_mm,
        limits=criteria.measurements,
        in_domain=None,
        seed=accepted.record.seed,
    )
