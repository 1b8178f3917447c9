"""Splitting a researcher's own data set by patient: by its `split` column, or else at random."""

import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film
from acceptance.catalog.subgroups import places_in_proportion
from acceptance.tables.records import SUBGROUP_PREFIX, TracingFile
from models.common.errors import InputError
from models.common.text import count, some
from train.data.cases import TRAIN, VALID, Case

SPLIT_COLUMN = "split"
TEST = "test"
FEWEST_PATIENTS = 5
_TEST_SHARE = 0.2
_VALID_SHARE = 0.1
_FEWEST_PATIENTS_TO_VALIDATE = 20
_SEED = 0
"""It is not a run's seed, so that every seed and network is scored on the same films."""
_OTHER_WORDS = {
    "training": TRAIN, "val": VALID, "validation": VALID, "dev": VALID, "testing": TEST,
}  # fmt: skip
_KNOWN_SPLIT = re.compile(rf"{TRAIN}|{VALID}|{TEST}\d?")


def has_split_column(files: Sequence[TracingFile]) -> bool:
    """Tell whether the tracings give any film a split."""
    return any(
        row.detail(SUBGROUP_PREFIX + SPLIT_COLUMN) for file in files for row in file.tracings
    )


def split_cases(
    name: str, cases: Sequence[Case], catalog: Catalog, *, by_column: bool
) -> tuple[list[Case], str]:
    """Give each case its split, so that no patient is in two.

    Returns:
        The cases with the training ones first, and a sentence on how they were split.

    Raises:
        InputError: There are too few patients, or the column lacks a value or has an unknown one.
    """
    if by_column:
        split, how = _by_column(name, cases, catalog)
    else:
        split, how = _at_random(name, cases)
    return sorted(split, key=lambda case: _lateness(case.split)), how


def _lateness(split: str) -> tuple[int, str]:
    """Order the splits: train, valid, and then the tests by their names."""
    return {TRAIN: 0, VALID: 1}.get(split, 2), split


def _by_column(name: str, cases: Sequence[Case], catalog: Catalog) -> tuple[list[Case], str]:
    stated = {film: _split_of(film) for film in catalog.films}
    _refuse_unknown_splits(name, [film for film in stated if film.usable])
    # A duplicate is no case, but its split too says where its patient belongs.
    splits_of_patient = defaultdict(set)
    for film, split in stated.items():
        if _KNOWN_SPLIT.fullmatch(split):
            splits_of_patient[film.patient].add(split)
    splits_of_pixels = defaultdict(set)
    for film, split in stated.items():
        splits_of_pixels[film.digest].add(split)

    kept = []
    for case in cases:
        assert case.film
        split = max(splits_of_patient[case.film.patient], key=_lateness)
        if split in splits_of_pixels[case.film.digest]:
            kept.append(replace(case, split=split))
    if not any(case.split.startswith(TEST) for case in kept):
        remedy = f"Mark some patients as test in the `{SPLIT_COLUMN}` column, or remove it."
        raise InputError(name, "has no usable test film", remedy)

    how = f"Its {_patients_in(kept)} are split by the `{SPLIT_COLUMN}` column."
    if len(kept) < len(cases):
        left_out = count(len(cases) - len(kept), "film")
        how += f" Left out, since the patient is also in a later split: {left_out}."
    return kept, how


def _split_of(film: Film) -> str:
    word = film.factors.get(SPLIT_COLUMN, "")
    return _OTHER_WORDS.get(word, word)


def _refuse_unknown_splits(name: str, films: Sequence[Film]) -> None:
    unknown = [film for film in films if not _KNOWN_SPLIT.fullmatch(_split_of(film))]
    if unknown:
        examples = some([f"{film.label} ('{_split_of(film)}')" for film in unknown], 3)
        cause = f"gives {count(len(unknown), 'film')} no known split: {examples}"
        remedy = f"Write train, valid or test in the `{SPLIT_COLUMN}` column for every film."
        raise InputError(name, cause, remedy)


def _at_random(name: str, cases: Sequence[Case]) -> tuple[list[Case], str]:
    patients = _in_turns_by_device(cases)
    if len(patients) < FEWEST_PATIENTS:
        cause = f"has {_patients_in(cases)} with a usable film, which is too few to split"
        remedy = (
            f"It takes {FEWEST_PATIENTS}. To score these films without training on them, mark them"
            f" all as test in a `{SPLIT_COLUMN}` column."
        )
        raise InputError(name, cause, remedy)
    n_test = round(_TEST_SHARE * len(patients))
    n_valid = 0
    if len(patients) >= _FEWEST_PATIENTS_TO_VALIDATE:
        n_valid = round(_VALID_SHARE * len(patients))
    splits = [TEST] * n_test + [VALID] * n_valid + [TRAIN] * (len(patients) - n_test - n_valid)
    split_of = dict(zip(patients, splits, strict=True))
    split = [replace(case, split=split_of[case.patient]) for case in cases]
    return split, f"Its {_patients_in(cases)} are split at random, with a fixed seed."


def _in_turns_by_device(cases: Sequence[Case]) -> list[Hashable]:
    """Shuffle the patients so that every stretch of them holds the devices in proportion."""
    device_of: dict[Hashable, str] = {}
    for case in cases:
        device_of.setdefault(case.patient, case.device)
    patients = list(device_of)
    order = np.random.default_rng(_SEED).permutation(len(patients))
    shuffled = [patients[index] for index in order]
    places = places_in_proportion([device_of[patient] for patient in shuffled])
    return [shuffled[index] for index in np.argsort(places, kind="stable")]


def _patients_in(cases: Sequence[Case]) -> str:
    return count(len({case.patient for case in cases}), "patient")
