"""The user's answers to questions, as they are typed: `VALUE`, or `VALUE=DEVICE` for one device."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from acceptance.questions import Topic
from models.common.errors import ArgumentError, InputError
from models.common.messages import Message, Setting, public
from models.common.text import some

ANSWERS_FOR_A_DEVICE = ("confirm", "ruler_pitch", "pixel_aspect")
"""The settings whose values have that form."""
NO_RULER = "none"
"""In place of a pitch, it says that the ticks which were found are not to be used."""
ROUGHLY = "about:"
"""Before a pixel's aspect, it says that the figure is only an estimate."""
_PITCHES_MM = (0.1, 50.0)
_ASPECTS = (0.25, 4.0)


class Answer(NamedTuple):
    """One answer. With no device, it holds for all."""

    value: str
    device: str | None

    @classmethod
    def from_text(cls, text: str) -> "Answer":
        """Split `VALUE=DEVICE` at its first equals sign."""
        value, _, device = text.partition("=")
        return cls(value.strip(), device.strip() or None)

    def is_for(self, device: str | None) -> bool:
        """Whether it holds for that device."""
        return self.device is None or self.device.casefold() == (device or "").casefold()


def values_for(texts: Iterable[str], device: str | None) -> list[str]:
    """The values that hold for a device: first those for all, and then its own, each in order."""
    answers = [answer for answer in map(Answer.from_text, texts) if answer.is_for(device)]
    answers.sort(key=lambda answer: answer.device is not None)
    return [answer.value for answer in answers]


def number_for(texts: Iterable[str], device: str | None) -> float | None:
    """The number that holds for a device: its own before one for all, and the latest of several."""
    values = values_for(texts, device)
    if not values or values[-1] == NO_RULER:
        return None
    return _number(values[-1].removeprefix(ROUGHLY))


def is_rough_for(texts: Iterable[str], device: str | None) -> bool:
    """Whether the number that holds for a device is only an estimate."""
    values = values_for(texts, device)
    return bool(values) and values[-1].startswith(ROUGHLY)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return math.nan


def check_answers(
    confirm: Sequence[str], ruler_pitch: Sequence[str], pixel_aspect: Sequence[str]
) -> None:
    """Raise an `ArgumentError` for an answer that no question could have."""
    codes = [topic.value for topic in Topic]
    remedy = Message("Give a question's code: {codes}.", codes=public(", ".join(codes)))
    _check_each("confirm", confirm, codes.__contains__, remedy)
    remedy = Message("Give the millimetres from one tick to the next, such as 2, or none.")
    _check_each("ruler_pitch", ruler_pitch, _is_a_pitch, remedy)
    remedy = Message("Give a pixel's height over its width, such as 1 for square pixels.")
    _check_each("pixel_aspect", pixel_aspect, _is_an_aspect, remedy)


def _is_a_pitch(text: str) -> bool:
    least, most = _PITCHES_MM
    return text == NO_RULER or least <= _number(text) <= most


def _is_an_aspect(text: str) -> bool:
    least, most = _ASPECTS
    return least <= _number(text.removeprefix(ROUGHLY)) <= most


def _check_each(
    setting: str, texts: Sequence[str], is_valid: Callable[[str], bool], remedy: Message
) -> None:
    for answer in map(Answer.from_text, texts):
        if not is_valid(answer.value):
            raise ArgumentError(Setting(setting), f"cannot be '{answer.value}'", remedy)


def check_devices(setting: str, texts: Iterable[str], devices: Collection[str]) -> None:
    """Raise an `InputError` for an answer that names none of these devices."""
    for answer in map(Answer.from_text, texts):
        if answer.device and not any(answer.is_for(device) for device in devices):
            remedy = f"Name one of these units, or none: {some(sorted(devices), 10)}."
            raise InputError(Setting(setting), f"names no unit '{answer.device}'", remedy)
