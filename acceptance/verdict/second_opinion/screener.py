"""A second opinion: the product's points on untraced films, set against the bundled model's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import facing_right_mm
from acceptance.catalog.film import Film
from acceptance.catalog.heads import FoundHead, HeadFinder
from acceptance.products.base import Given, Product
from acceptance.products.model import answers_in_found_poses
from acceptance.scale.head_size import POSSIBLE_MEDIAN_MM, sella_nasion_mm
from acceptance.scoring.scorer import Scorer
from acceptance.verdict.second_opinion.disputed_tracings import traced_distances
from acceptance.verdict.second_opinion.disputes import (
    DISPUTED_MM,
    SAME_MODEL_MM,
    Dispute,
    Screening,
    SecondOpinion,
)
from models.common.arrays import Array, Floats, finite_mean, finite_median
from models.common.errors import CephError
from models.common.messages import Message, Setting, counted
from models.common.subsets import evenly_spaced, thinned
from models.landmarks import LANDMARKS, LandmarkSet, identity
from models.model import Prediction

MOST_FILMS = 300
"""At most so many of a device's untraced films are screened."""
_FILMS_FOR_OFFSETS = 20
_LEAST_FILMS_FOR_OFFSETS = 5
_FILMS_TO_RECOGNISE = 3
"""So many are enough to tell that a product's points are the bundled model's own."""
_UNSURE_RADIUS_MM = 6.0
"""A model doubts a film if a point that it flags has a 90 % radius wider than this."""
_CLEARED_MM = 4.0
"""A tracing clears a dispute where the product is this near to it."""

_NO_POINTS = Message("There is no second opinion, as the product gives no points.")
_NO_FILMS = Message(
    "There is no second opinion. It needs untraced films in {images}, and the product's points on"
    " them.",
    images=Setting("images"),
)
_SAME_MODEL = Message(
    "There is no second opinion: the product is the bundled model, or was made from it."
)


class BothOpinions(NamedTuple):
    """One film's points (landmark, 2) in mm, on an upright head that faces right."""

    product_mm: Floats
    model_mm: Floats
    """The bundled model's. For a dispute, that is its first stage's."""
    counts: Array
    """For each landmark, whether a difference counts. It does not if the model is unsure."""

    @property
    def offsets_mm(self) -> Floats:
        """The product's points less the bundled model's."""
        return self.product_mm - self.model_mm

    @property
    def distances_mm(self) -> Floats:
        """The length of each offset."""
        return np.asarray(np.linalg.norm(self.offsets_mm, axis=-1))

    def without(self, is_settled: Array) -> "BothOpinions":
        """Return the same points, with the settled landmarks no longer counting."""
        return self._replace(counts=self.counts & ~is_settled)


def films_to_screen(films: Sequence[Film], seed: int) -> list[Film]:
    """Draw at most MOST_FILMS of a device's films at random, and keep them in their order."""
    chosen = np.random.default_rng(seed).permutation(len(films))[:MOST_FILMS]
    return [films[row] for row in sorted(chosen)]


@dataclass(frozen=True)
class Screener:
    """Sets a product's points against the bundled model's."""

    scorer: Scorer
    product: Product
    finder: HeadFinder

    def screen(self, untraced: Sequence[Film], scored: Sequence[Film]) -> Screening:
        """Screen one device's untraced films, and the points left untraced on its scored films.

        Args:
            untraced: Its films outside the sample. Some may have a tracing to settle a dispute.
            scored: Its scored films, which show the systematic offset between the two.

        Returns:
            The disputes, or else an opinion that is not `available` and whose note says why.
        """
        if not self.scorer.answers.has_points:
            return _no_opinion(_NO_POINTS)
        note = _note_on_unscaled(untraced)
        films = self._films_to_screen(untraced)
        if not films:
            return _no_opinion(note or _NO_FILMS)
        try:
            is_related = self.finder.is_related_to(self.product.identity.card)
        except CephError as error:
            return _no_opinion(Message("There is no second opinion: {why}", why=error.message))

        heads = self.finder.find(films)
        predictions = answers_in_found_poses(self.product, self.scorer.catalog, heads, self.finder)
        opinion = SecondOpinion(
            n_images=len(heads), note=note, median_sella_nasion_mm=_median_sella_nasion_mm(heads)
        )
        screening = None if is_related else self._compare(opinion, heads, predictions, scored)
        if screening is None:
            screening = _own_doubts(opinion, heads, predictions)
        if self.product.identity.kind != "model":
            return screening
        # A film on which the model failed has no prediction, and counts as left blank.
        run_on = {film.key: Given(frozenset()) for film in heads}
        run_on |= {film.key: _given(prediction) for film, prediction in predictions.items()}
        return replace(screening, run_on=run_on)

    def _films_to_screen(self, untraced: Sequence[Film]) -> list[Film]:
        films = [film for film in untraced if film.header and film.usable and film.scale]
        if self.product.identity.kind != "model":
            films = list(self.product.answer(self.scorer.catalog, films).points)
        if len(films) <= MOST_FILMS:
            return films
        # The films that were searched for a ruler were drawn in the same way.
        searched = [film for film in films if film.head_px is not None]
        return films_to_screen(searched or films, self.scorer.seed)

    def _compare(
        self,
        opinion: SecondOpinion,
        heads: Mapping[Film, FoundHead],
        predictions: Mapping[Film, Prediction],
        scored: Sequence[Film],
    ) -> Screening | None:
        """Add the disputes to the opinion. None if the product's points are the model's own."""
        answers = self.scorer.answers
        landmarks = answers.landmarks.shared_with(self.finder.model.landmarks)
        scored = [film for film in scored if film.header and film in answers.points]
        is_traced = {film: self._traced_on(film, landmarks) for film in scored}
        with_gaps = _films_with_gaps(is_traced)
        for_offsets = thinned(scored, at_least=_FILMS_FOR_OFFSETS)

        heads = {**heads, **self.finder.find(list(dict.fromkeys([*for_offsets, *with_gaps])))}
        answered = {**predictions, **answers.points}
        points = {
            film: _both_opinions(film, answered[film], _without_close_up(head), landmarks)
            for film, head in heads.items()
            if film in answered
        }
        screened = {film: points[film] for film in (*predictions, *with_gaps) if film in points}
        for_close_up = for_offsets or evenly_spaced(list(screened), at_most=_FILMS_TO_RECOGNISE)
        seen_closely = self.finder.find_closely(for_close_up)
        by_close_up = [
            _both_opinions(film, answered[film], head, landmarks)
            for film, head in seen_closely.items()
        ]
        if _is_the_same_model(screened.values()) or _is_the_same_model(by_close_up):
            return None
        on_traced = [points[film] for film in for_offsets if film in points]
        systematic_mm = _systematic_offsets_mm(on_traced, list(screened.values()), landmarks)

        traced_later = {
            film: prediction
            for film, prediction in predictions.items()
            if film in points and film.traced.tracers
        }
        errors_mm, findings = traced_distances(self.scorer, traced_later, heads, landmarks)
        unsettled = _unsettled(screened, is_traced, errors_mm)
        disputes, moved = disputes_among(unsettled, systematic_mm, landmarks, self.scorer.measures)
        changes: dict[str, object] = {
            "n_images": len(screened),
            "disputed": _with_traced_errors(disputes, errors_mm, landmarks),
        }
        if not scored and _is_fair_to_compare(opinion, heads):
            changes["distance_mm"] = _mean_distance_mm(points.values())
        return Screening(opinion.model_copy(update=changes), moved, findings=findings)

    def _traced_on(self, film: Film, landmarks: LandmarkSet) -> Array:
        """For each of the landmarks, whether it was traced on the film."""
        return np.asarray(landmarks.arrange(film.traced.given, self.scorer.catalog.landmarks) == 1)


def disputes_among(
    films: Mapping[Message, tuple[Floats, Floats, Array]],
    systematic_mm: Floats,
    landmarks: LandmarkSet,
    measures: Sequence[Measure],
) -> tuple[list[Dispute], dict[str, float]]:
    """Find the points on which the product and the bundled model are far apart.

    Args:
        films: By each film's label, the three parts of `BothOpinions`.
        systematic_mm: (landmark, 2): the product's usual offset, which is no dispute.
        landmarks: The rows of those arrays.
        measures: The measurements that a disputed point may move.

    Returns:
        The disputes, the largest first; and the sum of how far they move each measurement.
    """
    disputes = []
    moved: defaultdict[str, float] = defaultdict(float)
    for label, (product_mm, model_mm, counts) in films.items():
        distances_mm = np.linalg.norm(product_mm - model_mm - systematic_mm, axis=-1)
        is_disputed = (distances_mm > DISPUTED_MM) & counts
        if not is_disputed.any():
            continue
        for row in np.flatnonzero(is_disputed).tolist():
            distance_mm = round(distances_mm[row], 2)
            disputes.append(Dispute(image=label, landmark=landmarks[row], distance_mm=distance_mm))
        corrected_mm = np.where(is_disputed[:, None], model_mm + systematic_mm, product_mm)
        for measure in measures:
            as_given, corrected = measure.formula(np.stack([product_mm, corrected_mm]), landmarks)
            moved[measure.name] += float(np.nan_to_num(abs(corrected - as_given)))
    disputes.sort(key=lambda dispute: -dispute.distance_mm)
    return disputes, moved


def _no_opinion(why: Message) -> Screening:
    return Screening(SecondOpinion(available=False, note=why))


def _note_on_unscaled(untraced: Sequence[Film]) -> Message | None:
    n_unscaled = sum(film.scale is None for film in untraced if film.header)
    if not n_unscaled:
        return None
    return Message(
        "{films} with no pixel size went unscreened. Give {spacing}.",
        films=counted(n_unscaled, "film"),
        spacing=Setting("spacing"),
    )


def _median_sella_nasion_mm(heads: Mapping[Film, FoundHead]) -> float:
    lengths_mm = [
        sella_nasion_mm(head.place_px, film.spacing_xy_mm)
        for film, head in heads.items()
        if head.prediction.looks_lateral
    ]
    return finite_median(np.array(lengths_mm))


def _own_doubts(
    opinion: SecondOpinion, heads: Mapping[Film, FoundHead], predictions: Mapping[Film, Prediction]
) -> Screening:
    """The bundled model cannot check itself, but it can name the films that it is unsure of."""
    doubtful = []
    for film, prediction in predictions.items():
        # An export of the model's points has lost their confidence.
        with_confidence = prediction if prediction.uncertainty else heads[film].prediction
        if _is_unsure(film, with_confidence):
            doubtful.append(film.label)
    changes = {"available": False, "note": _SAME_MODEL, "doubtful": doubtful}
    return Screening(opinion.model_copy(update=changes))


def _is_unsure(film: Film, prediction: Prediction) -> bool:
    if prediction.radius_px is None or prediction.check_by_eye is None:
        return False
    if not prediction.looks_lateral:
        return True
    radius_mm = prediction.radius_px * film.spacing_xy_mm[0]
    is_wide = prediction.check_by_eye & (radius_mm > _UNSURE_RADIUS_MM)
    return bool(is_wide[: len(LANDMARKS)].any())


def _given(prediction: Prediction) -> Given:
    points = zip(prediction.landmarks, prediction.points_px, strict=True)
    return Given(frozenset(identity(name) for name, point in points if np.isfinite(point).all()))


def _films_with_gaps(is_traced: Mapping[Film, Array]) -> list[Film]:
    """The scored films that lack a landmark which is traced on others."""
    is_tested = np.any(list(is_traced.values()), axis=0)
    with_gaps = [film for film, on_film in is_traced.items() if (is_tested & ~on_film).any()]
    return with_gaps[:MOST_FILMS]


def _both_opinions(
    film: Film, prediction: Prediction, head: FoundHead, landmarks: LandmarkSet
) -> BothOpinions:
    def upright_mm(points: Prediction) -> Floats:
        points_px = landmarks.arrange(points.points_px, points.landmarks)
        pose = head.pose
        return facing_right_mm(points_px, film.spacing_xy_mm, pose.faces_left, pose.quarter_turns)

    seen = head.prediction
    assert seen.check_by_eye is not None, "the bundled model gives its confidence"
    is_sure = landmarks.arrange(seen.check_by_eye, seen.landmarks) == 0
    return BothOpinions(upright_mm(prediction), upright_mm(seen), is_sure & seen.looks_lateral)


def _without_close_up(head: FoundHead) -> FoundHead:
    return replace(head, prediction=head.prediction.without_close_up())


def _is_the_same_model(films: Iterable[BothOpinions]) -> bool:
    distances_mm = np.array([film.distances_mm for film in films])
    return finite_median(distances_mm) < SAME_MODEL_MM


def _systematic_offsets_mm(
    traced: Sequence[BothOpinions], screened: Sequence[BothOpinions], landmarks: LandmarkSet
) -> Floats:
    """(landmark, 2): the product's median offset from the bundled model; 0 on too few films.

    The traced films give it if they are enough, so that doing worse on the others cannot hide.
    """
    films = list(traced)
    if len(films) < _LEAST_FILMS_FOR_OFFSETS:
        films += screened
    if len(films) < _LEAST_FILMS_FOR_OFFSETS:
        return np.zeros((len(landmarks), 2))
    offsets_mm = np.array([film.offsets_mm for film in films])
    medians_mm: Floats = np.apply_along_axis(finite_median, 0, offsets_mm)
    return np.nan_to_num(medians_mm)


def _unsettled(
    screened: Mapping[Film, BothOpinions],
    is_traced: Mapping[Film, Array],
    errors_mm: Mapping[Film, Floats],
) -> dict[Message, BothOpinions]:
    """By label, each film's points, less those that are scored or that a later tracing clears."""
    unsettled = {}
    for film, points in screened.items():
        if film in is_traced:
            points = points.without(is_traced[film])
        if film in errors_mm:
            points = points.without(errors_mm[film] <= _CLEARED_MM)
        unsettled[film.label] = points
    return unsettled


def _with_traced_errors(
    disputes: Sequence[Dispute], errors_mm: Mapping[Film, Floats], landmarks: LandmarkSet
) -> list[Dispute]:
    """Give each dispute the product's error by a later tracing, where there is one."""
    by_label = {film.label: of_film for film, of_film in errors_mm.items()}
    completed = []
    for dispute in disputes:
        if dispute.image in by_label:
            error_mm = float(by_label[dispute.image][landmarks.index(dispute.landmark)])
            dispute = dispute.model_copy(update={"traced_mm": _rounded(error_mm)})
        completed.append(dispute)
    return completed


def _is_fair_to_compare(opinion: SecondOpinion, heads: Mapping[Film, FoundHead]) -> bool:
    """At an impossible scale, or on negatives, a distance would not be the product's fault."""
    if any(head.prediction.is_negative for head in heads.values()):
        return False
    shortest_mm, longest_mm = POSSIBLE_MEDIAN_MM
    median_mm = opinion.median_sella_nasion_mm
    return median_mm is not None and shortest_mm <= median_mm <= longest_mm


def _mean_distance_mm(films: Iterable[BothOpinions]) -> float | None:
    """The mean over those of the 19 that the bundled model is sure of."""
    distances_mm = [
        np.where(film.counts, film.distances_mm, np.nan)[: len(LANDMARKS)] for film in films
    ]
    return _rounded(finite_mean(np.array(distances_mm)))


def _rounded(mm: float) -> float | None:
    return round(mm, 2) if np.isfinite(mm) else None
