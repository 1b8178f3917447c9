"""Whether a product's points were read in the wrong frame, and which setting would put it right."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from acceptance.catalog.film import Film
from acceptance.catalog.shape import distance_after_alignment
from acceptance.findings import Code, Finding
from acceptance.scale.head_size import sella_nasion_mm
from acceptance.scoring.scores import Scores
from acceptance.tables.frames import Frame, Side
from acceptance.verdict.audits.frame_fits import (
    MOST_AFTER_SCALING_MM,
    Fit,
    PointsAsRead,
    affine_fit,
    other_frames,
)
from acceptance.verdict.audits.misreadings import GROSS_MM, NEARLY_ALL, explains_the_error
from models.common.arrays import Floats, finite_mean
from models.common.messages import Message, Setting, join, public
from models.common.subsets import thinned
from models.landmarks import LANDMARKS, spoken_name

_FILMS_TO_FIT = 24
_LEAST_POINTS_ON_A_FILM = 3

# A frame fits as well as the best one if its error is within this factor and this term of that.
_AS_GOOD_FACTOR = 1.15
_AS_GOOD_MM = 0.1

# A product may miss the whole head by less than these. More is taken for another origin.
_MOST_SYSTEMATIC_MM = 12.0
_MOST_FROM_FILM_TO_FILM_MM = 6.0
_AT_THE_ORIGIN = 1e-3

# Whatever is fitted also flatters a poor product, so it has to leave a good one, and do clearly
# better than a simpler fit.
_MOST_AFTER_ALIGNING_MM = 2.5
_LEAST_GAIN_OVER_KNOWN_FRAMES = 1.5
_MOST_OF_WHAT_ALIGNING_LEAVES = 0.7

_LARGEST_FRACTION = 1.5
_LARGEST_PERCENTAGE = 100
_NO_HEAD_MM = 30.0
"""No Sella-Nasion is this short."""

_EXPORT_AGAIN = Message("Export them in millimetres, or in the film's pixels.")


class _Explanation(NamedTuple):
    cause: Message
    """Completes a sentence whose subject is the product's points."""
    remedy: Message


def audit_frame(
    device: str, films: Sequence[Film], scores: Scores, stated: Frame | None
) -> list[Finding]:
    """Report a product whose points fit the tracings once they are read in another frame.

    Args:
        device: The device's name.
        films: Its scored films, each of which has a scale.
        scores: The scores of those films.
        stated: The frame that the points were read in. None if no setting changes it.

    Returns:
        A finding that gives the cause and the remedy, or none.
    """
    n_scored_points = np.isfinite(scores.errors_mm).sum(1)
    rows = np.flatnonzero(n_scored_points >= _LEAST_POINTS_ON_A_FILM).tolist()
    rows = thinned(rows, at_least=_FILMS_TO_FIT)
    if not finite_mean(scores.errors_mm[rows]) > GROSS_MM:
        return []
    points = PointsAsRead(
        films=[films[row] for row in rows],
        frame=stated or Frame(),
        predicted_px=scores.predicted_px[rows],
        traced_px=scores.traced_px[rows],
    )
    explanation = _explain(points, scores.landmarks, has_settings=stated is not None)
    if explanation is None:
        return []
    message = Message(
        "The product's points, {mm:.0f} mm off as read, {cause}. {remedy}",
        mm=finite_mean(points.errors_as_read_mm),
        cause=explanation.cause,
        remedy=explanation.remedy,
    )
    return [Code.PREDICTIONS_FRAME_SUSPECT.found(message, device)]


def _explain(
    points: PointsAsRead, names: Sequence[str], *, has_settings: bool
) -> _Explanation | None:
    """Try a copy that no known frame fits, then a frame of the product's own, then known frames."""
    fits = [
        fit
        for fit in other_frames(points)
        if explains_the_error(points.errors_as_read_mm, fit.errors_mm)
    ]
    least_mm = min((fit.mean_mm for fit in fits), default=np.inf)
    if has_settings:
        as_a_copy = _as_a_copy(points, least_mm)
        if as_a_copy:
            return as_a_copy
    if least_mm > GROSS_MM:
        origin = _own_origin(points, names)
        if origin:
            return _as_own_frame(origin, has_settings=has_settings)
    if not fits:
        return None
    # A fitted scale can always match a fixed one, so the earlier, simpler frame is preferred.
    as_good_mm = _AS_GOOD_FACTOR * least_mm + _AS_GOOD_MM
    simplest = next(fit for fit in fits if fit.mean_mm < as_good_mm)
    return _as_known_frame(points, simplest, has_settings=has_settings)


def _as_known_frame(points: PointsAsRead, fit: Fit, *, has_settings: bool) -> _Explanation:
    cause = Message("are {mm:.1f} mm off if read in another frame", mm=fit.mean_mm)
    if has_settings:
        remedy = _change_of_settings(points.frame, fit.frame, sizes_known=points.sizes_known)
    else:
        remedy = Message("For a model, check `output` in its card, or what its function returns.")
    other_remedy = _if_the_tracings_are_of_a_copy(points.frame, fit.frame)
    return _Explanation(cause, join(" ", [remedy, other_remedy]))


def _change_of_settings(stated: Frame, other: Frame, *, sizes_known: bool) -> Message:
    """Say which settings to add and which to leave out, to read the points in the other frame."""
    to_add = Side.PREDICTIONS.changes(stated, other)
    dropped = [
        Side.PREDICTIONS.setting(part)
        for part, value in vars(stated).items()
        if value and not getattr(other, part)
    ]
    to_leave_out = join(", and leave out ", dropped)
    if not to_add:
        return Message("Leave out {settings}.", settings=to_leave_out)
    if other.axes != stated.axes and not sizes_known:
        to_add = Message("{settings}, with {images}", settings=to_add, images=Setting("images"))
    if not to_leave_out:
        return Message("Add {settings}.", settings=to_add)
    return Message("Add {added}, and leave out {dropped}.", added=to_add, dropped=to_leave_out)


def _if_the_tracings_are_of_a_copy(stated: Frame, other: Frame) -> Message | None:
    """Nothing tells which side a mirrored or resized copy belongs to, so offer both remedies."""
    changed = {part for part, value in vars(other).items() if value != getattr(stated, part)}
    if not changed <= {"scale", "x_axis"}:
        return None
    factor = float(f"{(stated.scale or 1) / (other.scale or 1):.4g}")
    of_tracings = Frame(
        scale=None if factor == 1 else factor,
        x_axis="right" if other.x_axis == stated.x_axis else "left",
    )
    return Message(
        "If it is the tracings that were made on a copy, add {settings} instead.",
        settings=Side.GT.changes(Frame(), of_tracings),
    )


def _own_origin(points: PointsAsRead, names: Sequence[str]) -> Message | None:
    """Describe the origin, if the points have the traced shape and lie somewhere else."""
    before_mm = points.errors_as_read_mm
    varying_mm = finite_mean(points.errors_mm(points.predicted_px, shift_xy=(True, True)))
    if finite_mean(before_mm) < _MOST_SYSTEMATIC_MM and varying_mm < _MOST_FROM_FILM_TO_FILM_MM:
        return None
    after_mm = _errors_after_alignment(points.in_file, points.traced_px * points.spacing_xy_mm)
    if not explains_the_error(before_mm, after_mm):
        return None
    is_at_origin = (abs(points.in_file) < _AT_THE_ORIGIN).all(-1)
    always_at_origin = np.flatnonzero(is_at_origin.mean(0) >= NEARLY_ALL)
    if len(always_at_origin) == 1:
        landmark = names[always_at_origin[0]]
        return Message("whose origin is {landmark}", landmark=public(spoken_name(landmark)))
    if finite_mean(after_mm) < _MOST_AFTER_ALIGNING_MM:
        return Message("with another origin than the film's corner")
    return None


def _errors_after_alignment(points: Floats, traced_mm: Floats) -> Floats:
    """Each film's mean error once its points are shifted, turned and scaled onto its tracing."""
    pairs = zip(points, traced_mm, strict=True)
    return np.array([distance_after_alignment(given, traced) for given, traced in pairs])


def _as_own_frame(origin: Message, *, has_settings: bool) -> _Explanation:
    cause = Message("are in a frame of their own, {origin}", origin=origin)
    if has_settings:
        remedy = Message(
            "Export them in the film's pixels, or add {own_frame} to judge the measurements alone.",
            own_frame=Setting("predictions_frame", "own"),
        )
    else:
        remedy = Message(
            "Check how the points are read. The tracings may have been made on a cropped or"
            " resized copy of the films."
        )
    return _Explanation(cause, remedy)


def _as_a_copy(points: PointsAsRead, least_mm: float) -> _Explanation | None:
    """Explain fractions, or a stretched copy. The best of the known frames leaves `least_mm`."""
    spacing_xy_mm = points.spacing_xy_mm
    fit = affine_fit(points.in_file * spacing_xy_mm, points.traced_px * spacing_xy_mm)
    most_mm = min(MOST_AFTER_SCALING_MM, least_mm / _LEAST_GAIN_OVER_KNOWN_FRAMES)
    is_good_fit = finite_mean(fit.errors_mm) < most_mm
    if not (is_good_fit and explains_the_error(points.errors_as_read_mm, fit.errors_mm)):
        return None

    if points.sizes_known:  # Fractions and a whole stretched copy are then known frames.
        if fit.is_stretched and least_mm > GROSS_MM:
            cause = Message("seem to be of a cropped and stretched copy")
            return _Explanation(cause, _EXPORT_AGAIN)
        return None

    largest = np.nanmax(abs(points.in_file))
    if largest <= _LARGEST_FRACTION:
        cause = Message("seem to be fractions of the film")
        return _Explanation(cause, _add_with_images(Setting("predictions_units", "normalised")))
    if not fit.is_stretched:
        return None
    if largest <= _LARGEST_PERCENTAGE:
        cause = Message("seem to be percentages of the film")
        return _Explanation(cause, _add_with_images(Setting("predictions_units", "percent")))
    size = Message("{size}, the copy's size", size=Setting("predictions_size", "W H"))
    return _Explanation(Message("seem to be of a stretched copy"), _add_with_images(size))


def _add_with_images(setting: Setting | Message) -> Message:
    return Message("Add {setting}, with {images}.", setting=setting, images=Setting("images"))


def audit_size(
    device: str, films: Sequence[Film], points_px: Mapping[Film, Floats]
) -> list[Finding]:
    """Report a product's points that cannot be pixels. This needs no traced points."""
    answered = [film for film in films if film in points_px and np.isfinite(points_px[film]).any()]
    n_too_small = sum(_too_small_for_pixels(points_px[film], film) for film in answered)
    if not answered or n_too_small < NEARLY_ALL * len(answered):
        return []
    message = Message(
        "The product's points are too close together for a head in pixels, so they may be"
        " millimetres or fractions of the film. State that with {units}.",
        units=Setting("predictions_units"),
    )
    return [Code.PREDICTIONS_FRAME_SUSPECT.found(message, device)]


def _too_small_for_pixels(points_px: Floats, film: Film) -> bool:
    if np.nanmax(points_px) <= _LARGEST_PERCENTAGE:
        return True
    if film.scale is None:
        return False
    return bool(sella_nasion_mm(points_px, film.spacing_xy_mm) < _NO_HEAD_MM)


def audit_own_frame(
    device: str, films: Sequence[Film], own_points_mm: Mapping[Film, Floats]
) -> list[Finding]:
    """Report points in a product's own frame that are stretched, which would bend every angle."""
    films = [film for film in films if film in own_points_mm][:_FILMS_TO_FIT]
    given = np.array([own_points_mm[film] for film in films])
    traced = np.array([f.traced.mean_px[: len(LANDMARKS)] * f.proportions_xy for f in films])
    fit = affine_fit(given, traced)
    aligned_mm = finite_mean(_errors_after_alignment(given, traced))
    most_mm = min(_MOST_AFTER_ALIGNING_MM, _MOST_OF_WHAT_ALIGNING_LEAVES * aligned_mm)
    if not (fit.is_stretched and finite_mean(fit.errors_mm) < most_mm):
        return []
    message = Message(
        "The product's x and y seem to have different scales, which bends every angle. {remedy}",
        remedy=_EXPORT_AGAIN,
    )
    return [Code.PREDICTIONS_FRAME_SUSPECT.found(message, device)]
