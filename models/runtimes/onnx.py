"""ONNX files, through onnxruntime."""

import os
import sys
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from models.common.arrays import Array
from models.common.errors import CephError, InputError
from models.common.messages import Message, Private, Setting
from models.runtimes.base import Shape

CPU = "CPUExecutionProvider"
_REMOTE = "AzureExecutionProvider"
_LOG_ONLY_FATAL_ERRORS = 4
_INPUT_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


def import_onnxruntime() -> Any:
    """Import it only now, so that exports can be judged on a computer where it does not load."""
    try:
        import onnxruntime
    except (ImportError, OSError) as error:
        remedy = "Install ceph-accept again."
        if sys.platform == "win32" or "DLL" in str(error):
            remedy = (
                "Install the current Microsoft Visual C++ Redistributable"
                " (winget install Microsoft.VCRedist.2015+.x64), and run again."
            )
        raise CephError(
            f"onnxruntime, which runs models, does not load ({error}). {remedy}"
        ) from error
    return onnxruntime


class OnnxRuntime:
    """An ONNX file, opened as a `Runtime`.

    Args:
        path: The file.
        provider: The execution provider, if that is not the CPU.
        callers: How many threads will predict at once.
        content: What to run in place of the file's own content.
    """

    def __init__(
        self,
        path: Path,
        provider: str | None = None,
        callers: int = 1,
        content: bytes | None = None,
    ) -> None:
        self._session = _open_session(path, provider, callers, content)
        self._input = _image_input(self._session, path)
        self.input_shape = _shape_of(self._input)
        self.output_shapes = {node.name: _shape_of(node) for node in self._session.get_outputs()}
        self.metadata: Mapping[str, str] = self._session.get_modelmeta().custom_metadata_map
        self.takes_bytes: bool = self._input.type == "tensor(uint8)"
        # A provider that fails must stop the run, not hand over to another in silence.
        self._session.disable_fallback()
        self.provider: str = self._session.get_providers()[0]
        # Some providers, DirectML among them, allow one call at a time.
        self._lock = nullcontext() if self.provider == CPU else threading.Lock()

    def run(self, batch: Array) -> dict[str, Array]:
        """Run the model on a batch, and return each output by name."""
        if self.takes_bytes:
            batch = np.rint(batch)
        feed = {self._input.name: batch.astype(_INPUT_TYPES[self._input.type], copy=False)}
        with self._lock:
            outputs = self._session.run(None, feed)
        return dict(zip(self.output_shapes, outputs, strict=True))


def _open_session(path: Path, provider: str | None, callers: int, content: bytes | None) -> Any:
    onnxruntime = import_onnxruntime()
    onnxruntime.disable_telemetry_events()
    options = _session_options(callers)
    providers = [_full_provider_name(provider) if provider else CPU]
    if CPU not in providers:
        providers.append(CPU)
    try:
        return onnxruntime.InferenceSession(content or str(path), options, providers=providers)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise InputError(
            path,
            f"is not an ONNX model that onnxruntime can load ({error})",
            "Copy or export it again; any external data file must lie beside it.",
        ) from error


def _session_options(callers: int) -> Any:
    options = import_onnxruntime().SessionOptions()
    options.log_severity_level = _LOG_ONLY_FATAL_ERRORS
    if callers > 1:
        # Whole images side by side use the cores better than threads within one image.
        cores = os.cpu_count() or 1
        options.intra_op_num_threads = max(1, cores // callers)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    else:
        options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _image_input(session: Any, path: Path) -> Any:
    """Return the model's only input, which must be of a type that can hold an image."""
    inputs = session.get_inputs()
    if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES:
        found = ", ".join(f"{node.name}: {node.type}" for node in inputs)
        remedy = "Export it with the image as its only input."
        raise InputError(path, f"takes ({found}), not one image", remedy)
    return inputs[0]


def _shape_of(node: Any) -> Shape:
    return tuple(size if isinstance(size, int) and size > 0 else None for size in node.shape)


def _full_provider_name(provider: str) -> str:
    """Find a provider on this computer by its name or a short form, such as "cuda"."""
    available: list[str] = import_onnxruntime().get_available_providers()
    local = [name for name in available if name != _REMOTE]
    wanted = provider.casefold()
    for name in local:
        if name.casefold() in (wanted, f"{wanted}executionprovider"):
            return name
    raise InputError(
        Message("{setting} {name}", setting=Setting("provider"), name=Private(provider)),
        "is not in this build of onnxruntime",
        f"Choose from {', '.join(local)}, or install the onnxruntime package that has it.",
    )
