"""Placing landmarks on films that nobody has traced, and measuring them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.adaptation.offsets import Adaptation
from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import facing_right_mm
from acceptance.cohort.decoding import Progress, decode_films
from acceptance.cohort.describing import GIVE_SCALE
from acceptance.cohort.films import Cohort, Film
from acceptance.cohort.heads import FoundHead, HeadFinder, find_head, in_pose
from acceptance.images.worker import Decoded
from acceptance.result import Skipped
from acceptance.scale.head_size import POSSIBLE_MEDIAN_MM, POSSIBLE_ON_A_FILM_MM, sella_nasion_mm
from models.card import InputSpec
from models.common.arrays import Array, Floats
from models.common.errors import InputError
from models.landmarks import LANDMARKS, LandmarkSet
from models.model import Model, Prediction
from models.preprocessing import Prepared

_RADIUS_IN_DEVIATIONS, _HALF_WIDTH_IN_DEVIATIONS = 2.146, 1.645
"""Of a normal distribution's 90 % circle, and of its 90 % interval."""
_DRAWS = 400


@dataclass(frozen=True)
class Value:
    """One measurement on one film, in mm or degrees or as a ratio."""

    value: float
    uncertainty: float | None
    """Half of a 90 % interval, were the points' errors independent. None with no radii."""

    def deviation_from(self, mean: float) -> float:
        """The value less a norm's mean."""
        return self.value - mean


@dataclass(frozen=True)
class Placed:
    """One film with a model's points, and the measurements that they give."""

    film: Film
    """In the pose in which the head was found."""
    prediction: Prediction
    """The landmarks that were asked for."""
    lateral: bool | None
    """None where the model has no confidence to tell by, as for `check_by_eye`."""
    check_by_eye: Array | None
    radius_mm: Floats | None
    measurements: dict[str, Value]
    """Those that can be given."""
    remarks: list[str]
    """What the user should be told of this film."""
    picture: Prepared | None
    """Upright and facing right."""
    has_lengths: bool
    """False where it has no scale, or one that its head or a ruler shows to be wrong."""


def landmarks_for(model: Model, measures: Sequence[Measure], *, everything: bool) -> LandmarkSet:
    """The 19, and those of the model's others that are wanted."""
    needed = {name for measure in measures for name in measure.formula.landmarks}
    return LandmarkSet(name for name in model.landmarks if everything or name in needed)


def place_landmarks(
    model: Model,
    cohort: Cohort,
    measures: Sequence[Measure],
    landmarks: LandmarkSet = LANDMARKS,
    adaptation: Adaptation | None = None,
    picture: InputSpec | None = None,
    progress: Progress | None = None,
    finder: HeadFinder | None = None,
) -> Iterator[Placed | Skipped]:
    """Each untraced film's points, or why it has none; with `picture`, a copy at that size too.

    If `model` is that of `finder`, the heads that it has already found are used.
    """
    films = sorted((*cohort.untraced, *cohort.passed_over), key=lambda film: film.key)
    yield from (Skipped(image=film.label, reason=film.unscored) for film in films if film.unscored)

    films, heads = [film for film in films if film.usable], {}
    if finder and finder.model is model:
        heads = finder.find([film for film in films if finder.has_seen(film)], cohort.reading)

    def placed(film: Film, head: FoundHead, upright: Prepared | None) -> Placed:
        found, spacing = head.prediction, film.spacing_xy_mm if film.scale else np.ones(2)
        found = adaptation.apply(found, spacing, head.pose) if adaptation else found
        return measured(replace(film, pose=head.pose), found.only(landmarks), measures, upright)

    def place(film: Film, decoded: Decoded) -> Placed:
        head = heads.get(film) or find_head(model, decoded.prepared[0], film.pose)
        upright = in_pose(decoded.prepared[-1], film.pose, head.pose) if picture else None
        return placed(film, head, upright)

    if not picture and len(heads) == len(films):
        yield from (placed(film, heads[film], None) for film in films)
        return
    specs = tuple(dict.fromkeys([model.card.input, *filter(None, [picture])]))
    for film, made in decode_films(films, specs, cohort.reading, place, progress):
        yield (
            Skipped(image=film.label, reason=made.reason) if isinstance(made, InputError) else made
        )


def measured(
    film: Film,
    found: Prediction,
    measures: Sequence[Measure],
    picture: Prepared | None,
) -> Placed:
    """Take the measurements from `found`, each with its uncertainty."""
    spacing_xy_mm = film.spacing_xy_mm if film.scale else np.ones(2)
    lateral = None if found.uncertainty is None else found.uncertainty <= 1
    wrong_scale = None if lateral is False else _why_scale_is_wrong(film, found)
    has_lengths = bool(film.scale) and not wrong_scale
    check = None if found.check_by_eye is None else found.check_by_eye | (not lateral)
    points = facing_right_mm(
        found.points_px, spacing_xy_mm, film.faces_left, film.pose.quarter_turns
    )
    radius = None if found.radius_px is None else found.radius_px * spacing_xy_mm[0]
    drawn = None
    if radius is not None:
        noise = np.random.default_rng(0).normal(size=(_DRAWS, *points.shape))
        drawn = points + noise * radius[:, None] / _RADIUS_IN_DEVIATIONS
    values = {}
    for measure in measures:
        value = float(measure.formula(points, found.landmarks))
        # Angles and ratios need no scale; a length without one would be pixels passed off as mm.
        if np.isfinite(value) and lateral is not False and (has_lengths or measure.unit != "mm"):
            spread = (
                None if drawn is None else float(np.nanstd(measure.formula(drawn, found.landmarks)))
            )
            values[measure.name] = Value(value, spread and _HALF_WIDTH_IN_DEVIATIONS * spread)
    remarks = list(_remarks(film, found, lateral))
    if wrong_scale:
        remedy = "Check which is right." if film.scale and film.scale.contradicted else GIVE_SCALE
        remarks.append(f"{film.label}: {wrong_scale}, so no length is given. {remedy}")
    radius = radius if has_lengths else None
    return Placed(film, found, lateral, check, radius, values, remarks, picture, has_lengths)


def _remarks(film: Film, found: Prediction, lateral: bool | None) -> Iterator[str]:
    if lateral is False:
        yield f"{film.label} does not look like a lateral cephalogram; do not use its points."
        return
    if found.check_by_eye is not None and found.check_by_eye.any():
        yield (
            f"{film.label}: check {', '.join(np.array(found.landmarks)[found.check_by_eye])} by"
            " eye."
        )


def _why_scale_is_wrong(film: Film, found: Prediction) -> str | None:
    if not (scale := film.scale):
        return None
    if scale.contradicted:
        by_hand = "measured by hand, " if scale.by_hand else ""
        return (
            f"{by_hand}the ruler gives a pixel size of {scale.ruler_mm:.4g} mm, not the"
            f" {scale.xy_mm[0]:.4g} mm in use"
        )
    # With no ruler, a head at the very edge of what is possible is more likely a wrong tag.
    low, high = POSSIBLE_ON_A_FILM_MM if scale.ruler_mm else POSSIBLE_MEDIAN_MM
    length_mm = sella_nasion_mm(found.points_px, film.spacing_xy_mm)
    if length_mm < low or length_mm > high:
        return f"Sella-Nasion would measure {length_mm:.0f} mm, which makes the pixel size suspect"
    return None
