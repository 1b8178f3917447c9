"""Copies of films for a vendor, and the way from a copy's name back to its film."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from acceptance.cohort.decoding import Progress, decode_films
from acceptance.cohort.films import Film
from acceptance.cohort.reading import Reading
from acceptance.images.copies import (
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
from acceptance.tracings.records import TracingFile
from models.common.errors import InputError

_AT_ONCE = 32
BURNT_IN = "is held back, as its tags say that text about the patient is burnt into it."


class Copy(NamedTuple):
    """One film's copy: its file's name and bytes, and the names that a product may give it."""

    file_name: str
    data: bytes
    names: tuple[str, str]


def copies_of(
    films: Sequence[Film], reading: Reading, form: CopyFormat, progress: Progress | None = None
) -> Iterator[tuple[Film, Copy | str]]:
    """Each film with its copy, or with why it has none."""

    def copy(film: Film, decoded: Decoded) -> Copy:
        assert film.header and decoded.grey is not None
        name, data = (
            copy_name(decoded.digest),
            copy_of(decoded.grey, decoded.digest, film.header, film.scale, form),
        )
        return Copy(f"{name}.{SUFFIXES[form]}", data, (name, copy_uid(decoded.digest)))

    held = {
        f: f.unscored or BURNT_IN for f in films if f.unscored or (f.header and f.header.burnt_in)
    }
    yield from held.items()
    wanted = [film for film in films if film not in held]
    for film, made in decode_films(wanted, (), reading, copy, progress, full_size=True):
        yield film, made.reason if isinstance(made, InputError) else made


def films_of_copies(
    files: Iterable[TracingFile],
    headers: Mapping[str, Header],
    known: Iterable[str],
    progress: Progress | None,
) -> dict[str, str]:
    """The film of each copy that the files name. Films are decoded until all have been found."""
    texts = [
        text
        for file in files
        for t in file.tracings
        for text in (t.image, *(t.whose.ids if t.whose else ()))
    ]
    wanted = {f"film-{name[5:].lower()}" for text in texts for name in COPY_NAME.findall(text)}
    wanted |= set(filter(COPY_UID.fullmatch, texts)) - {
        header.sop_instance_uid for header in headers.values()
    }
    wanted -= {
        *known,
        *(f"film-{name[5:].lower()}" for key in headers for name in COPY_NAME.findall(key)),
    }
    films, found = (
        [Film(key, key, header) for key, header in headers.items() if wanted],
        dict[str, str](),
    )
    for start in range(0, len(films), _AT_ONCE):
        for film, digest in decode_films(
            films[start : start + _AT_ONCE], (), Reading(), lambda _, got: got.digest
        ):
            for name in (
                wanted.intersection((copy_name(digest), copy_uid(digest)))
                if isinstance(digest, str)
                else ()
            ):
                found.setdefault(name, film.key)
        if progress:
            progress(min(start + _AT_ONCE, len(films)), len(films))
        if len(found) == len(wanted):
            break
    return found
