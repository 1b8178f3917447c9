"""Which films show the same person."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from acceptance.catalog.film import Film, by_device
from acceptance.images.header import Header
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from acceptance.tables.records import Tracing
from models.common.arrays import Floats

_ANONYMOUS = re.compile(
    # Only a whole word counts, or Manon and Deidre would be taken for an anonymiser's work.
    r"(.*[\W\d_])?(anon|de.?id|(anon[iy]m|de.?ident|unknown|removed|redact|dummy)[a-z]*)"
    r"([\W\d_].*)?"
    r"|(pat(ient)?|id|no.?id|none|n/?a|test)?[\W_]*([0x]*|1|12345?6?7?8?9?0?|9+)"
)
_MOST_BIRTH_DATES = 2
"""One person may have two in the tags, as when one is missing. More mean several people."""
_SAME_TRACING_MM = 0.25
"""As a root mean square. Two patients differ by ten times as much."""
_LEAST_POINTS_TO_COMPARE = 4
_RETRACED_MM = 3.0
"""As a mean. ISBI's two tracers are about 2 mm apart."""
_MOST_COMPARED = 200
"""A film is compared with at most so many earlier ones that got the same answer."""

_Person = tuple[str, str]
"""("id", a patient's ID), or ("image", a film's key) for a film with no ID that can be used."""


class _Repeat(NamedTuple):
    """A film that shows the same person as an earlier one."""

    film: Film
    earlier: Film


def is_anonymous(patient_id: str) -> bool:
    """Whether an ID looks like one that an anonymiser gives to everybody."""
    return bool(_ANONYMOUS.fullmatch(patient_id.casefold()))


def person_in(header: Header) -> str | None:
    """The patient's ID or, where there is none, a digest of their name and birth date."""
    if header.patient_id or not header.birth_date or is_anonymous(header.patient_name):
        return header.patient_id
    name = " ".join(re.findall(r"\w+", header.patient_name.casefold()))
    name_and_birth = ascii((name, header.birth_date))
    return hashlib.sha256(name_and_birth.encode()).hexdigest()[:16]


def known_person_in(header: Header) -> str | None:
    """Who the patient is by the tags. None if they do not say, or hold an anonymiser's ID."""
    person = person_in(header)
    if not person or is_anonymous(person):
        return None
    return f"id {person.casefold()} {header.birth_date}"


def owner_of_head(film: Film) -> str:
    """Whose head counts towards a scale. An anonymiser's ID must not make them all one's."""
    real_ids = [one for one in film.patient_ids if not is_anonymous(one)]
    if not real_ids:
        return film.digest or film.key
    birth_date = film.header.birth_date if film.header else None
    return f"{real_ids[0]} {birth_date}"


def share_anonymous_id(films: Sequence[Film]) -> bool:
    """Whether every film has the same ID, and it is an anonymiser's and not one person's."""
    headers = [film.header for film in films if film.header]
    ids = {(header.patient_id or "").casefold() for header in headers}
    if len(headers) < 2 or len(ids) != 1 or "" in ids:
        return False
    birth_dates = {header.birth_date for header in headers}
    return is_anonymous(ids.pop()) or len(birth_dates) > _MOST_BIRTH_DATES


def with_patients(
    films: Sequence[Film], exported: Mapping[str, Sequence[Tracing]], *, ignore_ids: bool
) -> tuple[Film, ...]:
    """Number the films' patients, and mark each film that repeats an earlier one.

    Films are of one person if they have the same ID. Whatever their IDs say, they are also of one
    person if they have the same pixels, the same tracing, or the same answer and similar tracings.

    Args:
        films: The traced films.
        exported: The products' rows, by the key of their film.
        ignore_ids: The IDs are an anonymiser's, and tell nobody apart.

    Returns:
        The films in their order, with `patient`, `duplicate_of` and `repeats_tracing` set.
    """
    people = {film: _person_of(film, ignore_ids) for film in films}
    numbers = {person: n for n, person in enumerate(dict.fromkeys(people.values()), 1)}

    duplicates = dict(_with_the_same_pixels(films))
    distinct = [film for film in films if film not in duplicates]
    repeats = [*_with_the_same_tracing(distinct), *_traced_again(distinct, exported)]
    patients = DisjointSet(numbers.values())
    for film, earlier in (*duplicates.items(), *repeats):
        patients.merge(numbers[people[earlier]], numbers[people[film]])

    # An ID that several patients share says nothing of who was trained on.
    shared_ids = _ids_of_several(people)
    repeating = {repeat.film for repeat in repeats}
    return tuple(
        replace(
            film,
            patient=patients[numbers[people[film]]],
            patient_ids=tuple(one for one in film.patient_ids if one not in shared_ids),
            duplicate_of=duplicates[film].label if film in duplicates else None,
            repeats_tracing=film in repeating,
        )
        for film in films
    )


def _person_of(film: Film, ignore_ids: bool) -> _Person:
    if film.patient_ids and not ignore_ids:
        return "id", film.patient_ids[0]
    return "image", film.key


def _ids_of_several(people: Mapping[Film, _Person]) -> set[str]:
    owners = defaultdict(set)
    for film, person in people.items():
        for patient_id in film.patient_ids:
            owners[patient_id].add(person)
    return {patient_id for patient_id in owners if len(owners[patient_id]) > 1}


def _with_the_same_pixels(films: Sequence[Film]) -> Iterator[_Repeat]:
    first_by_digest: dict[str, Film] = {}
    for film in films:
        if film.usable and film.digest:
            first = first_by_digest.setdefault(film.digest, film)
            if first is not film:
                yield _Repeat(film, first)


def _with_the_same_tracing(films: Sequence[Film]) -> Iterator[_Repeat]:
    """Each film whose tracing is, but for a shift, that of an earlier film of its device."""
    for group in by_device(film for film in films if film.usable).values():
        points_mm = np.array([_at_usual_head_size(film) for film in group])
        n_placed = np.isfinite(points_mm).all(axis=2).sum(axis=1)
        shapes = _as_vectors(points_mm, n_placed)
        tree = KDTree(shapes)
        is_settled = n_placed < _LEAST_POINTS_TO_COMPARE
        for row, shape in enumerate(shapes):
            if is_settled[row]:
                continue
            for other in tree.query_ball_point(shape, _SAME_TRACING_MM):
                if other > row and not is_settled[other]:
                    is_settled[other] = True
                    yield _Repeat(group[other], group[row])


def _at_usual_head_size(film: Film) -> Floats:
    """Its tracing in mm. At a pixel size that is far too small, all heads would look alike."""
    points_mm = film.traced.mean_px * film.proportions_xy
    if film.sella_nasion_mm > 0:
        return points_mm * (USUAL_SELLA_NASION_MM / film.sella_nasion_mm)
    return points_mm


def _as_vectors(points_mm: Floats, n_placed: Floats) -> Floats:
    """A vector for each centred tracing. The distance of two is the RMS of their points'."""
    divisor = np.maximum(n_placed, 1)[:, None, None]
    centres = np.nansum(points_mm, axis=1, keepdims=True) / divisor
    weighted = (points_mm - centres) / np.sqrt(divisor)
    vectors: Floats = np.nan_to_num(weighted).reshape(len(points_mm), -1)
    return vectors


def _traced_again(
    films: Sequence[Film], exported: Mapping[str, Sequence[Tracing]]
) -> Iterator[_Repeat]:
    """Each film with the same answer from a product as an earlier one, and a similar tracing.

    The tracings must agree too, since a broken product gives every film the same answer.
    """
    for group in _with_the_same_answer(films, exported):
        # Films with no scale share one guess at it, or their heads' sizes would set them apart.
        guess = group[0].proportions_xy
        spacings = [film.spacing_xy_mm if film.scale else guess for film in group]
        points_px = np.array([film.traced.mean_px for film in group])
        points_mm = points_px * np.array(spacings)[:, None]
        for later in range(1, len(group)):
            start = max(0, later - _MOST_COMPARED)
            distances_mm = np.linalg.norm(points_mm[start:later] - points_mm[later], axis=-1)
            n_shared = np.isfinite(distances_mm).sum(axis=1)
            is_near = np.nansum(distances_mm, axis=1) < _RETRACED_MM * n_shared
            if is_near.any():
                first_near = start + int(is_near.argmax())
                yield _Repeat(group[later], group[first_near])


def _with_the_same_answer(
    films: Sequence[Film], exported: Mapping[str, Sequence[Tracing]]
) -> list[list[Film]]:
    """The groups of one device's films for which one product's file has the very same numbers."""
    groups: dict[Hashable, list[Film]] = defaultdict(list)
    for film in films:
        if not film.usable:
            continue
        for row in exported.get(film.key, ()):
            points = row.array()
            coordinates = points[np.isfinite(points)].tolist()
            answer = (*coordinates, *sorted(row.values.items()))
            if answer:
                groups[row.source, film.device, answer].append(film)
    return [group for group in groups.values() if len(group) > 1]
