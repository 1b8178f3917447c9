"""The close-up stage: a second network that looks again at a small patch around each point."""

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from models.architectures import FIRST_POINTS_NAME
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.networks.base import LandmarkNetwork, full_precision
from models.networks.guided import Guided, polarity_sign
from models.networks.heatmaps import STRIDE, local_soft_argmax
from models.networks.layers import HeatmapHead, conv_norm, enlarge
from models.networks.reference import extent_of

PATCH_PX = 96
PATCH_PX_PER_SPAN = 420
"""So a patch's pixel is about 0.3 mm, in a head of the usual size."""
WINDOW_PX = 40
"""The side of the patch's middle, which is seen in full detail. The point is placed in it."""
HEATMAP_PX_PER_PATCH_PX = STRIDE / 2
"""Heatmaps are decoded as if their stride were `STRIDE`, but these have a stride of 2. So the
loss's target and the decoder's window are half as wide in a patch's pixels as in a crop's."""

_SQUEEZED_PX = 64
_BACKBONE_WIDTHS = (64, 64, 128, 256)
"""The channels of ResNet-18's stem and first three stages."""
_DECODER_WIDTH = 48
_VARIANCE_FLOOR = 1e-4


class _ByLandmark(nn.Module):
    """A gain and a bias for each landmark and channel, which tell the network what to look for."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain = nn.Parameter(torch.zeros(len(ALL_LANDMARKS), width))
        self.bias = nn.Parameter(torch.zeros(len(ALL_LANDMARKS), width))

    def forward(self, features: Tensor, n_landmarks: int) -> Tensor:
        """Return features (film * landmark, channel, row, column) of the same shape."""
        by_film = features.unflatten(0, (-1, n_landmarks))
        gain = 1 + self.gain[:n_landmarks, :, None, None]
        adjusted: Tensor = by_film * gain + self.bias[:n_landmarks, :, None, None]
        return adjusted.flatten(0, 1)


class PatchNetwork(LandmarkNetwork):
    """From one patch for each landmark (film, landmark, row, column) to a heatmap of its middle."""

    squeeze: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("squeeze", _squeezing_matrix(), persistent=False)
        self.backbone = timm.create_model(
            "resnet18", in_chans=1, features_only=True, out_indices=(0, 1, 2, 3)
        )
        self.by_landmark = nn.ModuleList(_ByLandmark(width) for width in _BACKBONE_WIDTHS)
        self.lateral = nn.ModuleList(
            conv_norm(width, _DECODER_WIDTH, kernel=1, relu=False) for width in _BACKBONE_WIDTHS
        )
        self.merge = nn.ModuleList(
            conv_norm(_DECODER_WIDTH, _DECODER_WIDTH) for _ in _BACKBONE_WIDTHS[1:]
        )
        self.head = HeatmapHead(_DECODER_WIDTH, len(ALL_LANDMARKS))

    def heatmaps(self, patches: Tensor) -> Tensor:
        """Return logits (film, landmark, row, column) over each patch's window."""
        n_landmarks = patches.shape[1]
        with full_precision(patches):
            squeezed = _standardised(self.squeeze @ patches @ self.squeeze.T)
        finest, *coarser = self._levels(squeezed.flatten(0, 1).unsqueeze(1), n_landmarks)

        features = self.lateral[-1](coarser[-1])
        for level in (2, 1):
            features = self.merge[level](
                enlarge(features) + self.lateral[level](coarser[level - 1])
            )
        in_window = enlarge(_window_of(features)) + self.lateral[0](_window_of(finest))
        logits = self.head(self.merge[0](in_window)).unflatten(0, (-1, n_landmarks))

        # The head gives a map of every landmark in every patch, and a patch keeps its own.
        is_own = torch.eye(n_landmarks, len(ALL_LANDMARKS), device=patches.device)
        own_logits: Tensor = (logits * is_own[..., None, None]).sum(2)
        return own_logits

    def _levels(self, images: Tensor, n_landmarks: int) -> list[Tensor]:
        """Return the backbone's maps at strides 2, 4, 8 and 16."""
        backbone = self.backbone
        stem = backbone.act1(backbone.bn1(backbone.conv1(images)))
        levels = [stem]
        features = self.by_landmark[0](backbone.maxpool(stem), n_landmarks)
        stages = (backbone.layer1, backbone.layer2, backbone.layer3)
        for stage, by_landmark in zip(stages, self.by_landmark[1:], strict=True):
            features = by_landmark(stage(features), n_landmarks)
            levels.append(features)
        return levels

    def forward(self, patches: Tensor) -> tuple[Tensor, ...]:
        """Return how far each landmark lies from its patch's centre, in the patch's pixels."""
        in_heatmap_px = local_soft_argmax(self.heatmaps(patches))
        return ((in_heatmap_px + 0.5) / HEATMAP_PX_PER_PATCH_PX - WINDOW_PX / 2,)


def _squeezing_matrix() -> Tensor:
    """Return weights (squeezed pixel, patch pixel) that keep the window and shrink its surround.

    The surround gives context, for which less detail serves. This saves over half of the work.
    """
    centres = torch.arange(_SQUEEZED_PX) - (_SQUEEZED_PX - 1) / 2
    beyond = torch.relu(centres.abs() - WINDOW_PX / 2)
    squeezed_margin = (_SQUEEZED_PX - WINDOW_PX) / 2
    curvature = (PATCH_PX - _SQUEEZED_PX) / 2 / squeezed_margin**2
    places = centres + centres.sign() * curvature * beyond**2
    steps = 1 + 2 * curvature * beyond
    patch_pixels = torch.arange(PATCH_PX) - (PATCH_PX - 1) / 2
    weights = torch.relu(steps[:, None] - (places[:, None] - patch_pixels).abs())
    return weights / weights.sum(1, keepdim=True)


def _standardised(patches: Tensor) -> Tensor:
    centred = patches - patches.mean((2, 3), keepdim=True)
    variance = (centred * centred).mean((2, 3), keepdim=True)
    return centred / (variance + _VARIANCE_FLOOR).sqrt()


def _window_of(features: Tensor) -> Tensor:
    n_cells = features.shape[-1]
    margin = n_cells * (_SQUEEZED_PX - WINDOW_PX) // (2 * _SQUEEZED_PX)
    return features[..., margin : n_cells - margin, margin : n_cells - margin]


def patches_at(image: Tensor, points: Tensor, step: Tensor) -> Tensor:
    """Cut a patch (film, landmark, row, column) about each point. Beyond the image it is black.

    Args:
        image: Square images (film, 1, row, column).
        points: The patches' centres (film, landmark, 2), as (x, y) in the image's pixels.
        step: The size (film, 1, 1) of a patch's pixel, in the image's pixels.
    """
    axis = torch.arange(PATCH_PX, dtype=torch.float32, device=image.device) - (PATCH_PX - 1) / 2
    offsets = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), -1).reshape(-1, 2)
    # The sampler's coordinates run from -1 to 1 between the image's edges.
    per_pixel = 2 / image.shape[-1]
    centres = (points + 0.5) * per_pixel - 1
    grid = centres.unsqueeze(2) + (offsets * (step * per_pixel)).unsqueeze(1)
    sampled = functional.grid_sample(image, grid, align_corners=False)
    return sampled.reshape(-1, points.shape[1], PATCH_PX, PATCH_PX)


class CloseUp(Guided):
    """A `Guided` whose points are moved towards where the patch network places them.

    The spreads stay the first stage's, since only that stage can tell whether it has found a head.
    """

    output_names = (*Guided.output_names, FIRST_POINTS_NAME)

    share: Tensor
    """How much of the way each point is moved. It is chosen on validation films."""

    def __init__(self, n_given: int) -> None:
        super().__init__(n_given)
        self.patch_network = PatchNetwork()
        self.register_buffer("share", torch.tensor([0.5]))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Place the points as `Guided` does, and then look closely at each."""
        points, spread, negative_logit = self.first_stage(image)
        moves = self.moves(image, points, negative_logit)
        return points + self.share * moves, spread, negative_logit.sigmoid(), points

    def moves(self, image: Tensor, points: Tensor, negative_logit: Tensor) -> Tensor:
        """Return the patch network's points less the first stage's, in the image's pixels."""
        _, span = extent_of(points[:, : len(LANDMARKS)])
        step = span / PATCH_PX_PER_SPAN
        patches = patches_at(image, points, step) * polarity_sign(negative_logit)
        (moves_in_patches,) = self.patch_network(patches)
        moves_px: Tensor = moves_in_patches * step
        return moves_px
