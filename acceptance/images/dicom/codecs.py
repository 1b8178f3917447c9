"""Stored pixel values from each transfer syntax (PS3.5 section 8.2).

Compressed frames go to imagecodecs: it is BSD-licensed and fast, and pydicom's own plugins read
12-bit JPEG only through a GPL library. Its RLE decoder takes six times as long as this one.
"""

import struct

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels import pixel_array

from acceptance.images.dicom.dataset import text_of
from models.common.arrays import Array

_ITEM, _END_OF_IMAGE = b"\xfe\xff\x00\xe0", b"\xff\xd9"
_JPEG_2000_SIZE = b"\xff\x4f\xff\x51"
_FRAME_MARKERS = {0xC0, 0xC1, 0xC2, 0xC3, 0xF7}
_COLOUR_MARKERS = {0xE0: b"JFIF", 0xEE: b"Adobe"}
_LOSSLESS_JPEG = (uid.JPEGLossless, uid.JPEGLosslessSV1)


def stored_values(dataset: Dataset) -> tuple[Array, str]:
    """Decode the pixels, as (row, column) or (row, column, sample), with their colour space."""
    if not dataset.get("PixelData"):
        raise ValueError("its pixel data is missing or cut short")
    syntax = dataset.file_meta.TransferSyntaxUID
    colour = text_of(dataset, "PhotometricInterpretation").upper()
    if not syntax.is_encapsulated:
        stored = pixel_array(
            dataset, raw=True, allow_excess_frames=False, correct_unused_bits=False
        )
        stored = stored.astype(stored.dtype.newbyteorder("="), copy=False)
        return _within_stored_bits(stored, dataset), colour
    frame = dataset.PixelData
    if frame.startswith(_ITEM):  # some units store the stream bare, against PS3.5 section A.4
        frame = next(generate_frames(frame, number_of_frames=1))
    shape = dataset.Rows, dataset.Columns
    if syntax == uid.RLELossless:
        stored = _run_length(frame, dataset)
    elif syntax in uid.JPEG2000TransferSyntaxes:
        size = frame.index(_JPEG_2000_SIZE)
        right, bottom, left, top = struct.unpack_from(">4I", frame, size + 8)
        # PS3.5 section 8.2.4: where the two differ, the stream's bit depth is the true one.
        dataset.HighBit = frame[size + 42] & 0x7F
        dataset.BitsStored = dataset.HighBit + 1
        _check_stream(frame, (bottom - top, right - left), shape)
        stored = imagecodecs.jpeg2k_decode(frame)
        colour = "RGB" if colour in ("YBR_ICT", "YBR_RCT") else colour
    elif syntax in (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes):
        stored, colour = _jpeg(frame, syntax, shape, colour)
    else:
        raise ValueError(f"its compression, {syntax.name}, is not supported")
    if stored.ndim == 3 and stored.shape[:2] != shape:
        stored = stored.transpose(1, 2, 0)
    return _within_stored_bits(stored, dataset), colour


def _check_stream(frame: bytes, declared: tuple[int, int], expected: tuple[int, int]) -> None:
    """Refuse a frame of the wrong size, or a cut one, which a decoder would fill with grey."""
    if declared != expected:
        raise ValueError(
            f"its compressed frame is {declared} pixels and its header says {expected}"
        )
    if _END_OF_IMAGE not in frame.rstrip(b"\0")[-16:]:
        raise ValueError("its compressed frame is cut short")


def _jpeg(frame: bytes, syntax: str, shape: tuple[int, int], colour: str) -> tuple[Array, str]:
    position = 2
    states_its_colour = False
    while (marker := frame[position + 1]) not in _FRAME_MARKERS:
        if marker == 0xFF:  # a fill byte
            position += 1
            continue
        states_its_colour |= frame.startswith(
            _COLOUR_MARKERS.get(marker, b"\xff\xff"), position + 4
        )
        position += 2 + int.from_bytes(frame[position + 2 : position + 4])
    rows, columns, samples = struct.unpack_from(">2HB", frame, position + 5)
    _check_stream(frame, (rows, columns), shape)
    if syntax in uid.JPEGLSTransferSyntaxes:
        return imagecodecs.jpegls_decode(frame), colour
    if samples == 1:
        return imagecodecs.jpeg8_decode(frame), colour
    if states_its_colour and syntax not in _LOSSLESS_JPEG:
        return imagecodecs.jpeg8_decode(frame, outcolorspace="RGB"), "RGB"
    # With equal spaces in and out nothing is converted, and the header says what the samples are.
    return imagecodecs.jpeg8_decode(frame, colorspace="RGB", outcolorspace="RGB"), colour


def _run_length(frame: bytes, dataset: Dataset) -> Array:
    """PS3.5 annex G: one PackBits segment for each byte of each sample, high byte first."""
    count, *starts = struct.unpack_from("<16I", frame)
    size = dataset.BitsAllocated // 8
    samples = dataset.SamplesPerPixel
    if count != size * samples:
        raise ValueError(f"it has {count} RLE segments where {size * samples} are needed")
    pixels = dataset.Rows * dataset.Columns
    planes = np.empty((pixels, samples, size), np.uint8)
    for index, (start, end) in enumerate(zip(starts, [*starts[1:count], len(frame)], strict=False)):
        segment = imagecodecs.packbits_decode(frame[start:end], out=pixels + 256)
        if len(segment) < pixels:
            raise ValueError("an RLE segment is cut short")
        planes[:, index // size, size - 1 - index % size] = np.frombuffer(segment, np.uint8, pixels)
    stored = planes.view(f"<u{size}").reshape(dataset.Rows, dataset.Columns, samples)
    return stored[..., 0] if samples == 1 else stored


def _within_stored_bits(stored: Array, dataset: Dataset) -> Array:
    """Drop the unused high bits and extend the sign, which JPEG knows nothing of."""
    size = stored.dtype.itemsize
    signed = dataset.get("PixelRepresentation") == 1
    bits = int(dataset.get("BitsStored") or 8 * size)
    if bits > 8 * size:
        return stored
    stored = stored.view(f"{'i' if signed else 'u'}{size}")
    # Old files may keep the value in the high bits. Others only claim to, and use the low ones.
    low_unused = int(dataset.get("HighBit") or 0) + 1 - bits
    if low_unused > 0 and not (stored & ((1 << low_unused) - 1)).any():
        stored = stored >> low_unused
    elif low_unused > 0:
        bits = min(bits + low_unused, 8 * size)
    unused = 8 * size - bits
    return (stored << unused) >> unused if unused else stored
