"""The manuscript's tables."""

from collections.abc import Sequence

from acceptance.report import phrases
from acceptance.report.document import Table
from acceptance.report.phrases import interval, number, with_deviation
from acceptance.result import Result
from acceptance.scoring.agreement import MethodAgreement
from acceptance.scoring.summary import OVERALL, LandmarkSummary, Summary
from models.common.text import decimals_for, unit_in_heading
from models.common.values import Pair

_SMALLEST_P = 0.001


def accuracy_table(result: Result) -> Table:
    """Tabulate the MRE and the SDRs of each device, and of all together if there are several."""
    scored = [device for device in result.devices if device.n_images]
    rows = [_accuracy_row(device.name, device) for device in scored]
    if len(scored) > 1:
        rows.append(_accuracy_row(OVERALL, result.overall))
    rates = [f"SDR {float(mm):g} mm (%)" for mm in phrases.SDR_KEYS]
    headings = ["Unit", "Films", "MRE ± SD (mm)", "95 % CI", *rates]
    return Table(headings, rows, note=" ".join(phrases.left_out_of_overall(result)))


def _accuracy_row(name: str, summary: Summary) -> list[str]:
    *cells, _gd = phrases.accuracy_cells(summary)
    return [name, *cells]


def landmarks_table(result: Result) -> Table:
    """Tabulate each landmark's error and offset, over all devices."""
    headings = [
        "Landmark", "Patients", "Mean error (mm)", "95 % CI", "Forward ± SD (mm)", "Down ± SD (mm)",
    ]  # fmt: skip
    rows = [_landmark_row(landmark) for landmark in result.overall.landmarks if landmark.n_scored]
    return Table(headings, rows)


def _landmark_row(landmark: LandmarkSummary) -> list[str]:
    forward_mm, down_mm = landmark.offset_mm
    forward_sd_mm, down_sd_mm = landmark.offset_sd_mm
    return [
        landmark.name,
        str(landmark.n_patients),
        number(landmark.mean_mm),
        interval(landmark.ci_mm),
        with_deviation(forward_mm, forward_sd_mm, signed=True),
        with_deviation(down_mm, down_sd_mm, signed=True),
    ]


def agreement_table(agreements: Sequence[MethodAgreement], first: str, second: str) -> Table:
    """Tabulate how two methods agree on each measurement.

    Args:
        agreements: One for each row.
        first: The name of the method that the other is compared with, such as "Reference".
        second: The name of the other, such as "Product".
    """
    headings = [
        "Measurement", "n", f"{first}, mean ± SD", f"{second}, mean ± SD", "ICC (95 % CI)",
        "Bias (95 % CI)", "Lower limit (95 % CI)", "Upper limit (95 % CI)", "Dahlberg", "p",
    ]  # fmt: skip
    notes = [f"Bias is {second.lower()} less {first.lower()}."]
    for agreement in agreements:
        if agreement.kappa is not None:
            notes.append(f"Cohen's kappa for the skeletal class: {agreement.kappa:.2f}.")
    return Table(headings, list(map(_agreement_row, agreements)), note=" ".join(notes))


def _agreement_row(agreement: MethodAgreement) -> list[str]:
    digits = decimals_for(agreement.unit)
    return [
        f"{agreement.measurement} ({unit_in_heading(agreement.unit)})",
        str(agreement.n),
        with_deviation(agreement.reference_mean, agreement.reference_sd, digits),
        with_deviation(agreement.product_mean, agreement.product_sd, digits),
        _with_interval(agreement.icc, agreement.icc_ci, digits=3),
        _with_interval(agreement.bias, agreement.bias_ci, digits),
        _with_interval(agreement.loa_low, agreement.loa_low_ci, digits),
        _with_interval(agreement.loa_high, agreement.loa_high_ci, digits),
        number(agreement.dahlberg, digits),
        _p_value(agreement.p),
    ]


def _with_interval(value: float | None, ends: Pair | None, digits: int) -> str:
    return f"{number(value, digits)} ({interval(ends, digits)})"


def _p_value(p: float | None) -> str:
    if p is not None and p < _SMALLEST_P:
        return f"< {_SMALLEST_P}"
    return number(p, 3)
