"""Looking again at a film on which the model is unsure: slightly turned, and in another tone."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from models.common.arrays import Floats, Grey

_LOOKS = ((-5.0, 0.8), (5.0, 1.25))
"""The turn in degrees and the gamma of each further look."""


def averaged(
    grey: Grey, points_px: Floats, spreads: Floats, look: Callable[[Grey], tuple[Floats, Floats]]
) -> Floats:
    """Average a first look's points with those of the further looks, each by its confidence.

    `look` gives the points and spreads on a picture like `grey`, in that picture's pixels.
    """
    centre = (points_px.min(0) + points_px.max(0)) / 2
    found, weights = [points_px], [spreads**-2.0]
    for degrees, gamma in _LOOKS:
        toned = Image.fromarray(grey).point([round(255 * (n / 255) ** gamma) for n in range(256)])
        # Pillow counts from a pixel's corner, and turns anticlockwise.
        x, y = (centre + 0.5).tolist()
        turned = toned.rotate(degrees, Image.Resampling.BILINEAR, center=(x, y))
        points, spread = look(np.asarray(turned))
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        found.append(centre + (points - centre) @ np.array([[cos, sin], [-sin, cos]]))
        weights.append(spread**-2.0)
    return np.asarray(
        (np.array(found) * np.array(weights)[..., None]).sum(0) / np.sum(weights, axis=0)[:, None]
    )
