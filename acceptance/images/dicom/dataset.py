"""Opening a DICOM file, with or without its preamble (PS3.10 section 7.1), and reading values."""

import math
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import pydicom
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.filereader import read_dataset, read_preamble
from pydicom.multival import MultiValue

from acceptance.images.header import MAX_PIXELS

_MAX_HEADER_BYTES = 32 * 2**20
_MAX_BYTES = MAX_PIXELS * 6 + _MAX_HEADER_BYTES
_PIXEL_GROUP, _UNDEFINED_LENGTH = 0x7FE0, 0xFFFFFFFF
_DELIMITER = b"\xfe\xff\xdd\xe0\0\0\0\0"
_SYNTAX_BY_ENCODING = {
    (True, True): uid.ImplicitVRLittleEndian,
    (False, True): uid.ExplicitVRLittleEndian,
    (False, False): uid.ExplicitVRBigEndian,
}


def is_dicom(start: bytes) -> bool:
    """Tell DICOM by a file's first 132 bytes: the prefix, or else an early tag of group 2 or 8."""
    if start[128:132] == b"DICM" or start[:4] == b"DICM":
        return True
    little = start[:2] in (b"\2\0", b"\x08\0") and start[3:4] == b"\0"
    return len(start) == 132 and (little or start[:3] == b"\0\x08\0")


def is_dicom_file(path: Path) -> bool:
    """Tell whether a file starts as DICOM does."""
    with path.open("rb") as file:
        return is_dicom(file.read(132))


def open_dataset(path: Path, *, pixels: bool, unclosed: bool = False) -> Dataset:
    """Read a DICOM file, whole or only as far as its pixels.

    `unclosed` allows compressed pixels that lack their closing delimiter, as some units write them.
    It is for callers that decode the frame, which shows whether it was cut short.
    """
    if path.stat().st_size > _MAX_BYTES and pixels:
        raise ValueError("larger than any image within the size limit")
    with path.open("rb") as file:
        start = 0
        if read_preamble(file, force=True) is None:
            start = 4 if file.read(4) == b"DICM" else 0
            file.seek(start)
        meta = read_dataset(file, False, True, stop_when=lambda tag, *_: tag.group != 2)
        if meta.get("TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian:
            dataset = _inflate(file, pixels)
            dataset.file_meta = FileMetaDataset(meta)
            return dataset
        file.seek(start)
        stream = BytesIO(file.read(_MAX_BYTES)) if start else file
        dataset = pydicom.dcmread(stream, force=True, stop_before_pixels=not pixels)
        if unclosed and not dataset:  # pydicom has then dropped every element
            file.seek(start)
            dataset = pydicom.dcmread(BytesIO(file.read(_MAX_BYTES) + _DELIMITER), force=True)
    if not dataset.file_meta.get("TransferSyntaxUID"):
        implicit, little = dataset.original_encoding
        dataset.file_meta.TransferSyntaxUID = _SYNTAX_BY_ENCODING[bool(implicit), bool(little)]
    return dataset


def _inflate(file: BinaryIO, pixels: bool) -> Dataset:
    """PS3.5 section A.5. pydicom would inflate it all, however large, even for the header."""
    limit = _MAX_BYTES if pixels else _MAX_HEADER_BYTES
    inflated = zlib.decompressobj(-zlib.MAX_WBITS).decompress(file.read(limit), limit)
    stop = None if pixels else lambda tag, *_: tag.group >= _PIXEL_GROUP
    return read_dataset(BytesIO(inflated), False, True, stop_when=stop)


def ends_early(dataset: Dataset) -> bool:
    """Tell whether the file was cut off inside a value, which pydicom does not report.

    Ask before reading any value, as pydicom then forgets its length.
    """
    return any(
        isinstance(element, RawDataElement)
        and element.length not in (_UNDEFINED_LENGTH, len(element.value or b""))
        for element in dataset.values()
    )


def _values(dataset: Dataset, keyword: str) -> list[Any]:
    try:
        value = dataset.get(keyword)
    except (ValueError, TypeError, OverflowError):
        # Malformed for its VR, such as a decimal comma: fall back on the bytes.
        value = dataset.get_item(keyword).value
    if isinstance(value, bytes):
        return list(value.decode("latin-1").split("\\"))
    if isinstance(value, MultiValue | list):
        return list(value)
    return [] if value is None else [value]


def text_of(dataset: Dataset, keyword: str) -> str:
    """Return a tag's values without padding, joined by backslashes; "" if it is absent."""
    return "\\".join(" ".join(str(v).replace("\0", " ").split()) for v in _values(dataset, keyword))


def numbers_of(dataset: Dataset, keyword: str) -> list[float]:
    """Return a tag's numbers, or none if it is absent, empty or not all finite numbers."""
    try:
        numbers = [float(str(v).strip("\0").replace(",", ".")) for v in _values(dataset, keyword)]
    except ValueError:
        return []
    return numbers if all(map(math.isfinite, numbers)) else []


def number_of(dataset: Dataset, keyword: str, default: float) -> float:
    """Return a tag's first number, or `default` if it has none."""
    return next(iter(numbers_of(dataset, keyword)), default)
