"""Telling a test that was only judged again from a new one, which alone can end an alarm."""

import hashlib
from collections import defaultdict

from pydantic import BaseModel

from acceptance.result import Result


class Tested(BaseModel):
    """What a result is known by when it is judged again. The history stores this."""

    answers: dict[str, set[str]]
    """By device, a digest for each traced film: of its scale, and the product's own answer.

    That tells the film from others, also in a result that is anonymised or adapted.
    """
    adaptation: str | None
    """The SHA-256 of the adaptation that moved the product's points."""

    @classmethod
    def of(cls, result: Result) -> "Tested":
        """Take what identifies a result."""
        answers = defaultdict(set)
        for film in (result.unadapted or result).images:
            values = [measured for _, measured in film.measurements.values()]
            answer = film.predicted_px if any(film.predicted_px) else values
            facts = ascii((film.spacing_xy_mm, answer))
            answers[film.device].add(hashlib.sha256(facts.encode()).hexdigest()[:16])
        adaptation = result.record.adaptation
        return cls(answers=answers, adaptation=adaptation.sha256 if adaptation else None)

    @property
    def _all_answers(self) -> set[str]:
        return set().union(*self.answers.values())

    def is_judged_again_in(self, later: "Tested") -> bool:
        """Whether a later result has most of this one's answers.

        Another tracer, other limits or a further look say nothing of the films that came since.
        """
        shared = self._all_answers & later._all_answers
        return 2 * len(shared) > len(self._all_answers)

    def names_in(self, later: "Tested", device: str) -> list[str]:
        """What a later result calls a device, which may have been renamed, merged or split."""
        own = self.answers.get(device, set())
        names = [name for name, answers in later.answers.items() if answers & own]
        return names or [device]

    def has_the_same_points_and_names(self, later: "Tested") -> bool:
        """Whether new films that were stored for this result also suit a later one."""
        are_names_kept = all(self.names_in(later, device) == [device] for device in self.answers)
        return are_names_kept and self.adaptation == later.adaptation
