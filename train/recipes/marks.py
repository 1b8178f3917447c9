"""What people and programs leave on a film: planes, outlines, dots and text.

The marks lie near the landmarks, as real ones do, but far enough off that the network gains
nothing by following them. A second opinion must not repeat the points that a product has drawn.
"""

import string

import cv2
import numpy as np

from models.common.arrays import Array, Floats, Grey

_OFF_SHARE = 0.02
"""How far a mark lies from its landmark, as an SD and a share of the crop's side: about 3 mm."""
_CHARACTERS = list(string.ascii_letters + string.digits + " .:-")


def with_marks(crop: Floats, points_px: Floats, rng: np.random.Generator) -> Floats:
    """Draw some kinds of mark on a square crop, whose grey runs from 0 to 1."""
    traced = points_px[np.isfinite(points_px).all(-1)]
    for draw in (_planes, _outlines, _dots, _text):
        if rng.random() < 0.6:
            ink = np.zeros(crop.shape, np.uint8)
            draw(ink, traced + rng.normal(0, _OFF_SHARE * len(crop), traced.shape), rng)
            cover = ink * np.float32(rng.uniform(0.4, 1) / 255)
            crop = crop + cover * (np.float32(rng.choice([1, 1, 0, rng.random()])) - crop)
    return crop


def with_landmark_hidden(crop: Floats, points_px: Floats, rng: np.random.Generator) -> Floats:
    """Blur away the anatomy at one landmark, which must then be placed from what is around it."""
    traced = points_px[np.isfinite(points_px).all(-1)]
    radius = rng.uniform(0.02, 0.06) * len(crop)
    x, y = rng.choice(traced) + rng.normal(0, radius / 3, 2)
    rows, columns = np.ogrid[: len(crop), : len(crop)]
    cover = np.clip(3 * (1 - np.hypot(columns - x, rows - y) / radius), 0, 1)
    blurred = cv2.blur(crop, (int(radius) + 1,) * 2)
    return np.asarray(crop + cover * (blurred - crop), np.float32)


def _planes(ink: Grey, points_px: Floats, rng: np.random.Generator) -> None:
    for _ in range(rng.integers(2, 12)):
        start, end = rng.choice(points_px, 2, replace=False)
        beyond = rng.choice([0, rng.uniform(0, 1)]) * (end - start)
        _stroke(ink, np.array([start - beyond, end + beyond]), rng)


def _outlines(ink: Grey, points_px: Floats, rng: np.random.Generator) -> None:
    for start in rng.choice(points_px, rng.integers(2, 8)):
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.3, 20).cumsum()
        steps = np.stack([np.cos(headings), np.sin(headings)], -1) * len(ink) / 80
        _stroke(ink, start + steps.cumsum(0), rng)


def _dots(ink: Grey, points_px: Floats, rng: np.random.Generator) -> None:
    radius = max(1, round(rng.uniform(0.003, 0.012) * len(ink)))
    thickness = int(rng.choice([cv2.FILLED, cv2.FILLED, 1]))
    for point in points_px[rng.random(len(points_px)) < rng.uniform(0.3, 1)]:
        cv2.circle(ink, _whole(point), radius, 255, thickness, cv2.LINE_AA)


def _text(ink: Grey, points_px: Floats, rng: np.random.Generator) -> None:
    labels = [(point, rng.integers(1, 4)) for point in rng.choice(points_px, rng.integers(12))]
    captions = [(rng.uniform(0, len(ink), 2), rng.integers(4, 20)) for _ in range(rng.integers(4))]
    height = rng.uniform(0.6, 1.6) * len(ink) / 1000
    for point, length in labels + captions:
        words = "".join(rng.choice(_CHARACTERS, length))
        cv2.putText(
            ink, words, _whole(point), cv2.FONT_HERSHEY_SIMPLEX, height, 255, 1, cv2.LINE_AA
        )


def _stroke(ink: Grey, path_px: Floats, rng: np.random.Generator) -> None:
    thickness = 2 if rng.random() < len(ink) / 1000 else 1
    cv2.polylines(ink, [np.rint(path_px).astype(np.int32)], False, 255, thickness, cv2.LINE_AA)


def _whole(point_px: Array) -> tuple[int, int]:
    return round(point_px[0]), round(point_px[1])
