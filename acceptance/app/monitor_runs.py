"""Running the monitor against the project's results."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any

from acceptance import migrations
from acceptance.app.commands import command_line
from acceptance.app.copies import copies_in
from acceptance.app.earlier_state import EarlierState
from acceptance.app.inputs import model_spec
from acceptance.app.results import (
    Judgement,
    adaptation_of,
    judgement_of,
    product_of,
    results_to_watch,
)
from acceptance.app.setting_words import in_app_words
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.catalog.decoder import Progress
from acceptance.monitor.device_status import DeviceStatus, unwatched
from acceptance.monitor.run import answer_alarms, as_accepted, monitor
from acceptance.monitor.same_test import Tested
from acceptance.monitor.status import Monitored, Status, gives_points
from acceptance.monitor.views import DATA, read_status, write_views
from acceptance.result import Result
from acceptance.signals import UnwatchedDevice
from acceptance.spec import ProductSpec, RunSpec
from models.common.errors import CephError, InputError
from models.common.files import write_text

_FOLDER = "monitoring"
_IN_PLACE_OF_POINTS = "POINTS"
"""In the command for a scheduler, this stands for each run's own file of points."""


@dataclass(frozen=True)
class Watch:
    """One result that new films are compared with, and what the monitor has found."""

    project: Project
    judgement: Judgement

    @property
    def name(self) -> str:
        """What the decision calls the result."""
        return self.judgement.product

    @property
    def product(self) -> StoredProduct:
        """The product that was judged. It is an error if it has been removed since."""
        product = product_of(self.project, self.judgement)
        if product is None:
            raise CephError("This product has been removed.")
        return product

    @cached_property
    def tested(self) -> Tested:
        """The films and answers on which the result rests."""
        return Tested.of(self.judgement.result)

    @property
    def _key(self) -> str:
        """Names its files, by the ID that the product had when it was first monitored.

        They are thus found again if the product is removed, or is added again under a new ID.
        A product's own points and its adapted ones may both be in use, and are kept apart.
        """
        product_name = self.judgement.product_name
        present = product_of(self.project, self.judgement)
        number = self.project.get(f"monitored as {product_name}", present.id if present else 0)
        is_adapted = self.name != product_name
        return f"{number}-adapted" if is_adapted else str(number)

    @property
    def history(self) -> Path:
        """The monitor's history."""
        return self.project.folder / _FOLDER / f"history-{self._key}.sqlite"

    @property
    def accepted_file(self) -> Path:
        """Where a scheduler's command finds the accepted result."""
        return self.project.folder / self.judgement.decision.folder / f"result-{self._key}.json"

    @property
    def out(self) -> Path:
        """Where a run leaves its page and its outcome."""
        return self.project.folder / _FOLDER / self._key

    @property
    def last_out(self) -> Path | None:
        """Where the last run left them; None if there has been none."""
        earlier = migrations.monitors_folders(self.project.get, self.project.folder, self.name)
        return next((one for one in (self.out, *earlier) if (one / DATA).exists()), None)

    def stored_status(self) -> Status | None:
        """Read the outcome of the last run, if there has been one."""
        return read_status(self.last_out) if self.last_out else None

    @cached_property
    def status(self) -> Status | None:
        """The `stored_status`, less the devices that have been rejected since."""
        status = self.stored_status()
        if status is None:
            return None
        not_in_use = {device.name: device for device in as_in_use(self.judgement).left_out}
        for place, device in enumerate(status.units):
            if device.name in not_in_use and not device.unwatched:
                status.units[place] = unwatched(not_in_use[device.name], n_films=0).status
        return status

    @property
    def in_alarm(self) -> list[DeviceStatus]:
        """The devices that are in alarm."""
        devices = self.status.units if self.status else []
        return [device for device in devices if device.state == "alarm"]

    @property
    def last_run(self) -> dict[str, Any]:
        """The `path` of the films, the decision's number as `look`, and the `command`."""
        return migrations.monitors_last_run(self.project.get, f"monitored {self._key}", self.name)

    def note_run(self, run: dict[str, Any]) -> None:
        """Store the `last_run`."""
        self.project.set(f"monitored {self._key}", run)
        product = self.product
        setting = f"monitored as {product.name}"
        if not self.project.get(setting):
            self.project.set(setting, product.id)

    @property
    def before_last_run(self) -> EarlierState:
        """What the monitor held before the last run, in case that was given a wrong file."""
        folder = self.project.folder / _FOLDER / f"before-{self._key}"
        return EarlierState(folder, self.history, self.out)

    @property
    def can_take_back(self) -> bool:
        """Whether the last run read an export here, and none of its alarms has been answered."""
        if not self.needs_points or self.status is None:
            return False
        return self.before_last_run.is_of_the_last_run(self.status.date)

    @property
    def needs_points(self) -> bool:
        """Whether the clinic must export the product's points on the new films."""
        return self.product.kind == "points" and gives_points(self.judgement.result)

    def device(self, name: str) -> DeviceStatus:
        """The state of the device of that name. It is an error unless it is in alarm."""
        for device in self.in_alarm:
            if device.name == name:
                return device
        raise CephError("That unit is no longer in alarm. Reload the page.")


def watches(project: Project) -> list[Watch]:
    """The results of the products that may be in use."""
    return [Watch(project, judgement) for judgement in results_to_watch(project)]


def watch_of(project: Project, name: str) -> Watch:
    """The one of `watches` with that name. It is an error if there is none."""
    for watch in watches(project):
        if watch.name == name:
            return watch
    raise CephError("This product has been removed or rejected, so it is not monitored.")


def as_in_use(judgement: Judgement) -> Result:
    """The result with only the devices on which the product was accepted."""
    result = judgement.result
    in_use = judgement.devices_in_use
    names = {device.name for device in in_use}
    left_out = list(result.left_out)
    for device in result.devices:
        if device.name not in names:
            tags = device.signals.tags if device.signals else {}
            left_out.append(UnwatchedDevice(name=device.name, tags=tags, why="not accepted"))
    return result.model_copy(update={"devices": in_use, "left_out": left_out})


def prepare(watch: Watch, images: Path, points: Path | None) -> Callable[[Progress], None]:
    """Check what one run of the monitor is given, and return the work that does it.

    The work also stores a command that does the same, for a scheduler.

    Args:
        watch: The result to compare with.
        images: The folder of new films.
        points: The product's points on them, if it was judged by its exported points.

    Raises:
        CephError: There is no such folder, or the product's points are missing.
    """
    project = watch.project
    spec = spec_for_new_films(watch, images, points)
    (own,) = spec.products
    command = command_line(
        "ceph-monitor",
        accepted=watch.accepted_file,
        images=images,
        predictions=_IN_PLACE_OF_POINTS if own.kind == "predictions" else None,
        model=own.path if own.kind == "model" else None,
        model_card=own.card,
        adaptation=spec.adaptation,
        history=watch.history,
        out=watch.out,
    )

    def work(progress: Progress) -> None:
        accepted = as_in_use(watch.judgement)
        write_text(watch.accepted_file, accepted.model_dump_json())
        with _kept_for_taking_back(watch):
            monitored = monitor(
                accepted,
                spec,
                watch.history,
                names_a_product=own.path is not None,
                copies=copies_in(project) if str(images) == project.get("images") else None,
                progress=progress,
            )
            _write(watch, monitored)
        look = watch.judgement.decision.id
        watch.note_run({"path": str(images), "look": look, "command": command})

    return work


@contextmanager
def _kept_for_taking_back(watch: Watch) -> Iterator[None]:
    """Only an export can be a wrong file. A cancelled or failed run on one leaves no trace."""
    if not watch.needs_points:
        yield
        return
    earlier = watch.before_last_run
    last = watch.stored_status()
    earlier.keep(watch.last_run, last.date if last else None)
    try:
        yield
    except Exception:
        earlier.restore()
        raise
    outcome = watch.stored_status()
    assert outcome
    earlier.note_outcome(outcome.date)


def spec_for_new_films(watch: Watch, images: Path, points: Path | None) -> RunSpec:
    """New files are read as those of the result were, whatever has been set since.

    Raises:
        CephError: There is no such folder, or the product's points are missing.
    """
    if not images.is_dir():
        raise InputError(images, "is not a folder", "Choose the one that holds the new films.")
    accepted = watch.judgement.result
    spec = as_accepted(accepted, ProductSpec())
    if watch.product.kind == "model":
        spec = as_accepted(accepted, model_spec(watch.project, watch.product))
    elif watch.needs_points:
        if points is None:
            raise CephError("Choose the file of the product's points on the new films.")
        spec = as_accepted(accepted, ProductSpec(kind="predictions", path=points))
        # The record has the path at which the file was then, and the project may have moved.
        folder = watch.project.folder / watch.judgement.decision.folder
        recorded = accepted.record.reading.landmark_names if accepted.record.reading else None
        names = migrations.file_of_names(folder / PureWindowsPath(recorded or "names.csv").name)
        spec = replace(spec, products=(replace(spec.products[0], landmark_names=names),))
    return replace(spec, images=images, adaptation=adaptation_of(watch.project, watch.judgement))


def take_back(watch: Watch) -> None:
    """Undo the last run, which was given a wrong file of points.

    Raises:
        CephError: There has been another run since, or an alarm has been answered.
    """
    if not watch.can_take_back:
        raise CephError("That check can no longer be taken back. Reload the page.")
    earlier_run = watch.before_last_run.restore()
    watch.note_run(earlier_run)


def acknowledge(watch: Watch, device: str) -> None:
    """Clear the alarms of one device, whose charts then begin again."""
    _answer(watch, acknowledge=[watch.device(device).name])


def score(watch: Watch, images: Path, tracings: Path, progress: Progress) -> None:
    """Check the alarms against a file of tracings of the films in that folder."""
    _answer(watch, images=images, tracings=[tracings], progress=progress)


def _answer(
    watch: Watch,
    *,
    acknowledge: Collection[str] = (),
    images: Path | None = None,
    tracings: Collection[Path] = (),
    progress: Progress | None = None,
) -> None:
    """The alarms are those of the last run, even if a later result has been signed since."""
    if watch.status is None or not watch.history.exists():
        raise CephError("Check the new films again first.")
    look = watch.last_run.get("look", watch.judgement.decision.id)
    accepted = as_in_use(judgement_of(watch.project, watch.name, look))
    spec = replace(as_accepted(accepted, ProductSpec()), images=images, gt=tuple(tracings))
    monitored = answer_alarms(
        accepted, spec, watch.history, watch.status, acknowledge=acknowledge, progress=progress
    )
    _write(watch, monitored)
    # Tracings that could not be scored may be the first sign of a wrong export.
    if acknowledge or any(device.by_tracing for device in monitored.status.units):
        watch.before_last_run.discard()


def _write(watch: Watch, monitored: Monitored) -> None:
    write_views(replace(monitored, status=in_app_words(monitored.status)), watch.out)
