"""From a heatmap's spread to a radius that holds the traced point nine times in ten."""

import math

import numpy as np

from models.card import Confidence, Teams
from models.common.arrays import Floats
from models.landmarks import LandmarkSet

COVERAGE = 0.9
RADIUS_IN_DEVIATIONS = 2.146
"""Of the circle that holds that share of a normal distribution."""
_CHECKED_SHARE = 0.05
_LATERAL_MARGIN = 2.0


def span_of(points: Floats) -> Floats:
    """Return the longer side of the box around points (..., landmark, 2), in their own units."""
    return np.asarray(np.maximum((np.nanmax(points, -2) - np.nanmin(points, -2)).max(-1), 1e-6))


def between_teams(confidence: Confidence, landmarks: LandmarkSet) -> tuple[Floats, Floats | None]:
    """Return the card's `Teams` for these landmarks: the radii, and the pattern if it has one."""
    teams = confidence.teams or Teams(radius_spans={})
    radii, pattern = (
        np.nan_to_num(landmarks.arrange(np.array(list(table.values())), list(table)))
        for table in (teams.radius_spans, teams.error_pattern)
    )
    return radii, pattern if teams.error_pattern else None


def calibrate(points: Floats, spreads: Floats, traced: Floats, description: str) -> Confidence:
    """Fit the radius by split-conformal calibration on held-out films, all in network pixels."""
    ratios = np.linalg.norm(points - traced, axis=-1) / spreads
    ratios = np.sort(ratios[np.isfinite(ratios)])
    factor = float(ratios[min(len(ratios), math.ceil((len(ratios) + 1) * COVERAGE)) - 1])
    radii_spans = factor * spreads / span_of(points)[:, None]
    return Confidence(
        radius_per_spread=factor,
        coverage_percent=100 * COVERAGE,
        check_radius_spans=float(np.quantile(radii_spans, 1 - _CHECKED_SHARE)),
        lateral_radius_spans=float(_LATERAL_MARGIN * np.median(radii_spans, 1).max()),
        calibrated_on=description,
    )
