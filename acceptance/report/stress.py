"""A stress test as a page, a Markdown summary and stress.json."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from acceptance.report.document import (
    Block,
    Bullets,
    Document,
    Gallery,
    Heading,
    Paragraph,
    Picture,
    Table,
)
from acceptance.report.html import render_html
from acceptance.report.markdown import markdown
from acceptance.report.outputs import swap_in
from acceptance.report.overlays import draw
from acceptance.report.phrases import number
from acceptance.report.plot_style import PALETTE, new_figure, to_picture
from acceptance.report.questions import with_its_choices
from acceptance.stress.changes import CHANGES, Change
from acceptance.stress.phrases import change_in_words
from acceptance.stress.result import OtherDevice, Stress, Tried
from acceptance.stress.trial import WorstCopy
from models.common.files import staging_folder
from models.common.text import count, printable
from models.geometry import Affine
from models.landmarks import LANDMARKS
from models.network_input import resize
from models.text_detector import without_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STRESS_FILES = ("stress.html", "stress.md", "stress.json")
NO_VERDICT = "This is a diagnosis for those who make models, and never an acceptance verdict."
_DEVICE_HEADINGS = (
    "Unit", "Films", "Against", "Home", "As it is", "Reframed", "Harmonised", "Forecast",
)  # fmt: skip
_LONGER_SIDE_OF_A_COPY_PX = 700
_FIGURE_HEIGHT_INCHES = 6.2
_ROWS_OF_CURVES = 3
_LIGHT_GREY = "0.9"


def write_stress(stress: Stress, worst: Sequence[WorstCopy], out: Path) -> None:
    """Write `STRESS_FILES`: all of them, or none.

    Args:
        stress: The figures.
        worst: The copies to show. Only the page has them, since they show films and their names.
        out: The folder.

    Raises:
        InputError: The files cannot be written.
    """
    page = _document(stress, worst)
    without_pictures = [block for block in page.blocks if not isinstance(block, Picture | Gallery)]
    summary = replace(page, blocks=without_pictures)
    texts = [render_html(page), markdown(summary), stress.model_dump_json(indent=1)]
    with staging_folder(out) as staged:
        for name, text in zip(STRESS_FILES, texts, strict=True):
            (staged / name).write_text(text, encoding="utf-8")
        swap_in(staged, out)


def devices_table(devices: Sequence[OtherDevice]) -> Table:
    """Tabulate the error on each other device: as it is, made to look like home, and forecast."""
    rows = []
    for device in devices:
        against = "tracings" if device.traced else "bundled model"
        errors_mm = [
            device.home_mm,
            device.as_is_mm,
            device.reframed_mm,
            device.harmonised_mm,
            device.forecast_mm,
        ]
        figures = [number(mm, 1) for mm in errors_mm]
        rows.append([device.name, str(device.n_films), against, *figures])
    note = (
        "Mean error in mm. Reframed films have the head where the home films do, and harmonised"
        " ones their tone too. The forecast is the error on home films given that unit's look."
        " It and Home are against the home films' tracings, if they have any."
    )
    return Table(_DEVICE_HEADINGS, rows, note, name="other-units")


def diagnoses_by_device(devices: Sequence[OtherDevice]) -> list[str]:
    """A line for each other device, with its name and its diagnosis."""
    return [f"{device.name}: {device.diagnosis}" for device in devices]


def _document(stress: Stress, worst: Sequence[WorstCopy]) -> Document:
    blocks: list[Block] = [
        Paragraph(_what_was_run(stress)),
        Bullets([*stress.diagnosis, *stress.notes]),
    ]
    if stress.questions:
        blocks.append(Heading("Open questions"))
    for question in stress.questions:
        blocks += with_its_choices(question)
    if stress.other_units:
        blocks += [
            Heading("Other units"),
            Bullets(diagnoses_by_device(stress.other_units)),
            devices_table(stress.other_units),
        ]
    blocks += [Heading("Changed copies"), _curves(stress)]
    if worst:
        warning = (
            "Text in these pictures is blanked here, though the model saw it. The page still shows"
            " the worst copies with their names, so pass on stress.md instead."
        )
        blocks += [Gallery([_picture(copy) for copy in worst]), Paragraph(warning, small=True)]
    blocks += [_changes_table(stress), Heading("By landmark"), _landmarks_table(stress)]
    title = f"Stress test of {stress.model}"
    if stress.questions:
        title += ", in provisional millimetres"
    return Document(title, blocks)


def _what_was_run(stress: Stress) -> str:
    films = count(stress.n_films, "film")
    sentences = [f"The model was run on {len(stress.changes)} changed copies of each of {films}."]
    if stress.error_mm:
        sentences.append(f"Unchanged, it is {stress.error_mm:.2f} mm from their tracings.")
    sentences.append(NO_VERDICT)
    return " ".join(sentences)


def _changes_table(stress: Stress) -> Table:
    is_traced = stress.error_mm is not None
    headings = ["Change", "Ordinary", "Shift, mm", "Points lost, %"]
    if is_traced:
        headings.append("Error, mm")
    rows = []
    for tried in stress.changes:
        row = [
            change_in_words(tried.name, tried.level),
            _whether_ordinary(tried, stress.limit_mm),
            number(tried.shift_mm),
            f"{tried.lost_percent:g}",
        ]
        if is_traced:
            row.append(number(tried.error_mm))
        rows.append(row)
    note = (
        "The shift is from the model's own points on the unchanged film. A field is never moved or"
        " cut past the landmarks, so a film with little room gets less than the level."
    )
    return Table(headings, rows, note)


def _whether_ordinary(tried: Tried, limit_mm: float) -> str:
    if not tried.ordinary:
        return "no"
    return "yes, and too far" if tried.moves_too_far(limit_mm) else "yes"


def _landmarks_table(stress: Stress) -> Table:
    """The ordinary change that moves each landmark most. Of equal ones, it gives the last."""
    rows = []
    for name in LANDMARKS:
        changes_by_shift: dict[float, Tried] = {}
        for tried in stress.changes:
            shift_mm = tried.landmarks_mm[name]
            if tried.ordinary and shift_mm is not None:
                changes_by_shift[shift_mm] = tried
        if changes_by_shift:
            largest_mm = max(changes_by_shift)
            worst = changes_by_shift[largest_mm]
            rows.append([name, number(largest_mm), change_in_words(worst.name, worst.level)])
    return Table(["Landmark", "Largest shift, mm", "Under the ordinary change"], rows)


def _curves(stress: Stress) -> Picture:
    """A panel for each change that counts, with the shift at each level."""
    changes = [change for change in CHANGES if change.advice]
    figure = new_figure(_FIGURE_HEIGHT_INCHES)
    n_columns = math.ceil(len(changes) / _ROWS_OF_CURVES)
    panels = figure.subplots(_ROWS_OF_CURVES, n_columns, sharey=True)
    for axes, change in zip(panels.flat, changes, strict=False):
        _draw_curve(axes, change, stress)
    for axes in panels[:, 0]:
        axes.set(ylabel="Shift, mm", ylim=(0, None))
    figure.supxlabel("Shaded: the ordinary range. Dotted: the limit.", fontsize="medium")
    return to_picture(figure, "How far each change moves the points")


def _draw_curve(axes: "Axes", change: Change, stress: Stress) -> None:
    by_level = {
        tried.level: tried.shift_mm for tried in stress.changes if tried.name == change.name
    }
    if change.neutral is not None:
        by_level[change.neutral] = 0
    levels = sorted(by_level)
    shifts_mm = np.array([by_level[level] for level in levels], float)

    mildest = levels[0] if change.neutral is None else change.neutral
    ordinary = [mildest, *change.ordinary]
    axes.axvspan(min(ordinary), max(ordinary), color=_LIGHT_GREY)
    axes.axhline(stress.limit_mm, color=PALETTE[1], linestyle=":")
    axes.plot(levels, shifts_mm, "o-", color=PALETTE[0])
    axes.set(title=change.title, xlabel=change.level_is)


def _picture(worst: WorstCopy) -> Picture:
    height, width = worst.copy.grey.shape
    longer_side = max(width, height)
    size_wh = (
        round(width * _LONGER_SIDE_OF_A_COPY_PX / longer_side),
        round(height * _LONGER_SIDE_OF_A_COPY_PX / longer_side),
    )
    resizing = Affine.resizing((width, height), size_wh)
    no_labels = [""] * len(LANDMARKS)
    crosses = resizing.apply(worst.after_px)
    circles = resizing.apply(worst.before_px)
    jpeg = draw(resize(without_text(worst.copy.grey), size_wh), no_labels, crosses, circles)
    change = change_in_words(worst.change.name, worst.level)
    caption = f"{worst.label}, {change}: {worst.shift_mm:.1f} mm from circles to crosses"
    return Picture(jpeg, printable(caption), media_type="image/jpeg")
