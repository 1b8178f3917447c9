"""The bundled model: two passes, and then the peaks that together make a head."""

import torch
from torch import Tensor, nn
from torch.nn import functional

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

_N = len(ALL_LANDMARKS)
_POLARITY_GAIN = 4.0
_WIDTHS = (4.0, 2.0, 1.0, 0.7, 0.7, 0.7)
"""How gently the prior falls away in each round, in SDs. It narrows as wild points come in."""
_MOVED_PX, _MOVED_SPREAD_PX = 4.0, 10.0
"""A point that the prior moves this far, about 1.7 mm, gets a spread that marks it to check."""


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
        self.register_buffer("regression", torch.eye(2 * _N))
        self.register_buffer("deviation_px", torch.full((_N, 2), float(CROP_PX)))

    def forward(self, logits: Tensor) -> Tensor:
        """Return each heatmap's point, decoded under the prior."""
        guided = logits
        for width in _WIDTHS:
            expected = (soft_argmax(guided).flatten(1) @ self.regression).reshape(-1, _N, 2)
            deviations = self.deviation_px.reshape(_N, 2, 1, 1).unbind(1)
            x, y = (
                torch.relu(offset.abs() / deviation - 1) / width
                for offset, deviation in zip(
                    offsets_from(expected, logits), deviations, strict=True
                )
            )
            guided = logits - x * x / 2 - y * y / 2
        return local_soft_argmax(guided)


class Guided(TwoPass):
    """Returns points and spreads as `TwoPass` does, and the chance that the film is a negative.

    It always places all 29 landmarks, since each guides the others, and gives the first `n_given`.
    """

    output_names = ("points", "spread", "negative")

    def __init__(self, n_given: int) -> None:
        super().__init__(_N)
        self.n_given = n_given
        self.polarity = nn.Conv2d(DECODER_WIDTH, 1, 1)
        self.prior = ShapePrior()

    def glance(self, thumbnail: Tensor) -> tuple[Tensor, Tensor]:
        """Return a thumbnail's heatmaps, and the logit (batch, 1) of its being a negative."""
        features = self.features(thumbnail)
        return self.head(features), _POLARITY_GAIN * self.polarity(features).mean((2, 3))

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Find the head on the thumbnail, and then place the points in one close crop."""
        shrink = image.shape[-1] // FINDING_PX
        found, negativity = self.glance(functional.avg_pool2d(image, shrink))
        crop, first, step = crop_of(image, *close_square(found, shrink))
        # A crop is standardised, so changing its sign turns a negative back.
        logits = self.heatmaps(crop * torch.tanh(-negativity).reshape(-1, 1, 1, 1))
        points = self.prior(logits)
        moved = points - local_soft_argmax(logits)
        least = ((moved * moved).sum(-1).sqrt() - (_MOVED_PX - 1)).clamp(0, 1) * _MOVED_SPREAD_PX
        spread = torch.maximum(spread_about(points, logits), least)
        given = slice(self.n_given)
        return (
            (first + points * step)[:, given],
            (spread * step[:, 0])[:, given],
            negativity.sigmoid(),
        )
