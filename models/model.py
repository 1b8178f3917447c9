"""A model file with its card, checked and ready to place landmarks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from models.card import ModelCard, parse_card, read_card
from models.card_template import card_template
from models.common.arrays import Array, Floats
from models.common.errors import CephError, InputError
from models.confidence import span_of
from models.decoding import decode
from models.landmarks import LANDMARKS, LandmarkSet, identity
from models.preprocessing import Prepared, prepare, to_tensor
from models.runtimes.base import Runtime
from models.runtimes.coreml import CoreMLRuntime
from models.runtimes.onnx import OnnxRuntime

REFERENCE_PATH = Path(__file__).parent / "weights" / "reference.onnx"
_SPREAD = "spread"


@dataclass(frozen=True)
class Prediction:
    """One image's points (landmark, 2), in stored pixels; NaN where the model gives none."""

    points_px: Floats
    radius_px: Floats | None = None
    """The calibrated 90 % radius, in pixel widths."""
    check_by_eye: Array | None = None
    uncertainty: float | None = None
    """The median radius, as a share of the largest that a lateral cephalogram may have."""
    landmarks: LandmarkSet = LANDMARKS
    """The rows of the arrays."""

    @property
    def looks_lateral(self) -> bool:
        """False where the model can tell that the film is no lateral cephalogram."""
        return (self.uncertainty or 0) <= 1

    def only(self, landmarks: LandmarkSet) -> "Prediction":
        """Keep only `landmarks`, each of which must be in this prediction."""
        rows = [self.landmarks.index(name) for name in landmarks]
        radius, check = (
            None if a is None else a[rows] for a in (self.radius_px, self.check_by_eye)
        )
        return Prediction(self.points_px[rows], radius, check, self.uncertainty, landmarks)


class Model:
    """A model that is ready to place landmarks. `load_model` opens one."""

    def __init__(self, path: Path, runtime: Runtime, card: ModelCard) -> None:
        self.path, self.runtime, self.card = path, runtime, card
        identities = [identity(name) for name in card.landmarks]
        # A name that the card repeats, such as "unused", identifies no point.
        self._outputs = [n for n, key in enumerate(identities) if identities.count(key) == 1]
        self._names = [card.landmarks[n] for n in self._outputs]
        self.landmarks = LandmarkSet(self._names)
        """The 19, and whatever else the model gives."""

    def predict(self, prepared: Prepared, landmarks: LandmarkSet = LANDMARKS) -> Prediction:
        """Place `landmarks` on one film; give `self.landmarks` for all that the model has."""

        def in_order(values: Floats) -> Floats:
            ordered = landmarks.arrange(values[self._outputs], self._names)
            return np.where(np.isfinite(ordered), ordered, np.nan)

        batch = to_tensor(prepared.grey[None], self.card.input)
        try:
            outputs = self.runtime.run(batch.repeat(self.runtime.input_shape[0] or 1, axis=0))
        except Exception as error:  # each runtime has errors of its own
            raise InputError(self.path, f"failed to run ({error})", "Export it again.") from error
        spec = self.card.output
        output = outputs[spec.name or next(iter(outputs))][0]
        y_output = outputs[spec.y_name][0] if spec.y_name else None
        points = in_order(decode(output, self.card, y_output))
        to_stored = prepared.to_network.inverse()
        confidence = self.card.confidence
        if confidence is None or np.isnan(points[: len(LANDMARKS)]).all():
            return Prediction(to_stored.apply(points), landmarks=landmarks)
        radii = in_order(outputs[_SPREAD][0]) * confidence.radius_per_spread
        # The card's thresholds were calibrated on the 19.
        radii_spans = radii / span_of(points[: len(LANDMARKS)])
        return Prediction(
            to_stored.apply(points),
            radii * abs(to_stored.scale_xy[0]),
            radii_spans > confidence.check_radius_spans,
            float(np.nanmedian(radii_spans[: len(LANDMARKS)]) / confidence.lateral_radius_spans),
            landmarks,
        )


def model_path(model: str | Path | None) -> Path:
    """Return the model's path, which must exist. None and "reference" mean the bundled model."""
    path = REFERENCE_PATH if model is None or model == "reference" else Path(model)
    if not path.exists():
        raise InputError(path, "does not exist", "Check the model's path.")
    return path


def load_model(
    model: str | Path | None = None,
    card: str | Path | None = None,
    provider: str | None = None,
    *,
    callers: int = 1,
) -> Model:
    """Open an ONNX file or Core ML package, and prove on a test pattern that its card fits.

    `callers` is how many threads will predict at once.
    """
    path = model_path(model)
    if path.suffix.lower() in (".safetensors", ".pt", ".pth", ".ckpt"):
        raise InputError(path, "is a checkpoint", "Make an ONNX file of it with ceph-export.")
    is_coreml = path.suffix.lower() in (".mlpackage", ".mlmodel")
    if is_coreml and provider:
        raise InputError(path, "is not run by onnxruntime", "Leave out --provider.")
    runtime = CoreMLRuntime(path) if is_coreml else OnnxRuntime(path, provider, callers)
    loaded = Model(path, runtime, _choose_card(path, runtime, card))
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


def _choose_card(path: Path, runtime: Runtime, given: str | Path | None) -> ModelCard:
    embedded = parse_card(runtime.embedded_card, path) if runtime.embedded_card else None
    if given is None:
        if embedded is None:
            raise CephError(
                f"{path}: holds no model card, and preprocessing is never guessed. Save this as"
                " card.json, complete it, and add"
                f" --model-card card.json:\n{card_template(runtime)}"
            )
        return embedded
    card = read_card(Path(given))
    if embedded and embedded.training.image_digests:
        # Another card must not let the training images back into the test.
        return card.changed(training=embedded.training)
    return card


def _check_fit(model: Model) -> None:
    spec = model.card.input
    runtime = model.runtime
    name = model.card.output.name
    pattern = prepare(np.tile(np.arange(256, dtype=np.uint8), (256, 1)), spec)
    tensor = to_tensor(pattern.grey[None], spec)
    if len(runtime.input_shape) != tensor.ndim or any(
        size not in (None, given)
        for size, given in zip(runtime.input_shape[1:], tensor.shape[1:], strict=True)
    ):
        raise ValueError(f"it describes an input of shape {tensor.shape}")
    if runtime.takes_bytes and not (tensor.min() >= 0 and 1 < tensor.max() < 256):
        raise ValueError("the model takes bytes, so the normalisation must give 0 to 255")
    if name not in runtime.output_shapes and (name or len(runtime.output_shapes) > 1):
        raise ValueError("`output.name` must name one of the model's outputs")
    if model.card.output.y_name not in (None, *runtime.output_shapes):
        raise ValueError("`output.y_name` must name one of the model's outputs")
    if model.card.confidence and _SPREAD not in runtime.output_shapes:
        raise ValueError(f"`confidence` needs an output named '{_SPREAD}'")
    model.predict(pattern)
