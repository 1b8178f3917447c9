"""Tracings that cannot belong to their image, and which way each head faces."""

from collections import Counter

import numpy as np

from acceptance.audits.shape import Shape, examine
from acceptance.cases import Case, Clinic
from acceptance.result import Finding
from acceptance.text import count, some
from acceptance.tracings.frames import Frame, UnknownFrameError, slicer_spacing
from acceptance.tracings.records import Tracing, TracingFile
from models.arrays import Floats
from models.confidence import span_of
from models.errors import InputError
from models.landmarks import LANDMARKS

_HEAD_SPAN_MM = (60, 260)
_SMALLEST_SHARE_OF_IMAGE = 0.2


def check_stated_units(file: TracingFile, frame: Frame, flag: str) -> None:
    if file.stated_mm and frame.units != "mm":
        raise InputError(file.path, "has columns headed as millimetres", f"Add --{flag}-units mm.")


def in_pixels(tracing: Tracing, frame: Frame, case: Case) -> Floats:
    """The points in stored pixels. Raises UnknownFrameError where their frame is unclear."""
    assert case.spacing
    spacing = case.spacing.xy_mm
    if tracing.size_wh and tuple(tracing.size_wh) != case.size_wh:
        shown, stored = (
            " x ".join(map(str, size or ())) for size in (tracing.size_wh, case.size_wh)
        )
        raise UnknownFrameError(
            f"was marked on a picture of {shown} pixels, but the image has {stored}. "
            "Trace the image at its full size."
        )
    if tracing.frame and tracing.frame.units == "slicer":
        stated = (
            (frame.mm_per_px,) * 2 if frame.mm_per_px else spacing if frame.units == "mm" else None
        )
        spacing = slicer_spacing(case.header, stated)
    return (tracing.frame or frame).to_pixels(case.size_wh, spacing).apply(tracing.array())


def frame_fault(points_px: Floats, shape: Shape, case: Case, flag: str) -> tuple[str, str] | None:
    """A code and a message if the points look to be in another frame than was stated."""
    placed = points_px[np.isfinite(points_px).all(-1)]
    if len(placed) > 1 and abs(placed).max() <= 1.5:
        return "normalised", f"has every point between 0 and 1. Add --{flag}-units normalised."
    if len(placed) > 3 and case.size_wh:
        span = span_of(placed)
        largest = min(_HEAD_SPAN_MM[1], _SMALLEST_SHARE_OF_IMAGE * max(case.size_wh))
        if span * case.spacing_xy_mm.max() < _HEAD_SPAN_MM[0] < span < largest:
            return "in_mm", f"has points that look like millimetres. Add --{flag}-units mm."
    if shape.pose == "swapped":
        return (
            "axes_swapped",
            "has the head on its side: x and y look swapped. Exchange the columns.",
        )
    if shape.pose == "y_upward":
        return (
            "y_upward",
            f"has the head upside down: y looks to run upward. Add --{flag}-y-axis up.",
        )
    return None


def place_tracings(clinic: Clinic, frame: Frame) -> None:
    """Put each tracing in pixels; one that cannot belong to its image leaves the case unscored."""
    for case in clinic.cases:
        if case.usable and (fault := _place(case, frame, clinic)):
            clinic.note(f"tracing_{fault[0]}", f"The tracing {fault[1]}", case)
            case.unscored = f"has a tracing that {fault[1]}"
    untraced = Counter(
        name
        for case in clinic.cases
        for name, traced in zip(LANDMARKS, case.is_traced, strict=True)
        if not traced
    )
    if untraced:
        listed = some([f"{name} ({number})" for name, number in untraced.most_common()], 19)
        clinic.note("untraced_points", f"{count(untraced.total(), 'point')} not traced: {listed}.")
    mirrored = Counter(
        (c.device, c.orientation_source) for c in clinic.cases if c.usable and c.faces_left
    )
    for (device, source), number in mirrored.items():
        message = (
            f"On {count(number, 'image')} the head faces left, by {source}; a model sees it"
            " mirrored."
        )
        clinic.findings.append(Finding(code="faces_left", message=message, device=device))


def _place(case: Case, frame: Frame, clinic: Clinic) -> tuple[str, str] | None:
    placed, poses = [], set()
    for tracing in case.tracings:
        zeros = [name for name, point in tracing.points.items() if point.x == point.y == 0]
        # With an origin on a landmark, the other points lie on both sides of it.
        if zeros and np.nanmin(tracing.array()) >= 0:
            if len(zeros) == sum(point.placed for point in tracing.points.values()):
                return "zero", "has every point at (0, 0). Trace the image, or delete its rows."
            clinic.note("tracing_zero", f"{some(zeros)} at (0, 0) is taken as not traced.", case)
            tracing.points = {n: p for n, p in tracing.points.items() if n not in zeros}
        try:
            points = in_pixels(tracing, frame, case)
        except UnknownFrameError as error:
            return "frame_unknown", str(error)
        shape = examine(points * case.spacing_xy_mm)
        if fault := frame_fault(points, shape, case, "gt") or _misplacement(points, shape, case):
            return fault
        if shape.unusual:
            message = (
                f"The tracing is an unusual shape, most of all at {shape.unusual}. Check it; it is"
                " scored."
            )
            clinic.note("tracing_unusual", message, case)
        placed.append(points)
        poses |= {shape.pose} - {None}
    if len(poses) > 1:
        return (
            "sides_differ",
            "faces left for one tracer and right for another. Trace the unmirrored image.",
        )
    case.by_tracer_px = np.stack(placed)
    _orient(case, poses.pop() == "left" if poses else None, clinic)
    return None


def _misplacement(points_px: Floats, shape: Shape, case: Case) -> tuple[str, str] | None:
    if case.size_wh:
        outside = ((points_px < -1) | (points_px > case.size_wh)).any(-1)
        if outside.any():
            names = some([LANDMARKS[index] for index in np.flatnonzero(outside)])
            return (
                "outside_image",
                (
                    f"puts {names} outside the image's {case.size_wh[0]} x {case.size_wh[1]}"
                    " pixels. Check that it was traced on this image, at this size."
                ),
            )
    if shape.exchanged:
        return (
            "labels_exchanged",
            f"seems to have {' and '.join(shape.exchanged)} exchanged. Correct the labels.",
        )
    return None


def _orient(case: Case, traced_left: bool | None, clinic: Clinic) -> None:
    tagged_left = case.header.faces_left if case.header else None
    if tagged_left is not None and traced_left in (None, tagged_left):
        case.faces_left, case.orientation_source = tagged_left, "PatientOrientation"
    elif traced_left is not None:
        case.faces_left, case.orientation_source = traced_left, "the tracing"
        if tagged_left is not None:
            sides = ("right", "left") if traced_left else ("left", "right")
            message = (
                "PatientOrientation says that the head faces {}, the tracing {}. The tracing is"
                " used."
            )
            clinic.note("orientation_conflict", message.format(*sides), case)
