"""What a folder holds of one unit, and which of its films to trace."""

import datetime
from collections import Counter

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
    """The number of films at each."""
    dates: tuple[datetime.date, datetime.date] | None
    to_trace: list[Text]
    """Untraced films in a random order, each of a new patient."""


def inventory_of(cohort: Cohort, unit: Unit, seed: int) -> Inventory:
    """Count the unit's films and patients, and draw a random order in which to trace them."""
    traced, untraced = cohort.traced_by_unit[unit], cohort.untraced_by_unit[unit]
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
