"""How often each kind of interval lets a device meet the 2 mm limit on MRE.

usage: python benchmarks/intervals.py [DEVICES]
"""

import sys

import numpy as np
from scipy import stats

from acceptance.scoring.intervals import mean_intervals

SCENARIOS = (
    (10, 2.0, 0.6),
    (12, 2.0, 0.6),
    (30, 2.0, 0.6),
    (12, 2.0, 0.3),
    (12, 2.0, 0.9),
    (30, 1.2, 0.6),
)


def upper_ends(errors: np.ndarray, rng: np.random.Generator) -> list[float]:
    means, n = errors.mean(1), len(errors)
    (ours,) = mean_intervals([errors], np.arange(n))
    assert ours
    return [
        float(np.quantile(rng.choice(means, (2000, n)).mean(1), 0.975)),
        means.mean() + stats.t.ppf(0.975, n - 1) * stats.sem(means),
        ours[1],
    ]


def main(devices: int = 2000) -> None:
    rng = np.random.default_rng(0)
    print("images  true MRE  sigma  percentile  Student's t  ceph-accept   (% that meet 2.0 mm)")
    for images, true_mm, sigma in SCENARIOS:
        effects = rng.lognormal(-(sigma**2) / 2, sigma, (devices, images, 1))
        errors = true_mm * effects * rng.rayleigh(np.sqrt(2 / np.pi), (devices, images, 19))
        met = 100 * (np.array([upper_ends(device, rng) for device in errors]) <= 2).mean(0)
        print(f"{images:6} {true_mm:9} {sigma:6} {met[0]:11.1f} {met[1]:12.1f} {met[2]:12.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
