"""The headers of everything in a folder tree."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from acceptance.images.dicom.dataset import is_dicom_file
from acceptance.images.header import EXPORT_AGAIN, Header
from acceptance.images.reader import read_header
from models.common.errors import InputError

IMAGE_SUFFIXES = {
    ".dcm", ".dicom", ".dic", ".ima", ".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff",
}  # fmt: skip
NOT_AN_IMAGE = f"is empty, or is not a DICOM, PNG, JPEG, BMP or TIFF image. {EXPORT_AGAIN}"


@dataclass
class Folder:
    """The images in a folder tree. Keys are paths below the root, with forward slashes."""

    headers: dict[str, Header] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    """Images and folders that could not be read, with the reason."""
    strays: list[str] = field(default_factory=list)


def scan(root: Path, device_tags: Sequence[str] = ()) -> Folder:
    """Read the header of every image below `root`, which may also be a single image."""
    if not root.exists():
        raise InputError(root, "does not exist", "Give the folder that holds the images.")
    folder = Folder()
    folder.headers.update(headers_in(root, folder, device_tags))
    if not folder.headers and not folder.unreadable:
        raise InputError(
            root,
            "holds no DICOM, PNG, JPEG, BMP or TIFF image",
            "Check --images, and unpack any archive first.",
        )
    return folder


def headers_in(
    root: Path, others: Folder, device_tags: Sequence[str]
) -> Iterator[tuple[str, Header]]:
    """Yield each image's name and header in turn, and note every other file in `others`."""
    for path in _files(root, others) if root.is_dir() else [root]:
        name = root.name if path == root else path.relative_to(root).as_posix()
        try:
            header = read_header(path, device_tags) if path.is_file() else None
        except InputError as error:
            others.unreadable[name] = error.reason
            continue
        if header:
            yield name, header
        elif _should_be_an_image(path):
            others.unreadable[name] = NOT_AN_IMAGE
        else:
            others.strays.append(name)


def _should_be_an_image(path: Path) -> bool:
    """A report or a presentation state is named .dcm too, and nothing is wrong with it."""
    named = path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("._")
    return named and not (path.is_file() and is_dicom_file(path))


def _files(root: Path, folder: Folder) -> Iterator[Path]:
    """Each folder is entered once, under its own name before any link's, so link loops end."""
    entered: set[str] = set()
    plain = [root]
    linked: list[Path] = []
    while plain or linked:
        directory = plain.pop() if plain else linked.pop()
        if (real := os.path.realpath(directory)) in entered:
            continue
        entered.add(real)
        try:
            children = sorted(directory.iterdir())
        except OSError as error:
            folder.unreadable[directory.relative_to(root).as_posix()] = (
                f"is a folder that cannot be opened ({error.strerror}). Check its permissions."
            )
            continue
        for child in children:
            if os.path.isdir(child):
                (linked if child.is_symlink() else plain).append(child)
            else:
                yield child
