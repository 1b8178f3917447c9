"""CSV files that a spreadsheet opens as data, never as formulas.

They are written without pandas, whose import would take a fifth of a report's time.
"""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from typing import Final

from acceptance.result import POINT_COLUMNS, Comparison, Result, device_row, point_rows
from acceptance.scoring.agreement import MethodAgreement
from acceptance.tables.sheets import FORMULA_STARTS
from models.common.text import printable

Row = Sequence[object]
_NO_PAIR = (None, None)
_DECIMALS = 6
_NEGATIVE_FIGURE = re.compile(r"-[0-9. ±]*")
"""It starts as a formula may, and is harmless."""
_PREDICTION_COLUMNS = ("image", "landmark", "x", "y", "radius_px")
_MEASUREMENT_COLUMNS = ("image", "device", "patient", "measurement", "unit", "reference", "product")
_DIFFERENCE_COLUMNS = (
    "device", "first", "second", "n_images", "difference_mm", "ci_low_mm", "ci_high_mm", "better",
)  # fmt: skip


def csv_text(rows: Iterable[Row]) -> str:
    """Write the rows, headings first, with floats to six decimals and None or NaN as blank.

    >>> print(csv_text([("name", "mm"), ("=1+1", 1 / 3), ("-2.5", None)]), end="")
    name,mm
    '=1+1,0.333333
    -2.5,
    """
    cells = [list(map(_cell, row)) for row in rows]
    # Where the semicolon is the list separator, Excel would split an unquoted cell at it.
    has_semicolon = any(isinstance(cell, str) and ";" in cell for row in cells for cell in row)
    quoting: Final = csv.QUOTE_NONNUMERIC if has_semicolon else csv.QUOTE_MINIMAL
    file = StringIO()
    csv.writer(file, lineterminator="\n", quoting=quoting).writerows(cells)
    text = file.getvalue()
    # Excel needs a byte order mark to see UTF-8. Other programs are better off without it.
    return text if text.isascii() else "\ufeff" + text


def _cell(value: object) -> object:
    if value is None:
        return ""
    if isinstance(value, float):
        return round(float(value), _DECIMALS) if math.isfinite(value) else ""
    if isinstance(value, str):
        return _never_a_formula(printable(value))
    return value


def _never_a_formula(text: str) -> str:
    if text.lstrip().startswith(FORMULA_STARTS) and not _NEGATIVE_FIGURE.fullmatch(text):
        return f"'{text}"
    return text


def result_tables(result: Result) -> dict[str, list[Row]]:
    """Return the rows of a result's CSV files, headings first, by file name."""
    tables = {
        "devices.csv": _devices(result),
        "errors.csv": [POINT_COLUMNS, *point_rows(result)],
        "predictions.csv": _predictions(result),
        "measurements.csv": _measurements(result),
        "agreement.csv": _agreement(result.agreement),
    }
    if result.between_tracers:
        tables["agreement-between-tracers.csv"] = _agreement(result.between_tracers)
    if result.within_tracers:
        tables["agreement-within-tracers.csv"] = _agreement(result.within_tracers)
    return tables


def _devices(result: Result) -> list[Row]:
    devices = [device_row(device) for device in result.devices]
    headings = list(devices[0])
    return [headings, *(list(device.values()) for device in devices)]


def _predictions(result: Result) -> list[Row]:
    """The last column is left out where the product gives no radius."""
    rows: list[Row] = [_PREDICTION_COLUMNS]
    has_radii = False
    for film in result.images:
        for name, point in film.points().items():
            x, y = point.predicted_px or _NO_PAIR
            rows.append((film.image, name, x, y, point.radius_px))
            has_radii |= point.radius_px is not None
    if has_radii:
        return rows
    return [row[:-1] for row in rows]


def _measurements(result: Result) -> list[Row]:
    units = {summary.name: summary.unit for summary in result.overall.measurements}
    n_tracers = 0
    for film in result.images:
        for by_tracer in film.tracers_measurements.values():
            n_tracers = max(n_tracers, len(by_tracer))
    tracer_columns = [f"tracer_{number}" for number in range(1, n_tracers + 1)]

    rows: list[Row] = [(*_MEASUREMENT_COLUMNS, *tracer_columns, "repeat")]
    for film in result.images:
        for name, (reference, product) in film.measurements.items():
            if reference is None and product is None:
                continue
            by_tracer = film.tracers_measurements.get(name, [None] * n_tracers)
            _, repeat = film.repeated_measurements.get(name, _NO_PAIR)
            what = (film.image, film.device, film.patient, name, units[name])
            rows.append((*what, reference, product, *by_tracer, repeat))
    return rows


def _agreement(agreements: Sequence[MethodAgreement]) -> list[Row]:
    """There is a column for each field, and two for an interval."""
    headings = []
    for name in MethodAgreement.model_fields:
        if name.endswith("_ci"):
            headings += [f"{name}_low", f"{name}_high"]
        else:
            headings.append(name)
    return [headings, *map(_agreement_row, agreements)]


def _agreement_row(agreement: MethodAgreement) -> Row:
    cells: list[object] = []
    for name, value in agreement:
        if name.endswith("_ci"):
            cells += value or _NO_PAIR
        elif name == "p" and value is not None:
            cells.append(f"{value:.6g}")  # It may be too small for six decimals.
        else:
            cells.append(value)
    return cells


def differences_rows(comparison: Comparison) -> list[Row]:
    """Return the rows of differences.csv, headings first."""
    rows: list[Row] = [_DIFFERENCE_COLUMNS]
    for difference in comparison.differences:
        low_mm, high_mm = difference.ci_mm or _NO_PAIR
        what = (difference.device, difference.first, difference.second, difference.n_images)
        rows.append((*what, difference.difference_mm, low_mm, high_mm, difference.better))
    return rows
