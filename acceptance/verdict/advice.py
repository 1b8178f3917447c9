"""What to do next on one device. The steps follow from its recommendation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acceptance.findings import A_NEW_TEST, TRACERS
from acceptance.products.offsets import Gain
from acceptance.spec_file import SPEC_FILE
from acceptance.verdict.check_reasons import held_back_by_scale
from acceptance.verdict.grounds import Grounds
from acceptance.verdict.items import items_of
from acceptance.verdict.recommendation import (
    Recommended,
    awaits_the_disputes,
    has_many_unanswered,
    lacking_for_values,
)
from acceptance.verdict.refusals import how_to_get_answers, how_to_supply
from acceptance.verdict.rules import Advice
from acceptance.verdict.sample_size import more_for_a_verdict, time_to_trace
from acceptance.verdict.scope import ScopeItem, with_status
from models.common.messages import Message, Setting, TerminalText, counted, first_few, public
from models.common.text import joined, some
from models.landmarks import spoken_name

_MEAN_OVER_SCATTER = 0.89
"""The mean length of an error with no offset, as a share of its root mean square."""
_MOST_FILMS_NAMED = 3
_KEEP_THE_REPORT = Message(
    "Keep this report, and test again after a software update, a service visit or a changed pixel"
    " size."
)
_EXPORT_AS_SHOWN = Message(
    "Export the films as a viewer shows them, with bone bright, and test the product on those."
).about("images")
_SLIPS_MAY_BE_THE_TRACERS = Message(
    "Add a second tracer, since some points that are far off may be the tracer's."
).about(TRACERS)


@dataclass(frozen=True, kw_only=True)
class Remedies:
    """What is known of the ways to a better result on one device."""

    finetune_command: Message | None = None
    """The command that would fine-tune the product, if there is one."""
    gain: Gain | None = None
    """What an adaptation would gain."""
    model_sides_with_product: bool = False
    """The bundled model is nearer to the product than to the only tracer."""
    ruler_repeats_tag: bool = False
    """The ruler in the films gives just the tag's size, so measuring it would settle nothing."""
    has_unusual_tone: bool = False
    """Some of its films are negatives or raw pixels, which most products do not expect."""


NO_REMEDIES = Remedies()


def next_steps(recommended: Recommended, remedies: Remedies = NO_REMEDIES) -> list[Message]:
    """What the clinic should do about one device, the most pressing first."""
    grounds = recommended.grounds
    advice = [rule.advice(grounds.case) for rule in grounds.judgement.objecting]
    steps = [fix for one in advice for fix in one.fixes]
    steps += [finding.remedy.step for finding in grounds.findings_on_the_run]
    if recommended.word == "fix_inputs":
        steps = steps or [Message("Put right the skipped films, and run again.")]
        steps += [step for one in advice for step in one.more_evidence]
    elif recommended.word == "do_not_rely":
        if remedies.has_unusual_tone:
            steps.append(_EXPORT_AS_SHOWN)
        has_inputs_to_fix = bool(steps)
        steps += _after_a_refusal(recommended, remedies, may_blame=not has_inputs_to_fix)
    elif recommended.word == "trace_more":
        steps = list(_to_decide(recommended, advice, remedies))
    else:
        steps += _in_use(grounds, advice, remedies)
    return list(dict.fromkeys(steps))


# A product that is not to be relied on


def _after_a_refusal(
    recommended: Recommended, remedies: Remedies, *, may_blame: bool
) -> Iterator[Message]:
    """More patients are never advised here, as they could not change it."""
    grounds = recommended.grounds
    yield from (refusal.remedy for refusal in recommended.refusals if refusal.remedy)
    if all(refusal.remedy for refusal in recommended.refusals):
        return
    doubt = _doubt_about_the_tracer(grounds, remedies)
    is_only_for_slips = all(refusal.may_be_slips for refusal in recommended.refusals)
    if is_only_for_slips and not grounds.summary.has_two_tracers:
        doubt = doubt or _SLIPS_MAY_BE_THE_TRACERS
    if doubt:
        yield doubt
    yield from _adaptation(grounds, remedies)
    if doubt:
        return  # One person's habit or haste is no ground for a complaint.
    if remedies.finetune_command:
        yield Message(
            "Fine-tune on about 20 traced films of this unit, then test again on other patients:"
            " {command}",
            command=remedies.finetune_command,
        )
    elif may_blame:
        step = Message("Send this report to the maker of the software, or test another product.")
        yield step.about("product")
    else:
        yield Message("If the result is then the same, test another product.").about("product")


def _doubt_about_the_tracer(grounds: Grounds, remedies: Remedies) -> Message | None:
    """Advise a second tracer, where the errors may be those of the only one."""
    if grounds.summary.has_two_tracers:
        return None
    if remedies.model_sides_with_product:
        return Message(
            "Add a second tracer before you blame the product. The bundled model is nearer to it"
            " than to the tracings, so the errors may be the tracer's."
        ).about(TRACERS)
    systematic = _with_an_offset(grounds)
    if not systematic or not _scatter_is_within_limits(grounds):
        return None
    return Message(
        "Add a second tracer before you blame the product. It differs in the same way on"
        " every film at {names}, which may be a difference of definition, and no fault.",
        names=public(some([item.title for item in systematic])),
    ).about(TRACERS)


def _with_an_offset(grounds: Grounds) -> list[ScopeItem]:
    kind = grounds.summary.kind_judged
    own = [item for item in grounds.case.scope if item.kind == kind and item.leads]
    return [item for item in own if item.status != "rely" and item.steady_offset]


def _scatter_is_within_limits(grounds: Grounds) -> bool:
    """Whether the errors would be within their limits on the whole, but for their offsets."""
    kind = grounds.summary.kind_judged
    limits = {item.name: item.limit for item in grounds.case.scope if item.leads}
    shares_of_limit = [
        _MEAN_OVER_SCATTER * item.scatter / limits[item.name]
        for item in items_of(grounds.summary, grounds.criteria)
        if item.kind == kind and item.name in limits
    ]
    return sum(shares_of_limit) <= len(shares_of_limit)


def _adaptation(grounds: Grounds, remedies: Remedies) -> Iterator[Message]:
    """Offer one where it would help, and not towards a tracer who may be careless."""
    gain = remedies.gain
    if not gain or not gain.worthwhile or remedies.model_sides_with_product:
        return
    is_enough = gain.after_mm is not None and gain.after_mm <= grounds.criteria.mre_mm
    if is_enough and _with_an_offset(grounds):
        yield Message(
            "Adapting the product to your definitions{command} would bring its mean error to about"
            " {after:.1f} mm.",
            command=TerminalText(", with ceph-adapt,"),
            after=gain.after_mm or 0,
        ).about("adaptation")


# A product that is not decided


def _to_decide(
    recommended: Recommended, advice: Sequence[Advice], remedies: Remedies
) -> Iterator[Message]:
    grounds = recommended.grounds
    if remedies.model_sides_with_product:
        yield from filter(None, [_doubt_about_the_tracer(grounds, remedies)])
    mre = grounds.check_on("mre")
    if mre and held_back_by_scale(grounds.case.evidence, [mre]):
        yield _settle_the_scale(remedies)
    if recommended.more_patients:
        yield _trace_more(recommended.more_patients, grounds)
    elif not awaits_the_disputes(grounds):
        yield _when_more_patients_are_no_help(grounds)
    yield from (step for one in advice for step in one.more_evidence)
    yield from _missing_answers(grounds)
    yield from _missing_measurements(grounds)
    pooled = grounds.check_on("pooled")
    has_enough_patients = grounds.summary.n_patients >= grounds.criteria.min_patients
    has_many_slips = pooled and pooled.value_beyond_limit and has_enough_patients
    if has_many_slips and not grounds.summary.has_two_tracers:
        yield _SLIPS_MAY_BE_THE_TRACERS


def _settle_the_scale(remedies: Remedies) -> Message:
    if remedies.ruler_repeats_tag:
        how = Message("ask the service engineer to calibrate the pixel size at the patient")
    else:
        how = Message(
            "give films that show the ruler and no pixel size of your own, or give {ruler}",
            ruler=Setting("ruler"),
        )
    return Message("Settle the scale, which may decide it with no more tracing: {how}.", how=how)


def _trace_more(n_more: int, grounds: Grounds) -> Message:
    is_the_further_look = grounds.summary.n_patients >= grounds.criteria.min_patients
    then = ""
    if is_the_further_look and not grounds.planned_looks:
        then = f" Then run again with {Setting('config', SPEC_FILE)}, which holds this number."
    return Message(
        "Trace {films}, each of a new patient ({time}).{then}",
        films=counted(n_more, "more film" if grounds.summary.n_images else "film"),
        time=public(time_to_trace(n_more)),
        then=TerminalText(then),
    ).about("gt")


def _when_more_patients_are_no_help(grounds: Grounds) -> Message:
    lacking = lacking_for_values(grounds) if grounds.summary.measurements_only else None
    if lacking is None:
        return Message(
            "Judging again and again would favour a product that is at its limit. Test another"
            " product, or start a new test on other patients."
        ).about(A_NEW_TEST)
    if lacking == "answers":
        return how_to_get_answers(grounds)
    if lacking == "ANB" and not any(item.name == "ANB" for item in grounds.case.scope):
        return Message(
            "Give ANB in both the product's export and your own tracings, and run again."
        ).about("measurements")
    return Message(
        "Ask the maker for the product's points, which show what can be corrected by hand, or test"
        " another product."
    ).about("product")


# A product that may be used


def _in_use(grounds: Grounds, advice: Sequence[Advice], remedies: Remedies) -> Iterator[Message]:
    case = grounds.case
    if case.evidence.open_questions.questions:
        yield Message("Answer what is asked, and run again, to settle the figures.")
    yield from _missing_answers(grounds)
    yield from _missing_measurements(grounds)
    yield from (step for one in advice for step in one.precautions)
    if with_status([item for item in case.scope if item.leads], "check"):
        yield from filter(None, [_doubt_about_the_tracer(grounds, remedies)])
    yield from _adaptation(grounds, remedies)
    yield from (step for one in advice for step in one.more_evidence)
    yield from _towards_a_pass(grounds, remedies)
    yield _KEEP_THE_REPORT


def _missing_answers(grounds: Grounds) -> Iterator[Message]:
    if not has_many_unanswered(grounds) or not grounds.unanswered:
        return
    films = first_few(grounds.unanswered, _MOST_FILMS_NAMED)
    if grounds.is_model:
        yield Message("It gave no answer for {films}. Find out why.", films=films).about("product")
        return
    yield Message(
        "It gave no answer for {films}. If they were left out of the export, add them and run"
        " again.",
        films=films,
    ).about("predictions")


def _missing_measurements(grounds: Grounds) -> Iterator[Message]:
    absent = [one.name for one in grounds.measurements if one.status == "absent"]
    if absent:
        yield how_to_supply(absent, grounds)
    untraced = [one for one in grounds.measurements if one.status == "untraced"]
    needs = list(dict.fromkeys(spoken_name(name) for one in untraced for name in one.needs))
    names = public(joined([one.name for one in untraced]))
    if needs:
        yield Message(
            "To test {names}, trace {needs} too{where}.",
            names=names,
            needs=public(joined(needs)),
            where=TerminalText("", in_app=", in a new test"),
        ).about(A_NEW_TEST)
    elif untraced:
        yield Message("To test {names}, add them to your own table.", names=names)


def _towards_a_pass(grounds: Grounds, remedies: Remedies) -> Iterator[Message]:
    """More tracing is offered only where nothing but the number of patients keeps a pass away."""
    judgement = grounds.judgement
    open_checks = grounds.case.open_checks
    objections = {rule.name for rule in judgement.objecting}
    could_pass = objections <= {"undecided limits"} and not any(
        check.value is None or check.value_beyond_limit for check in open_checks
    )
    if judgement.verdict != "inconclusive" or not could_pass:
        return
    if held_back_by_scale(grounds.case.evidence, open_checks):
        yield _settle_the_scale(remedies)
    n_patients = grounds.summary.n_patients
    n_more = more_for_a_verdict(open_checks, n_patients, grounds.criteria, grounds.planned_looks)
    if n_more:
        yield Message(
            "You may use it now. About {films} might decide the verdict, and leave less to check"
            " ({time}).",
            films=counted(n_more, "more film"),
            time=public(time_to_trace(n_more)),
        ).about("gt")
