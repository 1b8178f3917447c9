"""An adaptation: systematic offsets to one product's points, and the file that holds them."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, Field, PositiveFloat

from acceptance.analyses.measurements import facing_right_mm
from acceptance.catalog.shape import Pose, align, as_complex, mean_head, mirrored
from acceptance.products.base import Identity
from acceptance.scale.head_size import LISTED_SELLA_NASION_MM
from acceptance.spec import Kind
from acceptance.stored import read_json, validated
from models.card import Strict, Training
from models.common.arrays import Array, Floats
from models.common.errors import InputError
from models.common.messages import Message, Setting, TerminalText
from models.common.text import folded
from models.common.values import Number, Pair, Text
from models.landmarks import INDEX, LANDMARKS, LandmarkSet
from models.model import Prediction, is_upgrade_of

ADAPTATION_VERSION = 1
LEARN_AGAIN = Message(
    "The adaptation was learned with the earlier bundled model. Its offsets still apply, but it no"
    " longer narrows the radius. Learn it again from the same tracings{how}.",
    how=TerminalText(", with ceph-adapt"),
)
_WORTHWHILE_GAIN_MM = 0.05

_OneForEachLandmark = Annotated[
    tuple[Number, ...], Field(min_length=len(LANDMARKS), max_length=len(LANDMARKS))
]


class Gain(BaseModel):
    """The MRE in mm. Each patient's `after_mm` comes from offsets learned on the others."""

    n_patients: int
    before_mm: Number
    after_mm: Number

    @property
    def worthwhile(self) -> bool:
        """Whether it would lower the MRE by enough to offer it."""
        gain_mm = (self.before_mm or 0) - (self.after_mm or 0)
        return gain_mm > _WORTHWHILE_GAIN_MM


class Fingerprint(Strict):
    """Enough to recognise a film again: each landmark's x + y, in pixels."""

    traced_px: _OneForEachLandmark
    answer_px: _OneForEachLandmark


class Adaptation(Strict):
    """The offset of each landmark, as the file that ceph-adapt writes holds it."""

    adaptation_version: Literal[1] = 1
    product: Text | None
    """The product's name and version, if the user gave them."""
    kind: Kind
    sha256: str
    """Of the model, or of the file of points that it was learned from."""
    offsets_mm: dict[Text, Pair]
    """Forward and downward, on the average head at a Sella-Nasion length of 71 mm."""
    radius_factor: PositiveFloat | None
    """Recalibrates the product's 90 % radius, if it gives one."""
    gain: Gain
    training: Training
    """The digests of the films and the patients that it was learned from."""
    lessons: tuple[Fingerprint, ...]
    """The same films, to be recognised where there are no pixels or IDs."""

    def apply(self, found: Prediction, spacing_xy_mm: Floats, pose: Pose) -> Prediction:
        """Move a product's points. The offsets turn, mirror and scale with the head.

        Args:
            found: The product's answer on one film.
            spacing_xy_mm: A pixel's width and height. Only their ratio matters.
            pose: How the head lies in the stored pixels.

        Returns:
            The answer with its points moved, and its radius recalibrated.
        """
        upright_mm = facing_right_mm(
            found.points_px, spacing_xy_mm, pose.faces_left, pose.quarter_turns
        )
        (turn_and_scale,) = np.nan_to_num(head_frames(upright_mm[None]))
        shifts = self._offsets_of(found.landmarks) * turn_and_scale

        # From the upright head back to the stored pixels.
        if pose.faces_left:
            shifts = mirrored(shifts)
        shifts = shifts * 1j**pose.quarter_turns
        shifts_px = np.stack([shifts.real, shifts.imag], axis=-1) / spacing_xy_mm

        radius_px = found.radius_px
        if radius_px is not None and self.radius_factor:
            radius_px = radius_px * self.radius_factor
        return replace(found, points_px=found.points_px + shifts_px, radius_px=radius_px)

    def _offsets_of(self, landmarks: LandmarkSet) -> Array:
        """A complex number of mm for each landmark, which is 0 if nothing was learned of it."""
        offsets_mm = np.array(list(self.offsets_mm.values())).reshape(-1, 2)
        arranged = landmarks.arrange(offsets_mm, list(self.offsets_mm))
        return np.nan_to_num(as_complex(arranged))

    def predates(self, product: Identity) -> bool:
        """Whether the product is the bundled model, and this was learned with an earlier one."""
        return is_upgrade_of(product.path, self.sha256)

    def is_from_the_file_of(self, product: Identity) -> bool:
        """Whether it was learned from this very model, or this very export."""
        if product.function:
            return product.version == self.sha256
        return product.was_recorded_as(self.sha256)

    def for_product(self, product: Identity, path: Path) -> "Adaptation":
        """Check that the adaptation is for this product.

        Args:
            product: The product under test.
            path: The adaptation's file, for the error.

        Returns:
            The adaptation. If it is from an earlier bundled model, it leaves the radius alone.

        Raises:
            InputError: The product is of another kind, has another name, or is another model.
        """
        if self.predates(product):
            return self.model_copy(update={"radius_factor": None})
        if product.kind != self.kind:
            raise self.made_for_another(path)
        if self.product and product.name and folded(self.product) != folded(product.name):
            raise self.made_for_another(path)
        if product.kind == "model" and not self.is_from_the_file_of(product):
            raise self.made_for_another(path)
        return self

    def made_for_another(self, path: Path) -> InputError:
        """The error for using the file at `path` with another product."""
        which = self.product or f"{self.kind} with SHA-256 {self.sha256[:12]}"
        cause = f"was made for another product or version ({which})"
        remedy = Message(
            "Make a new one{how}, or leave out {adaptation}.",
            how=TerminalText(" with ceph-adapt"),
            adaptation=Setting("adaptation"),
        )
        return InputError(path, cause, remedy)


def head_frames(points_mm: Floats) -> Array:
    """Find the turn and the scale from the average head to each of these heads.

    Args:
        points_mm: (film, landmark, 2), upright and facing right.

    Returns:
        A complex factor for each film, or NaN if it has under two distinct points.
    """
    mean = mean_head()
    average_mm = mean * LISTED_SELLA_NASION_MM / abs(mean[INDEX["N"]] - mean[INDEX["S"]])
    frames = np.full(len(points_mm), complex(np.nan))
    for row, points in enumerate(as_complex(points_mm[:, : len(LANDMARKS)])):
        is_placed = np.isfinite(points)
        if is_placed.sum() < 2:
            continue
        _, factor = align(points[is_placed], average_mm[is_placed])
        if factor != 0:
            frames[row] = factor
    return frames


def read_adaptation(path: Path) -> Adaptation:
    """Open a file that ceph-adapt wrote.

    Raises:
        InputError: It cannot be read, is no adaptation, or is from a later release.
    """
    remedy = "Give a file that ceph-adapt wrote."
    content = read_json(path, "an adaptation", remedy)
    version = ("adaptation_version", ADAPTATION_VERSION)
    return validated(content, Adaptation, version, path, "an adaptation", remedy)
