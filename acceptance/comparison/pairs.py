"""The films that two results have in common, and how their errors differ."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.result import ScoredFilm
from acceptance.scoring.intervals import paired_difference
from models.common.arrays import Floats
from models.common.values import Pair

Pairs = list[tuple[ScoredFilm, ScoredFilm]]
"""Each film as the first result has it, and as the second has it."""


def same_films(first: Sequence[ScoredFilm], second: Sequence[ScoredFilm]) -> Pairs:
    """Pair two results' films by their pixels, or else by their names or their tracings.

    Args:
        first: The films of one result.
        second: The films of the other.

    Returns:
        The pairs, in the order of `second`. A name can be reused, so a pair's tracings must agree.
    """
    by_digest = {film.digest: film for film in first if film.digest}
    by_name = {film.image: film for film in first}
    # An anonymised result has no digests, and its names depend on the order of the tracings.
    first_by_tracing = _by_unique_tracing(first)
    second_by_tracing = _by_unique_tracing(second)
    pairs = []
    for film in second:
        earlier = by_digest.get(film.digest or "") or by_name.get(film.image)
        tracing = tuple(film.traced_px)
        if earlier and _share_a_tracing(earlier, film):
            pairs.append((earlier, film))
        elif tracing in first_by_tracing and tracing in second_by_tracing:
            pairs.append((first_by_tracing[tracing], film))
    return pairs


def _by_unique_tracing(films: Sequence[ScoredFilm]) -> dict[tuple[Pair | None, ...], ScoredFilm]:
    by_tracing = defaultdict(list)
    for film in films:
        if any(film.traced_px):
            by_tracing[tuple(film.traced_px)].append(film)
    return {tracing: same[0] for tracing, same in by_tracing.items() if len(same) == 1}


def _share_a_tracing(first: ScoredFilm, second: ScoredFilm) -> bool:
    """One equal point is enough. A reference with no points must have the same three angles."""
    if any(first.traced_px) or any(second.traced_px):
        points = zip(first.traced_px, second.traced_px, strict=True)
        return any(one is not None and one == other for one, other in points)
    return _traced_angles(first) == _traced_angles(second)


def _traced_angles(film: ScoredFilm) -> list[float | None]:
    return [film.measurements[name][0] for name in SKELETAL_ANGLES]


def rescalings(pairs: Pairs) -> Floats:
    """For each pair, the factor that brings the first film's lengths to the second's scale."""
    factors = np.ones(len(pairs))
    for row, (first, second) in enumerate(pairs):
        if first.spacing_xy_mm and second.spacing_xy_mm:
            factors[row] = second.spacing_xy_mm[0] / first.spacing_xy_mm[0]
    return factors


def change_in_mre(pairs: Pairs, seed: int) -> tuple[float, Pair | None]:
    """Compare two results' MREs on the points that both have, at the second one's scale.

    Args:
        pairs: The films that both scored.
        seed: For the resampling of patients.

    Returns:
        The second MRE less the first in mm, and its 95 % interval if there are enough patients.
    """
    first_mm = np.array([first.error_mm for first, _ in pairs], float)
    for row, factor in enumerate(rescalings(pairs)):
        first_mm[row] *= factor
    second_mm = np.array([second.error_mm for _, second in pairs], float)
    patients = np.array([second.patient for _, second in pairs])
    return paired_difference(first_mm, second_mm, patients, seed)
