"""Paired differences: between products in one run, and between a run and an earlier one."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from acceptance.intervals import mean_intervals
from acceptance.metrics import mre
from acceptance.result import Baseline, DeviceChange, Difference, Pair, Result, ScoredImage


def paired_difference(
    first: Sequence[ScoredImage], second: Sequence[ScoredImage], seed: int
) -> tuple[int, float, Pair | None]:
    """Images in common, and the mean of second's error less first's with its interval."""
    earlier = {image.image: image for image in first}
    # A name can be reused for another patient; the same tracing proves the same image.
    pairs = [
        (earlier[image.image], image)
        for image in second
        if image.image in earlier and _same_tracing(earlier[image.image], image)
    ]
    changes = np.array(
        [np.array(b.error_mm, float) - np.array(a.error_mm, float) for a, b in pairs]
    )
    (interval,) = mean_intervals(
        [changes], np.array([b.patient for _, b in pairs]), seed, signed=True
    )
    return len(pairs), mre(changes), interval


def _same_tracing(first: ScoredImage, second: ScoredImage) -> bool:
    return any(a and a == b for a, b in zip(first.traced_px, second.traced_px, strict=True))


def images_by_device(result: Result) -> dict[str, list[ScoredImage]]:
    grouped = defaultdict(list)
    for image in result.images:
        grouped[image.device].append(image)
    return grouped


def between_products(results: Mapping[str, Result], seed: int) -> list[Difference]:
    differences = []
    for (first, a), (second, b) in combinations(results.items(), 2):
        earlier, later = images_by_device(a), images_by_device(b)
        groups = [(device.name, earlier[device.name], later[device.name]) for device in a.devices]
        for device, before, after in [*groups, (None, a.images, b.images)]:
            n_images, mean, interval = paired_difference(before, after, seed)
            better = None
            if interval and (interval[0] > 0 or interval[1] < 0):
                better = first if mean > 0 else second
            differences.append(
                Difference(
                    device=device,
                    first=first,
                    second=second,
                    n_images=n_images,
                    difference_mm=mean,
                    ci_mm=interval,
                    better=better,
                )
            )
    return differences


def since_baseline(earlier: Result, result: Result) -> Baseline:
    before, now = ({device.name: device for device in r.devices} for r in (earlier, result))
    images_before, images_now = images_by_device(earlier), images_by_device(result)
    changes = []
    for name in now | before:
        old, new = before.get(name), now.get(name)
        old_mm, new_mm = old.mre_mm if old else None, new.mre_mm if new else None
        paired, mean, interval = paired_difference(
            images_before[name], images_now[name], result.record.seed
        )
        changes.append(
            DeviceChange(
                name=name,
                verdict_before=old.verdict if old else None,
                verdict_now=new.verdict if new else None,
                mre_before_mm=old_mm,
                mre_now_mm=new_mm,
                change_mm=None if old_mm is None or new_mm is None else new_mm - old_mm,
                n_paired_images=paired,
                paired_change_mm=mean,
                paired_change_ci_mm=interval,
            )
        )
    old_record, record = earlier.record, result.record
    differing = {
        "The model or predictions differ.": old_record.subject.sha256 != record.subject.sha256,
        "The tracings differ.": [f.sha256 for f in old_record.tracings]
        != [f.sha256 for f in record.tracings],
        "The criteria differ, so the verdicts are not comparable.": old_record.criteria
        != record.criteria,
    }
    return Baseline(
        date=old_record.date,
        notes=[note for note, true in differing.items() if true],
        devices=changes,
    )
