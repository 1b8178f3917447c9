"""From a model's raw output, as its card describes it, to points in network pixels."""

import numpy as np

from models.arrays import Array, Floats
from models.card import ModelCard
from models.geometry import Affine


def decode(output: Array, card: ModelCard) -> Floats:
    """Points (card's landmarks, 2) from one image's output. Raises ValueError if it cannot fit."""
    count, spec = len(card.landmarks), card.output
    size_wh = card.input.width, card.input.height
    output = np.asarray(output, np.float64)
    if spec.kind == "heatmaps":
        if output.ndim == 3 and spec.layout == "channels_last":
            output = output.transpose(2, 0, 1)
        if output.ndim != 3 or len(output) != count or min(output.shape[1:]) < 4:
            raise ValueError(f"its output is not {count} heatmaps, {spec.layout}")
        to_input = Affine.resizing((output.shape[2], output.shape[1]), size_wh)
        if spec.alignment == "first_pixel":
            to_input = Affine(to_input.scale_xy)
        return to_input.apply(np.array([_locate(heatmap, spec.decoding) for heatmap in output]))
    if np.squeeze(output).shape not in (np.squeeze(np.empty((count, 2))).shape, (2 * count,)):
        raise ValueError(f"its output is not {count} pairs of coordinates")
    points = output.reshape(count, 2)[:, :: -1 if spec.order == "yx" else 1]
    normalised = spec.units == "normalised"
    from_corner = spec.origin == "image_corner" if spec.origin else normalised
    if normalised:
        points = points * (np.array(size_wh) - (0 if from_corner else 1))
    return points - (0.5 if from_corner else 0.0)


def _locate(heatmap: Floats, decoding: str) -> tuple[float, float]:
    if not np.isfinite(heatmap).all() or heatmap.min() == heatmap.max():
        return np.nan, np.nan
    if decoding == "peak":
        row, column = divmod(int(heatmap.argmax()), heatmap.shape[1])
        return _refine(heatmap[row], column), _refine(heatmap[:, column], row)
    weights = np.exp(heatmap - heatmap.max()) if decoding == "soft_argmax" else heatmap.clip(0)
    if not (total := weights.sum()):
        return np.nan, np.nan
    x, y = (weights.sum(axis) @ np.arange(weights.shape[1 - axis]) / total for axis in (0, 1))
    return float(x), float(y)


def _refine(line: Floats, peak: int) -> float:
    """The top of the parabola through the peak and its neighbours."""
    if not 0 < peak < len(line) - 1:
        return float(peak)
    before, top, after = line[peak - 1 : peak + 2]
    curvature = before - 2 * top + after
    return float(peak + (0.5 * (before - after) / curvature if curvature else 0.0))
