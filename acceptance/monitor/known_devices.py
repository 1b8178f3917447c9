"""Which device a new film comes from, and the scale that it gets as a film of that device."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film
from acceptance.catalog.film_scales import questions_on_scales, with_heads, with_scales
from acceptance.catalog.heads import HeadFinder
from acceptance.monitor.history import Entry
from acceptance.monitor.tags import MAKE_AND_MODEL, PIXEL_SIZE, SERIAL
from acceptance.questions import Question
from acceptance.result import Result
from acceptance.scale.scales import accepted_scale
from acceptance.signals import Tags
from acceptance.spec import Options

_KnownTags = Mapping[str, Collection[str]]
"""For each tag, the values that a device's films have had."""


class KnownDevices:
    """The devices of the accepted result, and those that have been seen since.

    A film is matched by its equipment and not by its device's name, since the clinic may have
    named or merged devices for the acceptance test.
    """

    def __init__(self, accepted: Result, entries: Sequence[Entry]) -> None:
        self._accepted = {device.name: device for device in accepted.devices}
        self._rulers_were_read = accepted.record.scale == "ruler"
        self._tags: dict[str, _KnownTags] = {}
        for device in accepted.devices:
            if device.signals:
                self._tags[device.name] = device.signals.tags
        self._unwatched = {device.name: device.tags for device in accepted.left_out}
        for entry in entries:
            if entry.device not in self._unwatched:
                self._learn(entry.device, entry.tags)

    def identify(self, film: Film, tags: Tags) -> str:
        """Return the name of the film's device. If that is a new one, it is known from now on."""
        own_name = film.device_name or tags[MAKE_AND_MODEL]

        def likeness(name: str) -> tuple[bool, int]:
            return name.casefold() == own_name.casefold(), _n_alike(tags, self._tags[name])

        same_equipment = [name for name in self._tags if _is_of(tags, self._tags[name])]
        watched = max(same_equipment, key=likeness, default=None)
        n_alike = _n_alike(tags, self._tags[watched]) if watched else -1
        for name, known in self._unwatched.items():
            # Where the tags do not tell two devices apart, the film is watched.
            if _is_of(tags, known) and _n_alike(tags, known) > n_alike:
                return name
            if not known and name.casefold() == own_name.casefold():
                return name
        if watched:
            return watched

        name = self._as_accepted(own_name)
        if name in self._tags or name in self._unwatched:
            name += f" (serial {tags[SERIAL] or 'none'})"
        self._learn(name, tags)
        return name

    def as_film_of(self, device: str, film: Film, options: Options) -> Film:
        """Give a film its device's name here, by which the answers and the questions know it."""
        key = film.device.key if film.device else device
        return replace(
            film,
            device=Device(key, device),
            stated_aspect=options.pixel_aspect_of(device),
            is_aspect_rough=options.is_aspect_rough_on(device),
        )

    def at_accepted_scale(self, film: Film, device: str, tags: Tags) -> Film:
        """Give a film the pixel size that was accepted for its device's films with the same tag."""
        accepted = self._accepted.get(device)
        signals = accepted.signals if accepted else None
        tagged_size = tags[PIXEL_SIZE]
        if signals is None or tagged_size not in signals.spacings_xy_mm:
            return film
        was_stated = tagged_size in signals.stated
        scale = accepted_scale(signals.spacings_xy_mm[tagged_size], was_stated=was_stated)
        # Where a ruler replaced the listed size, a product's millimetres may still rest on that.
        listed = film.listed if self._rulers_were_read and not was_stated else None
        return replace(film, scale=scale, listed=listed)

    def with_rulers_read(
        self, films: Sequence[Film], device: str, finder: HeadFinder, options: Options
    ) -> tuple[list[Film], Sequence[Question]]:
        """Give films of one device the scales of their own rulers, at the accepted pitch.

        Args:
            films: The device's new films.
            device: Its name.
            finder: The bundled model.
            options: Hold the answers about its ruler, which go before the accepted pitch.

        Returns:
            The films in the same order, and what they leave open about their scale.
        """
        accepted = self._accepted.get(device)
        ruler = accepted.calibration.ruler if accepted else None
        searched = with_heads(films, finder.find(films))
        settled, rulers = with_scales(searched, ruler.pitch if ruler else None, options)
        as_listed = [
            replace(after, listed=before.listed)
            for before, after in zip(films, settled, strict=True)
        ]
        return as_listed, questions_on_scales(rulers, n_devices=len(self._tags))

    def _learn(self, device: str, tags: Tags) -> None:
        if device not in self._tags:
            self._tags[device] = {tag: {value} for tag, value in tags.items()}

    def _as_accepted(self, name: str) -> str:
        """Spell a name as the accepted result does, if that has it in another case."""
        for accepted_name in self._accepted:
            if accepted_name.casefold() == name.casefold():
                return accepted_name
        return name


def _is_of(tags: Tags, known: _KnownTags) -> bool:
    """Whether a film with these tags comes from that equipment."""
    return all(tags[tag] in known.get(tag, ()) for tag in (MAKE_AND_MODEL, SERIAL))


def _n_alike(tags: Tags, known: _KnownTags) -> int:
    return sum(value in known.get(tag, ()) for tag, value in tags.items())
