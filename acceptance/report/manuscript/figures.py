"""The manuscript's figures, as SVG."""

import re
from collections.abc import Iterator
from io import BytesIO

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from acceptance.catalog.average import average
from acceptance.report.head import ellipse_mm
from acceptance.report.plot_style import plain
from acceptance.result import DeviceResult, Result
from acceptance.scale.head_size import USUAL_SELLA_NASION_MM, sella_nasion_mm
from acceptance.scoring.agreement import MethodAgreement
from acceptance.scoring.summary import OVERALL
from models.common.arrays import Floats
from models.common.text import count
from models.common.values import Pair
from models.landmarks import INDEX, LANDMARKS

_LABELLED_ON_THE_LEFT = ("Pog", "Me", "LIT", "B", "A")
"""These have a neighbour close in front of them."""

# The flow diagram's places, as shares of its width and its height.
_STEPS_X = 0.25
_LOSSES_X = 0.55
_STEPS_Y = (0.88, 0.5, 0.12)
_LOSSES_Y = (0.69, 0.31)
_HALF_AN_ARROW = 0.14


def figures_of(result: Result) -> Iterator[tuple[str, bytes]]:
    """Draw the flow of films, a Bland-Altman plot of each measurement, and each device's errors.

    Yields:
        Each file's name, and its SVG.
    """
    yield "flow.svg", _svg(_flow(result))
    of_all_films = OVERALL if len(result.devices) > 1 else result.devices[0].name
    agreements = [agreement for agreement in result.agreement if agreement.device == of_all_films]
    for number, agreement in enumerate(agreements, 1):
        name = re.sub(r"[^A-Za-z0-9]+", "-", agreement.measurement).strip("-")
        yield f"bland-altman-{number:02}-{name}.svg", _svg(_bland_altman(result, agreement))
    for number, device in enumerate(result.devices, 1):
        if device.mre_mm is not None:
            yield f"error-ellipses-unit-{number}.svg", _svg(_ellipses(device))


def _svg(figure: Figure) -> bytes:
    file = BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}):  # Its text can then be edited.
        figure.savefig(file, format="svg", metadata={"Date": None})
    return file.getvalue()


def _bland_altman(result: Result, agreement: MethodAgreement) -> Figure:
    reference, product = _first_of_each_patient(result, agreement).T
    figure = Figure((4.8, 3.6), layout="constrained")
    axes = figure.subplots()
    _draw_level(axes, agreement.bias or 0, agreement.bias_ci, "-")
    _draw_level(axes, agreement.loa_low or 0, agreement.loa_low_ci, "--")
    _draw_level(axes, agreement.loa_high or 0, agreement.loa_high_ci, "--")
    means = (reference + product) / 2
    axes.plot(means, product - reference, "o", color="black", ms=3, markerfacecolor="none")
    unit = f" ({agreement.unit})" if agreement.unit else ""
    axes.set(
        title=f"{plain(agreement.measurement)}, n = {agreement.n}",
        xlabel=f"Mean of the two methods{unit}",
        ylabel=f"Product less reference{unit}",
    )
    return figure


def _first_of_each_patient(result: Result, agreement: MethodAgreement) -> Floats:
    """The reference's and the product's value (patient, side), on the films of `agreement`."""
    left_out = set()
    if agreement.unit == "mm":
        # A device whose heads are an impossible size gives no lengths to a total.
        left_out = {device.name for device in result.devices if device.calibration.suspect}
        left_out.discard(agreement.device)
    by_patient = {}
    for film in reversed(result.images):
        values = film.measurements[agreement.measurement]
        if None not in values and film.device not in left_out:
            by_patient[film.patient] = values
    return np.array(list(by_patient.values()), float)


def _draw_level(axes: Axes, level: float, interval: Pair | None, line_style: str) -> None:
    """Draw a line across the plot, with its value at the right and its interval as a band."""
    axes.axhline(level, color="black", ls=line_style, lw=0.9)
    axes.annotate(
        f"{level:.2f}",
        xy=(1, level),
        xytext=(3, 0),
        xycoords=("axes fraction", "data"),
        textcoords="offset points",
        va="center",
    )
    if interval:
        axes.axhspan(*interval, color="0.9", lw=0, zorder=0)


def _ellipses(device: DeviceResult) -> Figure:
    points_px = average().points_px
    from_sella_px = points_px - points_px[INDEX["S"]]
    points_mm = from_sella_px * USUAL_SELLA_NASION_MM / sella_nasion_mm(points_px, np.ones(2))
    figure = Figure((5.4, 5.8), layout="constrained")
    axes = figure.subplots()
    for landmark, point_mm in zip(device.landmarks[: len(LANDMARKS)], points_mm, strict=True):
        if not landmark.n_scored:
            continue
        outline_mm = ellipse_mm(landmark) + point_mm
        axes.plot(*outline_mm.T, color="black", lw=0.8)
        axes.plot(*point_mm, "+", color="black", ms=4)
        _label_ellipse(axes, landmark.name, outline_mm)
    axes.margins(0.08)
    axes.invert_yaxis()
    axes.set(
        aspect="equal",
        title=f"{plain(device.name)}\n95 % of the product's points, about the reference (+)",
        xlabel="Forward from Sella (mm)",
        ylabel="Down from Sella (mm)",
    )
    return figure


def _label_ellipse(axes: Axes, name: str, outline_mm: Floats) -> None:
    if name in _LABELLED_ON_THE_LEFT:
        edge_mm = outline_mm[outline_mm[:, 0].argmin()]
        gap_points = -2
        alignment = "right"
    else:
        edge_mm = outline_mm[outline_mm[:, 0].argmax()]
        gap_points = 2
        alignment = "left"
    axes.annotate(
        name,
        xy=tuple(edge_mm),
        xytext=(gap_points, 0),
        textcoords="offset points",
        ha=alignment,
        va="center",
        fontsize=8,
    )


def _flow(result: Result) -> Figure:
    steps, losses = _flow_texts(result)
    figure = Figure((6, 3.6))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.axis("off")
    box = {"boxstyle": "square,pad=0.6", "fc": "white"}
    arrow = {"arrowstyle": "<-"}
    for y, text in zip(_STEPS_Y, steps, strict=True):
        axes.text(_STEPS_X, y, text, ha="center", va="center", bbox=box)
    for y, text in zip(_LOSSES_Y, losses, strict=True):
        above = (_STEPS_X, y + _HALF_AN_ARROW)
        below = (_STEPS_X, y - _HALF_AN_ARROW)
        axes.annotate("", xy=above, xytext=below, arrowprops=arrow)
        axes.annotate(
            text,
            xy=(_STEPS_X, y),
            xytext=(_LOSSES_X, y),
            va="center",
            bbox=box,
            arrowprops=arrow | {"relpos": (0, 0.5)},
        )
    return figure


def _flow_texts(result: Result) -> tuple[list[str], list[str]]:
    """Count the films at each step, and those that are lost between two steps."""
    inventories = [device.inventory for device in result.devices if device.inventory]
    of_no_device = [skipped for skipped in result.skipped if not skipped.device]
    n_all = sum(inventory.n_images for inventory in inventories) + len(of_no_device)
    n_traced = sum(inventory.n_traced for inventory in inventories)
    n_traced += sum(skipped.counts_as_unscored for skipped in of_no_device)
    n_scored = result.overall.n_images
    n_unscored = result.overall.n_unscored
    n_left_out = n_traced - n_scored - n_unscored
    steps = [
        f"{count(n_all, 'film')} at hand",
        f"{n_traced} with a reference",
        f"{n_scored} analysed, of {count(result.overall.n_patients, 'patient')}",
    ]
    losses = [
        f"{n_all - n_traced} with no reference,\ndamaged, or of another view",
        f"{n_unscored} could not be scored\n{n_left_out} repeated, or learned from",
    ]
    return steps, losses
