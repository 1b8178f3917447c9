"""Paired differences: between products in one run, and between a run and an earlier one."""

from collections.abc import Iterator, Sequence

import numpy as np

from acceptance.comparison.movements import movements
from acceptance.comparison.pairs import Pairs, change_in_mre, same_films
from acceptance.result import (
    Baseline,
    Record,
    Result,
    ScoredFilm,
    UnitChange,
    UnitResult,
)
from acceptance.verdict.criteria import Criteria
from models.common.fields import Pair
from models.common.text import some


def since_baseline(earlier: Result, result: Result) -> Baseline:
    shared = same_films(earlier.images, result.images)
    changes, notes = [], []
    by_device: list[dict[str | None, list[ScoredFilm]]] = [{}, {}]
    for side, images in enumerate((earlier.images, result.images)):
        for image in images:
            by_device[side].setdefault(image.device, []).append(image)
    for old, new in _same_units(earlier.devices, result.devices, shared):
        old_mm, new_mm = old.mre_mm if old else None, new.mre_mm if new else None
        names = old.name if old else None, new.name if new else None
        pairs = [(a, b) for a, b in shared if (a.device, b.device) == names]
        mean, interval = change_in_mre(pairs, result.record.seed)
        was, is_ = (by_device[side].get(names[side], []) for side in (0, 1))
        sizes = [
            sorted({f"{mm:.4g}" for i in images for mm in i.spacing_xy_mm}) for images in (was, is_)
        ]
        if all(sizes) and (
            sizes[0] != sizes[1]
            if not pairs
            else any(a.spacing_xy_mm != b.spacing_xy_mm for a, b in pairs)
            or {*sizes[1]} - {*sizes[0]}
        ):
            notes.append(
                f"The pixel size of {names[1]} changed from {some(sizes[0])} to"
                f" {some(sizes[1])} mm."
            )
        changes.append(
            UnitChange(
                name=names[1] or names[0] or "",
                verdict_before=old.verdict if old else None,
                verdict_now=new.verdict if new else None,
                mre_before_mm=old_mm,
                mre_now_mm=new_mm,
                change_mm=None if old_mm is None or new_mm is None else new_mm - old_mm,
                n_paired_images=len(pairs),
                paired_change_mm=mean,
                paired_change_ci_mm=interval,
                change_ci_mm=None if pairs else _unpaired_interval(old, new),
                movements=list(movements(new, pairs, was, is_)) if old and new else [],
            )
        )
    before, now = earlier.record, result.record
    criteria = list(_changed_criteria(before.criteria, now.criteria))
    aliased = before.anonymized or now.anonymized
    old_title, title = (_without_files(r) if aliased else r.title for r in (before, now))
    differing = {
        f"The product changed from {old_title} to {title}.": old_title != title,
        "The product's file differs: the model or predictions are not the same.": (
            before.subject.sha256 != now.subject.sha256
        ),
        "The tracings differ.": (
            [f.sha256 for f in before.tracings] != [f.sha256 for f in now.tracings]
        ),
        f"The criteria differ, so the verdicts are not comparable: {some(criteria, 8)}.": criteria,
        "A unit that is listed twice is other equipment under the same name.": (
            len({change.name for change in changes}) < len(changes)
        ),
    }
    notes += [note for note, true in differing.items() if true]
    return Baseline(date=before.date, notes=notes, devices=changes)


def _without_files(record: Record) -> str:
    """A file's name may be a patient's, and an alias says nothing of which file it is."""
    return (record.product or "an unnamed one") + " with an adaptation" * bool(record.adaptation)


def _unpaired_interval(old: UnitResult | None, new: UnitResult | None) -> Pair | None:
    """For other patients, from the two MREs' own intervals (Zou and Donner's method)."""
    if not (old and new and old.mre_ci_mm and new.mre_ci_mm and old.mre_mm and new.mre_mm):
        return None
    before, now = np.array(old.mre_ci_mm) - old.mre_mm, np.array(new.mre_ci_mm) - new.mre_mm
    down, up = np.hypot(now, before[::-1])
    return new.mre_mm - old.mre_mm - down, new.mre_mm - old.mre_mm + up


def _changed_criteria(before: Criteria, now: Criteria) -> Iterator[str]:
    def flat(criteria: Criteria) -> dict[str, object]:
        return {
            f"{key} {name}".strip(): part
            for key, value in criteria
            for name, part in (value.items() if isinstance(value, dict) else [("", value)])
        }

    old, new = flat(before), flat(now)
    for key in old | new:
        if old.get(key) != new.get(key):
            yield f"{key} from {old.get(key) or 'none'} to {new.get(key) or 'none'}"


def _same_units(
    before: Sequence[UnitResult], now: Sequence[UnitResult], shared: Pairs
) -> Iterator[tuple[UnitResult | None, UnitResult | None]]:
    """By key, or else by a film in common. Names serve only for a result that has no keys."""
    with_film = {(a.device, b.device) for a, b in shared}
    keys, left = {device.key for device in now}, {device.name: device for device in before}
    for new in now:
        free = [old for old in left.values() if old.key not in keys]
        found = [
            *(old for old in left.values() if old.key == new.key),
            *(old for old in free if (old.name, new.name) in with_film),
            *(old for old in free if old.key is None and old.name == new.name),
        ]
        yield left.pop(found[0].name) if found else None, new
    yield from ((old, None) for old in left.values())
