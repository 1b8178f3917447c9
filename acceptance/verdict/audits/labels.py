"""Whether the tracings and the product mean other landmarks by their names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import linear_sum_assignment

from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film
from acceptance.catalog.label_matching import match_points, offer
from acceptance.catalog.shape import distance_after_alignment, examine, shape_model
from acceptance.findings import Code, Finding, Relabelling
from acceptance.products.base import Answers
from acceptance.tables.frames import Side
from acceptance.tables.landmark_names import numbers_of
from acceptance.verdict.audits.misreadings import GROSS_MM, NEARLY_ALL, explains_the_error
from models.common.arrays import Floats, finite_mean, mean_of_known
from models.common.messages import Message, Setting, public
from models.common.subsets import thinned
from models.common.text import some
from models.landmarks import LANDMARKS, known_name

_FILMS_TO_COMPARE = 40
_SAME_POINT_MM = 2.0
"""The two sides' points for one landmark are usually within this distance."""
_SUGGESTED_WITHIN_MM = 3.0
"""An unknown name may stand for a landmark of the other side's that lies this near."""
_NEIGHBOUR_MM = 10.0
"""Points that are further apart are not matched."""
_OWN_NAME_BONUS_MM = 1.0
"""By this much, a point's own name wins a close call."""
_WHOSE = {Side.GT: Message("tracings'"), Side.PREDICTIONS: Message("product's")}
_SAY_WHAT_THEY_MEAN = Message("Say what each means with {names}.", names=Setting("landmark_names"))

Pairs = dict[int, int]
"""For rows of the tracings' landmarks, the row of the product's landmark that each goes with."""


@dataclass(frozen=True)
class _Distances:
    """How far each traced landmark lies from each of the product's."""

    by_film_mm: Floats
    """(film, traced landmark, product's landmark)."""

    @cached_property
    def mean_mm(self) -> Floats:
        """The mean over the films; infinite where no film has both points."""
        return mean_of_known(self.by_film_mm, axis=0, otherwise=np.inf)

    def of_pairs(self, pairs: Pairs, rows: Sequence[int]) -> Floats:
        """(film, row): the distances of some of the pairs."""
        return self.by_film_mm[:, rows, [pairs[row] for row in rows]]


def audit_labels(
    device: str, catalog: Catalog, films: Sequence[Film], answers: Answers
) -> Iterator[Finding]:
    """Report names which, if paired in another way, would remove most of the error.

    Failing that, suggest a meaning for any unknown name that lies on the other side's landmark.

    Args:
        device: The device's name.
        catalog: Has the tracings' landmarks, and their files' own names for them.
        films: The device's scored films, each of which has a scale.
        answers: The product's points.
    """
    films = thinned([film for film in films if film in answers.points], _FILMS_TO_COMPARE)
    if not films:
        return
    traced_mm = np.array([film.traced.mean_px * film.spacing_xy_mm for film in films])
    predicted_mm = np.array([answers.points[film].points_px * film.spacing_xy_mm for film in films])
    distances = _Distances(np.linalg.norm(traced_mm[:, :, None] - predicted_mm[:, None], axis=-1))
    by_name = _pairs_by_name(catalog, answers, distances)
    by_place = _pairs_by_place(distances, by_name)
    if not _is_mislabelled(distances, by_name, by_place):
        yield from _suggestions(
            device, catalog, answers, _spare_pairs(distances, by_name, by_place)
        )
        return

    side = Side.GT
    if _distance_from_a_head(predicted_mm) > _distance_from_a_head(traced_mm):
        side = Side.PREDICTIONS
    changed = {row: column for row, column in by_place.items() if by_name.get(row) != column}
    if side is Side.PREDICTIONS and not answers.file:
        yield _on_a_models_names(device, catalog, answers, changed)
        return
    matching = _matching(catalog, answers, changed, side)
    if numbers_of(matching):  # Once some numbers are explained, the rest must be too.
        matching = _matching(catalog, answers, by_place, side)
    message = Message(
        "The {whose} names or numbering seem to differ from the usual: other labels would remove"
        " most of the error. {offer}",
        whose=_WHOSE[side],
        offer=offer(matching, side),
    )
    yield Code.LABELS_SUSPECT.found(message, device, relabelling=_relabelling(matching, side))


def _on_a_models_names(device: str, catalog: Catalog, answers: Answers, changed: Pairs) -> Finding:
    """A model has no file of names, and the tracings must not be relabelled to fit it."""
    places = [
        f"its {answers.landmarks[column]} lies at {catalog.landmarks[row]}"
        for row, column in changed.items()
        if known_name(answers.landmarks[column]) and known_name(catalog.landmarks[row])
    ]
    message = Message(
        "The tracings make a head, and the model's points as it names them do not: {places}. Check"
        " `landmarks` in its card, or the names that its function returns.",
        places=public(some(places)),
    )
    return Code.MODEL_MISREAD.found(message, device)


def _relabelling(matching: dict[str, str], side: Side) -> Relabelling | None:
    if not matching:
        return None
    return Relabelling(side="gt" if side is Side.GT else "predictions", landmarks=matching)


def _pairs_by_name(catalog: Catalog, answers: Answers, distances: _Distances) -> Pairs:
    """Pair the landmarks that have the same name, and that both sides give on some film."""
    pairs = {}
    for row, name in enumerate(catalog.landmarks):
        column = answers.landmarks.position(name)
        if column is not None and np.isfinite(distances.mean_mm[row, column]):
            pairs[row] = column
    return pairs


def _pairs_by_place(distances: _Distances, by_name: Pairs) -> Pairs:
    """Pair the landmarks so that the total distance is least."""
    # Leaving a point unmatched costs as much as a far match.
    cost_mm = distances.mean_mm.clip(max=_NEIGHBOUR_MM)
    for row, column in by_name.items():
        cost_mm[row, column] -= _OWN_NAME_BONUS_MM
    rows, columns = linear_sum_assignment(cost_mm)
    pairs = zip(rows, columns, strict=True)
    return {row: column for row, column in pairs if distances.mean_mm[row, column] < _NEIGHBOUR_MM}


def _is_mislabelled(distances: _Distances, by_name: Pairs, by_place: Pairs) -> bool:
    moved = [row for row in by_name if row in by_place and by_place[row] != by_name[row]]
    if not moved:
        return False
    before_mm = distances.of_pairs(by_name, moved)
    after_mm = distances.of_pairs(by_place, moved)

    # One point that drifts onto its unscored neighbour is an error, and no exchange of names.
    is_exchange = {by_place[row] for row in moved} == {by_name[row] for row in moved}
    least_error_mm = GROSS_MM if is_exchange else _NEIGHBOUR_MM
    if not finite_mean(before_mm) > least_error_mm:
        return False
    if not _halves_the_excess(distances, by_name, by_place):
        return False
    return explains_the_error(mean_of_known(before_mm, axis=1), mean_of_known(after_mm, axis=1))


def _halves_the_excess(distances: _Distances, by_name: Pairs, by_place: Pairs) -> bool:
    """Whether pairing by place removes over half of the error beyond what is usual."""
    before_mm = 0.0
    after_mm = 0.0
    for row, named_column in by_name.items():
        lost_its_partner = row not in by_place and named_column in by_place.values()
        if lost_its_partner:
            continue
        placed_column = by_place.get(row, named_column)
        before_mm += max(0, distances.mean_mm[row, named_column] - _SAME_POINT_MM)
        after_mm += max(0, distances.mean_mm[row, placed_column] - _SAME_POINT_MM)
    return after_mm < before_mm / 2


def _spare_pairs(distances: _Distances, by_name: Pairs, by_place: Pairs) -> Pairs:
    """The points that lie together, though neither has a partner by name."""
    spare = {}
    for row, column in by_place.items():
        has_partner = row in by_name or column in by_name.values()
        if not has_partner and distances.mean_mm[row, column] < _SUGGESTED_WITHIN_MM:
            spare[row] = column
    return spare


def _suggestions(
    device: str, catalog: Catalog, answers: Answers, spare: Pairs
) -> Iterator[Finding]:
    for side in Side:
        matching = _matching(catalog, answers, spare, side)
        of_unknown = {name: landmark for name, landmark in matching.items() if not known_name(name)}
        if of_unknown:
            offered = _relabelling(of_unknown, side)
            yield Code.NAMES_SUGGESTED.found(offer(of_unknown, side), device, relabelling=offered)


def _distance_from_a_head(points_mm: Floats) -> float:
    """How unlike a head the points (film, landmark, 2) are as labelled."""
    mean_shape, _ = shape_model()
    usual = np.stack([mean_shape.real, mean_shape.imag], axis=1)
    residuals = [distance_after_alignment(points[: len(LANDMARKS)], usual) for points in points_mm]
    return finite_mean(np.array(residuals))


def _own_names(catalog: Catalog, answers: Answers, side: Side) -> dict[str, str]:
    """What one side's files call each landmark."""
    if side is Side.PREDICTIONS:
        return dict(answers.file.own_names) if answers.file else {}
    names: dict[str, str] = {}
    for file in catalog.files:
        names.update(file.own_names)
    return names


def _matching(catalog: Catalog, answers: Answers, pairs: Pairs, side: Side) -> dict[str, str]:
    """Map one side's own name for each point to the landmark that the other side has there."""
    own_names = _own_names(catalog, answers, side)
    matching = {}
    for row, column in pairs.items():
        if side is Side.GT:
            read_as = catalog.landmarks[row]
            lies_at = answers.landmarks[column]
        else:
            read_as = answers.landmarks[column]
            lies_at = catalog.landmarks[row]
        # A label that is no landmark's name may be a patient's.
        is_hidden = catalog.spec.anonymize and not known_name(read_as)
        if read_as in own_names and known_name(lies_at) and not is_hidden:
            matching[own_names[read_as]] = lies_at
    return matching


def audit_numbering(
    device: str, catalog: Catalog, films: Sequence[Film], answers: Answers
) -> Iterator[Finding]:
    """Report a side whose points, as labelled, do not make a head.

    This is for a product with no points on the films, where the two sides cannot be compared.
    """
    films = films[:_FILMS_TO_COMPARE]
    traced = [film.traced.mean_px[: len(LANDMARKS)] * film.proportions_xy for film in films]
    own = [answers.own_points_mm[film] for film in films if film in answers.own_points_mm]
    for side, points in ((Side.GT, traced), (Side.PREDICTIONS, own)):
        matching = _matching_if_no_head(points, _own_names(catalog, answers, side))
        if matching is None:
            continue
        message = Message(
            "As labelled, the {whose} points do not make a head. {remedy}",
            whose=_WHOSE[side],
            remedy=offer(matching, side) if matching else _SAY_WHAT_THEY_MEAN,
        )
        yield Code.LABELS_SUSPECT.found(message, device, relabelling=_relabelling(matching, side))


def _matching_if_no_head(
    points: Sequence[Floats], own_names: dict[str, str]
) -> dict[str, str] | None:
    """Find what the labels mean, given the 19 points of each film.

    Returns:
        The matching, which is empty if none fits. None if the points make heads, or the labels
        are not to blame.
    """
    shapes = [examine(of_film) for of_film in points]
    is_odd = [bool(shape.unusual or shape.exchanged) for shape in shapes]
    if not shapes or np.mean(is_odd) < NEARLY_ALL:
        return None

    share_placed = np.isfinite(points).all(-1).mean(0)
    columns = np.flatnonzero(share_placed > 0.5).tolist()
    labels = [LANDMARKS[column] for column in columns]
    by_shape = match_points(np.array(points)[:, columns], labels)
    if any(label != landmark for label, landmark in by_shape.items()):
        matching = {own_names.get(label, label): landmark for label, landmark in by_shape.items()}
        if not numbers_of(matching):
            matching = {name: to for name, to in matching.items() if known_name(name) != to}
        return matching

    has_unmatched_numbers = not by_shape and numbers_of(own_names.values())
    if has_unmatched_numbers or all(shape.exchanged for shape in shapes):
        return {}
    return None
