"""The close-up stage's recipe: patches near each landmark, from films as clinics keep them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from models.card import InputSpec
from models.common.arrays import Floats, Grey, finite_mean
from models.confidence import centre_of, span_of
from models.landmarks import LANDMARKS
from models.networks.base import LandmarkNetwork
from models.networks.close_up import (
    HEATMAP_PX_PER_PATCH_PX,
    PATCH_PX,
    PATCH_PX_PER_SPAN,
    WINDOW_PX,
    CloseUp,
    PatchNetwork,
)
from train.data.cache import Sample
from train.predictions import network_outputs
from train.recipes.augmentation import CLOSE_SPANS, random_crop
from train.recipes.balanced_draws import draw_balanced
from train.recipes.clinic_films import ClinicFilmsRecipe, as_clinics_keep_it
from train.recipes.reference import heatmap_loss

_FILMS_MIXED = 16
"""The patches of this many films are dealt out among as many batches."""
_HEAD_PX = 640
_FRAME_SPANS = _HEAD_PX / PATCH_PX_PER_SPAN / float(np.sqrt(np.prod(CLOSE_SPANS)))
"""Framed in a square of this side, a head is on average as large as the patches show it in use."""
_OFF_CENTRE_SD_PX = (4.0, 8.0)
"""How far a patch's centre lies from its landmark: mostly about 1.2 mm, or else twice that."""
_OFF_CENTRE_CHANCES = (0.8, 0.2)
_SHARES_OF_THE_MOVE = [tenths / 10 for tenths in range(1, 11)]
_AS_GOOD = 1.003
"""A share does as well as the best if its error is no more than this many times the least."""


@dataclass(frozen=True)
class CloseUpRecipe:
    """A batch has one patch of each landmark, and they come from different films."""

    sources: Sequence[Sequence[Sample]]
    shares: Sequence[float]
    """How often each source is drawn from; they sum to 1."""
    steps_per_epoch: int

    def batches(self, rng: np.random.Generator, progress: float) -> Iterator[tuple[Floats, ...]]:
        """Yield one epoch of patches, and each landmark's place from its patch's centre."""
        samples = draw_balanced(self.sources, self.shares, rng)
        for first_step in range(0, self.steps_per_epoch, _FILMS_MIXED):
            n_films = min(_FILMS_MIXED, self.steps_per_epoch - first_step)
            cut = [_patches_of(next(samples), rng) for _ in range(n_films)]
            patches, offsets_px = map(np.stack, zip(*cut, strict=True))
            landmarks = np.arange(patches.shape[1])
            film_of_landmark = np.tile(np.arange(n_films)[:, None], len(landmarks))
            for films in rng.permuted(film_of_landmark, axis=0):
                yield patches[films, landmarks][None], offsets_px[films, landmarks][None]

    def loss(
        self, network: LandmarkNetwork, images: Tensor, targets_px: Tensor, /, *more: Tensor
    ) -> Tensor:
        """Return the heatmap loss over the landmarks that lie within their windows."""
        assert isinstance(network, PatchNetwork)
        in_heatmap_px = (targets_px + WINDOW_PX / 2) * HEATMAP_PX_PER_PATCH_PX - 0.5
        return heatmap_loss(network.heatmaps(images), in_heatmap_px)


@dataclass(frozen=True)
class BothStagesRecipe:
    """Tunes both stages together. A close-up that stayed as it was would pull the points back."""

    first_stage: ClinicFilmsRecipe

    @property
    def steps_per_epoch(self) -> int:
        """The number of batches in an epoch."""
        return self.first_stage.steps_per_epoch

    @property
    def _close_up(self) -> CloseUpRecipe:
        return CloseUpRecipe(
            self.first_stage.sources, self.first_stage.shares, self.steps_per_epoch
        )

    def batches(self, rng: np.random.Generator, progress: float) -> Iterator[tuple[Floats, ...]]:
        """Yield the first stage's batches, each followed by patches and their targets."""
        of_heads = self.first_stage.batches(rng, progress)
        of_patches = self._close_up.batches(rng, progress)
        for heads, patches in zip(of_heads, of_patches, strict=True):
            yield heads + patches

    def loss(
        self, network: LandmarkNetwork, images: Tensor, targets_px: Tensor, /, *more: Tensor
    ) -> Tensor:
        """Return the sum of the two stages' losses."""
        assert isinstance(network, CloseUp)
        *of_thumbnails, patches, offsets_px = more
        first_loss = self.first_stage.loss(network, images, targets_px, *of_thumbnails)
        return first_loss + self._close_up.loss(network.patch_network, patches, offsets_px)


def fit_share(network: CloseUp, validation: Sequence[Sample], spec: InputSpec) -> float:
    """Set how far each point follows the close-up, by these films' errors. Return that share."""
    points_by_share = []
    for share in (0, 1):
        network.share.fill_(share)
        points_by_share.append(network_outputs(network, validation, spec)[0])
    first_px, close_up_px = points_by_share
    traced_px = np.stack([sample.target_px("mean", network.n_given) for sample in validation])
    spans_px = span_of(first_px[:, : len(LANDMARKS)])[:, None]

    def mean_error(share: float) -> float:
        points_px = first_px + share * (close_up_px - first_px)
        return finite_mean(np.linalg.norm(points_px - traced_px, axis=-1) / spans_px)

    # Two networks seldom go astray together, so the least share that does as well is the safest.
    least_error = min(map(mean_error, _SHARES_OF_THE_MOVE))
    good_enough = _AS_GOOD * least_error
    chosen = next(share for share in _SHARES_OF_THE_MOVE if mean_error(share) <= good_enough)
    network.share.fill_(chosen)
    return chosen


def _patches_of(sample: Sample, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Return a patch near each landmark, and the landmark's place from that patch's centre."""
    (head,), points_px = as_clinics_keep_it(sample, _head_with_a_margin, rng)
    deviations_px = rng.choice(_OFF_CENTRE_SD_PX, (len(points_px), 1), p=_OFF_CENTRE_CHANCES)
    # An untraced landmark has no loss, but its patch must show bone for batch normalisation.
    places_px = np.where(np.isnan(points_px), centre_of(points_px), points_px)
    centres_px = places_px + rng.normal(0, deviations_px, points_px.shape)
    to_centre_px = (PATCH_PX - 1) / 2
    corners_px = np.rint(centres_px - to_centre_px).clip(0, _HEAD_PX - PATCH_PX).astype(int)
    patches = [head[top : top + PATCH_PX, left : left + PATCH_PX] for left, top in corners_px]
    return np.stack(patches), points_px - corners_px - to_centre_px


def _head_with_a_margin(
    film: Grey, points_px: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    half_side_px = _FRAME_SPANS * span_of(points_px[: len(LANDMARKS)]) / 2
    frame_px = centre_of(points_px) + np.array([[-half_side_px], [half_side_px]])
    return random_crop(film, points_px, _HEAD_PX, rng, framed_px=frame_px, wide=False)
