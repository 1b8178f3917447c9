"""95 % intervals that resample patients, never landmarks.

Errors are skewed, and a clinic has 10 to 30 films a unit. There a percentile bootstrap ends too
low and lets poor models pass. Each end here is the more cautious of a studentised bootstrap and
a skewed t interval on the log scale; benchmarks/intervals.py is the simulation that chose this.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv, stdtrit

from models.common.arrays import Array, Floats, finite_mean

RESAMPLES = 10_000
TAIL = 0.025
"""The chance left beyond each end. Planned looks share it out."""
LEAST_FOR_AN_INTERVAL = 5
"""Patients. Fewer say too little of their own spread."""
_CHUNK_CELLS = 500_000

Interval = tuple[float, float]


@dataclass(frozen=True)
class _Totals:
    """Sums and counts (patient, quantity); a mean is the ratio of their totals."""

    sums: Floats
    counts: Floats

    @classmethod
    def of(cls, sums: Floats, counts: Floats, patients: Array) -> "_Totals":
        names, rows = np.unique(patients, return_inverse=True)
        totals = np.zeros((2, len(names), sums.shape[1]))
        np.add.at(totals[0], rows, sums)
        np.add.at(totals[1], rows, counts)
        # In order of value, so that the names and order of the files cannot move an interval.
        order = np.lexsort(np.round(totals[0], 6).T)
        return cls(totals[0][order], totals[1][order])

    @property
    def patients(self) -> Array:
        return np.asarray((self.counts > 0).sum(0))

    def mean_and_error(self, weights: Floats) -> tuple[Floats, Floats]:
        """The mean and its standard error with each patient taken `weights` times."""
        sums, counts, n = self.sums, self.counts, self.patients
        total = weights @ counts
        mean = weights @ sums / total
        scatter = (
            weights @ sums**2
            - 2 * mean * (weights @ (sums * counts))
            + mean**2 * (weights @ counts**2)
        )
        return mean, np.sqrt(np.maximum(scatter, 0) * n / (n - 1)) / total

    def t(self, tail: float) -> Floats:
        return np.asarray(stdtrit(np.maximum(self.patients - 1, 1), 1 - tail))


def patient_means(values: Floats, patients: Array) -> Floats:
    """The mean of each patient's finite values (film, value), for the patients who have any."""
    known = np.isfinite(values)
    sums, counts = np.where(known, values, 0).sum(1), known.sum(1)
    totals = _Totals.of(sums[:, None], counts[:, None], patients)
    return np.asarray(totals.sums[totals.counts > 0] / totals.counts[totals.counts > 0])


def mean_intervals(
    groups: list[Floats],
    patients: Array,
    seed: int = 0,
    *,
    signed: bool = False,
    tail: float = TAIL,
) -> list[Interval | None]:
    """An interval for the mean of each group of values, (film,) or (film, value).

    Values that are not finite are left out; under five patients there is no interval. Unless
    `signed`, the values are distances, which cannot be negative.
    """
    if not len(patients) or not groups:
        return [None] * len(groups)
    groups = [group.reshape(len(patients), -1) for group in groups]
    totals = _Totals.of(
        np.stack([np.where(np.isfinite(group), group, 0).sum(1) for group in groups], 1),
        np.stack([np.isfinite(group).sum(1) for group in groups], 1),
        patients,
    )
    with np.errstate(all="ignore"):
        mean, error = totals.mean_and_error(np.ones(len(totals.sums)))
        t_low, t_high = _studentised_quantiles(totals, mean, error, seed, tail)
        reach = totals.t(tail) * error
        low: Floats = mean - reach
        high: Floats = mean + reach
        if not signed:
            ratio = np.where(mean > 0, reach / mean, 0)
            # A small sample that misses the long tail understates both mean and spread, so the
            # upper end gets a second-order term (that of a t interval on 1 / mean).
            # The log scale holds only while the reach is below the mean. The excess is added
            # as in a plain t interval, or a few patients could give an end of many metres.
            held = np.minimum(ratio, 1)
            low, high = mean * np.exp(-ratio), mean * (np.exp(held + held**2 / 2) + ratio - held)
        low, high = np.fmin(low, mean - t_high * error), np.fmax(high, mean - t_low * error)
    low = low if signed else np.maximum(low, 0)
    return [
        (float(a), float(b)) if n >= LEAST_FOR_AN_INTERVAL else None
        for a, b, n in zip(low, high, totals.patients, strict=True)
    ]


def _studentised_quantiles(
    totals: _Totals, mean: Floats, error: Floats, seed: int, tail: float
) -> Floats:
    rng, n = np.random.default_rng(seed), len(totals.sums)
    chunk, statistics = max(1, _CHUNK_CELLS // n), []
    for start in range(0, RESAMPLES, chunk):
        size = min(chunk, RESAMPLES - start)
        draws = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
        weights = np.bincount(draws.ravel(), minlength=size * n).reshape(size, n).astype(float)
        means, errors = totals.mean_and_error(weights)
        # The floor bounds the statistic where a resample happens to hold one value throughout.
        statistics.append(np.nan_to_num((means - mean) / np.maximum(errors, error / 10)))
    return np.asarray(np.quantile(np.concatenate(statistics), [tail, 1 - tail], axis=0))


def rate_interval(hits: Floats, patients: Array, tail: float = TAIL) -> Interval | None:
    """Wilson's interval, in percent, for `hits` (film, landmark) of 1, 0 or NaN.

    The sample size is the effective one given how hits cluster in patients. With no variation
    to judge that by, each patient counts as a single trial.
    """
    totals = _Totals.of(np.nansum(hits, 1)[:, None], np.isfinite(hits).sum(1)[:, None], patients)
    if (n_patients := totals.patients[0]) < LEAST_FOR_AN_INTERVAL:
        return None
    (rate,), (error,) = totals.mean_and_error(np.ones(len(totals.sums)))
    n = n_patients
    if 0 < rate < 1:
        n = np.clip(rate * (1 - rate) / max(error**2, 1e-12), n_patients, totals.counts.sum())
    z = totals.t(tail)[0]
    centre, reach = rate + z**2 / (2 * n), z * np.sqrt(rate * (1 - rate) / n + z**2 / (4 * n**2))
    low, high = (
        float(np.clip(100 * (centre + s * reach) / (1 + z**2 / n), 0, 100)) for s in (-1, 1)
    )
    return low, high


def count_interval(hits: int, trials: int, tail: float = TAIL) -> Interval:
    """Clopper and Pearson's interval, in percent.

    >>> round(count_interval(0, 20)[1])
    17
    """
    low = betaincinv(hits, trials - hits + 1, tail) if hits else 0
    high = betaincinv(hits + 1, trials - hits, 1 - tail) if hits < trials else 1
    return float(100 * low), float(100 * high)


def paired_difference(
    first: Floats, second: Floats, patients: Array, seed: int
) -> tuple[float, Interval | None]:
    """The mean and interval of `second` less `first`, each (film, value), where both have one."""
    changes = second - first
    return finite_mean(changes), mean_intervals([changes], patients, seed, signed=True)[0]
