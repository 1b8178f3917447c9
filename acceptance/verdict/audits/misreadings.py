"""What the searches for a misread file have in common.

A file was misread if one change to how it is read removes most of a gross error on nearly every
film. No such change does that for a poor product.
"""

import numpy as np

from models.common.arrays import Floats

GROSS_MM = 4.0
"""A mean error above this is worth a search."""
NEARLY_ALL = 0.85
"""The share of the films that an explanation must fit."""
_SHARE_OF_ERROR_LEFT = 1 / 3


def explains_the_error(before_mm: Floats, after_mm: Floats) -> bool:
    """Tell from each film's error whether a change removes most of it on nearly every film.

    >>> explains_the_error(np.array([30, 40]), np.array([1, 2]))
    True
    >>> explains_the_error(np.array([30, 40]), np.array([1, 20]))
    False
    """
    is_known = np.isfinite(before_mm)
    if not is_known.any():
        return False
    is_mended = after_mm < _SHARE_OF_ERROR_LEFT * before_mm
    return bool(is_mended[is_known].mean() >= NEARLY_ALL)
