"""The state of one device: which films are its reference, what has changed, and what to trace."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, zip_longest
from typing import Literal

from pydantic import BaseModel

from acceptance.messages import Sentence
from acceptance.monitor import alarms
from acceptance.monitor.alarm_checks import AlarmCheck
from acceptance.monitor.alarms import Alarm
from acceptance.monitor.charts import Chart, charts_of, most_urgent
from acceptance.monitor.history import ChangedAnswer, Entry
from acceptance.monitor.observations import comparable, reference_of
from acceptance.monitor.tags import MAKE_AND_MODEL, SERIAL, tally
from acceptance.result import DeviceResult
from acceptance.signals import Observation, Tags, UnwatchedDevice
from models.common.text import count
from models.common.values import Text

State = Literal["quiet", "alarm", "too few"]
"""A device of which too little is known has "too few", as it does while a question is open."""

LEAST_REFERENCE = 20
"""With fewer reference films, there are no charts."""
LEAST_SINCE = 10
"""With fewer new films, a device is not yet called quiet."""
_FILMS_TO_TRACE = 10
_MOST_LATER_FILMS = 4
"""A few films may come while an alarm's are traced. With more, the tracings are out of date."""
_MOST_UNIQUE_SHARE = 0.05
"""A tag is not watched where more than this share of the films had a value of their own."""


class DeviceStatus(BaseModel):
    """A device's state, as monitor.json holds it."""

    name: Text
    state: State
    n_reference: int
    n_since: int
    """The new films that are on the charts."""
    alarms: list[Alarm]
    to_trace: list[Text]
    """The names of the films that show the alarms most clearly."""
    notes: list[Text]
    has_open_question: bool = False
    unwatched: Literal["not tested", "not accepted"] | None = None
    """Why its films are passed over, if they are."""
    by_tracing: AlarmCheck | None = None
    has_later_films: bool = False
    """More than a few films have come since those that were traced."""
    not_scored: list[Sentence] = []
    """Why tracings that this run was given could not be scored."""
    is_tested: bool = True
    """False if the accepted result does not have it, even once that alarm is acknowledged."""
    n_elsewhere: int = 0
    """How many of the films to trace are not in the folder that was checked last."""

    @property
    def is_new(self) -> bool:
        """Whether it is in alarm for being absent from the accepted result."""
        return any(alarm.signal == alarms.NEW_DEVICE for alarm in self.alarms)

    @property
    def awaits_tracings(self) -> bool:
        """Whether it has an alarm that tracings could decide, and have not."""
        if self.is_new or not self.to_trace:
            return False
        check = self.by_tracing
        return check is None or check.outcome == "undecided" or self.has_outgrown_its_tracings

    @property
    def has_outgrown_its_tracings(self) -> bool:
        """Whether alarms or films have come since the tracings, whose advice may no longer hold."""
        check = self.by_tracing
        if check is None or check.advice == "stop":
            return False
        has_later_alarms = any(alarm.key not in check.alarms for alarm in self.alarms)
        return has_later_alarms or (self.has_later_films and bool(self.alarms))

    def tracings_in_words(self) -> tuple[str, str] | None:
        """What tracings have shown of its alarms, and what to do. None if none were scored."""
        if self.by_tracing is None:
            return None
        if not self.has_outgrown_its_tracings:
            return self.by_tracing.in_words()
        finding = "Your tracings say nothing of the alarms or the films that have come since."
        return finding, "Check every point by hand until those have been traced too."


@dataclass(frozen=True)
class Watched:
    """A device's status, with the charts and the new films that its page draws."""

    status: DeviceStatus
    charts: Sequence[Chart] = ()
    """For each signal, the one nearest to an alarm."""
    since: Sequence[Observation] = ()
    since_the_change: Collection[str] = ()
    """The digests of the films that its alarms are about. Earlier ones would hide the change."""


@dataclass(frozen=True, kw_only=True)
class DeviceHistory:
    """All that is known of one device after a run has taken in its films."""

    name: str
    accepted: DeviceResult | None = None
    """None for a device that the accepted result does not have."""
    entries: Sequence[Entry] = ()
    changes: Sequence[ChangedAnswer] = ()
    """Those that have not been acknowledged, with the furthest first."""
    n_latest_unreadable: int = 0
    has_points: bool = True
    """False if the product gives no points, so that only the films are watched."""
    accepted_model: Tags = field(default_factory=dict)
    """The tag of the product's model file, if it was accepted as a model."""
    has_open_question: bool = False
    check: AlarmCheck | None = None
    """What tracings last said of its alarms."""

    def is_waiting(self, film: Observation) -> bool:
        """Whether the film stays off the charts until the product's points on it are given."""
        return self.has_points and film.points_px is None


@dataclass(frozen=True)
class _Split:
    """A device's films, as the charts take them."""

    reference: list[Observation]
    since: list[Observation]
    is_from_first_batch: bool = False
    """The whole reference comes from the history, since the accepted result gave none."""
    note: str | None = None
    alarm: Alarm | None = None


def check_device(device: DeviceHistory, names: Mapping[str, str]) -> Watched:
    """Compare a device's new films with its reference.

    Args:
        device: Its accepted result, and its films since.
        names: By digest, the names of the films that are in the folder now.

    Returns:
        Its state, alarms and charts.
    """
    split = _split_films(device)
    charts = []
    if len(split.reference) >= LEAST_REFERENCE:
        charts = most_urgent(charts_of(split.reference, split.since))
    raised = _alarms(device, split, charts)
    since_the_change = _since_the_change(raised, device)
    check = _check_in_force(device.check, raised, since_the_change)
    to_trace = _films_to_trace(raised, device.entries, names, since_the_change)
    status = DeviceStatus(
        name=device.name,
        state="alarm" if raised or check else _state_with_no_alarm(device, split, charts),
        n_reference=len(split.reference),
        n_since=len(split.since),
        alarms=raised,
        to_trace=_named(to_trace, names, device.entries),
        n_elsewhere=sum(digest not in names for digest in to_trace),
        notes=_notes(device, split, charts),
        has_open_question=device.has_open_question,
        by_tracing=check,
        has_later_films=_n_later_films(check, device.entries) > _MOST_LATER_FILMS,
        is_tested=device.accepted is not None,
    )
    if check:
        since_the_change |= set(check.films)
    return Watched(status, charts, split.since, since_the_change)


def unwatched(device: UnwatchedDevice, n_films: int) -> Watched:
    """The status of a device on which the product is not used, with `n_films` in the folder."""
    status = DeviceStatus(
        name=device.name,
        state="too few",
        n_reference=0,
        n_since=0,
        alarms=[],
        to_trace=[],
        notes=[f"The folder has {count(n_films, 'film')} of it."] if n_films else [],
        unwatched=device.why,
    )
    return Watched(status)


def _since_the_change(raised: Sequence[Alarm], device: DeviceHistory) -> set[str]:
    """The films that show an alarm, and all that came after the first of those."""
    showing = {digest for alarm in raised for digest in alarm.films}
    in_order = [entry.seen.digest for entry in device.entries]
    later = dropwhile(lambda digest: digest not in showing, in_order)
    return {digest for digest in (*showing, *later) if digest}


def _check_in_force(
    check: AlarmCheck | None, raised: Sequence[Alarm], since_the_change: set[str]
) -> AlarmCheck | None:
    """Tracings that clear some alarms say nothing of another, or of the same on other films."""
    if check is None or check.stands_until_a_retest:
        return check
    is_of_these_alarms = {alarm.key for alarm in raised} <= set(check.alarms)
    return check if is_of_these_alarms and since_the_change.issuperset(check.films) else None


def _n_later_films(check: AlarmCheck | None, entries: Sequence[Entry]) -> int:
    """Count the films that were first seen in a later run than every traced one."""
    if check is None:
        return 0
    traced_in = [entry.batch for entry in entries if entry.seen.digest in check.films]
    last_traced = max(traced_in, default=check.batch)  # The accepted films have no entry.
    return sum(entry.batch > last_traced for entry in entries)


def _split_films(device: DeviceHistory) -> _Split:
    """Take the accepted films as the reference. If they are too few, add the first new ones."""
    signals = device.accepted.signals if device.accepted else None
    reference = [film for film in reference_of(signals) if not device.is_waiting(film)]
    if not device.has_open_question:  # Films with millimetres can now take the place of these.
        reference = [film for film in reference if not film.in_doubt]
    entries = _chartable_entries(device)
    n_wanted = max(0, LEAST_REFERENCE - len(reference))
    if not reference:
        n_wanted = max(n_wanted, len(_first_batch(entries)))
    added = entries[:n_wanted]
    if not added:
        return _Split(reference, since=_unacknowledged(entries))

    if device.accepted:
        alarm = alarms.first_batch_unlike_accepted(_unacknowledged(added), device.accepted)
        if alarm:
            return _Split(reference, since=_unacknowledged(entries), alarm=alarm)
    why = _why_no_reference(device.accepted, len(reference))
    return _Split(
        reference=[*reference, *(entry.seen for entry in added)],
        since=_unacknowledged(entries[n_wanted:]),
        is_from_first_batch=not reference,
        note=f"{why} So {count(len(added), 'new film')} became part of the reference.",
    )


def _chartable_entries(device: DeviceHistory) -> list[Entry]:
    entries = []
    for entry in device.entries:
        seen = comparable(entry.seen, entry.bundled_model)
        if seen and not device.is_waiting(seen):
            entries.append(replace(entry, seen=seen))
    return entries


def _first_batch(entries: Sequence[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.batch == entries[0].batch]


def _unacknowledged(entries: Sequence[Entry]) -> list[Observation]:
    return [entry.seen for entry in entries if not entry.acknowledged]


def _why_no_reference(accepted: DeviceResult | None, n_reference: int) -> str:
    if accepted is None:
        return "The product has not been tested on this unit."
    if n_reference:
        return f"The test had only {count(n_reference, 'film')} of this unit to compare with."
    signals = accepted.signals
    if signals and any(film.in_doubt for film in signals.films):
        return "The test was made while a question about this unit's scale was open."
    if signals and signals.films and not reference_of(signals):
        return "The test was made with another version of ceph-accept's bundled model."
    return "The test kept no films of this unit to compare with."


def _alarms(device: DeviceHistory, split: _Split, charts: Sequence[Chart]) -> list[Alarm]:
    found = [
        split.alarm,
        alarms.changed_answers(device.changes),
        alarms.unreadable_films(device.n_latest_unreadable),
    ]
    if device.has_points:
        found.append(alarms.no_answers(device.entries))
    if device.accepted is None:
        found.append(alarms.new_device(device.entries))
    for tag, values in _usual_tags(device).items():
        # A change in these two makes a film another device's.
        if tag not in (MAKE_AND_MODEL, SERIAL) and not _varies(values):
            found.append(alarms.new_tag_value(tag, values, device.entries))
    found.append(alarms.ruler_moved(split.reference, split.since))
    found += [alarms.chart_over_its_limit(chart, split.since) for chart in charts]
    return [alarm for alarm in found if alarm]


def _usual_tags(device: DeviceHistory) -> dict[str, Mapping[str, int]]:
    """For each tag, count the films with each value: at acceptance, or else in the first batch."""
    usual: dict[str, Mapping[str, int]] = {}
    if device.accepted and device.accepted.signals:
        usual.update(device.accepted.signals.tags)
    else:
        usual.update(tally(entry.tags for entry in _first_batch(device.entries)))
    usual.update(tally([device.accepted_model]))
    return usual


def _varies(n_films_by_value: Mapping[str, int]) -> bool:
    """Tell whether a tag changes from film to film, as the matrix does if films are cropped."""
    n_unique = sum(number == 1 for number in n_films_by_value.values())
    n_films = sum(n_films_by_value.values())
    return n_unique > max(1, _MOST_UNIQUE_SHARE * n_films)


def _state_with_no_alarm(device: DeviceHistory, split: _Split, charts: Sequence[Chart]) -> State:
    if device.has_open_question:
        return "too few"
    has_just_made_its_reference = split.is_from_first_batch and not split.since
    n_fully_watched = sum(not film.in_doubt for film in split.since)
    if charts and (n_fully_watched >= LEAST_SINCE or has_just_made_its_reference):
        return "quiet"
    return "too few"


def _notes(device: DeviceHistory, split: _Split, charts: Sequence[Chart]) -> list[str]:
    notes = [split.note] if split.note else []
    if device.accepted and device.accepted.recommendation == "do_not_rely":
        notes.append("The acceptance test says not to rely on the product on this unit.")
    for tag, values in _usual_tags(device).items():
        if _varies(values):
            notes.append(f"The {tag} varies from film to film, and is not watched.")
    has_offsets = any(chart.kind == "offset" for chart in charts)
    if device.has_open_question:
        notes.append("Whatever rests on the open question is not watched until you answer it.")
    elif device.has_points and charts and not has_offsets:
        notes.append(
            "The product's points cannot be set beside the bundled model's, as it is that model"
            " itself, or the films have no pixel size."
        )
    settled = [entry.seen for entry in device.entries if not entry.seen.in_doubt]
    n_waiting = sum(map(device.is_waiting, settled))
    if n_waiting:
        remedy = "Find out why" if device.accepted_model else "Export them, or ask why"
        notes.append(
            f"The product's points are missing for {count(n_waiting, 'film')}, so only the tags of"
            f" those are watched. {remedy} it gave none."
        )
    return notes


def _films_to_trace(
    raised: Sequence[Alarm],
    entries: Sequence[Entry],
    names: Mapping[str, str],
    since_the_change: Collection[str],
) -> list[str]:
    """Choose each alarm's clearest films in turn, then the latest. Those at hand go first.

    Returns:
        Their digests. The device's latest film is among them, so the tracings reach up to today.
    """
    if not raised:
        return []
    latest_first = [entry.seen.digest for entry in reversed(entries)]
    in_turn = [
        digest for turn in zip_longest(*(alarm.films for alarm in raised)) for digest in turn
    ]
    digests = [digest for digest in dict.fromkeys([*in_turn, *latest_first]) if digest]
    if since_the_change:
        digests = [digest for digest in digests if digest in since_the_change]
    digests.sort(key=lambda digest: digest not in names)
    chosen = digests[:_FILMS_TO_TRACE]
    latest = next((digest for digest in latest_first if digest in names), None)
    if latest in digests and latest not in chosen:
        chosen[-1] = latest
    return chosen


def _named(digests: Sequence[str], names: Mapping[str, str], entries: Sequence[Entry]) -> list[str]:
    """Each film's name. One that is no longer in the folder is described by its date."""
    dates = {entry.seen.digest: entry.seen.date for entry in entries}
    return [
        names.get(digest) or f"a film of {dates.get(digest) or 'an earlier run'}"
        for digest in digests
    ]
