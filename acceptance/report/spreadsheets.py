"""CSV files that a spreadsheet opens as data, never as formulas."""

import csv
import math
import re
from collections.abc import Iterable, Sequence

from pandas import DataFrame, Series

from acceptance.result import Comparison, Result
from acceptance.tracings.sheets import FORMULA_STARTS
from models.common.text import printable

Row = Sequence[object]


def csv_text(rows: Iterable[Row]) -> str:
    """From a row of headings, and then the rest."""
    headings, *body = rows
    return frame_text(DataFrame(body, columns=list(headings), dtype=object))


def frame_text(table: DataFrame) -> str:
    table = table.rename(columns=_cell).round(6)
    for name in table.select_dtypes(exclude="number"):
        table[name] = Series(map(_cell, table[name]), table.index, object)
    text = table.to_csv(index=False, lineterminator="\n")
    if ";" in text:  # where that is the list separator, Excel would split an unquoted cell at it
        text = table.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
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


def result_tables(result: Result) -> dict[str, DataFrame]:
    """By file name."""
    points = result.to_frame()
    predictions = points.rename(columns={"predicted_x_px": "x", "predicted_y_px": "y"})
    radius = ["radius_px"] if points["radius_px"].notna().any() else []
    return {
        "devices.csv": result.to_frame("devices"),
        "errors.csv": points,
        "predictions.csv": predictions[["image", "landmark", "x", "y", *radius]],
    }


def differences_table(comparison: Comparison) -> DataFrame:
    return DataFrame(
        [
            (
                d.device,
                d.first,
                d.second,
                d.n_images,
                d.difference_mm,
                *(d.ci_mm or (None, None)),
                d.better,
            )
            for d in comparison.differences
        ],
        columns=[
            "device",
            "first",
            "second",
            "n_images",
            "difference_mm",
            "ci_low_mm",
            "ci_high_mm",
            "better",
        ],
    )
