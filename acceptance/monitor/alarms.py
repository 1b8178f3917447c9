"""The changes that raise an alarm. Each function checks for one, and returns its alarm or None."""

import datetime
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

import numpy as np
from pydantic import BaseModel, Field

from acceptance.monitor.charts import Chart, Kind, centre_of, offsets_of, sure_landmarks
from acceptance.monitor.history import MOVED_WITH_NO_SCALE, ChangedAnswer, Entry
from acceptance.monitor.tags import MAKE_AND_MODEL, SERIAL, is_known
from acceptance.result import DeviceResult
from acceptance.scale.scales import RULER_TOLERANCE_PERCENT
from acceptance.signals import Observation
from models.common.arrays import Array, Floats, finite_mean, finite_median
from models.common.text import count, joined, some
from models.common.values import Text
from models.landmarks import ALL_LANDMARKS, LANDMARKS, spoken_name

NEW_DEVICE = "new unit"
CHANGED_ANSWERS = "changed answers"

_UNREADABLE_IN_A_ROW = 3
_UNANSWERED_IN_A_ROW = 10
_LEAST_UNANSWERED = 3
_MOST_UNANSWERED_PERCENT = 5

_LEAST_IN_FIRST_BATCH = 3
# What the bundled model's own errors and definitions may add to the accepted product's.
_OVERALL_MARGIN_MM = 2.0
_LANDMARK_MARGIN_MM = 5.0

_LEAST_REFERENCE_RULERS = 5
_CHANCE_OF_A_RUN = 2e-5
"""A run of rulers that are off in one direction alarms once it is less likely than this."""

_VALUES_TO_QUOTE = 3
_LEAST_SHARE_OF_A_SHIFT = 1 / 3
"""A direction is named only if a point has moved by this share of its whole shift in it."""
_RATES: dict[Kind, str] = {
    "missing": "The product leaves out a point",
    "disputed": "The bundled model disputes a point",
    "gross": "The bundled model disputes several points",
}


class Alarm(BaseModel):
    """One change on one device, in words."""

    signal: Text
    landmark: Text | None = None
    message: Text
    since: datetime.date | None
    """The date of the film with which it seems to begin."""
    new_values: list[Text] = []
    """If the signal is a tag, its values that were not there at acceptance."""
    films: list[str | None] = Field(default=[], exclude=True)
    """The digests of the films that show it, the clearest first."""

    @property
    def key(self) -> str:
        """Tells it from the device's other alarms, from run to run."""
        return " ".join(filter(None, [self.signal, self.landmark, *self.new_values]))


def _film_at(index: int, film: Observation) -> str:
    """Name a film by its place in the order, and by its date if it has one."""
    if film.date:
        return f"film {index + 1}, of {film.date}"
    return f"film {index + 1}"


# The equipment


def new_device(entries: Sequence[Entry]) -> Alarm | None:
    """Alarm on the films of a device that the accepted result lacks, until it is acknowledged."""
    if not entries or entries[0].acknowledged:
        return None
    first = entries[0]
    equipment = first.tags[MAKE_AND_MODEL]
    if first.tags[SERIAL]:
        equipment += f", serial number {first.tags[SERIAL]}"
    message = (
        f"This is a new unit, or has a new serial number: {equipment} is not in the accepted"
        f" result. It begins with {_film_at(0, first.seen)}. Check every point on its films by hand"
        " until the product has been tested on it."
    )
    return Alarm(signal=NEW_DEVICE, message=message, since=first.seen.date)


def new_tag_value(tag: str, accepted: Collection[str], entries: Sequence[Entry]) -> Alarm | None:
    """Alarm on a value of the tag that is neither among the `accepted` ones nor acknowledged."""
    values = {index: entry.tags[tag] for index, entry in enumerate(entries) if tag in entry.tags}
    acknowledged = [value for index, value in values.items() if entries[index].acknowledged]
    allowed = {*accepted, *acknowledged}
    changed = [index for index, value in values.items() if not is_known(tag, value, allowed)]
    if not changed:
        return None
    new_values = dict.fromkeys(values[index] for index in changed)
    first = entries[changed[0]].seen
    message = (
        f"The {tag} is {_quoted(new_values)} on {count(len(changed), 'film')}, from"
        f" {_film_at(changed[0], first)}. It was {_quoted(accepted)}."
    )
    latest_first = [entries[index].seen.digest for index in reversed(changed)]
    return Alarm(
        signal=tag,
        message=message,
        since=first.date,
        new_values=list(new_values),
        films=latest_first,
    )


def _quoted(values: Iterable[str]) -> str:
    return some([f"'{value}'" if value else "none" for value in values], _VALUES_TO_QUOTE)


def ruler_moved(reference: Sequence[Observation], since: Sequence[Observation]) -> Alarm | None:
    """Alarm on a run of rulers that are off their tags in one direction.

    The run must be too long for chance, given how often the reference's rulers were off that way.
    """
    ratios_before = [film.ruler_over_tag for film in reference if film.ruler_over_tag]
    if len(ratios_before) < _LEAST_REFERENCE_RULERS:
        return None
    usual = float(np.median(ratios_before))
    n_before = Counter(_direction_off(ratio, usual) for ratio in ratios_before)
    ratios = {index: film.ruler_over_tag for index, film in enumerate(since) if film.ruler_over_tag}
    for direction, group in groupby(ratios, lambda index: _direction_off(ratios[index], usual)):
        run = list(group)
        chance_of_one = (n_before[direction] + 0.5) / (len(ratios_before) + 1)
        if direction == 0 or chance_of_one ** len(run) >= _CHANCE_OF_A_RUN:
            continue
        percent = 100 * (np.median([ratios[index] for index in run]) / usual - 1)
        first = since[run[0]]
        message = (
            f"The ruler has moved against the tags: it gives a pixel size {percent:+.0f} % from"
            f" before on {count(len(run), 'film')} in a row, from {_film_at(run[0], first)}. A"
            " product that trusts the tags now gives other lengths."
        )
        films = [since[index].digest for index in run]
        return Alarm(signal="ruler", message=message, since=first.date, films=films)
    return None


def _direction_off(ratio: float, usual: float) -> int:
    """Return 1 or -1 for a ratio that is above or below the usual one, and 0 within tolerance."""
    percent = 100 * (ratio / usual - 1)
    if abs(percent) <= RULER_TOLERANCE_PERCENT:
        return 0
    return 1 if percent > 0 else -1


# Films that no longer reach the charts, which would then stay quiet


def unreadable_films(n_latest_unreadable: int) -> Alarm | None:
    """Alarm if several of a device's latest films in a row cannot be read."""
    if n_latest_unreadable < _UNREADABLE_IN_A_ROW:
        return None
    message = (
        f"The latest {n_latest_unreadable} films cannot be read. A test on their folder says why."
    )
    return Alarm(signal="unreadable films", message=message, since=None)


def no_answers(entries: Sequence[Entry]) -> Alarm | None:
    """Alarm if the product gives no points on a share of the cephalograms, or on all the latest."""
    asked = [
        index
        for index, entry in enumerate(entries)
        if not entry.acknowledged and entry.seen.may_be_lateral and entry.seen.in_doubt != "points"
    ]
    blank = [index for index in asked if not entries[index].seen.points_px]
    if len(blank) < _LEAST_UNANSWERED:
        return None
    are_too_many = 100 * len(blank) > _MOST_UNANSWERED_PERCENT * len(asked)
    latest = asked[-_UNANSWERED_IN_A_ROW:]
    has_stopped = len(latest) == _UNANSWERED_IN_A_ROW and set(latest).issubset(blank)
    if not (are_too_many or has_stopped):
        return None
    first = entries[blank[0]].seen
    message = (
        f"The product has given no points on {len(blank)} of {count(len(asked), 'film')}, from"
        f" {_film_at(blank[0], first)}."
    )
    films = [entries[index].seen.digest for index in blank]
    return Alarm(signal="no answers", message=message, since=first.date, films=films)


# The product's points


def changed_answers(changes: Sequence[ChangedAnswer]) -> Alarm | None:
    """Alarm on any changed answer. `changes` has those that moved furthest first."""
    if not changes:
        return None
    furthest_mm = changes[0].moved_mm
    if furthest_mm is None:
        how = "by leaving points out"
    elif furthest_mm == MOVED_WITH_NO_SCALE:
        how = "by a distance that cannot be measured without a pixel size"
    else:
        how = f"by up to {furthest_mm:.1f} mm"
    noticed = min(change.noticed for change in changes)
    message = (
        f"The product has changed its answer on {count(len(changes), 'film')} that it had"
        f" answered before, {how}. This was first noticed on {noticed}."
    )
    films: list[str | None] = [change.digest for change in changes]
    return Alarm(signal=CHANGED_ANSWERS, message=message, since=noticed, films=films)


def first_batch_unlike_accepted(
    films: Sequence[Observation], accepted: DeviceResult
) -> Alarm | None:
    """Alarm if, on films that are to become the reference, the product is worse than accepted.

    There is no tracing, so it is judged by how far it is from the bundled model.
    """
    if accepted.mre_mm is None or len(films) < _LEAST_IN_FIRST_BATCH:
        return None
    distances = np.where(sure_landmarks(films), abs(offsets_of(films)), np.nan)
    overall = distances[:, : len(LANDMARKS)]
    if finite_mean(overall) > accepted.mre_mm + _OVERALL_MARGIN_MM:
        return _first_batch_alarm(films, "its points are", overall, accepted.mre_mm)
    for landmark in accepted.landmarks:
        column = ALL_LANDMARKS.position(landmark.name)
        if landmark.mean_mm is None or column is None:
            continue
        at_landmark = distances[:, [column]]
        if finite_mean(at_landmark) > landmark.mean_mm + _LANDMARK_MARGIN_MM:
            subject = f"{spoken_name(landmark.name)} is"
            return _first_batch_alarm(films, subject, at_landmark, landmark.mean_mm)
    return None


def _first_batch_alarm(
    films: Sequence[Observation], subject: str, distances_mm: Floats, accepted_mm: float
) -> Alarm:
    message = (
        f"The product is not as it was accepted: on the first {len(films)} films, {subject}"
        f" {finite_mean(distances_mm):.1f} mm from the bundled model's, against {accepted_mm:.1f}"
        " mm from the tracings then. These films have not become the reference."
    )
    furthest_first = np.argsort(-np.nansum(distances_mm, axis=1))
    digests = [films[row].digest for row in furthest_first]
    return Alarm(signal="first batch", message=message, since=films[0].date, films=digests)


# The control charts


def chart_over_its_limit(chart: Chart, since: Sequence[Observation]) -> Alarm | None:
    """Alarm if a chart of the new films `since` has reached its limit."""
    change = chart.alarm
    if change is None:
        return None
    # The change may have ended since, so it is taken only up to where its evidence is greatest.
    last = max(change.alarmed, int(chart.evidence.argmax()))
    changed = slice(change.began, last + 1)
    clearest_first = change.began + np.argsort(-chart.steps[changed], kind="stable")
    first = since[change.began]
    what = _what_changed(chart, chart.values[changed])
    return Alarm(
        signal=chart.kind,
        landmark=chart.landmark,
        message=f"{what}, from about {_film_at(change.began, first)}.",
        since=first.date,
        films=[since[index].digest for index in clearest_first],
    )


def _what_changed(chart: Chart, now: Array) -> str:
    """Word the difference between the values `now` and those of the reference."""
    before = chart.before
    if chart.kind in _RATES:
        return (
            f"{_RATES[chart.kind]} on {now.sum():.0f} of {count(len(now), 'film')}, against"
            f" {before.sum():.0f} of {len(before)} before"
        )
    landmark = spoken_name(chart.landmark or "")
    if chart.kind == "offset":
        shift = _shift_in_words(centre_of(now) - centre_of(before))
        return f"The product puts {landmark} {shift} from where it did, beside the bundled model"
    median_before = finite_median(before)
    median_now = finite_median(now)
    if chart.kind == "scatter":
        return (
            f"{landmark} scatters by {median_now:.1f} mm about the bundled model's point, against"
            f" {median_before:.1f} mm before"
        )
    percent = 100 * (median_now / median_before - 1)
    if chart.kind == "confidence":
        return f"The bundled model is less sure of these films: its radii are {percent:.0f} % wider"
    way = "larger" if percent > 0 else "smaller"
    return f"Heads measure {abs(percent):.0f} % {way}, so the scale or the patients have changed"


def _shift_in_words(shift_mm: complex) -> str:
    """Word a shift by its main directions.

    >>> _shift_in_words(2 - 1.5j), _shift_in_words(-2 + 0.1j)
    ('2.0 mm forward and 1.5 mm up', '2.0 mm back')
    """
    along_x = "forward" if shift_mm.real > 0 else "back"
    along_y = "down" if shift_mm.imag > 0 else "up"
    distances_mm = {along_x: abs(shift_mm.real), along_y: abs(shift_mm.imag)}
    least_mm = _LEAST_SHARE_OF_A_SHIFT * abs(shift_mm)
    return joined([f"{mm:.1f} mm {way}" for way, mm in distances_mm.items() if mm >= least_mm])
