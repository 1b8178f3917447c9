"""How often the control charts alarm on unchanged films, and how soon they catch a change.

usage: python benchmarks/monitoring.py ISBI_DIR test1 PRODUCT.onnx [TRIALS [EARLIER.onnx]]
       python benchmarks/monitoring.py AARIZ_DIR valid|test PRODUCT.onnx [TRIALS [EARLIER.onnx]]

Films are drawn with replacement. The product is that model, and then the senior tracer, who shares
nothing with the bundled model. Each run has its own reference, and ends at its first alarm.
With EARLIER, that bundled model sees the reference, as it would have before an upgrade.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from public import FIRST_STAGE, Films, public_films
from scipy.stats import chi2

from acceptance.monitor.charts import charts_of
from acceptance.monitor.observations import named
from acceptance.signals import Observation
from models.landmarks import ALL_LANDMARKS, INDEX, KEY_LANDMARKS, LANDMARKS

REFERENCE_FILMS = 60
QUIET_FILMS = 500
CHANGED_FILMS = 40
CHANGED_RUNS_PER_TRIAL = 4
SHIFT_MM = 1.5
GROSS_MM = 15
GROSS_SHARE = 0.1


class Change(NamedTuple):
    """What is different about the new films. The default is nothing."""

    name: str = ""
    scale: float = 1
    shifted_landmark: str | None = None
    has_gross_failures: bool = False


class Outcome(NamedTuple):
    """How one run ended."""

    n_films: int
    """Up to the first alarm, or one more than were watched if there was none."""
    signal: str
    """Empty if there was no alarm."""


NO_CHANGE = Change()
CHANGES = (
    Change("scale +10 %", scale=1.1),
    Change("scale -10 %", scale=0.9),
    *(Change(f"{name} {SHIFT_MM} mm", shifted_landmark=name) for name in KEY_LANDMARKS),
    Change("gross", has_gross_failures=True),
)


def random_offset(length_mm: float, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    return length_mm * np.array([np.cos(angle), np.sin(angle)])


def draw_films(
    films: Films, product: np.ndarray, n: int, rng: np.random.Generator, change: Change
) -> list[Observation]:
    """Draw `n` films, and observe the product's points (film, landmark, 2) on them."""
    rows = rng.integers(len(product), size=n)
    bundled_mm = films.found[rows] * change.scale
    product_mm = product[rows] * change.scale
    if change.shifted_landmark:
        product_mm[:, INDEX[change.shifted_landmark]] += random_offset(SHIFT_MM, rng)
    if change.has_gross_failures:
        fails = rng.random(n) < GROSS_SHARE
        product_mm[fails] += random_offset(GROSS_MM, rng)
    return [
        Observation(
            head_mm=np.sqrt(ours[: len(LANDMARKS)].var(axis=0).sum()),
            doubt=films.uncertainty[row],
            points_px=named(ALL_LANDMARKS, theirs),
            offsets_mm=named(ALL_LANDMARKS, theirs - ours),
            unsure=np.array(ALL_LANDMARKS)[films.unsure[row]].tolist(),
        )
        for row, ours, theirs in zip(rows, bundled_mm, product_mm, strict=True)
    ]


def first_alarm(
    films: Films, earlier: Films | None, product: np.ndarray, n: int, change: Change, seed: int
) -> Outcome:
    """Watch `n` films against a reference of this run's own."""
    rng = np.random.default_rng(seed)
    reference = draw_films(earlier or films, product, REFERENCE_FILMS, rng, NO_CHANGE)
    for film in reference:
        film.by_earlier_model = earlier is not None
    charts = charts_of(reference, draw_films(films, product, n, rng, change))
    alarms = [Outcome(chart.alarm.alarmed + 1, chart.kind) for chart in charts if chart.alarm]
    return min(alarms, default=Outcome(n + 1, ""))


def print_false_alarms(product: str, outcomes: list[Outcome]) -> None:
    n_watched = sum(min(outcome.n_films, QUIET_FILMS) for outcome in outcomes)
    alarms = Counter(outcome.signal for outcome in outcomes if outcome.signal)
    upper_bound = chi2.ppf(0.95, 2 * alarms.total() + 2) / 2  # Of a Poisson count.
    print(
        f"{product}: {1000 * alarms.total() / n_watched:.2f} false alarms in 1,000 films (at most"
        f" {1000 * upper_bound / n_watched:.2f}; {n_watched} films): {dict(alarms)}"
    )


def print_delays(change: Change, outcomes: list[Outcome]) -> None:
    delays = np.array([outcome.n_films for outcome in outcomes])
    percent_caught = 100 * (delays <= CHANGED_FILMS).mean()
    print(
        f"  {change.name}: {percent_caught:.0f} % within {CHANGED_FILMS} films,"
        f" half within {np.median(delays):.0f}",
        flush=True,
    )


def main(folder: str, split: str, model: str, trials: str = "60", earlier: str = "") -> None:
    before = public_films(folder, split, earlier) if earlier else None
    films = public_films(folder, split, FIRST_STAGE)
    products = {model: public_films(folder, split, model).found, "senior tracer": films.senior}
    quiet_seeds = range(int(trials))
    changed_seeds = range(int(trials) * CHANGED_RUNS_PER_TRIAL)
    with ProcessPoolExecutor() as pool:
        for name, product in products.items():
            run = partial(first_alarm, films, before, product, QUIET_FILMS, NO_CHANGE)
            print_false_alarms(name, list(pool.map(run, quiet_seeds, chunksize=5)))
            for change in CHANGES:
                run = partial(first_alarm, films, before, product, CHANGED_FILMS, change)
                print_delays(change, list(pool.map(run, changed_seeds, chunksize=5)))


if __name__ == "__main__":
    main(*sys.argv[1:])
