"""The first table of every view: each device's MRE, SDR and GD, beside the paper's figures.

It is plain text, which the terminal, the PDF, the HTML and the app each lay out in their own way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.report import phrases
from acceptance.report.phrases import number
from acceptance.result import DeviceResult, Result
from acceptance.scale.scales import BY_ASSUMED_RULER, BY_OTHER_RULERS, BY_RULER, BY_USUAL_HEAD
from acceptance.scoring import paper
from acceptance.scoring.summary import OVERALL, MeasurementSummary, Summary
from models.common.messages import Message, Setting, join, public
from models.common.text import count, decimals_for, joined, unit_in_heading

_BY_THE_RULER = "ruler"
_AS_LISTED = "listed"
_NOT_AS_LISTED = {BY_RULER, BY_OTHER_RULERS, BY_ASSUMED_RULER, BY_USUAL_HEAD}
_MOST_MEASUREMENTS = 8
_KEY_TO_ACCURACY = (
    "MRE is the mean distance from the product's points to the traced ones, with its 95 % interval."
    " SDR is the share of points within a distance. GD is how much larger the MRE is here than on"
    " the product's own data. A scale is by the ruler in the films, or as their files list it."
)
_KEY_TO_MEASUREMENTS = (
    "The mean absolute error is how far the product's value lies from the traced one, on average."
)


@dataclass(frozen=True, kw_only=True)
class FirstTable:
    """Every row has a cell under each heading. A cell with nothing to say is empty."""

    headings: list[str]
    rows: list[list[str]]
    """One for each device, in the result's order, and then "Overall" if there are several."""
    paper_rows: list[list[str]]
    """The paper's figures, in the same columns. There are none where there is no MRE."""
    notes: list[Message]
    """What must be read with the figures, in every view."""
    key: str
    """What the headings mean, for a view that has the room."""


def first_table(result: Result) -> FirstTable:
    """Tabulate each device's accuracy: of its points, or of its measurements if it has no MRE."""
    measurements = _measurements_to_show(result)
    if measurements and all(device.mre_mm is None for device in result.devices):
        return _table_of_measurements(result, measurements)
    return _table_of_points(result)


def _table_of_points(result: Result) -> FirstTable:
    rates = [f"SDR {float(key):g} mm, %" for key in phrases.SDR_KEYS]
    headings = ["Unit", "Patients", "MRE, mm (95 % interval)", *rates, "GD, %", "Scale"]
    rows = [[device.name, *_accuracy(device), _scale(device)] for device in result.devices]
    if len(rows) > 1:
        rows.append([OVERALL, *_accuracy(result.overall), _overall_scale(result)])
    paper_rows = _paper_rows(result)

    papers_mres = [_papers_mre(device) for device in result.devices]
    if any(papers_mres):
        headings.append("Paper's MRE, mm")
        for row in [*rows, *paper_rows]:
            row.append("")
        for row, mre in zip(rows, papers_mres, strict=False):
            row[-1] = mre

    notes = [_on_the_paper(result), _on_the_same_devices(result), *_on_gd(result)]
    notes += map(public, phrases.left_out_of_overall(result))
    return FirstTable(
        headings=headings,
        rows=rows,
        paper_rows=paper_rows,
        notes=[note for note in notes if note],
        key=_KEY_TO_ACCURACY,
    )


def mre_cell(summary: Summary) -> str:
    """Format an MRE as "1.23 (1.10-1.38)", or say in a word or two why there is none."""
    if not summary.n_images:
        return "nothing scored"
    if summary.measurements_only:
        return "no points"
    if summary.mre_mm is None:
        return "no scale"
    if summary.mre_ci_mm is None:
        return number(summary.mre_mm)
    return f"{number(summary.mre_mm)} ({phrases.interval(summary.mre_ci_mm, joint='-')})"


def _accuracy(summary: Summary) -> list[str]:
    rates = [_or_empty(summary.sdr_percent[key], digits=1) for key in phrases.SDR_KEYS]
    gd = "" if summary.gd_percent is None else phrases.gd_cell(summary)
    return [str(summary.n_patients), mre_cell(summary), *rates, gd]


def _or_empty(value: float | None, digits: int) -> str:
    return "" if value is None else number(value, digits)


def _scale(device: DeviceResult) -> str:
    calibration = device.calibration
    if device.mre_mm is None:
        return ""
    if calibration.in_doubt:
        return "in doubt"
    if calibration.scale == "verified":
        return _BY_THE_RULER
    if _NOT_AS_LISTED & calibration.spacing_sources.keys():
        return "unchecked"
    return _AS_LISTED


def _overall_scale(result: Result) -> str:
    scales = {_scale(device) for device in result.devices if not device.calibration.suspect} - {""}
    if len(scales) > 1:
        return "mixed"
    return "".join(scales)


def _papers_mre(device: DeviceResult) -> str:
    return number(device.paper.held_out_mm) if device.paper else ""


def _papers_architectures(result: Result) -> list[str]:
    """The product's own architecture if the paper has it, and otherwise all of the paper's."""
    return list(dict.fromkeys(figure.architecture for figure in result.paper))


def _paper_rows(result: Result) -> list[list[str]]:
    in_domain = _span([figure.in_domain_mm for figure in result.paper], digits=2)
    cross_domain = _span([figure.cross_domain_mm for figure in result.paper], digits=2)
    drops_percent = [
        mean
        for architecture in _papers_architectures(result)
        for mean, _ in paper.GD_PERCENT[architecture].values()
    ]
    no_rates = [""] * len(phrases.SDR_KEYS)
    return [
        ["Paper, in-domain", "", in_domain, *no_rates, "", _AS_LISTED],
        ["Paper, cross-domain", "", cross_domain, *no_rates, _span(drops_percent, 0), _AS_LISTED],
    ]


def _span(values: Sequence[float], digits: int) -> str:
    return phrases.interval((min(values), max(values)), digits, joint="-")


def _on_the_paper(result: Result) -> Message:
    architectures = _papers_architectures(result)
    models = count(len(architectures), "architecture")
    if len(architectures) == 1:
        models = f"{architectures[0]} models"
    return public(f"The paper's rows span its {models}, on other films and tracers.")


def _on_the_same_devices(result: Result) -> Message | None:
    """Say what the last column is, with the product's MRE on the same scale where that differs."""
    devices = [device for device in result.devices if device.paper]
    if not devices:
        return None
    text = "Paper's MRE: its vit on the same make of unit, held out, at the listed pixel size."
    at_listed_size = []
    for device in devices:
        listed_mm = device.calibration.mre_at_listed_size_mm
        if listed_mm is not None and number(listed_mm) != number(device.mre_mm):
            where = f" on {device.name}" if len(result.devices) > 1 else ""
            at_listed_size.append(f"{number(listed_mm)} mm{where}")
    if at_listed_size:
        text += f" At that size this product has {joined(at_listed_size)}."
    return public(text)


def _on_gd(result: Result) -> list[Message]:
    """Say what GD is taken against, or why there is none and how to get one."""
    scored = [device for device in result.devices if device.mre_mm is not None]
    partial = [device for device in scored if device.partial]
    notes = [_on_fewer_landmarks(partial, result)] if partial else []
    if len(partial) == len(scored):
        return notes
    reference = result.in_domain
    if reference is None:
        why_not = Message(
            "No GD: ask the maker for the MRE on its own data, and give it with {setting}.",
            setting=Setting("in_domain_mre"),
        )
        return [*notes, why_not]
    against = Message("GD is against an in-domain MRE of {mm:.2f} mm.", mm=reference.mre_mm)
    rough = Message("It is approximate (~), as that MRE may not be in true millimetres.")
    return [*notes, join(" ", [against, rough if reference.approximate else None])]


def _on_fewer_landmarks(partial: Sequence[DeviceResult], result: Result) -> Message:
    counts = [f"{device.n_landmarks} of the 19 landmarks" for device in partial]
    if len(set(counts)) == 1 and len(partial) == len(result.devices):
        over = counts[0]
    else:
        over = joined([f"{n} on {one.name}" for n, one in zip(counts, partial, strict=True)])
    return public(f"The MRE is over {over}, so it has no GD and compares with no other.")


def _measurements_to_show(result: Result) -> list[MeasurementSummary]:
    """The clinic's measurements that were compared, or SNA, SNB and ANB for an earlier release."""
    names = [one.name for device in result.devices for one in device.clinic_measurements]
    compared = {
        figures.name: figures
        for device in result.devices
        for figures in device.measurements
        if figures.mean_absolute_error is not None
    }
    chosen = [name for name in dict.fromkeys(names or SKELETAL_ANGLES) if name in compared]
    return [compared[name] for name in chosen or compared]


def _table_of_measurements(
    result: Result, measurements: Sequence[MeasurementSummary]
) -> FirstTable:
    shown = measurements[:_MOST_MEASUREMENTS]
    headings = ["Unit", "Patients", *(f"{one.name}, {unit_in_heading(one.unit)}" for one in shown)]
    named: list[tuple[str, Summary]] = [(device.name, device) for device in result.devices]
    if len(named) > 1:
        named.append((OVERALL, result.overall))
    rows = [
        [name, str(summary.n_patients), *(_mean_error(summary, one.name) for one in shown)]
        for name, summary in named
    ]

    what = "Mean absolute errors"
    if len(shown) < len(measurements):
        what += f" of the first {len(shown)} of {len(measurements)} measurements"
    has_points = any(device.n_images and not device.measurements_only for device in result.devices)
    why = "the films have no scale" if has_points else "no points were compared"
    note = public(f"{what}. There is no MRE, SDR or GD, as {why}.")
    return FirstTable(
        headings=headings, rows=rows, paper_rows=[], notes=[note], key=_KEY_TO_MEASUREMENTS
    )


def _mean_error(summary: Summary, name: str) -> str:
    for figures in summary.measurements:
        if figures.name == name and figures.mean_absolute_error is not None:
            return number(figures.mean_absolute_error, decimals_for(figures.unit))
    return "none"
