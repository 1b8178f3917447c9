"""The files that the browser sends. Each upload is a folder of the project, named by its token."""

import re
import secrets
from collections.abc import AsyncIterator
from itertools import islice
from pathlib import Path

from acceptance.app.storage.project import Project
from acceptance.tables.formats import FORMAT_SUFFIXES
from acceptance.tables.sources import SHEET_SUFFIXES, open_sources
from models.common.errors import CephError
from models.common.files import atomic_path, check_size

UPLOADS = "uploads"
_UNSAFE_CHARACTER = re.compile(r'[<>:"/\\|?*\x00-\x1f\ud800-\udfff]')
"""Only what Windows forbids is replaced, since a file's name may say which film it is of."""
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", re.IGNORECASE)
_LONGEST_NAME = 80


async def store_upload(
    project: Project, name: str, chunks: AsyncIterator[bytes], stated_bytes: int, beside: str = ""
) -> str:
    """Save one file that the browser is sending.

    Args:
        project: The test that it is for.
        name: Its name on the user's computer.
        chunks: Its content.
        stated_bytes: Its size according to the browser.
        beside: The token of an upload that it is to join.

    Returns:
        The upload's token.

    Raises:
        CephError: The file is too large, or the upload already has a file of that name.
    """
    folder = _folder_of(project, beside) if beside else _new_folder(project)
    path = folder / safe_name(name)
    if path.exists():
        raise CephError(f"Two files are called {name}. Give a zip of their folders instead.")
    check_size(Path(path.name), stated_bytes)
    with atomic_path(path) as staged, staged.open("wb") as file:
        async for chunk in chunks:
            check_size(Path(path.name), file.tell() + len(chunk))
            file.write(chunk)
    return folder.name


def uploaded(project: Project, token: str) -> Path:
    """The file of the upload with that token, or its folder if it has several."""
    folder = _folder_of(project, token)
    first, *others = islice(folder.iterdir(), 2)
    return folder if others else first


def joined_uploads(project: Project, earlier: Path, added: Path) -> Path:
    """Make a new upload with the results in two others. Any zip is unpacked into it.

    Raises:
        InputError: One of them cannot be opened.
    """
    folder = _new_folder(project)
    for upload in (earlier, added):
        for source in open_sources(upload, FORMAT_SUFFIXES | SHEET_SUFFIXES, None).files:
            if source.data:
                parts = [safe_name(part) for part in source.name.split("/")]
                _keep_both(folder, Path(*parts), source.data)
    return folder


def _keep_both(folder: Path, name: Path, data: bytes) -> None:
    """A file's name may tell its film, so another of that name goes into a folder of its own."""
    path = folder / name
    while path.exists() and path.read_bytes() != data:
        path = path.parent / "added" / path.name
    with atomic_path(path) as staged:
        staged.write_bytes(data)


def _new_folder(project: Project) -> Path:
    return project.folder / UPLOADS / f"upload-{secrets.token_hex(6)}"


def _folder_of(project: Project, token: str) -> Path:
    for folder in (project.folder / UPLOADS).glob("*"):
        if folder.name == token:
            return folder
    raise CephError("Choose the file again.")


def safe_name(name: str) -> str:
    """A name that any system can store. A usual one stays as it is, since it may tell the film."""
    safe = _UNSAFE_CHARACTER.sub("_", name)
    safe = safe[-_LONGEST_NAME:].strip(" .")
    if not safe or _RESERVED_ON_WINDOWS.match(safe):
        return f"_{safe}"
    return safe
