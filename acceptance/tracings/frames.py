"""The coordinate frames that other programs export in, and the way to stored pixels."""

from dataclasses import dataclass
from typing import Literal

from acceptance.images.header import Header
from models.geometry import Affine

Units = Literal["px", "mm", "normalised", "percent", "slicer"]
Origin = Literal["0", "1", "corner"]


class UnknownFrameError(ValueError):
    """The points cannot be put in pixels; the message ends with the remedy."""


@dataclass(frozen=True)
class Frame:
    units: Units = "px"
    origin: Origin | None = None
    """The first pixel's centre is 0 or 1, or 0 is its outer corner (the default for fractions)."""
    y_axis: Literal["down", "up"] = "down"
    mm_per_px: float | None = None
    """The pixel size that the exporting program used, where it is not the true one."""

    def to_pixels(
        self, size_wh: tuple[int, int] | None, spacing_xy_mm: tuple[float, float]
    ) -> Affine:
        """With no size, y upward is turned about 0, which keeps every distance.

        >>> import numpy as np
        >>> Frame("mm", y_axis="up").to_pixels((100, 80), (0.5, 0.25)).apply(np.array([5, 5]))
        array([10., 59.])
        """
        fraction = {"normalised": 1, "percent": 100}.get(self.units)
        scale = 1.0, 1.0
        if fraction:
            if size_wh is None:
                raise UnknownFrameError(
                    "gives fractions of an image of unknown size. Add --images."
                )
            scale = size_wh[0] / fraction, size_wh[1] / fraction
        elif self.units != "px":
            x_mm, y_mm = (self.mm_per_px,) * 2 if self.mm_per_px else spacing_xy_mm
            scale = 1 / x_mm, 1 / y_mm
        shift = {"0": 0.0, "1": -1.0, "corner": -0.5}[
            self.origin or ("corner" if fraction else "0")
        ]
        to_pixels = Affine(scale, (shift, shift))
        if self.y_axis == "up":
            return to_pixels.then(Affine((1, -1), (0, size_wh[1] - 1 if size_wh else 0)))
        return to_pixels


def slicer_spacing(
    header: Header | None, stated_xy_mm: tuple[float, float] | None
) -> tuple[float, float]:
    """The pixel size at which 3D Slicer placed the image, where there is no doubt of it."""
    if header and header.has_patient_frame:
        raise UnknownFrameError(
            "is in 3D Slicer's patient space, and this DICOM is shifted or turned within it. "
            "Trace a PNG copy of the image instead."
        )
    if stated_xy_mm:
        return stated_xy_mm
    if header and not header.is_dicom and header.path.suffix.lower() == ".png":
        return 1.0, 1.0
    if header and len(header.tagged_spacings_xy_mm) == 1:
        return header.tagged_spacings_xy_mm[0]
    raise UnknownFrameError(
        "is in 3D Slicer's millimetres, and which pixel size Slicer used cannot be told. Give "
        "the Image Spacing from its Volumes module as --gt-mm-per-px (or --predictions-mm-per-px)."
    )
