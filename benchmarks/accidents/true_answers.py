"""The answers of a user who knows what really happened to the files."""

import math
from collections.abc import Sequence

from acceptance.answers import NO_RULER, ROUGHLY, Answer
from acceptance.questions import Choice, Question, Topic, choose
from benchmarks.accidents.accident import Accident
from benchmarks.accidents.paperwork import Paperwork
from models.common.messages import Message

_OWN_FIGURE = Message("None of these: the user types the true figure.")
_SAME_MEASUREMENT = (
    {"FMA", "Mandibular plane", "FH-MP"},
    {"SN-MP"},
    {"SGn-FH", "Y axis"},
    {"SN-SGn"},
)


def true_answer(
    question: Question, work: Paperwork, accidents: Sequence[Accident]
) -> Choice | Accident | None:
    """Answer a question truthfully.

    Returns:
        The choice that is true, or the accident that a corrected file undoes. None if the question
        offers no true answer.
    """
    if question.may_need_a_corrected_file:
        for accident in accidents:
            if question.code in accident.corrected_after:
                return accident
    for choice in question.choices:
        if _is_true(choice, work):
            return choice
    for choice in question.choices:
        figure = _true_figure(choice.setting, work)
        if figure:
            return choose(_OWN_FIGURE, str(choice.setting), f"{figure:.4f}", question.device)
    return None


def _true_figure(setting: str | None, work: Paperwork) -> float | None:
    if setting == "ruler_pitch":
        return next((film.pitch_mm for film in work.films if film.pitch_mm), None)
    if setting == "pixel_aspect":
        width_mm, height_mm = work.films[0].true_mm_xy
        return float(height_mm / width_mm)
    return None


def _is_true(choice: Choice, work: Paperwork) -> bool:
    value = choice.value or ""
    answer = Answer.from_text(value).value
    figure = _true_figure(choice.setting, work)
    if choice.setting == "confirm":
        return _can_be_confirmed(answer, work)
    if answer == NO_RULER:
        return not _has_a_ruler(work)
    if figure:
        return math.isclose(float(answer.removeprefix(ROUGHLY)), figure, rel_tol=0.005)
    if choice.setting == "value_column":
        return _is_the_value_column(value, work)
    if choice.setting == "meaning":
        name, _, meaning = value.partition("=")
        true_meaning = work.meanings.get(name.capitalize())
        return any({meaning, true_meaning} <= names for names in _SAME_MEASUREMENT)
    return False


def _has_a_ruler(work: Paperwork) -> bool:
    return any(film.pitch_mm for film in work.films)


def _can_be_confirmed(code: str, work: Paperwork) -> bool:
    """Where no accident calls for a corrected file, the files do hold what they seem to."""
    names_patients = work.product.word("image") == "Patient ID"
    if code == Topic.ID_OR_FILM:
        return names_patients
    if code == Topic.FILM_NAMES:
        return not names_patients
    if code == Topic.RULER_REPEATS_TAG:
        return _has_a_ruler(work)
    return True


def _is_the_value_column(column: str, work: Paperwork) -> bool:
    table = work.product
    if not column.isdigit():
        return column == table.word("value")
    n_before = 1 + table.has_merged_groups + (table.layout == "long")
    return int(column) == n_before + table.columns.index("value") + 1
