"""A unit's figures, with the other readings of them that a decision must also survive."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from acceptance.scoring.summary import Summary
from acceptance.verdict.checks import Check


@dataclass(frozen=True)
class Evidence:
    summary: Summary
    """On every patient. With planned looks, its intervals are widened for them."""
    at_look: Summary | None = None
    """On the patients of the last planned look, where more have been traced since."""
    at_other_scales: Sequence[Summary] = ()
    """As it would be were a suspect pixel size corrected."""
    with_disputes: Summary | None = None
    """As it would be if the second opinion is right."""
    before_first_look: bool = False
    by_nearest_tracer: Summary | None = None
    """Against the tracing of each film that suits the product best, where tracers disagree."""

    def decide(self, run: Callable[[Summary], list[Check]]) -> list[Check]:
        """A limit is met, or failed, only if it is so on each reading that could say otherwise."""
        others = {
            "met": [self.at_look, self.with_disputes],
            "failed": [self.at_look, *self.at_other_scales, self.by_nearest_tracer],
        }
        against = {
            (status, _key(check))
            for status, summaries in others.items()
            for summary in filter(None, summaries)
            for check in run(summary)
            if check.status != status
        }
        return [
            undecided(check)
            if (check.status, _key(check)) in against
            or (self.before_first_look and check.status != "undecided")
            else check
            for check in run(self.summary)
        ]


def _key(check: Check) -> str:
    return check.kind if check.kind == "gross" else check.quantity


def undecided(check: Check) -> Check:
    return check.model_copy(update={"status": "undecided", "basis": "limit", "more_images": None})
