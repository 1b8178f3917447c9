"""Where a product and the only tracer disagree: which of them the bundled model is nearer to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder
from acceptance.products.base import Product
from acceptance.scoring.scorer import Scorer
from acceptance.scoring.scores import Scores
from acceptance.verdict.scope import ScopeItem
from models.common.arrays import Floats, finite_mean, finite_median
from models.common.subsets import thinned
from models.model import Prediction

_FILMS_TO_COMPARE = 20
_LEAST_FILMS = 5
_NEARER = 0.75
"""The model sides with the product if it is within this share of its distance from the tracer."""
_SAME_MODEL = 0.1
"""A product this near to the bundled model, as a share of the limit, is that model's export."""


def model_sides_with_product(
    scorer: Scorer,
    films: Sequence[Film],
    contested: Sequence[ScopeItem],
    product: Product,
    finder: HeadFinder,
) -> bool:
    """Whether the bundled model is clearly nearer to the product than to the tracings.

    Args:
        scorer: Has the product's answers.
        films: One device's scored films.
        contested: The items on which the product and the tracings are far apart.
        product: The model is no witness for itself, or for one that was made from it.
        finder: The bundled model.
    """
    with_a_file = [film for film in films if film.header]
    if len(with_a_file) < _LEAST_FILMS or not contested or not finder.is_available:
        return False
    if finder.is_related_to(product.identity.card):
        return False
    heads = finder.find(thinned(with_a_file, at_least=_FILMS_TO_COMPARE))
    seen = {film: head.prediction for film, head in heads.items() if head.prediction.looks_lateral}
    if len(seen) < _LEAST_FILMS:
        return False
    scores = scorer.scores(list(seen))

    def sides_with_it(witness: Iterable[Prediction]) -> bool:
        model_px = [scores.landmarks.arrange(one.points_px, one.landmarks) for one in witness]
        return is_nearer_to_product(scores, np.array(model_px), contested)

    # Each stage is asked, since the product may be the first stage alone.
    first_stage = [one.without_close_up() for one in seen.values()]
    return sides_with_it(seen.values()) and sides_with_it(first_stage)


def is_nearer_to_product(scores: Scores, model_px: Floats, contested: Sequence[ScopeItem]) -> bool:
    """Whether points (film, landmark, 2) are clearly nearer to the product's than to the traced."""
    by_model = replace(scores, predicted_px=model_px, stated={})
    to_product = []
    to_tracer = []
    for item in contested:
        traced, predicted = _values_of(item, scores)
        _, of_model = _values_of(item, by_model)
        to_product.append(np.linalg.norm(of_model - predicted, axis=-1) / item.limit)
        to_tracer.append(np.linalg.norm(of_model - traced, axis=-1) / item.limit)
    if finite_median(np.array(to_product)) < _SAME_MODEL:
        return False
    return finite_mean(np.array(to_product)) <= _NEARER * finite_mean(np.array(to_tracer))


def _values_of(item: ScopeItem, scores: Scores) -> tuple[Floats, Floats]:
    """The traced and the predicted points (film, 2) or values (film, 1) of one item."""
    if item.kind == "measurement":
        traced, predicted = scores.measurements[item.name]
        return traced[:, None], predicted[:, None]
    column = scores.landmarks.index(item.name)
    return scores.in_mm(scores.traced_px)[:, column], scores.in_mm(scores.predicted_px)[:, column]
