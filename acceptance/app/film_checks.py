"""Looking at each film, so that a bad one is known before it is traced, copied or judged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from acceptance.app.film_list import is_as_listed
from acceptance.app.setting_words import in_app_words
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.samples import from_each_in_turn, in_random_order
from acceptance.app.state.state import TestState
from acceptance.app.storage.film_table import CheckedFile, Fault
from acceptance.app.storage.project import Project
from acceptance.catalog.decoder import Progress, decode_films
from acceptance.catalog.film import Decoding, Film
from acceptance.catalog.heads import FoundHead, find_head
from acceptance.catalog.shape import Pose
from acceptance.images.header import Header
from acceptance.images.pool import WORKERS
from acceptance.images.reader import read_header
from acceptance.images.tone import tone_fault
from acceptance.images.worker import Decoded
from acceptance.scale.scales import listed_scale
from models.common.errors import InputError
from models.common.messages import film_name
from models.first_stage import load_first_stage
from models.model import Model, load_model

_FILMS_AT_ONCE = 8
"""What has been found is stored after so many films."""


@cache
def bundled_model() -> Model:
    """The bundled model, which the app loads once."""
    return load_model(callers=WORKERS)


def check_films(project: Project, progress: Progress) -> None:
    """Check every film that has not been checked as it now is, each device's first ones ahead."""
    if project.has_images:
        check_first(project, _most_needed_first, progress)


def _most_needed_first(state: TestState) -> list[ProjectFilm]:
    orders = [sample.films for sample in state.samples]
    orders = orders or [in_random_order(device.films) for device in state.devices]
    in_turn = from_each_in_turn(orders)
    return list(dict.fromkeys([*in_turn, *state.films]))


def check_first(
    project: Project,
    wanted: Callable[[TestState], Iterable[ProjectFilm]],
    progress: Progress | None = None,
) -> None:
    """Check the films that some work needs, without waiting for the check of the whole folder.

    Args:
        project: The test.
        wanted: Chooses the films. It is asked again, since a bad film gives its place to another.
        progress: Told of the films that have been checked.
    """
    tried: set[int] = set()
    while True:
        unchecked = [film for film in wanted(project.state) if not film.file.is_checked]
        films = [film for film in unchecked if film.id not in tried]
        if not films:
            return
        tried.update(film.id for film in films)
        for start in range(0, len(films), _FILMS_AT_ONCE):
            if progress:
                progress(start, len(films))
            _check(project, films[start : start + _FILMS_AT_ONCE])


def _check(project: Project, films: Sequence[ProjectFilm]) -> None:
    """A file that has changed or gone is left unchecked. No work can begin on it."""
    present = [film for film in films if is_as_listed(project.images, film.file)]
    findings = []
    for film, head in _heads_in(project, present):
        digest = None if isinstance(head, InputError) else head.digest
        if digest and film.file.sha256:
            project.sightings.note_pixels(film.file.sha256, digest)
        fault = _fault(head, film.file.located_in(project.images))
        findings.append(CheckedFile(film.id, film.file.stamp, digest, fault))
    project.films.note_findings(findings)


def _heads_in(
    project: Project, films: Sequence[ProjectFilm]
) -> Iterator[tuple[ProjectFilm, FoundHead | InputError]]:
    model = load_first_stage(WORKERS)  # It is enough to tell a lateral cephalogram.

    def look_at(film: Film, decoded: Decoded) -> FoundHead:
        head = find_head(model, decoded.prepared[0], film.pose)
        return replace(head, digest=decoded.digest)

    listed = {_as_film(project, film): film for film in films}
    for film, head in decode_films(list(listed), (model.card.input,), look_at):
        yield listed[film], head


def _as_film(project: Project, film: ProjectFilm) -> Film:
    """As much of a catalog's film as is needed to decode it upright, with square pixels."""
    file = film.file
    return Film(
        key=film.path,
        label=film_name(film.path),
        header=Header(film.file.located_in(project.images), (file.width, file.height)),
        scale=listed_scale(None, stated_xy_mm=film.spacing_xy_mm),
        decoding=Decoding(apply_exif=bool(file.turned_by_exif)),
        pose=Pose(file.quarter_turns, bool(file.faces_left)),
    )


def _fault(head: FoundHead | InputError, path: Path) -> str | None:
    if isinstance(head, InputError):
        return in_app_words(head.reason)
    if not head.prediction.looks_lateral:
        return Fault.HIDDEN if _is_hidden_by_its_tags(path) else Fault.NOT_LATERAL
    return None


def _is_hidden_by_its_tags(path: Path) -> bool:
    try:
        return tone_fault(read_header(path)) is not None
    except InputError:  # It has changed since it was decoded.
        return False
