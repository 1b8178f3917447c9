"""Tracings that do not fit their film, look odd, lack points, or repeat or contradict another."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film, TracingFault
from acceptance.findings import Code, Finding, Relabelling
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from acceptance.scoring.scores import Scores
from acceptance.verdict.audits.rows import Moves, moves_between
from models.common.arrays import Floats, finite_mean, finite_median
from models.common.messages import Message, Private, counted, first_few, public
from models.common.text import some
from models.landmarks import ALL_LANDMARKS, KEY_LANDMARKS, LANDMARKS

# How far apart two tracers may be on average. ISBI's two are 3.4 mm apart at A.
_MOST_OVERALL_MM = 4.0
_MOST_AT_A_KEY_LANDMARK_MM = 6.0
_MOST_ELSEWHERE_MM = 10.0
_OVERSIZED_HEAD_MM = 1.3 * USUAL_SELLA_NASION_MM
"""A median Sella-Nasion above this means that the pixel size is far too large."""


def audit_tracings(catalog: Catalog) -> Iterator[Finding]:
    """Remark on each odd tracing, and count the untraced points and the repeated tracings."""
    # A film outside the sample may have a tracing that settles a dispute.
    for film in (*catalog.films, *catalog.untraced):
        if film.traced.fault:
            yield _on_a_fault(film, film.traced.fault)
        for code, message in _remarks_on(film):
            yield code.found(message, film.device_name, film.label)

    untraced = _count_untraced_points(catalog.films)
    if untraced:
        listed = ", ".join(f"{name} ({n_films})" for name, n_films in untraced.most_common())
        message = Message(
            "{points} not traced: {landmarks}.",
            points=counted(untraced.total(), "point"),
            landmarks=public(listed),
        )
        yield Code.UNTRACED_POINTS.found(message)

    n_repeats = sum(film.repeats_tracing for film in catalog.films)
    if n_repeats:
        message = Message(
            "{tracings} counted as the same patient as another: the two agree point for point, or"
            " nearly so with the very same answers from the product. If a film is listed twice,"
            " delete one.",
            tracings=counted(n_repeats, "tracing"),
        )
        yield Code.IDENTICAL_TRACINGS.found(message)


def _count_untraced_points(films: Sequence[Film]) -> Counter[str]:
    """Count, for each of the 19 landmarks, the films on which it was not traced."""
    untraced: Counter[str] = Counter()
    for film in films:
        if film.traced.values:  # A reference of measured values needs no points.
            continue
        for name, is_given in zip(LANDMARKS, film.traced.given, strict=False):
            if not is_given:
                untraced[name] += 1
    return untraced


def _on_a_fault(film: Film, fault: TracingFault) -> Finding:
    relabelling = None
    if fault.exchanged:
        first, second = fault.exchanged
        relabelling = Relabelling(side="gt", landmarks={first: second, second: first})
    message = Message("The tracing {fault}", fault=fault.reason)
    code = Code(f"tracing_{fault.kind}")
    return code.found(message, film.device_name, film.label, relabelling=relabelling)


def _remarks_on(film: Film) -> Iterator[tuple[Code, Message]]:
    traced = film.traced
    if traced.zeros:
        message = Message(
            "{landmarks} at (0, 0) is taken as not traced.",
            landmarks=public(some(list(traced.zeros))),
        )
        yield Code.TRACING_ZERO, message
    if traced.repeated:
        message = Message(
            "{landmarks} is marked in several places, and taken as not traced.",
            landmarks=first_few([_landmark_or_label(name) for name in traced.repeated]),
        )
        yield Code.TRACING_REPEATED_LABEL, message
    for name in traced.unusual_at:
        message = Message(
            "The tracing is an unusual shape, most of all at {landmark}. Check it; it is scored.",
            landmark=public(name),
        )
        yield Code.TRACING_UNUSUAL, message
    if film.usable and film.tagged_pose not in (None, film.pose):
        message = Message(
            "PatientOrientation has the head {tagged}; the tracing, {traced}. The tracing is used.",
            tagged=public(str(film.tagged_pose)),
            traced=public(str(film.pose)),
        )
        yield Code.ORIENTATION_CONFLICT, message
    if film.why_duplicate:
        yield Code.DUPLICATE_IMAGE, Message("It {reason}", reason=film.why_duplicate)


def _landmark_or_label(name: str) -> Message | Private:
    """A label that is no landmark's name may be a patient's."""
    if name in ALL_LANDMARKS:
        return public(name)
    return Private(name, instead="another label")


def audit_agreement(device: str, films: Sequence[Film], scores: Scores) -> list[Finding]:
    """Report two tracers who are further apart than people differ. Their mean is no ground truth.

    Args:
        device: The device's name.
        films: Its scored films.
        scores: The scores of those films.
    """
    factors = _factors_to_fair_size(films)
    for first_mm, second_mm in combinations(scores.tracers_mm[:, :, : len(LANDMARKS)], 2):
        apart_mm = np.linalg.norm(first_mm - second_mm, axis=-1) * factors[:, None]
        moves = moves_between(first_mm, second_mm)
        if moves:
            return [Code.TRACERS_DISAGREE.found(_on_other_films(moves, films), device)]
        disagreements = _disagreements(apart_mm)
        if not disagreements:
            continue
        apart = first_few(disagreements, 3)
        if not scores.has_scale.all():
            apart = Message("{apart} (at a usual head size)", apart=apart)
        message = Message(
            "Two tracers are {apart}, so their mean is no standard. Check that both used the same"
            " films, frame and names.",
            apart=apart,
        )
        return [Code.TRACERS_DISAGREE.found(message, device)]
    return []


def _on_other_films(moves: Moves, films: Sequence[Film]) -> Message:
    pairs = [
        Message("{own} with {other}", own=films[own].label, other=films[other].label)
        for own, other in moves
    ]
    return Message(
        "On {films}, one tracer's points agree with the other's for another film: {pairs}. Their"
        " mean is no standard. Check that each tracing stands under its own film's name.",
        films=counted(len(moves), "film"),
        pairs=first_few(pairs, 3),
    )


def _factors_to_fair_size(films: Sequence[Film]) -> Floats:
    """What to multiply each film's distances by, so that the limits in mm keep their meaning.

    A film with no scale is already at a usual head size. If its tracing has too few points to show
    the head's size, its distances are only pixels, and its factor is NaN.
    """
    median_mm = finite_median(np.array([film.sella_nasion_mm for film in films]))
    factors = np.ones(len(films))
    for row, film in enumerate(films):
        if film.scale and median_mm > _OVERSIZED_HEAD_MM:
            # A pixel size that is far too large would set any two tracers apart.
            factors[row] = USUAL_SELLA_NASION_MM / median_mm
        elif film.scale is None and not film.traced.sella_nasion_px > 0:
            factors[row] = np.nan
    return factors


def _disagreements(apart_mm: Floats) -> list[Message]:
    """Say where the distances (film, landmark) between two tracers are too large."""
    overall_mm = finite_mean(apart_mm)
    if overall_mm > _MOST_OVERALL_MM:
        return [Message("{mm:.1f} mm apart on average", mm=overall_mm)]
    disagreements = []
    for name, distances_mm in zip(LANDMARKS, apart_mm.T, strict=True):
        is_key = name in ("S", *KEY_LANDMARKS)
        most_mm = _MOST_AT_A_KEY_LANDMARK_MM if is_key else _MOST_ELSEWHERE_MM
        mean_mm = finite_mean(distances_mm)
        if mean_mm > most_mm:
            where = Message("{mm:.1f} mm apart at {landmark}", mm=mean_mm, landmark=public(name))
            disagreements.append(where)
    return disagreements
