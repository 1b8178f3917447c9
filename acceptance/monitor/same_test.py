"""Telling a test that was only judged again from a new one, which alone can end an alarm."""

import hashlib
from collections import defaultdict

from pydantic import BaseModel

from acceptance.result import Result, ScoredFilm


class Tested(BaseModel):
    """What a result is known by when it is judged again. The history stores this."""

    answers: dict[str, set[str]]
    """By device, a digest for each traced film: of its scale, and the product's own answer.

    That tells the film from others, also in a result that is anonymised or adapted.
    """
    adapted: set[str]
    """The same digests of the points as an adaptation moved them. Empty if there is none.

    An adaptation's file is no guide, since each has a new salt.
    """

    @classmethod
    def of(cls, result: Result) -> "Tested":
        """Take what identifies a result."""
        answers = defaultdict(set)
        for film in (result.unadapted or result).images:
            answers[film.device].add(_digest_of(film))
        adapted = set(map(_digest_of, result.images)) if result.record.adaptation else set()
        return cls(answers=answers, adapted=adapted)

    @property
    def _all_answers(self) -> set[str]:
        return set().union(*self.answers.values())

    def is_judged_again_in(self, later: "Tested") -> bool:
        """Whether a later result has most of this one's answers.

        Another tracer, other limits or a further look say nothing of the films that came since.
        """
        return _has_most_of(later._all_answers, self._all_answers)

    def names_in(self, later: "Tested", device: str) -> list[str]:
        """What a later result calls a device, which may have been renamed, merged or split."""
        own = self.answers.get(device, set())
        names = [name for name, answers in later.answers.items() if answers & own]
        return names or [device]

    def has_the_same_points_and_names(self, later: "Tested") -> bool:
        """Whether new films that were stored for this result also suit a later one."""
        are_names_kept = all(self.names_in(later, device) == [device] for device in self.answers)
        if not are_names_kept:
            return False
        return self.adapted == later.adapted or _has_most_of(later.adapted, self.adapted)


def _digest_of(film: ScoredFilm) -> str:
    values = [measured for _, measured in film.measurements.values()]
    answer = film.predicted_px if any(film.predicted_px) else values
    facts = ascii((film.spacing_xy_mm, answer))
    return hashlib.sha256(facts.encode()).hexdigest()[:16]


def _has_most_of(later: set[str], earlier: set[str]) -> bool:
    return 2 * len(earlier & later) > len(earlier)
