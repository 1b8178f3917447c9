"""A device's figures, with the other readings of them that a decision must also survive."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from acceptance.catalog.film import Film
from acceptance.criteria import Criteria
from acceptance.scoring.scorer import Scorer
from acceptance.scoring.scores import Scores
from acceptance.scoring.summary import Summary
from acceptance.verdict.audits.calibration import OtherScale
from acceptance.verdict.audits.suite import DeviceAudit
from acceptance.verdict.blanks import Blanks
from acceptance.verdict.checks import Check
from acceptance.verdict.open_questions import OpenQuestions
from acceptance.verdict.second_opinion.disputes import Screening, SecondOpinion
from acceptance.verdict.subgroups import Subgroup, subgroups_of
from models.common.messages import Message


class _Doubt(NamedTuple):
    """Other figures that may be the true ones."""

    summary: Summary
    guards: Collection[str]
    """The outcomes of a limit, "met" or "failed", that must hold on these figures too."""
    why: Message
    """Completes "It is undecided because"."""


@dataclass(frozen=True)
class Evidence:
    """A device's figures, and what they would be under each thing that is in doubt."""

    summary: Summary
    """On every patient. With interim analyses, its intervals are widened for them."""
    at_look: Summary | None = None
    """On the patients of the last interim analysis, where more have been traced since."""
    at_other_scales: Sequence[tuple[OtherScale, Summary]] = ()
    """As it would be at each scale that may be the true one."""
    with_disputes: Summary | None = None
    """As it would be if the second opinion is right."""
    before_first_look: bool = False
    by_nearest_tracer: Summary | None = None
    """Against the tracing of each film that suits the product best, where tracers disagree."""
    opinion: SecondOpinion | None = None
    blanks: Blanks = field(default_factory=Blanks)
    subgroups: Sequence[Subgroup] = ()
    open_questions: OpenQuestions = field(default_factory=OpenQuestions)
    clinic_measurements: Sequence[str] = ()
    """The names of the measurements that the clinic uses, in its own order."""

    def decide(self, checks_of: Callable[[Summary], list[Check]]) -> list[Check]:
        """Run the checks, and leave undecided any whose outcome a doubt would change."""
        why_not: dict[tuple[str, str], Message] = {}
        for doubt in self._doubts():
            for check in checks_of(doubt.summary):
                for outcome in doubt.guards:
                    if check.status != outcome:
                        why_not[outcome, check.limit_name] = doubt.why
        checks = []
        for check in checks_of(self.summary):
            why = why_not.get((check.status, check.limit_name))
            if self.before_first_look and check.status != "undecided":
                why = Message("the first interim analysis has not been reached")
            checks.append(undecided(check, why) if why else check)
        return checks

    def _doubts(self) -> list[_Doubt]:
        doubts = [
            _Doubt(summary, scale.guards, scale.why) for scale, summary in self.at_other_scales
        ]
        if self.by_nearest_tracer:
            why = Message("the tracers disagree")
            doubts.append(_Doubt(self.by_nearest_tracer, ["failed"], why))
        if self.with_disputes:
            why = Message("of the errors that the bundled model points to")
            doubts.append(_Doubt(self.with_disputes, ["met"], why))
        if self.at_look:
            why = Message("the last interim analysis did not decide it")
            doubts.append(_Doubt(self.at_look, ["met", "failed"], why))
        return doubts


def undecided(check: Check, why: Message | None = None) -> Check:
    """The same check, neither met nor failed."""
    changes = {"status": "undecided", "basis": "limit", "more_images": None, "held_back": why}
    return check.model_copy(update=changes)


def gather_evidence(
    scorer: Scorer,
    scored: Sequence[Film],
    unscored: Sequence[Film],
    summary: Summary,
    criteria: Criteria,
    audit: DeviceAudit,
    screening: Screening | None,
    blanks: Blanks,
    clinic_measurements: Sequence[str],
) -> Evidence:
    """Work out a device's figures again, under each thing that is in doubt.

    Args:
        scorer: Gives the figures of any films.
        scored: The device's scored films, in the order in which they were traced.
        unscored: Its traced films that could not be scored.
        summary: Its figures, with ordinary 95 % intervals.
        criteria: The limits, for their interim analyses.
        audit: What is in doubt about its scale and its tracings.
        screening: The second opinion, if one was taken.
        blanks: What the product left blank on the untraced films.
        clinic_measurements: The names of the measurements that the clinic uses.
    """
    n_looks = criteria.n_looks

    def figures(scores: Scores) -> Summary:
        return scorer.summary(scores, unscored, n_looks)

    scores = scorer.scores(scored)
    if n_looks > 1:
        summary = figures(scores)

    # Patients traced since the last look may not decide it, or each would be a further look.
    looks_reached = [look for look in criteria.looks if look <= summary.n_patients]
    at_look = None
    if looks_reached and looks_reached[-1] < summary.n_patients:
        at_look = figures(scorer.scores(of_first_patients(scored, looks_reached[-1])))

    rescaled = [(scale, scores.rescaled(scale.factors)) for scale in audit.scale.other_scales]
    less_favourable = [other for scale, other in rescaled if "met" in scale.guards]
    readings = [scores, *less_favourable]
    by_nearest_tracer = figures(audit.by_nearest_tracer) if audit.by_nearest_tracer else None
    return Evidence(
        summary,
        at_look=at_look,
        at_other_scales=[(scale, figures(other)) for scale, other in rescaled],
        with_disputes=screening.added_to(summary) if screening else None,
        before_first_look=bool(criteria.looks) and not looks_reached,
        by_nearest_tracer=by_nearest_tracer,
        opinion=screening.opinion if screening else None,
        blanks=blanks,
        subgroups=subgroups_of(scored, readings, criteria, scorer.seed, clinic_measurements),
        clinic_measurements=clinic_measurements,
    )


def of_first_patients(films: Sequence[Film], n_patients: int) -> list[Film]:
    """The films of the patients who come first in the tracings."""
    patients = list(dict.fromkeys(film.patient for film in films))
    first = set(patients[:n_patients])
    return [film for film in films if film.patient in first]
