"""The order in which items are compared: the clinic's own measurements come first."""

from collections.abc import Sequence
from typing import TypeVar

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.comparison.provisional import MRE
from acceptance.result import DeviceResult, ItemDifference, Movement

Named = TypeVar("Named", ItemDifference, Movement)


def in_appendix(devices: Sequence[DeviceResult]) -> list[str]:
    """The measurements that the clinic neither uses nor limits on any of these devices.

    A result of an earlier release marks none, so give only those of this run.
    """
    scope = [item for device in devices for item in device.scope]
    leading = {item.name for item in scope if item.leads or item.name in SKELETAL_ANGLES}
    return list(dict.fromkeys(item.name for item in scope if item.name not in leading))


def in_the_clinics_order(items: Sequence[Named], devices: Sequence[DeviceResult]) -> list[Named]:
    """Put the MRE first, then the clinic's measurements, and those of the appendix last."""
    own = [one.name for device in devices for one in device.clinic_measurements]
    last = in_appendix(devices)

    def place(item: Named) -> tuple[bool, bool, int]:
        among_its_own = own.index(item.name) if item.name in own else len(own)
        return item.name != MRE, item.name in last, among_its_own

    return sorted(items, key=place)
