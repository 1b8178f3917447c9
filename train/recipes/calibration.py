"""The bundled model's confidence at a clinic whose tracers it has never met.

Only training and validation films are used: the model's own errors come from the validation films,
and the differences between tracers from ISBI's training films, which two people traced apart.
"""

from collections.abc import Sequence

import numpy as np

from models.card import Confidence, Teams
from models.common.arrays import Floats
from models.confidence import COVERAGE, RADIUS_IN_DEVIATIONS, span_of
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from train.data.cases import Case

_SECOND_LOOK_SHARE = 0.1
"""Of the validation films. Each such film costs two more passes."""
_N = len(LANDMARKS)


def for_other_clinics(
    own: Confidence, points: Floats, spreads: Floats, traced: Floats, traced_twice: Sequence[Case]
) -> Confidence:
    """Add the second look and the teams' differences to a confidence that `calibrate` gave.

    `points`, `spreads` and `traced` are the validation films', with all 29 landmarks.
    """
    spans = span_of(points[:, :_N])[:, None]
    radii = own.radius_per_spread * spreads / spans
    second_look = float(np.quantile(radii[:, :_N].mean(1), 1 - _SECOND_LOOK_SHARE))
    teams = None
    if cases := [case for case in traced_twice if len(case.tracings_px) > 1]:
        teams = _teams((points - traced) / spans[..., None], radii, _habits(cases))
    return own.model_copy(update={"second_look_spans": second_look, "teams": teams})


def _habits(cases: Sequence[Case]) -> Floats:
    """Each tracing less the mean of its film's tracers, as (tracing, 19, 2) in spans."""
    return np.stack(
        [
            (case.points_px(tracer) - case.points_px("mean")) / span_of(case.points_px("mean"))
            for case in cases
            for tracer in case.tracings_px
        ]
    )


def _teams(errors: Floats, radii: Floats, habits: Floats) -> Teams:
    """The model's errors and a tracer's habits are independent, so their moments add."""
    known = np.quantile(np.linalg.norm(habits, axis=-1), COVERAGE, axis=0).clip(1e-4)
    # No two teams have traced the further ten, so each gets the median of the 19.
    added = np.append(known, np.full(len(ALL_LANDMARKS) - _N, np.median(known)))
    whole = np.hypot(radii, added)
    between = np.diag(np.repeat((added / RADIUS_IN_DEVIATIONS) ** 2, 2))
    between[: 2 * _N, : 2 * _N] = _moments(habits)
    usual = np.repeat(np.median(whole, axis=0), 2)
    moments = _moments(errors / whole[..., None]) + between / np.outer(usual, usual)
    variances, directions = np.linalg.eigh(moments)
    weights = (directions * np.sqrt(variances.clip(0))).reshape(len(added), 2, -1).round(3)
    return Teams(
        radius_spans=dict(zip(ALL_LANDMARKS, added.round(5).tolist(), strict=True)),
        error_pattern=dict(zip(ALL_LANDMARKS, weights.tolist(), strict=True)),
    )


def _moments(offsets: Floats) -> Floats:
    """The mean products of (x1, y1, x2, ...), each over the films that have both."""
    flat = offsets.reshape(len(offsets), -1)
    present, values = np.isfinite(flat).astype(float), np.nan_to_num(flat)
    return np.asarray(values.T @ values / (present.T @ present).clip(1))
