"""The last stage's recipe: films as clinics keep them, marked, cropped or in negative."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional

from models.common.arrays import Floats, Grey
from models.confidence import span_of
from models.landmarks import ALL_LANDMARKS
from models.networks.base import LandmarkNetwork
from models.networks.guided import Guided
from models.networks.reference import CROP_PX
from train.data.cache import Sample
from train.recipes.augmentation import random_appearance
from train.recipes.marks import with_landmark_hidden, with_marks
from train.recipes.reference import heatmap_loss
from train.recipes.two_pass import (
    THUMBNAIL_WEIGHT,
    THUMBNAILS,
    Examples,
    TwoPassRecipe,
    close_crop,
    thumbnail,
)

_FIELD_SPANS = (1.05, 4.0)
"""The side of a film's field of view, in heads: from the face alone to head and shoulders."""
_MARKED_SHARE, _HIDDEN_SHARE, _TIGHT_SHARE = 0.25, 0.15, 0.12
_NEGATIVE_THUMBNAILS, _NEGATIVE_CROPS = 0.3, 0.06


@dataclass(frozen=True)
class ClinicFilmsRecipe(TwoPassRecipe):
    """Close crops and thumbnails as in `TwoPassRecipe`. Some thumbnails are negatives."""

    crop_sizes: Sequence[tuple[float, int]] = ((0.0, CROP_PX),)

    def _examples(
        self, drawn: Sequence[Sample], size: int, rng: np.random.Generator
    ) -> tuple[Examples, Examples]:
        """Each thumbnail also comes with whether it is a negative."""
        close = [_close_example(sample, size, rng) for sample in drawn]
        return close, [_wide_example(sample, rng) for sample in drawn[:THUMBNAILS]]

    def loss(
        self, network: LandmarkNetwork, images: Tensor, targets_px: Tensor, /, *more: Tensor
    ) -> Tensor:
        """Return the heatmap loss on the close crops, plus a share of the thumbnails' losses."""
        assert isinstance(network, Guided)
        close = heatmap_loss(network.heatmaps(images), targets_px)
        # The normalisation's statistics are the close crops' alone, as they will be in use.
        thumbnails, found_px, is_negative = more
        logits, negativity = network.eval().glance(thumbnails)
        network.train()
        polarity = functional.binary_cross_entropy_with_logits(negativity.float(), is_negative)
        return close + THUMBNAIL_WEIGHT * (heatmap_loss(logits, found_px) + polarity)


def _close_example(sample: Sample, size: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A negative's close crop is inverted back, as in use, which leaves its surround white."""
    negative = rng.random() < _NEGATIVE_CROPS
    crop, target = close_crop(*_film(sample, negative, rng), size, rng)
    if rng.random() < _HIDDEN_SHARE:
        crop = with_landmark_hidden(crop, target, rng)
    return _finished(np.clip(1 - crop, 0, 1) if negative else crop, target, rng), target


def _wide_example(sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats, Floats]:
    negative = rng.random() < _NEGATIVE_THUMBNAILS
    crop, target = thumbnail(*_film(sample, negative, rng), rng, _FIELD_SPANS)
    return _finished(crop, target, rng), target, np.array([float(negative)])


def _finished(crop: Floats, target_px: Floats, rng: np.random.Generator) -> Floats:
    crop = random_appearance(crop, rng)
    return (with_marks(crop, target_px, rng) if rng.random() < _MARKED_SHARE else crop)[None]


def _film(sample: Sample, negative: bool, rng: np.random.Generator) -> tuple[Grey, Floats]:
    """The letterboxed film and its points. Some are cut close to the landmarks, or through them."""
    points = sample.target_px("mean", len(ALL_LANDMARKS))
    low, high = sample.to_network.edges(sample.size_wh)
    if rng.random() < _TIGHT_SHARE:
        margins = rng.uniform(-0.02, 0.15, (2, 2)) * span_of(points)
        low = np.maximum(low, np.nanmin(points, 0) - margins[0])
        high = np.minimum(high, np.nanmax(points, 0) + margins[1])
    (left, top), (right, bottom) = np.rint([low, high]).astype(int)
    film = np.zeros_like(sample.grey)
    visible = sample.grey[top:bottom, left:right]
    film[top:bottom, left:right] = 255 - visible if negative else visible
    return film, points
