"""Points drawn on a radiograph: blue circles as traced, orange crosses as predicted."""

from collections.abc import Sequence

import cv2
import numpy as np

from acceptance.images.pool import DecoderPool
from acceptance.images.worker import Request
from acceptance.report.document import Picture
from acceptance.result import ScoredImage
from models.architectures import ARCHITECTURES
from models.arrays import Array, Floats
from models.errors import InputError
from models.landmarks import LANDMARKS
from models.preprocessing import Prepared

CANVAS = ARCHITECTURES["reference"].input
"""Any letterbox of about a thousand pixels would do."""
_THUMBNAIL_PX = 520
_BLUE, _ORANGE, _WHITE, _BLACK = (233, 180, 86), (0, 159, 230), (255, 255, 255), (0, 0, 0)


def draw(
    grey: Array, predicted: Floats, traced: Floats | None = None, doubtful: Array | None = None
) -> Array:
    """Points are in the pixels of `grey`; a doubtful one is labelled with a question mark."""
    canvas = cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)

    def at(points: Floats | None, index: int) -> tuple[int, int] | None:
        if points is None or not np.isfinite(points[index]).all():
            return None
        x, y = np.rint(points[index].clip(-1e4, 1e4)).astype(int).tolist()
        return x, y

    for index, name in enumerate(LANDMARKS):
        found, true = at(predicted, index), at(traced, index)
        label = name + "?" * bool(doubtful is not None and doubtful[index])
        if found and true:
            cv2.line(canvas, found, true, _WHITE, 1, cv2.LINE_AA)
        for width, outline in ((3, _BLACK), (1, None)):
            if true:
                cv2.circle(canvas, true, 4, outline or _BLUE, width + 1, cv2.LINE_AA)
            if found:
                cv2.drawMarker(
                    canvas,
                    found,
                    outline or _ORANGE,
                    cv2.MARKER_TILTED_CROSS,
                    7,
                    width + 1,
                    cv2.LINE_AA,
                )
        if anchor := true or found:
            for shift, colour in ((1, _BLACK), (0, _WHITE)):
                corner = anchor[0] + 7 + shift, anchor[1] - 4 + shift
                cv2.putText(
                    canvas, label, corner, cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA
                )
    return canvas


def encode_jpeg(canvas: Array) -> bytes:
    return cv2.imencode(".jpg", canvas, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()


def thumbnails(images: Sequence[ScoredImage], *, ignore_window: bool) -> dict[str, Picture]:
    """By image name. Each is cropped to its points, which also drops most burnt-in text."""
    requests = [
        (
            image,
            Request(
                image.path,
                (CANVAS,),
                image.spacing_xy_mm[1] / image.spacing_xy_mm[0],
                False,
                ignore_window,
            ),
        )
        for image in images
        if image.path
    ]
    with DecoderPool() as pool:
        return {
            image.image: _thumbnail(image, decoded.prepared[0])
            for (image, _), decoded in zip(
                requests, pool.stream(r for _, r in requests), strict=True
            )
            if not isinstance(decoded, InputError)
        }


def _thumbnail(image: ScoredImage, prepared: Prepared) -> Picture:
    traced, predicted = (
        prepared.to_network.apply(np.array([point or (np.nan, np.nan) for point in points]))
        for points in (image.traced_px, image.predicted_px)
    )
    both = np.concatenate([traced, predicted]).clip(0, CANVAS.width)
    low, high = np.nanmin(both, 0), np.nanmax(both, 0)
    scale = _THUMBNAIL_PX / max(1.25 * (high - low).max(), 200)
    shift = _THUMBNAIL_PX / 2 - scale * (low + high) / 2
    matrix = np.array([[scale, 0, shift[0]], [0, scale, shift[1]]])
    grey = cv2.warpAffine(prepared.grey, matrix, (_THUMBNAIL_PX, _THUMBNAIL_PX))
    canvas = draw(grey, predicted * scale + shift, traced * scale + shift)
    error = "no point predicted" if image.mre_mm is None else f"{image.mre_mm:.2f} mm"
    return Picture(encode_jpeg(canvas), f"{image.image}: {error}", media_type="image/jpeg")
