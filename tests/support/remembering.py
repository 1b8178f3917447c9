"""The bundled network, opened once and run once on each input, however many tests use it."""

import hashlib
from functools import cache

import pytest

import models.first_stage
import models.model
from models.model import REFERENCE_PATH
from models.runtimes.onnx import OnnxRuntime

_OUTPUTS = {}


class _Remembering(OnnxRuntime):
    def run(self, batch):
        network = self.provider, *self.output_shapes
        key = network, batch.shape, batch.dtype, hashlib.sha256(batch.tobytes()).digest()
        if key not in _OUTPUTS:
            _OUTPUTS[key] = super().run(batch)
        return {name: values.copy() for name, values in _OUTPUTS[key].items()}


_opened = cache(_Remembering)


@pytest.fixture(scope="session", autouse=True)
def remembered_outputs():
    """Every other model, and a command that is run as a process of its own, computes afresh."""

    def runtime(path, *options):
        return (_opened if path == REFERENCE_PATH else OnnxRuntime)(path, *options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(models.model, "OnnxRuntime", runtime)
        patch.setattr(models.first_stage, "OnnxRuntime", _Remembering)
        yield
