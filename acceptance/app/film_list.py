"""The project's list of films. The image files are only ever read."""

import json
import time
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from acceptance.app.digests import keyed
from acceptance.app.facts import LeftOut
from acceptance.app.setting_words import in_app_words
from acceptance.app.state.state import TestState
from acceptance.app.storage.film_table import StoredFilm
from acceptance.app.storage.project import Project
from acceptance.catalog.decoder import Progress
from acceptance.catalog.devices import device_tags
from acceptance.catalog.patients import known_person_in
from acceptance.catalog.subgroups import age_band
from acceptance.images.folder import Folder, headers_in
from acceptance.images.formats import READ_FORMATS
from acceptance.images.header import Header
from models.common.errors import InputError
from models.common.files import sha256_of
from models.common.messages import Message
from models.common.text import printable

_SAVE_EVERY_S = 0.4
_NO_IMAGE = Message("holds no {formats}", formats=READ_FORMATS)


def checked_folder(project: Project, folder: Path) -> Path:
    """Return the full path of a folder that can be a test's folder of films.

    Raises:
        InputError: It is no folder, holds the project, or holds no image.
    """
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise InputError(folder, "is not a folder", "Choose the one that holds the films.")
    if project.folder.is_relative_to(folder):
        raise InputError(folder, "holds the project itself", "Choose a folder of films alone.")
    others = Folder()
    has_an_image = any(headers_in(folder, others, ()))
    if not has_an_image and not others.unreadable:
        raise InputError(folder, _NO_IMAGE, "Choose another folder.")
    return folder


def has_moved_to(project: Project, folder: Path) -> bool:
    """Whether the test's own folder is gone, and `folder` holds its films."""
    if not project.get("images") or project.has_images:
        return False
    known = [film.file for film in project.state.films]
    return _holds_most(folder, [file for file in known if file.sha256] or known)


def choose_folder(project: Project, folder: Path) -> None:
    """Take `folder` for the test's films. Those of another folder are forgotten.

    Raises:
        InputError: The folder cannot be used, or work would be lost. Nothing changes then.
    """
    folder = checked_folder(project, folder)
    if project.get("images") == str(folder):
        return
    state = project.state
    known = [film.file for film in state.films]
    with_work = state.files_worked_on or _with_choices(state)
    if with_work and not _holds_most(folder, with_work):
        cause = f"does not hold the films that were worked on, such as {with_work[0].path}"
        raise InputError(folder, cause, "Choose where they are now, or start a new test.")
    if not with_work and not _holds_most(folder, known):
        project.films.clear()
    project.set("images", str(folder))


def _with_choices(state: TestState) -> list[StoredFilm]:
    """The films of which the clinic has said something: their device, their size or their place."""
    arrangement = state.arrangement
    chosen = {film for film, xy_mm in arrangement.given_xy_mm.items() if xy_mm}
    chosen.update(arrangement.moved)
    chosen.update(fact.film for fact in state.record.facts(LeftOut))
    return [file for file in state.files if file.id in chosen and not file.is_gone]


def _holds_most(folder: Path, films: Sequence[StoredFilm]) -> bool:
    n_there = sum(_holds(folder, film) for film in films)
    return n_there > len(films) / 2


def _holds(folder: Path, film: StoredFilm) -> bool:
    if not is_unchanged(folder, film):
        return False
    if film.sha256:
        return True
    # Another folder's films may have the same names, but hardly the same sizes too.
    return _size_in(_stamp(film.located_in(folder))) == _size_in(film.stamp)


def _stamp(path: Path) -> str:
    """The file's size and time, by which a change is noticed without reading it."""
    status = path.stat()
    return f"{status.st_size}-{status.st_mtime_ns}"


def _size_in(stamp: str) -> str:
    return stamp.partition("-")[0]


def is_unchanged(folder: Path, film: StoredFilm) -> bool:
    """Whether the film's file is in `folder`, as it was when work on it began."""
    path = film.located_in(folder)
    if not path.is_file():
        return False
    if film.sha256 is None or _stamp(path) == film.stamp:
        return True
    return sha256_of(path) == film.sha256


def is_as_listed(folder: Path, film: StoredFilm) -> bool:
    """Whether the film's file is in `folder`, and its row still describes it."""
    if not is_unchanged(folder, film):
        return False
    return bool(film.sha256) or _stamp(film.located_in(folder)) == film.stamp


def begin_work_on(project: Project, film: StoredFilm) -> None:
    """Note the content of the film's file, so that a later change is noticed.

    Raises:
        InputError: The file has changed or gone since it was listed.
    """
    if not is_unchanged(project.images, film):
        remedy = "Restore it, or choose its new folder under Films."
        raise InputError(film.path, "has changed or gone", remedy)
    if film.sha256:
        return
    path = film.located_in(project.images)
    if _stamp(path) != film.stamp:
        raise InputError(film.path, "has changed", "Read the folder again, under Films.")
    project.films.note_content(film.id, sha256_of(path))


def scan(project: Project, progress: Progress) -> None:
    """List the folder's films. They are stored as they are read, so that the page can show them.

    Raises:
        InputError: The folder holds no image.
    """
    seed = project.get("seed")
    others = Folder()
    found = set()
    unsaved = []
    last_saved = 0.0
    project.set("partly_read", True)
    for n_read, (name, header) in enumerate(headers_in(project.images, others, device_tags(())), 1):
        unsaved.append(_columns(name, header, seed))
        found.add(printable(name))
        if time.monotonic() - last_saved > _SAVE_EVERY_S:
            project.films.add(unsaved, project.state.next_batch)
            progress(n_read, 0)
            unsaved = []
            last_saved = time.monotonic()
    project.films.add(unsaved, project.state.next_batch)

    if not found and not others.unreadable:
        raise InputError(project.images, _NO_IMAGE, "Choose another folder.")
    project.set("strays", len(others.strays))
    project.films.finish_reading(found, in_app_words(others.unreadable), project.state.with_work)
    project.set("partly_read", False)


def headers_of(project: Project) -> Folder:
    """The headers of the test's films, read from their files. Empty if the folder is not there."""
    if not project.has_images:
        return Folder()
    return _headers(project.images, len(project.state.files), project.state.last_film)


@lru_cache(maxsize=1)
def _headers(images: Path, n_films: int, last_film: int) -> Folder:
    """The numbers change when the folder is read again and has other films."""
    folder = Folder()
    folder.headers.update(headers_in(images, folder, ()))
    return folder


def _columns(name: str, header: Header, seed: int) -> dict[str, object]:
    """The film's row in the table of films."""
    x_mm, y_mm = header.spacing.xy_mm if header.spacing else (None, None)
    width, height = header.size_wh
    return {
        "path": printable(name),
        "draw": keyed(seed, name),
        "stamp": _stamp(header.path),
        "passed_over": in_app_words(_why_passed_over(name, header)),
        "turned_by_exif": header.turned_by_exif,
        "tags": json.dumps(dict(header.device_tags)),
        "patient": keyed(seed, known_person_in(header) or name),
        "date": header.acquired.isoformat() if header.acquired else None,
        "age_band": age_band(header.age_years),
        "width": width,
        "height": height,
        "tagged_x": x_mm,
        "tagged_y": y_mm,
        "quarter_turns": header.quarter_turns,
        "faces_left": bool(header.faces_left),
    }


def _why_passed_over(name: str, header: Header) -> Message | None:
    if printable(name) != name:
        return Message("has a name that cannot be stored. Rename it.")
    fault = header.fault()
    if fault:
        return fault
    view = header.other_view or header.likely_other_view
    if view:
        return Message("is {view}.", view=view)
    return None
