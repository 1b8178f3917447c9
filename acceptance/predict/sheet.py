"""One film's analysis on one page: its planes and lines, and each measurement against its norm."""

from collections.abc import Sequence

import numpy as np

from acceptance.analyses.definitions import NORMS_CAVEAT, Analysis, Measure
from acceptance.predict.placing import Placed
from acceptance.predict.tables import labels_of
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
from acceptance.report.overlays import cropped, draw
from acceptance.report.record import DISCLAIMER
from acceptance.report.wording import number
from acceptance.scale.settling import BY_RULER
from models.common.arrays import Floats
from models.common.text import joined, printable
from models.landmarks import LandmarkSet, identity

RADIUS_CAVEAT = (
    "The 90 % radius was calibrated on the tracers that the model learned from. When another team"
    " traces, it holds only about seven points in ten; an adaptation calibrates it for yours."
)
RADIUS_ADAPTED = (
    "The 90 % radius is calibrated on the tracings that the adaptation was learned from."
)
HEADINGS = ("Measurement", "Value", "Uncertainty (90 %)", "Norm ± SD", "Deviation", "In SDs")
_SIDE_PX, _OVERSHOOT_PX = 900, 54


def film_sheet(
    placed: Placed, analysis: Analysis, radius_note: str | None, corrected: Sequence[str] = ()
) -> list[Block]:
    """Lay out one film's analysis. `corrected` names the landmarks that a person has moved."""
    blocks: list[Block] = [Heading(f"{printable(placed.film.label)}: {analysis.name}", 3)]
    if placed.lateral is False:
        return [*blocks, Bullets(list(map(printable, placed.remarks))), EndOfSheet()]
    standing_in: dict[str, list[str]] = {}
    for measure in analysis.measures:
        if measure.approximate:
            standing_in.setdefault(measure.approximate, []).append(measure.label)
    checked = (
        f"A model placed these points, and {joined(list(corrected))} were then corrected by hand."
        if corrected
        else "A model placed these points, and nobody has checked them. Check each on the film; a"
        " question mark shows where it is unsure."
    )
    notes = [
        scale_note(placed),
        *(f"* Approximate for {joined(names)}: {why}." for why, names in standing_in.items()),
        None if all(m.confirmed for m in analysis.measures) else "† This norm is not confirmed.",
        analysis.note,
        NORMS_CAVEAT,
        radius_note
        and "The uncertainty follows from each point's 90 % radius, as if their errors were"
        f" independent. {radius_note}",
        DISCLAIMER,
    ]
    return [
        *blocks,
        _picture(placed, analysis.measures),
        Table(HEADINGS, [measurement_row(placed, measure) for measure in analysis.measures]),
        Bullets([checked, *map(printable, cautions(placed, analysis.measures))]),
        Paragraph(" ".join(filter(None, notes)), small=True),
        EndOfSheet(),
    ]


def scale_note(placed: Placed) -> str:
    """Say which scale the lengths rest on and where it came from, or that there is none."""
    if not (spacing := placed.film.scale):
        return "It has no pixel size, so no length is given."
    sizes = " x ".join(f"{mm:.4g}" for mm in dict.fromkeys(spacing.xy_mm))
    if not placed.has_lengths:
        return f"The pixel size of {sizes} mm is not to be trusted, so no length is given."
    source = "the film's ruler" if spacing.source == BY_RULER else spacing.source
    said = f"Lengths rest on a pixel size of {sizes} mm, from {source}."
    if not spacing.ruler_mm:
        return f"{said} That size is unchecked."
    confirmed = spacing.basis != "ruler" or spacing.by_hand
    return f"{said} A ruler confirms it." if confirmed else said


def cautions(placed: Placed, measures: Sequence[Measure]) -> list[str]:
    """List what to know before using the values, and why some are missing."""
    found = placed.prediction
    given = {
        identity(name)
        for name, point in zip(found.landmarks, found.points_px, strict=True)
        if np.isfinite(point).all()
    }
    needed = {name for measure in measures for name in measure.formula.landmarks}
    lacking = sorted(name for name in needed if identity(name) not in given)
    missing = f"The model gives no {joined(lacking)}, so some measurements are left out."
    return [*placed.remarks, missing] if lacking else list(placed.remarks)


def lines_of(points: Floats, landmarks: LandmarkSet, measures: Sequence[Measure]) -> Floats:
    """Return the measurements' lines (line, end, xy), once each, in the points' frame."""
    lines = (line for measure in measures for line in measure.formula.lines(points, landmarks))
    ends = np.array([(line.start, line.end) for line in lines], complex).reshape(-1, 2)
    ends = np.unique(np.sort(ends[np.isfinite(ends).all(1) & (ends[:, 0] != ends[:, 1])]), axis=0)
    return np.stack([ends.real, ends.imag], -1)


def measurement_row(placed: Placed, measure: Measure) -> list[str | Cell]:
    """Format a measurement's value, uncertainty and norms as the cells under HEADINGS."""
    digits = 1 if measure.unit else 2
    norms = "; ".join(
        f"{group} {mean:g}{f' ± {deviation:g}' if deviation else ''}".strip()
        for group, (mean, deviation) in measure.norms.items()
    )
    name = f"{measure.label} ({measure.unit or 'ratio'}){'*' if measure.approximate else ''}"
    norms = (norms or "-") + ("" if measure.confirmed else "†")
    if not (found := placed.measurements.get(measure.name)):
        return [name, "-", "-", norms, "-", "-"]
    apart = [(found.deviation_from(mean), deviation) for mean, deviation in measure.norms.values()]
    in_deviations = [by / deviation for by, deviation in apart if deviation]
    return [
        name,
        Cell(number(found.value, digits), bold=True),
        f"± {number(found.uncertainty, digits)}" if found.uncertainty else "-",
        norms,
        "; ".join(number(by, digits, signed=True) for by, _ in apart) or "-",
        "; ".join(number(by, 1, signed=True) for by in in_deviations) or "-",
    ]


def _picture(placed: Placed, measures: Sequence[Measure]) -> Picture:
    assert placed.picture
    landmarks = placed.prediction.landmarks
    points = placed.picture.to_network.apply(placed.prediction.points_px)
    crop, move = cropped(placed.picture.grey, points, _SIDE_PX)
    points = move.apply(points)
    ends = lines_of(points, landmarks, measures)
    # Drawn a little past their points, as on a tracing.
    outward = ends - ends[:, ::-1]
    ends = ends + outward / np.linalg.norm(outward, axis=-1, keepdims=True) * _OVERSHOOT_PX
    needed = {name for measure in measures for name in measure.formula.landmarks}
    used = [row for row, name in enumerate(landmarks) if name in needed]
    labels = [labels_of(placed)[row] for row in used]
    jpeg = draw(crop, labels, points[used], lines=ends)
    return Picture(
        jpeg, "The film with its planes and lines", media_type="image/jpeg", width_share=0.8
    )
