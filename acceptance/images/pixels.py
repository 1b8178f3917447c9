"""Decoded pixels: the picture that a model sees, and a digest that identifies it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from models.common.arrays import Array, Floats, Grey

_SAMPLE_STEP = 7
_LUMA_WEIGHTS = np.array([9798, 19235, 3735]) / 2**15
"""ITU-R BT.601 in 15 bits. Image digests in stored model cards depend on this rounding."""


@dataclass(frozen=True)
class Pixels:
    grey: Grey
    digest: str
    saturated_percent: float = 0.0
    """Share of the pixels whose detail the file's window turned to plain black or white."""


def pixel_digest(stored: Array) -> str:
    """A digest of where the image gets brighter and darker along its rows.

    It survives every lossless re-encoding: another container, bit depth, offset or polarity.
    """
    steps = [
        np.packbits(compare(stored[:, 1:], stored[:, :-1])) for compare in (np.greater, np.less)
    ]
    digest = hashlib.sha256(f"{stored.shape}".encode())
    for part in sorted(hashlib.sha256(step.tobytes()).digest() for step in steps):
        digest.update(part)
    if not all(step.any() for step in steps):
        # Flat or ramped rows have no structure to tell them apart by.
        digest.update(stored.tobytes())
    return digest.hexdigest()[:24]


def luminance(rgb: Array) -> Array:
    """Grey from (row, column, RGB), exact where the three channels are equal."""
    grey = np.empty(rgb.shape[:2], rgb.dtype)
    for rows in _bands(rgb):
        red, green, blue = (rgb[rows, :, channel] for channel in range(3))
        if np.array_equal(red, green) and np.array_equal(red, blue):
            grey[rows] = red
        else:
            mixed = rgb[rows, :, :3] @ _LUMA_WEIGHTS
            grey[rows] = mixed if rgb.dtype.kind == "f" else np.floor(mixed + 0.5)
    return grey


def _bands(image: Array) -> Iterator[slice]:
    """A few rows at a time, so that numpy's temporary copies stay in the processor's cache."""
    return (slice(top, top + 32) for top in range(0, len(image), 32))


def sample_of(stored: Array) -> Array:
    """Enough of the pixels for their statistics."""
    return stored[::_SAMPLE_STEP, ::_SAMPLE_STEP]


def real_span(stored: Array) -> tuple[float, float]:
    """The range of the picture, less labels or padding burnt in far outside it."""
    low, high = float(stored.min()), float(stored.max())
    if stored.dtype.itemsize == 1:
        return low, high
    sample = sample_of(stored)
    inner = sample[(sample > low) & (sample < high)]
    if inner.size > sample.size / 4:
        inner_low, inner_high = float(inner.min()), float(inner.max())
        if (width := inner_high - inner_low) > 0:
            if inner_low - low > width:
                low = float(stored[stored > low].min())
            if high - inner_high > width:
                high = float(stored[stored < high].max())
    return low, high


def stretch(values: Array, low: float, high: float) -> Floats:
    """`low` to 0 and `high` to 1, clipped."""
    return np.clip((values.astype(np.float64) - low) / ((high - low) or 1.0), 0, 1)


def to_bytes(unit: Floats) -> Grey:
    return np.rint(unit * 255).astype(np.uint8)


def every_value(stored: Array) -> Array:
    """What to tone in place of `stored`: each value of its type where a table is cheaper."""
    if stored.dtype.kind in "iu" and stored.dtype.itemsize <= 2:
        size = stored.dtype.itemsize
        return np.arange(256**size, dtype=f"u{size}").view(f"{stored.dtype.kind}{size}")
    return stored


def look_up(stored: Array, toned: Array) -> Array:
    """The toned value of each pixel, given `toned` for `every_value(stored)`."""
    if toned.ndim > 1:
        return toned
    indices = stored.view(f"u{stored.dtype.itemsize}")
    result = np.empty(stored.shape, toned.dtype)
    for rows in _bands(stored):
        np.take(toned, indices[rows], out=result[rows], mode="wrap")
    return result


def without_window(stored: Array) -> Pixels:
    toned = to_bytes(stretch(every_value(stored), *real_span(stored)))
    return Pixels(look_up(stored, toned), pixel_digest(stored))
