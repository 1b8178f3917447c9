"""What has come to light since a result, and must be shown wherever that result is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple

from acceptance.app.monitor_runs import Watch
from acceptance.app.results import (
    Judgement,
    decision_of,
    judgement_of,
    results_of,
    results_to_watch,
    standing_results,
)
from acceptance.app.storage.decision_table import NOT_DECIDED
from acceptance.app.storage.project import Project
from acceptance.monitor.device_status import DeviceStatus
from acceptance.monitor.same_test import Tested


class OpenAlarm(NamedTuple):
    """A reason to doubt one product's result on one device."""

    product: str
    device: str
    what_to_do: str
    is_usable: bool
    """Tracings have shown that the product may still be used on it."""
    page: Literal["monitor", "decide"] | None = "monitor"
    """Where it is answered. None if that is in another test."""


_Raised = tuple[Watch, DeviceStatus]
"""A device that is in alarm, with the result that its new films were compared with."""


def alarms_by_test(tests: Sequence[Project]) -> list[list[OpenAlarm]]:
    """`alarms_in` for each of the clinic's tests, with each monitor's outcome read only once."""
    raised = _raised_in(tests)
    return [_alarms_in(test, raised) for test in tests]


def alarms_in(project: Project, tests: Sequence[Project]) -> list[OpenAlarm]:
    """The alarms on each result of one test that may be in use.

    Args:
        project: The test.
        tests: All the clinic's tests.
    """
    return _alarms_in(project, _raised_in(tests))


def alarms_on(judgement: Judgement, project: Project, tests: Sequence[Project]) -> list[OpenAlarm]:
    """The alarms on one result of the test `project`, on the devices where it is in use."""
    return _on_devices_in_use(alarms_on_any_device(judgement, project, tests), judgement)


def alarms_on_any_device(
    judgement: Judgement, project: Project, tests: Sequence[Project]
) -> list[OpenAlarm]:
    """The alarms on one result of the test `project`, even where it has been rejected.

    Judging the same films and answers again leaves an alarm open, even in another test.
    """
    return _alarms_on(judgement, project, _raised_in(tests))


def suspended_devices(alarms: Iterable[OpenAlarm]) -> set[str]:
    """The devices on which the product must not be relied on until its alarm is answered."""
    return {alarm.device for alarm in alarms if not alarm.is_usable}


def _raised_in(tests: Sequence[Project]) -> list[_Raised]:
    """Rejecting or removing a product does not end an alarm, since it may be accepted again."""
    all_watches = [Watch(test, result) for test in tests for result in _ever_in_use(test)]
    raised = []
    for watch in all_watches:
        status = watch.stored_status()
        for device in status.units if status else []:
            if device.state == "alarm" and not is_decided_elsewhere(watch, device, tests):
                raised.append((watch, device))
    return raised


def _ever_in_use(test: Project) -> list[Judgement]:
    """A product's own points may have been monitored before only its adapted ones were signed."""
    standing = standing_results(test)
    by_name = {judgement.product: judgement for judgement in standing}
    for judgement in standing:
        name = judgement.product_name
        if name not in by_name:
            by_name[name] = judgement_of(test, name, judgement.decision.id)
    return list(by_name.values())


def _on_devices_in_use(alarms: Iterable[OpenAlarm], judgement: Judgement) -> list[OpenAlarm]:
    rejected = {device.name for device in judgement.result.devices}
    rejected -= {device.name for device in judgement.devices_in_use}
    return [alarm for alarm in alarms if alarm.device not in rejected]


def _alarms_in(project: Project, raised: Sequence[_Raised]) -> list[OpenAlarm]:
    alarms = []
    for judgement in results_to_watch(project):
        alarms += _on_devices_in_use(_alarms_on(judgement, project, raised), judgement)
    return alarms


def _alarms_on(
    judgement: Judgement, project: Project, raised: Sequence[_Raised]
) -> list[OpenAlarm]:
    alarms = list(_later_refusals(judgement, project))
    if not raised:
        return alarms
    tested = Tested.of(judgement.result)
    for watch, device in raised:
        is_in_this_test = watch.project is project
        is_of_this_product = is_in_this_test and watch.name == judgement.product
        if is_of_this_product or watch.tested.is_judged_again_in(tested):
            alarm = _open_alarm(judgement.product, device)
            page = alarm.page if is_in_this_test else None
            for name in watch.tested.names_in(tested, device.name):
                alarms.append(alarm._replace(device=name, page=page))
    return alarms


def is_decided_elsewhere(watch: Watch, device: DeviceStatus, tests: Sequence[Project]) -> bool:
    """Whether a device that is new to this test has been accepted or rejected in another."""
    if device.is_tested:
        return False
    for test in tests:
        for judgement in standing_results(test):
            if judgement.product == watch.name and _decides_on(judgement, device.name):
                return True
    return False


def _decides_on(judgement: Judgement, device: str) -> bool:
    has_it = any(one.name == device for one in judgement.result.devices)
    if judgement.signed is None or not has_it:
        return False
    return judgement.signed.history[-1].choice_for(device) != NOT_DECIDED


def _open_alarm(product: str, device: DeviceStatus) -> OpenAlarm:
    in_words = device.tracings_in_words()
    if device.by_tracing and in_words:
        finding, what_to_do = in_words
        may_go_on = device.by_tracing.advice in ("go on", "check some")
        is_usable = may_go_on and not device.has_outgrown_its_tracings
        return OpenAlarm(product, device.name, f"{what_to_do} {finding}", is_usable)
    why = "New films differ from those that were tested, so the decision may not hold for them."
    if device.is_new:
        why = "The product has not been tested on this unit."
    what_to_do = f"{why} Check every point by hand until the alarm has been looked into."
    return OpenAlarm(product, device.name, what_to_do, is_usable=False)


def _later_refusals(judgement: Judgement, project: Project) -> Iterator[OpenAlarm]:
    """A signature stands, but not in silence where a later result speaks against the product."""
    last = decision_of(project)
    if last is None or last.id == judgement.decision.id:
        return
    later = results_of(project, last).get(judgement.product)
    were_not_refused = {
        device.name for device in judgement.devices_in_use if device.recommendation != "do_not_rely"
    }
    for device in later.devices if later else []:
        if device.name in were_not_refused and device.recommendation == "do_not_rely":
            what_to_do = (
                "A later result says not to rely on the product on this unit. Check every point by"
                " hand until you have read that result and signed it."
            )
            yield OpenAlarm(judgement.product, device.name, what_to_do, False, page="decide")
