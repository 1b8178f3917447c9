"""MRE, SDR and GD: the one implementation that training, export and acceptance share.

Errors are arrays of millimetres. NaN marks a point that was not traced, and so is not scored.
Infinity marks a traced point that the model omitted: a miss in SDR, and absent from MRE.
"""

import numpy as np

from models.common.arrays import Floats, finite_mean

SDR_THRESHOLDS_MM = (2.0, 2.5, 3.0, 4.0)
_ROUNDING_MM = 1e-9


def radial_errors_mm(predicted_px: Floats, traced_px: Floats, spacing_xy_mm: Floats) -> Floats:
    """Errors (..., landmark) from points (..., landmark, 2) and pixel sizes (..., 2).

    >>> radial_errors_mm(np.array([[30.0, 20.0]]), np.zeros((1, 2)), np.array([0.1, 0.2])).tolist()
    [5.0]
    """
    offsets_mm = (predicted_px - traced_px) * np.asarray(spacing_xy_mm)[..., None, :]
    errors = np.hypot(offsets_mm[..., 0], offsets_mm[..., 1])
    errors = np.where(np.isfinite(predicted_px).all(-1), errors, np.inf)
    return np.where(np.isfinite(traced_px).all(-1), errors, np.nan)


def mre(errors_mm: Floats) -> float:
    """Mean radial error; NaN where nothing was scored."""
    return finite_mean(errors_mm)


def within(errors_mm: Floats, threshold_mm: float) -> Floats:
    """1 for a hit, 0 for a miss, NaN where untraced. A point on the threshold is a hit."""
    return np.where(np.isnan(errors_mm), np.nan, errors_mm <= threshold_mm + _ROUNDING_MM)


def sdr_percent(errors_mm: Floats, threshold_mm: float) -> float:
    """Successful detection rate.

    >>> sdr_percent(np.array([1.0, 2.0, 2.1, np.inf, np.nan]), 2.0)
    50.0
    """
    return finite_mean(100 * within(errors_mm, threshold_mm))


def sdr_table(errors_mm: Floats) -> dict[str, float]:
    """The SDR in percent at each of the four usual distances."""
    return {str(limit): sdr_percent(errors_mm, limit) for limit in SDR_THRESHOLDS_MM}


def gd_percent(cross_domain_mm: float, in_domain_mm: float) -> float:
    """Generalization Drop.

    >>> gd_percent(5.0, 2.0)
    150.0
    """
    return (cross_domain_mm - in_domain_mm) / in_domain_mm * 100
