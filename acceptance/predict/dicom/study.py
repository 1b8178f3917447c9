"""What the objects share: the film that they refer to, their origin, and their codes."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset, uid

from acceptance.predict.captions import TITLE
from acceptance.predict.measurements import Placed
from acceptance.report.fonts import code_point
from models.card import library_versions
from models.common.arrays import Floats
from models.common.text import printable

PROGRAM = "ceph-accept"
UNVERIFIED = "Made by an algorithm, and not verified"
SCHEME = "99CEPHACCEPT"
"""The 99 marks a private scheme (PS3.3 section 8.2). Few landmarks have a standard code."""
_LONGEST_MEANING = 64
_ASCII_FOR = str.maketrans({"\N{EN DASH}": "-", "°": "deg", "\\": "/"})
"""DICOM takes a backslash for the end of one value and the start of the next."""
_BLANK_IN_A_STAND_IN = (
    "PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber", "StudyID",
    "StudyDate", "StudyTime",
)  # fmt: skip
REFERENCE_TAGS = ("StudyInstanceUID", "SeriesInstanceUID", "SOPClassUID", "SOPInstanceUID")
"""A film needs each of these for results to refer to it."""


@dataclass(frozen=True)
class Algorithm:
    """What placed the points."""

    name: str
    version: str
    """The start of the SHA-256 of the model's file."""


def plain(text: str) -> str:
    """Make text ASCII, since the objects keep the film's character set for its patient's name.

    >>> plain("Björk\u2013Jarabak 2°")
    'Bjork-Jarabak 2deg'
    """
    decomposed = unicodedata.normalize("NFKD", printable(text).translate(_ASCII_FOR))
    without_accents = [letter for letter in decomposed if not unicodedata.combining(letter)]
    return "".join(letter if letter.isascii() else code_point(letter) for letter in without_accents)


def private_code(value: str, meaning: str) -> hd.sr.CodedConcept:
    """Make a code of this project's own scheme."""
    return hd.sr.CodedConcept(plain(value), SCHEME, plain(meaning)[:_LONGEST_MEANING])


def analysis_code() -> hd.sr.CodedConcept:
    """Return the code that marks an object as a cephalometric analysis."""
    return private_code("analysis", TITLE)


def corner_points(placed: Placed) -> Floats:
    """Return (landmark, xy) in stored pixels from the film's corner (PS3.3 C.18.6.1.1).

    DICOM has no place for a point outside the image, and moving it would falsify it: it is NaN.
    """
    points = placed.prediction.points_px + 0.5
    is_in_range = (points >= 0) & (points <= np.array(placed.film.size_wh))
    is_inside = is_in_range.all(axis=-1, keepdims=True)
    return np.where(is_inside, points, np.nan)


def stand_in(film: Dataset) -> Dataset:
    """Copy only the tags that highdicom needs, as it refuses real films' irregular ones."""
    dataset = Dataset()
    for keyword in (*REFERENCE_TAGS, "Rows", "Columns"):
        dataset[keyword] = film[keyword]
    for keyword in _BLANK_IN_A_STAND_IN:
        setattr(dataset, keyword, None)
    # It expects these of every SOP class that may have several frames, such as XA.
    dataset.SharedFunctionalGroupsSequence = [Dataset()]
    dataset.PerFrameFunctionalGroupsSequence = [Dataset()]
    return dataset


def new_series(number: int, description: str) -> dict[str, Any]:
    """Return the arguments that every highdicom object takes, with fresh UIDs."""
    scheme = hd.coding_schemes.CodingSchemeIdentificationItem(
        SCHEME, f"{PROGRAM} cephalometric terms", responsible_organization=PROGRAM
    )
    return {
        "series_instance_uid": hd.UID(),
        "series_number": number,
        "series_description": f"{description} (algorithm, unverified)",
        "sop_instance_uid": hd.UID(),
        "instance_number": 1,
        "manufacturer": PROGRAM,
        "manufacturer_model_name": "ceph-predict",
        "software_versions": library_versions().get(PROGRAM, "unknown"),
        "device_serial_number": None,
        "coding_schemes": [scheme],
        "transfer_syntax_uid": uid.ExplicitVRLittleEndian,
    }


def join_study(result: hd.SOPClass, film: Dataset) -> None:
    """Give it the film's patient and study just as they are, or an archive may file it apart."""
    result.copy_patient_and_study_information(film)
    if "SpecificCharacterSet" in film:
        result.SpecificCharacterSet = film.SpecificCharacterSet
