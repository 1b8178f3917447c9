"""What a runtime offers."""

from typing import Protocol

from models.common.arrays import Array

Shape = tuple[int | None, ...]
"""None stands for a free dimension."""


class Runtime(Protocol):
    provider: str
    """What really runs the model."""
    embedded_card: str | None
    input_shape: Shape
    output_shapes: dict[str, Shape]

    def run(self, batch: Array) -> dict[str, Array]: ...
