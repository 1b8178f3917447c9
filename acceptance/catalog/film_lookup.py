"""The films that a row or a file may be of: by its name, by its patient and by its date."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from acceptance.catalog.names import NO_MATCH, Match, NameIndex, is_same_id
from acceptance.catalog.visits import films_of_its_day
from acceptance.images.deidentified import COPY_NAME
from acceptance.tables.film_clues import Named
from acceptance.tables.records import Tracing, TracingFile
from models.common.errors import InputError
from models.common.messages import Message

_SHORTEST_ID = 4
"""A shorter word in a file's name could equal a patient's ID by chance."""
_OF_ANOTHER_PATIENT = Message("is named for this film and holds another patient's ID")


@dataclass(frozen=True)
class Candidates:
    """The films that one row may be of, with its name read as a film's and as a patient's ID."""

    name: str
    named: Named
    """What the file says that the name stands for."""
    by_name: Match
    by_patient: list[str] = field(default_factory=list)
    doubt: Message | None = None
    """Why it can be given to none of them, under either reading."""


def with_names_that_fit(file: TracingFile, index: NameIndex) -> list[Tracing]:
    """Name each tracing by the picture that it mentions, or else by its own file.

    The name inside a labelme file goes stale when the files are renamed. So the names that are
    taken are those that give every file a film of its own.

    Args:
        file: The tracings of one file or folder.
        index: The films.

    Returns:
        The tracings in their order, with `image` set to the name that was taken.

    Raises:
        InputError: The two names lead to different films, and neither kind fits better.
    """
    twice_named = [tracing for tracing in file.tracings if tracing.own_name]
    by_inner_name = [index.find(tracing.image).names for tracing in twice_named]
    by_own_name = [index.find(tracing.own_name or "").names for tracing in twice_named]
    inner_names_fit = _gives_each_its_own_film(by_inner_name)
    own_names_fit = _gives_each_its_own_film(by_own_name)

    if own_names_fit and not inner_names_fit:
        return [replace(row, image=row.own_name or row.image) for row in file.tracings]
    if own_names_fit == inner_names_fit:
        for tracing, inner, own in zip(twice_named, by_inner_name, by_own_name, strict=True):
            if inner and own and inner != own:
                raise InputError(
                    file.path,
                    f"{tracing.where} is named for one film, and its imagePath is {tracing.image}",
                    "Rename the files or correct imagePath, so that they agree.",
                )
    return file.tracings


def _gives_each_its_own_film(films_of_each: Sequence[list[str]]) -> bool:
    if any(len(films) != 1 for films in films_of_each):
        return False
    return len({films[0] for films in films_of_each}) == len(films_of_each)


def candidates_of(row: Tracing, index: NameIndex, *, by_patient: bool) -> Candidates:
    """Find the films that a row of a table, or a file of one patient's results, may be of.

    Args:
        row: The row or the file.
        index: The films.
        by_patient: Whether a name may be a patient's ID though its heading does not say so.

    Returns:
        The films by each reading of its name. Where a patient has several, its date has chosen.
    """
    match = index.find(row.image)
    if not match.names and row.numbered:
        return Candidates(row.image, Named.FILM, Match(index.ending_in(row.image)))
    if row.whose:
        found = _candidates_of_a_file(row, index)
    elif by_patient or row.clues.named is Named.PATIENT:
        found = Candidates(row.image, row.clues.named, match, index.of_patient(row.image))
    else:
        found = Candidates(row.image, row.clues.named, match)
    return _narrowed_by_date(found, row, index)


def _narrowed_by_date(found: Candidates, row: Tracing, index: NameIndex) -> Candidates:
    by_name = found.by_name.names
    by_patient = films_of_its_day(row, found.by_patient, index) or found.by_patient
    # A patient's first film may be named by the ID alone, and the later ones by more.
    is_named_for_its_patient = bool(by_name) and set(by_name) <= set(found.by_patient)
    if is_named_for_its_patient and set(by_name).isdisjoint(by_patient):
        by_name = by_patient
    by_name = films_of_its_day(row, by_name, index) or by_name
    return replace(found, by_name=replace(found.by_name, names=by_name), by_patient=by_patient)


class _Fit(NamedTuple):
    """A name, and the films that it fits."""

    name: str
    films: list[str]


class _Leads:
    """Where the path of a file of one patient's results leads, and where the IDs inside it do."""

    def __init__(self, file: Tracing, index: NameIndex) -> None:
        assert file.whose
        parts = list(reversed(file.image.split("/")))
        words = [word for part in parts for word in _words_like_ids(part)]
        self.path = file.image
        self.film_names = file.whose.film_names
        self.ids = [one for one in file.whose.ids if one not in self.film_names]

        self.path_as_name = _first_fit([self.path, posixpath.dirname(self.path), *parts], index)
        self.id_as_name = _first_fit(self.ids, index)
        self.of_patient_in_path = _films_of_patients([*parts, *words], index)
        self.of_patient_inside = _films_of_patients(self.ids, index)
        # A plain number in a file's name may be a year or a count, so it names no film.
        mentions = [*self.film_names, *(word for word in words if not word.isdigit())]
        self.mentioned = _first_fit(mentions, index).films


def _candidates_of_a_file(file: Tracing, index: NameIndex) -> Candidates:
    """The file's path leads to some films. The IDs inside it confirm or contradict them."""
    leads = _Leads(file, index)
    name = posixpath.basename(leads.path_as_name.name)
    by_name = Match(leads.path_as_name.films)
    if any(is_same_id(name, one) for one in leads.ids):
        return Candidates(name, Named.PATIENT, by_name, leads.of_patient_inside)
    if by_name.names and not leads.of_patient_inside:
        return Candidates(name, Named.EITHER, by_name, leads.of_patient_in_path)
    if leads.of_patient_inside or leads.of_patient_in_path:
        return _of_a_known_patient(leads)
    return _of_no_known_patient(leads, index)


def _of_a_known_patient(leads: _Leads) -> Candidates:
    """The patient's films, or those of them that the file mentions."""
    named = leads.path_as_name.films
    in_path = leads.of_patient_in_path
    inside = leads.of_patient_inside
    films = in_path or inside
    if inside and (named or in_path):
        films = _also_in(named, inside) or _also_in(in_path, inside)
    if not films:
        return Candidates(
            leads.path, Named.FILM, Match(named or in_path), doubt=_OF_ANOTHER_PATIENT
        )

    films = _also_in(leads.mentioned, films) or films
    if named:
        return Candidates(leads.path, Named.FILM, Match(films), films)
    if in_path:
        said = Named.PATIENT if inside else Named.EITHER
        return Candidates(posixpath.basename(leads.path), said, NO_MATCH, films)
    return Candidates(leads.id_as_name.name, Named.PATIENT, Match(leads.id_as_name.films), films)


def _of_no_known_patient(leads: _Leads, index: NameIndex) -> Candidates:
    """The film that the file states or mentions, or else one that is named like an ID inside it."""
    stated = _first_fit(leads.film_names, index)
    of_that_id = _films_of_patients(leads.film_names, index)
    if stated.films or of_that_id:
        return Candidates(stated.name, Named.FILM, Match(stated.films), of_that_id)
    if leads.mentioned:
        return Candidates(leads.path, Named.FILM, Match(leads.mentioned))
    if leads.ids:
        name = leads.id_as_name.name or leads.ids[0]
        return Candidates(name, Named.PATIENT, Match(leads.id_as_name.films))
    return Candidates(leads.path, Named.EITHER, NO_MATCH)


def _first_fit(names: Iterable[str], index: NameIndex) -> _Fit:
    """The first name that fits any film, with those films."""
    for name in filter(None, names):
        films = index.find(name).names
        if films:
            return _Fit(name, films)
    return _Fit("", [])


def _also_in(films: Sequence[str], others: Sequence[str]) -> list[str]:
    return [film for film in films if film in others]


def _films_of_patients(ids: Iterable[str], index: NameIndex) -> list[str]:
    films = [film for patient_id in ids for film in index.of_patient(patient_id)]
    return list(dict.fromkeys(films))


def _words_like_ids(name: str) -> list[str]:
    """The parts of a file's name that could be an ID or a film's name."""
    with_hyphens = re.split(r"[\s_,()\[\]]+", name)
    without_hyphens = re.split(r"[\W_]+", name)
    copies = [found[0] for found in COPY_NAME.finditer(name)]
    words = {*with_hyphens, *without_hyphens, *copies}
    return sorted(word for word in words if len(word) >= _SHORTEST_ID and re.search(r"\d", word))
