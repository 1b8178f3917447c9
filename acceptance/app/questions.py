"""A test's open questions, from its last result and from the search for its rulers."""

from dataclasses import dataclass
from urllib.parse import urlencode

from acceptance.answers import ANSWERS_FOR_A_DEVICE, Answer, check_answers
from acceptance.app import products
from acceptance.app.answers import (
    StoredAnswer,
    answers_in_force,
    digest_of_products,
    store_answers,
)
from acceptance.app.digests import digest_of
from acceptance.app.results import comparison_of, decision_of, is_outdated
from acceptance.app.scales import questions_on_scales, searches
from acceptance.app.setting_words import in_app_words
from acceptance.app.state.devices import ListedDevice
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.catalog.scale_doubts import ABOUT_THE_DEVICE
from acceptance.questions import Choice, Question, Topic, choose
from models.common.errors import CephError
from models.common.messages import Message

_NO_LONGER_OPEN = "That question is no longer open. Reload the page."
_LAST_ANSWERED = "last_answered"
"""The setting that holds a decision's number, and the digest of its inputs with later answers."""


@dataclass(frozen=True)
class OpenQuestion:
    """One question as a page shows it."""

    question: Question
    product: StoredProduct | None = None
    """None if it is about a device's films."""
    picture: str | None = None
    """The address of the ruler or the film that raised it."""

    @property
    def takes_any_pitch(self) -> bool:
        """Whether a distance between ticks may be typed in, beside the choices that it offers."""
        return self.question.code == Topic.RULER_PITCH

    @property
    def id(self) -> str:
        """Tells it from the test's other questions. A device has one on each topic of its scale."""
        question = self.question
        facts: list[object] = [question.code, question.device]
        if self.product:
            facts += [self.product.id, str(question.text)]
        return digest_of(facts)


def on_scales(project: Project) -> list[OpenQuestion]:
    """The open questions about the scale of each device that is tested."""
    tested = {device.name: device for device in project.state.devices_to_scale if device.is_tested}
    return [
        OpenQuestion(question, picture=_picture_for(project, question, tested[question.device]))
        for question in questions_on_scales(project)
        if question.device in tested
    ]


def _picture_for(project: Project, question: Question, device: ListedDevice) -> str:
    search = searches(project)[device.name]
    if search and search.ruler.picture and question.code != Topic.PIXEL_SHAPE:
        return f"/scale/ruler.jpg?{urlencode({'unit': device.name})}"
    unchecked = [film for film in device.films if search and film.id in search.unchecked]
    film = (unchecked or device.films)[0]
    return f"/films/{film.id}/picture?{film.file.stamp}"


def on_the_decision(project: Project) -> list[OpenQuestion]:
    """The last decision's questions that are still open. It has none once other inputs change."""
    decision = decision_of(project)
    if decision is None or not _differs_only_by_answers(project):
        return []
    asked: dict[str, OpenQuestion] = {}
    for name, result in comparison_of(project, decision).results.items():
        product = project.products.named(name)
        for question in result.questions:
            is_about_films = question.code in ABOUT_THE_DEVICE
            one = OpenQuestion(question, None if is_about_films else product)
            asked.setdefault(one.id, one)
    answered = {answer.question_id for answer in answers_in_force(project)}
    return [one for one in asked.values() if one.id not in answered]


def _differs_only_by_answers(project: Project) -> bool:
    """Whether the last decision's questions are about the files that the test now has."""
    decision = decision_of(project)
    if decision is None:
        return False
    if project.get(_LAST_ANSWERED) == [decision.id, project.digest_of_inputs()]:
        return True
    return not is_outdated(project, decision)


def answer(project: Project, question_id: str, place: int) -> None:
    """Store the answer to an open question. The last decision is then outdated.

    Args:
        project: The test.
        question_id: The `id` of the question.
        place: That of the answer among the question's choices, from 0.

    Raises:
        CephError: The question is no longer open, or has no such choice.
    """
    asked = _open_question(project, question_id)
    choice = dict(enumerate(asked.question.choices)).get(place)
    if choice is None or choice.setting is None:
        raise CephError(_NO_LONGER_OPEN)
    _add_answer(project, asked, choice)


def answer_with_pitch(project: Project, question_id: str, pitch_mm: float) -> None:
    """Answer the question about a ruler with a distance between ticks that it does not offer.

    Raises:
        CephError: The question is no longer open, or no ruler has such a distance.
    """
    asked = _open_question(project, question_id)
    if not asked.takes_any_pitch:
        raise CephError(_NO_LONGER_OPEN)
    value = f"{pitch_mm:g}"
    check_answers(confirm=(), ruler_pitch=[value], pixel_aspect=())
    label = Message("The ticks are {pitch_mm:g} mm apart.", pitch_mm=pitch_mm)
    _add_answer(project, asked, choose(label, "ruler_pitch", value))


def _open_question(project: Project, question_id: str) -> OpenQuestion:
    for asked in (*on_the_decision(project), *on_scales(project)):
        if asked.id == question_id:
            return asked
    raise CephError(_NO_LONGER_OPEN)


def _add_answer(project: Project, asked: OpenQuestion, choice: Choice) -> None:
    given = _to_store(project, asked, choice)
    _change(project, [*answers_in_force(project), given], given, column=given.value)


def withdraw(project: Project, question_id: str) -> None:
    """Take back the answer to a question, which the next decision then asks again.

    Raises:
        CephError: There is no such answer.
    """
    answers = answers_in_force(project)
    withdrawn = next((one for one in answers if one.question_id == question_id), None)
    if withdrawn is None:
        raise CephError("That answer has been withdrawn already. Reload the page.")
    _change(project, [one for one in answers if one is not withdrawn], withdrawn, column=None)


def _to_store(project: Project, asked: OpenQuestion, choice: Choice) -> StoredAnswer:
    assert choice.setting and choice.value is not None
    question = asked.question
    value = choice.value
    if choice.setting in ANSWERS_FOR_A_DEVICE and question.device:
        value = Answer.from_text(value).value
    ids = project.state.arrangement.ids_by_name
    confirms_a_file = asked.product is not None and choice.setting == "confirm"
    return StoredAnswer(
        question_id=asked.id,
        question=in_app_words(question.text),
        label=in_app_words(choice.label),
        setting=choice.setting,
        value=value,
        device_id=ids.get(question.device or ""),
        product=asked.product.id if asked.product else None,
        products_digest=digest_of_products(project) if confirms_a_file else None,
    )


def _change(
    project: Project, answers: list[StoredAnswer], changed: StoredAnswer, column: str | None
) -> None:
    """Store the answers, with what follows from the one that was added or taken back."""
    decision = decision_of(project)
    may_go_on_answering = _differs_only_by_answers(project)
    store_answers(project, answers)
    if changed.product is not None and changed.setting == "value_column":
        products.store_reading(project, project.products.get(changed.product), {"column": column})
    if decision and may_go_on_answering:
        project.set(_LAST_ANSWERED, [decision.id, project.digest_of_inputs()])


def forget_column(project: Project, product: StoredProduct) -> None:
    """Drop the answer that chose the product's column, which has now been chosen in another way."""
    kept = [
        one
        for one in answers_in_force(project)
        if (one.product, one.setting) != (product.id, "value_column")
    ]
    store_answers(project, kept)
