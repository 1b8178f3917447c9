"""Rows of marks that are no ruler, drawn at random into real films: scale bars and bead chains."""

from io import BytesIO

import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from models.common.arrays import Floats, Grey

_SUPERSAMPLING = 4


def without_ruler(grey: Grey, ends_px: Floats, px_per_mm: float, kept: float = 0.0) -> Grey:
    """Fade the ruler between two ends into the film behind it, but for the share that is `kept`."""
    left, top = np.maximum(ends_px.min(axis=0) - 12 * px_per_mm, 0).astype(int)
    right, bottom = (ends_px.max(axis=0) + 12 * px_per_mm).astype(int)
    box = grey[top:bottom, left:right].astype(float)
    behind = np.median(box[:, : round(3 * px_per_mm)], axis=1, keepdims=True)
    behind = ndimage.gaussian_filter(behind, 5 * px_per_mm)
    faded = grey.copy()
    faded[top:bottom, left:right] = np.rint(behind + kept * (box - behind))
    return faded


def with_scale_bar(grey: Grey, top_px: Floats, px_per_mm: float, rng: np.random.Generator) -> Grey:
    """Draw a viewer's scale bar down from `top_px`, in a random style and at a wrong scale."""
    pitch_mm = rng.choice([1, 2, 5, 10])
    period_px = pitch_mm * px_per_mm * rng.choice([0.8, 0.87, 0.92, 1.09, 1.13])
    n_ticks = max(11, round(rng.choice([50, 100]) / pitch_mm) + 1)
    stroke_px = int(min(rng.integers(1, 4), max(1, period_px // 2)))
    tick_px = rng.uniform(1.5, 4.5) * px_per_mm
    side = rng.choice([-1, 1])
    overhang = rng.choice([0, 0, 0, 1])
    long_every = rng.choice([2, 5, 10, 1000])
    has_numbers = long_every * period_px > 5 * px_per_mm and rng.random() < 0.6
    zoom = int(rng.choice([1, _SUPERSAMPLING]))

    half_width = round(20 * px_per_mm)
    margin = round(3 * px_per_mm)
    size = np.array([2 * half_width, round(n_ticks * period_px) + 2 * margin])
    mask = Image.new("L", tuple(size * zoom))
    pen = ImageDraw.Draw(mask)
    font = ImageFont.load_default(3 * px_per_mm * zoom)
    x = half_width * zoom
    rows = np.rint((margin + np.arange(n_ticks) * period_px) * zoom)
    if rng.random() < 0.8:
        pen.line([(x, rows[0]), (x, rows[-1])], 255, stroke_px * zoom)
    for number, y in enumerate(rows):
        is_long = number % long_every == 0
        reach = side * tick_px * zoom * (1.8 if is_long else 1)
        pen.line([(x - overhang * reach, y), (x + reach, y)], 255, stroke_px * zoom)
        if is_long and has_numbers:
            middle = x + reach + side * 3 * px_per_mm * zoom
            pen.text((middle, y), str(number * pitch_mm), 255, font, anchor="mm")
    mask = mask.reduce(zoom)

    film = Image.fromarray(grey).copy()
    left = round(top_px[0]) - half_width
    top = round(top_px[1]) - margin
    ink = int(rng.choice([255, 255, 226, 180, 150, 0]))
    if ink and rng.random() < 0.25:
        film.paste(0, (left + 1, top + 1), mask)
    film.paste(ink, (left, top), mask)
    return np.asarray(film)


def with_bead_chain(grey: Grey, top_px: Floats, px_per_mm: float, rng: np.random.Generator) -> Grey:
    """Hang a chain of solid or hollow metal beads from `top_px`, as X-rays would show it."""
    radius = rng.uniform(0.6, 2.3) * px_per_mm
    period = 2 * radius * rng.uniform(1.05, 1.6)
    hollow_radius = radius * rng.choice([0, 0.7, 0.85])
    length = rng.uniform(40, 110) * px_per_mm
    slant = rng.normal(0, 0.04) * rng.choice([0, 1, 1])

    left = max(0, round(top_px[0] - 20 * px_per_mm))
    box = np.s_[: round(top_px[1] + length), left : round(top_px[0] + 20 * px_per_mm)]
    behind = grey[box].astype(float)
    rows, columns = np.indices(behind.shape)
    x = columns + left - top_px[0]
    y = rows - top_px[1]
    along = y * np.cos(slant) + x * np.sin(slant)
    across = x * np.cos(slant) - y * np.sin(slant)
    from_bead = along % period - period / 2
    squared = from_bead**2 + across**2
    metal = np.sqrt(np.maximum(radius**2 - squared, 0))
    metal -= np.sqrt(np.maximum(hollow_radius**2 - squared, 0))
    link = np.sqrt(np.maximum((radius * rng.uniform(0.1, 0.3)) ** 2 - across**2, 0))
    metal += link * (abs(from_bead) > 0.6 * radius)
    opacity = 1 - np.exp(-rng.uniform(1, 6) * metal / radius)
    opacity = ndimage.gaussian_filter(opacity * (along > 0), rng.uniform(0.6, 1.2))

    chained = grey.copy()
    chained[box] = np.rint(behind + opacity * (rng.uniform(170, 255) - behind).clip(0))
    return chained


def as_saved(grey: Grey, points_px: Floats, rng: np.random.Generator) -> tuple[Grey, Floats, float]:
    """Perhaps resize a film a little, and perhaps save it as a JPEG.

    Returns:
        The film, the points on it, and the factor by which it was enlarged.
    """
    film = Image.fromarray(grey)
    zoom = 1.0
    if rng.random() < 0.5:
        zoom = rng.uniform(0.75, 1.25)
        size = (round(film.width * zoom), round(film.height * zoom))
        filters = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS]
        film = film.resize(size, filters[rng.integers(len(filters))])
    if rng.random() < 0.5:
        file = BytesIO()
        film.save(file, "JPEG", quality=int(rng.integers(60, 96)))
        film = Image.open(file)
    return np.asarray(film), points_px * zoom, zoom
