"""The real networks, run only once on each input however many tests show it to them."""

import hashlib

import pytest

from models.runtimes.onnx import OnnxRuntime

_OUTPUTS = {}


@pytest.fixture(scope="module", autouse=True)
def remembered_outputs():
    """Import it into a test module whose films recur. Each model is known by its card."""
    run = OnnxRuntime.run

    def run_once(self, batch):
        key = self.embedded_card, hashlib.sha256(batch.tobytes()).digest()
        if key not in _OUTPUTS:
            _OUTPUTS[key] = run(self, batch)
        return {name: values.copy() for name, values in _OUTPUTS[key].items()}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(OnnxRuntime, "run", run_once)
        yield
