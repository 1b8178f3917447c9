"""The report's first page, and the page on which each device's decision is signed.

With one device, those are the same page.
"""

from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum

from acceptance.criteria import Criteria
from acceptance.report import figures, phrases
from acceptance.report.clinic_table import clinic_table, not_measured
from acceptance.report.device_view import DeviceView, lead_of, unanswered, view_of
from acceptance.report.document import (
    PAPER_TINT,
    Abridgeable,
    Beside,
    Block,
    Bullets,
    Cell,
    EndOfSheet,
    Heading,
    Paragraph,
    SignOff,
    Table,
    VerdictBox,
    verdict_cell,
)
from acceptance.report.first_table import first_table
from acceptance.report.head import head_picture
from acceptance.report.phrases import AFTER_THE_SIGNATURES
from acceptance.report.scope import landmarks_table
from acceptance.result import DeviceResult, Record, Result
from acceptance.verdict.recommendation import UNANSWERED_FILMS
from models.common.messages import RESULT_FILE, Message, join, public
from models.common.text import count, some

_MOST_BOXES = 6
"""Of more devices than this, page one gives only the names under each recommendation."""
_MOST_NAMED = 40
_LONGEST_NAME_IN_A_ROW = 48
_MOST_IN_THE_CHART = 40
_FIRST_MEASUREMENTS = 3
_FIRST_STEPS = 3
_MOST_REASONS = 8
_SHORT_KEY = "MRE: mean error. SDR: points within a distance. GD: rise over the product's own data."


class _Importance(IntEnum):
    """Where a page cannot hold everything, the highest gets its room first."""

    REASONS = 1
    LANDMARKS = 2
    KEY = 3
    MEASUREMENTS = 4
    WORDING = 5
    CHART = 6
    TABLE = 7
    STEPS = 8


def first_page(result: Result) -> list[Block]:
    """Lay out each recommendation, the first table and the chart. One device is signed here."""
    notes = _notes_on_all_devices(result)
    if len(result.devices) == 1:
        (device,) = result.devices
        view = view_of(device, result)
        return [
            _what_was_tested(result, _about_the_sample(device, view)),
            _recommendation(view, view.title, [view.workload, *notes, *view.qualifications]),
            *_accuracy(result),
            *_to_sign(device, view, result, with_a_head=True),
        ]
    return [
        _what_was_tested(result, [unanswered(result.devices)]),
        *_recommendations(result),
        *([Bullets(notes)] if notes else []),
        *_accuracy(result),
        _what_follows(result),
        EndOfSheet(shrink=False),
    ]


def device_page(device: DeviceResult, result: Result, *, with_a_head: bool = True) -> list[Block]:
    """Lay out the page to sign for one of several devices. It can be read by itself."""
    view = view_of(device, result)
    notes = [*_notes_on_all_devices(result), *device.qualifications, *view.qualifications]
    sentences = _about_the_sample(device, view)
    if device.mre_mm is not None:
        sentences.append(f"The mean error of its points (MRE) is {device.mre_mm:.2f} mm.")
    return [
        Heading(view.title),
        _recommendation(view, "", [view.workload, *notes]),
        Paragraph(" ".join(filter(None, sentences))),
        *_to_sign(device, view, result, with_a_head=with_a_head),
    ]


def other_devices(devices: Sequence[DeviceResult], result: Result) -> list[Block]:
    """Lay out in brief the devices that have no page of their own."""
    if not devices:
        return []
    rows: list[list[str | Cell]] = []
    for device in devices:
        view = view_of(device, result)
        sentences = [view.lead.text, *map(public, view.qualifications), *view.next_steps[:1]]
        label = verdict_cell(view.lead.looks_like, view.lead.label)
        rows.append([view.name, label, join(" ", sentences)])
    note = Message("These have nothing to sign yet. They are in full in {file}.", file=RESULT_FILE)
    return [Table(["Other units", "Recommendation", "Why, and what next"], rows, note, prose=True)]


def _notes_on_all_devices(result: Result) -> list[str]:
    blocking = [one.message for one in result.findings if one.blocks_pass and not one.device]
    return [*result.qualifications, *blocking]


def _what_was_tested(result: Result, about_the_sample: Sequence[str | None]) -> Paragraph:
    if result.images and not result.has_traced_points:
        reference = "values that were measured by hand"
    elif result.overall.tracer_agreement:
        reference = "the mean of the tracers"
    else:
        reference = "the tracing"
    films = count(result.overall.n_images, "film")
    sentences = [f"Tested on {films}, against {reference}.", *about_the_sample]
    if not result.record.product:
        sentences.append("The product's name and version were not given.")
    return Paragraph(" ".join(filter(None, sentences)))


def _about_the_sample(device: DeviceResult, view: DeviceView) -> list[str | None]:
    """Who was tested, and the missing answers unless the recommendation counts them."""
    covers = device.covers if device.n_images else None
    is_counted = view.lead.is_usable and UNANSWERED_FILMS in device.check_by_hand
    has_blanks = bool(device.blanks and device.blanks.n_blank)
    if is_counted and not has_blanks:
        return [covers]
    return [covers, view.unanswered]


def _what_follows(result: Result) -> Paragraph:
    sentences = [
        "Each unit's measurements, next steps and boxes to sign follow.",
        f"Overall verdict: {result.verdict.upper()}.",
        phrases.tally(result),
    ]
    if any(lead_of(one).is_usable and one.verdict != "pass" for one in result.devices):
        sentences.append(phrases.VERDICT_IS_STRICTER)
    return Paragraph(" ".join(sentences))


def _recommendation(view: DeviceView, title: str, notes: Sequence[str | None]) -> VerdictBox:
    lead = view.lead
    remarks = dict.fromkeys(filter(None, [*notes, *view.beside_the_lead]))
    # A fault in the inputs is quoted by the recommendation that it leads to.
    unsaid = [remark for remark in remarks if remark not in lead.text]
    return VerdictBox(lead.looks_like, title, lead.text, unsaid, label=lead.label)


def _recommendations(result: Result) -> list[Block]:
    """Every device's recommendation, in its words if there is room for that."""
    names_by_label: dict[Cell, list[str]] = {}
    for device in result.devices:
        lead = lead_of(device)
        names_by_label.setdefault(verdict_cell(lead.looks_like, lead.label), []).append(device.name)
    rows: list[list[str | Cell]] = [
        [label, some(names, _MOST_NAMED)] for label, names in names_by_label.items()
    ]
    by_label = Table(["Recommendation", "X-ray units"], rows, prose=True)
    if len(result.devices) > _MOST_BOXES:
        return [by_label]
    views = [view_of(device, result) for device in result.devices]
    boxes = [
        replace(_recommendation(view, view.name, view.qualifications), small=True) for view in views
    ]
    return [Abridgeable(full=list(boxes), brief=[by_label], importance=_Importance.WORDING)]


def _accuracy(result: Result) -> list[Block]:
    """The first table, and the chart of the same figures."""
    criteria = result.record.criteria
    first = first_table(result)
    note = join(" ", first.notes)
    has_one_device = len(result.devices) == 1
    if not result.overall.n_images:
        return []
    if has_one_device and not first.paper_rows and clinic_table(result.devices[0], criteria):
        return []  # The table of the clinic's measurements follows, and has the same figures.

    papers = [[Cell(text, "black", PAPER_TINT) for text in row] for row in first.paper_rows]
    table = Table(first.headings, [*_with_short_names(first.rows), *papers], note)
    blocks: list[Block] = [Heading("Accuracy, beside the paper's" if papers else "Accuracy", 3)]
    if has_one_device:
        blocks.append(table)
    else:
        overall_only = replace(table, rows=[first.rows[-1], *papers])
        brief: list[Block] = [
            overall_only,
            Paragraph(f"Each unit's row follows {AFTER_THE_SIGNATURES}."),
        ]
        rest: list[Block] = [Heading("Accuracy of each unit", 3), table]
        blocks.append(
            Abridgeable(full=[table], brief=brief, rest=rest, importance=_Importance.TABLE)
        )
    short_key: list[Block] = [Paragraph(_SHORT_KEY, small=True)] if papers else []
    key = Abridgeable(
        full=[Paragraph(first.key, small=True)], brief=short_key, importance=_Importance.KEY
    )
    return [*blocks, key, *_chart(result)]


def _with_short_names(rows: Sequence[list[str]]) -> Sequence[list[str]]:
    """Long names would fill the page. They are kept where their short forms are not distinct."""
    shortened = [[phrases.shortened(name, _LONGEST_NAME_IN_A_ROW), *cells] for name, *cells in rows]
    are_distinct = len({row[0] for row in shortened}) == len(rows)
    return shortened if are_distinct else rows


def _chart(result: Result) -> list[Block]:
    devices = [device for device in result.devices if device.mre_mm is not None]
    if not devices:
        return []
    caption = []
    if len(devices) > _MOST_IN_THE_CHART:
        devices = sorted(devices, key=lambda device: -(device.mre_mm or 0))[:_MOST_IN_THE_CHART]
        caption.append(Paragraph(f"The {len(devices)} units with the largest MRE.", small=True))
    picture = figures.mre_by_device(result, [(device.name, device) for device in devices])
    chart: list[Block] = [picture, *caption]
    return [Abridgeable(full=chart, rest=chart, importance=_Importance.CHART)]


def _to_sign(
    device: DeviceResult, view: DeviceView, result: Result, *, with_a_head: bool
) -> list[Block]:
    """What follows a device's recommendation, down to its boxes."""
    blocks = _measurements(device, result.record.criteria)
    if view.effect_on_diagnosis:
        effect = Paragraph(" ".join(view.effect_on_diagnosis))
        blocks += [Heading("What it means for patients", 3), effect]
    return [
        *blocks,
        *_next_steps(device, view, result),
        *_landmarks(device, is_on_page_one=len(result.devices) == 1, with_a_head=with_a_head),
        _verdict(view, device),
        SignOff(device=device.name, recommended=view.lead.box_to_sign),
    ]


def _landmarks(device: DeviceResult, *, is_on_page_one: bool, with_a_head: bool) -> list[Block]:
    """Page one seldom has room for them. A device's own page keeps at least the table."""
    table = landmarks_table(device)
    if not table.rows or device.recommendation == "fix_inputs":
        return []
    heading = Heading("The landmarks", 3)
    picture = head_picture(device) if with_a_head else None
    full: list[Block] = [heading, Beside(picture, table) if picture else table]
    if is_on_page_one:
        return [Abridgeable(full=full, rest=full, importance=_Importance.LANDMARKS)]
    return [Abridgeable(full=full, brief=[heading, table], importance=_Importance.LANDMARKS)]


def _measurements(device: DeviceResult, criteria: Criteria) -> list[Block]:
    table = clinic_table(device, criteria)
    first_rows = clinic_table(device, criteria, slice(_FIRST_MEASUREMENTS))
    later_rows = clinic_table(device, criteria, slice(_FIRST_MEASUREMENTS, None))
    gaps = not_measured(device)
    blocks: list[Block] = []
    if table and first_rows and later_rows:
        more = Paragraph(f"The other {len(later_rows.rows)} follow {AFTER_THE_SIGNATURES}.")
        heading = Heading(f"Your other measurements: {device.name}", 3)
        blocks.append(
            Abridgeable(
                full=[table],
                brief=[first_rows, more],
                rest=[heading, later_rows],
                importance=_Importance.MEASUREMENTS,
            )
        )
    elif table:
        blocks.append(table)
    if gaps:
        blocks.append(Bullets(gaps))
    return [Heading("Your measurements", 3), *blocks] if blocks else []


def _next_steps(device: DeviceResult, view: DeviceView, result: Result) -> list[Block]:
    blocks: list[Block] = [Heading("What to do next", 3), Bullets(view.next_steps[:_FIRST_STEPS])]
    later = Bullets(view.next_steps[_FIRST_STEPS:])
    if later.items:
        blocks.append(
            Abridgeable(
                full=[later],
                brief=[Bullets([f"Read the further steps {AFTER_THE_SIGNATURES}."])],
                rest=[Heading(f"Further steps: {view.name}", 3), later],
                importance=_Importance.STEPS,
            )
        )
    return [*blocks, Bullets(_while_in_use(device, view, result.record))]


def _while_in_use(device: DeviceResult, view: DeviceView, record: Record) -> list[str]:
    """A usable product's own steps already advise a retest after an update or a service visit."""
    if device.recommendation is None:
        return [f"Retest {phrases.when_to_retest(record)}."]
    sentences: list[str] = []
    if view.lead.is_usable and record.retest_by:
        sentences.append(f"Retest by {record.retest_by:%Y-%m-%d} at the latest.")
    if view.stop_rule:
        sentences.append(view.stop_rule)
    return sentences


def _verdict(view: DeviceView, device: DeviceResult) -> Block:
    """The verdict and its reasons, which come second to a recommendation."""
    title = f"Verdict: {view.verdict.upper()}"
    full: list[Block] = [Heading(title, 3)]
    if device.recommendation:  # With none, the verdict's meaning leads the page.
        sentences = [view.meaning, view.why_they_differ, view.when_it_is_judged]
        full.append(Paragraph(" ".join(filter(None, sentences))))
    reasons: list[str] = [reason for reason in view.reasons if reason not in view.lead.text]
    n_more = len(reasons) - _MOST_REASONS
    if n_more > 0:
        reasons[_MOST_REASONS:] = [phrases.the_rest(n_more)]
    if reasons:
        full.append(Bullets(reasons))
    in_brief = [f"{title}.", view.why_they_differ]
    return Abridgeable(
        full=full,
        brief=[Paragraph(" ".join(filter(None, in_brief)))],
        rest=[Heading(f"Reasons for the verdict: {view.name}", 3), Bullets(reasons)]
        if reasons
        else [],
        importance=_Importance.REASONS,
    )
