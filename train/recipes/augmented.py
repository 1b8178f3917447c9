"""Beyond the paper: its epochs and its loss, with the bundled model's augmentation."""

from collections.abc import Iterator

import numpy as np

from models.common.arrays import Floats
from train.data.cache import Sample
from train.recipes.augmentation import random_appearance, random_crop
from train.recipes.paper import PaperRecipe


class AugmentedRecipe(PaperRecipe):
    def batches(self, rng: np.random.Generator, progress: float) -> Iterator[tuple[Floats, Floats]]:
        order = self._epoch(rng)
        for start in range(0, len(order), self._batch_size):
            drawn = [_view(sample, rng) for sample in order[start : start + self._batch_size]]
            images, targets_px = zip(*drawn, strict=True)
            yield np.stack(images)[:, None], np.stack(targets_px)


def _view(sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    size, traced_px = len(sample.grey), sample.target_px(sample.case.paper_tracing)
    # Always a wide crop, since the paper's networks are scored on whole images.
    crop, target_px = random_crop(sample.grey, traced_px, size, rng, wide=True)
    target_px[((target_px < 0) | (target_px > size - 1)).any(-1)] = np.nan  # out of head
    return random_appearance(crop, rng), target_px
