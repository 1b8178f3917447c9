"""Showing what an import would change, making it once the user has agreed, and taking it back."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from acceptance.app.digests import digest_of
from acceptance.app.facts import Fact, FilmsMoved, Imported, ImportedTracing, SizeGiven, Withdrawn
from acceptance.app.film_list import begin_work_on
from acceptance.app.state.costs import costs_of
from acceptance.app.state.film import Cause
from acceptance.app.state.state import TestState
from acceptance.app.storage.project import Project
from acceptance.app.storage.table import ConflictError
from acceptance.app.tracing_import import ReadFile
from models.common.errors import CephError
from models.common.text import count, some

_PENDING = "last_read_file"


@dataclass(frozen=True, kw_only=True)
class Preview:
    """What the file that was last read would do to the test as it now stands."""

    file: str
    changes: list[str]
    """Empty if it would change nothing."""
    losses: list[str]
    """The points that it would replace, and the progress that it would cost."""
    missing: list[str]
    """The plan's landmarks that some of its tracings would still lack."""
    refusals: list[str]
    n_here_already: int

    @property
    def version(self) -> str:
        """A text by which the user's yes is tied to what they were shown."""
        return digest_of(self)


def refuse_once_decided(project: Project) -> None:
    """Raise an error if results have been seen, since imports could then be chosen to pass."""
    if project.has_results:
        raise CephError("Tracings cannot be imported or taken back once results have been seen.")


def hold(project: Project, read: ReadFile | None) -> None:
    """Keep a file until the user has said yes or no to it. With None, drop the one that is held."""
    project.set(_PENDING, read and read.model_dump(mode="json"))


class _Held(NamedTuple):
    imported: Imported
    """Less the tracings that are here already, and those of films that have since been seen."""
    others: list[Fact]
    refusals: list[str]
    n_here_already: int


def _held(project: Project) -> _Held | None:
    stored = project.get(_PENDING)
    if not stored:
        return None
    read = ReadFile.model_validate(stored)
    imported, *others = read.facts
    assert isinstance(imported, Imported)
    state = project.state
    blind = {film.id for film in state.films if not film.seen}
    usable = [
        one for one in imported.tracings if one.film in blind and one.turn.tracer in state.tracers
    ]
    imported.tracings = [one for one in usable if not _is_here_already(state, one)]
    return _Held(imported, others, read.refusals, len(usable) - len(imported.tracings))


def _is_here_already(state: TestState, one: ImportedTracing) -> bool:
    tracing = state.tracing(one.film, one.turn)
    return bool(tracing.locked_at) and one.points.items() <= tracing.points.items()


def preview(project: Project) -> Preview | None:
    """What the held file would do; None if none is held."""
    held = _held(project)
    if held is None:
        return None
    imported, others, refusals, n_here_already = held
    before = project.state
    after = project.tried(imported, *others)
    missing: set[str] = set()
    for one in imported.tracings:
        missing.update(after.tracing(one.film, one.turn).lacks(after.landmarks))
    changes = []
    if imported.tracings:
        changes = [*_additions(before, imported), *_other_changes(others)]
    return Preview(
        file=imported.file,
        changes=changes,
        losses=[
            *_replacements(before, imported),
            *costs_of(before, after),
            *_surprises(before, after, imported),
        ],
        n_here_already=n_here_already,
        missing=[name for name in after.landmarks if name in missing],
        refusals=refusals,
    )


def _additions(state: TestState, imported: Imported) -> list[str]:
    new: Counter[str] = Counter()
    begun: Counter[str] = Counter()
    for one in imported.tracings:
        tally = begun if state.tracing(one.film, one.turn).points else new
        tally[state.name_of(one.turn)] += 1
    sentences = [f"It adds {count(n, 'tracing')} by {name}." for name, n in new.items()]
    for name, n in begun.items():
        sentences.append(f"It goes into {count(n, 'tracing')} that {name} already has.")
    return sentences


def _other_changes(facts: list[Fact]) -> list[str]:
    sentences = []
    for fact in facts:
        if isinstance(fact, FilmsMoved):
            names = some(list(fact.names.values()))
            sentences.append(f"It gives the unit of {count(len(fact.devices), 'film')}: {names}.")
    sizes = [fact for fact in facts if isinstance(fact, SizeGiven) and fact.xy_mm]
    if sizes:
        films = count(sum(len(fact.films) for fact in sizes), "film")
        widths = some([f"{fact.xy_mm[0]:.4g}" for fact in sizes if fact.xy_mm])
        sentences.append(
            f"It gives {films} a pixel size of {widths} mm, which is used instead of the ruler's."
        )
    return sentences


def _surprises(before: TestState, after: TestState, imported: Imported) -> list[str]:
    films = [before.film(number) for number in dict.fromkeys(one.film for one in imported.tracings)]
    doubtful = [
        film.path
        for film in films
        if film.exclusion and film.exclusion.cause in (Cause.NOT_LATERAL, Cause.HIDDEN)
    ]
    sampled = {film.id for sample in after.samples for film in sample.films}
    unused = [film.path for film in films if film.id not in sampled]
    sentences = []
    if doubtful:
        sentences.append(
            f"No head was found in {count(len(doubtful), 'film')}, which would now be tested all"
            f" the same: {some(doubtful)}."
        )
    if unused:
        sentences.append(
            f"{count(len(unused), 'film')} would not count, since each patient counts once, and"
            f" only on a unit that is tested: {some(unused)}."
        )
    return sentences


def _n_replaced(state: TestState, one: ImportedTracing) -> int:
    earlier = state.tracing(one.film, one.turn).points
    return sum(earlier.get(name) not in (None, point) for name, point in one.points.items())


def _replacements(state: TestState, imported: Imported) -> list[str]:
    points: Counter[str] = Counter()
    films: dict[str, list[str]] = {}
    for one in imported.tracings:
        n_points = _n_replaced(state, one)
        if n_points:
            origin = state.tracing(one.film, one.turn).origin
            points[origin] += n_points
            films.setdefault(origin, []).append(state.film(one.film).path)
    return [
        f"It replaces {count(n, 'point')} in tracings that were {origin}: {some(films[origin])}."
        for origin, n in points.items()
    ]


def accept(project: Project, version: str, *, trace_the_missing: bool) -> None:
    """Import the held file.

    Args:
        project: The test.
        version: That of the `Preview` which the user saw.
        trace_the_missing: The tracers will add the landmarks that the file lacks. Otherwise those
            stay untraced on its films.

    Raises:
        ConflictError: The import would now do something else than was shown.
        CephError: Results have been seen, or one of its films has changed.
    """
    held = _held(project)
    if held is None:
        raise ConflictError
    imported, others, *_ = held
    state = project.state
    for number in {one.film for one in imported.tracings}:
        begin_work_on(project, state.film(number).file)
    with project.lock:
        refuse_once_decided(project)
        shown = preview(project)
        if shown is None or shown.version != version or not shown.changes:
            raise ConflictError
        if not trace_the_missing:
            imported.not_traced = shown.missing
        project.add_if_agreed(imported, *others, confirmed=True)
        hold(project, None)


def take_back(project: Project, number: int, *, confirmed: bool) -> None:
    """Withdraw the import that is the action with that number. What it replaced comes back.

    Raises:
        ConfirmError: The user has yet to agree.
        CephError: The result of one of its films has been seen.
    """
    with project.lock:
        refuse_once_decided(project)
        state = project.state
        imports = {action.number: fact for action, fact in state.record.with_actions(Imported)}
        if number not in imports:
            raise ConflictError
        imported = imports[number]
        films = [state.film(one.film) for one in imported.tracings]
        if any(state.must_stay(film) for film in films):
            raise CephError("The results of some of its films have been seen, so it stays.")
        warning = f"The points from {imported.file} will be taken out. Those placed here stay."
        project.add_if_agreed(Withdrawn(action=number), confirmed=confirmed, warnings=[warning])
