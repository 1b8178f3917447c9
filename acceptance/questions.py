"""Questions: what the tool asks where two readings of an input are plausible.

Whatever reads an input goes on with its likeliest reading, and raises a `Question` beside it. The
pipeline then judges the product again under each choice, and keeps only the conclusions that hold
under all. It drops a question whose answer would change nothing. docs/questions.md explains each.
"""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto

from pydantic import BaseModel

from acceptance.messages import Sentence
from models.common.messages import Message, Setting
from models.common.values import Text


class Topic(StrEnum):
    """What a question is about. Its value is the `code` in result.json, and is never renamed."""

    # The scale
    RULER_PITCH = auto()
    RULER_REPEATS_TAG = auto()
    PIXEL_SHAPE = auto()
    EXPORT_SCALE = auto()

    # How a table is read
    VALUE_COLUMN = auto()
    MEASUREMENT_MEANING = auto()

    # Which film a value belongs to
    OTHER_VISIT = auto()
    ID_OR_FILM = auto()
    FILM_NAMES = auto()
    """Never asked. Confirming it answers no to ID_OR_FILM."""

    # How a model is fed and read
    MODEL_CARD = auto()
    CORRECTED_CARD = auto()
    """Never asked. Confirming it answers no to MODEL_CARD, and uses the card that fits."""

    # Whether the model has seen the patients
    NEW_PATIENTS = auto()

    # Who made the tracings
    TRACED_BY_A_MODEL = auto()

    # The values themselves
    IMPOSSIBLE_VALUES = auto()
    UNRELATED_VALUES = auto()
    IMPOSSIBLE_REFERENCE = auto()
    TRACERS_UNRELATED = auto()

    def ask(
        self,
        text: Message,
        choices: Sequence["Choice"],
        device: str | None = None,
        *,
        items: Sequence[str] = (),
        evidence: Sequence[Sequence[str]] = (),
    ) -> "Question":
        """Make a question on this topic. The arguments are the fields of a `Question`."""
        return Question(
            code=self.value,
            device=device,
            text=text,
            choices=list(choices),
            items=list(items),
            evidence=[list(row) for row in evidence],
        )

    def confirmation(self, label: Message, device: str | None = None) -> "Choice":
        """The choice that answers yes, after which `Options.confirms` is true of this topic."""
        return choose(label, "confirm", self.value, device)


class Choice(BaseModel):
    """One answer to a question: a value for one setting, or else a file to correct."""

    label: Sentence
    """The answer, as a whole sentence."""
    flags: list[Text] = []
    """The command-line words that give it. There are none if a file must be corrected."""
    setting: str | None = None
    """The field of the `RunSpec`, or of the product's own spec, that it changes."""
    value: Text | None = None
    """As it is typed after the setting's flag."""


def choose(label: Message, setting: str, value: str, device: str | None = None) -> Choice:
    """Make a choice that gives a setting a value, for one device or for all.

    >>> choose(Message("They are 2 mm apart."), "ruler_pitch", "2", "Acme").flags
    ['--ruler-pitch', '2=Acme']
    """
    if device is not None:
        value = f"{value}={device}"
    return Choice(label=label, flags=[str(Setting(setting)), value], setting=setting, value=value)


def correct_a_file(label: Message) -> Choice:
    """Make a choice that no setting can give. What it would lead to cannot be worked out."""
    return Choice(label=label)


class Question(BaseModel):
    """Something that only the user can settle."""

    code: str
    device: Text | None = None
    """None if it bears on every device."""
    text: Sentence
    """What was seen, why it matters, and then the question itself."""
    choices: list[Choice]
    items: list[Text] = []
    """The landmarks and measurements that a corrected file could change. Empty stands for all."""
    evidence: list[list[Text]] = []
    """A table of what was read, with its headings first. It stays in the clinic."""

    def bears_on(self, device: str) -> bool:
        """Whether its answer could change that device's figures."""
        return self.device is None or self.device == device

    @property
    def may_need_a_corrected_file(self) -> bool:
        """Whether one of its answers is a change to a file."""
        return any(choice.setting is None for choice in self.choices)


def each_once(questions: Iterable[Question]) -> list[Question]:
    """Leave out each question that the answer to an earlier one would settle too.

    The product's table and each tracer's may all have one name with two meanings.
    """
    asked = set()
    kept = []
    for question in questions:
        answers = frozenset(tuple(choice.flags) for choice in question.choices if choice.setting)
        if len(answers) < 2 or answers not in asked:
            kept.append(question)
        asked.add(answers)
    return kept
