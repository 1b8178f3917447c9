"""What ceph-predict writes: points, measurements and overlays."""

import math
from pathlib import Path

import numpy as np

from acceptance.criteria import Criteria
from acceptance.measurements import MEASUREMENTS, facing_right_mm, measure
from acceptance.metrics import sella_nasion_mm
from acceptance.report.overlays import draw, encode_jpeg
from acceptance.report.spreadsheets import Row, csv_text
from acceptance.untraced import Placed
from models.files import atomic_path, write_text
from models.landmarks import LANDMARKS

_YES_NO = {True: "yes", False: "no", None: ""}


class PlacedFiles:
    def __init__(self, provider: str, overlays: Path | None) -> None:
        self._provider, self._overlays = provider, overlays
        self._points: list[Row] = []
        self._measurements: list[Row] = []

    @property
    def n_images(self) -> int:
        return len(self._measurements)

    def add(self, placed: Placed) -> list[str]:
        """Record one image, and return what the user should be told of it."""
        prediction, spacing = placed.prediction, placed.spacing
        lateral = None if prediction.doubt is None else prediction.doubt <= 1
        radii = (
            np.full(len(LANDMARKS), np.nan)
            if prediction.radius_px is None
            else prediction.radius_px
        )
        check = None if prediction.check_by_eye is None else prediction.check_by_eye | (not lateral)
        for index, name in enumerate(LANDMARKS):
            radius_mm = radii[index] * (spacing.xy_mm[0] if spacing else math.nan)
            self._points.append(
                [
                    placed.name,
                    name,
                    *prediction.points_px[index].round(4),
                    radii[index].round(4),
                    radius_mm.round(3),
                    _YES_NO[None if check is None else bool(check[index])],
                    _YES_NO[lateral],
                ]
            )
        spacing_xy_mm = np.array(spacing.xy_mm if spacing else (1.0, 1.0))
        values = measure(facing_right_mm(prediction.points_px, spacing_xy_mm, placed.faces_left))
        # Angles and ratios need no scale; a length without one would be pixels passed off as mm.
        kept = [
            (
                values[name].round(3).item()
                if lateral is not False and (spacing or m.unit != "mm")
                else None
            )
            for name, m in MEASUREMENTS.items()
        ]
        self._measurements.append(
            [
                placed.name,
                *kept,
                _YES_NO[lateral],
                _YES_NO[placed.faces_left],
                spacing and spacing.source,
                self._provider,
            ]
        )
        if self._overlays and placed.picture:
            canvas = draw(
                placed.picture.grey,
                placed.picture.to_network.apply(prediction.points_px),
                doubtful=check,
            )
            with atomic_path(self._overlays / f"{placed.name}.jpg") as staged:
                staged.write_bytes(encode_jpeg(canvas))
        if lateral is False:
            return [
                f"{placed.name} does not look like a lateral cephalogram; do not use its points."
            ]
        remarks = []
        if check is not None and check.any():
            remarks.append(f"{placed.name}: check {', '.join(np.array(LANDMARKS)[check])} by eye.")
        length, (low, high) = (
            float(sella_nasion_mm(prediction.points_px, spacing_xy_mm)),
            Criteria().image_sella_nasion_mm,
        )
        if not spacing:
            remarks.append(
                f"{placed.name} has no pixel size, so nothing is given in mm. Give --spacing MM."
            )
        elif length < low or length > high:
            remarks.append(
                f"{placed.name}: Sella-Nasion measures {length:.0f} mm, so its pixel size and MW"
                " are suspect."
            )
        return remarks

    def write(self, points: Path, measurements: Path) -> None:
        headings = ["image", *MEASUREMENTS, "lateral", "faces_left", "spacing_source", "provider"]
        write_text(measurements, csv_text([headings, *self._measurements]))
        write_text(
            points,
            csv_text(
                [
                    ["image", "landmark", "x", "y", "radius_px", "radius_mm", "check", "lateral"],
                    *self._points,
                ]
            ),
        )
