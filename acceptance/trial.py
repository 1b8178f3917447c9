"""One unit, from a product's answers on its films to its verdict and scope."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.adaptation.learning import gain_of
from acceptance.analyses.definitions import Measure
from acceptance.audits.answers import audit_radius
from acceptance.audits.blindness import audit_blindness, audit_tracers
from acceptance.audits.calibration import ScaleAudit, audit_scale, audit_untraced_scale
from acceptance.audits.findings import MISREADINGS, Finding
from acceptance.audits.frames import audit_frame, audit_own_frame
from acceptance.audits.labels import audit_labels, audit_numbering
from acceptance.audits.measurements import unfair_measurements
from acceptance.audits.pairing import audit_pairing
from acceptance.audits.tracings import audit_agreement
from acceptance.cohort.describing import ANGLES_ONLY
from acceptance.cohort.films import Cohort, Film
from acceptance.cohort.inventory import inventory_of
from acceptance.cohort.units import Unit
from acceptance.products.base import Answers
from acceptance.result import UnitResult
from acceptance.scoring.intervals import TAIL
from acceptance.scoring.metrics import mre
from acceptance.scoring.references import paper_unit
from acceptance.scoring.scores import Scores, against_nearest_tracer, scores_of, traced_on
from acceptance.scoring.summarising import summarise
from acceptance.scoring.summary import Summary
from acceptance.second_opinion.disputes import Screening
from acceptance.second_opinion.screening import Screener
from acceptance.verdict.advice import next_steps
from acceptance.verdict.criteria import Criteria
from acceptance.verdict.decision import judge
from acceptance.verdict.evidence import Evidence
from acceptance.verdict.qualifications import qualifications
from acceptance.verdict.scope import headline
from models.common.arrays import finite_mean

WORST_FILMS = 3


@dataclass(frozen=True)
class Trial:
    """What every unit is judged with."""

    cohort: Cohort
    answers: Answers
    criteria: Criteria
    measures: Sequence[Measure]
    in_domain_mm: float | None
    seed: int
    finetune_command: str | None
    is_model: bool
    screener: Screener | None

    def scores(self, films: Sequence[Film]) -> Scores:
        return scores_of(self.cohort, films, self.answers, self.measures)

    def summary(self, scores: Scores, unscored: Sequence[Film], looks: int = 1) -> Summary:
        lost = traced_on(self.cohort, unscored, scores.landmarks)
        thresholds_mm, gross_mm = map(float, self.criteria.sdr_percent), self.criteria.gross_mm
        return summarise(
            scores, lost, thresholds_mm, self.in_domain_mm, self.seed, gross_mm, TAIL / looks
        )

    def without_unfair_measurements(
        self, units: dict[Unit, list[Film]]
    ) -> tuple["Trial", list[Finding]]:
        if self.answers.has_points:
            return self, []
        values, findings = dict(self.answers.measurements), []
        for unit, films in units.items():
            scale = audit_scale(self.cohort, unit, films, self.criteria)
            known = not any(f.blocks_pass or f.image for f in scale.findings) and all(
                f.scale != ANGLES_ONLY for f in films
            )
            for finding, names in unfair_measurements(
                unit.name, films, self.answers, self.scores(films), scale_known=known
            ):
                findings.append(finding)
                values |= {f: {n: v for n, v in values[f].items() if n not in names} for f in films}
        return replace(self, answers=replace(self.answers, measurements=values)), findings


def judge_unit(
    trial: Trial,
    unit: Unit,
    scored: Sequence[Film],
    unscored: Sequence[Film],
    untraced: Sequence[Film],
    general: Sequence[Finding],
) -> tuple[UnitResult, list[Finding]]:
    """The unit's part of the result, and the findings that its figures give."""
    cohort, criteria, scores = trial.cohort, trial.criteria, trial.scores(scored)
    summary, errors = trial.summary(scores, unscored), scores.core_errors_mm
    scale = audit_scale(cohort, unit, scored, criteria, errors)
    if not scores.has_points:  # an angle needs no scale, and the lengths have been seen to
        scale = ScaleAudit(scale.calibration.model_copy(update={"suspect": False}), [], [])
    disagreement = audit_agreement(unit.name, scored, scores)
    nearest = against_nearest_tracer(scores) if disagreement else None
    found = [
        *scale.findings,
        *disagreement,
        *_misreadings(trial, unit, scored, nearest or scores),
        *_audit_blindness(trial, unit, scored, scores),
        *audit_radius(unit.name, summary),
    ]
    screening = None
    if trial.screener and not any(finding.code in MISREADINGS for finding in found):
        screening = trial.screener.screen(untraced, scored)
        if not scored:
            found += audit_untraced_scale(unit, screening.opinion.median_sella_nasion_mm, criteria)
    findings = [*found, *(finding for finding in general if finding.device == unit.name)]
    evidence = _evidence(trial, scored, unscored, summary, scale, screening)
    if nearest:
        by_nearest = trial.summary(nearest, unscored, len(criteria.looks) or 1)
        evidence = replace(evidence, by_nearest_tracer=by_nearest)
    judgement = judge(evidence, findings, criteria)
    worst_first = np.argsort([-mre(row) for row in errors], kind="stable")
    device = UnitResult(
        **dict(summary),
        name=unit.name,
        key=unit.key,
        verdict=judgement.verdict,
        headline=headline(judgement.scope),
        qualifications=qualifications(summary, criteria),
        reasons=judgement.reasons,
        next_steps=next_steps(judgement, summary, findings, criteria, trial.finetune_command),
        scope=list(judgement.scope),
        checks=judgement.checks,
        second_opinion=screening.opinion if screening else None,
        adaptation_gain=None if any(f.code in MISREADINGS for f in found) else gain_of(scores),
        inventory=inventory_of(
            cohort, [f for f in cohort.films if f.unit == unit], untraced, trial.seed
        ),
        calibration=scale.calibration,
        paper=paper_unit(unit.name),
        worst_images=[scored[row].label for row in worst_first[: WORST_FILMS * scores.has_points]],
    )
    return device, found


def _misreadings(trial: Trial, unit: Unit, films: Sequence[Film], scores: Scores) -> list[Finding]:
    """The first explanation that fits, since one misreading can pass for the next."""
    cohort, answers = trial.cohort, trial.answers
    if scores.has_points:
        return (
            audit_pairing(unit.name, films, scores)
            or audit_frame(unit.name, films, scores, answers.frame)
            or list(audit_labels(unit.name, cohort, films, answers))
        )
    if not any(
        finite_mean(abs(np.subtract(*scores.measurements[m.name]))) > m.limit
        for m in scores.measures
    ):
        return []
    return (
        list(audit_numbering(unit.name, cohort, films, answers))
        or audit_own_frame(unit.name, films, answers.own_points_mm)
        or audit_pairing(unit.name, films, scores)
    )


def _audit_blindness(
    trial: Trial, unit: Unit, films: Sequence[Film], scores: Scores
) -> list[Finding]:
    answers, made_up = trial.answers, all(f.header and f.header.synthetic for f in films)
    return [
        *audit_blindness(
            unit.name, films, scores, answers.own_points_mm, exact=trial.is_model and made_up
        ),
        *audit_tracers(unit.name, scores),
    ]


def _evidence(
    trial: Trial,
    scored: Sequence[Film],
    unscored: Sequence[Film],
    summary: Summary,
    scale: ScaleAudit,
    screening: Screening | None,
) -> Evidence:
    looks = trial.criteria.looks

    def figures(films: Sequence[Film], factors: np.ndarray | None = None) -> Summary:
        scores = trial.scores(films)
        return trial.summary(
            scores if factors is None else scores.rescaled(factors), unscored, len(looks) or 1
        )

    widened, at_look = figures(scored) if len(looks) > 1 else summary, None
    reached = [n for n in looks if n <= summary.n_patients]
    if reached and reached[-1] < summary.n_patients:
        # Patients traced since the look may not decide it, or each would be a further look.
        first = set(list(dict.fromkeys(film.patient for film in scored))[: reached[-1]])
        at_look = figures([film for film in scored if film.patient in first])
    return Evidence(
        widened,
        at_look,
        [figures(scored, factors) for factors in scale.other_scales],
        screening.added_to(widened) if screening else None,
        before_first_look=bool(looks) and not reached,
    )
