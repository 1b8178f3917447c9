"""Asking about tracings that seem to be a model's output, such as that of ceph-predict."""

from collections.abc import Sequence

from acceptance.catalog.film import Film, table_of_films
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.models_tracings import traced_by_the_bundled_model
from acceptance.questions import Question, Topic, correct_a_file
from acceptance.spec import RunSpec
from models.common.messages import Message, counted

_WHY_IT_MATTERS = Message(
    "A product can only be judged against what a person traced without seeing a model's points."
)
_BY_A_MODEL = correct_a_file(
    Message("A model placed them, or a person started from them. I will give blind tracings.")
)


def questions_on_who_traced(
    spec: RunSpec, device: str, films: Sequence[Film], finder: HeadFinder | None
) -> list[Question]:
    """Ask if one device's tracings are the bundled model's points, or have a model's columns.

    Args:
        spec: Holds the user's answers.
        device: The device's name.
        films: Its scored films.
        finder: The bundled model. Only the films that it has already looked at are compared.
    """
    topic = Topic.TRACED_BY_A_MODEL
    compared = [film for film in films if finder and finder.has_seen(film)]
    same = traced_by_the_bundled_model(compared, finder) if finder else []
    if same:  # No person comes that near, so this cannot be confirmed away.
        text = Message(
            "On {n} of the {films} compared, the tracing has the very points that the bundled model"
            " places. {why} Where did these tracings come from?",
            n=len(same),
            films=counted(len(compared), "film"),
            why=_WHY_IT_MATTERS,
        )
        return [topic.ask(text, [_BY_A_MODEL], device, evidence=table_of_films(same))]
    with_radii = [film for film in films if film.traced.has_radii]
    if not with_radii or spec.confirms(topic, device):
        return []
    text = Message(
        "The tracings of {films} give each point a radius of uncertainty, as a model's output does."
        " {why} Who placed these points?",
        films=counted(len(with_radii), "film"),
        why=_WHY_IT_MATTERS,
    )
    by_a_person = topic.confirmation(Message("A person placed them all, blind."), device)
    choices = [_BY_A_MODEL, by_a_person]
    return [topic.ask(text, choices, device, evidence=table_of_films(with_radii))]
