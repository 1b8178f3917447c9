"""Whether two sources' values of a measurement can be those of the same patients.

Each function takes the two sources' values with one row for each film, and NaN where there is none.
benchmarks/value_checks.py measures how often these tests fire.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.scoring.scores import Values
from models.common.arrays import Array, Floats, finite_mean, finite_median
from models.common.subsets import thinned

LEAST_PATIENTS = 10
"""Fewer patients cannot show that two columns are unrelated."""
_FILMS_TO_COMPARE = 200

# These are shares of the difference that is left between the values of different patients.
_UNRELATED_FROM = 0.75
_CLEARLY_RELATED_BELOW = 0.6

_SLIPS_IN_ROWS = (1, -1, 2, -2)
_LEAST_SLIPPED_ROWS = 3
_LEAST_SLIPPED_VALUES = 9
_SHARE_OF_ERROR_LEFT = 1 / 3
_ROWS_OF_A_LONG_RUN = 6
_SHARE_LEFT_IN_A_LONG_RUN = 0.5
_SHARE_LEFT_IN_WHOLE_COLUMNS = 0.6
"""The more films there are, the less likely is a fit by chance, and so the less is asked."""


class Relation(Enum):
    """How one source's values go with the other's, from patient to patient."""

    FIRST_IS_CONSTANT = auto()
    SECOND_IS_CONSTANT = auto()
    SLIPPED = auto()
    EXCHANGED = auto()
    UNRELATED = auto()
    UNCLEAR = auto()
    RELATED = auto()

    @property
    def is_suspect(self) -> bool:
        """Whether a column or the pairing may be wrong."""
        return self not in (Relation.UNCLEAR, Relation.RELATED)

    @property
    def shows_a_misreading(self) -> bool:
        """Whether it is suspect in a way that large errors alone would not explain."""
        return self.is_suspect and self is not Relation.UNRELATED


def is_impossible(values: Floats, measure: Measure) -> Array:
    """Tell which values no human head can have. NaN is not among them."""
    lowest, highest = measure.possible
    return np.asarray((values < lowest) | (values > highest))


def only_possible(values: Floats, measure: Measure) -> Floats:
    """Return the values with NaN in the place of each impossible one."""
    return np.where(is_impossible(values, measure), np.nan, values)


def relation_of(first: Floats, second: Floats, patients: Array, limit: float) -> Relation:
    """Tell whether a patient's value is any nearer to their own other value than to anyone's.

    A systematic offset is removed first. Unlike a correlation, this is not swayed by a few gross
    errors.

    Args:
        first: One source's values.
        second: The other's, which is the reference if either is.
        patients: Each film's patient.
        limit: The limit on the measurement's error. Patients who differ by less than this on
            average cannot be told apart.

    Example:
        >>> sna = np.arange(72.0, 92.0)
        >>> [relation_of(other, sna, np.arange(20), 2).name for other in (sna + 5, sna[::-1])]
        ['RELATED', 'UNRELATED']
    """
    rows = np.flatnonzero(np.isfinite(first - second))
    if len(np.unique(patients[rows])) < LEAST_PATIENTS:
        return Relation.UNCLEAR
    if np.ptp(first[rows]) == 0:
        return Relation.FIRST_IS_CONSTANT
    if np.ptp(second[rows]) == 0:
        return Relation.SECOND_IS_CONSTANT
    if any(_fits_far_better(first - np.roll(second, n), first - second) for n in _SLIPS_IN_ROWS):
        return Relation.SLIPPED

    compared = thinned(rows.tolist(), at_least=_FILMS_TO_COMPARE)
    is_another_film = ~np.eye(len(compared), dtype=bool)
    own = first[compared] - second[compared]
    of_others = (first[compared, None] - second[compared])[is_another_film]
    share_left = _scatter(own) / _scatter(of_others)
    if share_left < _CLEARLY_RELATED_BELOW:
        return Relation.RELATED
    patients_are_alike = np.ptp(second[compared]) < 2 * limit
    if share_left < _UNRELATED_FROM or patients_are_alike:
        return Relation.UNCLEAR
    return Relation.UNRELATED


def _scatter(differences: Floats) -> float:
    return max(float(abs(differences - np.median(differences)).mean()), 1e-12)


def _fits_far_better(differences: Floats, as_read: Floats) -> bool:
    """Whether another reading leaves far less scatter, whatever the offset is in either."""
    has_both = np.isfinite(differences + as_read)
    if has_both.sum() < _LEAST_SLIPPED_VALUES:
        return False
    most_scatter = _SHARE_LEFT_IN_WHOLE_COLUMNS * _scatter(as_read[has_both])
    return _scatter(differences[has_both]) < most_scatter


def seem_exchanged(one: Values, other: Values, limit: float) -> bool:
    """Tell whether each of two measurements follows the other's reference, and not its own.

    Only one need be right once they are exchanged, since a product may be poor at the other.
    """
    exchanged = [one.predicted - other.traced, other.predicted - one.traced]
    if not any(finite_mean(abs(differences)) < limit for differences in exchanged):
        return False
    as_read = [one.predicted - one.traced, other.predicted - other.traced]
    return _fits_far_better(_without_offsets(exchanged), _without_offsets(as_read))


def _without_offsets(columns: Sequence[Floats]) -> Floats:
    return np.concatenate([column - finite_median(column) for column in columns])


def slipped_rows(first: Floats, second: Floats) -> range | None:
    """Find a run of films on which one source agrees with the other's values for a nearby film.

    That is what a missed row leaves, and the films before it still agree.

    Args:
        first: (film, measurement), each in multiples of its limit.
        second: The same of the other source.
    """
    # A slip hardly changes a column's mean, so a systematic offset can be removed beforehand.
    first = first - np.array([finite_mean(column) for column in (first - second).T])
    as_paired = abs(first - second)
    for slip in _SLIPS_IN_ROWS:
        as_slipped = abs(first - np.roll(second, slip, axis=0))
        has_both = np.isfinite(as_paired + as_slipped)
        before = np.where(has_both, as_paired, 0).sum(1)
        after = np.where(has_both, as_slipped, 0).sum(1)
        rows = _run_with_the_largest_sum(before - 2 * after)
        n_values = has_both[rows].sum()
        if len(rows) < _LEAST_SLIPPED_ROWS or n_values < _LEAST_SLIPPED_VALUES:
            continue
        error_before = before[rows].sum() / n_values
        error_after = after[rows].sum() / n_values
        is_long = len(rows) >= _ROWS_OF_A_LONG_RUN
        most_share = _SHARE_LEFT_IN_A_LONG_RUN if is_long else _SHARE_OF_ERROR_LEFT
        if error_before > 1 and error_after < min(1, most_share * error_before):
            return rows
    return None


def _run_with_the_largest_sum(values: Floats) -> range:
    totals = np.concatenate([[0], values.cumsum()])
    stop = int((totals - np.minimum.accumulate(totals)).argmax())
    start = int(totals[: stop + 1].argmin())
    return range(start, stop)
