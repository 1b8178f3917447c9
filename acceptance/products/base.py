"""What every product offers: who it is, and its answers on a catalog's films."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from pydantic import BaseModel

from acceptance.analyses.definitions import Measure
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film
from acceptance.catalog.pairs import PointsFile
from acceptance.questions import Question, Topic
from acceptance.spec import Kind
from acceptance.tables.frames import Frame
from models.card import ModelCard
from models.common.arrays import Floats
from models.common.files import sha256_of
from models.common.messages import Message, Private, Setting
from models.landmarks import LANDMARKS, LandmarkSet
from models.model import Prediction


@dataclass(frozen=True)
class Identity:
    """Which product it is: its file, and what the user or its card says of it."""

    path: Path
    kind: Kind
    card: ModelCard | None = None
    claimed_mre_mm: float | None = None
    """The maker's own figure, where the user gave one."""
    provider: str | None = None
    """The execution provider that a model runs on."""
    flags: tuple[Setting, ...] = ()
    """The settings that changed how its file was read."""
    name: str | None = None
    """Its name and version, where the user gave them."""
    renamed: Mapping[str, str] = field(default_factory=dict)
    """By a landmark's usual name in its file, the other landmark that the user says it is."""
    function: str | None = None
    """Its name, if the product is a Python function."""
    known_sha256: str | None = None
    """The digest of a model, which may cover more than `path`."""

    @property
    def sha256(self) -> str:
        """The digest of its file."""
        return self.known_sha256 or sha256_of(self.path)

    def was_recorded_as(self, sha256: str) -> bool:
        """Whether a stored digest is this product's. Those of 0.3.0 cover only `path`."""
        return sha256 == self.sha256 or (not self.function and sha256 == sha256_of(self.path))

    @property
    def version(self) -> str:
        """A digest that also tells the functions of one file apart."""
        if self.function is None:
            return self.sha256
        return hashlib.sha256(f"{self.sha256}:{self.function}".encode()).hexdigest()


class Given(NamedTuple):
    """What a product answered on an untraced film."""

    names: frozenset[str]
    """Its landmarks, by `identity`, or its measurements."""
    device: str = ""
    """The device that its row names."""


class Correction(BaseModel):
    """Another card, under which a model's points are far nearer to where the landmarks are."""

    card: ModelCard
    is_used: bool
    """The user chose it, so the figures are by it."""


@dataclass(frozen=True)
class Answers:
    """Each film that was asked about has points, measurements or both, or is `unanswered`."""

    landmarks: LandmarkSet = LANDMARKS
    points: Mapping[Film, Prediction] = field(default_factory=dict)
    measurements: Mapping[Film, Mapping[str, float]] = field(default_factory=dict)
    """The product's own values. They go before those that its points would give."""
    unanswered: Mapping[Film, Message] = field(default_factory=dict)
    """Why not, with the remedy."""
    file: PointsFile | None = None
    """The export that the answers were read from. None for a model."""
    untraced: Mapping[str, Given] = field(default_factory=dict)
    """By key, the films that its file names and nobody traced."""
    never_offered: frozenset[str] = frozenset()
    """Those of the 19 that it gives on no film. They are outside the test, and no miss."""
    has_points: bool = True
    """False where it gives none on the films, and is judged by its measurements alone."""
    measures: Sequence[Measure] = ()
    """The measurements that its file names."""
    ambiguous: Mapping[str, Sequence[Measure]] = field(default_factory=dict)
    """Headings that were left out because they have several meanings."""
    column: Private | None = None
    """The column that its values were read from, where there was a choice."""
    magnification: float | None = None
    """The magnification of its lengths, where the user stated it. It has been divided out."""
    own_points_mm: Mapping[Film, Floats] = field(default_factory=dict)
    """The 19 in a frame of its own. They serve the audits, and are never scored."""
    unscored_points_px: Mapping[Film, Floats] = field(default_factory=dict)
    """Its points on the films, where the reference has none. They too serve only the audits."""
    questions: Sequence[Question] = ()
    """What is in doubt about how its file was read, or paired with the films."""
    frame: Frame | None = None
    """The frame that its points were read in, where a setting can change it."""
    correction: Correction | None = None
    """For a model, another card under which it is far better, if one was found."""

    @property
    def asks_about_the_card(self) -> bool:
        """Whether a question about a model's card is open."""
        return any(question.code == Topic.MODEL_CARD for question in self.questions)

    def is_blank_on(self, film: Film) -> bool:
        """Whether it has neither a point nor a value for the film."""
        prediction = self.points.get(film)
        if prediction and np.isfinite(prediction.points_px).any():
            return False
        values = list(self.measurements.get(film, {}).values())
        return not np.isfinite(values).any()


class Product(Protocol):
    """The software under test, in any of its forms."""

    @property
    def identity(self) -> Identity:
        """Which product it is."""

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """Its answers on usable `films` of the catalog. They are the same each time."""
