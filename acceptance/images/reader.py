"""The one image reader. It goes by a file's content, never its name."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from acceptance.images.dicom.dataset import is_dicom
from acceptance.images.dicom.display import read_dicom_pixels
from acceptance.images.dicom.tags import read_dicom_header
from acceptance.images.header import EXPORT_AGAIN, Header, damaged
from acceptance.images.pixels import Pixels
from acceptance.images.raster import is_raster, read_raster_header, read_raster_pixels
from models.common.errors import InputError


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            # pydicom's warnings quote the values of tags, which may be a patient's.
            warnings.simplefilter("ignore")
            yield
    except InputError:
        raise
    except Exception as error:  # a damaged file can make a parser raise anything
        raise damaged(path, error) from error


def read_header(path: Path, device_tags: Sequence[str] = ()) -> Header | None:
    """None for a file that is no image, such as a DICOMDIR or a text file."""
    with _reading(path):
        with path.open("rb") as file:
            start = file.read(132)
        if is_dicom(start):
            return read_dicom_header(path, device_tags)
        return read_raster_header(path) if is_raster(start) else None


def read_pixels(path: Path, *, ignore_window: bool = False) -> Pixels:
    """The image as it is meant to be shown: 8-bit grey, bone bright, on the stored pixel grid."""
    header = read_header(path)
    if header is None:
        raise InputError(path, "is not a DICOM, PNG, JPEG, BMP or TIFF image", EXPORT_AGAIN)
    if header.refusal:
        raise InputError(path, *header.refusal)
    with _reading(path):
        return (
            read_dicom_pixels(path, ignore_window) if header.is_dicom else read_raster_pixels(path)
        )
