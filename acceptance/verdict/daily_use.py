"""What using a product means from day to day: the points to check, and when to stop."""

import numpy as np
from scipy.special import betaln, comb

from acceptance.scoring.figures import GROSS_IN_LIMITS
from acceptance.verdict.recommendation import Recommended, untested_landmarks
from acceptance.verdict.scope import with_status
from models.common.messages import Message, public

FILMS_IN_A_RUN = 20
_FALSE_STOPS = 0.1
"""The chance that a product which is as it was when tested trips the rule in one run of films."""
_JEFFREYS = 0.5


def points_to_check(recommended: Recommended) -> int | None:
    """How many points must be checked on each film. None unless a usable product gives points.

    A doubtful measurement adds its own landmarks, unless one of them is checked anyway.
    """
    grounds = recommended.grounds
    if grounds.summary.measurements_only or not recommended.is_usable:
        return None
    if recommended.word == "use":
        return 0
    doubtful = [item for item in grounds.case.scope if item.leads and item.status != "rely"]
    landmarks = {item.name for item in doubtful if item.kind == "landmark"}
    landmarks.update(untested_landmarks(grounds))
    names = {item.name for item in doubtful if item.kind == "measurement"}
    points = set(landmarks)
    for measurement in grounds.summary.measurements:
        if measurement.name in names and landmarks.isdisjoint(measurement.landmarks):
            points.update(measurement.landmarks)
    return len(points)


def films_to_stop_at(n_gross: int, n_patients: int) -> int:
    """How many films in a run must have a gross error, to show that the product has changed.

    Args:
        n_gross: The tested patients who had one.
        n_patients: All who were tested.

    >>> films_to_stop_at(0, 100), films_to_stop_at(0, 20), films_to_stop_at(4, 24)
    (2, 3, 8)
    """
    # The beta-binomial distribution allows for how little a sample says of the true rate.
    hits = n_gross + _JEFFREYS
    misses = n_patients - n_gross + _JEFFREYS
    counts = np.arange(FILMS_IN_A_RUN + 1)
    log_ratios = betaln(counts + hits, FILMS_IN_A_RUN - counts + misses) - betaln(hits, misses)
    chances = comb(FILMS_IN_A_RUN, counts) * np.exp(log_ratios)
    of_so_many_or_more = np.cumsum(chances[::-1])[::-1]
    n_usual_counts = int((of_so_many_or_more > _FALSE_STOPS).sum())
    return min(max(n_usual_counts, 2), FILMS_IN_A_RUN)


def stop_rule(recommended: Recommended) -> Message | None:
    """When to stop using a product that was found usable. None if nothing is relied on."""
    grounds = recommended.grounds
    summary = grounds.summary
    kind = summary.kind_judged
    reliable = with_status(grounds.case.scope, "rely")
    relied_on = [item for item in reliable if item.kind == kind and item.leads]
    if not recommended.is_usable or not relied_on:
        return None
    patients: set[int] = set()
    for item in relied_on:
        patients.update(summary.gross_patients.get((kind, item.name), ()))

    what = f"a point that you rely on is over {grounds.criteria.gross_mm:g} mm off"
    if summary.measurements_only:
        what = f"a value that you rely on is off by over {GROSS_IN_LIMITS} times its limit"
    return Message(
        "Stop, and test again, if {what} on {n_films} of the last {run} films. In this test that"
        " was so for {n_gross} of {n_patients} patients.",
        what=public(what),
        n_films=films_to_stop_at(len(patients), summary.n_patients),
        run=FILMS_IN_A_RUN,
        n_gross=len(patients) or public("none"),
        n_patients=summary.n_patients,
    )
