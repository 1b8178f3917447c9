"""The state of a test. Pages, exports and reports only show it, and none counts for itself."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import cached_property

from acceptance.app.facts import (
    Action,
    FollowsAlarms,
    GoalsSet,
    Imported,
    PlanSaved,
    RulerMarked,
    Sighting,
    Turn,
)
from acceptance.app.plan import Plan
from acceptance.app.state.blindness import Blindness
from acceptance.app.state.devices import Arrangement, ListedDevice
from acceptance.app.state.exclusions import exclusions_of
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.record import Record
from acceptance.app.state.repeats import Repeats, repeats_of
from acceptance.app.state.samples import DeviceSample, disputed_films, sample_of
from acceptance.app.state.tracings import Tracing, tracings_from
from acceptance.app.storage.film_table import StoredFilm
from acceptance.catalog.devices import UNNAMED
from acceptance.scale.by_hand import Ruler
from models.common.errors import CephError


class TestState:
    """All that follows from a test's files and facts. It never changes once it is made.

    Args:
        files: What was read from the folder of films.
        actions: The test's record.
        sightings: Those of the whole clinic.
    """

    __test__ = False  # It is no class of pytest's.

    def __init__(
        self, files: Sequence[StoredFilm], actions: Sequence[Action], sightings: Sequence[Sighting]
    ) -> None:
        self.files = files
        self.record = Record(actions)
        self.sightings = sightings
        self._cephalograms = [file for file in files if not file.passed_over]
        self.arrangement = Arrangement(self._cephalograms, self.record)
        self.blindness = Blindness(files, sightings, self.record)
        self.tracings = tracings_from(self.record, self.blindness)
        self._plans = self.record.facts(PlanSaved)

    # The plan

    @cached_property
    def plan_if_any(self) -> Plan | None:
        """The plan, with today's names of the devices that it leaves out."""
        if not self._plans:
            return None
        names = self.arrangement.names
        left_out = [names[device] for device in self.devices_left_out if device in names]
        return Plan.model_validate(self._plans[-1].fields | {"left_out": left_out})

    @property
    def plan(self) -> Plan:
        """The plan. It is an error if there is none yet."""
        if self.plan_if_any is None:
            raise CephError("Make the plan first.")
        return self.plan_if_any

    @property
    def devices_left_out(self) -> list[str]:
        """The IDs of the devices that the plan does not test."""
        return self._plans[-1].left_out if self._plans else []

    @property
    def tracers(self) -> list[str]:
        """The IDs of the plan's tracers."""
        return self._plans[-1].tracers if self._plans else []

    @cached_property
    def tracer_names(self) -> dict[str, str]:
        """By ID, the latest name of everyone who has ever been in the plan."""
        names: dict[str, str] = {}
        for saved in self._plans:
            names.update(zip(saved.tracers, saved.fields["tracers"], strict=True))
        return names

    @cached_property
    def turns(self) -> list[Turn]:
        """Each tracer's turn, and then the first one's repeat if the plan has one."""
        turns = [Turn(tracer) for tracer in self.tracers]
        if turns and self.plan.repeats:
            turns.append(Turn(self.tracers[0], is_repeat=True))
        return turns

    def name_of(self, turn: Turn) -> str:
        """What the pages call a turn."""
        name = self.tracer_names[turn.tracer]
        return f"{name} (repeat)" if turn.is_repeat else name

    @property
    def follows_alarms(self) -> FollowsAlarms | None:
        """Whose alarms its tracings check, if it is no test of its own."""
        return next(iter(self.record.facts(FollowsAlarms)), None)

    # Tracings

    @cached_property
    def landmarks(self) -> list[str]:
        """The landmarks that have to be traced."""
        return self.plan.landmarks()

    def tracing(self, film: int, turn: Turn) -> Tracing:
        """The work of that turn on the film with that ID, which is empty if it has not begun."""
        return self.tracings.get((film, turn)) or Tracing()

    def has_finished(self, turn: Turn, film: int) -> bool:
        """Whether the tracing is locked and whole. Once seen, a film cannot be added to."""
        tracing = self.tracings.get((film, turn))
        if tracing is None or tracing.locked_at is None or not any(tracing.points.values()):
            return False
        lacking = tracing.lacks(self.landmarks)
        sighting = self.blindness.ended_for(turn.tracer, film)
        if lacking and sighting:
            return set(lacking).isdisjoint(self._landmarks_planned_before(sighting))
        return not lacking

    def _landmarks_planned_before(self, sighting: Sighting) -> list[str]:
        saved = self.record.with_actions(PlanSaved)
        plans = [plan for action, plan in saved if action.last_sighting < sighting.number]
        if not plans or not sighting.is_timed:
            return []
        return Plan.model_validate(plans[-1].fields).landmarks()

    def is_blind_for(self, turn: Turn, film: int) -> bool:
        """Whether that tracer can still trace the film with that ID blind."""
        return self.blindness.ended_for(turn.tracer, film) is None

    def yet_to_finish(self, film: int) -> list[Turn]:
        """The tracers for whom the film with that ID waits. A repeat is not among them.

        It does not wait for a latecomer who has seen it, or they could take a poor result out.
        """
        turns = [Turn(tracer) for tracer in self.tracers]
        unfinished = [turn for turn in turns if not self.has_finished(turn, film)]
        late = self.blindness.latecomers
        return [one for one in unfinished if one.tracer not in late or self.is_blind_for(one, film)]

    def _can_be_finished(self, film: int) -> bool:
        """Whether it is finished, or still blind for every tracer that it waits for."""
        waiting = self.yet_to_finish(film)
        return bool(self.tracers) and all(self.is_blind_for(turn, film) for turn in waiting)

    @cached_property
    def traced(self) -> set[int]:
        """The IDs of the films on which anyone has placed a point."""
        return {film for (film, _), one in self.tracings.items() if any(one.points.values())}

    @cached_property
    def finished(self) -> set[int]:
        """The IDs of the films that every tracer has finished blind."""
        return {film for film in self.traced if self.tracers and not self.yet_to_finish(film)}

    # Films

    @cached_property
    def _films_ever_listed(self) -> list[ProjectFilm]:
        """With those whose files are gone, since they keep their places in the random order."""
        present = [file for file in self._cephalograms if not file.is_gone]
        exclusions = exclusions_of(
            present,
            self.record,
            not_blind=self._not_blind(),
            with_results=self._with_results_seen,
            traced=self.traced,
            anonymous={file.id for file in present if file.patient == file.draw},
        )
        imported = {film for (film, _), one in self.tracings.items() if one.was_imported}
        patients = {}
        for fact in self.record.facts(Imported):
            patients.update(fact.patients)
        disputed = disputed_films(self.record)
        films = []
        for file in self._cephalograms:
            device = self.arrangement.device_of[file.id]
            film = ProjectFilm(
                file=file,
                device_id=device,
                device=self.arrangement.names[device],
                patient=patients.get(file.id, file.patient),
                stated_xy_mm=self.arrangement.given_xy_mm.get(file.id),
                is_imported=file.id in imported,
                is_disputed=file.id in disputed,
                seen=self._how_seen(file),
                exclusion=exclusions.get(file.id),
            )
            films.append(film)
        return films

    @cached_property
    def _with_results_seen(self) -> set[int]:
        return {film for film in self.blindness.seen if self.blindness.first(film, "result")}

    @property
    def has_a_result_been_seen(self) -> bool:
        """Whether a result on any of its tracings has been seen, here or in a test it repeats."""
        return not self._with_results_seen.isdisjoint(self.traced)

    def must_stay(self, film: ProjectFilm) -> bool:
        """Whether its result has been seen, so that taking it out could bend the test."""
        return film.id in self._with_results_seen and not film.exclusion

    def _not_blind(self) -> dict[int, str]:
        """An admission spoils even finished tracings, unless the result could have prompted it."""
        reasons = {}
        for film in self.blindness.seen:
            first = self.blindness.first(film)
            assert first
            admission = self.blindness.first(film, "admission")
            result = self.blindness.first(film, "result")
            if admission and (result is None or admission.number < result.number):
                reasons[film] = admission.reason
            elif not self._can_be_finished(film):
                reasons[film] = first.reason
        return reasons

    def _how_seen(self, file: StoredFilm) -> str | None:
        first = self.blindness.first(file.id)
        return first.reason if first else None

    @cached_property
    def films(self) -> list[ProjectFilm]:
        """The cephalograms, with those that are left out, in the order in which they were found."""
        return [film for film in self._films_ever_listed if not film.file.is_gone]

    @cached_property
    def films_to_view(self) -> dict[int, ProjectFilm]:
        """By ID, the cephalograms, and the pictures that only an EXIF rotation keeps out."""
        films = {film.id: film for film in self.films}
        for file in self.files:
            if file.turned_by_exif and not file.is_gone:
                films[file.id] = ProjectFilm(file, "", UNNAMED, "", seen=self._how_seen(file))
        return films

    def film(self, number: int) -> ProjectFilm:
        """One of `films_to_view`. It is an error if there is none with that ID."""
        if number not in self.films_to_view:
            raise CephError("This test has no such film.")
        return self.films_to_view[number]

    @cached_property
    def left_out(self) -> list[ProjectFilm]:
        """The films that are out of the sample, in the order of their paths."""
        return sorted((film for film in self.films if film.exclusion), key=lambda film: film.path)

    @property
    def files_worked_on(self) -> list[StoredFilm]:
        """The files that must no longer change."""
        return [file for file in self.files if file.sha256 and not file.is_gone]

    @property
    def with_work(self) -> set[int]:
        """The IDs of the films whose files must stay: the traced ones, and those with a ruler."""
        return self.traced | {fact.film for fact in self.record.facts(RulerMarked)}

    @property
    def last_film(self) -> int:
        """The ID of the file that was found last."""
        return self.files[-1].id if self.files else 0

    @property
    def next_batch(self) -> int:
        """Films that are found after work began go after the others, or the sample would change."""
        measured = {fact.film for fact in self.record.facts(RulerMarked)} - self.traced
        begun = [file.batch for file in self.files if file.sha256 and file.id not in measured]
        return max(begun, default=-1) + 1

    @cached_property
    def rulers(self) -> dict[ProjectFilm, Ruler]:
        """The rulers that were measured by hand, by their films."""
        rulers = {}
        for fact in self.record.facts(RulerMarked):
            film = self.film(fact.film)
            rulers[film] = Ruler(film.path, *fact.marks_px, fact.length_mm)
        return rulers

    # Devices and their samples

    @cached_property
    def _films_by_device(self) -> dict[str, list[ProjectFilm]]:
        by_device = defaultdict(list)
        for film in self._films_ever_listed:
            by_device[film.device_id].append(film)
        in_order = sorted(by_device, key=lambda device: self.arrangement.names[device].casefold())
        return {device: by_device[device] for device in in_order}

    @cached_property
    def devices(self) -> list[ListedDevice]:
        """The devices that have a film which is not left out, in order of name."""
        return self._devices_of(lambda film: not film.exclusion)

    @cached_property
    def devices_to_scale(self) -> list[ListedDevice]:
        """As `devices`, but also with the films that were seen. Analyse needs their scale."""
        return self._devices_of(
            lambda film: not film.exclusion or bool(film.seen and film.is_sound)
        )

    def _devices_of(self, is_wanted: Callable[[ProjectFilm], bool]) -> list[ListedDevice]:
        devices = []
        for device, films in self._films_by_device.items():
            kept = [film for film in films if is_wanted(film) and not film.file.is_gone]
            if kept:
                is_tested = device not in self.devices_left_out
                devices.append(ListedDevice(device, kept[0].device, kept, is_tested))
        return devices

    @property
    def devices_with_no_film(self) -> dict[str, int]:
        """By name, the number of films of each device of which every film is left out."""
        in_use = {device.id for device in self.devices}
        return Counter(film.device for film in self.left_out if film.device_id not in in_use)

    def device(self, name: str) -> ListedDevice:
        """The device of that name. It is an error if there is none."""
        for device in self.devices:
            if device.name == name:
                return device
        raise CephError("There is no unit of that name now. Reload the page.")

    @cached_property
    def samples(self) -> list[DeviceSample]:
        """The sample of each device that the plan tests. There are none without a plan."""
        if self.plan_if_any is None or self.follows_alarms:
            return []
        goals = {}
        for fact in self.record.facts(GoalsSet):
            goals.update(fact.by_device)
        samples = [
            sample_of(films, goals.get(device, self.plan.looks[0]), self.finished)
            for device, films in self._films_by_device.items()
            if device not in self.devices_left_out
        ]
        return [sample for sample in samples if sample]

    @cached_property
    def counted(self) -> list[ProjectFilm]:
        """The films of all devices that count so far."""
        return [film for sample in self.samples for film in sample.done]

    @cached_property
    def disputes_to_settle(self) -> list[ProjectFilm]:
        """The disputed films that can still be traced blind, even if they are out of the sample."""
        films = [film for film in self.films if film.is_disputed and film.is_sound]
        still_open = [film for film in films if not film.seen or self._awaits_a_latecomer(film.id)]
        return sorted(still_open, key=lambda film: film.file.draw)

    def _awaits_a_latecomer(self, film: int) -> bool:
        return film not in self.finished and self._can_be_finished(film)

    def to_trace(self, turn: Turn) -> list[ProjectFilm]:
        """What is left for a turn: each sample up to its goal, and then the disputed films."""
        if turn.is_repeat:
            return [film for film, day in self.repeats_to_come.items() if day <= date.today()]
        in_samples = [film for sample in self.samples for film in sample.films[: sample.goal]]
        holding_up = [hold_up.film for sample in self.samples for hold_up in sample.hold_ups]
        wanted = dict.fromkeys([*in_samples, *holding_up, *self.disputes_to_settle])
        return [film for film in wanted if turn in self.yet_to_finish(film.id)]

    # Repeats

    @cached_property
    def _repeats(self) -> Repeats:
        if not self.tracers:
            return Repeats(to_come={}, cancelled={})
        first = Turn(self.tracers[0])
        repeat = Turn(self.tracers[0], is_repeat=True)

        def traced_once_at(film: ProjectFilm) -> datetime | None:
            if self.has_finished(first, film.id) and not self.has_finished(repeat, film.id):
                return self.tracing(film.id, first).locked_at
            return None

        return repeats_of(self.samples, self.plan, self.record, traced_once_at)

    @property
    def repeats_to_come(self) -> dict[ProjectFilm, date]:
        """The films that the first tracer has yet to trace again, each with the day it is due."""
        return self._repeats.to_come

    @property
    def repeats_cancelled(self) -> dict[ProjectFilm, str]:
        """The films that were to be traced again and will not be, each with the reason."""
        return self._repeats.cancelled

    @property
    def to_export(self) -> list[ProjectFilm]:
        """The films whose tracings anyone may see: those that count, and await no repeat."""
        return [film for film in self.counted if film not in self.repeats_to_come]
