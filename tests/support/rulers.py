"""The demo's patients with a cephalostat's ruler drawn in, or with marks that look like one."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from tests.support.clinics import patient, write_dicom

TRUE_MM = 0.204
"""The size at which the demo's heads are of the usual size. Their tags say 8 % more."""


def bars(grey, corner_px, size_px, period_px, slant=0.0, contrast=90):
    """`grey` with a band of soft bars. `size_px` is the band's width and length."""
    rows, columns = np.indices(grey.shape)
    x = columns - corner_px[0]
    y = rows - corner_px[1]
    along = y * np.cos(slant) + x * np.sin(slant)
    across = x * np.cos(slant) - y * np.sin(slant)
    width, length = size_px
    inside = (across >= 0) & (across < width) & (along >= 0) & (along < length)
    wave = (1 + np.cos(2 * np.pi * along / period_px)) / 2
    return (grey + inside * contrast * wave).clip(0, 255).astype(np.uint8)


def with_ruler(seed, size_mm=TRUE_MM, pitch_mm=1, **drawing):
    source = patient(seed)
    corner = source.points_px[1] + (70, -140)
    return bars(source.grey, corner, (20, 45 / size_mm), pitch_mm / size_mm, **drawing)


def notched_strip(grey, corner_px, period_px, length_px=200, contrast=90):
    """`grey` with an upright strip of metal, which has notches cut into its right side."""
    rows, columns = np.indices(grey.shape)
    x = columns - corner_px[0]
    y = rows - corner_px[1]
    inside = (x >= 0) & (x < 22) & (y >= 0) & (y < length_px)
    notches = np.clip(0.5 + np.cos(2 * np.pi * y / period_px), 0, 1) * (x >= 12)
    metal = ndimage.gaussian_filter(inside * (1 - notches), 0.6)
    return (grey + contrast * metal).clip(0, 255).astype(np.uint8)


def scale_bar(grey, top_px, period_px, stroke_px=1, ink=255, smooth=False):
    """`grey` with a viewer's scale bar: a line, its ticks, and a longer one in every five."""
    zoom = 4 if smooth else 1
    mask = Image.new("L", (grey.shape[1] * zoom, grey.shape[0] * zoom))
    pen = ImageDraw.Draw(mask)
    x, top = np.rint(top_px) * zoom
    rows = np.rint(top + np.arange(0, 240, period_px) * zoom)
    pen.line([(x, top), (x, rows[-1])], 255, stroke_px * zoom)
    for number, y in enumerate(rows):
        length = 12 if number % 5 else 20
        pen.line([(x - length * zoom, y), (x, y)], 255, stroke_px * zoom)
    picture = Image.fromarray(grey).copy()
    picture.paste(ink, mask=mask.reduce(zoom))
    return np.asarray(picture)


def bead_chain(grey, top_px, radius_px, hollow=False, slant=0.0):
    """`grey` with a chain of 16 metal beads on a wire."""
    rows, columns = np.indices(grey.shape)
    x = columns - top_px[0]
    y = rows - top_px[1]
    along = y * np.cos(slant) + x * np.sin(slant)
    across = x * np.cos(slant) - y * np.sin(slant)
    period = 2.8 * radius_px
    from_centre = np.hypot(along % period - period / 2, across) / radius_px
    metal = np.sqrt(np.maximum(1 - from_centre**2, 0))
    if hollow:
        metal -= np.sqrt(np.maximum(0.8**2 - from_centre**2, 0))
    metal = np.maximum(metal, 0.2 * (abs(across) < 1))
    metal *= (along >= 0) & (along < 16 * period)
    return (grey + 170 * ndimage.gaussian_filter(metal, 0.7)).clip(0, 255).astype(np.uint8)


def write_with_rulers(seeds, folder="images", size_mm=lambda seed: TRUE_MM, **tags):
    """DICOMs, and their true points by name. A film whose `size_mm` is None has no ruler."""
    return {
        f"{seed}.dcm": write_dicom(
            f"{folder}/{seed}.dcm",
            seed,
            grey=with_ruler(seed, size_mm(seed)) if size_mm(seed) else None,
            **tags,
        )
        for seed in seeds
    }


CHILDS_MM = 0.179
"""The size at which the demo's heads are children's. Ticks of 2 mm could then be of 2.5 mm."""


def write_children(seeds, folder="images", **tags):
    """Films with no pixel size in their tags, whose ruler's pitch must be asked for."""
    return {
        f"{seed}.dcm": write_dicom(
            f"{folder}/{seed}.dcm",
            seed,
            grey=with_ruler(seed, CHILDS_MM, pitch_mm=2),
            PixelSpacing=None,
            **tags,
        )
        for seed in seeds
    }
