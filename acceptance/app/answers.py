"""The answers that the clinic has given to a test's questions, and how they reach a run."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel, Field

from acceptance.answers import ANSWERS_FOR_A_DEVICE
from acceptance.app.digests import digest_of
from acceptance.app.product_reading import meanings_in, reading_of
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.app.text_encoding import encoding_of
from acceptance.questions import Choice, choose
from acceptance.spec import RunSpec, answered
from models.common.messages import Message

_SETTING = "answers"


class StoredAnswer(BaseModel):
    """One answer, with the words in which it was asked and given."""

    question_id: str
    question: str
    label: str
    setting: str
    value: str
    device_id: str | None = None
    device: Annotated[str | None, Field(exclude=True)] = None
    """The device's name as it now is."""
    product: int | None = None
    """The ID of the product whose file it is about. None if it is about a device's films."""
    products_digest: str | None = None
    """For a confirmation about a product's file, the `digest_of_products` when it was given."""

    @property
    def choice(self) -> Choice:
        """The change that it makes to a run."""
        # The only device may later be joined by another, of which nothing was asked.
        device = self.device if self.setting in ANSWERS_FOR_A_DEVICE else None
        return choose(Message(), self.setting, self.value, device)


def digest_of_products(project: Project) -> str:
    """A text that changes when a product is added or removed, is read otherwise, or is typed in.

    A confirmation holds for a whole run, so it must not outlast the files that the user had seen.
    """
    products = project.products.all()
    typed = project.rows("SELECT * FROM typed ORDER BY product, film, measurement")
    readings = [
        (
            reading_of(project, product).model_dump(exclude={"is_adapted"}),
            meanings_in(project, product),
        )
        for product in products
    ]
    facts = [products, [tuple(row) for row in typed], readings, encoding_of(project)]
    return digest_of(facts)


def answers_in_force(project: Project) -> list[StoredAnswer]:
    """The stored answers whose device, product and files are still those of the test."""
    stored = [StoredAnswer(**answer) for answer in project.get(_SETTING, [])]
    if not stored:
        return []
    names = project.state.arrangement.names
    products = {None, *(product.id for product in project.products.all())}
    digests = {None, digest_of_products(project)}
    return [
        answer.model_copy(update={"device": names.get(answer.device_id or "")})
        for answer in stored
        if answer.device_id in (None, *names)
        and answer.product in products
        and answer.products_digest in digests
    ]


def store_answers(project: Project, answers: Sequence[StoredAnswer]) -> None:
    """Make these the test's answers. With none, the test is just as it was before the first."""
    if answers:
        project.set(_SETTING, [answer.model_dump() for answer in answers])
    else:
        project.unset(_SETTING)


def spec_of_films(project: Project) -> RunSpec:
    """A run on the project's films with its options and answers, from which every other starts."""
    plan = project.state.plan_if_any
    options = plan.options if plan else {}
    spec = RunSpec(images=project.images, encoding=encoding_of(project), **options)
    for answer in answers_in_force(project):
        if answer.product is None:
            spec = answered(spec, answer.choice)
    return spec


def with_answers_on_products(
    spec: RunSpec, project: Project, products: Sequence[StoredProduct]
) -> RunSpec:
    """The run with the answers about these products, which are its own in the same order."""
    places = {product.id: place for place, product in enumerate(products)}
    for answer in answers_in_force(project):
        if answer.product in places:
            spec = answered(spec, answer.choice, places[answer.product])
    return spec
