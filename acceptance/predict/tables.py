"""The two tables that ceph-predict writes: the points, and the measurements."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import MEASUREMENTS
from acceptance.predict.measurements import Placed
from acceptance.report.spreadsheets import Row, csv_text
from models.common.arrays import Floats
from models.common.files import write_text
from models.common.text import unit_in_heading

_POINT_COLUMNS = ("image", "landmark", "x", "y", "radius_px", "radius_mm", "check", "lateral")
_YES_NO = {True: "yes", False: "no", None: ""}
_POINT_DECIMALS = 4
_VALUE_DECIMALS = 3


def write_points(films: Sequence[Placed], path: Path) -> None:
    """Write a CSV row for each film and landmark, with x and y in the film's stored pixels."""
    rows: list[Row] = [_POINT_COLUMNS]
    for placed in films:
        rows += _point_rows(placed)
    write_text(path, csv_text(rows))


def _point_rows(placed: Placed) -> list[Row]:
    found = placed.prediction
    lateral = _YES_NO[placed.lateral]
    rows: list[Row] = []
    for row, name in enumerate(found.landmarks):
        x, y = found.points_px[row].astype(float).round(_POINT_DECIMALS)
        radius_px = _radius(found.radius_px, row)
        radius_mm = _radius(placed.radius_mm, row)
        check = None if placed.check_by_eye is None else bool(placed.check_by_eye[row])
        rows.append([placed.film.label, name, x, y, radius_px, radius_mm, _YES_NO[check], lateral])
    return rows


def _radius(radii: Floats | None, row: int) -> float | None:
    if radii is None:
        return None
    return float(np.round(float(radii[row]), _POINT_DECIMALS))


def write_measurements(
    films: Sequence[Placed], further: Sequence[Measure], provider: str, path: Path
) -> None:
    """Write a CSV row for each film.

    Args:
        films: At least one film.
        further: The measurements to give beside ISBI's eight. Their headings have a unit, as in
            "Wits (mm)".
        provider: The execution provider that ran the model. Empty for tracings.
        path: The file to write.
    """
    records = [_measurement_record(placed, further, provider) for placed in films]
    rows: list[Row] = [list(records[0])]
    rows += [list(record.values()) for record in records]
    write_text(path, csv_text(rows))


def _measurement_record(
    placed: Placed, further: Sequence[Measure], provider: str
) -> dict[str, object]:
    """One film's cells by their headings, in the order of the columns."""
    film = placed.film
    record: dict[str, object] = {"image": film.label}
    for name in MEASUREMENTS:
        record[name] = _value(placed, name)
    record["lateral"] = _YES_NO[placed.lateral]
    record["faces_left"] = _YES_NO[film.faces_left]
    record["spacing_source"] = film.scale.source if film.scale and not placed.doubt else None
    record["provider"] = provider
    for measure in further:
        record[f"{measure.name} ({unit_in_heading(measure.unit)})"] = _value(placed, measure.name)
    record["spacing_mm"] = film.spacing_xy_mm[0] if placed.has_lengths else None
    to_check = [name for name, found in placed.measurements.items() if found.to_check]
    record["check"] = "; ".join(to_check)
    return record


def _value(placed: Placed, name: str) -> float | None:
    found = placed.measurements.get(name)
    if found is None:
        return None
    return float(np.round(found.value, _VALUE_DECIMALS))
