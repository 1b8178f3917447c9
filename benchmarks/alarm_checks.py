"""What ten tracings say of an alarm, for products with real patterns of error.

usage: python benchmarks/alarm_checks.py ISBI_DIR AARIZ_DIR [TRIALS]

A product with an MRE of 1.3 mm is accepted on 20 patients. Ten others are then drawn, on whom it
is unchanged or has become worse, and an alarm that names Menton is checked against their tracings.
"""

import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from public import public_films
from recommendations import FIRST_SAMPLE, Population, judged, patterns

from acceptance import Criteria
from acceptance.monitor.alarm_checks import check_alarms
from acceptance.spec import RunSpec
from acceptance.verdict.recommendation import USABLE

ACCEPTED_MM = 1.3
TRACED = 10


def trial(accepted: Population, later: dict[str, Population], seed: int) -> dict[str, list[str]]:
    """For each later product, what came of the check. Empty if the product was not accepted."""
    order = np.random.default_rng(seed).permutation(len(accepted.found))
    before, _ = judged(accepted, order[:FIRST_SAMPLE], RunSpec())
    if before.recommendation not in USABLE:
        return {}
    outcomes = {}
    for name, population in later.items():
        now, _ = judged(population, order[FIRST_SAMPLE : FIRST_SAMPLE + TRACED], RunSpec())
        check = check_alarms(
            before,
            now,
            Criteria(),
            suspects=["Me"],
            n_unanswered=0,
            has_stopped_answering=False,
            alarms=[],
            films=[],
        )
        outcomes[name] = [check.outcome, check.advice]
        is_checked = "Me" in check.check_by_hand or "Me" in before.check_by_hand
        if check.advice in ("go on", "check some") and not is_checked:
            outcomes[name].append("Menton is still relied on")
    return outcomes


def main(isbi: str, aariz: str, trials: str = "100") -> None:
    """Print the percentage of each outcome and each advice."""
    real = patterns(public_films(isbi, "test1"), public_films(aariz, "test"))
    with ProcessPoolExecutor() as pool:
        for pattern in ("Bundled model, ISBI", "Bundled model, Aariz"):
            accepted = real[pattern].with_mre(ACCEPTED_MM)
            later = {
                "unchanged": accepted,
                "Menton moved by 2.5 mm": accepted.moved({"Me": (2.5, 0)}),
                "an MRE of 2.0 mm": accepted.with_mre(2.0),
                "an MRE of 3.0 mm": accepted.with_mre(3.0),
            }
            runs = pool.map(partial(trial, accepted, later), range(int(trials)), chunksize=10)
            checked = [run for run in runs if run]
            for name in later:
                counts = Counter(word for run in checked for word in run[name])
                shares = {word: round(100 * n / len(checked)) for word, n in counts.items()}
                print(f"{pattern}, {name}, {len(checked)} trials: {shares}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
