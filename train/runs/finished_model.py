"""A model that was trained elsewhere, and is scored beside the study's own. It needs no torch."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from acceptance.catalog.decoder import decode_films
from acceptance.catalog.film import Film
from acceptance.images.worker import Decoded
from acceptance.products.independence import seen_in_training
from acceptance.products.model import ModelProduct, open_model
from acceptance.spec import BUNDLED, ProductSpec
from models.card import Training
from models.common.arrays import Floats
from models.common.errors import InputError
from models.common.files import read_bytes
from models.common.user_code import DIGEST_CHARACTERS
from models.digest import model_sha256
from models.landmarks import LANDMARKS
from models.model import REFERENCE_PATH, model_path
from train.data.cases import Case, patient_numbers
from train.data.data_sets import DataSets
from train.data.rulers import films_of
from train.runs.outcome import ModelFacts, Placed


@dataclass(frozen=True)
class FinishedModel:
    """A model's file, with the card that describes it if it holds none."""

    product: ProductSpec
    label: str
    """Its name and a digest of both files, which is the same on every computer."""

    @classmethod
    def named(cls, model: str | Path, card: str | Path | None = None) -> "FinishedModel":
        """Find the model, where "reference" is the bundled one, and take its digest.

        Raises:
            InputError: The model or the card is not there.
        """
        product = ProductSpec.of("model", model)
        if product.named_function:
            name = f"{product.named_function.path.name}:{product.function}"
            sha256 = product.named_function.sha256
        else:
            path = model_path(product.path).resolve()
            product = replace(product, path=path)
            name = BUNDLED if path == REFERENCE_PATH else path.name
            sha256 = model_sha256(path)
        digest = hashlib.sha256(sha256.encode())
        if card:
            product = replace(product, card=Path(card).resolve())
            digest.update(read_bytes(Path(card)))
        return cls(product, f"{name}@{digest.hexdigest()[:DIGEST_CHARACTERS]}")

    def load(self) -> ModelProduct:
        """Open the model. This raises a CephError if it cannot be run, or does not fit its card."""
        return ModelProduct(open_model(self.product), self.product)


def training_of(product: ModelProduct) -> Training:
    """Return what the model's card says it was trained on. A function may have no card."""
    card = product.identity.card
    return card.training if card else Training()


def facts_of(product: ModelProduct, tests: Iterable[Placed]) -> ModelFacts:
    """Say what a model was trained on, and which of the 19 it gave on any of these test films."""
    points_px = np.concatenate([placed.predicted_px for placed in tests])
    is_given = np.isfinite(points_px).all(axis=-1).any(axis=0)
    landmarks = tuple(name for name, given in zip(LANDMARKS, is_given, strict=True) if given)
    return ModelFacts(sets=training_of(product).sets, landmarks=landmarks)


def place_points(product: ModelProduct, cases: Sequence[Case], data: DataSets) -> Placed:
    """Run the model on one test set as ceph-accept would, and mark the films that it has seen.

    Raises:
        InputError: A film cannot be decoded.
    """
    model = product.model

    def look_at(film: Film, decoded: Decoded) -> tuple[str, Floats]:
        return decoded.digest, model.predict(decoded.prepared[0]).points_px

    films = [films_of(data.read(case.dataset))[case] for case in cases]
    numbers = patient_numbers(cases)
    looked_at = []
    predicted_px = []
    outcomes = decode_films(films, (model.card.input,), look_at)
    for (film, outcome), patient in zip(outcomes, numbers, strict=True):
        if isinstance(outcome, InputError):
            raise outcome
        digest, points_px = outcome
        looked_at.append(replace(film, digest=digest, patient=patient))
        predicted_px.append(points_px.tolist())
    seen = seen_in_training(looked_at, training_of(product))
    return Placed(
        predicted_px=predicted_px,
        mean_shape_px=np.full(np.shape(predicted_px), np.nan).tolist(),
        n_also_in_training=len(seen),
        left_out=[row for row, film in enumerate(looked_at) if film in seen],
    )
