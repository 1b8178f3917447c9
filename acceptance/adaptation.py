"""A clinic's own definitions of the landmarks, learned from a few of its tracings."""

import math
import secrets
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film
from acceptance.catalog.shape import as_complex
from acceptance.findings import MISREADINGS, Code, Finding
from acceptance.products.adapted import fingerprint_of
from acceptance.products.base import Product
from acceptance.products.independence import identities, patient_digest
from acceptance.products.offsets import Adaptation, Gain, head_frames
from acceptance.questions import Question
from acceptance.scoring.scores import Scores, scores_of
from acceptance.verdict.audits.sample import Sample
from models.card import Training
from models.common.arrays import Array, Floats, finite_mean
from models.common.errors import InputError
from models.common.messages import Message, Setting, as_message, join
from models.common.text import count
from models.confidence import COVERAGE
from models.landmarks import LANDMARKS

LEAST_PATIENTS = 5
_LEAST_PATIENTS_FOR_AN_OFFSET = 3
_DECIMALS = 4
_TINY = 1e-12
"""Keeps a divisor from being zero."""


class _Learned(NamedTuple):
    offsets: Array
    """A complex number of mm for each landmark, on the average head."""
    errors_mm: Floats
    """(film, landmark): the error that is left by offsets learned on the other patients."""


def gain_of(scores: Scores) -> Gain | None:
    """Estimate what an adaptation would do for a product, by leaving out each patient in turn.

    Args:
        scores: The product's points and the tracings.

    Returns:
        The MRE before and after. None with too few patients, or for a product with no points.
    """
    n_patients = len(np.unique(scores.patients))
    if n_patients < LEAST_PATIENTS or not scores.has_points:
        return None
    errors_after_mm = _learned(scores).errors_mm[:, : len(LANDMARKS)]
    return Gain(
        n_patients=n_patients,
        before_mm=finite_mean(scores.core_errors_mm),
        after_mm=finite_mean(errors_after_mm),
    )


def learn(
    catalog: Catalog,
    product: Product,
    sample: Sample,
    findings: Sequence[Finding],
    questions: Sequence[Question] = (),
) -> Adaptation:
    """Learn the offsets that bring a product's points to a clinic's tracings.

    Args:
        catalog: The clinic's films and tracings.
        product: The product to adapt.
        sample: Its answers, and the films that can be scored.
        findings: Those of an acceptance test on the same films.
        questions: Open questions. Nothing is learned from a device that one bears on.

    Returns:
        The adaptation, ready to be saved.

    Raises:
        InputError: The patients are too few, a file is misread or copied, or the tracers disagree.
    """

    def is_in_doubt(device: str | None) -> bool:
        return any(question.bears_on(device or "") for question in questions)

    for finding in findings:
        if is_in_doubt(finding.device):
            continue
        if finding.code in (*MISREADINGS, Code.CIRCULAR_TRUTH, Code.TRACERS_DISAGREE):
            raise InputError(Setting("gt"), "cannot be learned from", finding.message)
    films = [film for film in sample.scored if not is_in_doubt(film.device_name)]
    if questions and len({film.patient for film in films}) < LEAST_PATIENTS:
        cause = Message("cannot be learned from while a question is open")
        raise InputError(Setting("gt"), cause, Message("Answer it, and try again."))
    scores = scores_of(catalog, films, sample.answers, ())
    gain = gain_of(scores)
    if gain is None:
        raise _too_few_patients(sample)

    learned = _learned(scores)
    offsets_mm = {
        name: (round(offset.real, _DECIMALS), round(offset.imag, _DECIMALS))
        for name, offset in zip(scores.landmarks, learned.offsets.tolist(), strict=True)
        if offset != 0
    }
    radius_mm = scores.radius_px * scores.spacing_xy_mm[:, :1]
    return Adaptation(
        product=product.identity.name,
        kind=product.identity.kind,
        sha256=product.identity.version,
        offsets_mm=offsets_mm,
        radius_factor=_radius_factor(learned.errors_mm, radius_mm),
        gain=gain,
        training=_digests_of(films),
        lessons=tuple(fingerprint_of(film, sample.answers.points[film]) for film in films),
    )


def _too_few_patients(sample: Sample) -> InputError:
    patients = count(len({film.patient for film in sample.scored}), "usable patient")
    cause = f"gives {patients}, and {LEAST_PATIENTS} are needed"
    remedy = Message("Trace about ten.")
    if sample.unscored:
        film, reason = next(iter(sample.unscored.items()))
        remedy = join(" ", [remedy, film.label, as_message(reason)])
    return InputError(Setting("gt"), cause, remedy)


def _digests_of(films: Sequence[Film]) -> Training:
    salt = secrets.token_hex(16)
    people = {person for film in films for person in identities(film)}
    patient_digests = [patient_digest(name, salt, birth_date) for name, birth_date in people]
    image_digests = {film.digest for film in films if film.digest}
    return Training(
        image_digests=tuple(sorted(image_digests)),
        patient_digests=tuple(sorted(patient_digests)),
        patient_salt=salt,
    )


def _learned(scores: Scores) -> _Learned:
    predicted_mm = scores.in_mm(scores.predicted_px)
    to_the_tracing = as_complex(scores.in_mm(scores.traced_px) - predicted_mm)
    frames = head_frames(predicted_mm)[:, None]
    with np.errstate(invalid="ignore"):
        on_the_average_head = to_the_tracing / frames
        offsets, from_the_others = systematic_offsets(on_the_average_head, scores.patients)
    corrections = np.nan_to_num(from_the_others * frames)
    return _Learned(offsets, abs(to_the_tracing - corrections))


def _radius_factor(errors_mm: Floats, radius_mm: Floats) -> float | None:
    """The factor by which the radius covers its share of new points: a conformal quantile."""
    is_known = np.isfinite(errors_mm) & (radius_mm > 0)
    ratios = np.sort(errors_mm[is_known] / radius_mm[is_known])
    if len(ratios) == 0:
        return None
    rank = min(math.ceil((len(ratios) + 1) * COVERAGE), len(ratios))
    factor = float(ratios[rank - 1])
    return factor if factor > 0 else None


def systematic_offsets(offsets: Array, patients: Array) -> tuple[Array, Array]:
    """Average each landmark's offsets over the patients, who all count alike.

    A mean is shrunk by max(0, 1 - its variance / its square), so that noise is not learned.

    Args:
        offsets: Complex (film, landmark), with NaN where there is none.
        patients: The patient of each film.

    Returns:
        The offset of each landmark. Also (film, landmark): the same without that film's patient.
    """
    distinct, patient_rows = np.unique(patients, return_inverse=True)
    is_known = np.isfinite(offsets)
    shape = (len(distinct), offsets.shape[1])
    sums = np.zeros(shape, complex)
    np.add.at(sums, patient_rows, np.where(is_known, offsets, 0))
    n_films = np.zeros(shape)
    np.add.at(n_films, patient_rows, is_known)

    # Each of these is (patient, landmark).
    counts = (n_films > 0).astype(float)
    means = sums / np.maximum(n_films, 1)
    squares = abs(means) ** 2

    of_all = _shrunk_mean(counts.sum(axis=0), means.sum(axis=0), squares.sum(axis=0))
    of_others = _shrunk_mean(_of_the_others(counts), _of_the_others(means), _of_the_others(squares))
    return of_all, of_others[patient_rows]


def _of_the_others(values: Array) -> Array:
    """For each row, the sum of all the other rows."""
    return np.asarray(values.sum(axis=0) - values)


def _shrunk_mean(n_patients: Array, total: Array, sum_of_squares: Array) -> Array:
    mean = total / np.maximum(n_patients, 1)
    squared_mean = abs(mean) ** 2
    scatter = sum_of_squares - n_patients * squared_mean
    variance_of_the_mean = scatter / np.maximum(n_patients * (n_patients - 1), 1)
    share_kept = np.clip(1 - variance_of_the_mean / np.maximum(squared_mean, _TINY), 0, 1)
    return np.where(n_patients >= _LEAST_PATIENTS_FOR_AN_OFFSET, mean * share_kept, 0)
