"""Reading a user's files, writing files whole or not at all, and fingerprinting them."""

import errno
import hashlib
import logging
import os
import re
import shutil
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from models.common.errors import InputError

MAX_FILE_BYTES = 200 * 10**6
STAGING_PREFIX = ".partial-"
_NOT_THE_USERS = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_NOT_TEXT = re.compile("[\0\x81\x8d\x8f\x90\x9d]")
"""NUL, and the five bytes that Windows-1252 leaves undefined."""
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # it warns of every empty file


def read_bytes(path: Path) -> bytes:
    """Read a user's file whole. One that is unreadable or too large is an InputError."""
    try:
        check_size(path, path.stat().st_size)
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(
            path,
            f"cannot be read ({error.strerror})",
            "Check the path, and close the file if open.",
        ) from error
    check_size(path, len(data))
    return data


def is_clutter(name: str) -> bool:
    """Whether a path, written with slashes, is one that a system or an office program leaves."""
    return any(
        part.startswith(_NOT_THE_USERS) and part not in (".", "..") for part in name.split("/")
    )


def check_size(path: Path, size: int) -> None:
    """Refuse a file that holds, or unpacks to, over `MAX_FILE_BYTES`."""
    if size > MAX_FILE_BYTES:
        raise InputError(
            path,
            f"holds {size / 1e6:.0f} MB, past the limit of {MAX_FILE_BYTES // 10**6} MB",
            "Check that it is the file that you meant.",
        )


def decode_text(data: bytes, path: Path, encoding: str | None = None) -> str:
    """Decode by `encoding`, or else by the byte order mark, as UTF-8, or as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    refusal = InputError(
        path,
        f"is not text in {encoding or 'UTF-8, UTF-16, UTF-32 or Windows-1252'}",
        "Save it again as UTF-8 or .xlsx, or give --encoding.",
    )
    try:
        # Latin-1 takes any bytes, so the library never goes on to guess by statistics.
        text = (
            data.decode(encoding)
            if encoding
            else UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
        )
    except UnicodeError as error:
        raise refusal from error
    if text is None or _NOT_TEXT.search(text := text.rstrip("\0")):
        raise refusal
    return text.removeprefix("\ufeff")


def read_toml(path: Path, remedy: str) -> dict[str, Any]:
    """Parse a TOML file. If it is not valid, the error ends with `remedy`."""
    try:
        return tomllib.loads(decode_text(read_bytes(path), path))
    except ValueError as error:
        raise InputError(path, f"is not valid TOML ({error})", remedy) from error
    except RecursionError:
        raise InputError(path, "is nested too deeply", remedy) from None


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield a temporary folder inside `parent`, from which a rename into place is atomic."""
    # Not mkdtemp: on Windows its owner-only permissions stay with the files that are moved out.
    folder = parent / f"{STAGING_PREFIX}{uuid.uuid4().hex[:8]}"
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise unwritable(parent, error) from error
    try:
        yield folder
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise unwritable(parent, error) from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def unwritable(folder: Path, error: OSError) -> InputError:
    """Make the error for a folder that cannot be written to, without naming a staging folder."""
    shown = next(p for p in (folder, *folder.parents) if STAGING_PREFIX not in str(p))
    remedy = "Choose another --out, one that you can write to and that has room."
    return InputError(shown, f"cannot be written to ({error.strerror})", remedy)


def flush_to_disk(path: Path) -> None:
    """Flush a file, or all in a folder, so that a power cut cannot leave an empty one in place."""
    for file in filter(Path.is_file, (path, *path.rglob("*"))):
        with file.open("r+b") as opened:
            os.fsync(opened.fileno())


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to write, file or folder; it becomes `target` only if the block succeeds."""
    with staging_folder(target.parent) as folder:
        staged = folder / target.name
        yield staged
        flush_to_disk(staged)
        if staged.is_dir() and target.is_dir():
            os.replace(target, folder / f"{target.name}.old")
        os.replace(staged, target)


def write_text(target: Path, text: str) -> None:
    """Write a UTF-8 file whole or not at all, with its line ends as given."""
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
