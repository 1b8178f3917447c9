"""What the report's record says of how a test was made in the app."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from acceptance.app.facts import Relabelled, Reopened, Turn
from acceptance.app.film_list import headers_of
from acceptance.app.state.film import Cause, ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.app.storage.project import Project
from acceptance.catalog.mentions import telling_word
from models.common.messages import FilmName, Message, Private, counted, public
from models.common.text import joined
from models.landmarks import spoken_name

_MOST_FILMS_NAMED = 3
"""Of the films that were left out for one reason. More than these are only counted."""
_JUDGED_FIRST = "The product was judged before it was made."


def remarks_on(project: Project, state: TestState) -> list[Message]:
    """Say who traced, which films were imported, skipped or changed, and what had been seen."""
    remarks = [
        Message(
            "Traced blind by {tracers}, in a random order drawn with seed {seed}.",
            tracers=public(", ".join(state.plan.tracers)),
            seed=project.get("seed"),
        ),
        *_imports(state),
        *_skipped_films(project, state),
        *_cancelled_repeats(project, state),
        *_former_tracers(state),
        *_latecomers(state),
        *_relabelled(state),
        *_reopened_tracings(state),
        *_doubts_about_blindness(state),
        *_changes_after_unblinding(state),
    ]
    n_earlier = len(project.decisions.all())
    if n_earlier:
        times = counted(n_earlier, "time")
        remarks.append(Message("Results had been seen {times} before in this test.", times=times))
    return remarks


def _imports(state: TestState) -> Iterator[Message]:
    n_imported = sum(film.is_imported for film in state.counted)
    if n_imported:
        yield Message(
            "The tracings of {films} were imported: the clinic chose those, and states that they"
            " were blind.",
            films=counted(n_imported, "film"),
        )


def _skipped_films(project: Project, state: TestState) -> Iterator[Message]:
    reasons = {}
    for film in state.left_out:
        assert film.exclusion
        is_unreadable = film.exclusion.cause == Cause.UNREADABLE  # Its reason may quote the file.
        reasons[film] = "It cannot be read." if is_unreadable else film.exclusion.reason
    for films, reason in _by_reason(project, reasons):
        yield Message("Skipped {films}: {reason}", films=films, reason=reason)


def _cancelled_repeats(project: Project, state: TestState) -> Iterator[Message]:
    to_come = [film for film in state.repeats_to_come if film in state.counted]
    reasons = state.repeats_cancelled | dict.fromkeys(to_come, _JUDGED_FIRST)
    for films, reason in _by_reason(project, reasons):
        yield Message("No repeat was made of {films}: {reason}", films=films, reason=reason)


def telling_word_in(text: str, project: Project) -> str | None:
    """The name of one of the test's films or patients that a person's own text holds, if any."""
    paths = [film.path for film in project.state.films]
    return telling_word(text, paths, headers_of(project).headers.values())


def _by_reason(
    project: Project, reasons: Mapping[ProjectFilm, str]
) -> Iterator[tuple[FilmName | Message, Message | Private]]:
    """A person's reason is meant for the report. But one that names a film stays in the clinic."""
    films_by_reason = defaultdict(list)
    for film, reason in reasons.items():
        films_by_reason[reason].append(film)
    for reason, films in films_by_reason.items():
        worded: Message | Private = public(reason)
        if telling_word_in(reason, project):
            worded = Private(reason, instead="the reason names a film, so it stays in the clinic.")
        if len(films) > _MOST_FILMS_NAMED:
            yield counted(len(films), "film"), worded
        else:
            yield from ((FilmName(film.path), worded) for film in films)


def _former_tracers(state: TestState) -> Iterator[Message]:
    with_work = {turn.tracer for (_, turn), one in state.tracings.items() if one.locked_at}
    for tracer in sorted(with_work - set(state.tracers)):
        yield Message(
            "{tracer} had traced some films, and was then taken out of the plan.",
            tracer=public(state.tracer_names[tracer]),
        )


def _latecomers(state: TestState) -> Iterator[Message]:
    for tracer in state.tracers:
        if tracer not in state.blindness.latecomers:
            continue
        name = public(state.tracer_names[tracer])
        yield Message(
            "{tracer} joined after results had been seen, and states having seen no points.",
            tracer=name,
        )
        n_lacking = sum(not state.has_finished(Turn(tracer), film.id) for film in state.counted)
        if n_lacking:
            films = counted(n_lacking, "film")
            yield Message("{tracer} then saw {films} before tracing.", tracer=name, films=films)


def _relabelled(state: TestState) -> Iterator[Message]:
    for fact in state.record.facts(Relabelled):
        yield Message(
            "In the tracings of {films}, {names} were exchanged after a result had been seen.",
            films=counted(len(fact.films), "film"),
            names=public(joined([spoken_name(name) for name in fact.landmarks])),
        )


def _reopened_tracings(state: TestState) -> Iterator[Message]:
    films = defaultdict(set)
    for fact in state.record.facts(Reopened):
        films[fact.tracer, fact.by].add(fact.film)
    for (tracer, by), opened in films.items():
        yield Message(
            "The tracing by {tracer} was opened again on {films} that another had yet to trace, by"
            " someone who gave their name as {by}.",
            tracer=public(state.tracer_names[tracer]),
            films=counted(len(opened), "film"),
            by=public(state.tracer_names[by]),
        )


def _doubts_about_blindness(state: TestState) -> Iterator[Message]:
    """What may have spoilt a film that counts all the same."""
    n_following = 0
    n_untimed = 0
    for film in state.counted:
        tracings = [state.tracing(film.id, turn) for turn in state.turns]
        n_following += any(tracing.may_follow_another for tracing in tracings)
        sighting = state.blindness.first(film.id)
        if sighting and not sighting.is_timed:
            n_untimed += not all(tracing.is_timed for tracing in tracings)
        admission = state.blindness.first(film.id, "admission")
        if admission:
            yield Message(
                "The tracing of {film} may not be blind: {reason} It still counts, since that was"
                " said after its result was seen.",
                film=FilmName(film.path),
                reason=public(admission.reason),
            )
    if n_following:
        yield Message(
            "On {films}, a tracing was made or changed when another could have been seen.",
            films=counted(n_following, "film"),
        )
    if n_untimed:
        yield Message(
            "Another test showed {films} with points, and it is not known whether that was before"
            " they were traced.",
            films=counted(n_untimed, "film"),
        )


def _changes_after_unblinding(state: TestState) -> Iterator[Message]:
    for (film, turn), tracing in state.tracings.items():
        if tracing.amended_at:
            yield Message(
                "{tracer} changed the tracing of {film} after unblinding, at {time}. The blind one"
                " is used.",
                tracer=public(state.name_of(turn)),
                film=FilmName(state.film(film).path),
                time=public(tracing.amended_at.isoformat()),
            )
