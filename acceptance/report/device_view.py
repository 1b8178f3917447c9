"""What every view says of one device.

The terminal, the PDF, the HTML, the chairside card and the app all lay out a `DeviceView`. One may
show less of it than another, but none adds advice of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acceptance.catalog.subgroups import AGE, whom
from acceptance.report import phrases
from acceptance.report.second_opinion import what_it_found
from acceptance.result import Baseline, DeviceResult, Result
from acceptance.scale.phrases import what_was_read
from acceptance.scoring.summary import GrossErrors
from acceptance.verdict.decision import Verdict
from acceptance.verdict.recommendation import USABLE, Recommendation
from acceptance.verdict.scope import with_status
from models.common.messages import Message, public
from models.common.text import count, joined
from models.landmarks import LANDMARKS, spoken_name

_MEANING = {
    "pass": "The product is within the limits of this test on this unit.",
    "fail": "The product clearly misses a limit on this unit.",
    "inconclusive": (
        "This test shows neither that the product meets its limits here, nor that it misses one."
    ),
}


_LABELS: dict[Recommendation, str] = {
    "use": "Use",
    "use_with_checks": "Use with checks",
    "trace_more": "Trace more",
    "fix_inputs": "Fix the inputs",
    "do_not_rely": "Do not rely",
}
_BOXES: dict[Recommendation | None, str] = {
    "use": "Accept",
    "use_with_checks": "Accept with restrictions",
    "do_not_rely": "Reject",
}
_LOOKS_LIKE: dict[Recommendation, Verdict] = {
    "use": "pass",
    "use_with_checks": "pass",
    "trace_more": "inconclusive",
    "fix_inputs": "inconclusive",
    "do_not_rely": "fail",
}


@dataclass(frozen=True, kw_only=True)
class Lead:
    """The recommendation, as it leads a view. A result that has none leads with its verdict."""

    label: str
    """A word or three, such as "Use with checks"."""
    text: Message
    looks_like: Verdict
    """The verdict whose colour and mark it takes."""
    box_to_sign: str | None
    """None where nothing is to be signed yet."""
    is_usable: bool = False
    """The recommendation is to use the product, with or without checks."""


@dataclass(frozen=True, kw_only=True)
class Chairside:
    """What holds for the points that the product itself shows, which no adaptation moves."""

    lead: Lead
    stop_rule: Message | None
    to_check: str
    """What to check by hand: whatever is not shown to be reliable."""
    for_whom: str
    """The patients in whom everything must be checked, and those who were tested."""


@dataclass(frozen=True, kw_only=True)
class DeviceView:
    """One device's recommendation, verdict and advice, as whole sentences. A list may be empty."""

    name: str
    lead: Lead
    beside_the_lead: list[str]
    """Such as what holds without an adaptation, or what has worsened since an earlier test."""
    stop_rule: Message | None
    """When to stop using a product that is usable."""
    workload: str | None
    """How many points there are to check on each film."""
    unanswered: str | None
    """For how many films the product gave no answer."""
    verdict: Verdict
    scale: str
    """How its scale is known, as in "scale as listed, unchecked". Empty if that does not matter."""
    meaning: str
    """What the verdict says."""
    when_it_is_judged: str | None
    """The rule that is in force, where interim analyses are planned."""
    why_they_differ: str | None
    """Why the verdict and the recommendation are no contradiction, where they may seem to be."""
    scope: list[str]
    """What to rely on and what to check, and then who was tested."""
    qualifications: list[str]
    """What must be read with this verdict, beyond what holds for the whole result."""
    reasons: list[Message]
    """Why it is not a pass, the weightiest first."""
    next_steps: list[Message]
    """What to do, the most pressing first."""
    effect_on_diagnosis: list[str]
    unseen_errors: list[str]
    """How common gross errors could still be, and what the second opinion found."""
    adaptation_gain: list[str]
    background: list[str]
    """The model's radius, the paper's figures for this make, and the ruler."""
    chairside: Chairside

    @property
    def title(self) -> str:
        """Its name with how its scale is known, as it stands beside its verdict."""
        return f"{self.name} ({self.scale})" if self.scale else self.name

    @property
    def details(self) -> list[str]:
        """What a view gives after the advice, in small print or on request."""
        return [*self.effect_on_diagnosis, *self.unseen_errors, *self.adaptation_gain]


def view_of(device: DeviceResult, result: Result) -> DeviceView:
    """Word one device of a result. For a view that may be sent, give a `shareable` result."""
    was_scored = device.n_images > 0
    meaning = _MEANING[device.verdict]
    qualifications = [note for note in device.qualifications if note not in result.qualifications]
    if device.calibration.in_doubt:
        meaning += " Its figures rest on a suspect pixel size."
    if _has_a_question(device, result):
        qualifications.append("A question is open, so its figures are provisional.")
    ruler = device.calibration.ruler
    return DeviceView(
        name=device.name,
        lead=lead_of(device),
        beside_the_lead=_beside_the_lead(device, result),
        stop_rule=device.stop_rule,
        workload=_workload(device),
        unanswered=unanswered([device]),
        verdict=device.verdict,
        scale="" if device.measurements_only else device.calibration.how_known,
        meaning=meaning,
        when_it_is_judged=phrases.when_it_is_judged(device, result.record.criteria),
        why_they_differ=_why_they_differ(device),
        scope=_given(device.headline, _own_points(device), device.covers) if was_scored else [],
        qualifications=qualifications,
        reasons=device.reasons,
        next_steps=device.next_steps,
        effect_on_diagnosis=_effect_on_diagnosis(device, result) if was_scored else [],
        unseen_errors=_unseen_errors(device),
        adaptation_gain=_given(phrases.adaptation_gain(device)),
        background=_given(
            phrases.radius_coverage(device),
            phrases.paper_device(device),
            what_was_read(ruler) if ruler else None,
        ),
        chairside=_chairside(device),
    )


def label_of(recommendation: Recommendation) -> str:
    """A recommendation in a word or three, such as "Use with checks"."""
    return _LABELS[recommendation]


def lead_of(device: DeviceResult) -> Lead:
    """The device's recommendation, as it leads a view."""
    return _lead(device.recommendation, device.recommendation_text, device.verdict)


def _lead_on_its_own_points(device: DeviceResult) -> Lead:
    """The recommendation on the points that the product shows, which no adaptation moves."""
    verdict = device.unadapted_verdict
    if verdict is None:
        return lead_of(device)
    return _lead(device.unadapted_recommendation, device.unadapted_recommendation_text, verdict)


def _beside_the_lead(device: DeviceResult, result: Result) -> list[str]:
    sentences = []
    # An open question has a qualification that says the same.
    if device.recommendation == "fix_inputs" and not _has_a_question(device, result):
        sentences.append("Until then, its figures are provisional.")
    if device.recommendation is None:
        sentences += _given(device.headline, _own_points(device))
    elif device.unadapted_verdict:
        own_points = _lead_on_its_own_points(device)
        sentences.append(Message("Without the adaptation: {text}", text=own_points.text))
    if result.baseline:
        sentences += _worse_than_before(device, result.baseline)
    return sentences


def _worse_than_before(device: DeviceResult, baseline: Baseline) -> Iterator[str]:
    when = f"on {baseline.date:%Y-%m-%d}"
    compared_with = f"{baseline.product} was {when}" if baseline.product else when
    for change in baseline.devices:
        if change.name == device.name and change.worse:
            yield f"It is worse than {compared_with} in {phrases.what_is_worse(change)}."


def _has_a_question(device: DeviceResult, result: Result) -> bool:
    return any(question.bears_on(device.name) for question in result.questions)


def _lead(recommendation: Recommendation | None, text: Message | None, verdict: Verdict) -> Lead:
    if recommendation is None or text is None:
        meaning = public(f"{_MEANING[verdict]} Run the test again for a recommendation.")
        return Lead(label=verdict.capitalize(), text=meaning, looks_like=verdict, box_to_sign=None)
    return Lead(
        label=_LABELS[recommendation],
        text=text,
        looks_like=_LOOKS_LIKE[recommendation],
        box_to_sign=_BOXES.get(recommendation),
        is_usable=recommendation in USABLE,
    )


def _why_they_differ(device: DeviceResult) -> str | None:
    if device.recommendation is None:
        return None
    if device.verdict == "pass":
        if device.recommendation != "use_with_checks":
            return None
        return "The checks are for items on which the verdict sets a wider limit, or none."
    looks_like = lead_of(device).looks_like
    return None if looks_like in (device.verdict, "fail") else phrases.VERDICT_IS_STRICTER


def _chairside(device: DeviceResult) -> Chairside:
    is_adapted = device.unadapted_verdict is not None
    return Chairside(
        lead=_lead_on_its_own_points(device),
        stop_rule=device.unadapted_stop_rule if is_adapted else device.stop_rule,
        to_check=to_check(device),
        for_whom=_for_whom(device),
    )


def _workload(device: DeviceResult) -> str | None:
    if not device.points_to_check:
        return None
    return f"Expect to check {count(device.points_to_check, 'point')} on each film."


def unanswered(devices: Sequence[DeviceResult]) -> str | None:
    """Say for how many films of these devices the product gave no answer, if for any."""
    sentences = []
    n_unanswered = sum(device.n_unanswered for device in devices)
    if n_unanswered:
        n_traced = sum(device.n_images + device.n_unscored for device in devices)
        sentences.append(
            f"It gave no answer for {n_unanswered} of {count(n_traced, 'traced film')}."
        )
    blanks = [device.blanks for device in devices if device.blanks]
    n_blank = sum(of_one.n_blank for of_one in blanks)
    if n_blank:
        n_asked = sum(of_one.n_asked for of_one in blanks)
        sentences.append(f"It left {n_blank} of {count(n_asked, 'untraced film')} blank.")
    return " ".join(sentences) or None


def _given(*sentences: str | None) -> list[str]:
    return [sentence for sentence in sentences if sentence]


def _own_points(device: DeviceResult) -> str | None:
    """With an adaptation, the scope of the points that the product goes on showing."""
    if not device.unadapted_headline:
        return None
    return (
        f"Its own points, which the product goes on showing ({device.unadapted_verdict}):"
        f" {device.unadapted_headline}"
    )


def _effect_on_diagnosis(device: DeviceResult, result: Result) -> list[str]:
    """How the errors in ANB change the skeletal class. Faulty inputs say nothing of that."""
    if device.recommendation == "fix_inputs":
        return []
    anb = phrases.anb_of(device)
    if not anb.n_patients:
        return ["ANB could not be compared."]
    sentences = _given(phrases.class_changes(device))
    if anb.limits_of_agreement and anb.n_patients >= result.record.criteria.min_patients:
        low, high = (phrases.number(end, 1, signed=True) for end in anb.limits_of_agreement)
        sentences.append(f"Expect 95 % of its errors in ANB to lie from {low} to {high}°.")
    return sentences


def _gross_errors(device: DeviceResult, gross: GrossErrors) -> str:
    """Count them all, and say why the verdict's limit counts fewer if it does."""
    text = (
        f"{gross.n_patients} of {count(device.n_patients, 'patient')} had a point over"
        f" {gross.mm:g} mm off. This sample cannot rule out such errors in"
        f" {gross.most_percent:.0f} % of patients."
    )
    n_counted = phrases.n_counted_as_gross(device)
    if n_counted is not None and n_counted < gross.n_patients:
        text += (
            f" The limit on unforeseen gross errors counts {n_counted or 'none'} of the"
            f" {gross.n_patients}. It leaves aside points that must be checked anyway, systematic"
            " offsets from a single tracer, and landmarks beyond the 19."
        )
    return text


def _unseen_errors(device: DeviceResult) -> list[str]:
    sentences = []
    gross = device.gross_errors
    if gross:
        sentences.append(_gross_errors(device, gross))
    if device.second_opinion:
        sentences.append(what_it_found(device.second_opinion))
    elif gross and device.inventory:
        sentences.append("No second opinion was taken.")
    return sentences


def to_check(device: DeviceResult) -> str:
    """Say what must be checked by hand in the points that the product shows."""
    scope = [item for item in device.unadapted_scope or device.scope if item.leads]
    is_advised_against = device.recommendation and not _lead_on_its_own_points(device).is_usable
    if is_advised_against or not with_status(scope, "rely"):
        return "Check everything."
    sentences = []
    titles = {"check": "Always check", "undecided": "Check, as not yet shown to be reliable"}
    for status, title in titles.items():
        names = [item.title for item in with_status(scope, status)]
        if names:
            sentences.append(f"{title}: {joined(names)}.")
    untested = [one.name for one in device.clinic_measurements if not one.was_compared]
    if not device.measurements_only:
        offered = [one for one in device.landmarks[: len(LANDMARKS)] if one.offered]
        untested += [spoken_name(one.name) for one in offered if not one.n_patients]
    if untested:
        sentences.append(f"Check, as not tested: {joined(untested)}.")
    if any(check.kind == "pooled" and check.value_beyond_limit for check in device.checks):
        sentences.append("Many films have one point that is far off, so look over each.")
    if device.measurements_only:
        sentences.append("The landmarks were not tested.")
    return (
        " ".join(sentences) or "Check nothing in particular, but look for a point that is far off."
    )


def _for_whom(device: DeviceResult) -> str:
    groups = [group.patients for group in device.subgroups if group.status == "check"]
    if device.inventory:
        groups += [whom(AGE, band) for band in device.inventory.more_to_cover]
    groups = list(dict.fromkeys([*groups, *device.excluded]))
    if not groups:
        return device.covers
    return f"Check everything in {joined(groups)}. {device.covers}"
