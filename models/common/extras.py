"""Telling the user which optional part of the project a command needs."""

import sys
from importlib.util import find_spec
from pathlib import Path

from models.common.errors import CephError

TRAIN_MODULES = ("torch", "timm", "safetensors", "onnx", "onnxscript", "cv2")


def require_extra(extra: str, *modules: str) -> None:
    """Raise a CephError that says how to install `extra`, if any of `modules` is missing."""
    if missing := [name for name in modules if find_spec(name) is None]:
        # What uv has installed as a tool has no pip of its own.
        by_uv = Path(sys.prefix, "uv-receipt.toml").exists()
        installer = "uv tool install --python 3.12" if by_uv else "pip install"
        raise CephError(
            f"This needs {', '.join(missing)}. In the project's folder, run:\n"
            f'  {installer} ".[{extra}]"'
        )
