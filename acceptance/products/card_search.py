"""Trying other cards on a few films, to learn whether a model's gross errors are its card's.

The model's points are held against the tracing only where the bundled model, or failing that the
shape of a head, bears the tracing out. So a fault in the tracings is never taken for the card's.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import decode_films
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.shape import examine
from acceptance.products.card_variants import input_variants, output_variants
from models.card import InputSpec, ModelCard
from models.common.arrays import Floats, Grey, finite_mean, mean_of_known
from models.common.errors import InputError
from models.common.subsets import evenly_spaced
from models.landmarks import LANDMARKS, LandmarkSet, identity
from models.model import NetworkModel, Prediction
from models.network_input import prepare
from models.output_points import points_in

_FILMS_TO_TRY = 6
_FILMS_TO_SCREEN = 2
_INPUTS_TO_CONFIRM = 4
_GROSS_MM = 4.0
_BORNE_OUT_WITHIN_MM = 6.0
"""A traced point is doubted if it is further than this from the bundled model's."""
_MOST_ERROR_LEFT = 0.5
_MOST_ERROR_LEFT_IF_STILL_GROSS = 1 / 3
_LEAST_SHARE_OF_FILMS_BETTER = 0.8
_OWN_NAME_BONUS_MM = 1.0
"""By this much, a point's own name wins a close call."""
_NO_POINT_MM = 200.0
"""The error of a point that is not given, so that no card wins by giving none."""
# Of the cards whose error is within this factor and this term of the least, the plainest is taken.
_AS_GOOD_FACTOR = 1.15
_AS_GOOD_MM = 0.1


@dataclass(frozen=True)
class BetterCard:
    """A card under which the model is far better, with the mean errors that show it."""

    card: ModelCard
    before_mm: float
    after_mm: float
    n_films: int


@dataclass(frozen=True)
class _Known:
    """A film at its full size, and where the card's landmarks (row, 2) truly lie on it."""

    film: Film
    grey: Grey
    points_px: Floats


@dataclass(frozen=True)
class _Trial:
    """One card, with its errors (film, landmark) in the order of the described card's names."""

    card: ModelCard
    errors_mm: Floats

    @property
    def mean_mm(self) -> float:
        return finite_mean(self.errors_mm)


def is_hand_written(card: ModelCard) -> bool:
    """Whether no export of this project has checked the card against its network."""
    return card.parity is None


def search_for_a_better_card(
    model: NetworkModel, catalog: Catalog, found: Mapping[Film, Prediction]
) -> BetterCard | None:
    """Return a card that removes most of a model's gross errors, if a usual alternative does.

    Args:
        model: The model, with the card that it was given.
        catalog: The films and their tracings.
        found: The model's points on the traced films, by that card.
    """
    if not found or _fits_the_tracings(found):
        return None
    films = _known_films(model.card, catalog.landmarks, list(found))
    if not films:
        return None
    trials = _trials_with(model, model.card.input, films)
    described = trials[0]
    if described.mean_mm > _GROSS_MM:
        for spec in _promising_inputs(model, films):
            trials += _trials_with(model, spec, films)
    else:  # Two names may be exchanged, though the mean error is small.
        trials = [trial for trial in trials if trial.card.output == model.card.output]

    least_mm = min(trial.mean_mm for trial in trials)
    as_good = [
        trial for trial in trials if trial.mean_mm <= _AS_GOOD_FACTOR * least_mm + _AS_GOOD_MM
    ]
    best = min(as_good, key=lambda trial: (len(changes_to(model.card, trial.card)), trial.mean_mm))
    if not _is_far_better(best, described):
        return None
    return BetterCard(best.card, described.mean_mm, best.mean_mm, len(films))


def changes_to(card: ModelCard, other: ModelCard) -> dict[str, object]:
    """By key, the values of `other` in which its way to feed and read the model differs."""
    changes: dict[str, object] = {}
    if other.landmarks != card.landmarks:
        changes["landmarks"] = list(other.landmarks)
    for part in ("input", "output"):
        before = dict(getattr(card, part))
        after = getattr(other, part)
        stored = after.model_dump(mode="json")
        changes |= {f"{part}.{key}": stored[key] for key, value in after if value != before[key]}
    return changes


def _fits_the_tracings(found: Mapping[Film, Prediction]) -> bool:
    """Whether none of the 19 is grossly off on average, so that no other card need be tried."""
    errors_mm = []
    for film, prediction in found.items():
        if film.traced.tracers:
            offsets_px = (
                prediction.points_px[: len(LANDMARKS)] - film.traced.mean_px[: len(LANDMARKS)]
            )
            errors_mm.append(np.linalg.norm(offsets_px * film.proportions_xy, axis=-1))
    if not np.isfinite(errors_mm).any():
        return False
    return bool(np.nanmax(mean_of_known(np.array(errors_mm), axis=0)) <= _GROSS_MM)


def _known_films(card: ModelCard, traced: LandmarkSet, usable: Sequence[Film]) -> list[_Known]:
    films = evenly_spaced(usable, at_most=_FILMS_TO_TRY)
    finder = HeadFinder()
    heads = finder.find(films) if finder.is_available else {}
    known = []
    for film, grey in decode_films(films, (), lambda _, decoded: decoded.grey, full_size=True):
        if isinstance(grey, InputError) or grey is None:
            continue
        traced_px = _traced_px(film, traced, card)
        head = heads.get(film)
        if head and head.prediction.looks_lateral:
            seen_px = _in_rows(head.prediction.points_px, head.prediction.landmarks, card)
            apart_mm = np.linalg.norm((traced_px - seen_px) * film.proportions_xy, axis=-1)
            is_doubted = np.isnan(traced_px[:, 0]) | (apart_mm > _BORNE_OUT_WITHIN_MM)
            known.append(_Known(film, grey, np.where(is_doubted[:, None], seen_px, traced_px)))
        elif _is_traced_as_a_head(film):
            known.append(_Known(film, grey, traced_px))
    return [one for one in known if np.isfinite(one.points_px).any()]


def _traced_px(film: Film, landmarks: LandmarkSet, card: ModelCard) -> Floats:
    if not film.traced.tracers:  # A reference of measured values has no points.
        return np.full((len(card.landmarks), 2), np.nan)
    return _in_rows(film.traced.mean_px, landmarks, card)


def _is_traced_as_a_head(film: Film) -> bool:
    if not film.traced.tracers:
        return False
    shape = examine(film.traced.mean_px[: len(LANDMARKS)] * film.proportions_xy)
    return not (shape.unusual or shape.exchanged)


def _in_rows(points_px: Floats, landmarks: LandmarkSet, card: ModelCard) -> Floats:
    """Give a point for each of the card's names, or NaN for one that is absent or repeated."""
    identities = [identity(name) for name in card.landmarks]
    rows_px = np.full((len(identities), 2), np.nan)
    for row, name in enumerate(card.landmarks):
        position = landmarks.position(name)
        if position is not None and identities.count(identities[row]) == 1:
            rows_px[row] = points_px[position]
    return rows_px


def _promising_inputs(model: NetworkModel, films: Sequence[_Known]) -> list[InputSpec]:
    """Screen the other inputs on fewer films, since each takes a run of the network."""
    _, *others = input_variants(model.card.input, takes_bytes=model.runtime.takes_bytes)
    few = films[:_FILMS_TO_SCREEN]

    def least_error_mm(spec: InputSpec) -> float:
        return min(trial.mean_mm for trial in _trials_with(model, spec, few))

    return sorted(others, key=least_error_mm)[:_INPUTS_TO_CONFIRM]


def _trials_with(model: NetworkModel, spec: InputSpec, films: Sequence[_Known]) -> list[_Trial]:
    """Run the network on one input, and read its outputs in each way. The card's own is first."""
    fed = model.with_card(model.card.model_copy(update={"input": spec}))
    looks = []
    for known in films:
        film = known.film
        image = prepare(
            known.grey,
            spec,
            pixel_aspect=film.pixel_aspect,
            mirror=film.faces_left,
            quarter_turns=film.pose.quarter_turns,
        )
        looks.append((fed.outputs_on(image.grey), image.to_network.inverse()))
    trials = []
    for output in output_variants(model.card.output):
        card = fed.card.model_copy(update={"output": output})
        try:
            found_px = [to_film.apply(points_in(outputs, card)) for outputs, to_film in looks]
        except ValueError:  # The output's shape rules this reading out.
            continue
        trials += _in_either_order(card, _distances_mm(found_px, films))
    return trials


def _distances_mm(found_px: Iterable[Floats], films: Sequence[_Known]) -> Floats:
    """(film, landmark, output row): NaN where the landmark's true place is not known."""
    distances_mm = []
    for points_px, known in zip(found_px, films, strict=True):
        offsets_mm = (known.points_px[:, None] - points_px[None]) * known.film.proportions_xy
        apart_mm = np.linalg.norm(offsets_mm, axis=-1)
        apart_mm[~np.isfinite(apart_mm)] = _NO_POINT_MM
        apart_mm[np.isnan(known.points_px[:, 0])] = np.nan
        distances_mm.append(apart_mm)
    return np.array(distances_mm)


def _in_either_order(card: ModelCard, distances_mm: Floats) -> list[_Trial]:
    """Score the card with its names as they stand, and with each at the row that is nearest."""
    rows = np.arange(len(card.landmarks))
    trials = [_Trial(card, distances_mm[:, rows, rows])]
    # A name whose place is unknown fits any row equally, and so takes one that is left over.
    cost_mm = mean_of_known(distances_mm, axis=0, otherwise=0)
    cost_mm[rows, rows] -= _OWN_NAME_BONUS_MM
    _, nearest = linear_sum_assignment(cost_mm)
    if (nearest != rows).any():
        names = tuple(card.landmarks[row] for row in np.argsort(nearest))
        reordered = card.model_copy(update={"landmarks": names})
        trials.append(_Trial(reordered, distances_mm[:, rows, nearest]))
    return trials


def _is_far_better(other: _Trial, described: _Trial) -> bool:
    """Whether the other card removes most of a gross error on nearly every film."""
    # Where only some names have moved, the other landmarks are as they were.
    is_changed = (np.nan_to_num(other.errors_mm - described.errors_mm) != 0).any(axis=0)
    before_mm = mean_of_known(described.errors_mm[:, is_changed], axis=1)
    after_mm = mean_of_known(other.errors_mm[:, is_changed], axis=1)
    if not finite_mean(before_mm) > _GROSS_MM:
        return False
    is_still_gross = finite_mean(after_mm) > _GROSS_MM
    most_left = _MOST_ERROR_LEFT_IF_STILL_GROSS if is_still_gross else _MOST_ERROR_LEFT
    is_better_on_the_whole = finite_mean(after_mm) < most_left * finite_mean(before_mm)
    share_better = np.mean(after_mm < before_mm)
    return is_better_on_the_whole and bool(share_better >= _LEAST_SHARE_OF_FILMS_BETTER)
