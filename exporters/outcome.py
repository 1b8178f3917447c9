"""What an export gives, and how far it may drift. It needs no torch."""

from dataclasses import dataclass
from pathlib import Path

from models.card import ModelCard, Precision
from models.model import NetworkModel

TOLERANCE_MM: dict[Precision, float] = {"fp32": 0.01, "fp16": 0.25, "int8": 1.0}
"""How far the worst point of an export may lie from PyTorch's, by precision."""


@dataclass(frozen=True)
class Exported:
    """A written file, with its card and the seconds that it takes for one film."""

    path: Path
    card: ModelCard
    size_bytes: int
    latency_s: float | None
    tolerance_mm: float
    stand_in: NetworkModel | None = None
    """Where this computer cannot run the file, the network in PyTorch with the same weights."""
