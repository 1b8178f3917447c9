"""The bundled model's two stages on films that are drawn on, negative, small or noisy.

usage: python benchmarks/robustness.py AARIZ_DIR [SPLIT]

A product's drawing is made through points that lie `DRAWN_OFF_MM` from the traced ones. The pull is
how much of that way the model's points then move, on average: 0 % is right, and 100 % follows it.
"""

import io
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageOps
from public import true_mm_per_px

from acceptance.images.pool import WORKERS, DecoderPool
from acceptance.images.worker import Request
from models.landmarks import ALL_LANDMARKS, LANDMARKS
from models.model import load_model
from train.data.aariz import read_aariz

DRAWN_OFF_MM = 2
PLANES = ("S-N", "N-A", "N-B", "Po-Or", "Go-Me", "PNS-ANS", "UIA-UIT", "LIA-LIT", "Pn-Pog'")
PLANE_OVERHANG = 0.15
DOT_RADIUS_MM = 0.6
SMALL_PX = 400
NOISE_SD = 12
JPEG_QUALITY = 20
THE_19 = slice(len(LANDMARKS))
THE_TEN = slice(len(LANDMARKS), None)


def with_planes(picture: Image.Image, drawn_px: np.ndarray) -> Image.Image:
    """A copy with the usual planes drawn in white through these points."""
    picture = picture.copy()
    pen = ImageDraw.Draw(picture)
    for plane in PLANES:
        start, end = (drawn_px[ALL_LANDMARKS.index(name)] for name in plane.split("-"))
        overhang = PLANE_OVERHANG * (end - start)
        pen.line([*(start - overhang), *(end + overhang)], fill=255, width=2)
    return picture


def with_dots(picture: Image.Image, drawn_px: np.ndarray, radius_px: float) -> Image.Image:
    """A copy with a white dot on each of these points."""
    picture = picture.copy()
    pen = ImageDraw.Draw(picture)
    for point in drawn_px:
        pen.ellipse([*(point - radius_px), *(point + radius_px)], fill=255)
    return picture


def noisy(picture: Image.Image, rng: np.random.Generator) -> Image.Image:
    """A copy with white noise."""
    greys = np.asarray(picture) + rng.normal(0, NOISE_SD, picture.size)
    return Image.fromarray(greys.clip(0, 255).astype(np.uint8))


def compressed(picture: Image.Image) -> Image.Image:
    """The picture after it has been saved as a poor JPEG."""
    saved = io.BytesIO()
    picture.save(saved, "JPEG", quality=JPEG_QUALITY)
    return Image.open(saved)


def variants(picture: Image.Image, drawn_px: np.ndarray, mm_per_px: float) -> dict:
    """The picture in each condition, by that condition's name."""
    planes = with_planes(picture, drawn_px)
    small = picture.resize((SMALL_PX, SMALL_PX), Image.Resampling.BOX)
    return {
        "As it is": picture,
        "Planes drawn": planes,
        "Planes and dots drawn": with_dots(planes, drawn_px, DOT_RADIUS_MM / mm_per_px),
        "A negative": ImageOps.invert(picture),
        f"{SMALL_PX} px high": small.resize(picture.size, Image.Resampling.BILINEAR),
        f"Noise of {NOISE_SD} greys": noisy(picture, np.random.default_rng(0)),
        f"JPEG of quality {JPEG_QUALITY}": compressed(picture),
    }


def main(aariz_folder: str, split: str = "test") -> None:
    aariz = read_aariz(Path(aariz_folder))
    cases = aariz.with_images(split)
    mm_per_px = true_mm_per_px(cases, aariz)
    angles = np.random.default_rng(0).uniform(0, 2 * np.pi, (len(cases), len(ALL_LANDMARKS)))
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    model = load_model(callers=WORKERS)

    def errors_of(row: int) -> dict[str, np.ndarray]:
        """For each condition, the points less the traced ones (stage, landmark, 2), in mm."""
        prepared = pool.decode(Request(cases[row].image, (model.card.input,))).prepared[0]
        traced_px = cases[row].points_px("mean", len(ALL_LANDMARKS))
        drawn_px = traced_px + directions[row] * DRAWN_OFF_MM / mm_per_px[row]
        to_network = prepared.to_network
        pictures = variants(
            Image.fromarray(prepared.grey),
            to_network.apply(drawn_px),
            mm_per_px[row] / to_network.scale_xy[0],
        )
        errors_mm = {}
        for name, picture in pictures.items():
            found = model.predict(replace(prepared, grey=np.asarray(picture)), ALL_LANDMARKS)
            by_stage_px = np.array([found.first_stage_px, found.points_px])
            errors_mm[name] = (by_stage_px - traced_px) * mm_per_px[row]
        return errors_mm

    with DecoderPool() as pool:
        by_film = list(pool.map(errors_of, range(len(cases))))

    print("Each cell gives the first stage's figure, and then the whole model's.")
    print("| The film | MRE | MRE of the further ten | Over 4 mm, % | Pull, % |")
    clean_mm = np.array([film["As it is"] for film in by_film])
    for name in by_film[0]:
        errors_mm = np.array([film[name] for film in by_film])  # (film, stage, landmark, 2)
        distances_mm = np.linalg.norm(errors_mm, axis=-1)
        pulls_mm = ((errors_mm - clean_mm) * directions[:, None]).sum(axis=-1)
        figures = [
            distances_mm[..., THE_19],
            distances_mm[..., THE_TEN],
            100 * (distances_mm[..., THE_19] > 4),
            100 * pulls_mm / DRAWN_OFF_MM,
        ]
        cells = ["{:.2f}, {:.2f}".format(*values.mean(axis=(0, 2))) for values in figures]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
