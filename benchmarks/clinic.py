"""Large clinics for the benchmarks, made of the public radiographs."""

from itertools import cycle, islice
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from acceptance.catalog.average import Radiograph
from acceptance.demo.clinic import as_dicom
from acceptance.report.spreadsheets import csv_text
from models.landmarks import LANDMARKS
from train.data.aariz import read_aariz
from train.data.isbi import read_isbi

Points = dict[str, np.ndarray]
"""By the name of each film, its 19 landmarks in pixels."""


def write_clinic(isbi: Path, folder: Path, n_images: int, *, compress: bool) -> None:
    """12-bit windowed DICOMs on five units; with `compress`, every second one is JPEG-LS."""
    rows: list[list[object]] = [["image", "landmark", "x", "y"]]
    (folder / "images").mkdir(parents=True)
    cases = islice(cycle(read_isbi(isbi).with_images("test1")), n_images)
    for number, case in enumerate(cases):
        grey = np.array(Image.open(case.image).convert("L"))
        _make_unique(grey, number)
        dataset = as_dicom(Radiograph(grey, case.points_px("mean"), 0.1), f"U{number % 5}", number)
        pixels = grey.astype(np.uint16) * 16
        dataset.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
        dataset.WindowCenter, dataset.WindowWidth = 2040, 4080
        if compress and number % 2:
            dataset.PixelData = encapsulate([imagecodecs.jpegls_encode(pixels)])
            dataset["PixelData"].VR, dataset["PixelData"].is_undefined_length = "OB", True
            dataset.file_meta.TransferSyntaxUID = uid.JPEGLSLossless
        dataset.save_as(folder / f"images/{number}.dcm", enforce_file_format=True)
        points = zip(LANDMARKS, case.points_px("mean"), strict=True)
        rows += [[f"{number}.dcm", name, *point] for name, point in points]
    (folder / "gt.csv").write_text(csv_text(rows), encoding="utf-8")


def write_aariz_films(aariz: Path, folder: Path, numbers: range, shrink: int = 1) -> Points:
    """Write the films of Aariz's two ProMax units as DICOMs, and return their traced points.

    Beyond their number they are used again, each time as another patient's, with other pixels.
    """
    cases = [case for case in read_aariz(aariz).with_images() if case.device.startswith("ProMax")]
    folder.mkdir(parents=True)
    shrunk: dict[Path, np.ndarray] = {}
    points = {}
    for number in numbers:
        case = cases[number % len(cases)]
        if case.image not in shrunk:
            shrunk[case.image] = np.array(Image.open(case.image).convert("L").reduce(shrink))
        grey = shrunk[case.image]
        _make_unique(grey, number)
        points_px = (case.points_px("mean") + 0.5) / shrink - 0.5
        film = Radiograph(grey, points_px, shrink * case.spacing_xy_mm[0])
        name = f"IM{number:05}.dcm"
        as_dicom(film, case.device, number).save_as(folder / name, enforce_file_format=True)
        points[name] = points_px
    return points


def write_points(path: Path, points: Points, noise_px: float, seed: int = 0) -> None:
    """Write a table of points, each with normal noise."""
    rng = np.random.default_rng(seed)
    rows: list[list[object]] = [["image", "landmark", "x", "y"]]
    for image, points_px in points.items():
        moved_px = points_px + rng.normal(0, noise_px, points_px.shape)
        rows += [[image, name, *point] for name, point in zip(LANDMARKS, moved_px, strict=True)]
    path.write_text(csv_text(rows), encoding="utf-8")


def _make_unique(grey: np.ndarray, number: int) -> None:
    """Write the number's bits into a corner, so that the film is no other's duplicate."""
    bits = np.binary_repr(number + 1, width=16)
    grey[0, : len(bits)] = [255 * int(bit) for bit in bits]
