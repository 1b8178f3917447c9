"""What a product's answers say of themselves."""

from collections.abc import Iterator

import numpy as np

from acceptance.audits.findings import Code, Finding
from acceptance.products.base import Answers
from acceptance.scoring.summary import Summary
from models.common.text import count
from models.landmarks import LANDMARKS

_PROMISED_COVERAGE_PERCENT = 90.0


def audit_answers(answers: Answers) -> Iterator[Finding]:
    if answers.n_untraced:
        message = (
            f"{count(answers.n_untraced, 'image')} with predictions but no tracing, not scored."
        )
        yield Code.UNTRACED_PREDICTIONS.found(message)
    omitted, offered = 0, np.array([name not in answers.never_offered for name in LANDMARKS])
    for film, prediction in answers.points.items():
        points = prediction.points_px[: len(LANDMARKS)]
        omitted += int((np.isnan(points[:, 0]) & film.traced.given[: len(points)] & offered).sum())
        if prediction.uncertainty is not None and prediction.uncertainty > 1:
            message = (
                "The model does not take this for a lateral cephalogram. It is scored all the same."
            )
            yield Code.NOT_RECOGNISED.found(message, film.unit_name, film.label)
    if omitted:
        yield Code.POINTS_OMITTED.found(
            f"{count(omitted, 'traced point')} with no prediction: a miss in SDR, and absent from"
            " MRE."
        )


def audit_radius(unit: str, summary: Summary) -> Iterator[Finding]:
    coverage = summary.radius_coverage_ci_percent
    if coverage and coverage[1] < _PROMISED_COVERAGE_PERCENT:
        yield Code.RADIUS_UNDERCOVERS.found(
            f"The model's 90 % radius holds only {summary.radius_coverage_percent:.0f} % of the"
            " traced points, so here it is surer than it should be.",
            unit,
        )
