"""The index of films by name, which finds the film that a row of a table names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from acceptance.images.formats import IMAGE_SUFFIXES
from acceptance.tables.dates import Dates
from acceptance.tables.film_clues import Named
from models.common.errors import InputError
from models.common.messages import Message, Setting, film_name

_PathParts = tuple[str, ...]

_EXTENSIONS = "|".join(map(re.escape, (*IMAGE_SUFFIXES, ".dc3", ".img")))
_IMAGE_EXTENSION = re.compile(rf"(?<=.)({_EXTENSIONS})$")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_NUMBER = re.compile(r"0*([0-9]+)(\.0)?")
_NUMBER_WITHOUT_LEADING_ZEROS = re.compile(r"[1-9][0-9]*(\.0)?|0")
_ROBOFLOW_ENDING = re.compile(r"(_(png|jpe?g|bmp|tiff?|dcm))?\.rf\.[0-9a-z]{8,}$")
_DROPPED_ON_UPLOAD = re.compile(r"[',&+#]")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
_START_OF_AN_ABSOLUTE_PATH = re.compile(r"[/\\]|[A-Za-z]+:")


@dataclass(frozen=True)
class Match:
    """The films that one name may stand for."""

    names: list[str]
    """Every film that fits. If there are several, the name is ambiguous."""
    loose: bool = False
    """The folders or the extension in the name had to be ignored."""


NO_MATCH = Match([])


class _Entry(NamedTuple):
    """A film's name, with its folders and its file's name in lower case."""

    name: str
    folders: _PathParts
    file_name: str


class NameIndex:
    """Finds a film by its path, file name, stem or SOPInstanceUID. The most exact match wins.

    Args:
        names: The films' paths below the folder of films.
        uids: By film, its SOPInstanceUID.
        copies: By the name of a renamed copy, the film that it was made from.
        patients: Pairs of a film and an ID of its patient.
        dates: By film, the dates in its tags and in its name.
        names_are: What the user says of names that may be patients' IDs as well as films'.

    Raises:
        InputError: A copy has the name of another film.

    >>> index = NameIndex(["a/007.dcm", "a/IM1", "b/IM1"])
    >>> [index.find(name).names for name in ("7", "C:\\\\export\\\\B\\\\im1", "IM1", "c/IM1")]
    [['a/007.dcm'], ['b/IM1'], ['a/IM1', 'b/IM1'], []]
    """

    def __init__(
        self,
        names: Iterable[str] = (),
        uids: Mapping[str, str] | None = None,
        copies: Mapping[str, str] | None = None,
        patients: Iterable[tuple[str, str]] = (),
        dates: Mapping[str, Dates] | None = None,
        names_are: Named | None = None,
    ) -> None:
        self.names_are = names_are
        self._dates = dates or {}
        self._by_copy: dict[_PathParts, str] = {}
        self._by_uploaded_copy: dict[str, list[str]] = defaultdict(list)

        self._by_path: dict[_PathParts, list[str]] = {}
        self._by_stem: dict[str, list[_Entry]] = defaultdict(list)
        self._by_upload: dict[str, list[str]] = defaultdict(list)
        self._folders: set[str] = set()
        for name in names:
            self._add(name)

        self._by_uid: dict[str, list[str]] = defaultdict(list)
        for film, uid in (uids or {}).items():
            self._by_uid[uid].append(film)

        self._by_patient: dict[str, list[str]] = defaultdict(list)
        keyed = [(film, _patient_key(patient_id)) for film, patient_id in patients]
        for film, key in dict.fromkeys(keyed):
            self._by_patient[key].append(film)
        self._with_a_patient = {film for film, _ in keyed}
        self._forms_of_ids = set(map(_form_of, self._by_patient))

        # Every film is looked up before any copy is known, or one copy could lead to another.
        originals = {copy: self._film_named(film) for copy, film in (copies or {}).items()}
        for copy, film in originals.items():
            self._add_copy(copy, film)

    def __len__(self) -> int:
        return len(self._by_path)

    def _add(self, name: str) -> None:
        entry = _entry(name)
        self._by_path.setdefault(_path_parts(name), []).append(name)
        self._by_stem[_stem_key(entry.file_name)].append(entry)
        self._by_upload[_as_uploaded(name)].append(name)
        self._folders.update(entry.folders)

    def _film_named(self, reference: str) -> str:
        """A copy's film may be absent from the folder, and then keeps the name as it is."""
        films = self.find(reference).names
        return films[0] if len(films) == 1 else reference

    def _add_copy(self, copy: str, film: str) -> None:
        path = _path_parts(copy)
        films_of_that_name = self._by_path.get(path)
        if films_of_that_name and film not in films_of_that_name:
            cause = Message("gives {name}, which is another film's own name", name=film_name(copy))
            raise InputError(Setting("image_names"), cause, "Rename that copy in both files.")
        self._by_copy[path] = film
        films = self._by_uploaded_copy[_as_uploaded(copy)]
        if film not in films:
            films.append(film)

    def of_patient(self, patient_id: str) -> list[str]:
        """The films of the patient with that ID."""
        return self._by_patient.get(_patient_key(patient_id), [])

    def has_a_patient(self, film: str) -> bool:
        """Whether an ID of the film's patient is known."""
        return film in self._with_a_patient

    def looks_like_an_id(self, name: str) -> bool:
        """Whether a name differs from some patient's ID in its numbers alone."""
        return _form_of(_patient_key(name)) in self._forms_of_ids

    def has_uid(self, uid: str) -> bool:
        """Whether some film has that SOPInstanceUID."""
        return uid in self._by_uid

    def dates_of(self, film: str) -> Dates:
        """The dates that are known of a film."""
        return self._dates.get(film, Dates())

    def ending_in(self, number: str) -> list[str]:
        """The films whose names end in that number, as film07.bmp does in 7."""
        ending = re.compile(rf"(?<![0-9])0*{re.escape(number)}$")
        films = []
        for stem, entries in self._by_stem.items():
            if ending.search(stem):
                films += [entry.name for entry in entries]
        return films

    def find(self, reference: str) -> Match:
        """Find the films that a name may stand for.

        Args:
            reference: What a table calls a film.

        Returns:
            The films that fit it best. There may be none, or several.
        """
        path = _path_parts(reference)
        if path in self._by_path:
            films = self._by_path[path]
            return Match([reference] if reference in films else films)
        if path in self._by_copy:
            return Match([self._by_copy[path]])
        as_uploaded = _as_uploaded(reference)
        if as_uploaded in self._by_uploaded_copy:
            return Match(self._by_uploaded_copy[as_uploaded])
        if reference in self._by_uid:
            return Match(self._by_uid[reference])
        wanted = _entry(reference)
        candidates = self._with_the_stem_of(wanted.file_name)
        if candidates:
            return self._best_of(candidates, wanted)
        return Match(self._by_upload.get(as_uploaded, []), loose=True)

    def _with_the_stem_of(self, file_name: str) -> list[_Entry]:
        """The films with the same stem, and those whose stem is the whole name: a.dcm.png."""
        entries = self._by_stem.get(_stem_key(file_name), [])
        if _stem(file_name) != file_name:
            return entries + self._by_stem.get(file_name.replace(" ", "_"), [])
        return entries

    def _best_of(self, candidates: Sequence[_Entry], wanted: _Entry) -> Match:
        """Choose among films with the wanted stem: by folder, by file name, and then by depth."""
        # A path may start with folders that are not here, as one from another computer does. If
        # it names a folder that is here, it means that folder's film and no other.
        names_a_folder_here = bool(wanted.folders) and wanted.folders[-1] in self._folders
        is_absolute = bool(_START_OF_AN_ABSOLUTE_PATH.match(wanted.name))
        in_place = [entry for entry in candidates if _end_alike(entry.folders, wanted.folders)]
        if names_a_folder_here:
            in_place = [entry for entry in in_place if entry.folders]
        may_have_moved = is_absolute and not names_a_folder_here and len(candidates) == 1
        if not in_place and not may_have_moved:
            return Match([], loose=True)

        fitting, is_other_extension = _by_file_name(in_place or candidates, wanted.file_name)
        if not fitting:
            return Match([], loose=True)

        def shared_depth(entry: _Entry) -> int:
            return min(len(entry.folders), len(wanted.folders))

        deepest = max(map(shared_depth, fitting))
        names = [entry.name for entry in fitting if shared_depth(entry) == deepest]
        has_spare_folders = deepest < len(wanted.folders) and not is_absolute
        return Match(names, loose=is_other_extension or not in_place or has_spare_folders)


def _by_file_name(entries: Sequence[_Entry], file_name: str) -> tuple[list[_Entry], bool]:
    """The entries that the file's name fits best, and whether its extension had to be ignored."""
    exact = [entry for entry in entries if entry.file_name == file_name]
    if exact:
        return exact, False
    # A spreadsheet may have dropped its zeros, so 7 fits 007.dcm as well as 7.dcm.
    if _NUMBER_WITHOUT_LEADING_ZEROS.fullmatch(file_name):
        return list(entries), False
    by_stem = [entry for entry in entries if _stem(entry.file_name) == file_name]
    if by_stem:
        return by_stem, False
    loosely = []
    for entry in entries:
        stem = _stem(entry.file_name)
        # Label Studio puts underscores for the spaces in an upload's name.
        if _stem(file_name) in (stem, stem.replace(" ", "_")):
            loosely.append(entry)
    return loosely, True


def _entry(name: str) -> _Entry:
    parts = _path_parts(name.casefold())
    return _Entry(name, folders=parts[:-1], file_name=parts[-1])


def _path_parts(name: str) -> _PathParts:
    """The folders and the file's name, whichever system wrote the path."""
    path = _as_it_looks(name.replace("\\", "/"))
    parts = tuple(part for part in path.split("/") if part not in ("", "."))
    return parts or ("",)


def _as_it_looks(name: str) -> str:
    """One spelling for names that look alike: with accents composed, and with plain spaces."""
    if name.isascii():
        return name
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFC", name))
    return re.sub(r"\s", " ", visible)


def is_same_id(one: str, other: str) -> bool:
    """Whether two texts spell one patient's ID."""
    return _patient_key(one) == _patient_key(other)


def _form_of(patient_key: str) -> str:
    return re.sub(r"\d+", "0", patient_key)


def _end_alike(first: _PathParts, second: _PathParts) -> bool:
    """Whether the shorter path is the end of the longer one."""
    from_the_end = zip(reversed(first), reversed(second), strict=False)
    return all(one == other for one, other in from_the_end)


def _stem(file_name: str) -> str:
    return _IMAGE_EXTENSION.sub("", file_name)


def _stem_key(file_name: str) -> str:
    return _without_leading_zeros(_stem(file_name)).replace(" ", "_")


def _patient_key(patient_id: str) -> str:
    return _without_leading_zeros(_as_it_looks(patient_id).casefold())


def _without_leading_zeros(name: str) -> str:
    """A spreadsheet turns 007 into 7 or 7.0, so all three give "7"."""
    number = _NUMBER.fullmatch(name)
    return number[1] if number else name


def _as_uploaded(name: str) -> str:
    """What a file's name shares with the one that Roboflow or a Django site gives its upload.

    >>> [_as_uploaded(name) for name in ("C (1).png", "c_1.png", "c-1-_png.rf.0a1b2c3d.jpg")]
    ['c 1', 'c 1', 'c 1']
    """
    stem = _stem(_entry(name).file_name)
    stem = _ROBOFLOW_ENDING.sub("", stem)
    stem = _DROPPED_ON_UPLOAD.sub("", stem)
    return " ".join(_LETTERS_AND_DIGITS.findall(stem))
