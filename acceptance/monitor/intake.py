"""Taking a folder of films into the history. Each film counts once, however often it is there."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.scale_doubts import changes_the_scale
from acceptance.images.header import Header
from acceptance.monitor.earlier_answers import EarlierAnswers, Points, observed_at_acceptance
from acceptance.monitor.history import Entry, History, stamp_of
from acceptance.monitor.known_devices import KnownDevices
from acceptance.monitor.observations import file_digest, named, observe, reference_of
from acceptance.monitor.tags import model_tag, tags_of
from acceptance.products.base import Identity, Product
from acceptance.questions import Question
from acceptance.result import Record, Result
from acceptance.signals import Observation, Tags
from models.model import bundled_model_digest, is_upgrade_of

_FILMS_AT_ONCE = 48
"""So many are read before any is stored. It is the most that a killed run has to read again."""


@dataclass(frozen=True)
class Intake:
    """What one run found in the folder."""

    names: Mapping[str, str] = field(default_factory=dict)
    """By digest, the names of the films that are in the folder now."""
    n_unreadable: int = 0
    unreadable_last: Mapping[str, int] = field(default_factory=dict)
    """By device, how many of its latest films in a row could not be read, if any."""
    questions: Sequence[Question] = ()
    """What is open about the scale of the films, and about the product's points on them."""
    n_unwatched: Mapping[str, int] = field(default_factory=dict)
    """By device, how many films were passed over because the product is not used on it."""


@dataclass(frozen=True, eq=False)
class _File:
    """A film in the folder, as far as it is known without decoding it."""

    film: Film
    """At the scale that was accepted for such films."""
    device: str
    tags: Tags
    stamp: str
    was_accepted: bool
    """This very file was in the folder of the acceptance test."""


def take_in(
    catalog: Catalog,
    product: Product | None,
    accepted: Result,
    history: History,
    finder: HeadFinder,
    progress: Progress | None = None,
    questions: Sequence[Question] = (),
) -> Intake:
    """Add the catalog's new films to the history, and note answers that differ from before.

    Args:
        catalog: The folder's films, none of them traced.
        product: None if only the films are watched.
        accepted: The result of the acceptance test.
        history: The history of that result.
        finder: The bundled model.
        progress: Told of the films as they are read.
        questions: Those about the scale that the acceptance test left open.

    Returns:
        The names of the films in the folder, how many could not be read, and what is open.

    Raises:
        CephError: The bundled model cannot be run, or the history cannot be written.
    """
    return _Reader(catalog, product, accepted, history, finder, questions).read_folder(progress)


class _Reader:
    """One pass over the folder. The arguments are those of `take_in`."""

    def __init__(
        self,
        catalog: Catalog,
        product: Product | None,
        accepted: Result,
        history: History,
        finder: HeadFinder,
        questions: Sequence[Question],
    ) -> None:
        self._catalog = catalog
        self._product = product
        self._accepted = accepted
        self._history = history
        self._finder = finder
        self._model = _model_digest(product, accepted)
        """None unless the product is a model."""
        self._entries = history.entries()
        self._devices = KnownDevices(accepted, self._entries)
        self._earlier = EarlierAnswers(accepted, self._entries, history.changed_answers())
        self._not_new = _digests_not_new(accepted, history)
        self._digests: dict[_File, str] = {}
        """Of each file that has been read, in this run or an earlier one."""
        self._questions = list(questions)
        self._were_in_doubt = {entry.seen.digest for entry in self._entries if entry.seen.in_doubt}

    def read_folder(self, progress: Progress | None) -> Intake:
        unwatched = {device.name for device in self._accepted.left_out}
        listed = self._list_files()
        files = [file for file in listed if file.device not in unwatched]
        self._recognise(files)
        wanted = self._files_to_read(files)
        queue = [file for file in files if file in wanted and file.film.usable]
        for start in range(0, len(queue), _FILMS_AT_ONCE):
            if progress:
                progress(start, len(queue))
            self._read(queue[start : start + _FILMS_AT_ONCE])
        self._history.finish_batch(self._model)
        return Intake(
            names={digest: file.film.label for file, digest in self._digests.items()},
            n_unreadable=len(files) - len(self._digests),
            unreadable_last=self._unreadable_last(files),
            questions=self._questions,
            n_unwatched=Counter(file.device for file in listed if file.device in unwatched),
        )

    def _list_files(self) -> list[_File]:
        """List the folder's films in the order in which they were taken."""
        accepted_files = set()
        for device in self._accepted.devices:
            if device.signals:
                accepted_files.update(device.signals.files)
        headers = {film: film.header for film in self._catalog.untraced if film.header}
        files = []
        for film in sorted(headers, key=lambda film: (_when_taken(headers[film]), film.key)):
            header = headers[film]
            tags = tags_of(header)
            if self._model:
                tags |= model_tag(self._model)
            name = self._devices.identify(film, tags)
            film = self._devices.as_film_of(name, film, self._catalog.spec)
            file = _File(
                film=self._devices.at_accepted_scale(film, name, tags),
                device=name,
                tags=tags,
                stamp=stamp_of(header.path),
                was_accepted=bool(accepted_files) and file_digest(header.path) in accepted_files,
            )
            files.append(file)
        return files

    def _recognise(self, files: Sequence[_File]) -> None:
        """Look up the digests of the files that were read before and need not be counted again."""
        by_stamp = self._history.digests_by_stamp()
        counted = self._not_new | {entry.seen.digest for entry in self._entries}
        for file in files:
            digest = by_stamp.get(file.stamp)
            if digest and (file.was_accepted or digest in counted):
                self._digests[file] = digest

    def _files_to_read(self, files: Sequence[_File]) -> set[_File]:
        """Choose the unknown files, those in doubt, and those whose answer may be new."""
        if self._model and self._model != self._history.last_model:
            return set(files)
        wanted = {file for file in files if file not in self._digests}
        wanted.update(file for file in files if self._digests.get(file) in self._were_in_doubt)
        if self._product and not self._model:
            answered = self._compare_export(self._product)
            waiting = {entry.seen.digest for entry in self._entries if entry.seen.points_px is None}
            wanted.update(file for file in answered if self._digests[file] in waiting)
        return wanted

    def _compare_export(self, export: Product) -> list[_File]:
        """Note changed answers on the known files, undecoded. Return those that it has rows for."""
        films = {
            file: self._earlier.as_it_was(file.film, digest)
            for file, digest in self._digests.items()
        }
        predictions = export.answer(self._catalog, list(films.values())).points
        answers = {}
        for file, film in films.items():
            if film in predictions:
                answers[file] = named(predictions[film].landmarks, predictions[film].points_px)
        self._note_changes(answers)
        return list(answers)

    def _read(self, files: Sequence[_File]) -> None:
        """Decode and observe these files, and store those that are new."""
        observed = self._observe(files)
        digests = {file: seen.digest for file, seen in observed.items() if seen.digest}
        self._digests |= digests

        # Only an export, or another model file, can have changed its answers.
        last_model = self._history.last_model or self._accepted.record.subject.sha256
        is_an_export = self._model is None
        if is_an_export or self._model != last_model:
            answers = {
                file: seen.points_px
                for file, seen in observed.items()
                if seen.points_px is not None and not self._may_differ_by_its_scale(seen)
            }
            self._note_changes(answers)

        entries = [
            Entry(file.device, file.tags, seen, bundled_model_digest())
            for file, seen in observed.items()
            if seen.digest not in self._not_new and not file.was_accepted
        ]
        self._history.add(entries, {file.stamp: digest for file, digest in digests.items()})

    def _may_differ_by_its_scale(self, seen: Observation) -> bool:
        """An export in mm gives other pixels once an answer has changed the film's scale."""
        return not self._model and seen.digest in self._were_in_doubt

    def _observe(self, files: Sequence[_File]) -> dict[_File, Observation]:
        """Observe each file that can be decoded, at the scale of its own ruler if that is read."""
        films = {file: file.film for file in files}
        if self._catalog.spec.reads_rulers:
            by_device = defaultdict(list)
            for file in files:
                by_device[file.device].append(file)
            for device, group in by_device.items():
                its_films = [file.film for file in group]
                settled, asked = self._devices.with_rulers_read(
                    its_films, device, self._finder, self._catalog.spec
                )
                self._ask(filter(changes_the_scale, asked))
                films.update(zip(group, settled, strict=True))
        if self._product and not self._model:
            self._ask(self._product.answer(self._catalog, list(films.values())).questions)
        observed = observe(self._catalog, list(films.values()), self._product, self._finder)
        return {
            file: self._without_doubts(observed[film], file.device)
            for file, film in films.items()
            if film in observed
        }

    def _ask(self, questions: Iterable[Question]) -> None:
        """Keep each question once, though every batch of films may raise it."""
        asked = {(question.code, question.device) for question in self._questions}
        self._questions += [one for one in questions if (one.code, one.device) not in asked]

    def _without_doubts(self, seen: Observation, device: str) -> Observation:
        questions = [question for question in self._questions if question.bears_on(device)]
        if any(map(changes_the_scale, questions)):
            seen = seen.without("scale")
        if not all(map(changes_the_scale, questions)):
            seen = seen.without("points")
        return seen

    def _note_changes(self, answers: Mapping[_File, Points]) -> None:
        changes = [
            self._earlier.change(file.film, self._digests[file], file.device, points)
            for file, points in answers.items()
        ]
        self._history.add_changed_answers(change for change in changes if change)

    def _unreadable_last(self, files: Sequence[_File]) -> dict[str, int]:
        in_a_row: Counter[str] = Counter()
        for file in files:
            if file in self._digests or file.was_accepted:
                in_a_row[file.device] = 0
            else:
                in_a_row[file.device] += 1
        if files:  # A file that cannot be opened names no device, so it counts for the latest one.
            in_a_row[files[-1].device] += self._n_damaged_since(files)
        return {device: number for device, number in in_a_row.items() if number > 0}

    def _n_damaged_since(self, files: Sequence[_File]) -> int:
        """Count the files with no readable header that were written after all of these."""
        folder = self._catalog.spec.images
        if folder is None:
            return 0

        def written_at(film: Film) -> float:
            return (folder / film.key).stat().st_mtime

        damaged = [film for film in self._catalog.passed_over if film.header is None]
        if not damaged:
            return 0
        latest = max(written_at(file.film) for file in files)
        return sum(written_at(film) > latest for film in damaged)


def _when_taken(header: Header) -> tuple[date, str]:
    """A key that sorts films by their date and time, and those with no date last."""
    return header.acquired or date.max, header.time_of_day


def _model_digest(product: Product | None, accepted: Result) -> str | None:
    """Return the SHA-256 of the product's model, or None if it is no model.

    An upgrade of the bundled model gets a note and no alarm, so it passes for the accepted file.
    """
    if product is None or product.identity.kind != "model":
        return None
    if is_the_accepted_model(product.identity, accepted.record):
        return accepted.record.subject.sha256
    return product.identity.version


def is_the_accepted_model(model: Identity, record: Record) -> bool:
    """Tell whether a model is the file, or the function of a file, that the test was made with."""
    accepted_sha256 = record.subject.sha256
    if model.was_recorded_as(accepted_sha256) and model.function == record.function:
        return True
    return is_upgrade_of(model.path, accepted_sha256)


def _digests_not_new(accepted: Result, history: History) -> set[str | None]:
    """Collect the digests of the films that are from the time of the acceptance test, or before."""
    digests: set[str | None] = set()
    for device in accepted.devices:
        reference = reference_of(device.signals)
        if reference:
            digests.update(film.digest for film in reference)
            digests.update(film.digest for film in accepted.images if film.device == device.name)
    # After a retest, the films that were watched before it would seem to be a change back.
    dates = [film.date for film in observed_at_acceptance(accepted) if film.date]
    digests.update(history.watched_until(max(dates, default=date.min)))
    return digests
