"""What must stand beside a verdict, because without it the verdict would promise too much."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.catalog.inventory import Inventory
from acceptance.catalog.subgroups import AGE, whom
from acceptance.criteria import GROSS_PERCENT, Criteria
from acceptance.findings import Code, Finding
from acceptance.scoring.summary import Summary
from acceptance.verdict.checks import Check
from acceptance.verdict.scope import ScopeItem
from models.common.messages import Message
from models.common.text import joined, with_unit
from models.landmarks import LANDMARKS


class _Limit(NamedTuple):
    """One limit of the criteria, beside its default."""

    name: str
    value: float
    default: float
    unit: str
    is_a_minimum: bool = False

    @property
    def is_loosened(self) -> bool:
        return self.value < self.default if self.is_a_minimum else self.value > self.default


def qualifications(summary: Summary, criteria: Criteria) -> list[str]:
    """The sentences that limit a verdict: a partial test, or limits that are loosened or off."""
    sentences = list(_partial(summary))
    loosened = ", ".join(_loosened(summary, criteria))
    if loosened:
        sentences.append(f"Loosened limits: {loosened}.")
    sentences += _turned_off(summary, criteria)
    return sentences


def by_tracers(checks: Sequence[Check], scope: Sequence[ScopeItem]) -> Iterator[str]:
    """Name the items that are met only because the product is as near as the tracers are."""
    judged: list[Check | ScopeItem] = [*checks, *(item for item in scope if item.leads)]
    names = list(dict.fromkeys(item.name for item in judged if item.basis == "tracers"))
    if names:
        yield (
            f"Your tracers also differ on {joined(names)}. The product is as near to them as they"
            " are to each other, but is not shown to be within the limit."
        )


def not_covered(inventory: Inventory) -> Iterator[str]:
    """Name the age bands that are common in the folder and hardly traced."""
    for band, n_more in inventory.more_to_cover.items():
        yield f"Not covered: {whom(AGE, band)}. Trace {n_more} more of them."


def _turned_off(summary: Summary, criteria: Criteria) -> Iterator[str]:
    names = [name for name in SKELETAL_ANGLES if name not in criteria.measurements]
    names += [one.name for one in summary.landmarks if criteria.limit_mm(one.name) is None]
    if criteria.gross_percent is None:
        names.append("gross errors")
    if names and not summary.measurements_only:
        yield f"These criteria set no limit on {joined(names)}."


def _partial(summary: Summary) -> Iterator[str]:
    if summary.measurements_only:
        yield "Covers the measurements alone: the landmarks were not tested."
    if not summary.partial:
        return
    landmarks = summary.landmarks[: len(LANDMARKS)]
    not_offered = [landmark.name for landmark in landmarks if not landmark.offered]
    not_traced = [
        landmark.name for landmark in landmarks if landmark.offered and not landmark.n_traced
    ]
    text = f"Partial: covers {summary.n_landmarks} of 19 landmarks."
    if not_offered:
        text += f" The product does not offer {', '.join(not_offered)}."
    if not_traced:
        text += f" Not traced: {', '.join(not_traced)}."
    yield text


def _loosened(summary: Summary, criteria: Criteria) -> Iterator[str]:
    usual = Criteria()
    for limit in _limits(summary, criteria, usual):
        if limit.is_loosened:
            yield f"{limit.name} {with_unit(limit.value, limit.unit)} (default {limit.default:g})"
    head_sizes = {
        "device": (criteria.device_sella_nasion_mm, usual.device_sella_nasion_mm),
        "image": (criteria.image_sella_nasion_mm, usual.image_sella_nasion_mm),
    }
    for whose, ((low, high), (usual_low, usual_high)) in head_sizes.items():
        if low < usual_low or high > usual_high:
            yield (
                f"{whose}'s Sella-Nasion {low:g} to {high:g} mm (default {usual_low:g} to"
                f" {usual_high:g})"
            )
    if criteria.may_be_absent:
        yield f"{' and '.join(criteria.may_be_absent)} may be absent"


def _limits(summary: Summary, criteria: Criteria, usual: Criteria) -> Iterator[_Limit]:
    yield _Limit("MRE", criteria.mre_mm, usual.mre_mm, "mm")
    for name, limit_mm in criteria.landmarks_mm.items():
        yield _Limit(name, limit_mm, usual.limit_to_rely_mm(name), "mm")
    yield _Limit("other landmarks", criteria.other_landmarks_mm, usual.other_landmarks_mm, "mm")
    rely_mm = min(criteria.rely_mm, criteria.other_landmarks_mm)
    yield _Limit("relying on a landmark", rely_mm, usual.rely_mm, "mm")
    least_sdr = criteria.sdr_percent["4.0"]
    yield _Limit("SDR at 4 mm", least_sdr, usual.sdr_percent["4.0"], "%", is_a_minimum=True)
    for name, default in usual.measurements.items():
        yield _Limit(name, criteria.measurements.get(name, default), default, "°")
    for measurement in summary.measurements:
        name = measurement.name
        if name in criteria.measurements and name not in usual.measurements:
            limit = criteria.measurements[name]
            yield _Limit(name, limit, measurement.default_limit, measurement.unit)
    yield _Limit("a gross error", criteria.gross_mm, usual.gross_mm, "mm")
    yield _Limit("gross errors", criteria.gross_percent or 0, GROSS_PERCENT, "%")
    yield _Limit("least patients", criteria.min_patients, usual.min_patients, "", is_a_minimum=True)
    yield _Limit("unscored", criteria.max_unscored_percent, usual.max_unscored_percent, "%")


def query_criteria(criteria: Criteria) -> Iterator[Finding]:
    """Query a limit that looks like a slip, such as a fraction for a percentage."""
    for distance_mm, rate in criteria.sdr_percent.items():
        if 0 < rate <= 1:
            message = Message(
                "The limit on SDR at {distance:g} mm is {rate:g} %, which nearly any product"
                " meets. It is a percentage: did you mean {percent:g}?",
                distance=float(distance_mm),
                rate=rate,
                percent=100 * rate,
            )
            yield Code.CRITERIA_QUERIED.found(message)
