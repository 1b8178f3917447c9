"""Whether to use a product on one device. The first of five answers that holds is given.

The verdict passes only if every limit is shown to be met, which a good product rarely is on a small
sample. The recommendation asks less: a mean error within its limit, and the rest checked by hand.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from acceptance.findings import Code
from acceptance.verdict.decision import case_of
from acceptance.verdict.grounds import Grounds
from acceptance.verdict.refusals import Refusal, refusals_of
from acceptance.verdict.rules import Case
from acceptance.verdict.sample_size import more_for_a_recommendation
from acceptance.verdict.scope import with_status
from models.common.messages import Message
from models.landmarks import LANDMARKS

Recommendation = Literal["do_not_rely", "fix_inputs", "use", "use_with_checks", "trace_more"]
USABLE = ("use", "use_with_checks")
UNANSWERED_FILMS = "unanswered films"
"""Stands among the items to check, where the product has no answer for many films."""


@dataclass(frozen=True)
class Recommended:
    """One device's recommendation, with what it rests on."""

    word: Recommendation
    grounds: Grounds
    refusals: Sequence[Refusal] = ()
    more_patients: int | None = None
    """With "trace_more", how many. None where no more patients are asked for."""

    @property
    def is_usable(self) -> bool:
        """Whether the clinic may use the product, with or without checks."""
        return self.word in USABLE

    @property
    def check_by_hand(self) -> list[str]:
        """The names of what must be checked on every film, the clinic's measurements first."""
        return [] if self.word == "use" else not_reliable(self.grounds)


def recommend(grounds: Grounds) -> Recommended:
    """Take the first recommendation that holds."""
    refusals = refusals_of(grounds)
    if refusals:
        return Recommended("do_not_rely", grounds, refusals)
    if faults_in_the_inputs(grounds):
        return Recommended("fix_inputs", grounds)
    has_passed = grounds.judgement.verdict == "pass"
    if has_passed and not _needs_a_check(grounds):
        return Recommended("use", grounds)
    case = grounds.case if has_passed else grounds.at_further_look or grounds.case
    if _is_shown_to_be_usable(grounds, case):
        return Recommended("use_with_checks", grounds)
    more_patients = more_for_a_recommendation(grounds) if _more_patients_help(grounds) else None
    return Recommended("trace_more", grounds, more_patients=more_patients)


def faults_in_the_inputs(grounds: Grounds) -> list[Message]:
    """The findings and open questions that rule out a pass. To have no tracings is no fault."""
    case = grounds.case
    summary = grounds.summary
    findings = [*case.findings, *grounds.findings_on_the_run]
    faults = [one.message for one in findings if one.blocks_pass and one.code != Code.NO_TRACINGS]
    n_traced = summary.n_images + summary.n_unscored
    if n_traced:
        faults += case.questions_in_the_way

    n_unusable = summary.n_unscored - grounds.n_without_a_row
    if grounds.criteria.is_too_many_unscored(n_unusable, n_traced):
        fault = Message(
            "{n} of the {n_traced} traced films could not be used.", n=n_unusable, n_traced=n_traced
        )
        faults.append(fault)
    return faults


def _needs_a_check(grounds: Grounds) -> bool:
    """Whether any of the clinic's measurements does, or a landmark that it may use."""
    if has_many_unanswered(grounds) or any(one.status != "rely" for one in grounds.measurements):
        return True
    if grounds.summary.measurements_only:
        return False
    in_use = {landmark.name for landmark in grounds.summary.landmarks if landmark.offered}
    if grounds.names_its_measurements:
        names = {one.name for one in grounds.measurements}
        its_own = [one for one in grounds.summary.measurements if one.name in names]
        in_use = {landmark for measurement in its_own for landmark in measurement.landmarks}
    return not in_use.isdisjoint(not_reliable(grounds))


def not_reliable(grounds: Grounds) -> list[str]:
    """Whatever the product gives that is not shown to be reliable, tested or not."""
    names = [one.name for one in grounds.measurements if one.status not in ("rely", "absent")]
    names += [item.name for item in grounds.case.scope if item.status != "rely"]
    names += untested_landmarks(grounds)
    if has_many_unanswered(grounds):
        names.append(UNANSWERED_FILMS)
    return list(dict.fromkeys(names))


def untested_landmarks(grounds: Grounds) -> list[str]:
    """Those of the 19 that the product gives, and that no tracing has."""
    summary = grounds.summary
    if summary.measurements_only or not summary.n_images:
        return []
    the_19 = summary.landmarks[: len(LANDMARKS)]
    return [landmark.name for landmark in the_19 if landmark.offered and not landmark.n_patients]


def has_many_unanswered(grounds: Grounds) -> bool:
    """Whether the product has no answer for the share of films that the criteria allow, or more."""
    n_unanswered, n_asked = grounds.worst_share_unanswered
    return (
        n_unanswered > 0 and 100 * n_unanswered >= grounds.criteria.max_unscored_percent * n_asked
    )


def _is_shown_to_be_usable(grounds: Grounds, case: Case) -> bool:
    if not case.summary.measurements_only:
        statuses = {check.kind: check.status for check in case.checks}
        return statuses["mre"] == "met" and statuses.get("pooled", "met") == "met"
    reliable = {item.name for item in with_status(case.scope, "rely")}
    in_all = grounds.measurements_to_count
    n_reliable = sum(one.name in reliable for one in in_all)
    return "ANB" in reliable and 2 * n_reliable > len(in_all)


def _more_patients_help(grounds: Grounds) -> bool:
    """They do not if only disputed films stand in the way, or something that has no figures."""
    if awaits_the_disputes(grounds):
        return False
    return not grounds.summary.measurements_only or not lacking_for_values(grounds)


def awaits_the_disputes(grounds: Grounds) -> bool:
    """Whether the product would be usable, if the second opinion's open disputes were cleared."""
    opinion = grounds.case.evidence.opinion
    if opinion is None or not opinion.open:
        return False
    case = grounds.at_further_look or grounds.case
    undisputed = replace(case.evidence, with_disputes=None)
    return _is_shown_to_be_usable(grounds, case_of(undisputed, case.findings, case.criteria))


def lacking_for_values(grounds: Grounds) -> Literal["ANB", "measurements", "answers"] | None:
    """What keeps a product with no points from being usable, however many patients are traced."""
    if not grounds.summary.n_images:
        return None
    statuses = {item.name: item.status for item in grounds.case.scope}
    if statuses.get("ANB") in (None, "check"):
        return "ANB"
    in_all = grounds.measurements_to_count
    n_lost = sum(one.status in ("check", "absent") for one in in_all)
    if 2 * n_lost >= len(in_all):
        return "measurements"
    if grounds.criteria.is_too_many_unscored(*grounds.worst_share_unanswered):
        return "answers"
    return None
