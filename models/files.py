"""Writing files whole or not at all, and fingerprinting them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from models.errors import InputError


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """A temporary folder inside `parent`, from which a rename into place is atomic."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=".partial-", dir=parent))
    except OSError as error:
        raise InputError(
            parent,
            f"cannot be written to ({error.strerror})",
            "Give --out a place that you can write to.",
        ) from error
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to write, file or folder; it becomes `target` only if the block succeeds."""
    with staging_folder(target.parent) as folder:
        staged = folder / target.name
        yield staged
        if staged.is_dir() and target.is_dir():
            os.replace(target, folder / f"{target.name}.old")
        os.replace(staged, target)


def write_text(target: Path, text: str) -> None:
    with atomic_path(target) as staged:
        staged.write_text(text, encoding="utf-8", newline="")


def sha256_of(path: Path) -> str:
    """SHA-256 of a file, or of a folder's relative file names and contents in sorted order."""
    if path.is_file():
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    digest = hashlib.sha256()
    for name in sorted(p.relative_to(path).as_posix() for p in path.rglob("*") if p.is_file()):
        digest.update(os.fsencode(name) + sha256_of(path / name).encode())
    return digest.hexdigest()
