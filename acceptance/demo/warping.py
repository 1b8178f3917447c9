"""Thin-plate spline warps."""

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from models.arrays import Array, Floats

_CELL_PX = 8


def warp(
    image: Array,
    from_px: Floats,
    to_px: Floats,
    size_wh: tuple[int, int],
    *,
    smoothing: float = 0.0,
) -> Array:
    """`image` bent so that each point of `from_px` comes to lie on its point of `to_px`."""
    # The spline is evaluated on a grid that overhangs the result, and interpolated from there.
    x, y = ((np.arange(-1, size // _CELL_PX + 2) + 0.5) * _CELL_PX - 0.5 for size in size_wh)
    grid = np.stack(np.meshgrid(x, y), -1)
    spline = RBFInterpolator(to_px, from_px, kernel="thin_plate_spline", smoothing=smoothing)
    coarse = spline(grid.reshape(-1, 2)).reshape(grid.shape).astype(np.float32)
    columns, rows = (
        cv2.resize(part, None, fx=_CELL_PX, fy=_CELL_PX)[_CELL_PX:, _CELL_PX:][
            : size_wh[1], : size_wh[0]
        ]
        for part in cv2.split(coarse)
    )
    return cv2.remap(image, columns, rows, cv2.INTER_LINEAR)
