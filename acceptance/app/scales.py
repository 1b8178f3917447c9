"""The scale of a project's films, by the rulers that are found in them.

The catalog settles every scale. This module tells it what the project knows, and remembers what
the rulers of each device showed, so that one film can be settled without reading the others.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from acceptance.app.answers import answers_in_force, spec_of_films
from acceptance.app.digests import digest_of, keyed
from acceptance.app.facts import FilmsMoved, LeftOut
from acceptance.app.film_checks import bundled_model
from acceptance.app.results import comparison_of, decision_of, is_outdated
from acceptance.app.setting_words import in_app_words
from acceptance.app.state.film import ProjectFilm
from acceptance.app.storage.project import Project
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.film import Film
from acceptance.catalog.film_scales import with_hand_rulers
from acceptance.catalog.heads import HeadFinder, Viewer
from acceptance.catalog.pairs import Stated
from acceptance.catalog.scale_doubts import ABOUT_THE_DEVICE, is_answered
from acceptance.questions import Question
from acceptance.scale.device_ruler import DeviceRuler
from acceptance.scale.scales import BY_THE_CLINIC, Scale
from acceptance.scale.settling import shared_scale, with_shared_scale
from models.common.errors import CephError

_FILMS_TO_SEARCH = 20
"""How many of each device's films the Scale page searches."""
_VERSION_OF_THE_RULES = 3
"""A search that was stored under other rules for the scale is made again."""
_QUESTIONS_OF_COPIES = "last_copies_questions"


class Search(BaseModel):
    """What the search of some of a device's films showed."""

    ruler: DeviceRuler
    shared: dict[str, Scale]
    """For each kind of film whose rulers agree, the scale that they share."""
    searched: list[int]
    """The IDs of the films."""
    unchecked: list[int]
    """Those whose scale no ruler gives or checks."""
    widths_mm: dict[int, float]
    """By film, a pixel's width by the ruler, where one is used or checks the size."""
    given: str
    """A digest of the sizes that the clinic had given. The pitch outlasts a change of those."""
    questions: list[Question]
    """What it left open, in the app's words."""

    def widths_of(self, films: Sequence[ProjectFilm]) -> list[float]:
        """The `widths_mm` of those of these films that have one."""
        return [self.widths_mm[film.id] for film in films if film.id in self.widths_mm]


def catalog_of_project(
    project: Project, to_search: Collection[ProjectFilm], finder: HeadFinder, progress: Progress
) -> Catalog:
    """Catalog all the project's films, with no tracing.

    Args:
        project: The test.
        to_search: The films in which to look for the ruler.
        finder: Finds their heads.
        progress: Told of each film that is decoded.
    """
    paths = {film.path for film in to_search}
    tables = Tables(details={film.path: _stated(film) for film in project.state.films})
    purpose = Purpose(search=lambda films: [film for film in films if film.key in paths])
    return build_catalog(spec_of_films(project), tables, purpose, finder, progress)


def _stated(film: ProjectFilm) -> Stated:
    return Stated(device=film.device, spacing_xy_mm=film.stated_xy_mm, spacing_source=BY_THE_CLINIC)


def searches(project: Project) -> dict[str, Search | None]:
    """By device, what its rulers showed. None if its films or its answers are new since then."""
    stored = project.get("found_rulers", {})
    found: dict[str, Search | None] = {}
    for device in project.state.devices_to_scale:
        search = stored.get(_key_of_search(project, device.name))
        found[device.name] = Search(**search) if search else None
    return found


def devices_to_search(project: Project) -> dict[str, list[ProjectFilm]]:
    """The films to search, of each device whose films or given sizes are new since its search."""
    found = searches(project)
    to_search = {}
    for device, films in _films_to_search(project).items():
        search = found[device]
        if search is None or search.given != _digest_of_given_sizes(films):
            to_search[device] = films
    return to_search


def read_rulers(project: Project, progress: Progress) -> None:
    """Search some films of each device that needs it. No landmark is shown or kept."""
    stored = project.get("found_rulers", {})
    by_device = devices_to_search(project)
    # An answer may be given while the search runs, so the keys are taken before it.
    keys = {device: _key_of_search(project, device) for device in by_device}
    to_search = [film for films in by_device.values() for film in films]
    catalog = catalog_of_project(project, to_search, HeadFinder(progress), progress)
    rulers = {device.name: ruler for device, ruler in catalog.device_rulers.items() if device}
    checked = {
        film.key: film.scale for film in catalog.untraced if film.scale and film.scale.ruler_mm
    }
    for device, searched in by_device.items():
        films = [film for film in project.state.films if film.device == device]
        search = Search(
            ruler=rulers.get(device, DeviceRuler(n_searched=0, n_with_ticks=0, n_read=0)),
            shared=_shared_scales(films, checked),
            searched=[film.id for film in searched],
            widths_mm=_widths_by_the_ruler(films, catalog),
            unchecked=[film.id for film in searched if film.path not in checked],
            given=_digest_of_given_sizes(searched),
            questions=in_app_words([one for one in catalog.questions if one.device == device]),
        )
        stored[keys[device]] = search.model_dump()
    project.set("found_rulers", stored)


def _widths_by_the_ruler(films: Sequence[ProjectFilm], catalog: Catalog) -> dict[int, float]:
    scales = {film.key: film.scale for film in catalog.untraced}
    widths_mm = {}
    for film in films:
        scale = scales.get(film.path)
        if scale and scale.basis == "ruler":
            widths_mm[film.id] = scale.xy_mm[0]
        elif scale and scale.ruler_mm:
            widths_mm[film.id] = scale.ruler_mm
    return widths_mm


def basis_of_copies(project: Project) -> str:
    """A text that changes with whatever decides which films are copied, and at what pixel size."""
    state = project.state
    plan = state.plan_if_any
    sizes = [(film.id, film.stated_xy_mm) for film in state.films if film.stated_xy_mm]
    answers = [one.choice.flags for one in answers_in_force(project) if one.product is None]
    moves = state.record.facts(FilmsMoved)
    left_out = sorted({fact.film for fact in state.record.facts(LeftOut)})
    which_films = [plan and plan.looks, state.devices_left_out, left_out, state.last_film]
    return digest_of([which_films, moves, sizes, answers])


def copies_are_current(project: Project) -> bool:
    """Whether the last copies for a vendor are still those that would be made now."""
    return bool(project.get("basis_of_copies") == basis_of_copies(project))


def note_questions_of_copies(project: Project, questions: Sequence[Question]) -> None:
    """Keep what was open when the copies were made, for which more films may have been searched."""
    project.set(_QUESTIONS_OF_COPIES, [in_app_words(one).model_dump() for one in questions])


def questions_on_scales(project: Project) -> list[Question]:
    """What is open about each device's scale: by its search, its copies and the last decision."""
    asked = [one for search in searches(project).values() if search for one in search.questions]
    if copies_are_current(project):
        asked += [Question(**stored) for stored in project.get(_QUESTIONS_OF_COPIES, [])]
    decision = decision_of(project)
    if decision and not is_outdated(project, decision):
        for result in comparison_of(project, decision).results.values():
            asked += [one for one in result.questions if one.code in ABOUT_THE_DEVICE]
    spec = spec_of_films(project)
    devices = {device.name for device in project.state.devices_to_scale}
    latest = {(one.code, one.device): one for one in asked if one.device in devices}
    return [question for question in latest.values() if not is_answered(question, spec)]


def _shared_scales(films: Sequence[ProjectFilm], checked: dict[str, Scale]) -> dict[str, Scale]:
    by_kind = defaultdict(list)
    for film in films:
        if film.path in checked:
            by_kind[_kind(film)].append(checked[film.path])
    shared = {kind: shared_scale(scales) for kind, scales in by_kind.items()}
    return {kind: scale for kind, scale in shared.items() if scale}


def _films_to_search(project: Project) -> dict[str, list[ProjectFilm]]:
    by_device = {}
    for device in project.state.devices_to_scale:
        drawn = sorted(device.films, key=lambda film: film.file.draw)
        by_device[device.name] = drawn[:_FILMS_TO_SEARCH]
    return by_device


def _kind(film: ProjectFilm) -> str:
    return ascii((film.file.width, film.file.height, film.file.tagged_x, film.stated_xy_mm))


def _key_of_search(project: Project, device: str) -> str:
    """A digest of one device's name and files, and of the answers about that device.

    It takes no note of which films are left out, or each skip would need a new search.
    """
    own_files = [film.file for film in project.state.films if film.device == device]
    own_files.sort(key=lambda file: file.draw)
    files = [(file.path, file.stamp) for file in own_files[:_FILMS_TO_SEARCH]]
    answers = [
        (answer.setting, answer.value)
        for answer in answers_in_force(project)
        if answer.product is None and answer.device == device
    ]
    return keyed(_VERSION_OF_THE_RULES, ascii([device, files, answers]))


def _digest_of_given_sizes(films: Sequence[ProjectFilm]) -> str:
    return digest_of(sorted({film.stated_xy_mm or (0, 0) for film in films}))


def finder_for(project: Project, film: ProjectFilm) -> HeadFinder:
    """The film's own finder. It is kept, since each correction of a point asks for the head."""
    return _finder_for(film.file.located_in(project.images), film.file.stamp)


@lru_cache(256)
def _finder_for(path: Path, stamp: str) -> HeadFinder:
    return HeadFinder(viewer=Viewer(bundled_model()))


def catalog_of_film(project: Project, stored: ProjectFilm) -> Catalog:
    """Catalog one film, with the scale and the open questions that it has among the others.

    Raises:
        CephError: Its file is gone.
    """
    path = stored.file.located_in(project.images)
    search = searches(project).get(stored.device)
    catalog = build_catalog(
        replace(spec_of_films(project), images=path),
        Tables(details={path.name: _stated(stored)}),
        Purpose(
            search=list,
            pitch=search.ruler.pitch if search else None,
            has_every_device=False,
            apply_exif=True,
        ),
        finder_for(project, stored),
    )
    shared = search.shared.get(_kind(stored)) if search else None
    films = []
    for film in catalog.untraced:
        if shared:
            has_tags = stored.file.tagged_x is not None
            film = replace(film, scale=with_shared_scale(film.scale, shared, has_tags=has_tags))
        films.append(_checked_by_hand(project, stored, film))
    return replace(catalog, untraced=tuple(films), questions=tuple(questions_on_scales(project)))


def _checked_by_hand(project: Project, stored: ProjectFilm, film: Film) -> Film:
    rulers = []
    for measured, ruler in project.state.rulers.items():
        if measured.id == stored.id:
            rulers.append((ruler, film))
        elif measured.kind == stored.kind:  # It differs from this film only in its name.
            rulers.append((ruler, replace(film, key=measured.path)))
    return with_hand_rulers(film, rulers)


def scale_in_use(project: Project, stored: ProjectFilm) -> Scale | None:
    """The film's settled scale; None if it has none, or if its file cannot be read."""
    try:
        films = catalog_of_film(project, stored).untraced
    except CephError:
        return None
    return films[0].scale if films else None
