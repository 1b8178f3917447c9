"""A clinic's traced films, read and audited as ceph-accept does, and split by patient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from acceptance.catalog.assembly import Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import prepared_films
from acceptance.catalog.film import Film, by_device
from acceptance.catalog.points_files import read_gt
from acceptance.catalog.scale_doubts import ABOUT_THE_DEVICE, doubt_about, open_for_films
from acceptance.products.independence import seen_in_training
from acceptance.questions import Question
from acceptance.report.questions import question_lines
from acceptance.spec import RunSpec
from models.card import ModelCard
from models.common.errors import InputError
from models.landmarks import LandmarkSet
from models.network_input import Prepared
from train.data.audit import cases_of, finding_lines, input_findings, report_skipped, scale_findings
from train.data.cache import Sample
from train.progress import Report


@dataclass(frozen=True)
class ClinicSamples:
    """A clinic's films, split so that no patient is on both sides."""

    training: list[Sample]
    testing: list[Sample]
    scale_suspect: bool
    tested_at_life_size: bool
    """A ruler checks the scale of every film in `testing`."""


def read_clinic(spec: RunSpec, card: ModelCard, test_share: float, report: Report) -> ClinicSamples:
    """Read and audit the traced films, and keep some of the patients apart for testing.

    A device is left out while a question about its scale is open.

    Args:
        spec: Names the films and the tracings, says how to read them, and gives the seed.
        card: That of the model to be tuned. No patient that it was trained on is tested.
        test_share: The share of each device's patients to keep apart.
        report: Is given a line for each film that is skipped, each finding and each question.

    Raises:
        InputError: A file cannot be used, or the patients are too few to split.
    """
    catalog = build_catalog(spec, Tables(gt=read_gt(spec.gt, spec)))
    on_pairing = [one for one in catalog.questions if one.code not in ABOUT_THE_DEVICE]
    if on_pairing:
        _report_questions(on_pairing, report)
        cause = "cannot be learned from while a question is open"
        raise InputError(catalog.files[0].path, cause, "Answer it, and try again.")
    usable = [film for film in catalog.films if film.usable]
    questions = open_for_films(catalog.questions, catalog.films)
    usable = [film for film in usable if not doubt_about(film, questions)]
    _report_questions(questions, report)
    if questions and not usable:
        cause = "cannot be learned from while a question is open"
        raise InputError(spec.images, cause, "Answer it, and try again.")
    images = prepared_films(usable, card.input)
    films = list(images)
    on_the_scale = scale_findings(catalog, films)
    report_skipped(catalog, report)
    on_the_inputs = input_findings(catalog, LandmarkSet(card.landmarks))
    for line in finding_lines([*on_the_scale, *on_the_inputs]):
        report(line)

    seen = {film.patient for film in seen_in_training(catalog.films, card.training)}
    test_patients = patients_for_testing(films, seen, test_share, spec.seed)
    if not test_patients:
        raise InputError(
            spec.images,
            "has too few usable patients to train on some and test on others that the model has not"
            " seen",
            "Trace about 20 images of different patients for each device.",
        )
    training = [film for film in films if film.patient not in test_patients]
    testing = [film for film in films if film.patient in test_patients]
    return ClinicSamples(
        training=_samples(training, images, catalog),
        testing=_samples(testing, images, catalog),
        scale_suspect=bool(on_the_scale),
        tested_at_life_size=all(_is_checked_by_a_ruler(film) for film in testing),
    )


def patients_for_testing(
    films: Sequence[Film], seen: set[int], share: float, seed: int
) -> set[int]:
    """Draw the patients to keep apart. Each device keeps at least one patient to train on.

    Args:
        films: The films that can be used.
        seen: The patients that the model was trained on before, who are never drawn.
        share: The share of each device's patients to draw. It is at least one patient.
        seed: Decides the draw.

    Returns:
        The patients' numbers. One with films from several devices is kept apart on all of them.
    """
    rng = np.random.default_rng(seed)
    test_patients: set[int] = set()
    decided = set(seen)
    for device_films in by_device(films).values():
        patients = {film.patient for film in device_films}
        n_wanted = max(1, round(share * len(patients)))
        n_wanted = min(n_wanted, len(patients) - 1)
        n_to_draw = max(0, n_wanted - len(patients & test_patients))
        shuffled = rng.permutation(sorted(patients - decided))
        test_patients.update(shuffled[:n_to_draw].tolist())
        decided |= patients
    return test_patients


def _report_questions(questions: Sequence[Question], report: Report) -> None:
    for question in questions:
        for line in question_lines(question):
            report(line)
    if questions:
        report("Nothing is learned from a unit while a question about it is open.")


def _samples(
    films: Sequence[Film], images: Mapping[Film, Prepared], catalog: Catalog
) -> list[Sample]:
    samples = []
    for film, case in zip(films, cases_of(films, catalog, "clinic"), strict=True):
        assert film.header and film.digest
        image = images[film]
        samples.append(Sample(case, image.grey, image.to_network, film.digest, film.header.size_wh))
    return samples


def _is_checked_by_a_ruler(film: Film) -> bool:
    return film.scale is not None and film.scale.verified
