"""The model card: everything needed to run a model and to judge it, as JSON."""

import json
from importlib import metadata
from pathlib import Path
from typing import Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveFloat,
    ValidationError,
    model_validator,
)

from models.common.errors import InputError
from models.common.files import unreadable
from models.common.messages import Message, Private, Setting, manual_page
from models.landmarks import LANDMARKS, canonical_name

CARD_VERSION = 1
CARD_KEY = "ceph_accept_card"
"""The card's key in the metadata of ONNX, Core ML and safetensors files."""
UNMEASURED = "No in-domain MRE is recorded"
"""Starts the note in which a card says why. Stored cards have only these words to mark it."""
_LARGEST_INPUT_PX = 8192
_MOST_PROBLEMS_SHOWN = 8

Layout = Literal["channels_first", "channels_last"]
Precision = Literal["fp32", "fp16", "int8"]
MreScale = Literal["life_size", "listed", "usual_head_size"]
"""True millimetres by the films' rulers; the pixel sizes that a data set or its tags list; or
each film scaled to a head of the usual size."""
SCALES_IN_WORDS = {
    "life_size": "at life size",
    "listed": "at the listed pixel size",
    "usual_head_size": "at a usual head size",
    None: "at a scale that is not stated",
}


class Strict(BaseModel):
    """A record in which a misspelled key is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Normalisation(Strict):
    """The network receives `(grey * scale - mean) / std`, for grey from 0 to 1, bone bright."""

    scale: PositiveFloat
    mean: tuple[float, ...]
    std: tuple[PositiveFloat, ...]
    per_image: bool | None = None
    """Each image's greys are first standardised by their own mean and standard deviation."""


class InputSpec(Strict):
    """How a film becomes the network's input. Width and height are in pixels."""

    width: int = Field(gt=0, le=_LARGEST_INPUT_PX)
    height: int = Field(gt=0, le=_LARGEST_INPUT_PX)
    channels: Literal[1, 3]
    layout: Layout
    resize: Literal["stretch", "letterbox"]
    normalisation: Normalisation
    interpolation: Literal["area", "bilinear", "bicubic"] = "area"
    letterbox_anchor: Literal["centre", "top_left"] = "centre"
    letterbox_grey: int = Field(default=0, ge=0, le=255)
    bone: Literal["bright", "dark"] | None = None
    """With "dark", the network was trained on negatives. Bone is otherwise bright."""

    @model_validator(mode="after")
    def _one_value_per_channel(self) -> Self:
        for values in (self.normalisation.mean, self.normalisation.std):
            if len(values) not in (1, self.channels):
                raise ValueError("mean and std need one value, or one for each channel")
        return self


class WholeFilm(InputSpec):
    """The input of a Python function: the film at its own size. No stored card has it."""


class OutputSpec(Strict):
    """Which of the network's outputs holds the points, and how to decode it."""

    kind: Literal["coordinates", "heatmaps", "yolo_pose", "yolo_boxes", "simcc"]
    name: str | None = None
    y_name: str | None = None
    """For SimCC, the output of the y bins; `name` is that of the x bins."""
    min_score: float | None = None
    """A point whose score is lower counts as omitted."""
    units: Literal["pixels", "normalised"] | None = None
    range: tuple[float, float] | None = None
    """The values of normalised coordinates at the input's two edges. Unless stated, 0 and 1."""
    y_range: tuple[float, float] | None = None
    """The same for y, where it differs from that of x."""
    order: Literal["xy", "yx", "xs_then_ys"] | None = None
    origin: Literal["pixel_centre", "image_corner"] | None = None
    """Where 0 lies. Unless stated: the first pixel's centre for pixels, its corner for 0 to 1."""
    layout: Layout | None = None
    decoding: Literal["peak", "soft_argmax", "centre_of_mass"] = "peak"
    alignment: Literal["edges", "first_pixel"] = "edges"
    """A heatmap covers the input edge to edge, or its cell `i` lies on pixel `i * stride`."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.kind == "coordinates" and (self.units is None or self.order is None):
            raise ValueError("coordinates need `units` and `order`")
        if self.kind == "heatmaps" and self.layout is None:
            raise ValueError("heatmaps need `layout`")
        for ends in filter(None, (self.range, self.y_range)):
            if self.units != "normalised" or ends[0] == ends[1]:
                raise ValueError("a range needs two different ends, and `units` normalised")
        names_both_axes = bool(self.name) and self.y_name not in (None, self.name)
        if self.kind == "simcc" and not names_both_axes:
            raise ValueError("simcc needs `name` and `y_name`, for the x and the y bins")
        return self


class Training(Strict):
    """What the model was trained on. The digests keep those films and patients out of a test."""

    sets: tuple[str, ...] = ()
    devices: tuple[str, ...] = ()
    recipe: str | None = None
    image_digests: tuple[str, ...] = ()
    patient_digests: tuple[str, ...] = ()
    patient_salt: str = ""
    has_birth_dates: bool = False
    """Some patients' digests include a date of birth, and so fit no film that lacks it."""


class InDomain(Strict):
    """The model's error on held-out films like those that it was trained on."""

    mre_mm: PositiveFloat
    split: str
    tracing: str
    n_images: int | None = None
    scale: MreScale | None = None
    """Which millimetres `mre_mm` is in; None where the card does not say."""

    def __str__(self) -> str:
        scale = SCALES_IN_WORDS[self.scale]
        return f"{self.mre_mm:.2f} mm {scale}, on {self.split}"


class DeviceAccuracy(Strict):
    """The model's error on one X-ray device's held-out films."""

    device: str
    split: str
    n_images: int
    mre_mm: float
    sdr_2_mm_percent: float
    scale: MreScale


class Teams(Strict):
    """What another team's way of tracing adds to a model's errors, by landmark."""

    radius_spans: dict[str, PositiveFloat]
    """Added in quadrature to the model's own radius."""
    error_pattern: dict[str, tuple[tuple[float, ...], tuple[float, ...]]] = {}
    """The error forward and downward, in whole radii, as weights on standard normal variables
    that all landmarks share."""

    @model_validator(mode="after")
    def _weights_are_equally_many(self) -> Self:
        lengths: set[int] = set()
        for forward, downward in self.error_pattern.values():
            lengths.update((len(forward), len(downward)))
        if len(lengths) > 1:
            raise ValueError("each list in `error_pattern` needs the same length")
        return self


class Confidence(Strict):
    """How the `spread` output becomes a radius. A span is the longer side of the points' box."""

    radius_per_spread: PositiveFloat
    coverage_percent: float = 90.0
    check_radius_spans: PositiveFloat
    """A point with a larger radius is marked to be checked by eye."""
    lateral_radius_spans: PositiveFloat
    """An image with a larger median radius is not taken for a lateral cephalogram."""
    calibrated_on: str
    second_look_spans: PositiveFloat | None = None
    """A film with a larger mean radius is looked at twice more, and the points are averaged."""
    teams: Teams | None = None


class FirstStage(Strict):
    """The figures of a model's first stage alone, for an export without its close-up stage."""

    in_domain: InDomain | None
    by_device: tuple[DeviceAccuracy, ...] | None
    confidence: Confidence | None


class Parity(Strict):
    """How the written file compared with the PyTorch model that it was made from."""

    checked: bool
    runtime: str
    n_images: int = 0
    worst_mm: float | None = None
    mean_mm: float | None = None
    note: str | None = None


class ModelCard(Strict):
    """A model's landmarks, input, output and history."""

    card_version: Literal[1] = 1
    architecture: str
    initial_weights: str = "unknown"
    landmarks: tuple[str, ...]
    """In the order of the output."""
    input: InputSpec
    output: OutputSpec
    training: Training = Training()
    in_domain: InDomain | None = None
    by_device: tuple[DeviceAccuracy, ...] | None = None
    confidence: Confidence | None = None
    first_stage: FirstStage | None = None
    precision: Precision = "fp32"
    parity: Parity | None = None
    licence: str | None = None
    notes: tuple[str, ...] = ()
    library_versions: dict[str, str] = {}

    @model_validator(mode="after")
    def _landmarks_are_usable(self) -> Self:
        known = [name for name in map(canonical_name, self.landmarks) if name]
        if not known:
            raise ValueError(f"`landmarks` names none of {', '.join(LANDMARKS)}")
        repeated = sorted({name for name in known if known.count(name) > 1})
        if repeated:
            raise ValueError(f"`landmarks` names {', '.join(repeated)} twice")
        return self

    def changed(self, **fields: object) -> "ModelCard":
        """Return a validated copy with `fields` replaced."""
        return ModelCard.model_validate({**dict(self), **fields})


def explain(error: ValidationError) -> str:
    """Join pydantic's first few complaints into one line, each after the key that it is about."""
    complaints = []
    for problem in error.errors()[:_MOST_PROBLEMS_SHOWN]:
        key = ".".join(map(str, problem["loc"]))
        # A complaint about the whole record has no key.
        complaints.append(f"{key}: {problem['msg']}".lstrip(": "))
    return "; ".join(complaints)


def parse_card(text: str | bytes, source: str | Path) -> ModelCard:
    """Parse a card's JSON.

    Args:
        text: The JSON.
        source: The file that it came from, for an error to name.

    Raises:
        InputError: The text is not a valid card, or the card is for a later release.
    """
    page = manual_page("models")
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = Message("the model card is not JSON ({error})", error=Private(str(error)))
        raise InputError(source, cause, Message("Correct it; see {page}.", page=page)) from error
    _refuse_later_version(fields, source)
    try:
        return ModelCard.model_validate(fields)
    except ValidationError as error:
        cause = Message("the model card is not valid ({error})", error=Private(explain(error)))
        remedy = Message("Correct those keys; see {page}.", page=page)
        raise InputError(source, cause, remedy) from error


def _refuse_later_version(fields: object, source: str | Path) -> None:
    if not isinstance(fields, dict):
        return
    version = fields.get("card_version")
    if isinstance(version, int) and version > CARD_VERSION:
        cause = f"the model card is version {version}, and this release reads up to {CARD_VERSION}"
        raise InputError(source, cause, "Upgrade ceph-accept.")


def read_card(path: Path) -> ModelCard:
    """Read the card in a JSON file.

    Raises:
        InputError: The file cannot be read, or does not hold a valid card.
    """
    try:
        text = path.read_bytes()
    except OSError as error:
        remedy = Message("Check the path of {setting}.", setting=Setting("model_card"))
        raise unreadable(path, error, remedy) from error
    return parse_card(text, path)


def library_versions(*names: str) -> dict[str, str]:
    """Return the installed versions of this project and of those of `names` that are present."""
    versions = {}
    for name in ("ceph-accept", *names):
        try:
            versions[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            continue
    return versions
