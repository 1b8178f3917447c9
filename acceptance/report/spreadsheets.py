"""CSV files that a spreadsheet opens as data, never as formulas."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence

from acceptance.report.wording import SDR_KEYS
from acceptance.result import Comparison, Result
from acceptance.text import printable
from acceptance.tracings.sheets import FORMULA_STARTS
from models.landmarks import LANDMARKS

Row = Sequence[object]
_NOTHING = None, None


def csv_text(rows: Iterable[Row]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    # Where the list separator is a semicolon, Excel would start a new cell at one left unquoted.
    quoting_writer = csv.writer(buffer, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        cells = [_cell(value) for value in row]
        (quoting_writer if any(";" in str(cell) for cell in cells) else writer).writerow(cells)
    text = buffer.getvalue()
    # Excel needs the mark to see UTF-8; other programs are better off without it.
    return text if text.isascii() else "\ufeff" + text


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 6) if math.isfinite(value) else ""
    if not isinstance(value, str):
        return "" if value is None else value
    text = printable(value)
    is_formula = text.lstrip().startswith(FORMULA_STARTS) and not re.fullmatch(r"-[0-9. ±]*", text)
    return f"'{text}" if is_formula else text


def device_rows(result: Result) -> Iterator[Row]:
    yield [
        "device",
        "verdict",
        "n_images",
        "n_patients",
        "n_unscored",
        "mre_mm",
        "sd_mm",
        "mre_ci_low_mm",
        "mre_ci_high_mm",
        *(f"sdr_{key}_percent" for key in SDR_KEYS),
        "gd_percent",
        "radius_coverage_percent",
        "median_sella_nasion_mm",
        "mre_at_usual_head_size_mm",
        "scale",
        "reasons",
    ]
    for d in result.devices:
        yield [
            d.name,
            d.verdict,
            d.n_images,
            d.n_patients,
            d.n_unscored,
            d.mre_mm,
            d.sd_mm,
            *(d.mre_ci_mm or _NOTHING),
            *(d.sdr_percent[key] for key in SDR_KEYS),
            d.gd_percent,
            d.radius_coverage_percent,
            d.calibration.median_sella_nasion_mm,
            d.calibration.mre_at_usual_head_size_mm,
            d.calibration.scale,
            " ".join(d.reasons),
        ]


def error_rows(result: Result) -> Iterator[Row]:
    yield [
        "image",
        "device",
        "landmark",
        "error_mm",
        "traced_x_px",
        "traced_y_px",
        "predicted_x_px",
        "predicted_y_px",
        "spacing_x_mm",
        "spacing_y_mm",
        "spacing_source",
        "status",
    ]
    for image in result.images:
        for name, error, traced, predicted in zip(
            LANDMARKS, image.error_mm, image.traced_px, image.predicted_px, strict=True
        ):
            yield [
                image.image,
                image.device,
                name,
                error,
                *(traced or _NOTHING),
                *(predicted or _NOTHING),
                *image.spacing_xy_mm,
                image.spacing_source,
                "untraced" if not traced else "scored" if predicted else "omitted",
            ]


def prediction_rows(result: Result) -> Iterator[Row]:
    with_radius = any(image.radius_px for image in result.images)
    yield ["image", "landmark", "x", "y", *["radius_px"] * with_radius]
    for image in result.images:
        for index, (name, point) in enumerate(zip(LANDMARKS, image.predicted_px, strict=True)):
            radius = image.radius_px[index] if image.radius_px else None
            yield [image.image, name, *(point or _NOTHING), *[radius] * with_radius]


def difference_rows(comparison: Comparison) -> Iterator[Row]:
    yield [
        "device",
        "first",
        "second",
        "n_images",
        "difference_mm",
        "ci_low_mm",
        "ci_high_mm",
        "better",
    ]
    for d in comparison.differences:
        yield [
            d.device,
            d.first,
            d.second,
            d.n_images,
            d.difference_mm,
            *(d.ci_mm or _NOTHING),
            d.better,
        ]
