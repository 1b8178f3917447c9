"""What has changed between a result and an earlier one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from acceptance import migrations
from acceptance.comparison.coverage import (
    have_the_same_answers,
    have_the_same_tracings,
    n_films_lost,
    newly_over_their_limits,
    no_longer_offered,
    why_items_are_missing,
    why_other_films_cannot_clear_it,
    why_too_few,
    why_undecided,
)
from acceptance.comparison.dropped_films import (
    are_many,
    drops_a_larger_share,
    n_dropped,
    n_unanswered,
)
from acceptance.comparison.item_order import in_appendix, in_the_clinics_order
from acceptance.comparison.items import (
    MATTERS_IN_LIMITS,
    Contest,
    changes_between,
    hold_back,
    name_the_better,
    unpaired_differences,
)
from acceptance.comparison.movements import movements
from acceptance.comparison.pairs import Pairs, change_in_mre, same_films
from acceptance.comparison.products import why_no_pass
from acceptance.comparison.provisional import MRE
from acceptance.criteria import Criteria
from acceptance.findings import MISREADINGS
from acceptance.questions import Question, Topic
from acceptance.result import (
    Baseline,
    Comparison,
    DeviceChange,
    DeviceResult,
    ItemDifference,
    Record,
    Result,
    ScoredFilm,
    adapted_title,
)
from models.common.errors import InputError
from models.common.messages import Message, Setting, TerminalText, counted, first_few, join, public
from models.common.text import some
from models.common.values import Pair
from models.landmarks import spoken_name

_CHANCE_OF_A_FALSE_WORSENING = 0.05
_MINUTE_SHARE = 0.2
"""A worsening is passed over if it is under this share of the least difference that matters."""
_MOST_CRITERIA_LISTED = 8
_NOT_OF_THE_VERDICT = ("rely_mm", "class_1_anb")
"""The criteria that bear only on the scope, or on the count of skeletal classes."""
_CRITERIA_IN_WORDS = {
    "mre_mm": "the limit over all landmarks",
    "landmarks_mm": "the limit on",
    "measurements": "the limit on",
    "other_landmarks_mm": "the limit on other landmarks",
    "rely_mm": "the limit for relying on a landmark",
    "class_1_anb": "the ANB of Class I",
    "looks": "the numbers of patients to judge at",
    "judged_once": "the units that are judged once",
}
"""Those that the app can set, which never shows a key."""
FILMS_ANSWERED = "films answered"
"""What has worsened, where the product answers clearly fewer of the films than it did."""
_NOT_SCORED_BEFORE = Message("The baseline scored no film of it. Make a new baseline.")
_NOT_SCORED_NOW = Message("The baseline scored films of it, and this test scores none.")
_LISTED_TWICE = Message("A unit that is listed twice is other equipment under the same name.")
_OWN_POINTS_COMPARED = Message(
    "Only one of the two tests has an adaptation, so the product's own points are compared."
)
_OWN_POINTS_NOT_KEPT = Message(
    "The earlier test had an adaptation, and did not keep the product's own points, so no"
    " worsening can be shown. Run that test again with this release, and compare with its result."
)


@dataclass(frozen=True)
class _History:
    """One device in the two results. It may be absent from either."""

    old: DeviceResult | None
    new: DeviceResult | None
    before: Sequence[ScoredFilm]
    now: Sequence[ScoredFilm]
    pairs: Pairs
    """The films that both results scored."""

    @property
    def name(self) -> str:
        """Its name now, if it is still there."""
        device = self.new or self.old
        assert device
        return device.name

    @property
    def is_mostly_new(self) -> bool:
        """Whether so few films are in common that a worsening would show only on the others."""
        return len(self.pairs) < len(self.now) / 2

    @property
    def was_only_retraced(self) -> bool:
        """Whether the product answers as it did, so that the tracings account for any change."""
        if self.is_mostly_new or have_the_same_tracings(self.pairs):
            return False
        return have_the_same_answers(self.pairs)

    @property
    def has_a_film_in_common(self) -> bool:
        """Whether any film is in both results. One that was traced anew is, though in no pair."""
        digests_before = {film.digest for film in self.before if film.digest}
        return bool(self.pairs) or any(film.digest in digests_before for film in self.now)

    @property
    def no_longer_offered(self) -> list[str]:
        """The landmarks that the product gave before, and now gives on no film."""
        return no_longer_offered(self.old, self.new) if self.old and self.new and self.now else []

    @property
    def newly_over_their_limits(self) -> list[str]:
        """Unless the product has answered as it did, the items that have crossed their limits."""
        if not (self.old and self.new) or have_the_same_answers(self.pairs):
            return []
        return newly_over_their_limits(self.old, self.new)

    @property
    def provisional(self) -> list[str]:
        """The items whose errors an open question could change, in either result."""
        devices = [device for device in (self.new, self.old) if device]
        return list(dict.fromkeys(name for device in devices for name in device.provisional))


def result_named(name: str, earlier: Result | Comparison) -> Result:
    """Pick the earlier result of one product.

    Args:
        name: The product's name in this run.
        earlier: The baseline. If it is of one product, it serves whatever the name.

    Returns:
        The result to compare with.

    Raises:
        InputError: The baseline compares several products, and none has that name.
    """
    if isinstance(earlier, Result):
        return earlier
    if name not in earlier.results:
        cause = f"compares {', '.join(earlier.results)}, and none of them is {name}"
        remedy = "Give the result.json in one product's folder."
        raise InputError(Setting("baseline"), cause, remedy)
    return earlier.results[name]


def since_baseline(earlier: Result, result: Result) -> Baseline:
    """Compare a retest with its baseline.

    Args:
        earlier: The baseline.
        result: The retest.

    Returns:
        How each device has changed, with notes on what else differs between the two runs. Nothing
        is called worse on a device whose inputs are in doubt, or if an open question bears on it.
    """
    changes = []
    tested = []
    notes: list[Message] = []
    is_only_one_adapted = bool(earlier.record.adaptation) != bool(result.record.adaptation)
    if is_only_one_adapted:
        notes.append(_OWN_POINTS_COMPARED if _has_own_points(earlier) else _OWN_POINTS_NOT_KEPT)
        earlier = _on_its_own_points(earlier)
        result = _on_its_own_points(result)
    for history in _histories(earlier, result):
        change, items_to_test = _compared(history, earlier, result)
        change.is_without_adaptation = is_only_one_adapted
        changes.append(change)
        notes += _changed_scale(history)
        notes += _on_open_questions(history)
        if FILMS_ANSWERED in change.worse:
            notes += _on_dropped_films(change)
        if items_to_test is not None:
            tested.append((history, change, items_to_test))
    _note_worsening([(change, items) for _, change, items in tested])
    mre_matters_mm = MATTERS_IN_LIMITS * result.record.criteria.mre_mm
    for history, change, items in tested:
        undecided = why_undecided(change, items, history.newly_over_their_limits, mre_matters_mm)
        change.not_compared = change.not_compared or undecided

    notes += _changed_record(earlier.record, result.record)
    notes += _changed_criteria(_criteria_in_force(earlier), _criteria_in_force(result))
    if len({change.name for change in changes}) < len(changes):
        notes.append(_LISTED_TWICE)
    return Baseline(
        date=earlier.record.date, product=earlier.record.product, notes=notes, devices=changes
    )


def _compared(
    history: _History, earlier: Result, result: Result
) -> tuple[DeviceChange, list[ItemDifference] | None]:
    """One device's change, and the items that are to be tested together with the other devices'.

    There are none to test if its inputs, or a new tracing, could account for a difference.
    """
    paired = changes_between(earlier, result, history.pairs)
    change = _change_of(history, paired.differences(), result.record.seed)
    change.n_no_longer_answered = _n_no_longer_answered(history, earlier, result)
    items = list(change.items)
    if history.is_mostly_new:
        items += unpaired_differences(earlier, result, history.before, history.now)
    hold_back(items, history.provisional)
    n_lost = n_films_lost(history.pairs)
    change.lost = list(dict.fromkeys([*n_lost, *history.no_longer_offered]))

    in_doubt = _why_in_doubt(history, earlier, result)
    misread = _why_the_baseline_misleads(history, earlier)
    change.not_compared = _why_not_compared(history, change, in_doubt or misread)
    if in_doubt:
        return change, None

    never_given = [name for name, n_films in n_lost.items() if n_films == len(history.pairs)]
    worse = [name for name in paired.no_longer_given() if name in n_lost] + never_given
    if change.change_ci_mm and change.change_ci_mm[0] > 0:
        worse.insert(0, MRE)
    change.worse = [name for name in dict.fromkeys(worse) if name not in history.provisional]
    if _answers_fewer(history, earlier, result):
        change.worse.insert(0, FILMS_ANSWERED)
    if history.was_only_retraced:
        return change, None
    return change, items


def _why_in_doubt(history: _History, earlier: Result, result: Result) -> Message | None:
    """The finding that could account for a change, in place of the product.

    None can where a model is run on the very films and tracings of the baseline.
    """
    are_models = earlier.record.subject_kind == result.record.subject_kind == "model"
    is_same_test = have_the_same_tracings(history.pairs) and not history.is_mostly_new
    if are_models and is_same_test:
        return None
    return why_no_pass(result, {history.name})


def _why_the_baseline_misleads(history: _History, earlier: Result) -> Message | None:
    """Beside a baseline that was misread, any product would seem to have improved."""
    for finding in earlier.findings:
        is_on_this_device = history.old and finding.device in (None, history.old.name)
        if finding.code in MISREADINGS and is_on_this_device:
            return Message("The baseline's files were misread. Make a new baseline.")
    return None


def _why_not_compared(
    history: _History, change: DeviceChange, in_doubt: Message | None
) -> Message | None:
    """Say what keeps the comparison of one device from ruling out a worsening, if anything does."""
    old = history.old
    new = history.new
    if old is None or not history.before:
        is_newly_asked = old is None and new is not None and new.n_unanswered > 0
        return _NOT_SCORED_BEFORE if history.now or is_newly_asked else None
    if new is None or not history.now:
        return _NOT_SCORED_NOW
    n_missing = len(history.before) - len(history.pairs) - change.n_no_longer_answered
    if history.has_a_film_in_common and n_missing > 0:
        return Message(
            "{films} of the baseline could not be compared: absent, left out, or traced anew.",
            films=counted(n_missing, "film"),
        )
    items_missing = why_items_are_missing(old, new, change.lost)
    if items_missing:
        return items_missing
    if have_the_same_answers(history.pairs):
        return None
    if history.provisional:
        return Message("An open question could change its errors. Answer it, and run again.")
    if in_doubt:
        return in_doubt
    if not history.pairs:
        return why_other_films_cannot_clear_it(old, new)
    if not have_the_same_tracings(history.pairs):
        return Message(
            "Both its answers and the tracings have changed. Run the earlier product on these"
            " tracings, for a new baseline."
        )
    return why_too_few(old.n_patients)


def _has_own_points(result: Result) -> bool:
    return result.record.adaptation is None or result.unadapted is not None


def _on_its_own_points(result: Result) -> Result:
    """The result without any adaptation. Up to 0.3.0, only its verdicts and MREs were kept."""
    if _has_own_points(result):
        return result.unadapted or result
    devices = []
    for device in result.devices:
        own = {
            "verdict": device.unadapted_verdict,
            "recommendation": device.unadapted_recommendation,
            "mre_mm": device.unadapted_mre_mm,
            "mre_ci_mm": None,
        }
        devices.append(device.model_copy(update=own))
    record = result.record.model_copy(update={"adaptation": None})
    return result.model_copy(update={"devices": devices, "images": [], "record": record})


def _n_no_longer_answered(history: _History, earlier: Result, result: Result) -> int:
    if history.old is None or history.new is None:
        return 0
    return n_dropped(result, history.new.name, earlier, history.old.name)


def _answers_fewer(history: _History, earlier: Result, result: Result) -> bool:
    """Whether the product has dropped many more of the films than it has taken up."""
    if history.old is None or history.new is None:
        return False
    if any(_may_pair_otherwise(question, history.name) for question in result.questions):
        return False
    n_taken_up = n_dropped(earlier, history.old.name, result, history.new.name)
    n_fewer = _n_no_longer_answered(history, earlier, result) - n_taken_up
    if are_many(n_fewer, len(history.pairs)):
        return True
    return history.is_mostly_new and drops_a_larger_share(history.old, history.new)


def _may_pair_otherwise(question: Question, device: str) -> bool:
    """Whether its answer could give a film the row that it now lacks."""
    return question.bears_on(device) and question.code in (Topic.OTHER_VISIT, Topic.ID_OR_FILM)


def _on_dropped_films(change: DeviceChange) -> Iterator[Message]:
    if not change.n_no_longer_answered:
        return
    yield Message(
        "On {device}, the product now gives no answer for {films} that it answered before.",
        device=public(change.name),
        films=counted(change.n_no_longer_answered, "traced film"),
    )


def _on_open_questions(history: _History) -> Iterator[Message]:
    if not history.provisional:
        return
    is_open_now = history.new is not None and bool(history.new.provisional)
    yield Message(
        "A question {when} open, so on {device} no change is concluded for {items}.",
        when=public("is" if is_open_now else "of the baseline was left"),
        device=public(history.name),
        items=public(some(history.provisional)),
    )


def _histories(earlier: Result, result: Result) -> Iterator[_History]:
    """Each device of the retest, and then each that only the baseline has."""
    shared = same_films(earlier.images, result.images)
    for old, new in _same_devices(earlier.devices, result.devices, shared):
        old_name = old.name if old else None
        new_name = new.name if new else None
        before = [film for film in earlier.images if film.device == old_name]
        now = [film for film in result.images if film.device == new_name]
        pairs = [
            (first, second)
            for first, second in shared
            if first.device == old_name and second.device == new_name
        ]
        yield _History(old, new, before, now, pairs)


def _same_devices(
    before: Sequence[DeviceResult], now: Sequence[DeviceResult], shared: Pairs
) -> Iterator[tuple[DeviceResult | None, DeviceResult | None]]:
    """Pair the devices by their keys, or else by a film that they have in common."""
    with_a_film_in_common = {(old.device, new.device) for old, new in shared}
    keys_now = {device.key for device in now}
    unpaired = {device.name: device for device in before}
    for new in now:
        unclaimed = [old for old in unpaired.values() if old.key not in keys_now]
        by_key = [old for old in unpaired.values() if old.key == new.key]
        by_film = [old for old in unclaimed if (old.name, new.name) in with_a_film_in_common]
        by_name = [
            old for old in unclaimed if migrations.is_device_named(old.key, old.name, new.name)
        ]
        matches = by_key or by_film or by_name
        if matches:
            yield unpaired.pop(matches[0].name), new
        else:
            yield None, new
    for old in unpaired.values():
        yield old, None


def _change_of(history: _History, items: list[ItemDifference], seed: int) -> DeviceChange:
    old = history.old
    new = history.new
    paired_change_mm, paired_interval_mm = change_in_mre(history.pairs, seed)
    change = DeviceChange(
        name=history.name,
        recommendation_before=old.recommendation if old else None,
        recommendation_now=new.recommendation if new else None,
        n_unanswered_before=n_unanswered(old) if old else 0,
        n_unanswered_now=new.n_unanswered if new else 0,
        verdict_before=old.verdict if old else None,
        verdict_now=new.verdict if new else None,
        mre_before_mm=old.mre_mm if old else None,
        mre_now_mm=new.mre_mm if new else None,
        change_mm=None,
        n_scored_before=len(history.before),
        n_paired_images=len(history.pairs),
        paired_change_mm=paired_change_mm,
        paired_change_ci_mm=paired_interval_mm,
    )
    if old is None or new is None:
        return change
    change.items = in_the_clinics_order(items, [new])
    change.in_appendix = in_appendix([new])
    if old.mre_mm is not None and new.mre_mm is not None:
        change.change_mm = new.mre_mm - old.mre_mm
    if history.is_mostly_new:
        change.change_ci_mm = _unpaired_interval(old, new)
    moved = movements(new, history.pairs, history.before, history.now)
    settled = [one for one in moved if one.name not in history.provisional]
    change.movements = in_the_clinics_order(settled, [new])
    return change


def _unpaired_interval(old: DeviceResult, new: DeviceResult) -> Pair | None:
    """The interval of the change in MRE on other patients, by Zou and Donner's method."""
    if not (old.mre_mm and old.mre_ci_mm and new.mre_mm and new.mre_ci_mm):
        return None
    old_low, old_high = old.mre_ci_mm
    new_low, new_high = new.mre_ci_mm
    downward = math.hypot(new.mre_mm - new_low, old_high - old.mre_mm)
    upward = math.hypot(new_high - new.mre_mm, old.mre_mm - old_low)
    change_mm = new.mre_mm - old.mre_mm
    return change_mm - downward, change_mm + upward


def _note_worsening(tested: Sequence[tuple[DeviceChange, Sequence[ItemDifference]]]) -> None:
    """A worsening is real if it stands out among all the comparisons, and is not minute."""
    contests = [Contest(item, "before", "now") for _, items in tested for item in items]
    name_the_better(contests, _CHANCE_OF_A_FALSE_WORSENING)
    for change, items in tested:
        worse = list(change.worse)
        for item in items:
            if item.better == "before" and item.difference > _MINUTE_SHARE * item.matters:
                worse.append(item.name)
        change.worse = list(dict.fromkeys(worse))


def _changed_scale(history: _History) -> Iterator[Message]:
    if not history.before or not history.now:
        return
    old_sizes = _pixel_sizes(history.before)
    new_sizes = _pixel_sizes(history.now)
    if history.pairs:
        is_rescaled = any(old.spacing_xy_mm != new.spacing_xy_mm for old, new in history.pairs)
        has_changed = is_rescaled or not new_sizes.issubset(old_sizes)
    else:
        has_changed = new_sizes != old_sizes
    if not has_changed:
        return
    device = public(history.name)
    old_text = public(some(sorted(old_sizes)) or "none")
    if new_sizes:
        yield Message(
            "The pixel size of {device} changed from {old} to {new} mm.",
            device=device,
            old=old_text,
            new=public(some(sorted(new_sizes))),
        )
    else:
        yield Message(
            "The pixel size of {device} changed from {old} mm to none.", device=device, old=old_text
        )


def _pixel_sizes(films: Sequence[ScoredFilm]) -> set[str]:
    """The widths and heights in mm that occur, as they are printed."""
    return {f"{mm:.4g}" for film in films for mm in film.spacing_xy_mm or ()}


def _changed_record(before: Record, now: Record) -> Iterator[Message]:
    is_anonymized = before.anonymized or now.anonymized
    old_title = _without_files(before) if is_anonymized else before.title
    new_title = _without_files(now) if is_anonymized else now.title
    if old_title != new_title:
        yield Message("{new} is compared with {old}.", old=public(old_title), new=public(new_title))
    if before.subject.sha256 != now.subject.sha256:
        yield Message("The product's file differs: the model or predictions are not the same.")
    if [file.sha256 for file in before.tracings] != [file.sha256 for file in now.tracings]:
        yield Message("The tracings differ.")


def _without_files(record: Record) -> str:
    """A file's name may be a patient's, and an alias says nothing of which file it is."""
    name = record.product or "an unnamed one"
    return adapted_title(name) if record.adaptation else name


def _criteria_in_force(result: Result) -> Criteria:
    """Interim analyses that hold for none of its devices are the same as none."""
    criteria = result.record.criteria
    if any(criteria.for_device(device.name).looks for device in result.devices):
        return criteria
    return criteria.model_copy(update={"looks": (), "judged_once": ()})


def _changed_criteria(before: Criteria, now: Criteria) -> Iterator[Message]:
    old_limits = _limits_by_name(before)
    new_limits = _limits_by_name(now)
    of_the_verdict: list[Message] = []
    others: list[Message] = []
    for name in old_limits | new_limits:
        old = old_limits.get(name)
        new = new_limits.get(name)
        if old != new:
            changed = others if name in _NOT_OF_THE_VERDICT else of_the_verdict
            changed.append(_change_of_a_limit(name, old, new))
    if of_the_verdict:
        yield Message(
            "The criteria differ, so the verdicts are not comparable: {limits}.",
            limits=first_few([*of_the_verdict, *others], _MOST_CRITERIA_LISTED),
        )
    elif others:
        yield Message(
            "The criteria differ only in {limits}, which changes no verdict and is no worsening.",
            limits=join(" and ", others),
        )


def _change_of_a_limit(name: str, old: object, new: object) -> Message:
    key, _, entry = name.partition(" ")
    words = f"{_CRITERIA_IN_WORDS.get(key, key)} {spoken_name(entry)}".strip()
    return Message(
        "{limit} from {old} to {new}",
        limit=TerminalText(name, in_app=words),
        old=public(str(old or "none")),
        new=public(str(new or "none")),
    )


def _limits_by_name(criteria: Criteria) -> dict[str, object]:
    """Each entry of a table gets a name of its own, such as "measurements SNA"."""
    limits: dict[str, object] = {}
    for key, value in criteria:
        if isinstance(value, dict):
            limits |= {f"{key} {name}": limit for name, limit in value.items()}
        else:
            limits[key] = value
    return limits
