"""How much the rules decide, and how often they are wrong, on real and on simulated errors.

usage: python benchmarks/decisions.py ISBI_DIR AARIZ_DIR [TRIALS]

Every sample goes through the code that judges a clinic. Real errors are the bundled model's on ISBI
test1, drawn with replacement, so that their true mean is known.
"""

import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import sound_and_faulty
from public import FIRST_STAGE, Films, Points, assessed, cohort_of, public_films

from acceptance import Criteria
from acceptance.analyses.definitions import standard_analyses
from acceptance.analyses.measurements import SKELETAL_ANGLES, measure
from acceptance.scoring.figures import summarise
from acceptance.scoring.intervals import TAIL
from acceptance.scoring.scores import scores_of
from acceptance.scoring.summary import Summary
from acceptance.verdict.checks import run_checks
from acceptance.verdict.decision import judge
from acceptance.verdict.evidence import Evidence
from acceptance.verdict.second_opinion.disputes import Screening, SecondOpinion
from acceptance.verdict.second_opinion.screener import disputes_among
from models.common.messages import film_name
from models.landmarks import INDEX, KEY_LANDMARKS, LANDMARKS

DEFAULT, LOOKS = Criteria(), (20, 35, 60)
MEASURES = standard_analyses()[0].measures[:3]


def figures(found: np.ndarray, *tracings: np.ndarray, looks: int = 1) -> Summary:
    catalog = cohort_of(*tracings)
    scores = scores_of(
        catalog, catalog.films, Points(found).answer(catalog, catalog.films), MEASURES
    )
    return summarise(scores, np.zeros((0, 19), bool), [4.0], None, 0, 6.0, TAIL / looks)


def decided(films: Films, n: int, seed: int) -> Counter:
    rows = np.random.default_rng(seed).permutation(len(films.found))[:n]
    result = assessed(
        cohort_of(films.senior[rows], films.junior[rows]), Points(films.found[rows]), DEFAULT
    )
    statuses = [
        i.status for i in result.devices[0].scope if i.name in (*LANDMARKS, *SKELETAL_ANGLES)
    ]
    not_blind = any(finding.code == "circular_truth" for finding in result.findings)
    return Counter(
        {
            "decided of 22": 22 - statuses.count("undecided"),
            "% pass": 100 * (result.verdict == "pass"),
            "% not blind": 100 * not_blind,
        }
    )


def not_blind(films: Films, n: int, seed: int) -> Counter:
    rows = np.random.default_rng(seed).permutation(len(films.found))[:n]
    result = assessed(cohort_of(films.mean[rows]), Points(films.found[rows]), DEFAULT)
    return Counter({"% not blind": 100 * any(f.code == "circular_truth" for f in result.findings)})


def at_its_own_limits(traced: np.ndarray, found: np.ndarray) -> Criteria:
    """Criteria under which this product is exactly at every limit that an interval decides."""
    errors, ours, theirs = np.linalg.norm(found - traced, axis=-1), measure(traced), measure(found)
    return Criteria(
        mre_mm=float(errors.mean()),
        landmarks_mm=dict(zip(LANDMARKS, errors.mean(0).tolist(), strict=True)),
        measurements={
            name: float(abs(ours[name] - theirs[name]).mean()) for name in SKELETAL_ANGLES
        },
    )


def falsely_met(
    traced: np.ndarray, found: np.ndarray, criteria: Criteria, looks: tuple[int, ...], seed: int
) -> Counter:
    rows, met = np.random.default_rng(seed).integers(len(found), size=looks[-1]), set()
    for n in looks:
        summary = figures(found[rows[:n]], traced[rows[:n]], looks=len(looks))
        met |= {c.name for c in run_checks(summary, criteria) if c.status == "met" and not c.screen}
    return Counter(dict.fromkeys(met, 100))


def falsely_by_tracers(heads: np.ndarray, looks: tuple[int, ...], seed: int) -> Counter:
    """The product is a third tracer, exactly as far from each as they are from each other."""
    rng, met = np.random.default_rng(seed), set()
    head = heads[rng.integers(len(heads), size=looks[-1])]
    spread = 1.25 * rng.lognormal(-0.045, 0.3, (3, looks[-1], 1, 1))
    found, *tracings = head + spread * rng.normal(size=(3, *head.shape))
    criteria = Criteria(landmarks_mm=dict.fromkeys(LANDMARKS, 2.0))
    for n in looks:
        summary = figures(found[:n], *(tracing[:n] for tracing in tracings), looks=len(looks))
        met |= {c.name for c in run_checks(summary, criteria) if c.basis == "tracers"}
    return Counter(dict.fromkeys(met, 100))


def heavy_tailed(films: Films, share: float, mm: float, one_point: bool, seed: int) -> Counter:
    """A product 0.9 mm off that fails on a share of films; 20 are traced, and 130 screened."""
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(films.found))
    traced, second, sure = (
        films.mean[order, :19],
        films.found[order, :19],
        ~films.unsure[order, :19],
    )
    found = traced + rng.normal(0, 0.72, traced.shape)
    angles = rng.uniform(0, 2 * np.pi, len(found))
    slips = (
        mm * np.stack([np.cos(angles), np.sin(angles)], 1) * (rng.random((len(found), 1)) < share)
    )
    found[:, [INDEX["UIT"]] if one_point else slice(None)] += slips[:, None]
    summary = figures(found[:20], traced[:20])
    pairs = {film_name(str(n)): (found[n], second[n], sure[n]) for n in range(20, len(found))}
    systematic = np.median((found - second)[:20], 0)
    disputes, errors = disputes_among(pairs, systematic, LANDMARKS, MEASURES)
    screening = Screening(SecondOpinion(n_images=len(pairs), disputed=disputes), errors)
    return Counter(
        {
            name: 100
            * (
                judge(
                    Evidence(summary, with_disputes=added, opinion=screening.opinion), [], DEFAULT
                ).verdict
                == "pass"
            )
            for name, added in (("% pass without", None), ("with", screening.added_to(summary)))
        }
    )


def mean_of(
    pool: ProcessPoolExecutor, trial: Callable[[int], Counter], number: int, digits: int = 1
) -> dict[str, float]:
    total = Counter()
    for counts in pool.map(trial, range(number), chunksize=10):
        total.update(counts)
    return {name: round(value / number, digits) for name, value in total.items()}


def main(isbi: str, aariz: str, trials: str = "300") -> None:
    films, mean = public_films(isbi, "test1"), partial(mean_of, ProcessPoolExecutor())
    sound_and_faulty.run(films, public_films(aariz, "test"), mean)

    def rates(title: str, met: dict[str, float]) -> None:
        needed = {name: met.get(name, 0) for name in ("MRE", *KEY_LANDMARKS, *SKELETAL_ANGLES)}
        marks = {name: met.get(name, 0) for name in LANDMARKS}
        worst = max(marks, key=marks.__getitem__)
        print(
            title,
            needed,
            f"landmarks: mean {np.mean(list(marks.values())):.1f}, worst {worst} {marks[worst]}",
            flush=True,
        )

    for n in (20, 30):
        print(f"{n} ISBI patients, two tracers:", mean(partial(decided, films, n), 100), flush=True)
    print("20 Aariz patients:", mean(partial(not_blind, public_films(aariz, "test"), 20), 100))
    rng, heads = np.random.default_rng(0), films.mean[:, :19]
    simulated = np.tile(heads, (100, 1, 1))
    noise = rng.normal(0, 1.6, simulated.shape) * rng.lognormal(-0.18, 0.6, (len(simulated), 1, 1))
    for looks in ((20,), LOOKS):
        for kind, traced, found in (
            ("simulated", simulated, simulated + noise),
            ("real", heads, films.found[:, :19]),
        ):
            trial = partial(falsely_met, traced, found, at_its_own_limits(traced, found), looks)
            rates(f"% met at the limit, {kind} errors, looks {looks}:", mean(trial, int(trials)))
        rates(
            f"% met on the basis of the tracers, looks {looks}:",
            mean(partial(falsely_by_tracers, heads, looks), int(trials)),
        )
    first_stage = public_films(isbi, "test1", FIRST_STAGE)
    for share, mm, one_point in (
        (0, 0, True),
        (0.05, 25, False),
        (0.02, 25, False),
        (0.2, 10, True),
        (0.12, 15, True),
    ):
        which = "one landmark" if one_point else "every landmark"
        print(
            f"{which} {mm} mm off on {share:.0%}:",
            mean(partial(heavy_tailed, first_stage, share, mm, one_point), 200),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
