"""Telling a test that was only judged again from a new one, which alone can end an alarm."""

import hashlib
from collections.abc import Set

from acceptance.result import Result


def answers_in(result: Result) -> set[str]:
    """A digest for each traced film: of its scale, and the product's answer.

    The answer tells the film from others, also where the result is anonymised or a unit renamed.
    """
    digests = set()
    for film in result.images:
        values = [measured for _, measured in film.measurements.values()]
        answer = film.predicted_px if any(film.predicted_px) else values
        facts = ascii((film.spacing_xy_mm, answer))
        digests.add(hashlib.sha256(facts.encode()).hexdigest()[:16])
    return digests


def is_judged_again(earlier: Set[str], later: Set[str]) -> bool:
    """Whether a later result has most of an earlier one's answers, each given by `answers_in`.

    Another tracer, other limits or a further look say nothing of the films that came since.
    """
    return 2 * len(earlier & later) > len(earlier)
