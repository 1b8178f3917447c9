"""The reasons for which a product is not to be relied on, on one device.

To add one, write a function here that returns its `Refusal`, and add it to `REFUSALS`.
"""

from collections.abc import Callable
from typing import NamedTuple

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.criteria import Criteria
from acceptance.findings import MISREADINGS
from acceptance.scoring.intervals import LEAST_FOR_AN_INTERVAL, TAIL, count_interval
from acceptance.scoring.summary import Summary
from acceptance.verdict.checks import Check, Figure, against_limit, run_checks
from acceptance.verdict.grounds import Grounds
from acceptance.verdict.items import items_of
from acceptance.verdict.sample_size import LARGEST_SAMPLE, USUAL_FIRST_SAMPLE, projected_mre_mm
from acceptance.verdict.scope import with_status
from models.common.messages import Message, Setting, counted, public
from models.common.text import joined
from models.landmarks import KEY_LANDMARKS, spoken_name

_MOST_UNANSWERED_SHARE = 0.25


class Refusal(NamedTuple):
    """One reason not to rely on a product."""

    reason: Message
    """Completes "Do not rely on it:"."""
    remedy: Message | None = None
    """For what the product did not give: how to supply it. None for what it got wrong."""
    may_be_slips: bool = False
    """It rests on single points that are far off, which a tracer's slips would give too."""


def _mre_beyond_limit(grounds: Grounds) -> Refusal | None:
    mre = grounds.check_on("mre")
    if mre is None or mre.value is None or mre.status != "failed":
        return None
    reason = Message(
        "its points are {mre:.1f} mm off on average, clearly over the limit of {limit:g} mm",
        mre=mre.value,
        limit=mre.limit,
    )
    return Refusal(reason)


def _mre_could_not_be_shown(grounds: Grounds) -> Refusal | None:
    mre = grounds.check_on("mre")
    if mre is None or mre.value is None or mre.status != "undecided":
        return None
    if not _is_shown(grounds, _on_a_large_sample):
        return None
    reason = Message(
        "its points are {mre:.1f} mm off on average, and even {n} patients would not show that to"
        " be within the limit of {limit:g} mm",
        mre=mre.value,
        n=max(LARGEST_SAMPLE, grounds.summary.n_patients),
        limit=mre.limit,
    )
    return Refusal(reason)


def _on_a_large_sample(summary: Summary, criteria: Criteria) -> Check:
    """It fails if the MRE's interval would still cross the limit on a large sample of the same."""
    mre = Figure("mre", "MRE", "mm", summary.mre_mm, summary.mre_ci_mm, summary.n_patients)
    check = against_limit(mre, criteria.mre_mm, criteria)
    has_enough_patients = summary.n_patients >= max(USUAL_FIRST_SAMPLE, criteria.min_patients)
    upper_end_mm = projected_mre_mm(summary, max(LARGEST_SAMPLE, summary.n_patients), criteria)
    if has_enough_patients and check.status != "met" and check.is_beyond_limit(upper_end_mm):
        check.status = "failed"
    return check


def _gross_errors_anywhere(grounds: Grounds) -> Refusal | None:
    pooled = grounds.check_on("pooled")
    if pooled is None or pooled.value is None or not _is_shown(grounds, _pooled_with_interval):
        return None
    what = "a value" if grounds.summary.measurements_only else "a point"
    reason = Message(
        "{percent:.0f} % of the patients had {what} far off, where no one would expect it",
        percent=pooled.value,
        what=public(what),
    )
    return Refusal(reason, may_be_slips=True)


def _pooled_with_interval(summary: Summary, criteria: Criteria) -> Check:
    (pooled,) = (check for check in run_checks(summary, criteria) if check.kind == "pooled")
    n_patients = summary.n_patients
    if n_patients < LEAST_FOR_AN_INTERVAL:
        return pooled
    n_gross = round((pooled.value or 0) * n_patients / 100)
    interval = count_interval(n_gross, n_patients, TAIL / criteria.n_looks)
    share = Figure("pooled", pooled.name, "%", pooled.value, interval, n_patients)
    return against_limit(share, pooled.limit, criteria)


def _is_shown(grounds: Grounds, check_of: Callable[[Summary, Criteria], Check]) -> bool:
    """Whether a limit fails, whatever is in doubt about the scale and the tracings."""
    case = grounds.case
    (check,) = case.evidence.decide(lambda summary: [check_of(summary, case.criteria)])
    return check.status == "failed"


def _lacks_a_key_landmark(grounds: Grounds) -> Refusal | None:
    if grounds.summary.mre_mm is None:  # It gives no point at all.
        return None
    lacking = [
        spoken_name(item.name)
        for item in items_of(grounds.summary, grounds.criteria)
        if item.name in KEY_LANDMARKS and item.required and not item.offered
    ]
    if not lacking:
        return None
    names = public(joined(lacking))
    remedy = Message(
        "If the product has {names} under another name, say which with {setting}. Otherwise ask the"
        " maker for {one} that has every landmark.",
        one=_from_the_maker(grounds),
        names=names,
        setting=Setting("landmark_names"),
    )
    return Refusal(Message("it does not give {names}", names=names), remedy)


def _from_the_maker(grounds: Grounds) -> Message:
    return public("a version" if grounds.is_model else "an export")


def _shown_to_be_wrong(grounds: Grounds) -> list[str]:
    """The items to check. Two gross errors make one so, but too few patients refuse nothing."""
    if grounds.summary.n_patients < grounds.criteria.min_patients:
        return []
    return [item.name for item in with_status(grounds.case.scope, "check")]


def _two_skeletal_angles(grounds: Grounds) -> Refusal | None:
    names = [name for name in _shown_to_be_wrong(grounds) if name in SKELETAL_ANGLES]
    if len(names) < 2:
        return None
    return Refusal(Message("its {names} are too far off", names=public(joined(names))))


def _most_of_the_clinics_measurements(grounds: Grounds) -> Refusal | None:
    in_all = grounds.measurements_to_count
    wrong = [one.name for one in in_all if one.name in _shown_to_be_wrong(grounds)]
    absent = [one.name for one in in_all if one.status == "absent"]
    if 2 * (len(wrong) + len(absent)) <= len(in_all):
        return None
    faults = []
    if wrong:
        faults.append(f"it is too far off in {joined(wrong)}")
    if absent:
        faults.append(f"it does not give {joined(absent)}")
    reason = Message(
        "of your {measurements}, {faults}",
        measurements=counted(len(in_all), "measurement"),
        faults=public(", and ".join(faults)),
    )
    if 2 * len(wrong) > len(in_all):
        is_already_said = _two_skeletal_angles(grounds) is not None
        return None if is_already_said else Refusal(reason)
    return Refusal(reason, how_to_supply(absent, grounds))


def how_to_supply(absent: list[str], grounds: Grounds) -> Message:
    """What to do about measurements that the product does not give."""
    setting = "measurement_names" if grounds.summary.measurements_only else "landmark_names"
    return Message(
        "Ask the maker for {one} that gives {names}. If the file has what is needed under other"
        " names, say which with {setting}.",
        one=_from_the_maker(grounds),
        names=public(joined(absent)),
        setting=Setting(setting),
    )


def are_too_many_unanswered(n_unanswered: int, n_asked: int) -> bool:
    """Whether a product that has no answer for so many films is not to be relied on."""
    return n_unanswered > max(1, _MOST_UNANSWERED_SHARE * n_asked)


def _many_unanswered(grounds: Grounds) -> Refusal | None:
    n_unanswered, n_asked = grounds.worst_share_unanswered
    if not are_too_many_unanswered(n_unanswered, n_asked):
        return None
    reason = Message(
        "it gave no answer for {n} of {films}", n=n_unanswered, films=counted(n_asked, "film")
    )
    return Refusal(reason, how_to_get_answers(grounds))


def how_to_get_answers(grounds: Grounds) -> Message:
    """What to do about the films for which the product gave no answer."""
    if grounds.is_model:
        step = Message("Find out why the model gives no answer for those films, and run again.")
        return step.about("product")
    return Message(
        "If those films were left out of the export, export them too, and run again. Otherwise ask"
        " the maker why it has no answer for them."
    ).about("predictions")


REFUSALS: tuple[Callable[[Grounds], Refusal | None], ...] = (
    _mre_beyond_limit,
    _mre_could_not_be_shown,
    _lacks_a_key_landmark,
    _many_unanswered,
    _two_skeletal_angles,
    _most_of_the_clinics_measurements,
    _gross_errors_anywhere,
)
"""In the order in which their reasons are given."""


def refusals_of(grounds: Grounds) -> list[Refusal]:
    """The reasons not to rely on the product. There are none that a misread file could explain."""
    case = grounds.case
    if any(finding.code in MISREADINGS for finding in case.findings):
        return []
    if not case.evidence.open_questions.every_answer_refuses:
        return []
    found = (refusal(grounds) for refusal in REFUSALS)
    return [refusal for refusal in found if refusal]
