"""Part of decisions.py: good products keep their pass, faulty ones get none, advice is right."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
from public import Films, Points, assessed, cohort_of

from acceptance import Criteria
from acceptance.result import Result
from acceptance.verdict.sample_size import more_for_a_verdict
from models.landmarks import INDEX

BANDS = "under 12", "12 to 17", "adult"
Fault = Callable[[np.ndarray, np.ndarray, np.random.Generator], None]


def judged(traced: np.ndarray, found: np.ndarray, bands: np.ndarray | None = None) -> Result:
    sexes = ("female", "male")
    factors = (
        [] if bands is None else [{"age": b, "sex": sexes[n % 2]} for n, b in enumerate(bands)]
    )
    return assessed(cohort_of(traced, factors=factors), Points(found), Criteria())


def simulated(
    films: Films, n: int, mm: float, sigma: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Real heads, and points that are `mm` off on average with a log-normal effect of the film."""
    heads = films.mean[rng.integers(len(films.found), size=n), :19]
    effect = rng.lognormal(-(sigma**2) / 2, sigma, (n, 1, 1))
    return heads, heads + rng.normal(0, mm / np.sqrt(np.pi / 2), heads.shape) * effect


def _worse_in_children(errors: np.ndarray, bands: np.ndarray, rng: np.random.Generator) -> None:
    errors[bands == BANDS[0]] *= 2.3 / 0.75


def _one_wild_point_each(errors: np.ndarray, bands: np.ndarray, rng: np.random.Generator) -> None:
    errors[np.arange(len(errors)), rng.integers(19, size=len(errors)), 1] += 8


def _anb_far_off(errors: np.ndarray, bands: np.ndarray, rng: np.random.Generator) -> None:
    errors[rng.permutation(len(errors))[: round(0.13 * len(errors))], INDEX["A"], 0] += 8


FAULTS: dict[str, tuple[int, Fault | None]] = {
    "none": (20, None),
    "2.3 mm off in the quarter who are children": (40, _worse_in_children),
    "one point 8 mm off in every patient": (60, _one_wild_point_each),
    "ANB about 7 degrees off in 13 %": (100, _anb_far_off),
}


def with_fault(films: Films, name: str, seed: int) -> Counter:
    """A product that is otherwise 0.75 mm off, on patients of mixed ages."""
    (n, fault), rng = FAULTS[name], np.random.default_rng(seed)
    heads, found = simulated(films, n, 0.75, 0.3, rng)
    bands, errors = np.array(BANDS)[[0, 1, 2, 2] * (n // 4)], found - heads
    if fault:
        fault(errors, bands, rng)
    return Counter({"% pass": 100 * (judged(heads, heads + errors, bands).verdict == "pass")})


def called_not_blind(films: Films, copied: int, seed: int) -> Counter:
    """30 patients at 1.2 mm, of whom `copied` are traced from the product's points with jitter."""
    rng = np.random.default_rng(seed)
    heads, found = simulated(films, 30, 1.2, 0.6, rng)
    heads[:copied] = found[:copied] + rng.normal(0, 0.15, (copied, 19, 2))
    codes = {finding.code for finding in judged(heads, found).findings}
    return Counter({"% not blind": 100 * ("circular_truth" in codes)})


def against_one_tracer(films: Films, tracer: str, seed: int) -> Counter:
    """How often the newer rules object to the bundled model, on 30 real patients."""
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(films.found))[:30]
    (unit,) = judged(getattr(films, tracer)[rows], films.found[rows], rng.choice(BANDS, 30)).devices
    pooled = any(check.kind == "pooled" and check.status != "met" for check in unit.checks)
    worse = any(group.status == "check" for group in unit.subgroups)
    return Counter({"% gross errors anywhere": 100 * pooled, "% a worse subgroup": 100 * worse})


def advice_followed(films: Films, mm: float, n: int, seed: int) -> Counter:
    heads, found = simulated(films, 320, mm, 0.4, np.random.default_rng(seed))
    (device,) = judged(heads[:n], found[:n]).devices
    open_checks = [check for check in device.checks if check.status != "met"]
    n_more = more_for_a_verdict(open_checks, n, Criteria(), planned_looks=())
    if not n_more:
        return Counter()
    total = n + n_more
    decided = judged(heads[:total], found[:total]).verdict != "inconclusive"
    return Counter({"advised": 1, "patients": total, "decided": decided})


def decided_at(films: Films, mm: float, n: int, seed: int) -> Counter:
    heads, found = simulated(films, n, mm, 0.4, np.random.default_rng(seed))
    return Counter({"%": 100 * (judged(heads, found).verdict != "inconclusive")})


def run(films: Films, aariz: Films, mean: Callable[..., dict[str, float]]) -> None:
    for name, (n, _) in FAULTS.items():
        print(
            f"fault: {name}; {n} patients:",
            mean(partial(with_fault, films, name), 200 if n == 20 else 50),
            flush=True,
        )
    for copied, trials in ((0, 300), (6, 50)):
        print(
            f"{copied} of 30 copied:",
            mean(partial(called_not_blind, films, copied), trials),
            flush=True,
        )
    for name, source, tracer in (
        ("ISBI", films, "senior"),
        ("ISBI", films, "junior"),
        ("Aariz", aariz, "senior"),
    ):
        print(
            f"{name}'s {tracer} alone:",
            mean(partial(against_one_tracer, source, tracer), 50),
            flush=True,
        )
    for mm, starts in ((1.1, (12,)), (1.25, (12, 20))):
        needed = next(
            n for n in (10, 12, 15, 20, 25, 30, 40, 50, 65, 80, 100, 130, 300)
            if n == 300 or mean(partial(decided_at, films, mm, n), 30).get("%", 0) >= 70
        )  # fmt: skip
        for n in starts:
            found = mean(partial(advice_followed, films, mm, n), 80, digits=6)
            total, decided = (found[key] / found["advised"] for key in ("patients", "decided"))
            print(
                f"{mm} mm from {n} patients: advised in {found['advised']:.0%}, to {total:.0f} on"
                f" average, which decides {decided:.0%}; {needed} are needed to decide 70 %",
                flush=True,
            )
