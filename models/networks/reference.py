"""The reference model: one heatmap network that finds the head, then looks closer."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.landmarks import LANDMARKS
from models.networks.base import LandmarkNetwork
from models.networks.heatmaps import local_soft_argmax, spread_about
from models.networks.layers import HeatmapHead, conv_norm, enlarge

CROP_PX = 320
FINDING_SPANS = 1.3
FINAL_SPANS = (1.1, 1.2)
"""Sides of the crops whose points are averaged, as multiples of the landmarks' extent."""
_SMALLEST_SPAN_PX = 64.0
DECODER_WIDTH = 64
FINDING_PX = 128
NOSE_ROOM, CLOSE_SPANS = 0.13, 1.1
"""The tip of the nose lies ahead of the 19 by this share of their extent; then the crop's side."""


class Reference(LandmarkNetwork):
    """Returns points and each one's spread, both in pixels of the letterboxed input.

    Every pass is inside the graph. Crops are two matrix products, not a sampling operator, so
    they are antialiased and run in any runtime.
    """

    output_names: tuple[str, ...] = ("points", "spread")

    def __init__(self, n_landmarks: int) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            "resnet18", in_chans=1, features_only=True, out_indices=(1, 2, 3, 4)
        )
        self.lateral = nn.ModuleList(
            conv_norm(width, DECODER_WIDTH, kernel=1, relu=False) for width in (512, 256, 128, 64)
        )
        self.merge = nn.ModuleList(conv_norm(DECODER_WIDTH, DECODER_WIDTH) for _ in range(3))
        self.head = HeatmapHead(DECODER_WIDTH, n_landmarks)

    def heatmaps(self, crop: Tensor) -> Tensor:
        """Return logits at stride 4 for square crops of any multiple of 32 pixels."""
        logits: Tensor = self.head(self.features(crop))
        return logits

    def features(self, crop: Tensor) -> Tensor:
        """Return the decoder's maps, from which the heatmaps are made."""
        centred = crop - crop.mean((2, 3), keepdim=True)
        deviation = ((centred * centred).mean((2, 3), keepdim=True) + 1e-6).sqrt()
        levels = self.backbone(centred / deviation)[::-1]
        features, *finer = (layer(level) for layer, level in zip(self.lateral, levels, strict=True))
        for merge, level in zip(self.merge, finer, strict=True):
            features = merge(enlarge(features) + level)
        decoded: Tensor = features
        return decoded

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Find the head in two passes, and then average two close crops of it."""
        size = image.shape[-1]
        zero = image[:, :, :1, 0] * 0
        points, _ = self._look(image, torch.cat([zero, zero], -1) + (size - 1) / 2, zero + size)
        centre, span = _extent(points)
        points, _ = self._look(image, centre, span * FINDING_SPANS)
        centre, span = _extent(points)
        looks = [self._look(image, centre, span * spans) for spans in FINAL_SPANS]
        return tuple(torch.stack(values).mean(0) for values in zip(*looks, strict=True))

    def _look(self, image: Tensor, centre: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        """Points and spread from the square at `centre` (batch, 1, 2) of `side` (batch, 1, 1)."""
        crop, first, step = crop_of(image, centre, side)
        logits = self.heatmaps(crop)
        points = local_soft_argmax(logits)
        return first + points * step, spread_about(points, logits) * step[:, 0]


class TwoPass(Reference):
    """The same network, run on a thumbnail of the whole image and then once on the head."""

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Find the head on the thumbnail, and then place the points in one close crop."""
        shrink = image.shape[-1] // FINDING_PX
        found = self.heatmaps(functional.avg_pool2d(image, shrink))
        return self._look(image, *close_square(found, shrink))


def close_square(logits: Tensor, shrink: int) -> tuple[Tensor, Tensor]:
    """Return the close crop's centre and side, from a thumbnail `shrink` times smaller."""
    points = local_soft_argmax(logits[:, : len(LANDMARKS)]) * shrink + (shrink - 1) / 2
    nose_room = _extent(points)[1] * torch.tensor([NOSE_ROOM, 0.0], device=logits.device)
    centre, span = _extent(torch.cat([points, points + nose_room], 1))
    return centre, span * CLOSE_SPANS


def crop_of(image: Tensor, centre: Tensor, side: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Return a square of CROP_PX, and its first pixel's (x, y) and pixel size in the image."""
    step = side / CROP_PX
    first = centre - step * ((CROP_PX - 1) / 2)
    columns = _resampler(first[..., 0:1], step, image.shape[-1])
    rows = _resampler(first[..., 1:2], step, image.shape[-2])
    return (rows @ image[:, 0] @ columns.transpose(1, 2)).unsqueeze(1), first, step


def _extent(points: Tensor) -> tuple[Tensor, Tensor]:
    low, high = points.amin(1, keepdim=True), points.amax(1, keepdim=True)
    return (low + high) / 2, (high - low).amax(2, keepdim=True).clamp(min=_SMALLEST_SPAN_PX)


def _resampler(first: Tensor, step: Tensor, size: int) -> Tensor:
    """Triangle-filter weights (batch, crop pixel, image pixel); beyond the image is black."""
    crop = torch.arange(CROP_PX, dtype=torch.float32, device=first.device).unsqueeze(1)
    source = torch.arange(size, dtype=torch.float32, device=first.device)
    reach = step.clamp(min=1.0)
    weights = torch.relu(reach - (first + crop * step - source).abs())
    return weights / torch.maximum(weights.sum(-1, keepdim=True), reach * reach * 0.5)
