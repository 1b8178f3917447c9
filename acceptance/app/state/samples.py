"""Each device's sample, and how far its tracing has come."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile, zip_longest
from typing import NamedTuple

from acceptance.app.facts import Disputed, Imported, LeftOut, PointsChanged
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.record import Record
from acceptance.catalog.subgroups import more_to_cover, places_in_proportion


class HoldUp(NamedTuple):
    """An unfinished film, which keeps finished ones after it from counting."""

    film: ProjectFilm
    n_waiting: int


@dataclass(frozen=True)
class DeviceSample:
    """One device's films, one for each patient: the imported ones, and then the drawn ones."""

    device_id: str
    device: str
    films: list[ProjectFilm]
    done: list[ProjectFilm]
    """The films that count. Each kind counts in its order, so a tracer cannot skip hard ones."""
    hold_ups: list[HoldUp]
    goal: int
    """The number to have traced for the next look."""
    more_to_cover: dict[str, int]
    """For each common age band that the goal leaves uncovered, how many more would cover it."""

    @property
    def n_done(self) -> int:
        """The number of films that count."""
        return len(self.done)


def sample_of(
    films: Sequence[ProjectFilm], planned: int, finished: Collection[int]
) -> DeviceSample | None:
    """Draw one device's sample. None if it has no film that can be used.

    Args:
        films: All its films. Those that are left out or gone keep their places in the order.
        planned: The number of patients at the next look.
        finished: The IDs of the films that every tracer has finished.
    """
    chosen = sorted((film for film in films if film.is_imported), key=lambda film: film.path)
    by_patient: dict[str, ProjectFilm] = {}
    for film in (*chosen, *in_random_order(films)):
        if not film.exclusion and not film.file.is_gone:
            by_patient.setdefault(film.patient, film)
    in_order = list(by_patient.values())
    if not in_order:
        return None

    imported = [film for film in in_order if film.is_imported]
    drawn = in_order[len(imported) :]
    done_drawn = _finished_from_the_first(drawn, finished)
    goal = min(max(planned, len(imported) + len(done_drawn)), len(in_order))
    hold_ups = [_hold_up(imported, finished), _hold_up(drawn, finished)]
    ages = [film.file.age_band for film in in_order]
    return DeviceSample(
        device_id=in_order[0].device_id,
        device=in_order[0].device,
        films=in_order,
        done=_finished_from_the_first(imported, finished) + done_drawn,
        hold_ups=[hold_up for hold_up in hold_ups if hold_up],
        goal=goal,
        more_to_cover=more_to_cover(ages, ages[:goal]),
    )


def _finished_from_the_first(
    films: Sequence[ProjectFilm], finished: Collection[int]
) -> list[ProjectFilm]:
    return list(takewhile(lambda film: film.id in finished, films))


def _hold_up(films: Sequence[ProjectFilm], finished: Collection[int]) -> HoldUp | None:
    rest = films[len(_finished_from_the_first(films, finished)) :]
    # A disputed film was traced for another reason, and waits for nothing.
    n_waiting = sum(film.id in finished and not film.is_disputed for film in rest)
    return HoldUp(rest[0], n_waiting) if n_waiting else None


def in_random_order(films: Sequence[ProjectFilm]) -> list[ProjectFilm]:
    """One device's films, batch by batch, with the age bands in proportion."""
    batches = defaultdict(list)
    for film in sorted(films, key=lambda film: (film.file.batch, film.file.draw)):
        batches[film.file.batch].append(film)
    ordered = []
    for batch in batches.values():
        places = places_in_proportion([film.file.age_band for film in batch])
        with_places = sorted(zip(places, batch, strict=True), key=lambda pair: pair[0])
        ordered += [film for _, film in with_places]
    return ordered


def from_each_in_turn(by_device: Iterable[Sequence[ProjectFilm]]) -> list[ProjectFilm]:
    """Every device's first film, then every device's second, and so on."""
    rounds = zip_longest(*by_device)
    return [film for one_round in rounds for film in one_round if film]


def disputed_films(record: Record) -> set[int]:
    """The IDs of the films that are to be traced beside the samples, to settle a dispute."""
    disputed: set[int] = set()
    begun: set[int] = set()
    for action in record.in_force:
        for fact in action.facts:
            if isinstance(fact, PointsChanged):
                begun.add(fact.film)
            elif isinstance(fact, Imported):
                begun.update(tracing.film for tracing in fact.tracings)
            elif isinstance(fact, LeftOut):
                disputed.discard(fact.film)
            elif isinstance(fact, Disputed):
                if fact.ends_others:
                    disputed &= begun
                disputed.update(fact.films)
    return disputed
