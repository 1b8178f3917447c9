"""A product that is a model, which is run on the films here."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import decode_films
from acceptance.catalog.film import Film
from acceptance.catalog.heads import FoundHead, HeadFinder, Viewer
from acceptance.images.pool import WORKERS
from acceptance.images.worker import Decoded
from acceptance.products.base import Answers, Correction, Identity, Product
from acceptance.products.card_question import question_on_the_card
from acceptance.products.card_search import BetterCard, is_hand_written, search_for_a_better_card
from acceptance.questions import Topic
from acceptance.spec import ProductSpec, RunSpec
from models.card import ModelCard, read_card
from models.common.errors import CephError, InputError
from models.common.messages import Message, Private, Setting
from models.common.shell import shell_line
from models.function_model import FunctionModel
from models.landmarks import LANDMARKS, LandmarkSet, identity
from models.model import REFERENCE_PATH, Model, NetworkModel, Prediction, load_model


def open_model(product: ProductSpec, provider: str | None = None) -> Model:
    """Open a product that is a model's file or a Python function.

    Raises:
        CephError: It cannot be run, or it is a function that the user has not named.
    """
    if product.function is None:
        return load_model(product.path, product.card, provider, callers=WORKERS)
    source = f"{product.path}:{product.function}"
    if product.named_function is None:
        remedy = Message(
            "If you trust that code, add: {model} {source}",
            model=Setting("model"),
            source=Private(shell_line([source])),
        )
        raise InputError(source, "is Python code, which is run only if you name it", remedy)
    return FunctionModel(product.named_function)


def open_as_described(spec: RunSpec) -> Model:
    """Open the run's only model, for a command that has no tracings to try another card on."""
    if spec.confirms(Topic.CORRECTED_CARD):
        remedy = Message(
            "Give the report's corrected-card.json as {card}.", card=Setting("model_card")
        )
        raise InputError(Setting("confirm", Topic.CORRECTED_CARD), "is only for a test", remedy)
    (product,) = spec.products
    return open_model(product, spec.provider)


class ModelProduct:
    """A model under test.

    Args:
        model: The loaded model.
        described: What the user says of it. A function's card gives only its training and figures.
    """

    def __init__(self, model: Model, described: ProductSpec | None = None) -> None:
        described = described or ProductSpec()
        self.model = model
        self.viewer = Viewer(model)
        card: ModelCard | None = model.card
        if model.function:
            card = read_card(described.card) if described.card else None
        self.identity = Identity(
            path=model.path,
            kind="model",
            card=card,
            claimed_mre_mm=described.in_domain_mre,
            provider=model.provider,
            name=described.name,
            function=model.function,
            known_sha256=model.sha256,
        )
        self._is_card_untried = bool(described.card) or is_hand_written(model.card)
        self._better_card: BetterCard | None = None
        self._corrected_viewer: Viewer | None = None

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """The model's points on `films`, by its card unless the user chose a corrected one."""
        require_images(catalog.spec.images)
        answers = _answers_of(self.viewer, films)
        if self._is_card_untried and isinstance(self.model, NetworkModel):
            self._is_card_untried = False
            self._try_other_cards(self.model, catalog, answers)
        better = self._better_card
        if better is None:
            return answers
        viewer = self.viewer_for(catalog.spec)
        correction = Correction(card=better.card, is_used=viewer is not self.viewer)
        questions = []
        if not catalog.spec.latest_of(Topic.MODEL_CARD, Topic.CORRECTED_CARD):
            questions.append(question_on_the_card(self.model.card, better))
        return replace(_answers_of(viewer, films), questions=questions, correction=correction)

    def viewer_for(self, spec: RunSpec) -> Viewer:
        """The model as that run reads it."""
        chosen = spec.latest_of(Topic.MODEL_CARD, Topic.CORRECTED_CARD)
        if self._corrected_viewer and chosen == Topic.CORRECTED_CARD:
            return self._corrected_viewer
        return self.viewer

    def _try_other_cards(self, model: NetworkModel, catalog: Catalog, answers: Answers) -> None:
        on_traced_films = {film: found for film, found in answers.points.items() if film.in_sample}
        self._better_card = search_for_a_better_card(model, catalog, on_traced_films)
        if self._better_card:
            self._corrected_viewer = Viewer(model.with_card(self._better_card.card))


def _answers_of(viewer: Viewer, films: Sequence[Film]) -> Answers:
    """Gather a model's points. The films that it has not yet been shown are decoded."""
    model = viewer.model

    def view(film: Film, decoded: Decoded) -> Prediction:
        return viewer.view(film, decoded.prepared[0])

    unseen = [film for film in films if viewer.remembered(film) is None]
    outcomes = decode_films(unseen, (model.card.input,), view)
    unanswered = {film: made.reason for film, made in outcomes if isinstance(made, InputError)}
    points = {}
    for film in films:
        found = viewer.remembered(film)
        if found and found.failure:
            unanswered[film] = found.failure
        elif found:
            points[film] = found

    if not model.function:
        never_offered = frozenset(LANDMARKS) - set(map(identity, model.card.landmarks))
        return Answers(model.landmarks, points, unanswered=unanswered, never_offered=never_offered)
    # What a function offers is known only from what it returned.
    given = _names_given(points.values())
    landmarks = LandmarkSet(given)
    return Answers(
        landmarks,
        {film: found.only(landmarks) for film, found in points.items()},
        unanswered=unanswered,
        never_offered=frozenset(LANDMARKS) - set(given) if given else frozenset(),
    )


def _names_given(predictions: Iterable[Prediction]) -> list[str]:
    names: dict[str, None] = {}
    for found in predictions:
        is_given = np.isfinite(found.points_px).all(axis=-1)
        names |= dict.fromkeys(np.array(found.landmarks)[is_given].tolist())
    return list(names)


def bundled_among(viewers: Sequence[Viewer]) -> Viewer | None:
    """The one that is the bundled model, which then need not be loaded or run a second time."""
    for viewer in viewers:
        if viewer.model.path == REFERENCE_PATH:
            return viewer
    return None


def answers_in_found_poses(
    product: Product, catalog: Catalog, heads: Mapping[Film, FoundHead], finder: HeadFinder
) -> dict[Film, Prediction]:
    """Ask any product about each film, in the pose in which `finder` found its head."""
    if isinstance(product, ModelProduct) and finder.was_given(product.model):
        return {film: head.prediction for film, head in heads.items()}
    posed = {film: replace(film, pose=head.pose) for film, head in heads.items()}
    points = product.answer(catalog, list(posed.values())).points
    return {film: points[posed[film]] for film in heads if posed[film] in points}


def require_images(images: Path | None) -> None:
    """Raise an error if there is no folder of films for a model to run on."""
    if not images:
        raise CephError(
            Message(
                "A model needs films to run on. Give {images}, or {predictions}.",
                images=Setting("images"),
                predictions=Setting("predictions"),
            )
        )
