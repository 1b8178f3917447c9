"""Figures and sentences that several views share."""

from collections.abc import Sequence

from acceptance.criteria import Criteria
from acceptance.findings import Finding
from acceptance.result import (
    Comparison,
    DeviceChange,
    DeviceResult,
    Difference,
    Record,
    Result,
)
from acceptance.scoring.skeletal_class import NEAR_A_BOUNDARY_DEGREES
from acceptance.scoring.summary import OVERALL, MeasurementSummary, Summary
from models.common.messages import RESULT_FILE, Message, Setting, public
from models.common.text import count, joined, some
from models.common.values import Pair
from models.landmarks import spoken_name

AFTER_THE_SIGNATURES = "after the last signature"
SYNTHETIC = "Synthetic demonstration: these patients and X-ray units are made up."
BY_TRACERS = (
    "† A close case, which counts as met: the product is as near to your tracers as they are to"
    " each other."
)
VERDICT_IS_STRICTER = (
    "The verdict is stricter than the recommendation, as it asks for every limit to be met."
)
_MOST_WORSE = 8
SDR_KEYS = ("2.0", "2.5", "3.0", "4.0")
TableText = tuple[list[str], list[list[str]]]
"""A table's headings and rows."""


def number(value: float | None, digits: int = 2, *, signed: bool = False) -> str:
    """Format a number to `digits` decimals, and None as a dash. Zero never gets a minus."""
    sign = "+" if signed else ""
    return "-" if value is None else f"{value:{sign}z.{digits}f}"


def interval(pair: Pair | None, digits: int = 2, joint: str = " to ") -> str:
    """Format an interval as "1.20 to 1.45", and None as a dash."""
    return joint.join(number(end, digits) for end in pair) if pair else "-"


def with_deviation(
    mean: float | None, deviation: float | None, digits: int = 2, *, signed: bool = False
) -> str:
    """Format a mean as "1.20 ± 0.45", or alone if it has no standard deviation."""
    text = number(mean, digits, signed=signed)
    return text if deviation is None else f"{text} ± {deviation:.{digits}f}"


def shortened(text: str, most: int) -> str:
    """Cut a text to `most` characters, in the middle, as names tend to differ at their ends."""
    if len(text) <= most:
        return text
    n_before = most // 2 - 1
    n_after = most - n_before - 1
    return f"{text[:n_before]}…{text[-n_after:]}"


def dagger(basis: str) -> str:
    """Return the mark that points to the BY_TRACERS note, if that is why a limit was met."""
    return "†" if basis == "tracers" else ""


def subtitle(record: Record, product: str) -> str:
    """Name the clinic, the product and the day of the test."""
    notice = SYNTHETIC if record.synthetic else None
    return " · ".join(filter(None, [notice, record.site, product, f"{record.date:%Y-%m-%d}"]))


def coverage(summary: Summary) -> str:
    """Return " (17 of 19)" to follow an MRE over fewer landmarks, and otherwise nothing."""
    return f" ({summary.n_landmarks} of 19)" if summary.partial else ""


def accuracy_cells(summary: Summary) -> list[str]:
    """Format the number of films, the MRE ± SD, its interval, the four SDRs and the GD."""
    mre = with_deviation(summary.mre_mm, summary.sd_mm) + coverage(summary)
    ends = interval(summary.mre_ci_mm)
    rates = [number(summary.sdr_percent[key], 1) for key in SDR_KEYS]
    return [str(summary.n_images), mre, ends, *rates, gd_cell(summary)]


def what_is_worse(change: DeviceChange) -> str:
    """Name what has really worsened. The measurements of the appendix are only counted."""
    named = [spoken_name(name) for name in change.worse if name not in change.in_appendix]
    parts = [some(named, _MOST_WORSE)] if named else []
    n_others = len(change.worse) - len(named)
    if n_others:
        parts.append(f"{count(n_others, 'measurement')} that you do not use")
    return "; ".join(parts)


def gd_cell(summary: Summary) -> str:
    """Format the GD, with a tilde before an approximate one."""
    text = number(summary.gd_percent, 0)
    if summary.gd_is_approximate and summary.gd_percent is not None:
        return f"~{text}"
    return text


def gd_source(result: Result) -> Message:
    """Say which in-domain MRE the generalization drop is measured against."""
    reference = result.in_domain
    if reference is None:
        return Message(
            "GD is not shown, as no in-domain MRE is known. Give one with {setting}.",
            setting=Setting("in_domain_mre"),
        )
    text = f"GD is against an in-domain MRE of {reference.mre_mm:.2f} mm: {reference.source}."
    if reference.approximate:
        text += " GD is approximate (~), as that figure is not known to be in true millimetres."
    return public(text)


def human_reference(result: Result) -> str:
    """Say how far apart the paper's tracers are, and the clinic's own if it has several."""
    text = (
        f"Human reference: the paper's senior and junior tracers are {result.human_reference_mm} mm"
        " apart."
    )
    own = result.overall.tracer_agreement
    if own:
        text += (
            f" Your tracers are {own.mean_mm:.2f} mm apart (median {own.median_mm:.2f} mm, "
            f"{own.within_2_mm_percent:.1f} % within 2 mm, {count(own.n_images, 'film')}); "
            "errors are scored against their mean."
        )
    return text


def paper_table(result: Result) -> TableText:
    """Tabulate the in-domain and cross-domain MRE of the paper's models."""
    rows = [
        [row.architecture, row.trained_on, number(row.in_domain_mm), number(row.cross_domain_mm)]
        for row in result.paper
    ]
    headings = ["In-domain mm, listed size", "Cross-domain mm, listed size"]
    return ["The paper's model", "Trained on", *headings], rows


def paper_device(device: DeviceResult) -> str | None:
    """Quote the paper's figures for this make of device, if it has any."""
    row = device.paper
    if row is None:
        return None
    text = (
        f"The paper's Table 4 (vit, {row.device} held out): {row.held_out_mm:.2f} mm, against"
        f" {row.in_domain_mm:.2f} mm in-domain; GD {row.gd_percent:.0f} %. Those are at the listed"
        " pixel size"
    )
    ours_mm = device.calibration.mre_at_listed_size_mm
    if ours_mm:
        text += f", at which this product has {ours_mm:.2f} mm"
    return f"{text}."


def radius_coverage(summary: Summary) -> str | None:
    """Say how many traced points the model's 90 % radius holds, if it gives a radius."""
    if summary.radius_coverage_percent is None:
        return None
    return (
        f"The model's 90 % radius holds {summary.radius_coverage_percent:.0f} % of the traced "
        f"points ({interval(summary.radius_coverage_ci_percent, 0)})."
    )


def caveats(result: Result) -> list[str]:
    """Say which devices' scales no ruler checks, and which give no millimetres to the total."""
    unchecked = [
        device.name
        for device in result.devices
        if device.mre_mm is not None and device.calibration.scale == "unverified"
    ]
    if not unchecked:
        return left_out_of_overall(result)
    sentence = Message(
        "No ruler checks the scale of {devices}, so a pass or a fail needs a margin there. Measure"
        " the ruler in a film, with {ruler}.",
        devices=public(some(unchecked)),
        ruler=Setting("ruler"),
    )
    return [sentence, *left_out_of_overall(result)]


def left_out_of_overall(result: Result) -> list[str]:
    """Name the devices whose millimetres are not in the figures over all devices."""
    names = [device.name for device in result.devices if device.calibration.suspect]
    if not names or len(result.devices) == 1:
        return []
    return [f"Overall holds no millimetres of {some(names)}, whose heads are an impossible size."]


def level(criteria: Criteria, devices: Sequence[DeviceResult]) -> str:
    """Name these devices' confidence level, which rises with the number of interim analyses."""
    judged_once = [one.name for one in devices if criteria.for_device(one.name).n_looks == 1]
    if len(judged_once) == len(devices):
        return "95 %"
    text = f"{criteria.confidence_percent:.3g} %, for {criteria.n_looks} interim analyses"
    if judged_once:
        text += f"; 95 % on {some(judged_once)}"
    return text


def when_it_is_judged(device: DeviceResult, criteria: Criteria) -> str | None:
    """Say which rule holds for a device, in a test that plans interim analyses."""
    if criteria.n_looks == 1:
        return None
    planned = f"at {joined([str(look) for look in criteria.looks])} patients"
    if device.name in criteria.judged_once:
        return (
            "Its tracings were all at hand, so it is judged once, on all of them. If you trace"
            f" more, it is judged {planned}, with wider intervals."
        )
    return f"It is judged {planned}. Its intervals are wider, to allow for judging it repeatedly."


def tally(result: Result) -> str:
    """Count the devices by verdict, as in "3 X-ray units: 2 pass, 1 fail"."""
    verdicts = [device.verdict for device in result.devices]
    counts = [
        f"{verdicts.count(verdict)} {verdict}"
        for verdict in ("pass", "inconclusive", "fail")
        if verdict in verdicts
    ]
    return f"{count(len(verdicts), 'X-ray unit')}: {', '.join(counts)}."


def anb_of(summary: Summary) -> MeasurementSummary:
    """The figures of ANB, which every summary has."""
    return next(figures for figures in summary.measurements if figures.name == "ANB")


def class_changes(summary: Summary) -> str | None:
    """Say how many patients would change skeletal class. An earlier release has no such count."""
    counts = summary.skeletal_class
    if counts is None:
        return None
    lowest, highest = counts.class_1_anb
    text = (
        f"{counts.n_changed or 'None'} of {count(counts.n_patients, 'patient')} would really change"
        f" skeletal class (Class I: ANB {lowest:g} to {highest:g}°)"
    )
    if counts.n_on_a_boundary:
        text += (
            f", not counting {counts.n_on_a_boundary} whose ANB is within"
            f" {NEAR_A_BOUNDARY_DEGREES:g}° of a boundary"
        )
    text += "."
    if counts.n_tracers_differ is not None:
        text += f" Your tracers differ on the class of {counts.n_tracers_differ or 'none'}."
    return text


def n_counted_as_gross(device: DeviceResult) -> int | None:
    """How many patients count against the limit on gross errors anywhere, if that is set."""
    for check in device.checks:
        if check.kind == "pooled" and check.value is not None:
            return round(check.value * device.n_patients / 100)
    return None


def when_to_retest(record: Record) -> str:
    """Complete a sentence that starts with "Retest"."""
    events = "after a software update, a service visit or a changed pixel size"
    if record.retest_by is None:
        return events
    return f"by {record.retest_by:%Y-%m-%d}, and {events}"


def adaptation_gain(device: DeviceResult) -> str | None:
    """Say how far an adaptation would lower the device's MRE, if it would."""
    gain = device.adaptation_gain
    if gain is None or not gain.worthwhile:
        return None
    return (
        f"An adaptation would take the MRE from {number(gain.before_mm)} to"
        f" {number(gain.after_mm)} mm, by cross-validation on these patients."
    )


def the_rest(n_more: int) -> Message:
    """Say where those are that a list has no room for."""
    return Message("The other {n} are in {file}.", n=n_more, file=RESULT_FILE)


def grouped_findings(findings: Sequence[Finding], most: int) -> list[tuple[str, str, str]]:
    """Return rows of code, places and message: at most `most` of a code, and then a count."""
    by_code: dict[str, dict[Message, list[str]]] = {}
    for finding in findings:
        places = by_code.setdefault(finding.code, {}).setdefault(finding.message, [])
        place = finding.image or finding.device
        if place:
            places.append(place)
    rows: list[tuple[str, str, str]] = []
    for code, places_by_message in by_code.items():
        for message, places in list(places_by_message.items())[:most]:
            rows.append((code, some(places), message))
        n_more = len(places_by_message) - most
        if n_more > 0:
            rows.append((code, "", the_rest(n_more)))
    return rows


def differences_table(comparison: Comparison) -> TableText:
    """Tabulate the paired differences in MRE between products."""
    headings = [
        "Unit", "Product", "Set against", "Films", "Its MRE is larger by, mm", "95 % interval",
        "More accurate",
    ]  # fmt: skip
    rows = [
        [
            difference.device or OVERALL,
            difference.second,
            difference.first,
            str(difference.n_images),
            number(difference.difference_mm, signed=True),
            interval(difference.ci_mm),
            _more_accurate(difference),
        ]
        for difference in comparison.differences
    ]
    return headings, rows


def _more_accurate(difference: Difference) -> str:
    if difference.better:
        return difference.better
    if difference.withheld:
        return "withheld"
    if difference.mre and not difference.mre.better:
        return difference.mre.outcome
    return "not shown"
