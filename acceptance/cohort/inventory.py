"""What a folder holds of one unit, and which of its films to trace."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from acceptance.cohort.films import Cohort, Film
from acceptance.cohort.patients import share_anonymous_id
from acceptance.cohort.units import Unit
from models.common.fields import Text

FILMS_TO_TRACE = 30


class Inventory(BaseModel):
    """What the folder and the tracings hold of one unit."""

    n_images: int
    n_patients: int
    n_traced: int
    pixel_sizes_mm: dict[str, int]
    """The number of images at each."""
    dates: tuple[datetime.date, datetime.date] | None
    to_trace: list[Text]
    """Untraced films in a random order, each of a new patient."""


def inventory_of(
    cohort: Cohort, traced: Sequence[Film], untraced: Sequence[Film], seed: int
) -> Inventory:
    films = [*traced, *untraced]
    anonymous = cohort.one_patient_id or share_anonymous_id(films)

    def patient(film: Film) -> str:
        return film.patient_ids[-1] if film.patient_ids and not anonymous else film.key

    done = set(map(patient, traced))
    shuffled = (untraced[row] for row in np.random.default_rng(seed).permutation(len(untraced)))
    fresh = {patient(f): f.label for f in shuffled if f.usable and patient(f) not in done}
    dates = [
        f.header.acquired
        for f in films
        if f.header and f.header.acquired and not cohort.reading.anonymize
    ]
    return Inventory(
        n_images=len(films),
        n_patients=len(set(map(patient, films))),
        n_traced=len(traced),
        pixel_sizes_mm=Counter(
            " x ".join(f"{mm:.4g}" for mm in dict.fromkeys(f.scale.xy_mm)) if f.scale else "none"
            for f in films
        ),
        dates=(min(dates), max(dates)) if dates else None,
        to_trace=list(fresh.values())[:FILMS_TO_TRACE],
    )


def untraced_by_unit(cohort: Cohort) -> dict[Unit | None, list[Film]]:
    """A plain picture has no tags, so it goes with the traced ones where those are of one unit."""
    plain = [f for f in cohort.films if f.usable and f.header and not f.header.is_dicom]
    units, sizes = {film.unit for film in plain}, defaultdict(set)
    for film in cohort.films:
        if film.usable:
            sizes[film.unit, film.size_wh].add(film.scale)
    groups = defaultdict(list)
    for film in cohort.untraced:
        unit = film.unit or (next(iter(units)) if len(units) == 1 else None)
        known = sizes[unit, film.size_wh]
        # The clinic's pixel size for the traced films holds for others of that unit and size.
        stated = next(iter(known)) if len(known) == 1 else None
        groups[unit].append(replace(film, unit=unit, scale=film.scale or stated))
    return groups
