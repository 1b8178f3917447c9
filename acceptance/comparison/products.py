"""Which of two products is the more accurate, on the same films."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations, compress

import numpy as np

from acceptance.comparison.dropped_films import are_many, n_dropped
from acceptance.comparison.item_order import in_appendix, in_the_clinics_order
from acceptance.comparison.items import Contest, changes_between, hold_back, name_the_better
from acceptance.comparison.pairs import change_in_mre, same_films
from acceptance.comparison.provisional import provisional_on
from acceptance.result import Difference, ItemDifference, Result, SubgroupDifference
from models.common.arrays import Array
from models.common.messages import Message, public

# The chance of naming either of two equal products as better, anywhere in a family of comparisons.
_CHANCE_FOR_MRE = 0.05
_CHANCE_FOR_ITEMS = 0.04
_CHANCE_FOR_SUBGROUPS = 0.01


def by_product_name(results: Sequence[Result]) -> dict[str, Result]:
    """The results under their products' names. Products that share a name are numbered."""
    names = [result.record.product or result.record.subject.name for result in results]
    named = {}
    for number, (name, result) in enumerate(zip(names, results, strict=True), 1):
        label = f"{name} ({number})" if names.count(name) > 1 else name
        named[label] = result
    return named


def between_products(results: Mapping[str, Result], seed: int) -> list[Difference]:
    """Compare each two products on the films that both scored.

    Args:
        results: The products' results, by name.
        seed: For the resampling of patients.

    Returns:
        For each two products, their difference on each device and then overall. One of them is
        named as better only after allowing for the number of comparisons.
    """
    differences = []
    for first, second in combinations(results, 2):
        rivals = _Rivals(results, first, second, seed)
        differences += [rivals.on_device(device.name) for device in results[first].devices]
        differences.append(rivals.overall())
    for family in _families(differences):
        _name_the_better_in(family)
    for difference in differences:
        if difference.mre and _excludes_zero(difference):
            difference.better = difference.mre.better
    return differences


def _families(differences: Sequence[Difference]) -> list[list[Difference]]:
    """The groups of differences within which the number of comparisons is allowed for."""
    open_to_judge = [difference for difference in differences if not difference.withheld]
    devices_and_overall = {one.device for one in differences if one.n_images}
    if len(devices_and_overall) > 2:
        return [open_to_judge]
    # With one device, "overall" is the same comparison again, and must not count twice.
    on_the_device = [difference for difference in open_to_judge if difference.device]
    overall = [difference for difference in open_to_judge if not difference.device]
    return [on_the_device, overall]


def _name_the_better_in(family: Sequence[Difference]) -> None:
    of_mres = []
    of_items = []
    in_subgroups = []
    for difference in family:
        names = (difference.first, difference.second)
        if difference.mre:
            of_mres.append(Contest(difference.mre, *names))
        of_items += [Contest(item, *names) for item in difference.items]
        for subgroup in difference.subgroups:
            in_subgroups += [Contest(item, *names) for item in subgroup.items]
    name_the_better(of_mres, _CHANCE_FOR_MRE)
    name_the_better(of_items, _CHANCE_FOR_ITEMS)
    name_the_better(in_subgroups, _CHANCE_FOR_SUBGROUPS)


def _excludes_zero(difference: Difference) -> bool:
    if difference.ci_mm is None:
        return False
    low, high = difference.ci_mm
    return low > 0 or high < 0


def why_no_pass(result: Result, devices: Collection[str]) -> Message | None:
    """The first finding that rules out a pass on one of these devices, or on the whole run."""
    for finding in result.findings:
        if finding.blocks_pass and (not finding.device or finding.device in devices):
            return finding.message
    return None


class _Rivals:
    """Two products, and their errors on the films that both scored at one scale."""

    def __init__(self, results: Mapping[str, Result], first: str, second: str, seed: int) -> None:
        self._results = results
        self._first = first
        self._second = second
        self._seed = seed
        # Errors at the pixel sizes that two products claim are not in the same millimetres.
        self._pairs = [
            (one, other)
            for one, other in same_films(results[first].images, results[second].images)
            if one.spacing_xy_mm == other.spacing_xy_mm
        ]
        self._devices = [*results[first].devices, *results[second].devices]
        self._changes = changes_between(results[first], results[second], self._pairs)
        self._device_of_each = [film.device for film, _ in self._pairs]
        self._members = self._members_of_each_subgroup()

    def _members_of_each_subgroup(self) -> dict[tuple[str, str], Array]:
        """By factor and level, whether each film is in that subgroup."""
        films = self._changes.films
        subgroups = dict.fromkeys(subgroup for film in films for subgroup in film.factors.items())
        return {
            (factor, level): np.array([film.factors.get(factor) == level for film in films])
            for factor, level in subgroups
        }

    def on_device(self, name: str) -> Difference:
        """Their difference on one device."""
        is_its_film = self._is_of({name})
        return self._difference(name, is_its_film, lengths_among=is_its_film)

    def overall(self) -> Difference:
        """Their difference on all devices. One with heads of an impossible size adds no lengths."""
        devices = self._results[self._first].devices
        at_a_possible_scale = {device.name for device in devices if not device.calibration.suspect}
        every_film = np.ones(len(self._pairs), bool)
        return self._difference(None, every_film, lengths_among=self._is_of(at_a_possible_scale))

    def _is_of(self, devices: Collection[str]) -> Array:
        return np.array([device in devices for device in self._device_of_each], bool)

    def _difference(self, device: str | None, among: Array, lengths_among: Array) -> Difference:
        pairs = list(compress(self._pairs, lengths_among))
        difference_mm, interval_mm = change_in_mre(pairs, self._seed)
        items = self._items(among, lengths_among)
        subgroups = self._in_subgroups(among, lengths_among)
        devices = set(compress(self._device_of_each, among))
        dropped_films = self._dropped_films(device)
        every_item = [*items, *(item for subgroup in subgroups for item in subgroup.items)]
        self._discount_leads(every_item, of_products=dropped_films)
        for product in (self._first, self._second):
            hold_back(every_item, provisional_on(self._results[product], devices))
        return Difference(
            device=device,
            first=self._first,
            second=self._second,
            n_images=len(pairs),
            difference_mm=difference_mm,
            ci_mm=interval_mm,
            better=None,
            mre=next((item for item in items if item.kind == "mre"), None),
            items=[item for item in items if item.kind != "mre"],
            subgroups=subgroups,
            withheld=self._why_withheld(devices),
            dropped_films=dropped_films,
            in_appendix=in_appendix(self._devices),
        )

    def _items(self, among: Array, lengths_among: Array) -> list[ItemDifference]:
        items = self._changes.differences(among, lengths_among=lengths_among)
        return in_the_clinics_order(items, self._devices)

    def _dropped_films(self, device: str | None) -> dict[str, int]:
        """By product, how many films only the other answered, if on any device those are many."""
        names = [device] if device else [one.name for one in self._results[self._first].devices]
        dropped = {}
        for product, rival in ((self._first, self._second), (self._second, self._first)):
            own = self._results[product]
            by_device = {name: n_dropped(own, name, self._results[rival], name) for name in names}
            if any(are_many(n, self._device_of_each.count(name)) for name, n in by_device.items()):
                dropped[product] = sum(by_device.values())
        return dropped

    def _discount_leads(
        self, items: Sequence[ItemDifference], of_products: Collection[str]
    ) -> None:
        """Keep these products from being named where they lead. The items are changed in place."""
        for item in items:
            leader = self._first if item.difference > 0 else self._second
            if leader in of_products:
                item.p = 1.0
                item.outcome = "left out too often to say"

    def _in_subgroups(self, among: Array, lengths_among: Array) -> list[SubgroupDifference]:
        subgroups = []
        for (factor, level), is_member in self._members.items():
            items = self._items(among & is_member, lengths_among)
            if items:
                subgroups.append(SubgroupDifference(factor=factor, level=level, items=items))
        return subgroups

    def _why_withheld(self, devices: Collection[str]) -> Message | None:
        for product in (self._first, self._second):
            finding = why_no_pass(self._results[product], devices)
            if finding:
                return Message("{product}: {finding}", product=public(product), finding=finding)
        return None
