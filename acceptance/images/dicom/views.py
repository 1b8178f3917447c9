"""Telling a lateral cephalogram from a clinic's other images, by the tags alone."""

import re
import unicodedata

from pydicom import Dataset

from acceptance.images.dicom.dataset import text_of

RADIOGRAPHY = {"", "DX", "CR", "DR", "RG", "OT", "SC", "XA", "RF", "PX"}
_PANORAMIC_WIDTH_OVER_HEIGHT = 1.75
_ORIENTATIONS = {
    "AF": (0, False), "PF": (0, True), "HA": (1, False), "HP": (1, True),
    "PH": (2, False), "AH": (2, True), "FP": (3, False), "FA": (3, True),
}  # fmt: skip
_LATERAL = re.compile(r"\b(LAT|LL\b|RL\b|FRS\b|PROFIL)")
_CEPH = re.compile(r"CEPH|[CK]EFAL|\bFRS\b|\bFERNROE?NTG")
_DISTANT = re.compile(r"\bTELE ?(R?RADIOGRA|RX\b|ROE?NTG)")
"""A dentist's word for a cephalogram in many languages, but also used of the spine and chest."""
_HEAD = re.compile(r"\b(SKULL|HEAD\b|CRAN[EI]O?\b)")
_JAW_JOINT = re.compile(r"\b(TMJ|ATM\b|TEMPORO ?MANDIB|KIEFERGELENK)")
_SIGNS = {
    "a panoramic image": re.compile(r"\b(PANO|PAN\b|OPG\b|OPT\b|ORTHOPAN)"),
    "a frontal image": re.compile(r"\b(FRONTAL|PA\b|AP\b|POSTERO ?ANTERIOR|ANTERO ?POSTERIOR)"),
    "an image of another body part": re.compile(r"\b(HAND|WRIST|CARP|CHEST)"),
}
_OTHER_PARTS = re.compile(
    r"\b(CHEST|THORAX|RIB|ABDOMEN|PELVIS|HIP|FEMUR|KNEE|LEG|ANKLE|FOOT|TOE|CALCANEUS|SHOULDER"
    r"|HUMERUS|ELBOW|FOREARM|ARM|WRIST|HAND|FINGER|THUMB|EXTREMITY|BREAST|[CTLS]*SPINE)\b"
)
"""Of BodyPartExamined (PS3.16 annex L). A hospital has far more lateral knees than heads."""


def _words(dataset: Dataset, *keywords: str) -> str:
    """Join these tags' words, in capitals and with no accents."""
    text = unicodedata.normalize("NFKD", " ".join(text_of(dataset, k) for k in keywords))
    return re.sub(r"[\W_]+", " ", "".join(c for c in text if not unicodedata.combining(c)).upper())


def _description(dataset: Dataset) -> str:
    # Not the study's description, which often covers a panoramic and a lateral image together.
    words = _words(dataset, "SeriesDescription", "ProtocolName", "ImageType", "BodyPartExamined")
    views = dataset.get("ViewCodeSequence") or []
    return " ".join(
        [words, _words(dataset, "ViewPosition"), *(_words(v, "CodeMeaning") for v in views)]
    )


def declared_view(dataset: Dataset) -> str | None:
    """Say what Modality or ViewPosition declares the image to be, unless it is a lateral film."""
    modality, position = (_words(dataset, tag).strip() for tag in ("Modality", "ViewPosition"))
    if modality not in RADIOGRAPHY:
        return f"not a cephalogram (Modality {modality[:16]})"
    if position in ("AP", "PA"):
        return f"a frontal image (ViewPosition {position})"
    # Some combined units label their cephalograms PX too.
    hints = f"{_description(dataset)} {_words(dataset, 'StudyDescription')}"
    if modality == "PX" and not any(sign.search(hints) for sign in (_LATERAL, _CEPH, _DISTANT)):
        return "a panoramic image (Modality PX)"
    return None


def likely_view(dataset: Dataset, width_over_height: float) -> str | None:
    """Say what its description or shape suggests that it is, unless that is a lateral film."""
    description = _description(dataset)
    says_ceph = _CEPH.search(description)
    if _OTHER_PARTS.search(_words(dataset, "BodyPartExamined")) and not says_ceph:
        return "an image of another body part (by its description)"
    if _JAW_JOINT.search(description) and not says_ceph:
        return "an image of the jaw joint (by its description)"
    if _LATERAL.search(description):
        return None
    for view, sign in _SIGNS.items():
        if sign.search(description) and not (says_ceph and "panoramic" in view):
            return f"{view} (by its description)"
    if width_over_height > _PANORAMIC_WIDTH_OVER_HEIGHT:
        return "a panoramic image (by its shape)"
    row_direction = text_of(dataset, "PatientOrientation")[:1].upper()
    if row_direction in ("L", "R") and not says_ceph:
        return "a frontal image (by its PatientOrientation)"
    return None


def says_lateral_head(dataset: Dataset) -> bool:
    """Tell whether the image's own tags name both the lateral view and the head.

    If they do not, and they name no other view, only the picture can tell.
    """
    description = _description(dataset)
    return bool(
        _LATERAL.search(description) and (_CEPH.search(description) or _HEAD.search(description))
    )


def orientation(dataset: Dataset) -> tuple[int, bool | None]:
    """Find the anticlockwise quarter turns to upright, and whether the head then faces left.

    PatientOrientation gives the ways in which x and y run (PS3.3 section C.7.6.1.1.1).
    """
    x, _, y = text_of(dataset, "PatientOrientation").upper().partition("\\")
    return _ORIENTATIONS.get(x[:1] + y[:1], (0, {"A": False, "P": True}.get(x[:1])))
