"""Figures and sentences that several views share."""

from collections.abc import Sequence

from acceptance.audits.findings import Finding
from acceptance.result import Baseline, Comparison, Movement, Result, UnitResult
from acceptance.scoring.summary import Summary
from acceptance.second_opinion.disputes import SecondOpinion
from acceptance.verdict.criteria import Criteria
from models.common.fields import Pair
from models.common.text import count, some, with_unit

SYNTHETIC = "Synthetic demonstration: these patients and X-ray units are made up."
BY_TRACERS = (
    "† A close case, met because the product is as near to your tracers as they are to each other."
)
SURVEY = "With no tracings there is no verdict. This is what the folder holds."
WHAT_TO_TRACE = (
    "Trace at least the first 20 films of each unit, blind and in the order given, which is random"
    " with one film for each patient. Measure the ruler in one of them."
)
SDR_KEYS = ("2.0", "2.5", "3.0", "4.0")
TableText = tuple[list[str], list[list[str]]]


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    return "-" if value is None else f"{round(value, digits) + 0.0:{'+' * signed}.{digits}f}"


def interval(pair: Pair | None, digits: int = 2, joint: str = " to ") -> str:
    return joint.join(number(end, digits) for end in pair) if pair else "-"


def with_deviation(
    mean: float | None, deviation: float | None, digits: int = 2, *, signed: bool = False
) -> str:
    return number(mean, digits, signed=signed) + (
        "" if deviation is None else f" ± {deviation:.{digits}f}"
    )


def coverage(summary: Summary) -> str:
    """To follow an MRE over fewer landmarks, which does not compare with a whole one."""
    return f" ({summary.n_landmarks} of 19)" * summary.partial


def accuracy_cells(summary: Summary, *, compact: bool = False) -> list[str]:
    """Images, MRE ± SD, its interval, the four SDRs and GD."""
    return [
        str(summary.n_images),
        with_deviation(summary.mre_mm, summary.sd_mm) + coverage(summary) * (not compact),
        f"({interval(summary.mre_ci_mm, joint='-')})" if compact else interval(summary.mre_ci_mm),
        *(number(summary.sdr_percent[key], 1) for key in SDR_KEYS),
        number(summary.gd_percent, 0),
    ]


def gd_source(result: Result) -> str:
    if not result.in_domain:
        return "GD is not shown, as no in-domain MRE is known. Give one with --in-domain-mre."
    return (
        f"GD is against an in-domain MRE of {result.in_domain.mre_mm:.2f} mm:"
        f" {result.in_domain.source}."
    )


def human_reference(result: Result) -> str:
    text = (
        f"Human reference: the paper's senior and junior tracers are {result.human_reference_mm} mm"
        " apart."
    )
    if own := result.overall.tracer_agreement:
        text += (
            f" Your tracers are {own.mean_mm:.2f} mm apart (median {own.median_mm:.2f} mm, "
            f"{own.within_2_mm_percent:.1f} % within 2 mm, {count(own.n_images, 'image')}); "
            "errors are scored against their mean."
        )
    return text


def against_the_paper(result: Result) -> str:
    own, other = (
        [getattr(f, f"{kind}_domain_mm") for f in result.paper] for kind in ("in", "cross")
    )
    return (
        f"The paper's models: {min(own):.1f} to {max(own):.1f} mm on their own data,"
        f" {min(other):.1f} to {max(other):.1f} mm on other data."
    )


def paper_table(result: Result) -> TableText:
    rows = [
        [f.architecture, f.trained_on, number(f.in_domain_mm), number(f.cross_domain_mm)]
        for f in result.paper
    ]
    return ["The paper's model", "Trained on", "In-domain mm", "Cross-domain mm"], rows


def paper_unit(device: UnitResult) -> str | None:
    if not (row := device.paper):
        return None
    return (
        f"The paper's Table 4 (vit, {row.device} held out): {row.held_out_mm:.2f} mm, against "
        f"{row.in_domain_mm:.2f} mm in-domain; GD {row.gd_percent:.0f} %."
    )


def radius_coverage(summary: Summary) -> str | None:
    if summary.radius_coverage_percent is None:
        return None
    return (
        f"The model's 90 % radius holds {summary.radius_coverage_percent:.0f} % of the traced "
        f"points ({interval(summary.radius_coverage_ci_percent, 0)})."
    )


def caveats(result: Result) -> list[str]:
    unverified = any(device.calibration.scale == "unverified" for device in result.devices)
    head_size = (
        "The head-size check catches only gross errors of scale. Verify each device's pixel size "
        "against the ruler in an image, with --ruler."
    )
    return [head_size] * unverified


def digits_for(unit: str) -> int:
    return 1 if unit == "%" else 2 if unit else 3


def level(criteria: Criteria) -> str:
    looks = len(criteria.looks)
    return f"{100 - 5 / looks:.3g} %, for {looks} planned looks" if looks > 1 else "95 %"


def tally(result: Result) -> str:
    verdicts = [device.verdict for device in result.devices]
    counts = ", ".join(
        f"{verdicts.count(v)} {v}" for v in ("pass", "inconclusive", "fail") if v in verdicts
    )
    return f"{count(len(verdicts), 'X-ray unit')}: {counts}."


def diagnosis(device: UnitResult, *, named: bool = False) -> str | None:
    anb = next(m for m in device.measurements if m.name == "ANB")
    if not anb.n_patients:
        return f"{device.name}: " * named + "ANB could not be compared."
    spread = ""
    if anb.limits_of_agreement and not named:
        spread = f"; 19 in 20 differences lie from about {interval(anb.limits_of_agreement, 1)}°"
    return (
        f"{device.name}: "
        * named
        + f"{anb.n_patients_changing_class} of {count(anb.n_patients, 'patient')} would change"
        f" skeletal class (by ISBI's bounds). ANB is {number(anb.mean_absolute_error, 1)}° off on"
        f" average{spread}."
    )


def unseen_errors(device: UnitResult) -> list[str]:
    """What the traced sample cannot show, and what the second opinion adds to it."""
    lines = []
    if gross := device.gross_errors:
        lines.append(
            f"{gross.n_patients} of {count(device.n_patients, 'patient')} had a point over"
            f" {gross.mm:g} mm off. This sample cannot rule out such errors in"
            f" {gross.most_percent:.0f} % of patients."
        )
    if device.second_opinion:
        lines.append(second_opinion(device.second_opinion))
    elif gross and device.inventory:
        lines.append("No second opinion was taken.")
    return lines


def second_opinion(opinion: SecondOpinion) -> str:
    films = list(dict.fromkeys(dispute.image for dispute in opinion.disputed))
    screened = count(opinion.n_images, "untraced film")
    if not opinion.available:
        doubtful = f": {some(opinion.doubtful, 3)}" if opinion.doubtful else ""
        found = (
            f"It is unsure of {len(opinion.doubtful)} of {screened}{doubtful}."
            if opinion.n_images
            else ""
        )
        return f"{opinion.note} {found}".strip()
    named = f": {some(films, 3)}" if films else ""
    found = f"The second opinion disputes {len(films)} of {screened}{named}."
    return f"{found} {opinion.note or ''}".strip()


def adaptation_gain(device: UnitResult) -> str | None:
    if not (gain := device.adaptation_gain) or gain.before_mm is None:
        return None
    return (
        f"An adaptation would take the MRE from {number(gain.before_mm)} to"
        f" {number(gain.after_mm)} mm, by cross-validation on these patients."
    )


def inventory_table(result: Result) -> TableText:
    return ["Unit", "Films", "Patients", "Pixel size, mm (films)", "Dates"], [
        [
            device.name,
            str(held.n_images),
            str(held.n_patients),
            some([f"{size} ({number})" for size, number in held.pixel_sizes_mm.items()], 3),
            " to ".join(map(str, held.dates or ())) or "-",
        ]
        for device in result.devices
        if (held := device.inventory)
    ]


def _how_far(moved: Movement) -> str:
    digits = 1 if moved.unit else 3
    if (moved.mean_distance or 0) > 2 * abs(moved.shift):
        return f"{with_unit(number(moved.mean_distance, digits), moved.unit)} in varying directions"
    return with_unit(number(moved.shift, digits, signed=moved.kind != "landmark"), moved.unit)


def clear_movements(baseline: Baseline) -> list[str]:
    lines = []
    for change in baseline.devices:
        clear = sorted(
            (m for m in change.movements if m.clear),
            key=lambda m: (m.kind, -(m.mean_distance or abs(m.shift))),
        )
        moved = {m.name: _how_far(m) for m in clear}
        if change.movements:
            listed = some([f"{name} {size}" for name, size in moved.items()], 6)
            lines.append(
                f"{change.name}: {f'moved {listed}' if moved else 'nothing has clearly moved'}."
            )
    return lines


def grouped_findings(findings: Sequence[Finding], most: int) -> list[tuple[str, str, str]]:
    """Code, places and message. Repeats are folded into one, and past `most` of a code, counted."""
    by_code: dict[str, dict[str, list[str]]] = {}
    for finding in findings:
        places = by_code.setdefault(finding.code, {}).setdefault(finding.message, [])
        places += filter(None, [finding.image or finding.device])
    rows = []
    for code, found in by_code.items():
        rows += [(code, some(places), message) for message, places in list(found.items())[:most]]
        if len(found) > most:
            rows.append((code, "", f"{len(found) - most} more like this are in result.json."))
    return rows


def baseline_table(baseline: Baseline) -> TableText:
    headings = [
        "Device",
        "Verdict before",
        "Verdict now",
        "MRE before",
        "MRE now",
        "Change mm",
        "Same images",
        "Change on those (95 %)",
    ]
    return headings, [
        [
            change.name,
            change.verdict_before or "absent",
            change.verdict_now or "absent",
            number(change.mre_before_mm),
            number(change.mre_now_mm),
            number(change.change_mm, signed=True)
            + (f" ({interval(change.change_ci_mm)})" if change.change_ci_mm else ""),
            str(change.n_paired_images),
            (
                f"{number(change.paired_change_mm, signed=True)}"
                f" ({interval(change.paired_change_ci_mm)})"
                if change.n_paired_images
                else "-"
            ),
        ]
        for change in baseline.devices
    ]


def differences_table(comparison: Comparison) -> TableText:
    return [
        "Device",
        "First",
        "Second",
        "Images",
        "Second less first, mm",
        "95 % interval",
        "More accurate",
    ], [
        [
            d.device or "Overall",
            d.first,
            d.second,
            str(d.n_images),
            number(d.difference_mm, signed=True),
            interval(d.ci_mm),
            d.better or "not shown",
        ]
        for d in comparison.differences
    ]
