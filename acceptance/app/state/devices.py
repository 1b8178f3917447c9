"""Each film's device and pixel size: by its tags, and then by what the clinic has changed."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from acceptance.app.facts import DeviceNamed, FilmsMoved, SizeGiven, Split
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.record import Record
from acceptance.app.storage.film_table import StoredFilm
from acceptance.catalog.devices import Device, assign_devices
from acceptance.images.header import Header
from models.common.text import printable
from models.common.values import Pair

_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class ListedDevice:
    """One device, with those of its films that are not left out."""

    id: str
    name: str
    films: list[ProjectFilm]
    is_tested: bool

    @property
    def n_patients(self) -> int:
        """The number of different patients among the films."""
        return len({film.patient for film in self.films})

    @property
    def dates(self) -> list[str]:
        """The days on which the films were taken, in order."""
        return sorted(film.file.date for film in self.films if film.file.date)

    @property
    def size_groups(self) -> list[list[ProjectFilm]]:
        """The films at each pixel size, the commonest size first."""
        groups = defaultdict(list)
        for film in self.films:
            groups[film.size_group].append(film)
        return sorted(groups.values(), key=len, reverse=True)


class Arrangement:
    """Which device each film belongs to, what the devices are called, and the given sizes.

    Args:
        films: The cephalograms.
        record: The test's facts.
    """

    def __init__(self, films: Sequence[StoredFilm], record: Record) -> None:
        self._films = films
        by_tags = devices_by_tags(films)
        self.device_of = {film.id: by_tags[film.tags].key for film in films}
        """By film, its device's ID."""
        self.names = {device.key: printable(device.name) for device in by_tags.values()}
        """By ID, the name of each device that has a film."""
        self.moved: set[int] = set()
        """The films whose device the clinic has chosen or named."""
        self.given_xy_mm: dict[int, Pair | None] = {}
        """By film, the pixel size that the clinic gave."""
        for action in record.in_force:
            for fact in action.facts:
                if isinstance(fact, DeviceNamed):
                    self._name(fact)
                elif isinstance(fact, FilmsMoved):
                    self._move(fact)
                elif isinstance(fact, SizeGiven):
                    self._give_size(fact)
        self.names = self._distinct_names()

    @property
    def ids_by_name(self) -> dict[str, str]:
        """The ID of each device, by its name."""
        return {name: device for device, name in self.names.items()}

    def _name(self, fact: DeviceNamed) -> None:
        self.names[fact.device] = fact.name
        self.moved.update(film for film, device in self.device_of.items() if device == fact.device)

    def _move(self, fact: FilmsMoved) -> None:
        def likeness(film: StoredFilm) -> Hashable:
            return self.device_of[film.id], *(value_of(film, by) for by in fact.alike_by)

        moves = dict(self._with_later_films(fact.devices, fact.last_film, likeness))
        self.device_of.update(moves)
        self.moved.update(moves)
        self.names = fact.names | self.names

    def _give_size(self, fact: SizeGiven) -> None:
        def likeness(film: StoredFilm) -> Hashable:
            return self.device_of[film.id], film.tagged_x, film.width, film.height

        sizes = dict.fromkeys(fact.films, fact.xy_mm)
        self.given_xy_mm.update(self._with_later_films(sizes, fact.last_film, likeness))

    def _with_later_films(
        self,
        chosen: Mapping[int, _Choice],
        last_film: int,
        likeness: Callable[[StoredFilm], Hashable],
    ) -> Iterator[tuple[int, _Choice]]:
        """The choice for each film. A later film gets that of all the earlier ones like it."""
        yield from ((film, choice) for film, choice in chosen.items() if film in self.device_of)
        later = [film for film in self._films if film.id > last_film]
        if not later:
            return
        earlier = defaultdict(list)
        for film in self._films:
            was_there = film.id in chosen or not film.is_gone
            if film.id <= last_film and was_there:
                earlier[likeness(film)].append(film.id)
        agreed = {}
        for kind, films in earlier.items():
            were_all_chosen = all(film in chosen for film in films)
            if were_all_chosen and len({chosen[film] for film in films}) == 1:
                agreed[kind] = chosen[films[0]]
        for film in later:
            if likeness(film) in agreed:
                yield film.id, agreed[likeness(film)]

    def _distinct_names(self) -> dict[str, str]:
        """Add a number to a name that is taken, since a run would merge two devices of one name."""
        names: dict[str, str] = {}
        taken = set()
        for device in dict.fromkeys(self.device_of.values()):
            name = self.names[device]
            number = 1
            while name.casefold() in taken:
                number += 1
                name = f"{self.names[device]} ({number})"
            taken.add(name.casefold())
            names[device] = name
        return names


def devices_by_tags(films: Sequence[StoredFilm]) -> dict[str, Device]:
    """By the `tags` of each film, the device that they name."""
    all_tags = dict.fromkeys(film.tags for film in films)
    headers = {tags: Header(Path(), (0, 0), device_tags=json.loads(tags)) for tags in all_tags}
    return assign_devices(headers, {}, by_chosen_tags=False)


def value_of(film: StoredFilm, by: Split) -> str:
    """One property of a film, as it is shown in the name of a part of a device."""
    match by:
        case "equipment":
            tags = json.loads(film.tags)
            model = tags.get("ManufacturerModelName", "")
            value = f"{model} {tags.get('DeviceSerialNumber', '')}".strip()
        case "station":
            value = json.loads(film.tags).get("StationName", "")
        case "folder":
            folder, slash, _ = film.path.partition("/")
            value = folder if slash else ""
        case "image size":
            value = f"{film.width} x {film.height}"
        case "pixel size":
            value = f"{film.tagged_x:.4g}" if film.tagged_x else ""
        case "year":
            value = (film.date or "")[:4]
    return printable(value) or "none"
