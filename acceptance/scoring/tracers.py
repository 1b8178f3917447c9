"""A product beside the tracers: is it nearer to each of them than they are to each other?"""

from itertools import combinations

import numpy as np

from acceptance.scoring.intervals import mean_intervals
from acceptance.scoring.metrics import mre, radial_errors_mm, sdr_percent
from acceptance.scoring.scores import Scores
from acceptance.scoring.summary import Agreement, BesideTracers
from models.common.arrays import Array, Floats, finite_mean
from models.landmarks import LANDMARKS


def beside_tracers(scores: Scores, seed: int, tail: float) -> list[BesideTracers | None]:
    """For each landmark and then each measurement; None where no film has two tracings of it."""
    tracers = scores.tracers_mm
    if len(tracers) < 2:
        return [None] * (len(scores.landmarks) + len(scores.measures))

    def quantities(points_mm: Floats, values: list[Floats]) -> Array:
        """Points and numbers alike as complex values, whose difference's size is the distance."""
        return np.concatenate(
            [points_mm[..., 0] + 1j * points_mm[..., 1], np.stack(values, -1)], -1
        )

    theirs = quantities(tracers, [m.formula(tracers, scores.landmarks) for m in scores.measures])
    found = quantities(
        scores.in_mm(scores.predicted_px), [v for _, v in scores.measurements.values()]
    )
    to_product = _mean(abs(theirs - found))
    apart = _mean(np.array([abs(first - second) for first, second in combinations(theirs, 2)]))
    differences = to_product - apart
    intervals = mean_intervals(list(differences.T), scores.patients, seed, signed=True, tail=tail)
    return [
        BesideTracers(
            n_patients=len(set(scores.patients[both].tolist())),
            product_to_tracers=finite_mean(a[both]),
            between_tracers=finite_mean(b[both]),
            difference_ci=interval,
        )
        if (both := np.isfinite(a - b)).any()
        else None
        for a, b, interval in zip(to_product.T, apart.T, intervals, strict=True)
    ]


def _mean(values: Floats) -> Floats:
    """Over the first axis, of those that are known."""
    known = np.isfinite(values).sum(0)
    return np.asarray(np.nansum(values, 0) / np.where(known, known, np.nan))


def is_gross(scores: Scores, gross_mm: float) -> Array:
    """(film, landmark): whether the product's point is that far from every tracer's."""
    distances = np.linalg.norm(scores.tracers_mm - scores.in_mm(scores.predicted_px), axis=-1)
    return np.asarray(np.fmin.reduce(distances, 0) > gross_mm)


def tracer_agreement(scores: Scores) -> Agreement | None:
    """How far apart every pair of tracers is on the 19; None where no film has two tracings."""
    core = (points[:, : len(LANDMARKS)] for points in scores.by_tracer_px)
    images = zip(core, scores.spacing_xy_mm, strict=True)
    by_image = [
        np.concatenate([radial_errors_mm(a, b, spacing) for a, b in combinations(tracings, 2)])
        for tracings, spacing in images
        if len(tracings) > 1
    ]
    distances = np.concatenate([np.empty(0), *by_image])
    distances = distances[np.isfinite(distances)]
    if not distances.size:
        return None
    return Agreement(
        n_images=len(by_image),
        mean_mm=mre(distances),
        median_mm=float(np.median(distances)),
        within_2_mm_percent=sdr_percent(distances, 2.0),
    )
