"""A model's accuracy on the public test films, and what an adaptation from ten of them gains.

usage: python benchmarks/accuracy.py ISBI_DIR AARIZ_DIR [MODEL.onnx|reference [AARIZ_SPLIT]]
"""

import sys

import numpy as np
from public import Films, public_films

from acceptance.adaptation.learning import systematic_offsets
from acceptance.adaptation.offsets import head_frames
from acceptance.cohort.shape import as_complex

DRAWS, LEARNED_FROM = 200, 10


def adapted_mm(films: Films, traced: np.ndarray) -> float:
    """The MRE on the other films, over random draws of those to learn from."""
    rng, frames = np.random.default_rng(0), head_frames(films.found)[:, None]
    wanted, errors = as_complex(traced - films.found)[:, :19], []
    for _ in range(DRAWS):
        taught, rest = np.split(rng.permutation(len(traced)), [LEARNED_FROM])
        offsets, _ = systematic_offsets(wanted[taught] / frames[taught], taught)
        errors.append(abs(wanted[rest] - offsets * frames[rest]).mean())
    return np.mean(errors)


def main(isbi: str, aariz: str, model: str = "reference", split: str = "test") -> None:
    test1, other = public_films(isbi, "test1", model), public_films(aariz, split, model)
    print(
        "| Scored on | MRE | Within 2 mm | Inside the radius | MRE of all 29 | Adapted from ten |"
    )
    for name, films, traced in (
        ("ISBI test1, mean of tracers", test1, test1.mean),
        ("ISBI test1, senior", test1, test1.senior),
        ("ISBI test1, junior", test1, test1.junior),
        (f"Aariz {split}, mean of tracers", other, other.mean),
    ):
        errors = np.linalg.norm(films.found - traced, axis=-1)
        core = errors[:, :19]
        print(
            f"| {name} | {core.mean():.3f} | {100 * (core <= 2).mean():.1f} % |"
            f" {100 * (core <= films.radius[:, :19]).mean():.0f} % | {errors.mean():.3f} |"
            f" {adapted_mm(films, traced):.3f} |"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
