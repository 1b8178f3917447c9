"""One film's analysis on one page: its planes and lines, and each measurement against its norm."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from acceptance.analyses.choice import clinics_own
from acceptance.analyses.definitions import Analysis, Measure, measures_of
from acceptance.catalog.scale_doubts import InQuestion
from acceptance.predict.captions import heading_of
from acceptance.predict.drawings import draw_analysis
from acceptance.predict.measurements import Placed, landmarks_needed
from acceptance.predict.norms import compare, notes_on_norms, whose_norms
from acceptance.report.document import (
    Block,
    Bullets,
    Cell,
    EndOfSheet,
    Heading,
    Paragraph,
    Picture,
    Table,
)
from acceptance.report.phrases import number
from acceptance.report.record import DISCLAIMER
from acceptance.scale.scales import BY_RULER
from models.common.messages import Message, public
from models.common.text import joined, printable, unit_in_heading
from models.landmarks import identity
from models.model import Prediction

HEADINGS = (
    "Measurement",
    "Value",
    "Uncertainty (90 %)",
    "Norm",
    "Deviation",
    "In SDs",
    "Reading",
)
BY_A_MODEL = (
    "A model placed these points, and nobody has checked them. Check each on the film; a question"
    " mark shows where it is unsure."
)
IN_DOUBT: dict[InQuestion, str] = {
    "size": "It is not known how far apart the ruler's ticks are, so no length is given.",
    "shape": "The picture may have been stretched, so no length or angle is given.",
}
_BLANK = "-"
_OF_SINGLE_MEASUREMENTS = "Chosen measurements"
_PICTURE_WIDTH_SHARE = 0.8


def one_for_each_page(analyses: Sequence[Analysis]) -> list[Analysis]:
    """Gather the measurements that were named one by one on a first page of their own."""
    singles = [analysis for analysis in analyses if len(clinics_own([analysis])) == 1]
    if len(singles) < 2:
        return list(analyses)
    # Out of its analysis, a label such as "Convexity" no longer says which measurement it is.
    measures = [replace(one, label=one.name) for one in measures_of(singles).values()]
    notes = dict.fromkeys(analysis.note for analysis in singles if analysis.note)
    together = Analysis(_OF_SINGLE_MEASUREMENTS, " ".join(notes), tuple(measures))
    return [together, *(analysis for analysis in analyses if analysis not in singles)]


def film_sheet(
    placed: Placed, analysis: Analysis, placed_by: str = BY_A_MODEL, *, adapted: bool = False
) -> list[Block]:
    """Lay out one film's analysis.

    Args:
        placed: The film, with its picture and the analysis's measurements.
        analysis: The analysis to show.
        placed_by: A sentence on where the points come from.
        adapted: An adaptation has calibrated the points' radii.

    Returns:
        The blocks of one page. A picture that is no lateral cephalogram gets only the remarks.
    """
    heading = Heading(f"{heading_of(placed.film)}: {analysis.name}", level=3)
    if placed.lateral is False:
        return [heading, Bullets(placed.remarks), EndOfSheet()]
    picture = Picture(
        draw_analysis(placed, analysis.measures),
        "The film with its planes and lines",
        media_type="image/jpeg",
        width_share=_PICTURE_WIDTH_SHARE,
    )
    rows = [measurement_row(placed, measure) for measure in analysis.measures]
    notes = [
        printable(placed_by),
        *cautions(placed, analysis.measures),
        printable(scale_note(placed)),
        *whose_norms(analysis.measures, placed.film),
    ]
    footer = Paragraph(f"{small_print(placed, analysis, adapted=adapted)} {DISCLAIMER}", small=True)
    return [heading, picture, Table(HEADINGS, rows), Bullets(notes), footer, EndOfSheet()]


def measurement_row(placed: Placed, measure: Measure) -> list[str | Cell]:
    """One measurement's cells under `HEADINGS`. One that cannot be given keeps only its norm."""
    name_cell = f"{measure.label} ({unit_in_heading(measure.unit)})"
    if measure.approximate:
        name_cell += "*"
    found = placed.measurements.get(measure.name)
    comparison = compare(found, measure, placed.film)
    norm_cell = comparison.norm or _BLANK
    if found is None:
        return [name_cell, _BLANK, _BLANK, norm_cell, _BLANK, _BLANK, _BLANK]

    value = number(found.value, measure.digits)
    uncertainty = f"± {number(found.uncertainty, measure.digits)}" if found.uncertainty else _BLANK
    readings = [comparison.reading]
    if found.to_check:
        value += "?"
        readings.append(f"check {joined(list(found.to_check))}")
    return [
        name_cell,
        Cell(value, bold=True),
        uncertainty,
        norm_cell,
        comparison.deviation or _BLANK,
        comparison.in_sds or _BLANK,
        _one_cell(readings),
    ]


def _one_cell(texts: Sequence[str]) -> str:
    return "; ".join(text for text in texts if text) or _BLANK


def cautions(placed: Placed, measures: Sequence[Measure]) -> list[Message]:
    """What to know before using the values, and why some are missing."""
    found = placed.prediction
    given = {
        identity(name)
        for name, point in zip(found.landmarks, found.points_px, strict=True)
        if np.isfinite(point).all()
    }
    lacking = sorted(name for name in landmarks_needed(measures) if identity(name) not in given)
    if not lacking:
        return list(placed.remarks)
    left_out = Message(
        "There is no point for {names}, so some measurements are left out.",
        names=public(joined(lacking)),
    )
    return [*placed.remarks, left_out]


def scale_note(placed: Placed) -> str:
    """Say which scale the lengths rest on and where it came from, or that there is none."""
    if placed.doubt:
        return IN_DOUBT[placed.doubt]
    scale = placed.film.scale
    if scale is None:
        return "It has no pixel size, so no length is given."
    width_mm, height_mm = scale.xy_mm
    size = f"{width_mm:.4g}" if width_mm == height_mm else f"{width_mm:.4g} x {height_mm:.4g}"
    if not placed.has_lengths:
        return f"The pixel size of {size} mm is not to be trusted, so no length is given."
    source = "the film's ruler" if scale.source == BY_RULER else scale.source
    note = f"Lengths rest on a pixel size of {size} mm, from {source}."
    if not scale.ruler_mm:
        return f"{note} That size is unchecked."
    # A ruler does not confirm the size that it gave itself.
    if scale.basis != "ruler" or scale.by_hand:
        return f"{note} A ruler confirms it."
    return note


def small_print(placed: Placed, analysis: Analysis, *, adapted: bool = False) -> str:
    """Explain the table's marks, and the limits of its norms and uncertainties."""
    measures = analysis.measures
    notes: list[str | None] = [*_approximations(measures)]
    notes += notes_on_norms(measures, placed.film)
    notes.append(analysis.note)
    notes.append(uncertainty_note(placed.prediction, adapted=adapted))
    return " ".join(note for note in notes if note)


def _approximations(measures: Sequence[Measure]) -> list[str]:
    """A footnote for each stand-in point or plane, with the measurements that use it."""
    labels_by_reason = defaultdict(list)
    for measure in measures:
        if measure.approximate:
            labels_by_reason[measure.approximate].append(measure.label)
    return [
        f"* Approximate for {joined(labels)}: {reason}."
        for reason, labels in labels_by_reason.items()
    ]


def uncertainty_note(found: Prediction, *, adapted: bool = False) -> str | None:
    """Say what the radii and the uncertainties allow for. None for points that have no radii."""
    if found.radius_px is None:
        return None
    allows_for_tracers = found.error_pattern is not None
    if allows_for_tracers:
        errors = "allowing for errors that move together"
    else:
        errors = "as if their errors were independent"
    if adapted:
        radius = "is calibrated on the tracings that the adaptation was learned from"
    elif allows_for_tracers:
        radius = "allows for the differences between tracers; an adaptation narrows it to yours"
    else:
        radius = (
            "was calibrated on the tracers that the model learned from, and holds fewer of another"
            " team's points; an adaptation calibrates it for yours"
        )
    return f"The uncertainty follows from each point's 90 % radius, {errors}. The radius {radius}."
