"""While a question is open, only the conclusions that hold under every answer are given."""

from collections.abc import Sequence
from dataclasses import dataclass

from acceptance.questions import Question
from acceptance.verdict.checks import Check
from models.common.messages import Message

HELD_BACK = Message("a question is open")


@dataclass(frozen=True)
class Outcome:
    """One device's conclusions under one set of answers."""

    passes: bool
    is_refused: bool
    """The recommendation is not to rely on the product."""
    checks: Sequence[Check]
    """The limits that a pass needs."""
    items: dict[tuple[str, str], str]
    """By the kind and the name of each item of the scope: "met", "failed" or "undecided"."""
    subgroups: dict[tuple[str, str], str]
    """By factor and level, each subgroup's status."""


@dataclass(frozen=True)
class OpenQuestions:
    """The questions that bear on one device, and what each of their answers would lead to."""

    questions: Sequence[Question] = ()
    outcomes: Sequence[Outcome] = ()
    has_untried_answers: bool = False
    """There were too many answers to try them all, so nothing is known to hold."""
    follow_ups: Sequence[Question] = ()
    """What would be asked once some of the answers were given."""

    @property
    def _about_a_file(self) -> list[Question]:
        """The questions, open now or after an answer, that a corrected file could settle."""
        questions = [*self.questions, *self.follow_ups]
        return [question for question in questions if question.may_need_a_corrected_file]

    def limit_holds(self, check: Check) -> bool:
        """Whether a limit that a pass needs has the same status under every answer."""
        if self._could_be_corrected(check):
            return False
        return all(
            any(_is_the_same(check, other) for other in outcome.checks) for outcome in self.outcomes
        )

    def item_holds(self, check: Check) -> bool:
        """Whether an item of the scope has the same status under every answer."""
        if self._could_be_corrected(check):
            return False
        key = (check.kind, check.name)
        return all(outcome.items.get(key) == check.status for outcome in self.outcomes)

    def subgroup_holds(self, factor: str, level: str, status: str) -> bool:
        """Whether a subgroup has the same status under every answer."""
        if self.has_untried_answers or self._about_a_file:
            return False
        return all(outcome.subgroups.get((factor, level)) == status for outcome in self.outcomes)

    @property
    def every_answer_passes(self) -> bool:
        """Whether the device passes under each answer that was tried."""
        return all(outcome.passes for outcome in self.outcomes)

    @property
    def every_answer_refuses(self) -> bool:
        """Whether no answer could lift a refusal. The scope allows for a corrected single item."""
        could_change_anything = self.has_untried_answers or any(
            not question.items for question in self._about_a_file
        )
        return not could_change_anything and all(outcome.is_refused for outcome in self.outcomes)

    def _could_be_corrected(self, check: Check) -> bool:
        """Whether an answer that could not be tried, such as a corrected file, bears on it."""
        if self.has_untried_answers:
            return True
        for question in self._about_a_file:
            if not question.items or check.name in question.items:
                return True
            # A bad value of one item may be what puts a share of gross errors beyond its limit.
            if check.kind in ("gross", "pooled") and check.status != "met":
                return True
        return False


def _is_the_same(check: Check, other: Check) -> bool:
    return check.limit_name == other.limit_name and check.status == other.status
