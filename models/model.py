"""A model file with its card, checked and ready to place landmarks."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from models.architectures import CLOSE_UP_NAME, FIRST_POINTS_NAME, NEGATIVE_NAME, SPREAD_NAME
from models.card import CARD_KEY, Confidence, ModelCard, parse_card, read_card
from models.card_template import card_template
from models.common.arrays import Array, Floats, Grey
from models.common.errors import CephError, InputError
from models.common.files import sha256_of
from models.common.messages import Message, Private, Setting
from models.common.user_code import names_code
from models.confidence import between_teams, centre_of, span_of
from models.digest import model_sha256
from models.landmarks import LANDMARKS, LandmarkSet, identity
from models.network_input import Prepared, prepare, to_tensor
from models.output_points import points_in
from models.runtimes.base import Runtime, Shape
from models.runtimes.coreml import CoreMLRuntime
from models.runtimes.onnx import OnnxRuntime
from models.second_look import averaged

REFERENCE_PATH = Path(__file__).parent / "weights" / "reference.onnx"
SAME_FIRST_STAGE_SHA256 = frozenset(
    {
        "e306b28ea206a7b98b01b6241b1b5dc179773f0f0c205966f28cd7fe198c6388",
        "3ab0d086dc561f4158b43bf9a0f1151eba8cfd3a9b98ffb87faf3d6c9e0b7c4f",
        "0cbc96690ee718c08ceefc733295ad81d3855cdc5ea831b03ac66def9e51b74a",
    }
)
"""The bundled model of 0.3.0, under each of its cards. It is today's first stage."""
EARLIER_REFERENCE_SHA256 = SAME_FIRST_STAGE_SHA256 | {
    "792e98d415030547bc53f52ad773e10aad20b9ece045ec4bf82f3492246634ef",
    "6dacddc86fc0ebbef367b0a19a97ddd243d8469fc7cc954bda9a3886d74d648a",
}
"""Every earlier bundled model. Today's weights grew out of theirs, and place their points much
alike, so adaptations and monitors' histories that were made with them carry over."""
_CHECKPOINT_SUFFIXES = (".safetensors", ".pt", ".pth", ".ckpt")
_COREML_SUFFIXES = (".mlpackage", ".mlmodel")
_NEGATIVE_ABOVE = 0.5
"""A film is taken for a negative if the model gives it a greater chance than this."""


@dataclass(frozen=True)
class Prediction:
    """One image's points (landmark, 2), in stored pixels; NaN where the model gives none."""

    points_px: Floats
    radius_px: Floats | None = None
    """The calibrated 90 % radius, in pixel widths."""
    check_by_eye: Array | None = None
    """True for each point whose radius is past the card's limit."""
    uncertainty: float | None = None
    """The median radius, as a share of the largest that a lateral cephalogram may have."""
    landmarks: LandmarkSet = LANDMARKS
    """The rows of the arrays."""
    error_pattern: Floats | None = None
    """How the errors move together, as in `Teams`; None where they are taken as independent."""
    is_negative: bool = False
    """The model found the film to be a negative, with bone dark."""
    failure: Message | None = None
    """Why the model gave no answer at all. It completes a sentence that starts with the film."""
    first_stage_px: Floats | None = None
    """The points before the close-up stage, if the model has one."""

    @property
    def looks_lateral(self) -> bool:
        """False where the model can tell that the film is no lateral cephalogram."""
        return self.uncertainty is None or self.uncertainty <= 1

    def without_close_up(self) -> "Prediction":
        """Give the first stage's points, if a close-up stage has moved them."""
        if self.first_stage_px is None:
            return self
        return replace(self, points_px=self.first_stage_px, first_stage_px=None)

    def only(self, landmarks: LandmarkSet) -> "Prediction":
        """Give the rows of `landmarks`. One that this prediction lacks has no point."""
        kept: dict[str, Any] = {}
        for field in ("points_px", "radius_px", "check_by_eye", "error_pattern", "first_stage_px"):
            values = getattr(self, field)
            if values is not None:
                kept[field] = landmarks.arrange(values, self.landmarks).astype(values.dtype)
        return replace(self, landmarks=landmarks, **kept)


class Model(ABC):
    """Anything that places landmarks on a film: a network with its card, or a Python function."""

    path: Path
    card: ModelCard
    landmarks: LandmarkSet
    """The 19, and whatever else it gives."""
    provider: str
    """What runs it."""
    function: str | None = None
    """Its name, if it is a Python function."""

    @property
    def name(self) -> str:
        """What a report calls its file."""
        return self.path.name

    @cached_property
    def sha256(self) -> str:
        """The digest of its file, and of any weights that it keeps beside that."""
        if self.path == REFERENCE_PATH:
            return bundled_model_digest()
        return model_sha256(self.path)

    @abstractmethod
    def predict(self, prepared: Prepared, landmarks: LandmarkSet = LANDMARKS) -> Prediction:
        """Place landmarks on one film, which `prepare` made for the card's input."""


class NetworkModel(Model):
    """A network that is ready to place landmarks. `load_model` opens one."""

    def __init__(self, path: Path, runtime: Runtime, card: ModelCard) -> None:
        self.path = path
        self.runtime = runtime
        self.provider = runtime.provider
        self.card = card
        identities = [identity(name) for name in card.landmarks]
        # A name that the card repeats, such as "unused", identifies no point.
        self._rows = [row for row, key in enumerate(identities) if identities.count(key) == 1]
        self._names = [card.landmarks[row] for row in self._rows]
        self.landmarks = LandmarkSet(self._names)

    def with_card(self, card: ModelCard) -> "NetworkModel":
        """Return the same network, fed and read as another card says."""
        return NetworkModel(self.path, self.runtime, card)

    def predict(
        self,
        prepared: Prepared,
        landmarks: LandmarkSet = LANDMARKS,
        *,
        second_look: bool | None = None,
    ) -> Prediction:
        """Place landmarks on one film.

        Where its card asks for it, a film on which the model is unsure is looked at again.

        Args:
            prepared: The film, as `prepare` makes it for this model's card.
            landmarks: The points to give. Pass `self.landmarks` for all that the model has.
            second_look: Look again, or never, however sure it is. With False, the points are the
                graph's own.

        Returns:
            The points in the film's stored pixels, with their radii if the card is calibrated.

        Raises:
            InputError: The runtime could not run the model.
        """
        by_stage, outputs = self._run(prepared.grey)
        first_points = self._in_order(by_stage[0], landmarks)
        to_stored = prepared.to_network.inverse()
        confidence = self.card.confidence
        if confidence is None or np.isnan(_the_19(first_points)).all():
            points = self._in_order(by_stage[-1], landmarks)
            return Prediction(to_stored.apply(points), landmarks=landmarks)

        # The card's thresholds were calibrated on the 19, as the first look gives them.
        span = span_of(_the_19(first_points))
        spreads = self._in_order(outputs[SPREAD_NAME], landmarks)
        radii_spans = spreads * confidence.radius_per_spread / span
        uncertainty = float(np.nanmedian(_the_19(radii_spans)) / confidence.lateral_radius_spans)

        if second_look is None:
            looks_lateral = uncertainty <= 1
            second_look = looks_lateral and _needs_second_look(radii_spans, confidence)
        if second_look:
            first_look = (by_stage, outputs[SPREAD_NAME])
            centre = centre_of(_the_19(first_points))
            by_stage = averaged(prepared.grey, first_look, centre, self._look)

        stored_px = [to_stored.apply(self._in_order(points, landmarks)) for points in by_stage]
        teams_spans, error_pattern = between_teams(confidence, landmarks)
        return Prediction(
            points_px=stored_px[-1],
            radius_px=np.hypot(radii_spans, teams_spans) * span * abs(to_stored.scale_xy[0]),
            check_by_eye=radii_spans > confidence.check_radius_spans,
            uncertainty=uncertainty,
            landmarks=landmarks,
            error_pattern=error_pattern,
            is_negative=_is_negative(outputs),
            first_stage_px=stored_px[0] if len(stored_px) > 1 else None,
        )

    def _in_order(self, values: Floats, landmarks: LandmarkSet) -> Floats:
        """Reorder rows from the card's order to that of `landmarks`, with NaN for any infinity."""
        ordered = landmarks.arrange(values[self._rows], self._names)
        return np.where(np.isfinite(ordered), ordered, np.nan)

    def _run(self, grey: Grey) -> tuple[Floats, dict[str, Array]]:
        """Return a picture's points (stage, landmark, 2) in the card's order, and raw outputs."""
        outputs = self.outputs_on(grey)
        by_stage = [points_in(outputs, self.card)]
        if self.card.architecture == CLOSE_UP_NAME and FIRST_POINTS_NAME in outputs:
            by_stage.insert(0, outputs[FIRST_POINTS_NAME])
        return np.array(by_stage), outputs

    def outputs_on(self, grey: Grey) -> dict[str, Array]:
        """Run the network on one prepared picture. Return each output without its batch axis."""
        batch_outputs = self._run_as_batch(grey)
        spec = self.card.output
        points_name = spec.name or next(iter(batch_outputs))
        wanted = (points_name, spec.y_name, SPREAD_NAME, NEGATIVE_NAME, FIRST_POINTS_NAME)
        return {name: batch_outputs[name][0] for name in wanted if name in batch_outputs}

    def _run_as_batch(self, grey: Grey) -> dict[str, Array]:
        """Run the model on one picture, repeated if the graph's batch size is fixed."""
        batch = to_tensor(grey[None], self.card.input)
        try:
            batch_size = self.runtime.input_shape[0]
            if batch_size:
                batch = batch.repeat(batch_size, axis=0)
            return self.runtime.run(batch)
        except Exception as error:  # Each runtime has errors of its own.
            cause = Message("failed to run ({error})", error=Private(str(error)))
            raise InputError(self.path, cause, Message("Export it again.")) from error

    def _look(self, grey: Grey) -> tuple[Floats, Floats]:
        points, outputs = self._run(grey)
        return points, outputs[SPREAD_NAME]


def _the_19(rows: Floats) -> Floats:
    return rows[: len(LANDMARKS)]


def _needs_second_look(radii_spans: Floats, confidence: Confidence) -> bool:
    if confidence.second_look_spans is None:
        return False
    return bool(np.nanmean(_the_19(radii_spans)) > confidence.second_look_spans)


def _is_negative(outputs: dict[str, Array]) -> bool:
    if NEGATIVE_NAME not in outputs:
        return False
    return bool(np.any(outputs[NEGATIVE_NAME] > _NEGATIVE_ABOVE))


def is_upgrade_of(path: Path, sha256: str) -> bool:
    """Tell whether `path` is the bundled model, and `sha256` that of one which it has replaced."""
    return path == REFERENCE_PATH and sha256 in EARLIER_REFERENCE_SHA256


@cache
def bundled_model_digest() -> str:
    """Return the SHA-256 of the bundled model's file."""
    return sha256_of(REFERENCE_PATH)


def model_path(model: str | Path | None) -> Path:
    """Return the model's path. None and "reference" mean the bundled model.

    Raises:
        InputError: The path does not exist.
    """
    path = REFERENCE_PATH if model is None or model == "reference" else Path(model)
    if names_code(str(path)):
        raise InputError(path, "is a Python function", "Give an ONNX file here.")
    if not path.exists():
        raise InputError(path, "does not exist", "Check the model's path.")
    return path


def load_model(
    model: str | Path | None = None,
    card: str | Path | None = None,
    provider: str | None = None,
    *,
    callers: int = 1,
) -> NetworkModel:
    """Open an ONNX file or Core ML package, and prove on a test pattern that its card fits.

    Args:
        model: The model's path. None and "reference" mean the bundled model.
        card: The path of a card in JSON, which takes the place of any that the model holds.
        provider: The execution provider for onnxruntime. By default it runs on the CPU.
        callers: How many threads will predict at once.

    Raises:
        CephError: The model cannot be run, has no card, or does not fit its card.
    """
    path = model_path(model)
    runtime = _open_runtime(path, provider, callers)
    loaded = NetworkModel(path, runtime, _choose_card(path, runtime, card))
    try:
        _check_fit(loaded)
    except (ValueError, IndexError) as error:
        shapes = ", ".join(f"{name} {shape}" for name, shape in runtime.output_shapes.items())
        raise InputError(
            card or path,
            f"the card does not fit {path.name}: {error}",
            f"Correct the card. The model takes {runtime.input_shape} and gives {shapes}.",
        ) from error
    return loaded


def _open_runtime(path: Path, provider: str | None, callers: int) -> Runtime:
    suffix = path.suffix.lower()
    if suffix in _CHECKPOINT_SUFFIXES:
        raise InputError(path, "is a checkpoint", "Make an ONNX file of it with ceph-export.")
    if suffix == ".py":
        raise InputError(path, "is Python code", "On the command line, give FILE.py:FUNCTION.")
    if suffix not in _COREML_SUFFIXES:
        return OnnxRuntime(path, provider, callers)
    if provider:
        remedy = Message("Leave out {setting}.", setting=Setting("provider"))
        raise InputError(path, "is not run by onnxruntime", remedy)
    return CoreMLRuntime(path)


def _choose_card(path: Path, runtime: Runtime, card_path: str | Path | None) -> ModelCard:
    stored = runtime.metadata.get(CARD_KEY)
    embedded = parse_card(stored, path) if stored else None
    if card_path is None:
        if embedded is None:
            raise _no_card_error(path, runtime)
        return embedded
    card = read_card(Path(card_path))
    if embedded and embedded.training.image_digests:
        # Another card must not let the training images back into the test.
        return card.changed(training=embedded.training)
    return card


def _no_card_error(path: Path, runtime: Runtime) -> CephError:
    return CephError(
        Message(
            "{path}: holds no model card, and preprocessing is never guessed. Save this as"
            " card.json, complete it, and add {setting}:\n{template}",
            path=Private(str(path)),
            setting=Setting("model_card", "card.json"),
            template=Private(card_template(runtime)),
        )
    )


def _check_fit(model: NetworkModel) -> None:
    """Run the model on a ramp of every grey. A card that does not fit raises ValueError."""
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    pattern = prepare(ramp, model.card.input)
    _check_input(model.runtime, to_tensor(pattern.grey[None], model.card.input))
    _check_output_names(model.card, list(model.runtime.output_shapes))
    model.predict(pattern)


def _check_input(runtime: Runtime, batch: Floats) -> None:
    if not _fits_shape(batch, runtime.input_shape):
        raise ValueError(f"it describes an input of shape {batch.shape}")
    spans_bytes = batch.min() >= 0 and 1 < batch.max() < 256
    if runtime.takes_bytes and not spans_bytes:
        raise ValueError("the model takes bytes, so the normalisation must give 0 to 255")


def _fits_shape(batch: Floats, input_shape: Shape) -> bool:
    """Tell whether the batch has the input's shape, whatever the number of images."""
    if len(input_shape) != batch.ndim:
        return False
    sizes = zip(input_shape[1:], batch.shape[1:], strict=True)
    return all(expected in (None, given) for expected, given in sizes)


def _check_output_names(card: ModelCard, names: list[str]) -> None:
    spec = card.output
    takes_the_only_output = not spec.name and len(names) <= 1
    if spec.name not in names and not takes_the_only_output:
        raise ValueError("`output.name` must name one of the model's outputs")
    if spec.y_name is not None and spec.y_name not in names:
        raise ValueError("`output.y_name` must name one of the model's outputs")
    if card.confidence and SPREAD_NAME not in names:
        raise ValueError(f"`confidence` needs an output named '{SPREAD_NAME}'")
