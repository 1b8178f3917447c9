"""Putting points in stored pixels, and telling when they cannot belong to their film."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from acceptance.catalog.film import Film, Traced, TracingFault
from acceptance.catalog.sessions import sessions_by_tracer
from acceptance.catalog.shape import UPRIGHT, Shape, examine
from acceptance.scale.head_size import sella_nasion_mm
from acceptance.tables.frames import Frame, Side, UnknownFrameError, other_axes, slicer_spacing
from acceptance.tables.records import Tracing, TracingFile
from models.common.arrays import Array, Floats
from models.common.errors import InputError
from models.common.messages import Message, Setting, TerminalText, as_message, join, public
from models.common.text import some
from models.confidence import span_of
from models.landmarks import LANDMARKS, LandmarkSet, spoken_name

_SMALLEST_HEAD_MM = 60
_LARGEST_HEAD_MM = 260
"""Both are of the longer side of the box around the 19 points."""
_SMALLEST_SHARE_OF_IMAGE = 0.2
_LARGEST_FRACTION = 1.5


class _RefusedError(Exception):
    """A tracing cannot belong to its film."""

    def __init__(self, fault: TracingFault) -> None:
        self.fault = fault


def check_stated_units(file: TracingFile, frame: Frame, side: Side) -> None:
    """Raise an error if the file's headings say millimetres and the frame does not."""
    if file.stated_mm and frame.units != "mm":
        remedy = Message("Add {units}.", units=side.setting("units", "mm"))
        raise InputError(file.path, "has columns headed as millimetres", remedy)


def in_pixels(points: Floats, tracing: Tracing, frame: Frame, film: Film, side: Side) -> Floats:
    """Put a file's points in the film's stored pixels.

    On a film with no scale, millimetres stay as they are. They then give a shape, and no place.

    Args:
        points: (landmark, 2), as the file has them.
        tracing: The row that they come from, which may have a frame of its own.
        frame: The frame that the user stated for the file.
        film: The film that they are of.
        side: Whose points they are, for the remedy.

    Raises:
        UnknownFrameError: The frame is not clear.
    """
    if tracing.size_wh and film.size_wh and tuple(tracing.size_wh) != tuple(film.size_wh):
        raise UnknownFrameError(
            Message(
                "was marked on a picture of {shown} pixels, but the film has {stored}",
                shown=_size_in_words(tracing.size_wh),
                stored=_size_in_words(film.size_wh),
            ),
            Message("Trace the film at its full size."),
        )
    # A program that gives millimetres has most likely taken them from the tags.
    scale = film.listed or film.scale
    spacing = scale.xy_mm if scale else (1.0, 1.0)
    if tracing.frame and tracing.frame.units == "slicer":
        stated = None
        if frame.mm_per_px:
            stated = frame.mm_per_px, frame.mm_per_px
        elif frame.units == "mm":
            stated = spacing
        spacing = slicer_spacing(film.header, stated, side)
    size_wh = film.size_wh or tracing.size_wh
    return (tracing.frame or frame).to_pixels(size_wh, spacing).apply(points)


def _size_in_words(size_wh: tuple[int, int] | None) -> Message:
    return join(" x ", size_wh or ())


def at_zero(points: Floats) -> Array:
    """Which of `points` (..., landmark, 2) stand at (0, 0) for want of a place.

    With an origin on a landmark, the other points lie on both sides of it, and (0, 0) is real.
    """
    any_negative = np.asarray((points[..., : len(LANDMARKS), :] < 0).any((-2, -1)))
    return np.asarray((points == 0).all(-1) & ~any_negative[..., None])


def refused(film: Film, fault: TracingFault) -> Film:
    """`film` as unscored, because its tracing has this fault."""
    traced = Traced(film.traced.given, film.traced.by_tracer_px[:0], fault=fault)
    reason = Message("has a tracing that {fault}", fault=fault.reason)
    return replace(film, traced=traced, unscored=reason)


def with_sessions(
    film: Film, tracings: Sequence[Tracing], frame: Frame, landmarks: LandmarkSet
) -> Film:
    """As `with_tracings`, but only each tracer's first session counts as their tracing."""
    by_tracer = sessions_by_tracer(tracings)
    first = with_tracings(film, [sessions[0] for sessions in by_tracer], frame, landmarks)
    repeated = [sessions for sessions in by_tracer if len(sessions) > 1]
    if not (first.usable and repeated):
        return first
    twice = with_tracings(film, repeated[0][:2], frame, landmarks)
    if not twice.usable:
        return first
    traced = replace(
        first.traced, repeat_px=twice.traced.by_tracer_px, repeat_values=twice.traced.values
    )
    return replace(first, traced=traced)


def with_tracings(
    film: Film, tracings: Sequence[Tracing], frame: Frame, landmarks: LandmarkSet
) -> Film:
    """`film` with its tracings in pixels. One that cannot belong to it leaves it unscored."""
    points = np.stack([tracing.array(landmarks) for tracing in tracings])
    film = replace(film, traced=Traced(_given(points), points[:0]))
    if not film.usable:
        return film
    try:
        return _with_points(film, tracings, points, frame)
    except _RefusedError as refusal:
        return refused(film, refusal.fault)


def _with_points(film: Film, tracings: Sequence[Tracing], points: Floats, frame: Frame) -> Film:
    """`points` is (tracer, landmark, 2) as the files have them, and is changed in place."""
    _refuse_spoilt_rows(tracings, points)
    zeros = at_zero(points)
    points[zeros] = np.nan
    if (zeros.any(1) & np.isnan(points).all((1, 2))).any():
        remedy = Message("Trace the film, or delete its rows.")
        raise _RefusedError(TracingFault("zero", Message("has every point at (0, 0)"), remedy))

    shapes = []
    for row, tracing in enumerate(tracings):
        points[row], shape = _placed(points[row], tracing, frame, film)
        shapes.append(shape)
    poses = {shape.pose for shape in shapes if shape.pose}
    if len(poses) > 1:
        cause = Message("faces one way for one tracer and another way for another")
        raise _RefusedError(
            TracingFault("sides_differ", cause, Message("Trace the film as it is stored."))
        )

    # The first tracing that shows how the head lies stands for them all.
    leading = next((row for row, shape in enumerate(shapes) if shape.pose), 0)
    sella_nasion_px = float(sella_nasion_mm(points[leading], _in_pixel_widths(film)))
    if np.isnan(sella_nasion_px):
        sella_nasion_px = shapes[leading].sella_nasion_mm
    has_values = any(tracing.values for tracing in tracings)
    zeros_of_the_19 = zeros[:, : len(LANDMARKS)].any(0)
    traced = Traced(
        _given(points),
        points,
        tuple(f"{tracing.source}|{tracing.rater}" for tracing in tracings),
        values=tuple(tracing.values for tracing in tracings) if has_values else (),
        axes=frozenset((tracing.frame or frame).axes for tracing in tracings),
        prompted=any(tracing.prompted for tracing in tracings),
        has_radii=any(tracing.radii_px() is not None for tracing in tracings),
        repeated=tuple(sorted(set[str]().union(*(tracing.repeated for tracing in tracings)))),
        sella_nasion_px=sella_nasion_px,
        is_on_the_film=all(_has_a_place(tracing, frame, film) for tracing in tracings),
        unconfirmed=_turned(film, shapes[leading], tracings[leading], frame),
        zeros=tuple(LANDMARKS[index] for index in np.flatnonzero(zeros_of_the_19)),
        unusual_at=tuple(shape.unusual for shape in shapes if shape.unusual),
    )
    if poses and film.tagged_pose not in poses:
        film = replace(film, pose=poses.pop(), orientation_source="the tracing")
    return replace(film, traced=traced)


def _given(points: Floats) -> Array:
    return np.asarray(np.isfinite(points).any((0, 2)))


def _in_pixel_widths(film: Film) -> Floats:
    """What to multiply points by, so that both axes are in widths of a pixel."""
    return np.array([1.0, film.pixel_aspect])


def _has_a_place(tracing: Tracing, frame: Frame, film: Film) -> bool:
    """Whether the tracing's points can be put on the film, which millimetres need a size for."""
    has_a_size = film.scale is not None or frame.mm_per_px is not None
    return has_a_size or not (frame.in_mm and (tracing.frame or frame).in_mm)


def _refuse_spoilt_rows(tracings: Sequence[Tracing], points: Floats) -> None:
    for tracing in tracings:
        if tracing.fault:
            remedy = Message("Trace it again, each point in turn.")
            raise _RefusedError(TracingFault("miscounted", as_message(tracing.fault), remedy))
    has_repeats = any(tracing.repeated for tracing in tracings)
    if has_repeats and np.isnan(points[:, : len(LANDMARKS)]).all():
        cause = Message("has every landmark in several places")
        raise _RefusedError(
            TracingFault("repeated_label", cause, Message("Keep one set of points."))
        )


def _placed(points: Floats, tracing: Tracing, frame: Frame, film: Film) -> tuple[Floats, Shape]:
    """One tracer's points in stored pixels, and their shape in widths of a pixel."""
    try:
        points_px = in_pixels(points, tracing, frame, film, Side.GT)
    except UnknownFrameError as error:
        raise _RefusedError(TracingFault("frame_unknown", error.cause, error.remedy)) from None
    the_19 = points_px[: len(LANDMARKS)]
    shape = examine(the_19 * _in_pixel_widths(film))
    fault = None
    if _has_a_place(tracing, frame, film):
        _refuse_other_units(the_19, film)
        fault = _outside_the_film(the_19, film)
    fault = fault or _exchanged_labels(shape)
    if fault:
        # A tracing that lies on its side would explain either fault, and has its own remedy.
        fault = _turned(film, shape, tracing, frame) or fault
        raise _RefusedError(fault)
    return points_px, shape


def _refuse_other_units(points_px: Floats, film: Film) -> None:
    """Refuse the 19 points if they look to be in other units than were stated."""
    placed = points_px[np.isfinite(points_px).all(-1)]
    if len(placed) > 1 and abs(placed).max() <= _LARGEST_FRACTION:
        cause = Message("has every point between 0 and 1")
        raise _RefusedError(
            TracingFault("normalised", cause, _add(Setting("gt_units", "normalised")))
        )
    if len(placed) <= 3 or not film.size_wh:
        return
    span = span_of(placed)
    largest = min(_LARGEST_HEAD_MM, _SMALLEST_SHARE_OF_IMAGE * max(film.size_wh))
    is_a_head_in_mm = _SMALLEST_HEAD_MM < span < largest
    is_a_head_in_pixels = film.scale and span * max(film.scale.xy_mm) >= _SMALLEST_HEAD_MM
    if is_a_head_in_mm and not is_a_head_in_pixels:
        cause = Message("has points that look like millimetres")
        raise _RefusedError(TracingFault("in_mm", cause, _add(Setting("gt_units", "mm"))))


def _add(settings: Setting | Message) -> Message:
    return Message("Add {settings}.", settings=settings)


def _outside_the_film(points_px: Floats, film: Film) -> TracingFault | None:
    if not film.size_wh:
        return None
    is_outside = ((points_px < -1) | (points_px > film.size_wh)).any(-1)
    if not is_outside.any():
        return None
    names = [LANDMARKS[index] for index in np.flatnonzero(is_outside)]
    cause = Message(
        "puts {names} outside the film's {size} pixels",
        names=public(some(names)),
        size=_size_in_words(film.size_wh),
    )
    remedy = Message("Check that it was traced on this film, at this size.")
    return TracingFault("outside_image", cause, remedy)


def _exchanged_labels(shape: Shape) -> TracingFault | None:
    if not shape.exchanged:
        return None
    pair = " and ".join(map(spoken_name, shape.exchanged))
    cause = Message("seems to have {pair} exchanged", pair=public(pair))
    remedy = Message(
        "Correct the labels{otherwise}.",
        otherwise=TerminalText(f", or give {Setting('landmark_names')}"),
    )
    return TracingFault("labels_exchanged", cause, remedy, shape.exchanged)


def _turned(film: Film, shape: Shape, tracing: Tracing, frame: Frame) -> TracingFault | None:
    """Where the tracing is turned against the tags or, with none, against an upright film."""
    pose = shape.pose
    expected_turns = (film.tagged_pose or UPRIGHT).quarter_turns
    if pose is None or pose == film.tagged_pose:
        return None
    if pose.quarter_turns == 0 and expected_turns == 0:
        return None
    remedy = Message("Trace the film as it is stored, without turning it.")
    other = _frame_that_fits(film, tracing, frame)
    if other:
        remedy = _add(Side.GT.changes(frame, other))
    if not film.header:
        remedy = Message(
            "{remedy} If the film itself lies that way, add {images} instead.",
            remedy=remedy,
            images=Setting("images"),
        )
    is_sideways = (pose.quarter_turns - expected_turns) % 2 == 1
    cause = Message(
        "has the head {pose}, which the film does not seem to be", pose=public(str(pose))
    )
    return TracingFault("axes_swapped" if is_sideways else "y_upward", cause, remedy)


def _frame_that_fits(film: Film, tracing: Tracing, frame: Frame) -> Frame | None:
    """Another way to lay out x and y, in which the traced head lies as the film's is thought to."""
    if tracing.frame:  # The file's format fixes its frame.
        return None
    tagged = film.tagged_pose
    for other in other_axes(frame):
        points = in_pixels(tracing.array(), tracing, other, film, Side.GT)
        pose = examine(points * _in_pixel_widths(film)).pose
        fits = pose == tagged if tagged else pose is not None and pose.quarter_turns == 0
        if fits:
            return other
    return None
