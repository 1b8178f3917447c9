"""What an open question leaves unknown of a film's scale, for the commands that give no verdict."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from acceptance.answers import Answer, values_for
from acceptance.catalog.film import Film
from acceptance.questions import Question, Topic
from acceptance.scale.scales import listed_scale
from acceptance.spec import Options

InQuestion = Literal["size", "shape"]
"""With a pixel's size in doubt, no length is known. With its shape in doubt, no angle is either."""
ABOUT_THE_DEVICE = (Topic.RULER_PITCH, Topic.RULER_REPEATS_TAG, Topic.PIXEL_SHAPE)
"""The topics whose answers are facts about a device's films, whatever the product."""
_DOUBTS: dict[str, InQuestion] = {Topic.PIXEL_SHAPE: "shape", Topic.RULER_PITCH: "size"}
"""A ruler that repeats a tag gives the same size, and as unchecked, whatever the answer."""


def open_for_films(questions: Iterable[Question], films: Iterable[Film]) -> list[Question]:
    """Those of the questions whose answer could change the scale of one of these films."""
    devices = {film.device_name or "" for film in films}
    return [
        question
        for question in questions
        if changes_the_scale(question) and any(map(question.bears_on, devices))
    ]


def could_change_a_figure(question: Question) -> bool:
    """Ticks that repeat a tag give the same pixel size, whatever the answer. Any other could."""
    return question.code != Topic.RULER_REPEATS_TAG


def changes_the_scale(question: Question) -> bool:
    """Whether its answer could change a pixel's size or shape."""
    return question.code in _DOUBTS


def doubt_about(film: Film, questions: Iterable[Question]) -> InQuestion | None:
    """The most that these open questions leave unknown of the film's pixels, if anything."""
    doubts = {_DOUBTS[question.code] for question in open_for_films(questions, [film])}
    if "shape" in doubts:
        return "shape"
    return "size" if doubts else None


def without_doubtful_scales(films: Iterable[Film], questions: Sequence[Question]) -> list[Film]:
    """The films as their copies are to describe them, with no scale that is in doubt."""
    return [_without_scale(film) if doubt_about(film, questions) else film for film in films]


def _without_scale(film: Film) -> Film:
    """Oblong pixels keep their tag, as an uncalibrated one, or a viewer would distort the head."""
    tags = film.header.spacing if film.header else None
    if tags is None or tags.xy_mm[0] == tags.xy_mm[1]:
        return replace(film, scale=None)
    return replace(film, scale=listed_scale(replace(tags, is_corrected=False)))


def is_answered(question: Question, options: Options) -> bool:
    """Whether these options answer a question that an earlier run asked `ABOUT_THE_DEVICE`."""
    device = question.device
    if question.code == Topic.PIXEL_SHAPE:
        return options.pixel_aspect_of(device) is not None
    if question.code == Topic.RULER_PITCH:
        return bool(values_for(options.ruler_pitch, device))
    return options.sets_ruler_aside(device) or options.confirms(Topic.RULER_REPEATS_TAG, device)


def about_the_device(confirmations: Iterable[str]) -> list[str]:
    """Those confirmations that still hold when a product's file is replaced."""
    return [text for text in confirmations if Answer.from_text(text).value in ABOUT_THE_DEVICE]
