"""The registry of architectures. It imports no torch: a network is built only when asked for."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from models.card import InputSpec, ModelCard, Normalisation, OutputSpec
from models.landmarks import LANDMARKS

if TYPE_CHECKING:
    from models.networks.base import LandmarkNetwork

INPUT_NAME = "image"
POINTS_NAME = "points"
SPREAD_NAME = "spread"
NEGATIVE_NAME = "negative"
"""The output that gives the chance that a film is a negative."""
FIRST_POINTS_NAME = "first_points"
"""The output that gives the points as they were before the close-up stage."""
FIRST_STAGE_NAME = "guided"
CLOSE_UP_NAME = "close-up"
"""The architecture that adds a close-up stage to that of `FIRST_STAGE_NAME`."""
TIMM_PREFIX = "timm:"
HEATMAPS_SUFFIX = "+heatmaps"
_OWN_NETWORK = re.compile(r".+\.py:\w+@[0-9a-f]+", re.IGNORECASE)


def is_own_network(name: str) -> bool:
    """Tell whether an architecture's name is the label of a factory in a user's own file."""
    return bool(_OWN_NETWORK.fullmatch(name))


@dataclass(frozen=True)
class Architecture:
    """A kind of network, with the side of its square input in pixels and its batch size."""

    name: str
    factory: "str | Callable[[int], LandmarkNetwork]"
    """Takes the number of landmarks. A text is `module:callable` below `models.networks`."""
    size: int
    batch_size: int
    imagenet_weights: str | None = None
    """timm's name for the backbone's weights; None for a network trained from scratch."""
    resize: Literal["stretch", "letterbox"] = "stretch"

    @property
    def input(self) -> InputSpec:
        """The input is grey from 0 to 1; any further normalisation is inside the network."""
        return InputSpec(
            width=self.size,
            height=self.size,
            channels=1,
            layout="channels_first",
            resize=self.resize,
            normalisation=Normalisation(scale=1, mean=(0,), std=(1,)),
        )

    def build(self, landmarks: Sequence[str] = LANDMARKS) -> "LandmarkNetwork":
        """Build the network for these landmarks, with random weights. This needs torch."""
        if callable(self.factory):
            return self.factory(len(landmarks))
        module_name, factory_name = self.factory.split(":")
        module = import_module(f"models.networks.{module_name}")
        factory = getattr(module, factory_name)
        network: LandmarkNetwork = factory(len(landmarks))
        return network

    def card(self, **fields: object) -> ModelCard:
        """Make a card for this architecture, with `fields` in place of the defaults."""
        output = OutputSpec(kind="coordinates", name=POINTS_NAME, units="pixels", order="xy")
        defaults = ModelCard(
            architecture=self.name, landmarks=LANDMARKS, input=self.input, output=output
        )
        return defaults.changed(**fields)


def _close_crop_architecture(name: str, factory: str) -> Architecture:
    """Describe a network that finds the head in a large input, and then crops it."""
    return Architecture(
        name,
        factory,
        size=1024,
        batch_size=8,
        imagenet_weights="resnet18.a1_in1k",
        resize="letterbox",
    )


_ARCHITECTURES = (
    Architecture("hrnet", "hrnet:HRNet", size=512, batch_size=6),
    Architecture("cascade", "cascade:Cascade", size=512, batch_size=6),
    Architecture(
        "vit", "regression:vit", size=224, batch_size=8, imagenet_weights="vit_small_patch16_224"
    ),
    Architecture(
        "resnet50",
        "regression:resnet50",
        size=224,
        batch_size=8,
        imagenet_weights="resnet50.a1_in1k",
    ),
    _close_crop_architecture("reference", "reference:Reference"),
    _close_crop_architecture("two-pass", "reference:TwoPass"),
    _close_crop_architecture(FIRST_STAGE_NAME, "guided:Guided"),
    _close_crop_architecture(CLOSE_UP_NAME, "close_up:CloseUp"),
)
ARCHITECTURES = {architecture.name: architecture for architecture in _ARCHITECTURES}
PAPER_ARCHITECTURES = ("hrnet", "cascade", "vit", "resnet50")
