"""Copies of films for a vendor, and the way from a copy's name back to its film."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from PIL import Image, ImageDraw

from acceptance.catalog.burnt_in_text import Blanking, blank_text
from acceptance.catalog.decoder import Progress, decode_films
from acceptance.catalog.film import Film
from acceptance.catalog.heads import FoundHead, HeadFinder, ticks_in
from acceptance.catalog.names import NameIndex
from acceptance.images.deidentified import (
    COPY_NAME,
    COPY_UID,
    SUFFIXES,
    CopyFormat,
    copy_name,
    copy_of,
    copy_uid,
)
from acceptance.images.header import Header
from acceptance.images.worker import Decoded
from acceptance.scale.ticks import Ticks
from acceptance.tables.records import TracingFile
from models.common.arrays import Grey
from models.common.errors import InputError
from models.common.messages import Message, film_name
from models.text_detector import Box, find_text

_FILMS_AT_ONCE = 32
"""The search for the films of copies can stop after each batch of so many."""
_PICTURE_SIZE_WH = (800, 800)
_PICTURE_QUALITY = 70
_BOX_COLOUR = "#ff8c1a"
_BOX_WIDTH_PX = 3
BURNT_IN = Message("is held back, as its tags say that text about the patient is burnt into it.")
NOT_LATERAL = Message("is held back, as it does not look like a lateral cephalogram.")
NOT_LOOKED_AT = Message("is held back, as it could not be read when it was checked. Try again.")


class Copy(NamedTuple):
    """One film's copy: its file's name and bytes, and the names that a product may give it."""

    file_name: str
    data: bytes
    names: tuple[str, str]


class Outcome(NamedTuple):
    """What became of one film. It is small, so that all can be kept for the contact sheet."""

    film: Film
    copy_name: str | None = None
    """The name of its copy's file, unless it was held back."""
    why_held_back: Message | None = None
    """It completes a sentence that starts with the film's name."""
    film_picture: bytes = b""
    """A small JPEG of the film, with a box around any text. Empty if the film was not decoded."""
    copy_picture: bytes = b""
    """The same of its copy, if that differs."""

    @property
    def is_blanked(self) -> bool:
        """Whether it has a copy in which text was blanked."""
        return bool(self.copy_picture)


def copies_of(
    films: Sequence[Film],
    finder: HeadFinder,
    form: CopyFormat,
    progress: Progress | None = None,
) -> Iterator[tuple[Outcome, Copy | None]]:
    """Make a de-identified copy of each film, with any burnt-in text blanked.

    A letter or a photograph cannot be de-identified, so only a picture in which the bundled model
    finds a lateral head is copied.

    Args:
        films: Films that have a file.
        finder: The bundled model.
        form: The format of the copies.
        progress: Told of each film that is copied.

    Yields:
        What became of each film, with its copy unless it was held back.
    """

    def copy(film: Film, decoded: Decoded) -> tuple[Outcome, Copy | None]:
        return _copy(film, decoded, heads.get(film), form)

    for film in films:
        if film.unscored:
            yield Outcome(film, why_held_back=film.unscored), None
    readable = [film for film in films if not film.unscored]
    heads = finder.find(readable)
    for film, made in decode_films(readable, (), copy, progress, full_size=True):
        if isinstance(made, InputError):
            yield Outcome(film, why_held_back=made.reason), None
        else:
            yield made


def _copy(
    film: Film, decoded: Decoded, head: FoundHead | None, form: CopyFormat
) -> tuple[Outcome, Copy | None]:
    assert film.header and decoded.grey is not None
    blanking = _blanking(film, decoded, head)
    film_picture = _small_picture(decoded.grey, blanking.boxes)
    if blanking.why_held_back:
        return Outcome(film, None, blanking.why_held_back, film_picture), None

    # The digest is that of the film's own pixels, so that a blanked copy leads back to it too.
    name = copy_name(decoded.digest)
    spacing = film.scale.as_spacing() if film.scale else None
    data = copy_of(blanking.grey, decoded.digest, film.header, spacing, form)
    copy = Copy(f"{name}.{SUFFIXES[form]}", data, (name, copy_uid(decoded.digest)))
    copy_picture = _small_picture(blanking.grey) if blanking.boxes else b""
    return Outcome(film, copy.file_name, None, film_picture, copy_picture), copy


def _blanking(film: Film, decoded: Decoded, head: FoundHead | None) -> Blanking:
    assert film.header and decoded.grey is not None
    if film.header.burnt_in:
        return Blanking(decoded.grey, why_held_back=BURNT_IN)
    if head is None:
        return Blanking(decoded.grey, why_held_back=NOT_LOOKED_AT)
    if not head.prediction.looks_lateral:
        reason = NOT_LATERAL
        if film.tone_fault:
            reason = Message("is held back, as it {fault}", fault=film.tone_fault)
        return Blanking(decoded.grey, why_held_back=reason)
    points_px = head.place_px

    def read_ruler(grey: Grey) -> Ticks | None:
        return ticks_in(film, replace(decoded, grey=grey), points_px, head.pose, or_drawn=False)

    return blank_text(decoded.grey, find_text(decoded.grey), points_px, read_ruler)


def _small_picture(grey: Grey, boxes: Sequence[Box] = ()) -> bytes:
    picture = Image.fromarray(grey)
    picture.thumbnail(_PICTURE_SIZE_WH)
    zoom = picture.width / grey.shape[1]
    picture = picture.convert("RGB")
    pen = ImageDraw.Draw(picture)
    for box in boxes:
        pen.rectangle([edge * zoom for edge in box], outline=_BOX_COLOUR, width=_BOX_WIDTH_PX)
    file = BytesIO()
    picture.save(file, "JPEG", quality=_PICTURE_QUALITY)
    return file.getvalue()


def films_of_copies(
    files: Iterable[TracingFile],
    headers: Mapping[str, Header],
    known: Iterable[str],
    progress: Progress | None,
) -> dict[str, str]:
    """Find the films whose copies the files name.

    A copy is named for its film's pixels, so films are decoded until all have been found.

    Args:
        files: The tracings and the products' files.
        headers: The films of the folder, by key.
        known: The names of copies whose films the user has given.
        progress: Told of the films that are decoded.

    Returns:
        By the name or the UID of each copy that was found, the key of its film.
    """
    # The folder may hold the copies themselves, which are then found by name like any film.
    in_the_folder = _copy_names_in(headers)
    in_the_folder |= {header.sop_instance_uid or "" for header in headers.values()}
    wanted = _copies_named_in(files) - in_the_folder - set(known)
    if not wanted:
        return {}

    films = [Film(key, film_name(key), header) for key, header in headers.items()]
    # Of two films with the same pixels, a copy must lead to the one that is traced.
    index = NameIndex(headers)
    named = {key for file in files for row in file.tracings for key in index.find(row.image).names}
    films.sort(key=lambda film: film.key not in named)
    found: dict[str, str] = {}
    for start in range(0, len(films), _FILMS_AT_ONCE):
        batch = films[start : start + _FILMS_AT_ONCE]
        for film, digest in decode_films(batch, (), lambda _, decoded: decoded.digest):
            if isinstance(digest, InputError):
                continue
            for name in wanted & {copy_name(digest), copy_uid(digest)}:
                found.setdefault(name, film.key)
        if progress:
            progress(start + len(batch), len(films))
        if len(found) == len(wanted):
            break
    return found


def _copies_named_in(files: Iterable[TracingFile]) -> set[str]:
    """The names and UIDs of copies, in the films' names or among the IDs in a patient's file."""
    texts = []
    for file in files:
        for row in file.tracings:
            texts.append(row.image)
            if row.whose:
                texts += row.whose.ids
    uids = {text for text in texts if COPY_UID.fullmatch(text)}
    return _copy_names_in(texts) | uids


def _copy_names_in(texts: Iterable[str]) -> set[str]:
    """Spelled as `copy_name` does. A product may change the hyphen or the letter case."""
    digests = {digest for text in texts for digest in COPY_NAME.findall(text)}
    return {copy_name(digest.lower()) for digest in digests}
