"""A whole stress test: films are chosen, changed, and compared with other devices' films."""

from collections.abc import Sequence
from dataclasses import dataclass

from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.devices import UNNAMED
from acceptance.catalog.film import Film, by_device, note_on_tone
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.scale_doubts import open_for_films
from acceptance.messages import reworded
from acceptance.questions import Question
from acceptance.spec import RunSpec
from acceptance.stress.causes import MOST_FILMS, Home
from acceptance.stress.phrases import PROVISIONAL, diagnosis
from acceptance.stress.result import MOST_LOST_PERCENT, OtherDevice, Stress
from acceptance.stress.subjects import Bench
from acceptance.stress.trial import Trial, WorstCopy
from acceptance.tables.records import TracingFile
from models.common.errors import InputError
from models.common.messages import FilmName, Message, Part, Private, TypedPart
from models.common.subsets import drawn
from models.common.text import count
from models.model import Model

DEFAULT_LIMIT_MM = 1.0


@dataclass(frozen=True)
class Films:
    """The films that were chosen from one folder."""

    chosen: Sequence[Film]
    finder: HeadFinder
    """The bundled model, with the heads that it has found in that folder."""
    notes: Sequence[str] = ()
    """What the reader should know of the choice."""
    questions: Sequence[Question] = ()
    """The open questions about their scale."""

    def bench_for(self, model: Model) -> Bench:
        """Set up a model to be tried on these films."""
        return Bench(model, self.finder)


def choose_films(
    spec: RunSpec,
    gt: Sequence[TracingFile],
    finder: HeadFinder,
    most: int = MOST_FILMS,
    *,
    has_every_device: bool = True,
) -> Films:
    """Draw films from each device: traced ones if there are tracings, and otherwise any.

    Args:
        spec: Names the folder of films, and says how to read them.
        gt: The films' tracings, if there are any.
        finder: The bundled model. It knows films by their names, so it serves one folder only.
        most: How many films to draw from each device.
        has_every_device: False if the answers in `spec` are for another folder too.

    Raises:
        InputError: The folder or the tracings cannot be used, or no film is usable.
    """

    def sample_of(films: Sequence[Film]) -> list[Film]:
        """The scale must not depend on how few films are changed, so this may give more."""
        usable = [film for film in films if film.usable and film.header]
        return drawn(usable, max(most, MOST_FILMS))

    if gt:
        # Points in pixels need no scale, but millimetres cannot be put on a film that has none.
        purpose = Purpose(needs_scale=spec.gt_frame.in_mm, has_every_device=has_every_device)
    else:
        purpose = Purpose(apply_exif=True, search=sample_of, has_every_device=has_every_device)
    catalog = build_catalog(spec, Tables(gt=gt), purpose, finder)
    films = catalog.films if gt else catalog.untraced
    chosen = [film for group in by_device(films).values() for film in sample_of(group)[:most]]
    if not chosen:
        raise _no_usable_film(spec, films, traced=bool(gt))

    notes = []
    reasons = [film.unscored for film in films if film.unscored]
    if reasons:
        # Films are counted and never named, since the summary gets passed on.
        first = reasons[0].reworded(_without_names)
        notes.append(f"Left out {count(len(reasons), 'film')}, of which the first {first}")
    if any(film.scale is None for film in chosen):
        notes.append("A film with no pixel size is taken to show a head of the usual size.")
    return Films(chosen, finder, notes, open_for_films(catalog.questions, chosen))


def _without_names(part: TypedPart) -> Part:
    """A report's own stand-in for private text would point to a result.json, and there is none."""
    if isinstance(part, FilmName):
        return "a film"
    if isinstance(part, Private):
        return "..."
    return part


def _naming_no_film(question: Question) -> Question:
    return reworded(question.model_copy(update={"evidence": []}), _without_names)


def _no_usable_film(spec: RunSpec, films: Sequence[Film], *, traced: bool) -> InputError:
    if traced:
        cause = Message("holds no traced film that can be used")
    else:
        cause = Message("holds no film that can be used")
    for film in films:
        if film.unscored:
            example = Message("{film} {reason}", film=film.label, reason=film.unscored)
            return InputError(spec.images, cause, example)
    return InputError(spec.images, cause, Message("Give a folder of cephalograms."))


def stress_test(
    model: Model,
    home: Films,
    other: Films | None = None,
    *,
    n_films: int = MOST_FILMS,
    limit_mm: float = DEFAULT_LIMIT_MM,
    progress: Progress | None = None,
) -> tuple[Stress, list[WorstCopy]]:
    """Try every change on the home films, and find why the model does worse on other devices.

    Args:
        model: The model under stress.
        home: Films like those that it learned from.
        other: Films of other devices.
        n_films: How many of the home films to change.
        limit_mm: How far an ordinary change may move the points on average.
        progress: Told of each home film that is done.

    Returns:
        The figures, which name no film, and the worst copies, which show films.

    Raises:
        CephError: No home film shows a head, or the model gives no point on any.
    """
    bench = home.bench_for(model)
    to_change = drawn(home.chosen, n_films)
    trial = Trial(bench, to_change, progress)
    changes = trial.changes()

    notes = list(home.notes)
    if other:
        notes += other.notes
    n_unread = len(to_change) - len(trial.films)
    if n_unread:
        unread = count(n_unread, "film")
        notes.append(f"Left out as unreadable, or as no lateral cephalogram: {unread}.")
        on_tone = note_on_tone(_left_out(to_change, trial.films))
        if on_tone:
            notes.append(on_tone)
    other_devices = []
    if other:
        other_devices = _compare_devices(Home(bench, trial.films), other, model)
        notes += _notes_on_comparing(trial.films, other.chosen)

    questions = open_for_films(home.questions, trial.films)
    if other:
        questions += [question for question in other.questions if question not in questions]
    paragraphs = diagnosis(changes, limit_mm)
    answers_too_few = 100 * trial.n_unanswered > MOST_LOST_PERCENT * len(trial.films)
    if trial.n_unanswered:
        unanswered = (
            f"The model gives no point on {trial.n_unanswered} of the"
            f" {count(len(trial.films), 'film')} as they are, so the figures are of the others."
        )
        paragraphs.insert(0, unanswered)
    moves_too_far = any(tried.ordinary and tried.moves_too_far(limit_mm) for tried in changes)
    if questions:
        paragraphs.insert(0, PROVISIONAL)

    stress = Stress(
        model=model.name,
        sha256=model.sha256,
        n_films=len(trial.films),
        limit_mm=limit_mm,
        steady=not (answers_too_few or moves_too_far),
        error_mm=trial.unchanged_error_mm(),
        diagnosis=paragraphs,
        changes=changes,
        other_units=other_devices,
        notes=list(dict.fromkeys(notes)),
        questions=list(map(_naming_no_film, questions)),
    )
    return stress, trial.worst_copies()


def _left_out(films: Sequence[Film], used: Sequence[Film]) -> list[Film]:
    """A film that was used may since have been given another pose, so films go by their keys."""
    keys = {film.key for film in used}
    return [film for film in films if film.key not in keys]


def _compare_devices(home: Home, other: Films, model: Model) -> list[OtherDevice]:
    """Each of the other devices against home, in order of name."""
    bench = other.bench_for(model)
    compared = []
    for device, films in by_device(other.chosen).items():
        name = device.name if device else "Unknown unit"
        subjects = bench.subjects(films[:MOST_FILMS])
        figures = home.compare(name, subjects)
        if not subjects:
            with_its_cause = f"{figures.diagnosis} {note_on_tone(films[:MOST_FILMS])}".strip()
            figures = figures.model_copy(update={"diagnosis": with_its_cause})
        compared.append(figures)
    return sorted(compared, key=lambda device: device.name.casefold())


def _notes_on_comparing(home: Sequence[Film], others: Sequence[Film]) -> list[str]:
    notes = []
    if not all(film.traced.tracers for film in (*home, *others)):
        notes.append(
            "Where there are no tracings, the bundled model's points stand in for them. They"
            " are 1 to 2 mm off themselves, so only larger errors can be told."
        )
    if any(film.device_name == UNNAMED for film in others):
        notes.append(
            f"Films that name no unit are taken together as '{UNNAMED}'. If they come from"
            " several, give one unit's folder at a time to get figures for each."
        )
    if len(by_device(home)) > 1:
        notes.append("The home films are of several units, so their look is a blend.")
    return notes
