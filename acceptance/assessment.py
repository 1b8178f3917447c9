"""One product on one X-ray device: from its figures to its verdict and its recommendation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from acceptance.adaptation import gain_of
from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.inventory import Inventory, inventory_of
from acceptance.catalog.subgroups import AGE, never_traced, whom
from acceptance.findings import Code, Finding
from acceptance.inputs import Inputs
from acceptance.monitor.observations import signals_of
from acceptance.other_readings import Readings
from acceptance.products.base import Product
from acceptance.products.independence import questions_on_training_patients
from acceptance.questions import Question
from acceptance.record import (
    finetune_command,
)
from acceptance.result import DeviceResult
from acceptance.scoring.metrics import mre
from acceptance.scoring.references import (
    paper_device,
)
from acceptance.scoring.scorer import Scorer
from acceptance.scoring.scores import Scores
from acceptance.verdict.advice import Remedies, next_steps
from acceptance.verdict.audits.calibration import audit_untraced_scale
from acceptance.verdict.audits.inputs import audit_negatives
from acceptance.verdict.audits.models_tracings import questions_on_who_traced
from acceptance.verdict.audits.sample import Sample
from acceptance.verdict.audits.suite import (
    audit_device,
)
from acceptance.verdict.blanks import blanks_of
from acceptance.verdict.clinic_measurements import Wanted, wanted_measurements, with_statuses
from acceptance.verdict.daily_use import points_to_check, stop_rule
from acceptance.verdict.decision import Judgement, case_of, judge
from acceptance.verdict.evidence import gather_evidence, of_first_patients
from acceptance.verdict.grounds import Grounds
from acceptance.verdict.qualifications import (
    by_tracers,
    not_covered,
    qualifications,
)
from acceptance.verdict.recommendation import Recommended, recommend
from acceptance.verdict.recommendation_text import in_words
from acceptance.verdict.rules import Case
from acceptance.verdict.scope import headline
from acceptance.verdict.second_opinion.only_tracer import model_sides_with_product
from acceptance.verdict.second_opinion.screener import Screener
from acceptance.verdict.subgroups import covers
from models.common.messages import Message

WORST_FILMS = 3
"""How many of a device's worst films the result names."""
_LOOKS_WITH_A_FURTHER_ONE = 2


@dataclass(frozen=True)
class Assessment:
    """One product on one catalog: what each of its devices is judged with."""

    inputs: Inputs
    sample: Sample
    scorer: Scorer
    product: Product
    finder: HeadFinder | None
    """None where no second opinion is taken."""
    findings: Sequence[Finding]
    """Those made before any device was judged."""
    readings: Readings


def judge_device(
    assessment: Assessment, device: Device
) -> tuple[DeviceResult, list[Finding], Sequence[Question]]:
    """One device's part of the result, and the findings and questions that its figures give."""
    inputs = assessment.inputs
    scorer = assessment.scorer
    product = assessment.product
    finder = assessment.finder
    catalog = scorer.catalog
    criteria = inputs.criteria.for_device(device.name)

    # Its figures.
    scored, unscored = assessment.sample.of_device(device)
    untraced = catalog.untraced_by_device[device]
    scores = scorer.scores(scored)
    summary = scorer.summary(scores, unscored)

    # What is known of its inputs.
    is_model = product.identity.kind == "model"
    audit = audit_device(scorer, device, scored, criteria, is_model=is_model)
    found = list(audit.findings)
    screening = None
    if finder and not audit.misread:
        screening = Screener(scorer, product, finder).screen(untraced, scored)
        found += screening.findings
        if not scored:
            median_mm = screening.opinion.median_sella_nasion_mm
            found += audit_untraced_scale(device, median_mm, criteria)
    earlier = [f for f in assessment.findings if f.blocks_pass and f.device == device.name]
    findings = [*found, *earlier]
    blanks = blanks_of(scorer, device, screening.run_on if screening else {}, finder)

    # Its verdict.
    wanted = wanted_measurements(inputs.analyses, scorer, scored, scores, assessment.sample.answers)
    evidence = gather_evidence(
        scorer, scored, unscored, summary, criteria, audit, screening, blanks, list(wanted)
    )
    evidence = replace(evidence, open_questions=assessment.readings.of_device(device.name))
    judgement = judge(evidence, findings, criteria)
    case = judgement.case

    # Whether to use the product, and what to do next.
    inventory = inventory_of(catalog, device, scorer.seed)
    grounds = _grounds(assessment, device, judgement, wanted, inventory)
    recommended = recommend(grounds)
    gain = None if audit.misread else gain_of(scores)
    watched = product if scores.has_points else None
    # This has the bundled model look at the scored films, which `_has_unusual_tone` relies on.
    signals = signals_of(catalog, scored, [*untraced, *unscored], watched, finder)
    remedies = Remedies(
        finetune_command=_finetune_command(assessment),
        gain=gain,
        ruler_repeats_tag=any(film.scale and film.scale.repeats_tag for film in scored),
        has_unusual_tone=_has_unusual_tone(assessment, device, scored),
        model_sides_with_product=_model_sides_with_product(assessment, scored, recommended),
    )
    caveats = [*qualifications(summary, criteria), *by_tracers(case.checks, case.scope)]
    if scored:
        caveats += not_covered(inventory)
    worse_groups = [group.patients for group in judgement.subgroups if group.status == "check"]

    result = DeviceResult(
        **dict(summary),
        name=device.name,
        key=device.key,
        recommendation=recommended.word,
        recommendation_text=in_words(recommended),
        check_by_hand=recommended.check_by_hand,
        points_to_check=points_to_check(recommended),
        excluded=[*worse_groups, *grounds.not_covered],
        more_patients=recommended.more_patients,
        stop_rule=stop_rule(recommended),
        clinic_measurements=list(grounds.measurements),
        n_unanswered=len(grounds.unanswered),
        verdict=judgement.verdict,
        headline=headline(case.scope, case.evidence.subgroups),
        covers=covers(evidence.subgroups, summary.n_patients),
        subgroups=list(judgement.subgroups),
        blanks=blanks,
        qualifications=caveats,
        reasons=list(judgement.reasons),
        next_steps=next_steps(recommended, remedies),
        scope=list(case.scope),
        checks=list(case.checks),
        second_opinion=screening.opinion if screening else None,
        adaptation_gain=gain,
        inventory=inventory,
        calibration=audit.scale.calibration,
        paper=paper_device(device.name),
        worst_images=_worst_films(scored, scores),
        signals=signals,
    )
    if finder:
        found += audit_negatives(device.name, finder.seen_of([*scored, *untraced]))
    questions = list(audit.questions)
    if not any(finding.code == Code.CIRCULAR_TRUTH for finding in found):
        questions += questions_on_who_traced(catalog.spec, device.name, scored, finder)
    card = assessment.product.identity.card
    questions += questions_on_training_patients(catalog.spec, device.name, scored, card)
    return result, found, questions


def _grounds(
    assessment: Assessment,
    device: Device,
    judgement: Judgement,
    wanted: Wanted,
    inventory: Inventory,
) -> Grounds:
    scored, unscored = assessment.sample.of_device(device)
    answers = assessment.sample.answers
    without_a_row = [film for film in unscored if film in answers.unanswered]
    blank = [film for film in scored if answers.is_blank_on(film)]
    hardly_traced = inventory.more_to_cover if scored else {}
    never = never_traced([film.factors.get(AGE) for film in scored])
    bands = dict.fromkeys([*hardly_traced, *never])
    return Grounds(
        judgement=judgement,
        is_model=assessment.product.identity.kind == "model",
        measurements=with_statuses(wanted, judgement.case.scope),
        names_its_measurements=bool(assessment.inputs.analyses),
        unanswered=[film.label for film in (*without_a_row, *blank)],
        n_without_a_row=len(without_a_row),
        findings_on_the_run=[f for f in assessment.findings if f.blocks_pass and not f.device],
        not_covered=[whom(AGE, band) for band in bands],
        planned_looks=assessment.inputs.criteria.looks,
        further_look=assessment.inputs.spec.further_look_of(device.name),
        at_further_look=_at_the_further_look(assessment, device, judgement.case),
    )


def _at_the_further_look(assessment: Assessment, device: Device, case: Case) -> Case | None:
    """What holds both on all patients and on those of the last look that was allowed.

    The further look has a wider interval, as it gives a product at its limit a second chance.
    """
    look = assessment.inputs.spec.further_look_of(device.name)
    n_patients = case.summary.n_patients
    if look is None or assessment.inputs.criteria.looks or n_patients <= look.after:
        return None
    scorer = assessment.scorer
    scored, unscored = assessment.sample.of_device(device)
    if n_patients < look.patients:
        at_look = scorer.summary(scorer.scores(of_first_patients(scored, look.after)), unscored)
    else:
        scores = scorer.scores(of_first_patients(scored, look.patients))
        at_look = scorer.summary(scores, unscored, _LOOKS_WITH_A_FURTHER_ONE)
    return case_of(replace(case.evidence, at_look=at_look), case.findings, case.criteria)


def _has_unusual_tone(assessment: Assessment, device: Device, scored: Sequence[Film]) -> bool:
    on_this_device = [one for one in assessment.findings if one.device == device.name]
    if any(finding.code == Code.FOR_PROCESSING for finding in on_this_device):
        return True
    heads = assessment.finder.seen_of(scored) if assessment.finder else []
    return any(audit_negatives(device.name, heads))


def _finetune_command(assessment: Assessment) -> Message | None:
    inputs = assessment.inputs
    if not inputs.offer_fine_tuning:
        return None
    return finetune_command(inputs.spec, assessment.product.identity)


def _model_sides_with_product(
    assessment: Assessment, scored: Sequence[Film], recommended: Recommended
) -> bool:
    """It is asked only where the product and the only tracer are further apart than is allowed."""
    case = recommended.grounds.case
    if assessment.finder is None or case.summary.has_two_tracers:
        return False
    if recommended.word == "fix_inputs":
        return False
    kind = case.summary.kind_judged
    own = [item for item in case.scope if item.kind == kind and item.leads]
    contested = [item for item in own if (item.value or 0) > item.limit]
    return model_sides_with_product(
        assessment.scorer, scored, contested, assessment.product, assessment.finder
    )


def _worst_films(films: Sequence[Film], scores: Scores) -> list[Message]:
    if not scores.has_points:
        return []
    worst_first = np.argsort([-mre(errors) for errors in scores.core_errors_mm], kind="stable")
    return [films[row].label for row in worst_first[:WORST_FILMS]]
