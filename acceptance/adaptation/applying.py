"""A clinic's own definitions of the landmarks, as steady offsets to one product's points."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat, ValidationError

from acceptance.analyses.measurements import facing_right_mm
from acceptance.cohort.films import Cohort, Film
from acceptance.cohort.shape import Pose, align, as_complex, shape_model
from acceptance.products.base import Answers, Identity, Kind, Product
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from models.card import Strict, Training, explain
from models.common.arrays import Array, Floats
from models.common.errors import InputError
from models.common.fields import Number, Pair, Text
from models.common.files import read_bytes, sha256_of
from models.common.text import folded
from models.landmarks import INDEX, LANDMARKS
from models.model import Prediction

ADAPTATION_VERSION = 1
_SAME_ANSWER_PX, _SAME_TRACING_PX, _LEAST_SHARED = 1.1, 2.2, 5
"""On sums of x and y, with room for rounding to whole pixels."""


class Gain(BaseModel):
    """The MRE in mm. Each patient's `after_mm` comes from offsets learned on the others."""

    n_patients: int
    before_mm: Number
    after_mm: Number


class Lesson(Strict):
    """Enough of one image that was learned from to know it again: each landmark's x + y."""

    traced_px: Annotated[tuple[Number, ...], Field(min_length=19, max_length=19)]
    answer_px: Annotated[tuple[Number, ...], Field(min_length=19, max_length=19)]


class Adaptation(Strict):
    adaptation_version: Literal[1] = 1
    product: Text | None
    kind: Kind
    sha256: str
    """Of the model, or of the file of points that it was learned from."""
    offsets_mm: dict[Text, Pair]
    """Forward and downward, on the average head at a Sella-Nasion length of 71 mm."""
    radius_factor: PositiveFloat | None
    gain: Gain
    training: Training
    lessons: tuple[Lesson, ...]

    def apply(self, found: Prediction, spacing_xy_mm: Floats, pose: Pose) -> Prediction:
        """Offsets turn, mirror and scale with the head, as the product's own points show it."""
        names, pairs = (
            list(self.offsets_mm),
            np.array(list(self.offsets_mm.values())).reshape(-1, 2),
        )
        offsets = np.nan_to_num(as_complex(found.landmarks.arrange(pairs, names)))
        upright = facing_right_mm(
            found.points_px, spacing_xy_mm, pose.faces_left, pose.quarter_turns
        )
        moved = offsets * np.nan_to_num(head_frames(upright[None])[0])
        moved = (-moved.conj() if pose.faces_left else moved) * 1j**pose.quarter_turns
        points = found.points_px + np.stack([moved.real, moved.imag], -1) / spacing_xy_mm
        radius = None if found.radius_px is None else found.radius_px * (self.radius_factor or 1)
        return replace(found, points_px=points, radius_px=radius)

    def check_made_for(self, product: Identity, path: Path) -> None:
        """Exported points are also told apart by `films_learned_from`."""
        names = [folded(name) for name in (self.product, product.name) if name]
        if (
            product.kind != self.kind
            or len(set(names)) > 1
            or (product.kind == "model" and sha256_of(product.path) != self.sha256)
        ):
            raise self._for_another(path)

    def films_learned_from(self, films: Sequence[Film], answers: Answers, path: Path) -> set[Film]:
        """Known by the product's points or by the tracing, under any name."""
        taught = np.array([(x.traced_px, x.answer_px) for x in self.lessons], float)
        taught, learned = taught.reshape(-1, 2, len(LANDMARKS)), set()
        for film in films:
            if film not in answers.points:
                continue
            now = lesson_of(film, answers.points[film])
            apart = taught - np.array([now.traced_px, now.answer_px], float)
            enough = np.isfinite(apart).sum(2) >= _LEAST_SHARED
            low, high = np.fmin.reduce(apart, 2), np.fmax.reduce(apart, 2)
            # A tracing is the same under another origin; a product is not.
            traced = enough[:, 0] & ((high - low)[:, 0] <= _SAME_TRACING_PX)
            answered = enough[:, 1] & (np.fmax(high, -low)[:, 1] <= _SAME_ANSWER_PX)
            if (traced & enough[:, 1]).any() and not answered.any() and self.kind != "model":
                raise self._for_another(path)
            if traced.any() or answered.any():
                learned.add(film)
        return learned

    def is_confirmed_for(self, product: Product, cohort: Cohort, path: Path) -> bool:
        """Whether the product's own file shows that it is the one that was learned from."""
        films = [film for film in cohort.films if film.usable]
        if sha256_of(product.identity.path) == self.sha256 or self.films_learned_from(
            films, product.answer(cohort, films), path
        ):
            return True
        if self.product and not product.identity.name:
            cause = f"was made for {self.product}, and nothing shows that this is that product"
            raise InputError(path, cause, "Name it with --product.")
        return False

    def _for_another(self, path: Path) -> InputError:
        which = self.product or f"{self.kind} with SHA-256 {self.sha256[:12]}"
        cause = f"was made for another product or version ({which})"
        return InputError(path, cause, "Make a new one with ceph-adapt, or leave out --adaptation.")


def head_frames(points_mm: Floats) -> Array:
    """For each image (image, landmark, 2), the turn and scale from the average head to this one."""
    mean = shape_model()[0]
    mean = mean * USUAL_SELLA_NASION_MM / abs(mean[INDEX["N"]] - mean[INDEX["S"]])
    frames = np.full(len(points_mm), complex(np.nan))
    for row, points in enumerate(as_complex(points_mm[:, : len(LANDMARKS)])):
        if (placed := np.isfinite(points)).sum() > 1:
            frames[row] = align(points[placed], mean[placed])[1] or np.nan
    return frames


def lesson_of(film: Film, found: Prediction) -> Lesson:
    def sums(points_px: Floats) -> tuple[float | None, ...]:
        values = points_px[: len(LANDMARKS)].sum(1).round(1).tolist()
        return tuple(value if np.isfinite(value) else None for value in values)

    return Lesson(traced_px=sums(film.traced.mean_px), answer_px=sums(found.points_px))


def read_adaptation(path: Path) -> Adaptation:
    remedy = "Give a file that ceph-adapt wrote."
    try:
        content = json.loads(read_bytes(path))
        if isinstance(content, dict) and content.get("adaptation_version", 0) > ADAPTATION_VERSION:
            raise InputError(path, "was written by a later release", "Upgrade ceph-accept.")
        return Adaptation.model_validate(content)
    except ValidationError as error:
        raise InputError(path, f"is not an adaptation ({explain(error)})", remedy) from error
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(path, f"is not an adaptation ({error})", remedy) from error


class AdaptedProduct:
    def __init__(self, product: Product, adaptation: Adaptation) -> None:
        self.identity, self._product, self._adaptation = product.identity, product, adaptation

    def answer(self, cohort: Cohort, films: Sequence[Film]) -> Answers:
        answers = self._product.answer(cohort, films)
        points = {
            film: self._adaptation.apply(found, film.spacing_xy_mm, film.pose)
            for film, found in answers.points.items()
        }
        return replace(answers, points=points)
