"""Which films have been seen with points on them, and so for whom they are no longer blind."""

from collections.abc import Sequence

from acceptance.app.facts import Sighting, SightingKind, TracerJoined
from acceptance.app.state.record import Record
from acceptance.app.storage.film_table import StoredFilm


class Blindness:
    """A film that anyone has seen is blind for nobody, but for a tracer who joined afterwards.

    Args:
        files: What was read from the folder of films.
        sightings: Those of the whole clinic.
        record: The test's facts.

    Attributes:
        latecomers: For each tracer who joined late, the number of the last sighting before that.
    """

    def __init__(
        self, files: Sequence[StoredFilm], sightings: Sequence[Sighting], record: Record
    ) -> None:
        self._by_film = _sightings_by_film(files, sightings)
        self.latecomers: dict[str, int] = {}
        for action, joined in record.with_actions(TracerJoined):
            self.latecomers.setdefault(joined.tracer, action.last_sighting)

    @property
    def seen(self) -> list[int]:
        """The IDs of the films that anyone has seen."""
        return list(self._by_film)

    def first(self, film: int, kind: SightingKind | None = None) -> Sighting | None:
        """The first time that the film with that ID was seen in that way, or in any."""
        own = self._by_film.get(film, [])
        return next((sighting for sighting in own if kind in (None, sighting.kind)), None)

    def ended_for(self, tracer: str, film: int) -> Sighting | None:
        """The sighting since which the film is not blind for that tracer. None while it is."""
        joined_after = self.latecomers.get(tracer, 0)
        own = self._by_film.get(film, [])
        return next((sighting for sighting in own if sighting.number > joined_after), None)

    def is_blind_for_anyone(self, film: int) -> bool:
        """Whether nobody has seen the film, or a tracer has joined since it was last seen."""
        is_blind_for_a_latecomer = any(self.ended_for(one, film) is None for one in self.latecomers)
        return is_blind_for_a_latecomer or self.first(film) is None

    def is_news(self, film: int, kind: SightingKind) -> bool:
        """Whether seeing the film in that way now would change anything."""
        return self.is_blind_for_anyone(film) or self.first(film, kind) is None


def _sightings_by_film(
    files: Sequence[StoredFilm], sightings: Sequence[Sighting]
) -> dict[int, list[Sighting]]:
    """For each film whose file or pixels were seen with points on them, every time in order."""
    by_content: dict[str | None, list[Sighting]] = {}
    for sighting in sightings:
        for content in filter(None, (sighting.sha256, sighting.digest)):
            by_content.setdefault(content, []).append(sighting)
    by_film = {}
    for file in files:
        own = {*by_content.get(file.sha256, []), *by_content.get(file.digest, [])}
        if own:
            by_film[file.id] = sorted(own, key=lambda sighting: sighting.number)
    return by_film
