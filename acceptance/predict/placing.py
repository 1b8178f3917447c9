"""Placing landmarks on films that nobody has traced, and measuring them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.adaptation.offsets import Adaptation
from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import facing_right_mm
from acceptance.cohort.decoding import Progress, decode_films
from acceptance.cohort.films import Cohort, Film
from acceptance.cohort.heads import find_head, in_pose
from acceptance.images.worker import Decoded
from acceptance.result import Skipped
from acceptance.scale.head_size import sella_nasion_mm
from acceptance.verdict.criteria import Criteria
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
) -> Iterator[Placed | Skipped]:
    """Each untraced film's points, or why it has none; with `picture`, a copy at that size too."""
    films = sorted((*cohort.untraced, *cohort.passed_over), key=lambda film: film.key)
    yield from (Skipped(image=film.label, reason=film.unscored) for film in films if film.unscored)

    def place(film: Film, decoded: Decoded) -> Placed:
        head = find_head(model, decoded.prepared[0], film.pose)
        found, spacing = head.prediction, film.spacing_xy_mm if film.scale else np.ones(2)
        found = adaptation.apply(found, spacing, head.pose) if adaptation else found
        upright = in_pose(decoded.prepared[-1], film.pose, head.pose) if picture else None
        return measured(
            replace(film, pose=head.pose), found.only(landmarks), spacing, measures, upright
        )

    specs = tuple(dict.fromkeys([model.card.input, *filter(None, [picture])]))
    for film, made in decode_films(
        [f for f in films if f.usable], specs, cohort.reading, place, progress
    ):
        yield (
            Skipped(image=film.label, reason=made.reason) if isinstance(made, InputError) else made
        )


def measured(
    film: Film,
    found: Prediction,
    spacing_xy_mm: Floats,
    measures: Sequence[Measure],
    picture: Prepared | None,
) -> Placed:
    """Take the measurements from `found`, each with its uncertainty."""
    lateral = None if found.uncertainty is None else found.uncertainty <= 1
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
        if np.isfinite(value) and lateral is not False and (film.scale or measure.unit != "mm"):
            spread = (
                None if drawn is None else float(np.nanstd(measure.formula(drawn, found.landmarks)))
            )
            values[measure.name] = Value(value, spread and _HALF_WIDTH_IN_DEVIATIONS * spread)
    remarks = list(_remarks(film, found, lateral))
    return Placed(
        film, found, lateral, check, radius if film.scale else None, values, remarks, picture
    )


def _remarks(film: Film, found: Prediction, lateral: bool | None) -> Iterator[str]:
    if lateral is False:
        yield f"{film.label} does not look like a lateral cephalogram; do not use its points."
        return
    if found.check_by_eye is not None and found.check_by_eye.any():
        yield (
            f"{film.label}: check {', '.join(np.array(found.landmarks)[found.check_by_eye])} by"
            " eye."
        )
    low, high = Criteria().image_sella_nasion_mm
    if (
        film.scale
        and not low <= (length := sella_nasion_mm(found.points_px, film.spacing_xy_mm)) <= high
        and np.isfinite(length)
    ):
        yield (
            f"{film.label}: Sella-Nasion measures {length:.0f} mm, so its pixel size and every"
            " length are suspect."
        )
