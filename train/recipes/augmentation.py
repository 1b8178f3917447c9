"""Random crops of a radiograph that imitate other patients, units and processing."""

import cv2
import numpy as np

from models.common.arrays import Array, Floats, Grey

WIDE_SHARE = 0.2
WIDE_SPANS, TIGHT_SPANS = (1.4, 3.2), (1.1, 1.36)
CLOSE_SPANS = (1.03, 1.22)
_MAX_TURN_DEGREES = 12.0
_WAVES = 4
_GRID = 32


def random_crop(
    grey: Grey,
    points_px: Floats,
    size: int,
    rng: np.random.Generator,
    *,
    framed_px: Floats | None = None,
    wide: bool | None = None,
    wide_spans: tuple[float, float] = WIDE_SPANS,
) -> tuple[Floats, Floats]:
    """Cut a bent, turned and scaled square around the landmarks, and move them with it.

    The crop is `size` pixels square, with grey from 0 to 1. With `framed_px` it frames those points
    instead, more closely. Unless `wide` is given, one crop in five shows most of the film.
    """
    framed = points_px if framed_px is None else framed_px
    low, high = np.nanmin(framed, 0), np.nanmax(framed, 0)
    span = max(float((high - low).max()), grey.shape[0] / 8)
    wide = rng.random() < WIDE_SHARE if wide is None else wide
    tight = TIGHT_SPANS if framed_px is None else CLOSE_SPANS
    spans = np.exp(rng.uniform(*np.log(wide_spans if wide else tight)))
    centre = (low + high) / 2 + rng.uniform(-1, 1, 2) * span * (0.4 * (spans - 1) if wide else 0.05)
    turn = np.radians(_MAX_TURN_DEGREES * rng.triangular(-1, 0, 1) * (1.6 if wide else 1.2))
    rotation = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    linear = rotation @ (np.eye(2) + rng.normal(0, 0.03, (2, 2))) * span * spans
    frequencies = rng.normal(0, 5.0, (2, _WAVES)) * spans
    phases = rng.uniform(0, 2 * np.pi, _WAVES)
    amplitudes = rng.normal(0, 0.006, (_WAVES, 2)) / spans

    def bend(unit: Floats) -> Floats:
        return np.asarray(np.sin(unit @ frequencies + phases) @ amplitudes)

    # Sampled at twice the size and then halved, for antialiasing. The bend is smooth, so it is
    # evaluated on a coarse grid, one cell wider than the crop so that its edges are exact too.
    axis = (np.arange(-1, _GRID + 1) + 0.5) / _GRID - 0.5
    unit = np.stack(np.meshgrid(axis, axis), -1)
    coarse = ((unit + bend(unit)) @ linear.T + centre).astype(np.float32)
    cell = 2 * size // _GRID
    x, y = (
        cv2.resize(part, None, fx=cell, fy=cell)[cell:-cell, cell:-cell]
        for part in cv2.split(coarse)
    )
    visible = _collimate(grey, low, high, rng)
    crop = cv2.remap(visible, x, y, cv2.INTER_LINEAR)
    crop = cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)

    moved = straight = (points_px - centre) @ np.linalg.inv(linear).T
    for _ in range(6):
        moved = straight - bend(moved)
    return crop.astype(np.float32) / 255, (moved + 0.5) * size - 0.5


def _collimate(grey: Grey, low: Floats, high: Floats, rng: np.random.Generator) -> Grey:
    """Sometimes a narrower field of view, which still holds every landmark."""
    if rng.random() > 0.3:
        return grey
    margins = rng.uniform(0.05, 0.6, (2, 2)) * (high - low).max()
    left, top = np.maximum(low - margins[0], 0).astype(int)
    right, bottom = np.maximum(high + margins[1], 0).astype(int)
    narrowed = np.full_like(grey, 0 if rng.random() < 0.75 else rng.integers(256))
    narrowed[top:bottom, left:right] = grey[top:bottom, left:right]
    return narrowed


def random_appearance(crop: Array, rng: np.random.Generator) -> Floats:
    """Vary a crop's exposure, sharpness and noise, and sometimes cover a part of it."""
    size = len(crop)
    crop = crop ** np.float32(2 ** rng.uniform(-1, 1))
    choice = rng.random()
    if choice < 0.3:
        sharpening = rng.uniform(0.3, 2)
        crop = crop + sharpening * (crop - cv2.GaussianBlur(crop, (0, 0), rng.uniform(1, 5)))
    elif choice < 0.45:
        coarse = cv2.resize(crop, (10, 10), interpolation=cv2.INTER_AREA)
        background = cv2.resize(coarse, crop.shape)
        crop = crop - rng.uniform(0.2, 0.7) * (background - background.mean())
    elif choice < 0.65:
        crop = cv2.GaussianBlur(crop, (0, 0), rng.uniform(0.4, 1.3))
    gain = np.exp(rng.normal(0, 0.12, (4, 4))).astype(np.float32)
    crop = np.clip(crop * cv2.resize(gain, crop.shape, interpolation=cv2.INTER_CUBIC), 0, 1.1)
    if rng.random() < 0.25:
        top, left = rng.integers(size, size=2)
        height, width = rng.integers(4, size // 6, size=2)
        crop[top : top + height, left : left + width] = rng.random()
    if rng.random() < 0.5:
        crop = crop + rng.standard_normal(crop.shape, np.float32) * rng.uniform(0, 0.03)
    return np.asarray(crop, np.float32)
