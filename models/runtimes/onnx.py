"""ONNX files, through onnxruntime."""

import os
import sys
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from models.card import CARD_KEY
from models.common.arrays import Array
from models.common.errors import CephError, InputError
from models.runtimes.base import Shape

CPU = "CPUExecutionProvider"
_REMOTE = "AzureExecutionProvider"
_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


def _onnxruntime() -> Any:
    """Imported late: exported points can be judged on a computer where it does not load."""
    try:
        import onnxruntime
    except (ImportError, OSError) as error:
        remedy = (
            "Install the current Microsoft Visual C++ Redistributable"
            " (winget install Microsoft.VCRedist.2015+.x64), and run again."
            if sys.platform == "win32" or "DLL" in str(error)
            else "Install ceph-accept again."
        )
        raise CephError(
            f"onnxruntime, which runs models, does not load ({error}). {remedy}"
        ) from error
    return onnxruntime


class OnnxRuntime:
    """An ONNX file, opened as a `Runtime` for `callers` threads that predict at once."""

    def __init__(self, path: Path, provider: str | None = None, callers: int = 1) -> None:
        onnxruntime = _onnxruntime()
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        if callers > 1:
            # Whole images side by side use the cores better than threads within one image.
            options.intra_op_num_threads = max(1, (os.cpu_count() or 1) // callers)
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        else:
            options.add_session_config_entry("session.force_spinning_stop", "1")
        providers = list(dict.fromkeys([_resolve(provider), CPU]))
        try:
            self._session = onnxruntime.InferenceSession(str(path), options, providers=providers)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(
                path,
                f"is not an ONNX model that onnxruntime can load ({error})",
                "Copy or export it again; any external data file must lie beside it.",
            ) from error
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES:
            found = ", ".join(f"{node.name}: {node.type}" for node in inputs)
            remedy = "Export it with the image as its only input."
            raise InputError(path, f"takes ({found}), not one image", remedy)
        self._input = inputs[0]
        self.input_shape = _shape_of(self._input)
        self.output_shapes = {node.name: _shape_of(node) for node in self._session.get_outputs()}
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.embedded_card: str | None = metadata.get(CARD_KEY)
        self.takes_bytes: bool = self._input.type == "tensor(uint8)"
        # A provider that fails must stop the run, not hand over to another in silence.
        self._session.disable_fallback()
        self.provider: str = self._session.get_providers()[0]
        # Some providers, DirectML among them, allow one call at a time.
        self._turn = nullcontext() if self.provider == CPU else threading.Lock()

    def run(self, batch: Array) -> dict[str, Array]:
        """Run the model on a batch, and return each output by name."""
        if self.takes_bytes:
            batch = np.rint(batch)
        feed = {self._input.name: batch.astype(_INPUT_TYPES[self._input.type], copy=False)}
        with self._turn:
            return dict(zip(self.output_shapes, self._session.run(None, feed), strict=True))


def _shape_of(node: Any) -> Shape:
    return tuple(size if isinstance(size, int) and size > 0 else None for size in node.shape)


def _resolve(provider: str | None) -> str:
    local: list[str] = [
        name for name in _onnxruntime().get_available_providers() if name != _REMOTE
    ]
    wanted = (provider or CPU).casefold()
    for name in local:
        if name.casefold() in (wanted, f"{wanted}executionprovider"):
            return name
    raise InputError(
        f"--provider {provider}",
        "is not in this build of onnxruntime",
        f"Choose from {', '.join(local)}, or install the onnxruntime package that has it.",
    )
