"""The two-pass model's recipe: close crops for the points, and thumbnails for finding the head."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from torch import Tensor

from models.common.arrays import Floats
from models.confidence import span_of
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.networks.base import LandmarkNetwork
from models.networks.reference import CROP_PX, FINDING_PX, NOSE_ROOM, TwoPass
from train.data.cache import Sample
from train.recipes.augmentation import random_appearance, random_crop
from train.recipes.balancing import draw_balanced
from train.recipes.reference import BATCH_SIZE, heatmap_loss

_THUMBNAILS, _THUMBNAIL_WEIGHT, _SHRINK = 4, 0.2, 4


@dataclass(frozen=True)
class TwoPassRecipe:
    """Close crops as in `ReferenceRecipe`, with a few thumbnails beside each batch."""

    sources: Sequence[Sequence[Sample]]
    shares: Sequence[float]
    """How often each source is drawn from; they sum to 1."""
    steps_per_epoch: int
    crop_sizes: Sequence[tuple[float, int]] = ((0.0, 256), (0.3, CROP_PX))
    n_landmarks: int = len(ALL_LANDMARKS)

    def batches(self, rng: np.random.Generator, progress: float) -> Iterator[tuple[Floats, ...]]:
        """Yield one epoch of close crops, their points, thumbnails and their points."""
        size = [size for start, size in self.crop_sizes if progress >= start][-1]
        samples = draw_balanced(self.sources, self.shares, rng)
        for _ in range(self.steps_per_epoch):
            drawn = [next(samples) for _ in range(BATCH_SIZE)]
            close = [self._crop(sample, size, rng, wide=False) for sample in drawn]
            wide = [
                self._crop(sample, FINDING_PX, rng, wide=True) for sample in drawn[:_THUMBNAILS]
            ]
            yield tuple(
                np.stack(part) for crops in (close, wide) for part in zip(*crops, strict=True)
            )

    def _crop(
        self, sample: Sample, size: int, rng: np.random.Generator, *, wide: bool
    ) -> tuple[Floats, Floats]:
        grey = sample.grey
        points = sample.target_px("mean", self.n_landmarks)
        framed = points[: len(LANDMARKS)]
        framed = np.concatenate([framed, framed + np.array([NOSE_ROOM * span_of(framed), 0])])
        if wide:  # shrunk first, or so coarse a sampling would alias
            grey = cv2.resize(
                grey, None, fx=1 / _SHRINK, fy=1 / _SHRINK, interpolation=cv2.INTER_AREA
            )  # type: ignore[assignment]
            points, framed = ((p + 0.5) / _SHRINK - 0.5 for p in (points, framed))
        crop, target = random_crop(grey, points, size, rng, framed_px=framed, wide=wide)
        return random_appearance(crop, rng)[None], target

    def loss(
        self, network: LandmarkNetwork, images: Tensor, targets_px: Tensor, /, *more: Tensor
    ) -> Tensor:
        """Return the heatmap loss on the close crops, plus a share of that on the thumbnails."""
        assert isinstance(network, TwoPass)
        close = heatmap_loss(network.heatmaps(images), targets_px)
        # The normalisation's statistics are the close crops' alone, as they will be in use.
        thumbnails, found_px = more
        wide = heatmap_loss(network.eval().heatmaps(thumbnails), found_px)
        network.train()
        return close + _THUMBNAIL_WEIGHT * wide
