"""The length from Sella to Nasion, by which a film's scale can be judged."""

import numpy as np

from models.common.arrays import Floats
from models.landmarks import INDEX

USUAL_SELLA_NASION_MM = 65.0
"""At life size. By their rulers, the medians of seven public devices are 64 to 67 mm."""
LISTED_SELLA_NASION_MM = 71.0
"""At the pixel sizes that the public sets list. The study and stored adaptations use this one."""
LIFE_SIZE_MEDIAN_MM = (50.0, 75.0)
"""The range of the median over a device's patients. Real groups of children have 54 to 59 mm."""
POSSIBLE_MEDIAN_MM = (50.0, 85.0)
"""The same, at a scale that may include the magnification."""
POSSIBLE_ON_A_FILM_MM = (45.0, 95.0)
"""The range for one patient."""
SMALL_FOR_AN_ADULT_MM = 58.0
"""Few adults have a shorter one. Most measure shorter if 2.5 mm ticks are taken for 2 mm."""
SELLA_AND_NASION = [INDEX["S"], INDEX["N"]]


def sella_nasion_mm(points_px: Floats, spacing_xy_mm: Floats) -> Floats:
    """Measure S-N on points (..., landmark, xy), giving NaN where either is missing."""
    offset_px = points_px[..., INDEX["N"], :] - points_px[..., INDEX["S"], :]
    offset_mm = offset_px * spacing_xy_mm
    return np.asarray(np.hypot(offset_mm[..., 0], offset_mm[..., 1]))


def at_listed_head_size(errors_mm: Floats, sella_nasion: Floats) -> Floats:
    """Rescale errors (film, landmark) as if each film's S-N were `LISTED_SELLA_NASION_MM`."""
    factor = LISTED_SELLA_NASION_MM / np.where(sella_nasion > 0, sella_nasion, np.nan)
    return errors_mm * factor[..., None]
