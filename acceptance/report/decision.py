"""The report's first page, which a clinician signs, and the reasons behind it."""

from collections.abc import Sequence
from dataclasses import replace

from acceptance.report import wording
from acceptance.report.document import (
    Block,
    Bullets,
    Cell,
    Heading,
    Paragraph,
    SignOff,
    Table,
    VerdictBox,
    status_cell,
    verdict_cell,
)
from acceptance.result import Result, UnitResult
from acceptance.verdict.advice import STOP_RULE
from acceptance.verdict.checks import Check
from models.common.text import count, with_unit

UNITS_ON_PAGE_ONE = 5
_MOST_IN_TALLY = 12
_STATUSES = {"rely": "Rely on", "check": "Check by hand", "undecided": "Undecided"}
_MEANING = {
    "pass": "The product is within the limits of this test on this unit.",
    "fail": "The product clearly misses a limit on this unit.",
    "inconclusive": (
        "This test shows neither that the product meets its limits here, nor that it misses one."
    ),
}
_ABBREVIATIONS = (
    "MRE: mean radial error, the distance from the traced point. SDR: successful detection rate,"
    " the share of points within a distance. SNA, SNB, ANB: the angles that relate the jaws to the"
    " cranial base and to each other. The last section explains every other abbreviation."
)


def first_page(result: Result) -> list[Block]:
    """Lay out the verdict, the scope, the limits and the lines to sign, to fit one page."""
    record, devices = result.record, result.devices
    single = len(devices) == 1
    general = [f.message for f in result.findings if f.blocks_pass and not f.device]
    notes = [*result.qualifications, *general]
    blocks: list[Block] = [Heading("Verdict"), Paragraph(_tested(result))]
    if single:
        blocks.append(_unit_box(devices[0], notes, most_reasons=3))
    else:
        blocks += [
            VerdictBox(result.verdict, "Overall", wording.tally(result), notes),
            _tally(result),
        ]
    scored = [device for device in devices if device.n_images]
    if scored and len(devices) <= UNITS_ON_PAGE_ONE:
        if single:
            blocks.append(_scope(devices[0]))
        blocks += [
            Heading("Limits and results", 3),
            _limits_table(scored, result),
            Heading("Effect on diagnosis", 3),
            Bullets([wording.diagnosis(device, named=not single) for device in scored]),
        ]
    if single and (lines := wording.unseen_errors(devices[0])):
        blocks.append(Bullets(lines))
    retest = f"Retest by {record.retest_by:%Y-%m-%d}. " if record.retest_by else ""
    return [
        *blocks,
        Heading("Retest and stop rule", 3),
        Paragraph(retest + STOP_RULE.format(record.criteria)),
        Paragraph(_ABBREVIATIONS, small=True),
        SignOff(),
    ]


def _tested(result: Result) -> str:
    record, overall = result.record, result.overall
    version = "" if record.product else " (no name or version was given)"
    tracers = "the mean of the tracers" if overall.tracer_agreement else "the tracing"
    return (
        f"Product: {record.title}{version}. Tested on {count(overall.n_images, 'film')} of"
        f" {count(overall.n_patients, 'patient')}, against {tracers}."
    )


def _unit_box(
    device: UnitResult, first: Sequence[str], most_reasons: int | None = None
) -> VerdictBox:
    text = " ".join(filter(None, [_MEANING[device.verdict], device.headline]))
    if device.calibration.in_doubt:
        text += " Its figures rest on a suspect pixel size."
    reasons = device.reasons[:most_reasons]
    return VerdictBox(
        device.verdict, wording.with_scale(device), text, [*first, *reasons], device.next_steps
    )


def _tally(result: Result) -> Table:
    rows: list[list[str | Cell]] = []
    for d in result.devices[:_MOST_IN_TALLY]:
        sentences = [d.headline, *(q for q in d.qualifications if q not in result.qualifications)]
        if all(item.status == "undecided" for item in d.scope):
            sentences += d.reasons[:1]
        rows.append([wording.with_scale(d), verdict_cell(d.verdict), " ".join(sentences)])
    total = len(result.devices)
    note = f"The next section has all {total} units." if total > len(rows) else None
    return Table(["X-ray unit", "Verdict", "Scope"], rows, note, prose=True)


def _scope(device: UnitResult) -> Table:
    rows: list[list[str | Cell]] = []
    for status, title in _STATUSES.items():
        if names := [i.name + wording.dagger(i.basis) for i in device.scope if i.status == status]:
            rows.append([status_cell(status, title), ", ".join(names)])
    note = wording.BY_TRACERS if any(item.basis == "tracers" for item in device.scope) else None
    return Table(["Scope", "Measurements and landmarks"], rows, note, prose=True)


def _row_name(check: Check) -> str:
    if check.kind == "gross":
        return "Patients with a gross error at one landmark*"
    if check.kind == "landmark" and check.screen:
        return "Mean error of each other landmark*"
    return f"{check.quantity}*" if check.screen else check.quantity


def _result_cell(checks: Sequence[Check], *, suspect: bool) -> Cell:
    """Of several checks in one row, the worst stands for all."""
    if not checks:
        return Cell("-")
    check = max(
        checks, key=lambda c: (("met", "undecided", "failed").index(c.status), c.value or 0)
    )
    digits = wording.digits_for(check.unit)
    text = wording.number(check.value, digits) + wording.dagger(check.basis)
    if len(checks) > 1:
        text += f" at {check.name}"
    elif check.interval and not check.screen:
        text += f" ({wording.interval(check.interval, digits, '-')})"
    return Cell(text) if suspect and check.status == "met" else status_cell(check.status, text)


def _limits_table(devices: Sequence[UnitResult], result: Result) -> Table:
    rows: dict[str, tuple[Check, dict[str, list[Check]]]] = {}
    for device in devices:
        for check in device.checks:
            _, by_unit = rows.setdefault(_row_name(check), (check, {}))
            by_unit.setdefault(device.name, []).append(check)
    criteria = result.record.criteria
    suspect = {finding.device for finding in result.findings if finding.blocks_pass}
    table: list[list[str | Cell]] = [
        [
            name,
            f"{'≥' if check.at_least else '≤'} {with_unit(check.limit, check.unit)}",
            *(_result_cell(found.get(d.name, ()), suspect=d.name in suspect) for d in devices),
        ]
        for name, (check, found) in rows.items()
    ]
    least = max([criteria.min_patients, *criteria.looks[:1]])
    patients = [
        status_cell("met" if d.n_patients >= least else "undecided", str(d.n_patients))
        for d in devices
    ]
    table.append(["Patients", f"≥ {least}", *patients])
    note = (
        "✓ met, ✗ clearly missed, ? undecided; no mark where the inputs are in doubt. A limit is"
        f" met when the whole interval in brackets ({wording.level(criteria)}) is within it. * A"
        " screen on the observed value alone, which proves less. A gross error is over"
        f" {criteria.gross_mm:g} mm from every tracer."
    )
    if any(check.basis == "tracers" for device in devices for check in device.checks):
        note += f" {wording.BY_TRACERS}"
    return Table(["Quantity", "Limit", *(d.name for d in devices)], table, note, prose=True)


def reasons(result: Result, detailed: Sequence[UnitResult]) -> list[Block]:
    """Lay out the reasons that the first page had no room for, in full for `detailed` units."""
    if len(result.devices) == 1 and len(result.devices[0].reasons) <= 3:
        return []
    blocks: list[Block] = [Heading("Reasons, unit by unit")]
    for device in detailed:
        box = _unit_box(device, device.qualifications)
        blocks.append(replace(box, reasons=[*box.reasons, *wording.unseen_errors(device)]))
    if len(result.devices) > UNITS_ON_PAGE_ONE:
        scored = [device for device in detailed if device.n_images]
        starts = range(0, len(scored), UNITS_ON_PAGE_ONE)
        blocks += [_limits_table(scored[n : n + UNITS_ON_PAGE_ONE], result) for n in starts]
    shown = {device.name for device in detailed}
    rows: list[list[str | Cell]] = []
    for d in result.devices:
        if d.name not in shown:
            sentences = [d.headline, *d.qualifications, *d.reasons[:1], *d.next_steps[:1]]
            rows.append([d.name, verdict_cell(d.verdict), " ".join(sentences)])
    note = f"Plots and details cover the {len(detailed)} units above; result.json has all in full."
    if rows:
        headings = ["Other units", "Verdict", "Why, and what next"]
        blocks.append(Table(headings, rows, note, prose=True))
    return blocks
