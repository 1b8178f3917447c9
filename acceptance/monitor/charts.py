"""Control charts: one CUSUM of log likelihood ratios for each way in which a signal can move.

Measured signals are charted by their rank among the earlier films, so their distribution does not
matter and a small reference raises no extra alarms. docs/monitoring.md gives the method.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from acceptance.signals import Observation
from acceptance.verdict.second_opinion.disputes import DISPUTED_MM, SAME_MODEL_MM
from models.common.arrays import Array, Floats, finite_median
from models.landmarks import ALL_LANDMARKS, KEY_LANDMARKS

Kind = Literal["head size", "confidence", "offset", "scatter", "missing", "disputed", "gross"]

# The directions in which a measured signal is charted. They are evenly spaced round the compass.
_UP = 1
_UP_AND_DOWN = 2
_FOUR_WAYS = 4
_EIGHT_WAYS = 8

# The limits share the false alarms out over all charts; benchmarks/monitoring.py measures them.
_GENERAL_LIMIT = 8.0
_KEY_LANDMARK_LIMIT = 11.0
_OTHER_LANDMARK_LIMIT = 14.0
_RATE_LIMITS: dict[Kind, float] = {"missing": 5.0, "disputed": 5.5, "gross": 4.0}

_UPGRADE_ALLOWANCE: dict[Kind, float] = {
    "head size": 0.3,
    "confidence": 0.05,
    "offset": 0.25,
    "scatter": 0.3,
}
"""How far a signal may move because today's bundled model is not the one that saw earlier films.

In mm, and for confidence in the share of the largest radius that a cephalogram may have.
"""
_MOST_IN_POOL = 300
"""Later films are not learned from, or a slow drift would become the norm."""
_GROSS_LANDMARKS = 3
"""A film with this many disputed points counts as a gross failure."""

_RATE_LAG = 40
"""A rate is learned only from films this far back, so that a run of failures cannot hide itself."""
_PRIOR_EVENTS = 0.15
"""The events of one imaginary film that is added to the pool, so that no usual rate is zero."""
# The rise that a chart of a rate is tuned to is the larger of these two.
_LEAST_RAISED_RATE = 0.1
_RAISED_ODDS = 4


class Change(NamedTuple):
    """Where a chart shows a change, as indices into the new films."""

    began: int
    alarmed: int


@dataclass(frozen=True)
class Chart:
    """The control chart of one signal, for a change in one direction."""

    kind: Kind
    landmark: str | None
    before: Array
    """The values of the reference films. An offset is complex, as from `offsets_of`."""
    values: Array
    """One for each new film, or NaN where it has none."""
    steps: Floats
    """What each new film adds to the evidence of a change."""
    limit: float

    @property
    def evidence(self) -> Floats:
        """The evidence of a change after each film, as a share of the limit: 1 is an alarm."""
        # This is the running sum of the steps, started afresh whenever it would fall below zero.
        total = np.cumsum(self.steps)
        lowest_so_far = np.minimum.accumulate(np.minimum(total, 0))
        return np.asarray((total - lowest_so_far) / self.limit)

    @property
    def alarm(self) -> Change | None:
        """The first change whose evidence reached the limit, if any did."""
        evidence = self.evidence
        over_the_limit = np.flatnonzero(evidence >= 1)
        if over_the_limit.size == 0:
            return None
        alarmed = int(over_the_limit[0])
        last_without_evidence = np.flatnonzero(evidence[:alarmed] == 0).max(initial=-1)
        return Change(began=int(last_without_evidence) + 1, alarmed=alarmed)


def offsets_of(films: Sequence[Observation]) -> Array:
    """Return the offsets (film, landmark) in mm: real is forward, and imaginary downward."""
    offsets = np.full((len(films), len(ALL_LANDMARKS)), np.nan, complex)
    for row, film in enumerate(films):
        for column, name in enumerate(ALL_LANDMARKS):
            if name in film.offsets_mm:
                offsets[row, column] = complex(*film.offsets_mm[name])
    return offsets


def sure_landmarks(films: Sequence[Observation]) -> Array:
    """Return for each (film, landmark) whether the bundled model is sure of its point."""
    return np.array([[name not in film.unsure for name in ALL_LANDMARKS] for film in films])


def centre_of(offsets: Array) -> complex:
    """Return the median of complex offsets along each axis, ignoring NaN."""
    given = offsets[np.isfinite(offsets)]
    return complex(finite_median(given.real), finite_median(given.imag))


def charts_of(reference: Sequence[Observation], since: Sequence[Observation]) -> list[Chart]:
    """Chart every signal that the films give.

    Args:
        reference: The films that show what is usual.
        since: The new films, in the order in which they were taken.

    Returns:
        A chart for each signal and each direction in which it can move.
    """
    series = _Series(reference, since)
    head_sizes = np.array([film.head_mm for film in series.films], float)
    doubts = np.array([film.doubt for film in series.films], float)
    return [
        *series.measured("head size", None, head_sizes, _UP_AND_DOWN, _GENERAL_LIMIT),
        *series.measured("confidence", None, doubts, _UP, _GENERAL_LIMIT),
        *_charts_of_missing_points(series),
        *_charts_of_offsets(series),
    ]


class _Series:
    """The reference films and then the new ones. Each signal has a value for each of them."""

    def __init__(self, reference: Sequence[Observation], since: Sequence[Observation]) -> None:
        self.films = [*reference, *since]
        self.n_reference = len(reference)
        self._by_earlier_model = np.array([film.by_earlier_model for film in self.films])

    def measured(
        self, kind: Kind, landmark: str | None, values: Array, n_directions: int, limit: float
    ) -> list[Chart]:
        """Chart a measured signal in each direction, if most of the reference films have it."""
        before, after = np.split(values, [self.n_reference])
        if np.isfinite(before).sum() <= self.n_reference / 2:
            return []
        directions = np.exp(2j * np.pi * np.arange(n_directions) / n_directions)
        along = (values[:, None] / directions).real  # (film, direction)
        along[self._by_earlier_model] += _UPGRADE_ALLOWANCE[kind]
        steps = _rank_steps(along, self.n_reference)
        return [Chart(kind, landmark, before, after, column, limit) for column in steps.T]

    def counted(self, kind: Kind, happened: Array) -> Chart:
        """Chart the rate of something that either happens on a film or does not."""
        values = happened.astype(float)
        before, after = np.split(values, [self.n_reference])
        steps = _rate_steps(values, self.n_reference)
        return Chart(kind, None, before, after, steps, _RATE_LIMITS[kind])


def _charts_of_missing_points(series: _Series) -> list[Chart]:
    """Chart the films that lack a point which the product gave on most of the reference."""
    given = [set(film.points_px or ()) for film in series.films]
    n_given = Counter(name for names in given[: series.n_reference] for name in names)
    if not n_given:
        return []
    usual = {name for name, number in n_given.items() if number > series.n_reference / 2}
    lacks_a_point = np.array([not usual.issubset(names) for names in given])
    return [series.counted("missing", lacks_a_point)]


def _charts_of_offsets(series: _Series) -> list[Chart]:
    """Chart the product's points beside the bundled model's, unless the two are the same model."""
    offsets = offsets_of(series.films)
    usual_offsets = np.array([centre_of(column) for column in offsets[: series.n_reference].T])
    distances = abs(offsets - usual_offsets)
    usual_distance = finite_median(distances[: series.n_reference])
    if np.isnan(usual_distance) or usual_distance < SAME_MODEL_MM:
        return []

    charts = []
    for name, offset, distance in zip(ALL_LANDMARKS, offsets.T, distances.T, strict=True):
        if name in KEY_LANDMARKS:
            charts += series.measured("offset", name, offset, _EIGHT_WAYS, _KEY_LANDMARK_LIMIT)
        else:
            charts += series.measured("offset", name, offset, _FOUR_WAYS, _OTHER_LANDMARK_LIMIT)
        charts += series.measured("scatter", name, distance, _UP, _OTHER_LANDMARK_LIMIT)
    is_disputed = (distances > DISPUTED_MM) & sure_landmarks(series.films)
    n_disputed = is_disputed.sum(axis=1)
    charts.append(series.counted("disputed", n_disputed > 0))
    charts.append(series.counted("gross", n_disputed >= _GROSS_LANDMARKS))
    return charts


def _rank_steps(values: Floats, n_reference: int) -> Floats:
    """Give each new film's log likelihood ratio for a rise of one SD, in each column of `values`.

    A value counts by the normal score of its rank among the earlier films. NaN counts for nothing.
    """
    steps = np.zeros((len(values) - n_reference, values.shape[1]))
    for row in range(n_reference, len(values)):
        value = values[row]
        pool = values[: min(row, _MOST_IN_POOL)]
        n_below = (pool < value).sum(axis=0) + (pool == value).sum(axis=0) / 2
        n_in_pool = np.isfinite(pool).sum(axis=0)
        score = ndtri((n_below + 0.5) / (n_in_pool + 1))
        log_ratio = score - 0.5  # Of the densities of N(1, 1) and N(0, 1) at the score.
        steps[row - n_reference] = np.where(np.isfinite(value), log_ratio, 0)
    return steps


def _rate_steps(happened: Floats, n_reference: int) -> Floats:
    """Give each new film's log likelihood ratio for a rise in the rate of an event."""
    rows = np.arange(n_reference, len(happened))
    n_in_pool = np.clip(rows - _RATE_LAG, n_reference, max(n_reference, _MOST_IN_POOL))
    n_events = np.cumsum(happened)[n_in_pool - 1]
    usual = (n_events + _PRIOR_EVENTS) / (n_in_pool + 1)
    at_raised_odds = _RAISED_ODDS * usual / (1 + (_RAISED_ODDS - 1) * usual)
    raised = np.maximum(_LEAST_RAISED_RATE, at_raised_odds)
    ratio = np.where(happened[n_reference:], raised / usual, (1 - raised) / (1 - usual))
    return np.asarray(np.log(ratio))


def most_urgent(charts: Sequence[Chart]) -> list[Chart]:
    """Keep one chart of each signal: the first to alarm, or else the nearest to an alarm.

    Returns:
        Those charts, with the most urgent first.
    """

    def urgency(chart: Chart) -> tuple[float, float]:
        alarm = chart.alarm
        return alarm.alarmed if alarm else np.inf, -chart.evidence.max(initial=0)

    by_signal: dict[tuple[Kind, str | None], Chart] = {}
    for chart in sorted(charts, key=urgency):
        by_signal.setdefault((chart.kind, chart.landmark), chart)
    # A point that has moved is also further from its old place, which is no second alarm.
    for chart in list(by_signal.values()):
        if chart.kind == "offset" and chart.alarm:
            by_signal.pop(("scatter", chart.landmark), None)
    return list(by_signal.values())
