"""The tags that say how a film was made, under the names that the alarms give them."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from acceptance.catalog.devices import equipment_of
from acceptance.images.header import Header
from acceptance.signals import Tags

MAKE_AND_MODEL = "make and model"
SERIAL = "serial number"
PIXEL_SIZE = "pixel size"
MATRIX = "matrix"
MODEL_FILE = "product's model file"
"""It is no tag of the film, but a change of it is noticed in the same way."""
_MODEL_DIGEST_LENGTH = 12
_MATRIX_TOLERANCE = 0.005
"""On real devices, pictures of one field of view differ in width by a pixel or two."""


def tags_of(header: Header) -> Tags:
    """Return the tags of a film that the monitor watches. One that is absent is empty."""
    technique = header.technique
    make_and_model, serial, station = equipment_of(technique)
    different_sizes_mm = dict.fromkeys(header.spacing.xy_mm if header.spacing else ())
    width, height = header.size_wh
    return {
        MAKE_AND_MODEL: make_and_model,
        SERIAL: serial,
        "station": station,
        "software version": technique.get("SoftwareVersions", ""),
        "bit depth": technique.get("BitsStored", ""),
        "processing description": technique.get("AcquisitionDeviceProcessingDescription", ""),
        PIXEL_SIZE: " x ".join(f"{mm:.4g} mm" for mm in different_sizes_mm),
        MATRIX: f"{width} x {height}",
    }


def model_tag(sha256: str) -> Tags:
    """Return the tag that says which model file answered."""
    return {MODEL_FILE: sha256[:_MODEL_DIGEST_LENGTH]}


def is_known(tag: str, value: str, known: Collection[str]) -> bool:
    """Whether a tag's value is among the known ones. A matrix need only be close to one."""
    if tag == MATRIX:
        return any(_is_same_matrix(value, other) for other in known)
    return value in known


def _is_same_matrix(first: str, second: str) -> bool:
    sides = zip(first.split(" x "), second.split(" x "), strict=True)
    return all(
        math.isclose(int(one), int(other), rel_tol=_MATRIX_TOLERANCE) for one, other in sides
    )


def tally(films: Iterable[Tags]) -> dict[str, Counter[str]]:
    """For each tag, count the films that have each of its values."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for tags in films:
        for name, value in tags.items():
            counts[name][value] += 1
    return counts
