"""Field types for stored records, and the checking of what a caller passes."""

import dataclasses
import math
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from models.common.errors import ArgumentError
from models.common.text import printable

Value = TypeVar("Value")


def _no_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("give a number, not True or False")
    return value


Text = Annotated[str, BeforeValidator(printable)]
"""Text from a user's file, made safe to show."""
Number = Annotated[
    float | None, AfterValidator(lambda v: v if v is None or math.isfinite(v) else None)
]
"""None stands for a figure that could not be measured."""
Pair = tuple[float, float]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False), BeforeValidator(_no_flag)]
_adapter = cache(TypeAdapter)


def checked(name: str, value: Value, kind: Any) -> Value:
    """Return `value` as the type `kind`, or raise an ArgumentError that names `name`."""
    try:
        valid: Value = _adapter(kind).validate_python(value)
    except ValidationError as error:
        problems = dict.fromkeys(problem["msg"] for problem in error.errors())
        raise ArgumentError(name, f"cannot be {value!r:.80}", f"{'. '.join(problems)}.") from None
    return valid


def check_fields(record: Any) -> None:
    """Check each field of a frozen dataclass against its annotation."""
    for field in dataclasses.fields(record):
        value = checked(field.name, getattr(record, field.name), field.type)
        object.__setattr__(record, field.name, value)
