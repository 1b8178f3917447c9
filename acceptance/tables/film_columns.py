"""The optional columns that describe a row's film, in a table of points or of measurements."""

import math
import re
from collections.abc import Mapping

from acceptance.tables.numbers import is_blank, parse_decimal
from acceptance.tables.records import SUBGROUP_PREFIX, Tracing, TracingFile
from models.common.messages import Message

FILM_ROLES = (
    "rater", "session", "patient", "device", "age", "sex", "spacing", "spacing_x", "spacing_y",
)  # fmt: skip
"""The roles, as `columns` finds them, that hold for a whole tracing and not for one value."""

_AGE = re.compile(
    r"(?P<years>\d{1,3}(?:[.,]\d+)?) ?(y|yrs?|years?)?( ?(?<!\d)\d+ ?(m|mo|months?))?\.?",
    re.IGNORECASE,
)


def describe_film(
    into: TracingFile, tracing: Tracing, fields: Mapping[str, str], where: str
) -> None:
    """Note what a row says of its film.

    Args:
        into: The file that is being read.
        tracing: Takes the details.
        fields: The row's cells, by their roles.
        where: Where the row stands.

    Raises:
        ValueError: The pixel size is not a positive number.
        InputError: An earlier row says otherwise.
    """
    subgroup_keys = [SUBGROUP_PREFIX + name for name in into.subgroups]
    for key in ("patient", "device", "sex", *subgroup_keys):
        text = " ".join(fields.get(key, "").split())
        if not is_blank(text):
            tracing.describe(key, text, where)
    tracing.describe("spacing_xy_mm", _spacing_xy_mm(fields), where)
    age_text = fields.get("age", "")
    age = _AGE.fullmatch(age_text)
    if age:
        tracing.describe("age", parse_decimal(age["years"]), where)
    elif not is_blank(age_text):
        into.notes.append("ages that are not a number of years")


def _spacing_xy_mm(fields: Mapping[str, str]) -> tuple[float, float] | None:
    spacing_xy_mm = _spacing_mm(fields, "spacing_x"), _spacing_mm(fields, "spacing_y")
    if all(math.isnan(size) or size == 0 for size in spacing_xy_mm):
        return None
    if not all(0 < size < math.inf for size in spacing_xy_mm):
        raise ValueError(
            Message("the pixel size is not a positive number of millimetres in both x and y")
        )
    return spacing_xy_mm


def _spacing_mm(fields: Mapping[str, str], axis_role: str) -> float:
    role = axis_role if fields.get(axis_role) else "spacing"
    text = fields.get(role, "")
    return parse_decimal(text.removesuffix("mm").strip())
