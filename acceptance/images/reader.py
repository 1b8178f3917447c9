"""The one image reader. It goes by a file's content, never its name."""

from collections.abc import Sequence
from pathlib import Path

from acceptance.images.dicom.dataset import is_dicom
from acceptance.images.dicom.display import read_dicom_pixels
from acceptance.images.dicom.tags import read_dicom_header
from acceptance.images.header import EXPORT_AGAIN, Header, parsing
from acceptance.images.pixels import Pixels
from acceptance.images.raster import is_raster, read_raster_header, read_raster_pixels
from models.common.errors import InputError


def read_header(path: Path, device_tags: Sequence[str] = ()) -> Header | None:
    """Read a film's header. Return None for a file that is no image, such as a DICOMDIR."""
    with parsing(path):
        with path.open("rb") as file:
            start = file.read(132)
        if is_dicom(start):
            return read_dicom_header(path, device_tags)
        return read_raster_header(path) if is_raster(start) else None


def read_pixels(path: Path, *, ignore_window: bool = False, apply_exif: bool = False) -> Pixels:
    """Decode a film as it is meant to be shown: 8-bit grey, bone bright, on the stored grid."""
    header = read_header(path)
    if header is None:
        raise InputError(path, "is not a DICOM, PNG, JPEG, BMP or TIFF image", EXPORT_AGAIN)
    if refusal := header.refused(apply_exif=apply_exif):
        raise InputError(path, *refusal)
    with parsing(path):
        if header.is_dicom:
            return read_dicom_pixels(path, ignore_window)
        return read_raster_pixels(path, apply_exif=apply_exif and header.turned_by_exif)
