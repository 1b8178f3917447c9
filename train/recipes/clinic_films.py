"""The guided stage's recipe: films as clinics keep them, marked, cropped or in negative."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from torch import Tensor
from torch.nn import functional

from models.common.arrays import Floats, Grey
from models.confidence import span_of
from models.landmarks import ALL_LANDMARKS
from models.networks.base import LandmarkNetwork
from models.networks.guided import Guided
from train.data.cache import Sample
from train.recipes.augmentation import random_appearance
from train.recipes.examples import Example, with_channel
from train.recipes.marks import with_landmark_hidden, with_marks
from train.recipes.reference import FULL_CROPS, CropSizes, heatmap_loss
from train.recipes.two_pass import THUMBNAIL_WEIGHT, TwoPassRecipe, close_crop, thumbnail

_FIELD_SPANS = (1.05, 4.0)
"""The side of a film's field of view, in heads: from the face alone to head and shoulders."""
_MARKED_SHARE = 0.25
_HIDDEN_SHARE = 0.15
_TIGHT_SHARE = 0.12
_TIGHT_MARGIN_SPANS = (-0.02, 0.15)
_NEGATIVE_SHARE_OF_THUMBNAILS = 0.3
_NEGATIVE_SHARE_OF_CROPS = 0.06
_Cut = Callable[[Grey, Floats, np.random.Generator], tuple[Floats, Floats]]
"""Cuts a crop from a film, and moves the film's points with it."""


@dataclass(frozen=True)
class ClinicFilmsRecipe(TwoPassRecipe):
    """Close crops and thumbnails as in `TwoPassRecipe`. Some thumbnails are negatives."""

    crop_sizes: CropSizes = FULL_CROPS

    def _close_example(self, sample: Sample, size: int, rng: np.random.Generator) -> Example:
        def cut(film: Grey, points_px: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
            return close_crop(film, points_px, size, rng)

        return as_clinics_keep_it(sample, cut, rng)

    def _wide_example(self, sample: Sample, rng: np.random.Generator) -> Example:
        """Return a thumbnail, its points, and whether it is a negative."""
        is_negative = rng.random() < _NEGATIVE_SHARE_OF_THUMBNAILS
        film, points_px = _film(sample, is_negative, rng)
        crop, target_px = thumbnail(film, points_px, rng, _FIELD_SPANS)
        return _finished(crop, target_px, rng), target_px, np.array([float(is_negative)])

    def loss(
        self, network: LandmarkNetwork, images: Tensor, targets_px: Tensor, /, *more: Tensor
    ) -> Tensor:
        """Return the heatmap loss on the close crops, plus a share of the thumbnails' losses."""
        assert isinstance(network, Guided)
        thumbnails, thumbnail_targets_px, is_negative = more
        close_loss = heatmap_loss(network.heatmaps(images), targets_px)
        # The normalisation's statistics are the close crops' alone, as they will be in use.
        network.eval()
        logits, negativity = network.glance(thumbnails)
        network.train()
        polarity_loss = functional.binary_cross_entropy_with_logits(negativity.float(), is_negative)
        wide_loss = heatmap_loss(logits, thumbnail_targets_px)
        return close_loss + THUMBNAIL_WEIGHT * (wide_loss + polarity_loss)


def as_clinics_keep_it(sample: Sample, cut: _Cut, rng: np.random.Generator) -> Example:
    """Return a crop of the head and its points. It may be marked, cut short or from a negative."""
    is_negative = rng.random() < _NEGATIVE_SHARE_OF_CROPS
    film, points_px = _film(sample, is_negative, rng)
    crop, target_px = cut(film, points_px, rng)
    if rng.random() < _HIDDEN_SHARE:
        crop = with_landmark_hidden(crop, target_px, rng)
    if is_negative:  # it is inverted back, as in use, which leaves its surround white
        crop = np.clip(1 - crop, 0, 1)
    return _finished(crop, target_px, rng), target_px


def _finished(crop: Floats, target_px: Floats, rng: np.random.Generator) -> Floats:
    crop = random_appearance(crop, rng)
    if rng.random() < _MARKED_SHARE:
        crop = with_marks(crop, target_px, rng)
    return with_channel(crop)


def _film(sample: Sample, is_negative: bool, rng: np.random.Generator) -> tuple[Grey, Floats]:
    """Return the letterboxed film and its points. Some are cut close to those, or through them."""
    points_px = sample.target_px("mean", len(ALL_LANDMARKS))
    low, high = sample.to_network.edges(sample.size_wh)
    if rng.random() < _TIGHT_SHARE:
        margins = rng.uniform(*_TIGHT_MARGIN_SPANS, (2, 2)) * span_of(points_px)
        low = np.maximum(low, np.nanmin(points_px, axis=0) - margins[0])
        high = np.minimum(high, np.nanmax(points_px, axis=0) + margins[1])
    left, top = np.rint(low).astype(int)
    right, bottom = np.rint(high).astype(int)
    visible = sample.grey[top:bottom, left:right]
    film = np.zeros_like(sample.grey)
    film[top:bottom, left:right] = 255 - visible if is_negative else visible
    return film, points_px
