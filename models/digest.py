"""The digest of a model's file, with any weights that it keeps beside it."""

import hashlib
from pathlib import Path

from models.common.files import sha256_of

_LOCATION_KEY = "location"
"""Under this, a tensor names the file that holds its values."""


def model_sha256(path: Path) -> str:
    """Return the file's SHA-256 or, for ONNX with external data, one of all its files."""
    external = _external_files(path)
    if not external:
        return sha256_of(path)
    digests = [sha256_of(file) for file in (path, *external)]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()


def _external_files(path: Path) -> list[Path]:
    if path.suffix.lower() != ".onnx" or _LOCATION_KEY.encode() not in path.read_bytes():
        return []
    import onnx  # It is slow to import, and a model that is one file does without it.

    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
    except Exception:  # Opening the model will say what is wrong with it.
        return []
    entries = [entry for tensor in model.graph.initializer for entry in tensor.external_data]
    names = {entry.value for entry in entries if entry.key == _LOCATION_KEY}
    files = [path.parent / name for name in sorted(names)]
    return [file for file in files if file.is_file()]
