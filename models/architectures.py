"""The registry of architectures. It imports no torch: a network is built only when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from models.card import InputSpec, ModelCard, Normalisation, OutputSpec
from models.landmarks import LANDMARKS

if TYPE_CHECKING:
    from models.networks.base import LandmarkNetwork

INPUT_NAME, POINTS_NAME, SPREAD_NAME = "image", "points", "spread"


@dataclass(frozen=True)
class Architecture:
    """A kind of network, with the side of its square input in pixels and its batch size."""

    name: str
    factory: str
    """`module:callable` below `models.networks`."""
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
        """Build the network with random weights."""
        module, name = self.factory.split(":")
        factory = getattr(import_module(f"models.networks.{module}"), name)
        network: LandmarkNetwork = factory(len(landmarks))
        return network

    def card(self, **fields: object) -> ModelCard:
        """Make a card for this architecture, with `fields` in place of the defaults."""
        output = OutputSpec(kind="coordinates", name=POINTS_NAME, units="pixels", order="xy")
        return ModelCard(
            architecture=self.name, landmarks=LANDMARKS, input=self.input, output=output
        ).changed(**fields)


ARCHITECTURES = {
    architecture.name: architecture
    for architecture in (
        Architecture("hrnet", "hrnet:HRNet", 512, 6),
        Architecture("cascade", "cascade:Cascade", 512, 6),
        Architecture("vit", "regression:vit", 224, 8, "vit_small_patch16_224"),
        Architecture("resnet50", "regression:resnet50", 224, 8, "resnet50.a1_in1k"),
        Architecture("reference", "reference:Reference", 1024, 8, "resnet18.a1_in1k", "letterbox"),
        Architecture("two-pass", "reference:TwoPass", 1024, 8, "resnet18.a1_in1k", "letterbox"),
        Architecture("guided", "guided:Guided", 1024, 8, "resnet18.a1_in1k", "letterbox"),
    )
}
PAPER_ARCHITECTURES = ("hrnet", "cascade", "vit", "resnet50")
