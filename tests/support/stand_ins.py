"""Models whose behaviour is known exactly, in place of an ONNX file."""

from pathlib import Path

import numpy as np

from models.architectures import ARCHITECTURES
from models.model import Model


class _Runtime:
    provider, input_shape = "stand-in", (None,)

    def __init__(self, answer):
        self._answer, self.calls = answer, 0

    def run(self, batch):
        self.calls += 1
        return {name: np.array([value]) for name, value in self._answer(batch[0, 0]).items()}


def stand_in(answer, architecture="guided", **card):
    """`answer` gives each output by name, from the input's greys (row, column) from 0 to 1."""
    Path("stand-in.onnx").touch()
    return Model(Path("stand-in.onnx"), _Runtime(answer), ARCHITECTURES[architecture].card(**card))
