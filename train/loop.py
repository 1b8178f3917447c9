"""The training loop, which every recipe shares. It resumes exactly where it stopped."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from models.common.arrays import Floats
from models.common.errors import CephError
from models.networks.base import LandmarkNetwork
from models.networks.checkpoint import read_tensors, write_tensors

_WARM_UP_SHARE = 0.03


class Recipe(Protocol):
    """What a network is shown in training, and what it minimises."""

    @property
    def steps_per_epoch(self) -> int:
        """The number of batches in an epoch."""

    def batches(self, rng: np.random.Generator, progress: float) -> Iterator[tuple[Floats, ...]]:
        """Yield one epoch of images and target points; `progress` is the share of epochs done."""

    def loss(
        self, network: LandmarkNetwork, images: Tensor, targets_px: Tensor, /, *more: Tensor
    ) -> Tensor:
        """Return the loss on one batch, whose arrays come in the order that `batches` gave."""


@dataclass(frozen=True)
class Schedule:
    """Adam with cosine decay; with `weight_decay` it is AdamW."""

    epochs: int
    learning_rate: float
    seed: int = 0
    weight_decay: float = 0.0
    warm_up: bool = False
    bfloat16: bool = False

    def rate_at(self, progress: float) -> float:
        """Return the learning rate when a share `progress` of the training is done."""
        ramp = min(1.0, (progress + 1e-3) / _WARM_UP_SHARE) if self.warm_up else 1.0
        return self.learning_rate * ramp * (1 + math.cos(math.pi * progress)) / 2


class Trainer:
    """Trains a network in place, by a recipe and a schedule."""

    def __init__(
        self, network: LandmarkNetwork, recipe: Recipe, schedule: Schedule, device: torch.device
    ) -> None:
        self.recipe, self.schedule, self.device = recipe, schedule, device
        self.network = network.to(device).train()
        if device.type != "mps":  # where the backward pass has had faults with this layout
            self.network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        parameters = list(network.parameters())
        groups: list[dict[str, object]] = [
            {"params": [p for p in parameters if p.ndim > 1]},
            {"params": [p for p in parameters if p.ndim <= 1], "weight_decay": 0.0},
        ]
        self.optimiser = torch.optim.AdamW(
            groups, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
        )

    def step(self, images: Tensor, targets_px: Tensor, *more: Tensor) -> Tensor:
        """Update the weights on one batch, and return its loss."""
        self.optimiser.zero_grad()
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.schedule.bfloat16):
            loss = self.recipe.loss(self.network, images, targets_px, *more)
        loss.backward()  # type: ignore[no-untyped-call]
        self.optimiser.step()
        return loss.detach()

    def epoch(self, number: int) -> float:
        """Train one epoch, and return its mean loss. Only the seed and `number` set its draws."""
        rng = np.random.default_rng([self.schedule.seed, number])
        losses = []
        for index, batch in enumerate(self.recipe.batches(rng, number / self.schedule.epochs)):
            progress = (number + index / self.recipe.steps_per_epoch) / self.schedule.epochs
            for group in self.optimiser.param_groups:
                group["lr"] = self.schedule.rate_at(progress)
            tensors = (torch.from_numpy(a.astype(np.float32, copy=False)) for a in batch)
            losses.append(self.step(*(tensor.to(self.device) for tensor in tensors)))
        return float(torch.stack(losses).mean())

    def fit(self, state: Path, identity: str, report: Callable[[str], None] = print) -> None:
        """Train to the last epoch, saving to `state` after each and resuming from it.

        `identity` stands for the data and settings: a state saved under another is not used.
        """
        identity = f"{identity} {self.schedule}"
        epochs = self.schedule.epochs
        first = self._restore(state, identity)
        if first:
            report(f"resuming after epoch {first}")
        started = time.monotonic()
        for number in range(first, epochs):
            loss = self.epoch(number)
            if not math.isfinite(loss):
                raise CephError(f"Training diverged in epoch {number + 1}. Try a lower --lr.")
            self._save(state, identity, number + 1)
            left = (time.monotonic() - started) / (number + 1 - first) * (epochs - number - 1)
            report(
                f"epoch {number + 1}/{epochs}  loss {loss:.3f}  {timedelta(0, round(left))} left"
            )
        self.network.eval()

    def _save(self, path: Path, identity: str, epochs_done: int) -> None:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for name, parameter in self.network.named_parameters():
            for key, value in self.optimiser.state[parameter].items():
                tensors[f"optimiser/{name}/{key}"] = value
        write_tensors(path, tensors, {"identity": identity, "epochs_done": str(epochs_done)})

    def _restore(self, path: Path, identity: str) -> int:
        if not path.exists():
            return 0
        tensors, metadata = read_tensors(path, "Delete it to start this run again.")
        if metadata.get("identity") != identity:
            return 0
        names = self.network.state_dict()
        self.network.load_state_dict({name: tensors[f"network/{name}"] for name in names})
        for name, parameter in self.network.named_parameters():
            if f"optimiser/{name}/step" in tensors:
                # The fused optimiser needs each moment in its parameter's own memory layout.
                self.optimiser.state[parameter] = {
                    key: torch.empty_like(parameter).copy_(tensors[f"optimiser/{name}/{key}"])
                    for key in ("exp_avg", "exp_avg_sq")
                } | {"step": tensors[f"optimiser/{name}/step"].to(self.device)}
        return int(metadata["epochs_done"])
