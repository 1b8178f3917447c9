"""One film's measurements from its points, with what cannot be trusted marked or withheld."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import facing_right_mm
from acceptance.catalog.film import Film
from acceptance.catalog.film_details import GIVE_SCALE
from acceptance.catalog.scale_doubts import InQuestion
from acceptance.catalog.shape import examine, out_of_place
from acceptance.scale.head_size import POSSIBLE_MEDIAN_MM, POSSIBLE_ON_A_FILM_MM, sella_nasion_mm
from acceptance.scale.scales import Scale
from models.common.arrays import Array, Floats
from models.common.messages import Message, public
from models.common.text import joined
from models.confidence import RADIUS_IN_DEVIATIONS
from models.landmarks import LANDMARKS
from models.model import Prediction
from models.network_input import Prepared

_HALF_WIDTH_IN_DEVIATIONS = 1.645
"""Half of a normal distribution's 90 % interval."""
_DRAWS = 400
"""How many sets of likely errors are drawn to find a measurement's uncertainty."""


@dataclass(frozen=True)
class Value:
    """One measurement on one film, in mm or degrees or as a ratio."""

    value: float
    uncertainty: float | None
    """Half of a 90 % interval. None if the points have no radii."""
    to_check: tuple[str, ...] = ()
    """Those of its landmarks that are marked to be checked by eye."""


@dataclass(frozen=True, kw_only=True)
class Placed:
    """One film with a model's or a tracer's points, and the measurements that they give."""

    film: Film
    """The film, in the pose in which the head was found."""
    prediction: Prediction
    """The landmarks that were asked for."""
    lateral: bool | None
    """Whether it looks like a lateral cephalogram. None if there is no confidence to tell by."""
    check_by_eye: Array | None
    """For each landmark, whether to check it. None with no confidence and none out of place."""
    radius_mm: Floats | None
    """Each landmark's 90 % radius. None with no confidence, or with no lengths."""
    measurements: dict[str, Value]
    """The measurements that can be given, by name."""
    remarks: list[Message]
    """What the user should be told of this film."""
    picture: Prepared | None
    """The film upright and facing right, if it is to be drawn."""
    has_lengths: bool
    """False if it has no scale, one in doubt, or one that its head or a ruler shows to be wrong."""
    doubt: InQuestion | None = None
    """What an open question leaves unknown of its pixels."""


def landmarks_needed(measures: Sequence[Measure]) -> set[str]:
    """The names of the landmarks that these measurements are taken from."""
    return {name for measure in measures for name in measure.formula.landmarks}


def measured(
    film: Film,
    found: Prediction,
    measures: Sequence[Measure],
    picture: Prepared | None,
    doubt: InQuestion | None = None,
) -> Placed:
    """Take one film's measurements, each with its uncertainty.

    Nothing is measured from a point that cannot lie where it does in a head. A film with no scale,
    or with one that is evidently wrong, gets its angles and ratios and no lengths. So does one
    whose pixel size is in doubt. If the pixels' shape is in doubt, nothing is measured.

    Args:
        film: The film, with its scale and the pose of its head.
        found: The points, in the film's stored pixels.
        measures: The measurements to take.
        picture: The film upright and facing right, if it is to be drawn.
        doubt: What an open question leaves unknown of its pixels.

    Returns:
        The film with its points, its measurements and what the user should be told.
    """
    # These are millimetres only if the film has a scale.
    proportions_xy = film.proportions_xy
    points = facing_right_mm(
        found.points_px, proportions_xy, film.faces_left, film.pose.quarter_turns
    )
    radii = None if found.radius_px is None else found.radius_px * proportions_xy[0]

    # The points that are not to be used, and those that are to be checked.
    misplaced = out_of_place(points, found.landmarks) if found.looks_lateral else None
    if misplaced is None:
        is_unusable = np.ones(len(found.landmarks), bool)
    else:
        is_unusable = np.array([name in misplaced for name in found.landmarks])
    points = np.where(is_unusable[:, None], np.nan, points)
    check_by_eye = _marks_to_check(found, is_unusable)
    to_check = [] if check_by_eye is None else np.array(found.landmarks)[check_by_eye].tolist()

    # A length with no scale would be pixels passed off as millimetres.
    scale = None if doubt else film.scale
    scale_fault = _scale_fault(scale, points) if scale else None
    has_lengths = scale is not None and scale_fault is None
    if doubt == "shape":
        measures = []
    elif not has_lengths:
        measures = [measure for measure in measures if measure.unit != "mm"]

    remarks = _remarks(film, found, misplaced, to_check)
    if scale_fault and found.looks_lateral:
        remarks.append(Message("{film}: {fault}", film=film.label, fault=scale_fault))
    return Placed(
        film=film,
        prediction=found,
        lateral=None if found.uncertainty is None else found.looks_lateral,
        check_by_eye=check_by_eye,
        radius_mm=radii if has_lengths else None,
        measurements=_values(measures, found, points, radii, to_check),
        remarks=remarks,
        picture=picture,
        has_lengths=has_lengths,
        doubt=doubt,
    )


def _marks_to_check(found: Prediction, is_unusable: Array) -> Array | None:
    """For each landmark, whether the model is unsure of it or it is out of place."""
    if found.check_by_eye is not None:
        return np.asarray(is_unusable | found.check_by_eye)
    return is_unusable if is_unusable.any() else None


def _values(
    measures: Sequence[Measure],
    found: Prediction,
    points: Floats,
    radii: Floats | None,
    to_check: Sequence[str],
) -> dict[str, Value]:
    """The measurements that the upright `points` give. The `radii` are in the same units."""
    likely_points = None
    if radii is not None:
        likely_points = points + _likely_errors(radii, found.error_pattern)
    values = {}
    for measure in measures:
        value = float(measure.formula(points, found.landmarks))
        if not np.isfinite(value):
            continue
        uncertainty = None
        if likely_points is not None:
            deviation = np.nanstd(measure.formula(likely_points, found.landmarks))
            uncertainty = float(_HALF_WIDTH_IN_DEVIATIONS * deviation) or None
        in_doubt = tuple(name for name in measure.formula.landmarks if name in to_check)
        values[measure.name] = Value(value, uncertainty, in_doubt)
    return values


def _likely_errors(radii: Floats, pattern: Floats | None) -> Floats:
    """Draw errors (draw, landmark, 2) that fit the 90 % radii, the same ones on every run."""
    rng = np.random.default_rng(0)
    if pattern is None:
        errors_in_radii = rng.normal(size=(_DRAWS, len(radii), 2)) / RADIUS_IN_DEVIATIONS
    else:
        weights = rng.normal(size=(_DRAWS, pattern.shape[-1]))
        errors_in_radii = np.tensordot(weights, pattern, axes=(1, 2))
    return np.asarray(errors_in_radii * radii[:, None])


def _remarks(
    film: Film, found: Prediction, misplaced: list[str] | None, to_check: Sequence[str]
) -> list[Message]:
    """What to say of the picture and the points. `misplaced` is None if they make no head."""
    name = film.label
    remarks = []
    if film.header and film.header.turned_by_exif:
        remarks.append(
            Message(
                "{film} has an EXIF rotation. Its points are on it as a viewer shows it.", film=name
            )
        )
    if not found.looks_lateral and film.tone_fault:
        hidden = Message("{film} {fault} Do not use its points.", film=name, fault=film.tone_fault)
        return [*remarks, hidden]
    if not found.looks_lateral:
        not_lateral = Message(
            "{film} does not look like a lateral cephalogram; do not use its points.", film=name
        )
        return [*remarks, not_lateral]
    if found.is_negative:
        remarks.append(
            Message(
                "{film} is a negative, with bone dark. The model has allowed for that.", film=name
            )
        )
    if misplaced is None:
        no_head = Message(
            "{film}: the points do not make a head, so nothing is measured. Check them.", film=name
        )
        return [*remarks, no_head]
    if misplaced:
        remarks.append(
            Message(
                "{film}: {points} cannot lie there in a head, so what rests on {them} is not"
                " measured.",
                film=name,
                points=public(joined(misplaced)),
                them=public("it" if len(misplaced) == 1 else "them"),
            )
        )
    if to_check:
        points = public(", ".join(to_check))
        remarks.append(Message("{film}: check {points} by eye.", film=name, points=points))
    return remarks


def _scale_fault(scale: Scale, points_mm: Floats) -> Message | None:
    """Why no length is given at this scale, with the remedy. None if nothing is wrong with it."""
    if scale.ruler_mm and scale.contradicted:
        return Message(
            "{by_hand}the ruler gives a pixel size of {ruler_mm:.4g} mm, not the {used_mm:.4g} mm"
            " in use, so no length is given. Check which is right.",
            by_hand=public("measured by hand, " if scale.by_hand else ""),
            ruler_mm=scale.ruler_mm,
            used_mm=scale.xy_mm[0],
        )
    # With no ruler, a head at the very edge of what is possible is more likely a wrong tag.
    shortest_mm, longest_mm = POSSIBLE_ON_A_FILM_MM if scale.ruler_mm else POSSIBLE_MEDIAN_MM
    length_mm = _head_size_mm(points_mm)
    if length_mm < shortest_mm or length_mm > longest_mm:
        return Message(
            "Sella-Nasion would measure {mm:.0f} mm, which makes the pixel size suspect, so no"
            " length is given. {remedy}",
            mm=length_mm,
            remedy=GIVE_SCALE,
        )
    return None


def _head_size_mm(points_mm: Floats) -> float:
    """Sella-Nasion, which the other points give if either is missing. NaN with too few points."""
    length_mm = float(sella_nasion_mm(points_mm, np.ones(2)))
    if np.isnan(length_mm):
        return examine(points_mm[: len(LANDMARKS)]).sella_nasion_mm
    return length_mm
