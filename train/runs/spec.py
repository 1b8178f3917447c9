"""The settings of one run of the study."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from models.architectures import ARCHITECTURES, HEATMAPS_SUFFIX, TIMM_PREFIX
from models.common.extras import require_extra

EPOCHS = 60
LODO_EPOCHS = 50
SEEDS = (0, 1, 2)
LEARNING_RATES = {"scratch": 3e-3, "pretrained": 1e-4}
"""Chosen by `python -m train.learning_rates`; see docs/validation/study-results.md."""
_RATE_OF_OTHER_NETWORKS = 1e-3
"""Adam's usual rate, for a network whose new layers are more than a linear head."""
NOT_TRAINED = ""
"""The `trained_on` of a finished model, which is only scored."""
NAMED_STARTS = ("imagenet", "dinov2", "scratch")
"""The values of --init that are not files."""
DINOV2_KEY = "embeddings.cls_token"
"""A tensor by which DINOv2's weights are known."""


def is_dinov2(init: str) -> bool:
    """Tell whether `init` is "dinov2" or a file that holds its weights."""
    if init in NAMED_STARTS:
        return init == "dinov2"
    if not Path(init).is_file():
        return False
    require_extra("train", "safetensors")
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(init, framework="numpy") as file:
            return DINOV2_KEY in list(file.keys())
    except (OSError, SafetensorError):
        return False


def as_file_name(text: str) -> str:
    """Make a name that any file system takes.

    >>> as_file_name("timm:resnet18+heatmaps St. Mary's")
    'timm-resnet18-heatmaps-st-mary-s'
    """
    return re.sub(r"\W+", "-", text).strip("-").lower()


def family(architecture: str) -> str | None:
    """Return "pretrained" or "scratch" by how it usually starts, or None for the user's code."""
    if architecture.startswith(TIMM_PREFIX):
        return "pretrained"
    if architecture not in ARCHITECTURES:
        return None
    return "pretrained" if ARCHITECTURES[architecture].imagenet_weights else "scratch"


def usual_learning_rate(architecture: str) -> float:
    """Return the rate at which an architecture is trained, unless the user gives another."""
    own_family = family(architecture)
    if own_family is None or architecture.endswith(HEATMAPS_SUFFIX):
        return _RATE_OF_OTHER_NETWORKS
    return LEARNING_RATES[own_family]


@dataclass(frozen=True)
class TrainingRun:
    """The settings of one training run.

    The fields' names, order and values are hashed into the name of the run's folder.
    """

    architecture: str
    """For the user's own code and for a finished model, its label, which ends in its digest."""
    trained_on: str
    """A data set's name, or another name that `train.data.data_sets.sets_in` understands."""
    seed: int
    epochs: int
    learning_rate: float
    init: str
    held_out_device: str | None = None
    limit: int | None = None
    drop_duplicates: bool = False
    bfloat16: bool = False
    augment: bool = False
    """Whether the bundled model's augmentation replaces the paper's."""

    @classmethod
    def scoring(cls, model: str, limit: int | None) -> "TrainingRun":
        """Make the run that trains nothing, and scores the finished model of this label."""
        return cls(model, NOT_TRAINED, seed=0, epochs=0, learning_rate=0, init="", limit=limit)

    @property
    def is_finished_model(self) -> bool:
        """Whether this run only scores a model that was trained elsewhere."""
        return self.trained_on == NOT_TRAINED

    @property
    def model_name(self) -> str:
        """The architecture, marked wherever it did not start or train as the paper's did."""
        marks = []
        if family(self.architecture) == "pretrained" and self.init != "imagenet":
            marks.append(self._start_label())
        if self.augment:
            marks.append("augmented")
        if not marks:
            return self.architecture
        return f"{self.architecture} ({', '.join(marks)})"

    def _start_label(self) -> str:
        start = self.portable().init
        if start == "scratch":
            return "scratch"
        if start == "dinov2":
            return "DINOv2, off protocol"
        return f"from {start}"

    def portable(self) -> "TrainingRun":
        """Return the same run with no path in it, so that every computer names it alike."""
        init = "dinov2" if is_dinov2(self.init) else Path(self.init).name
        return replace(self, init=init)

    @property
    def name_without_seed(self) -> str:
        """The model and what it is trained on, such as "vit on isbi"."""
        without = f" without {self.held_out_device}" if self.held_out_device else ""
        return f"{self.model_name} on {self.trained_on}{without}"

    def __str__(self) -> str:
        if self.is_finished_model:
            return f"the finished model {self.model_name}"
        return f"{self.name_without_seed}, seed {self.seed}"
