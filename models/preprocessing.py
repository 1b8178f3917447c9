"""The one way from a radiograph to a network's input, with the map that leads back."""

from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from models.arrays import Floats, Grey
from models.card import InputSpec
from models.geometry import Affine

_PILLOW_FILTERS = {"bilinear": Image.Resampling.BILINEAR, "bicubic": Image.Resampling.BICUBIC}


@dataclass(frozen=True)
class Prepared:
    """An image at the network's size, and the map from stored pixels to network pixels."""

    grey: Grey
    to_network: Affine

    def mirrored(self) -> "Prepared":
        flip = Affine.mirroring(self.grey.shape[1])
        return Prepared(np.ascontiguousarray(self.grey[:, ::-1]), self.to_network.then(flip))


def prepare(
    grey: Grey, spec: InputSpec, *, pixel_aspect: float = 1.0, mirror: bool = False
) -> Prepared:
    """Resize `grey` as the card says.

    `pixel_aspect` is a pixel's height over its width, which a letterbox undoes so that the head
    keeps its true shape. `mirror` turns a head that faces left to the right.
    """
    height, width = grey.shape
    size = spec.width, spec.height
    if spec.resize == "letterbox":
        scale = min(spec.width / width, spec.height / (height * pixel_aspect))
        size = max(1, round(width * scale)), max(1, round(height * pixel_aspect * scale))
    resized = resize(grey, size, spec.interpolation)
    to_network = Affine.resizing((width, height), size)
    if mirror:
        resized, to_network = resized[:, ::-1], to_network.then(Affine.mirroring(size[0]))
    left, top = (spec.width - size[0]) // 2, (spec.height - size[1]) // 2
    if spec.letterbox_anchor == "top_left":
        left = top = 0
    canvas = np.full((spec.height, spec.width), spec.letterbox_grey, np.uint8)
    canvas[top : top + size[1], left : left + size[0]] = resized
    return Prepared(canvas, to_network.then(Affine(offset_xy=(left, top))))


def resize(grey: Grey, size_wh: tuple[int, int], interpolation: str = "area") -> Grey:
    """Resize with antialiasing, as `Affine.resizing` describes."""
    shrinks = size_wh[0] <= grey.shape[1] and size_wh[1] <= grey.shape[0]
    if interpolation == "area" and shrinks:
        return np.asarray(cv2.resize(grey, size_wh, interpolation=cv2.INTER_AREA), np.uint8)
    # OpenCV's area rule stops averaging as soon as one axis grows.
    resample = _PILLOW_FILTERS.get(interpolation, Image.Resampling.BILINEAR)
    return np.asarray(Image.fromarray(grey).resize(size_wh, resample))


def to_tensor(greys: Grey, spec: InputSpec) -> Floats:
    """Prepared images (batch, row, column) as the float32 batch that the card describes."""
    rule = spec.normalisation
    mean, std = (
        np.broadcast_to(np.array(values, np.float32), spec.channels)[:, None, None]
        for values in (rule.mean, rule.std)
    )
    batch = (greys[:, None] * np.float32(rule.scale / 255) - mean) / std
    if spec.layout == "channels_last":
        batch = batch.transpose(0, 2, 3, 1)
    return np.ascontiguousarray(batch, dtype=np.float32)
