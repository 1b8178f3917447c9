"""Looking again at a film on which the model is unsure: slightly turned, and in another tone."""

from collections.abc import Callable

import numpy as np

from models.common.arrays import Floats, Grey
from models.network_input import rotated, with_gamma

_LOOKS = ((-5.0, 0.8), (5.0, 1.25))
"""The turn in degrees and the gamma of each further look."""
Look = tuple[Floats, Floats]
"""Points (..., landmark, 2) in a picture's pixels, and each landmark's spread."""


def averaged(grey: Grey, first_look: Look, centre: Floats, look: Callable[[Grey], Look]) -> Floats:
    """Average a first look's points with those of the further looks, each by its confidence.

    Args:
        grey: The picture.
        first_look: What the model made of it.
        centre: The point to turn it about. It must not depend on how many landmarks are given.
        look: Looks at a picture like `grey`.
    """
    points_px, spreads = first_look
    total_weights = spreads[:, None] ** -2.0
    weighted_sum = points_px * total_weights
    for degrees, gamma in _LOOKS:
        picture, rotation = rotated(with_gamma(grey, gamma), degrees, centre)
        turned_points, turned_spreads = look(picture)
        points_px = centre + (turned_points - centre) @ rotation
        weights = turned_spreads[:, None] ** -2.0
        weighted_sum += points_px * weights
        total_weights += weights
    return np.asarray(weighted_sum / total_weights)
