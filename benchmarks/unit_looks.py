"""How the public units' films differ, from which ceph-stress takes its ordinary ranges.

usage: python benchmarks/unit_looks.py ISBI_DIR AARIZ_DIR
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage

from acceptance.images.reader import read_pixels
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM
from models.confidence import span_of
from models.landmarks import INDEX
from train.data.aariz import read_aariz
from train.data.cases import Case
from train.data.isbi import read_isbi

FILMS_PER_UNIT, HEAD_PX = 15, 440


def look_of(case: Case) -> dict[str, float]:
    grey, points = read_pixels(case.image).grey, case.points_px("mean")
    (low, high), span = (points.min(0), points.max(0)), span_of(points)
    size = np.array(grey.shape[::-1])
    across, down = (low + high) / 2 / size
    # At the size that a head has in ceph-stress's copies.
    head = Image.fromarray(grey).resize(
        np.rint((high - low) * HEAD_PX / span).astype(int).tolist(), box=(*low, *high)
    )
    head = np.asarray(head, float)
    frankfort = points[INDEX["Or"]] - points[INDEX["Po"]]
    return {
        "Height, in heads": size[1] / span,
        "Width over height": size[0] / size[1],
        "Head across, %": 100 * across,
        "Head down, %": 100 * down,
        "Tilt, °": np.degrees(np.arctan2(frankfort[1], frankfort[0])),
        "Pixel, mm": USUAL_SELLA_NASION_MM / np.linalg.norm(points[0] - points[1]),
        "Median grey": np.median(head),
        "Detail, greys": (head - ndimage.gaussian_filter(head, 3)).std(),
        "Noise, greys": 1.48 * np.median(abs(head - ndimage.uniform_filter(head, 3))),
    }


def main(isbi: str, aariz: str) -> None:
    cases = [
        *read_isbi(Path(isbi)).with_images("train"),
        *read_aariz(Path(aariz)).with_images("train"),
    ]
    for number, unit in enumerate(sorted({case.device for case in cases})):
        own = [case for case in cases if case.device == unit]
        looks = [look_of(case) for case in own[:: max(1, len(own) // FILMS_PER_UNIT)]]
        if not number:
            print("| Unit |", " | ".join(looks[0]), "|")
        medians = (np.median([look[name] for look in looks]) for name in looks[0])
        print(f"| {unit} |", " | ".join(f"{value:.3g}" for value in medians), "|")


if __name__ == "__main__":
    main(*sys.argv[1:])
