"""Naming, merging and splitting a test's devices, and taking that back."""

from acceptance.app.facts import Action, DeviceNamed, FilmsMoved, Split, Withdrawn
from acceptance.app.state.devices import ListedDevice, value_of
from acceptance.app.state.state import TestState
from acceptance.app.storage.project import Project
from models.common.errors import CephError


def rename_device(project: Project, old_name: str, name: str, *, confirmed: bool) -> None:
    """Name a device. Giving it another device's name, in any letter case, merges the two.

    Raises:
        ConfirmError: It would be a merge.
        CephError: Results have been seen.
    """
    with project.lock:
        _refuse_once_decided(project)
        state = project.state
        device = state.device(old_name)
        namesake = id_of_device(state, name)
        if namesake is None or namesake == device.id:
            project.add(DeviceNamed(device=device.id, name=name), title=f"renaming {old_name}")
            return
        name = state.arrangement.names[namesake]
        merged = FilmsMoved(
            devices=dict.fromkeys(_all_films_of(state, device), namesake),
            names={namesake: name},
            last_film=state.last_film,
        )
        warning = f"{old_name} and {name} will be judged as one unit, with one sample of films."
        title = f"merging {old_name} with {name}"
        project.add_if_agreed(merged, confirmed=confirmed, title=title, warnings=[warning])


def id_of_device(state: TestState, name: str) -> str | None:
    """The ID of the device that has this name in any letter case, if there is one."""
    names = state.arrangement.names
    return next((device for device in names if names[device].casefold() == name.casefold()), None)


def _all_films_of(state: TestState, device: ListedDevice) -> list[int]:
    """Those that are left out or gone go with the others, since they may come back."""
    return [film for film, own in state.arrangement.device_of.items() if own == device.id]


def split_device(project: Project, name: str, by: Split, *, confirmed: bool) -> None:
    """Split a device. Films that are found later go with the part that they are like.

    Raises:
        ConfirmError: Finished films would no longer count, or the plan leaves the device out.
        CephError: Results have been seen, or its films do not differ.
    """
    with project.lock:
        _refuse_once_decided(project)
        state = project.state
        device = state.device(name)
        if len({value_of(film.file, by) for film in device.films}) < 2:
            raise CephError(f"All of this unit's films have the same {by}.")
        own_films = set(_all_films_of(state, device))
        values = {file.id: value_of(file, by) for file in state.files if file.id in own_films}
        parts = {value: f"{device.id}/{by}={value}" for value in values.values()}
        split = FilmsMoved(
            devices={film: parts[value] for film, value in values.items()},
            names={part: f"{name} ({value})" for value, part in parts.items()},
            last_film=state.last_film,
            alike_by=[by],
        )
        project.add_if_agreed(split, confirmed=confirmed, title=f"splitting {name}")


def last_change(state: TestState) -> Action | None:
    """The change to the devices that `undo` would take back."""
    return next((action for action in reversed(state.record.in_force) if action.title), None)


def undo(project: Project, *, confirmed: bool) -> None:
    """Take back the last change to the devices.

    Raises:
        ConfirmError: Finished films would no longer count, or other films would be tested.
        CephError: Results have been seen, or there is no change left.
    """
    with project.lock:
        _refuse_once_decided(project)
        last = last_change(project.state)
        if last is None:
            raise CephError("There is nothing to undo.")
        project.add_if_agreed(Withdrawn(action=last.number), confirmed=confirmed)


def _refuse_once_decided(project: Project) -> None:
    if project.has_results:
        raise CephError(
            "The units are fixed once results have been seen, or they could be arranged to pass."
        )
