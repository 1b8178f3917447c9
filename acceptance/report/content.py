"""What the report says, in order."""

from collections.abc import Callable, Sequence

from matplotlib import colormaps, colors

from acceptance.report import figures, phrases
from acceptance.report.baseline import baseline_blocks
from acceptance.report.decision import device_page, first_page, other_devices
from acceptance.report.details import device_details
from acceptance.report.device_view import lead_of
from acceptance.report.document import (
    Block,
    Bullets,
    Cell,
    Document,
    Heading,
    Paragraph,
    Table,
)
from acceptance.report.glossary import glossary
from acceptance.report.phrases import interval, number, with_deviation
from acceptance.report.record import DISCLAIMER, finding_blocks, record_blocks, record_table
from acceptance.report.scope import scope_blocks
from acceptance.report.second_opinion import second_opinion_blocks
from acceptance.report.shareable import shareable
from acceptance.report.survey import survey_blocks
from acceptance.result import DeviceResult, Result
from acceptance.scoring import paper
from acceptance.scoring.summary import OVERALL, MeasurementSummary, Summary
from models.common.messages import FULL_REPORT, Message, join, public
from models.common.text import unit_in_heading
from models.landmarks import KEY_LANDMARKS

DETAILED_DEVICES = 20
"""Past this many, plots and long tables cover the devices that most need attention."""
_HEAT_COLUMNS = 19
_DEVICES_IN_AN_OFFSET_TABLE = 4
_DARKEST_MM = 6.0
_SHARE_THAT_NEEDS_WHITE_TEXT = 0.62
_DIAGNOSIS_HEADINGS = (
    "Measurement", "Bias", "Mean absolute error", "Limits of agreement", "Changing ISBI class",
)  # fmt: skip
_AT_LISTED_SIZE = "Its figures are at the pixel sizes that its data sets list, not by a ruler."
_MORE_IN_THE_FULL_REPORT = Message("Every table and plot is in {report}.", report=FULL_REPORT)
_TITLE = "Cephalometric acceptance test"
_ORDER = ("fail", "inconclusive", "pass")


def most_pressing(result: Result) -> list[DeviceResult]:
    """The devices that get a page and plots of their own, in the result's order."""

    def urgency(device: DeviceResult) -> tuple[int, float]:
        return _ORDER.index(device.verdict), -(device.mre_mm or 0)

    ranked = sorted(result.devices, key=urgency)
    chosen = {device.name for device in ranked[:DETAILED_DEVICES]}
    return [device for device in result.devices if device.name in chosen]


def short_document(result: Result) -> Document:
    """Lay out the PDF of a `shareable` result: the pages to sign, and then the evidence."""
    if result.is_survey:
        return _survey_document(result)
    return _short_report(result, first_page(result), _device_pages(result))


def report_documents(result: Result) -> tuple[Document, Document]:
    """Lay out the short report for the PDF, and the full one. Both are safe to send."""
    result = shareable(result)
    if result.is_survey:
        document = _survey_document(result)
        return document, document
    page_one = first_page(result)
    device_pages = _device_pages(result)
    short = _short_report(result, page_one, device_pages)
    return short, _full_report(result, page_one, device_pages)


def _document(title: str, blocks: Sequence[Block], result: Result) -> Document:
    return Document(title, blocks, phrases.subtitle(result.record, result.record.title))


def _survey_document(result: Result) -> Document:
    blocks = [*survey_blocks(result), *record_blocks(result), Paragraph(DISCLAIMER, small=True)]
    return _document("Survey of cephalograms, before an acceptance test", blocks, result)


def _device_pages(result: Result) -> list[Block]:
    """Of very many devices, one that is neither pressing nor ready to sign gets only a row."""
    if len(result.devices) == 1:
        return []
    pressing = {device.name for device in most_pressing(result)}
    blocks: list[Block] = []
    others = []
    for device in result.devices:
        if device.name in pressing or lead_of(device).box_to_sign:
            blocks += device_page(device, result, with_a_head=device.name in pressing)
        else:
            others.append(device)
    return [*blocks, *other_devices(others, result)]


def _short_report(
    result: Result, page_one: Sequence[Block], device_pages: Sequence[Block]
) -> Document:
    changes = baseline_blocks(result.baseline, detailed=()) if result.baseline else []
    blocks = [
        *page_one,
        *device_pages,
        *changes,
        *device_details(result, most_pressing(result), brief=True),
        *finding_blocks(result, brief=True),
        Heading("The record"),
        record_table(result.record),
        *glossary(result),
        Paragraph(join(" ", [_MORE_IN_THE_FULL_REPORT, public(DISCLAIMER)]), small=True),
    ]
    return _document(_TITLE, blocks, result)


def _full_report(
    result: Result, page_one: Sequence[Block], device_pages: Sequence[Block]
) -> Document:
    detailed = most_pressing(result)
    scored = [device for device in detailed if device.n_images]
    has_points = any(device.mre_mm is not None for device in result.devices)
    blocks = list(page_one)
    if has_points:
        blocks += _paper(result, scored)
    blocks += device_pages
    blocks += device_details(result, detailed, brief=False)
    blocks += [*scope_blocks(result, scored), *second_opinion_blocks(detailed)]
    if result.baseline:
        blocks += baseline_blocks(result.baseline, detailed)
    if has_points:
        blocks += _accuracy(result, scored)
        blocks += _landmarks(result)
        blocks += _offsets(result, scored)
    if any(measurement.n_images for measurement in result.overall.measurements):
        blocks += _diagnosis(result, scored)
    blocks += [*record_blocks(result), *glossary(result), Paragraph(DISCLAIMER, small=True)]
    return _document(_TITLE, blocks, result)


def _with_overall(result: Result, devices: Sequence[DeviceResult]) -> list[tuple[str, Summary]]:
    """Each device's name and figures, and then those of all, if the result has several."""
    named: list[tuple[str, Summary]] = [(device.name, device) for device in devices]
    if len(result.devices) > 1:
        named.append((OVERALL, result.overall))
    return named


def _about_each(
    devices: Sequence[DeviceResult], sentence_on: Callable[[DeviceResult], str | None]
) -> list[str]:
    sentences = {device.name: sentence_on(device) for device in devices}
    return [f"{name}: {sentence}" for name, sentence in sentences.items() if sentence]


def _accuracy(result: Result, devices: Sequence[DeviceResult]) -> list[Block]:
    rates = [f"SDR {float(key):g} mm, %" for key in phrases.SDR_KEYS]
    headings = ["Unit", "Films", "MRE ± SD, mm", "95 % interval", *rates, "GD, %", "GD interval"]
    rows = [
        [name, *phrases.accuracy_cells(summary), interval(summary.gd_ci_percent, 0)]
        for name, summary in _with_overall(result, result.devices)
    ]
    definitions = public(
        "MRE is the mean distance between predicted and traced points. SDR is the share of points"
        " within a distance. GD is how much larger the MRE is than on the model's own data."
    )
    return [
        Heading("Accuracy in detail"),
        Table(headings, rows, join(" ", [definitions, phrases.gd_source(result)])),
        figures.sdr_curves(result, devices),
        Bullets([*_about_each(devices, phrases.radius_coverage), *phrases.caveats(result)]),
    ]


def _paper(result: Result, devices: Sequence[DeviceResult]) -> list[Block]:
    return [
        Heading("Beside the paper"),
        Paragraph(f"{paper.CITATION}. {paper.CAVEAT} {_AT_LISTED_SIZE}"),
        Table(*phrases.paper_table(result)),
        Bullets([phrases.human_reference(result), *_about_each(devices, phrases.paper_device)]),
    ]


def _landmark_titles(result: Result) -> list[str]:
    names = [landmark.name for landmark in result.overall.landmarks]
    return [f"{name}*" if name in KEY_LANDMARKS else name for name in names]


def _landmarks(result: Result) -> list[Block]:
    beyond_limit = {
        (device.name, check.name)
        for device in result.devices
        for check in device.checks
        if check.kind == "landmark" and check.value_beyond_limit
    }
    named = _with_overall(result, result.devices)
    titles = _landmark_titles(result)
    key = (
        "Mean error in mm; darker is larger. * marks A, B, N and Me, and ! a unit's mean above its"
        " limit. MRE and SDR are over the first 19."
    )
    blocks: list[Block] = [Heading("Landmarks"), Paragraph(key)]
    for start in range(0, len(titles), _HEAT_COLUMNS):
        columns = slice(start, start + _HEAT_COLUMNS)
        rows: list[list[str | Cell]] = []
        for name, summary in named:
            cells = [
                _heat_cell(landmark.mean_mm, (name, landmark.name) in beyond_limit)
                for landmark in summary.landmarks[columns]
            ]
            rows.append([name, *cells])
        blocks.append(Table(["Unit", *titles[columns]], rows))
    return blocks


def _heat_cell(error_mm: float | None, is_beyond_limit: bool) -> Cell:
    if error_mm is None:
        return Cell("-")
    darkness = min(error_mm / _DARKEST_MM, 1.0)
    background = colors.to_hex(colormaps["YlGnBu"](0.9 * darkness))
    colour = "#ffffff" if darkness > _SHARE_THAT_NEEDS_WHITE_TEXT else "#000000"
    mark = "!" if is_beyond_limit else ""
    return Cell(f"{error_mm:.1f}{mark}", colour, background, bold=is_beyond_limit)


def _offsets(result: Result, devices: Sequence[DeviceResult]) -> list[Block]:
    key = (
        "Predicted less traced, as mean ± SD in mm, with x towards the face and y downward. A mean"
        " that is large beside its SD is a systematic offset, often a difference of convention; a"
        " large SD is scatter."
    )
    blocks: list[Block] = [
        Heading("Systematic offset or scatter?", 3),
        Paragraph(key),
        figures.offsets(result.overall),
    ]
    for start in range(0, len(devices), _DEVICES_IN_AN_OFFSET_TABLE):
        headings = ["Landmark"]
        columns = [_landmark_titles(result)]
        for device in devices[start : start + _DEVICES_IN_AN_OFFSET_TABLE]:
            headings += [f"{device.name}: x", f"{device.name}: y"]
            columns += [_offsets_along(device, axis=0), _offsets_along(device, axis=1)]
        blocks.append(Table(headings, list(zip(*columns, strict=True))))
    return blocks


def _offsets_along(device: DeviceResult, axis: int) -> list[str]:
    return [
        with_deviation(landmark.offset_mm[axis], landmark.offset_sd_mm[axis], 1, signed=True)
        for landmark in device.landmarks
    ]


def _diagnosis(result: Result, devices: Sequence[DeviceResult]) -> list[Block]:
    method = (
        "Each measurement is the product's value against the tracing's. Bias is the first less the"
        " second, and the limits of agreement lie 1.96 SD to either side of it (the solid and"
        " dashed lines). The last column uses the classes of the ISBI 2015 challenge, for"
        " comparison with published work. Those are no clinical norms, so its count for ANB is not"
        " the count of skeletal class."
    )
    blocks: list[Block] = [
        Heading("What the errors do to a diagnosis"),
        Paragraph(method),
        figures.bland_altman(result),
    ]
    for name, summary in _with_overall(result, devices):
        rows = [_diagnosis_row(one) for one in summary.measurements if one.n_images]
        blocks += [
            Heading(name, 3),
            Table(_DIAGNOSIS_HEADINGS, rows, phrases.class_changes(summary)),
        ]
    return blocks


def _diagnosis_row(measurement: MeasurementSummary) -> list[str]:
    digits = 2 if measurement.unit else 3
    n_changing = measurement.n_patients_changing_class
    return [
        f"{measurement.name}, {unit_in_heading(measurement.unit)}",
        number(measurement.bias, digits, signed=True),
        number(measurement.mean_absolute_error, digits),
        interval(measurement.limits_of_agreement, digits),
        "-" if n_changing is None else f"{n_changing} of {measurement.n_patients}",
    ]
