"""A de-identified copy of a film, written from its decoded pixels so that nothing else survives."""

import re
from io import BytesIO
from typing import Any, Literal

import pydicom
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid

from acceptance.images.header import Header, PixelSpacing
from models.common.arrays import Grey

CopyFormat = Literal["dicom", "png", "jpeg"]
SUFFIXES: dict[CopyFormat, str] = {"dicom": "dcm", "png": "png", "jpeg": "jpg"}
COPY_PREFIX = "film-"
COPY_NAME = re.compile(r"film[-_ ]([0-9a-f]{10})(?![0-9a-z])", re.IGNORECASE)
COPY_UID = re.compile(r"2\.25\.\d{20,}")

_REQUIRED_BUT_EMPTY = (
    "PatientBirthDate",
    "PatientSex",
    "StudyDate",
    "StudyTime",
    "StudyID",
    "AccessionNumber",
    "ReferringPhysicianName",
)
_UID_FIRST_DIGITS = {"SOPInstanceUID": 1, "SeriesInstanceUID": 2, "StudyInstanceUID": 3}
"""A copy's three UIDs differ only in this digit."""
_LONGEST_TAG_TEXT = 64
_MM_PER_INCH = 25.4
_JPEG_QUALITY = 95
_FASTEST_PNG_COMPRESSION = 1


def copy_name(digest: str) -> str:
    """Return the name, with no suffix, of the copy of the film whose pixels have this digest."""
    return COPY_PREFIX + digest[:10]


def copy_uid(digest: str, keyword: str = "SOPInstanceUID") -> str:
    """Return the UID `keyword` of the copy of the film whose pixels have this digest."""
    number = int(digest[:24], 16)
    return f"2.25.{_UID_FIRST_DIGITS[keyword]}{number:029}"


def copy_of(
    grey: Grey, digest: str, header: Header, spacing: PixelSpacing | None, form: CopyFormat
) -> bytes:
    """Make a film's de-identified copy.

    Args:
        grey: The decoded pixels, on the film's own grid and as they are meant to be shown.
        digest: The digest of the pixels, which gives the copy its name and UIDs.
        header: The film's header. Only its orientation and the device's make and model are kept.
        spacing: The pixel size to write into the copy, if one is known.
        form: The copy's file format.

    Returns:
        The bytes of the file.
    """
    file = BytesIO()
    if form == "dicom":
        dataset = _as_dicom(grey, digest, header, spacing)
        pydicom.dcmwrite(file, dataset, enforce_file_format=True)
    else:
        options: dict[str, Any] = {
            "quality": _JPEG_QUALITY,
            "compress_level": _FASTEST_PNG_COMPRESSION,
        }
        if spacing:
            options["dpi"] = tuple(_MM_PER_INCH / mm for mm in spacing.xy_mm)
        Image.fromarray(grey).save(file, form, **options)
    return file.getvalue()


def _as_dicom(grey: Grey, digest: str, header: Header, spacing: PixelSpacing | None) -> Dataset:
    copy = Dataset()
    copy.file_meta = FileMetaDataset()
    copy.set_pixel_data(grey, "MONOCHROME2", 8)
    _set_identity(copy, digest)

    copy.SOPClassUID = uid.SecondaryCaptureImageStorage
    copy.SpecificCharacterSet = "ISO_IR 192"
    copy.Modality = "DX"
    copy.ConversionType = "WSD"
    copy.BodyPartExamined = "SKULL"
    copy.ImageType = ["DERIVED", "SECONDARY"]
    copy.SeriesDescription = "Lateral cephalogram"
    copy.SeriesNumber = 1
    copy.InstanceNumber = 1

    copy.PatientOrientation = list(header.patient_orientation)
    for keyword in ("Manufacturer", "ManufacturerModelName"):
        text = header.technique.get(keyword, "")
        setattr(copy, keyword, text[:_LONGEST_TAG_TEXT])
    if spacing:
        _set_spacing(copy, spacing)
    return copy


def _set_identity(copy: Dataset, digest: str) -> None:
    for keyword in _REQUIRED_BUT_EMPTY:
        setattr(copy, keyword, "")
    for keyword in _UID_FIRST_DIGITS:
        setattr(copy, keyword, copy_uid(digest, keyword))
    copy.PatientID = copy_name(digest)
    copy.PatientName = f"{copy_name(digest)}^"
    copy.PatientIdentityRemoved = "YES"
    copy.DeidentificationMethod = "Only the pixels and their geometry are kept"


def _set_spacing(copy: Dataset, spacing: PixelSpacing) -> None:
    """Write the pixel size, so that a product's millimetres are on the same scale as ours."""
    x_mm, y_mm = spacing.xy_mm
    copy.PixelSpacing = [f"{y_mm:.8g}", f"{x_mm:.8g}"]
    if spacing.is_corrected:
        copy.PixelSpacingCalibrationType = "FIDUCIAL"
        copy.PixelSpacingCalibrationDescription = "Life size, in the midline"
