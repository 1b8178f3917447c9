"""The reference model: one heatmap network that finds the head, then looks closer."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.architectures import POINTS_NAME, SPREAD_NAME
from models.landmarks import LANDMARKS
from models.networks.base import LandmarkNetwork
from models.networks.heatmaps import local_soft_argmax, spread_about
from models.networks.layers import HeatmapHead, conv_norm, enlarge

CROP_PX = 320
"""The side to which every crop is resampled."""
FINDING_PX = 128
"""The side of the thumbnail on which `TwoPass` finds the head."""
DECODER_WIDTH = 64
NOSE_ROOM = 0.13
"""The tip of the nose lies ahead of the 19 by this share of their span."""

# The sides of the crops, in spans. A span is the longer side of the box around the points.
FINDING_SPANS = 1.3
FINAL_SPANS = (1.1, 1.2)
CLOSE_SPANS = 1.1

_SMALLEST_SPAN_PX = 64.0
_BACKBONE_WIDTHS = (512, 256, 128, 64)
"""The channels of ResNet-18's stages, from the coarsest to the finest."""
_VARIANCE_FLOOR = 1e-6


class Reference(LandmarkNetwork):
    """A network that returns points and their spreads, in pixels of the letterboxed input.

    Every pass is inside the graph. Crops are two matrix products, not a sampling operator, so
    they are antialiased and run in any runtime.
    """

    output_names: tuple[str, ...] = (POINTS_NAME, SPREAD_NAME)

    def __init__(self, n_landmarks: int) -> None:
        super().__init__()
        self.backbone = timm.create_model(
            "resnet18", in_chans=1, features_only=True, out_indices=(1, 2, 3, 4)
        )
        self.lateral = nn.ModuleList(
            conv_norm(width, DECODER_WIDTH, kernel=1, relu=False) for width in _BACKBONE_WIDTHS
        )
        self.merge = nn.ModuleList(
            conv_norm(DECODER_WIDTH, DECODER_WIDTH) for _ in _BACKBONE_WIDTHS[1:]
        )
        self.head = HeatmapHead(DECODER_WIDTH, n_landmarks)

    def heatmaps(self, crop: Tensor) -> Tensor:
        """Return logits at stride 4 for square crops of any multiple of 32 pixels."""
        logits: Tensor = self.head(self.features(crop))
        return logits

    def features(self, crop: Tensor) -> Tensor:
        """Return the decoder's maps, from which the heatmaps are made."""
        centred = crop - crop.mean((2, 3), keepdim=True)
        variance = (centred * centred).mean((2, 3), keepdim=True)
        standardised = centred / (variance + _VARIANCE_FLOOR).sqrt()
        coarsest_first = reversed(self.backbone(standardised))
        levels = [layer(level) for layer, level in zip(self.lateral, coarsest_first, strict=True)]
        features: Tensor = levels[0]
        for merge, level in zip(self.merge, levels[1:], strict=True):
            features = merge(enlarge(features) + level)
        return features

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Find the head in two passes, and then average two close crops of it."""
        points, _ = self._look(image, *_whole_square(image))
        centre, span = extent_of(points)
        points, _ = self._look(image, centre, span * FINDING_SPANS)
        centre, span = extent_of(points)
        looks = [self._look(image, centre, span * spans) for spans in FINAL_SPANS]
        points_by_look, spreads_by_look = zip(*looks, strict=True)
        return torch.stack(points_by_look).mean(0), torch.stack(spreads_by_look).mean(0)

    def _look(self, image: Tensor, centre: Tensor, side: Tensor) -> tuple[Tensor, Tensor]:
        """Return the points and their spreads, from the square that `crop_of` cuts out."""
        crop, origin, step = crop_of(image, centre, side)
        logits = self.heatmaps(crop)
        points = local_soft_argmax(logits)
        return origin + points * step, spread_about(points, logits) * step[:, 0]


class TwoPass(Reference):
    """The same network, run on a thumbnail of the whole image and then once on the head."""

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Find the head on the thumbnail, and then place the points in one close crop."""
        shrink = image.shape[-1] // FINDING_PX
        thumbnail_logits = self.heatmaps(functional.avg_pool2d(image, shrink))
        centre, side = close_square(thumbnail_logits, shrink)
        return self._look(image, centre, side)


def _whole_square(image: Tensor) -> tuple[Tensor, Tensor]:
    """Return the centre and side of the whole image, in the shapes that `crop_of` takes."""
    size = image.shape[-1]
    # Made from the image, these zeros keep the batch size free in an exported graph.
    zeros = image[:, :, :1, 0] * 0
    centre = torch.cat([zeros, zeros], -1) + (size - 1) / 2
    return centre, zeros + size


def close_square(logits: Tensor, shrink: int) -> tuple[Tensor, Tensor]:
    """Return the close crop's centre and side, from a thumbnail `shrink` times smaller."""
    thumbnail_points = local_soft_argmax(logits[:, : len(LANDMARKS)])
    points = thumbnail_points * shrink + (shrink - 1) / 2
    _, span_of_the_19 = extent_of(points)
    nose_room = span_of_the_19 * torch.tensor([NOSE_ROOM, 0.0], device=logits.device)
    centre, span = extent_of(torch.cat([points, points + nose_room], 1))
    return centre, span * CLOSE_SPANS


def crop_of(image: Tensor, centre: Tensor, side: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cut a square out of each image, and resample it to `CROP_PX`.

    Args:
        image: Images (batch, 1, row, column).
        centre: Each square's centre (batch, 1, 2), as (x, y) in the image's pixels.
        side: Each square's side (batch, 1, 1), in the image's pixels.

    Returns:
        The crops, their origins and their steps. A point in a crop lies at `origin + point * step`
        in its image.
    """
    step = side / CROP_PX
    origin = centre - step * ((CROP_PX - 1) / 2)
    columns = _resampler(origin[..., 0:1], step, image.shape[-1])
    rows = _resampler(origin[..., 1:2], step, image.shape[-2])
    crop = rows @ image[:, 0] @ columns.transpose(1, 2)
    return crop.unsqueeze(1), origin, step


def extent_of(points: Tensor) -> tuple[Tensor, Tensor]:
    """Return the centre and the span of the box around each image's points."""
    low = points.amin(1, keepdim=True)
    high = points.amax(1, keepdim=True)
    centre = (low + high) / 2
    span = (high - low).amax(2, keepdim=True)
    return centre, span.clamp(min=_SMALLEST_SPAN_PX)


def _resampler(origin: Tensor, step: Tensor, size: int) -> Tensor:
    """Return a triangle filter's weights (batch, crop pixel, image pixel) along one axis."""
    crop_pixels = torch.arange(CROP_PX, dtype=torch.float32, device=origin.device).unsqueeze(1)
    image_pixels = torch.arange(size, dtype=torch.float32, device=origin.device)
    reach = step.clamp(min=1.0)
    distances = (origin + crop_pixels * step - image_pixels).abs()
    weights = torch.relu(reach - distances)
    total = weights.sum(-1, keepdim=True)
    # Beyond the image there is little weight or none, and the crop fades to black.
    least_total = reach * reach * 0.5
    return weights / torch.maximum(total, least_total)
