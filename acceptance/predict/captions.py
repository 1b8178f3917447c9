"""The words that say whose film a page is of, so that it can be filed."""

import re

from acceptance.catalog.film import Film
from acceptance.catalog.patients import is_anonymous
from models.common.text import printable

TITLE = "Cephalometric analysis"
"""Of a film's pages, and of its DICOM results."""

_DICOM_DATE = re.compile(r"^(\d{4})(\d\d)(\d\d)$")
_FILE_ENDING = re.compile(r"\.[A-Za-z]{3,5}$")
_NOT_IN_A_FILE_NAME = re.compile(r'[<>:"/\\|?*]')
_LONGEST_FILE_NAME = 120
_KEPT_AT_THE_START = 70
_KEPT_AT_THE_END = 49
_PATIENT_DETAILS_IN_A_FILE_NAME = 2


def heading_of(film: Film) -> str:
    """The patient, the film's date and its name. A film that names nobody gets its whole path."""
    patient = _patient_details(film)
    if patient:
        details = ", ".join([*patient, *_film_date(film)])
        return printable(f"{details} ({film.label})")
    path = str(film.header.path.resolve()) if film.header else film.label
    return printable(", ".join([path, *_film_date(film)]))


def file_name_of(film: Film, path: str) -> str:
    """The patient, the film's date and its path, as a file name that every system allows.

    Args:
        film: The film that the file is about.
        path: The film's path below its folder.

    Returns:
        A name with no ending. One that would be too long loses its middle.
    """
    patient = _patient_details(film)[:_PATIENT_DETAILS_IN_A_FILE_NAME]
    text = " ".join([*patient, *_film_date(film), _FILE_ENDING.sub("", path)])
    words = _NOT_IN_A_FILE_NAME.sub(" ", printable(text)).split()
    name = " ".join(words)
    if len(name) <= _LONGEST_FILE_NAME:
        return name
    return f"{name[:_KEPT_AT_THE_START]}…{name[-_KEPT_AT_THE_END:]}"


def _patient_details(film: Film) -> list[str]:
    """The name, ID and birth date in the tags. Empty if they have no real name or ID."""
    header = film.header
    if header is None:
        return []
    # DICOM puts = between a name's alphabetic and other forms, and ^ between its parts.
    alphabetic_name = header.patient_name.partition("=")[0]
    name = " ".join(alphabetic_name.replace("^", " ").split())
    details = []
    if name and not is_anonymous(name):
        details.append(name)
    if header.patient_id and not is_anonymous(header.patient_id):
        details.append(f"ID {header.patient_id}")
    if details and header.birth_date:
        born = _DICOM_DATE.sub(r"\1-\2-\3", header.birth_date)
        details.append(f"born {born}")
    return details


def _film_date(film: Film) -> list[str]:
    if film.header and film.header.acquired:
        return [f"film of {film.header.acquired}"]
    return []
