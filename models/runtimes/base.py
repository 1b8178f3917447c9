"""What a runtime offers."""

from typing import Protocol

from models.common.arrays import Array

Shape = tuple[int | None, ...]
"""None stands for a free dimension."""


class Runtime(Protocol):
    """An opened model file. `takes_bytes` means that its input is whole numbers from 0 to 255."""

    provider: str
    """What really runs the model."""
    embedded_card: str | None
    takes_bytes: bool
    input_shape: Shape
    output_shapes: dict[str, Shape]

    def run(self, batch: Array) -> dict[str, Array]:
        """Run the model on a batch of its input shape, and return each output by name."""
