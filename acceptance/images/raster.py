"""PNG, JPEG, BMP and TIFF. Their dots per inch are never taken for a pixel size.

Programs disagree on whether to apply an EXIF rotation, so the frame of any points that come with
such an image cannot be known. It is refused, unless the caller has no points and asks for it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, Image, JpegImagePlugin, PngImagePlugin, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from acceptance.images.header import Header, Refusal, size_refusal
from acceptance.images.pixels import Pixels, luminance, without_window
from models.common.errors import InputError

# Opened directly, because Image.open applies a size limit of its own that is global state.
_OPENERS: dict[bytes, Callable[[BinaryIO], Image.Image]] = {
    b"\x89PNG": PngImagePlugin.PngImageFile,
    b"\xff\xd8\xff": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
    b"II*\0": TiffImagePlugin.TiffImageFile,
    b"MM\0*": TiffImagePlugin.TiffImageFile,
}
_WHITE_IS_ZERO = 0
_CHECKSUM_BYTES = 4
_UPRIGHTING = {
    2: (0, True),
    3: (2, False),
    4: (2, True),
    5: (3, True),
    6: (3, False),
    7: (1, True),
    8: (1, False),
}
"""By EXIF orientation: a viewer's anticlockwise quarter turns, and whether it then mirrors."""
EXIF_REFUSAL = Refusal(
    "carries an EXIF rotation, which some tracing programs apply and others ignore",
    "Save it upright without the tag, as it was shown when traced.",
)


def is_raster(start: bytes) -> bool:
    """Tell a PNG, JPEG, BMP or TIFF file by its first bytes."""
    # Two letters prove little; a bitmap's header also has four reserved zeros.
    return start.startswith(tuple(_OPENERS)) and (start[:2] != b"BM" or not any(start[6:10]))


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    """From an open file, since Pillow garbles a turned TIFF that it can map by its name."""
    with path.open("rb") as file:
        start = file.read(4)
        file.seek(0)
        yield next(opener for magic, opener in _OPENERS.items() if start.startswith(magic))(file)


def read_raster_header(path: Path) -> Header:
    """Read a picture file's size, and any reason to refuse it, without decoding it."""
    with _open(path) as image:
        size_wh = image.size
        # The base class reads what the header gave; PNG's own method would decode the pixels.
        uprighting = _uprighting(Image.Image.getexif(image))
        if uprighting and uprighting[0] % 2 and image.format != "TIFF":  # Pillow turns those
            size_wh = size_wh[::-1]
        refusal = size_refusal(size_wh)
        if not refusal and _has_more_pages(image):
            refusal = Refusal(
                "has several pages", "Save the cephalogram's page as a file of its own."
            )
        itk = _itk_spacing_xy_mm(path) if image.format == "PNG" else None
        return Header(
            path,
            size_wh,
            itk_spacing_xy_mm=itk,
            turned_by_exif=bool(uprighting and not refusal),
            refusal=refusal or (EXIF_REFUSAL if uprighting else None),
        )


def _itk_spacing_xy_mm(path: Path) -> tuple[float, float] | None:
    """ITK takes the numbers in a PNG's sCAL chunk for millimetres, whatever unit it states."""
    with path.open("rb") as file:
        file.seek(len(b"\x89PNG\r\n\x1a\n"))
        chunks = PngImagePlugin.ChunkStream(file)
        while (chunk := chunks.read())[0] not in (b"IDAT", b"IEND"):
            kind, start, length = chunk
            if kind == b"sCAL":
                with suppress(ValueError):
                    x, y = map(float, file.read(length)[1:].split(b"\0"))
                    return (x, y) if 0 < x < np.inf and 0 < y < np.inf else None
                return None
            file.seek(start + length + _CHECKSUM_BYTES)
    return 1.0, 1.0


def _has_more_pages(image: Image.Image) -> bool:
    """A thumbnail after the picture is not a page."""
    if getattr(image, "n_frames", 1) == 1:
        return False
    width = image.width
    image.seek(1)
    return image.width > width / 2


def _uprighting(exif: Image.Exif) -> tuple[int, bool] | None:
    return _UPRIGHTING.get(exif.get(Tag.Orientation, 1))


def read_raster_pixels(path: Path, *, apply_exif: bool = False) -> Pixels:
    """Decode a picture file to grey, stretched over its whole range."""
    with _open(path) as image:
        if image.format == "PNG" and image.mode in ("RGB", "RGBA", "LA"):
            # Pillow keeps only the high byte of 16-bit colour.
            stored = imagecodecs.png_decode(path.read_bytes())
            stored = luminance(stored) if stored.shape[-1] > 2 else stored[..., 0]
        elif isinstance(image, TiffImagePlugin.TiffImageFile) and _is_deep(image):
            stored = imagecodecs.tiff_decode(path.read_bytes())
            if stored.ndim == 3:
                stored = luminance(stored if len(stored) > 4 else stored.transpose(1, 2, 0))
            if image.tag_v2.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO:
                stored = stored.max() - stored
        else:
            stored = np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("L"))
        # A PNG may hold its EXIF after the pixels. Pillow drops the tag of a TIFF that it turned.
        if uprighting := _uprighting(image.getexif()):
            if not apply_exif:
                raise InputError(path, *EXIF_REFUSAL)
            turns, mirrors = uprighting
            stored = np.rot90(stored, turns)[:, :: -1 if mirrors else 1]
    return without_window(np.ascontiguousarray(stored, stored.dtype.newbyteorder("=")))


def _is_deep(image: TiffImagePlugin.TiffImageFile) -> bool:
    return bool(np.max(image.tag_v2.get(Tag.BitsPerSample, 1)) > 8)
