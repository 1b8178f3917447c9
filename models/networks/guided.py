"""The bundled model's first stage: two passes, and then the peaks that together make a head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from models.architectures import NEGATIVE_NAME, POINTS_NAME, SPREAD_NAME
from models.landmarks import ALL_LANDMARKS
from models.networks.heatmaps import local_soft_argmax, offsets_from, soft_argmax, spread_about
from models.networks.reference import (
    CROP_PX,
    DECODER_WIDTH,
    FINDING_PX,
    TwoPass,
    close_square,
    crop_of,
)

_N_PLACED = len(ALL_LANDMARKS)
_POLARITY_GAIN = 4.0
_PRIOR_WIDTHS = (4.0, 2.0, 1.0, 0.7, 0.7, 0.7)
"""How gently the prior falls away in each round, in SDs. It narrows as wild points come in."""
_MOVED_PX = 4.0
"""A point that the prior moves this far, about 1.7 mm, is to be checked by eye."""
_MOVED_SPREAD_PX = 10.0
"""The least spread of such a point, which is enough to mark it."""


class ShapePrior(nn.Module):
    """Where each landmark is expected, given all the others, in pixels of the close crop.

    The prior is flat within one SD of that place, so it leaves a clear peak where it is. Until
    `train.recipes.shape_prior` has fitted it, it has no effect.
    """

    regression: Tensor
    """From (x1, y1, x2, ...) to their expected values. No landmark's rows use its own point."""
    deviation_px: Tensor
    """The SD of each landmark about its expected place, along x and y."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("regression", torch.eye(2 * _N_PLACED))
        self.register_buffer("deviation_px", torch.full((_N_PLACED, 2), float(CROP_PX)))

    def forward(self, logits: Tensor) -> Tensor:
        """Return each heatmap's point, decoded under the prior."""
        guided = logits
        for width in _PRIOR_WIDTHS:
            points = soft_argmax(guided)
            expected = (points.flatten(1) @ self.regression).reshape(-1, _N_PLACED, 2)
            x_deviation, y_deviation = self.deviation_px.reshape(_N_PLACED, 2, 1, 1).unbind(1)
            x_offset, y_offset = offsets_from(expected, logits)
            x = _beyond_one_deviation(x_offset, x_deviation) / width
            y = _beyond_one_deviation(y_offset, y_deviation) / width
            guided = logits - x * x / 2 - y * y / 2
        return local_soft_argmax(guided)


def _beyond_one_deviation(offset: Tensor, deviation: Tensor) -> Tensor:
    """Return by how many SDs each offset lies outside the flat part of the prior."""
    return torch.relu(offset.abs() / deviation - 1)


class Guided(TwoPass):
    """A `TwoPass` with a shape prior, which also gives the chance that the film is a negative.

    It always places all 29 landmarks, since each guides the others, and gives the first `n_given`.
    """

    output_names: tuple[str, ...] = (POINTS_NAME, SPREAD_NAME, NEGATIVE_NAME)

    def __init__(self, n_given: int) -> None:
        super().__init__(_N_PLACED)
        self.n_given = n_given
        self.polarity = nn.Conv2d(DECODER_WIDTH, 1, kernel_size=1)
        self.prior = ShapePrior()

    def glance(self, thumbnail: Tensor) -> tuple[Tensor, Tensor]:
        """Return a thumbnail's heatmaps, and the logit (batch, 1) of its being a negative."""
        features = self.features(thumbnail)
        logits = self.head(features)
        negative_logit = _POLARITY_GAIN * self.polarity(features).mean((2, 3))
        return logits, negative_logit

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Find the head on the thumbnail, and then place the points in one close crop."""
        points, spread, negative_logit = self.first_stage(image)
        return points, spread, negative_logit.sigmoid()

    def first_stage(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return the points, their spreads, and the logit of the film's being a negative."""
        shrink = image.shape[-1] // FINDING_PX
        thumbnail_logits, negative_logit = self.glance(functional.avg_pool2d(image, shrink))
        centre, side = close_square(thumbnail_logits, shrink)
        crop, origin, step = crop_of(image, centre, side)
        logits = self.heatmaps(crop * polarity_sign(negative_logit))
        points = self.prior(logits)
        least_spread = _spread_for_moving(points - local_soft_argmax(logits))
        spread = torch.maximum(spread_about(points, logits), least_spread)
        points_px = (origin + points * step)[:, : self.n_given]
        spread_px = (spread * step[:, 0])[:, : self.n_given]
        return points_px, spread_px, negative_logit


def polarity_sign(negative_logit: Tensor) -> Tensor:
    """Return the factor that turns a negative back, in a crop that is then standardised."""
    return torch.tanh(-negative_logit).reshape(-1, 1, 1, 1)


def _spread_for_moving(moves: Tensor) -> Tensor:
    """Return the least spread of points that the prior has moved by these offsets.

    It rises from 0 to `_MOVED_SPREAD_PX` over the last pixel before `_MOVED_PX`.
    """
    distances = (moves * moves).sum(-1).sqrt()
    return (distances - (_MOVED_PX - 1)).clamp(0, 1) * _MOVED_SPREAD_PX
