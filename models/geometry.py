"""The one map between an image's pixels and a network's.

In every frame `x` is the column and `y` the row, from 0 at the top left, and a whole number is a
pixel's centre. Points are arrays whose last axis is (x, y).
"""

from dataclasses import dataclass

import numpy as np

from models.arrays import Floats


@dataclass(frozen=True)
class Affine:
    """`target = source * scale + offset` on each axis; a negative scale mirrors.

    >>> halve = Affine.resizing((100, 60), (50, 30))
    >>> halve.apply(np.array([0.5, 0.5])).tolist()
    [0.0, 0.0]
    >>> halve.inverse().apply(np.array([49.0, 29.0])).tolist()
    [98.5, 58.5]
    """

    scale_xy: tuple[float, float] = (1.0, 1.0)
    offset_xy: tuple[float, float] = (0.0, 0.0)

    @classmethod
    def resizing(cls, source_wh: tuple[int, int], target_wh: tuple[int, int]) -> "Affine":
        """The map of a resize, which keeps the outer edges, not the outer pixel centres."""
        x, y = target_wh[0] / source_wh[0], target_wh[1] / source_wh[1]
        return cls((x, y), ((x - 1) / 2, (y - 1) / 2))

    @classmethod
    def mirroring(cls, width: int) -> "Affine":
        return cls((-1.0, 1.0), (width - 1.0, 0.0))

    def apply(self, points: Floats) -> Floats:
        return np.asarray(points, dtype=np.float64) * self.scale_xy + self.offset_xy

    def then(self, other: "Affine") -> "Affine":
        x, y = other.apply(np.array(self.offset_xy)).tolist()
        scale = self.scale_xy[0] * other.scale_xy[0], self.scale_xy[1] * other.scale_xy[1]
        return Affine(scale, (x, y))

    def inverse(self) -> "Affine":
        (scale_x, scale_y), (x, y) = self.scale_xy, self.offset_xy
        return Affine((1 / scale_x, 1 / scale_y), (-x / scale_x, -y / scale_y))
