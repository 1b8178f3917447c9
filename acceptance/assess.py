"""One product on one cohort, from its answers to the result."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from acceptance.adaptation.applying import Adaptation, AdaptedProduct
from acceptance.analyses.definitions import Analysis, Measure, measures_of, standard_analyses
from acceptance.audits.answers import audit_answers
from acceptance.audits.calibration import impossible_heads
from acceptance.audits.findings import Code, Finding
from acceptance.audits.independence import seen_in_training
from acceptance.audits.inputs import audit_file, audit_films, audit_untraced_units
from acceptance.audits.measurements import audit_names
from acceptance.audits.tracings import audit_tracings
from acceptance.cohort.films import Cohort, Film, by_unit
from acceptance.cohort.heads import HeadFinder
from acceptance.cohort.inventory import untraced_by_unit
from acceptance.monitoring.observing import signals_of
from acceptance.products.base import Product
from acceptance.record import finetune_command, record_of, scored_films
from acceptance.result import InputFile, Result, Skipped, UnitResult
from acceptance.scoring import paper
from acceptance.scoring.references import in_domain_reference, paper_figures
from acceptance.scoring.scores import scores_of
from acceptance.scoring.summary import Summary
from acceptance.second_opinion.screening import Screener
from acceptance.trial import Trial, judge_unit
from acceptance.verdict.criteria import Criteria, measures_named
from acceptance.verdict.decision import judge_run, unscored_films_reason
from acceptance.verdict.qualifications import qualifications, query_criteria
from models.common.errors import InputError
from models.common.files import sha256_of
from models.common.text import count

_LEARNED_FROM = "is of a patient that the adaptation was learned from, and is left out."


def measures_for(criteria: Criteria, analyses: Sequence[Analysis]) -> dict[str, Measure]:
    """ISBI's eight, then those of the analyses, and then any other that the criteria name."""
    try:
        named = measures_named(criteria.measurements, analyses)
    except ValueError as error:
        raise InputError("--criteria", str(error), "Correct it, or give its --analysis.") from None
    return measures_of([standard_analyses()[0], *analyses, Analysis("", "", tuple(named))])


def assess(
    cohort: Cohort,
    product: Product,
    criteria: Criteria,
    *,
    analyses: Sequence[Analysis] = (),
    head_finder: HeadFinder | None = None,
    learned_from: Collection[Film] = (),
    known: Sequence[Finding] = (),
    seed: int = 0,
    site: str | None = None,
    synthetic: bool = False,
) -> Result:
    """Judge `product` on each unit. The same arguments give the same result, but for its date.

    With no `head_finder` there is no second opinion. The films `learned_from` by an adaptation
    are left out, and the findings already `known` count as if they had been made here.
    """
    identity = product.identity
    seen = dict.fromkeys(learned_from, (Code.ADAPTATION_PATIENT, _LEARNED_FROM))
    seen |= seen_in_training(cohort.films, identity.card.training) if identity.card else {}
    answers = product.answer(cohort, [f for f in cohort.films if f.usable and f not in seen])
    left_out = {f: why for f in cohort.films if (why := seen[f][1] if f in seen else f.left_out)}
    unscored = {f: why for f in cohort.films if (why := f.unscored or answers.unanswered.get(f))}
    scored = [film for film in cohort.films if film not in left_out and film not in unscored]
    odd = impossible_heads(scored, criteria) if answers.has_points else {}
    scored, unscored = [film for film in scored if film not in odd], unscored | odd
    scored_by_unit, unscored_by_unit = by_unit(scored), by_unit(unscored)

    by_name = measures_for(criteria, analyses)
    measures = [*by_name.values(), *(m for m in answers.measures if m.name not in by_name)]
    in_domain = in_domain_reference(identity.claimed_mre_mm, identity.card)
    trial, unfair = Trial(
        cohort,
        answers,
        criteria,
        measures,
        in_domain.mre_mm if in_domain else None,
        seed,
        finetune_command(cohort, identity),
        identity.kind == "model",
        Screener(cohort, product, answers, measures, head_finder, seed) if head_finder else None,
    ).without_unfair_measurements({unit: films for unit, films in scored_by_unit.items() if unit})
    scores = trial.scores(scored)
    overall = trial.summary(scores, list(unscored))
    files = [*cohort.files, *filter(None, [answers.file])]
    asked = [m.name for m in (*measures_of(analyses).values(), *answers.measures)]
    queries = list(query_criteria(criteria))
    general = [
        *known,
        *unfair,
        *queries,
        *audit_names(
            answers, scores_of(cohort, scored, answers, measures) if unfair else scores, asked
        ),
        *(finding for file in files for finding in audit_file(file, scores.landmarks, cohort)),
        *audit_films(cohort),
        *audit_untraced_units(cohort),
        *audit_tracings(cohort),
        *(code.found(f"It {why}", f.unit_name, f.label) for f, (code, why) in seen.items()),
        *(
            Code.CALIBRATION_SUSPECT.found(f"It {why}", f.unit_name, f.label)
            for f, why in odd.items()
        ),
        *audit_answers(answers),
        *_audit_orphans(len(unscored_by_unit[None]), overall, criteria),
    ]
    blocking, untraced = (
        [finding for finding in general if finding.blocks_pass],
        untraced_by_unit(cohort),
    )
    judged = [
        judge_unit(
            trial,
            unit,
            scored_by_unit[unit],
            unscored_by_unit[unit],
            untraced.get(unit, ()),
            blocking,
        )
        for unit in cohort.units
    ]
    devices = [device for device, _ in judged]
    for unit, device in zip(cohort.units, devices, strict=True):
        others = [*untraced.get(unit, ()), *unscored_by_unit[unit]]
        watched = product if answers.has_points else None
        device.signals = signals_of(cohort, scored_by_unit[unit], others, watched, head_finder)
    findings = [*general, *(f for _, found in judged for f in found if f not in known)]
    verdict, reasons = judge_run({device.name: device.verdict for device in devices}, blocking)
    return Result(
        verdict=verdict,
        reasons=reasons,
        qualifications=[*qualifications(overall, criteria), *(query.message for query in queries)],
        overall=overall,
        devices=devices,
        findings=sorted(findings, key=lambda f: (not f.blocks_pass, f.image is not None)),
        skipped=[
            Skipped(image=f.label, reason=why, device=f.unit_name, counts_as_unscored=f in unscored)
            for f in (*cohort.films, *cohort.passed_over)
            if (why := left_out.get(f) or unscored.get(f) or f.unscored)
        ],
        in_domain=in_domain,
        paper=paper_figures(identity.card),
        human_reference_mm=paper.HUMAN_MEAN_MM,
        record=record_of(cohort, identity, criteria, analyses, seed, site, synthetic),
        images=scored_films(cohort, scored, scores),
    )


def assess_adapted(
    cohort: Cohort,
    product: Product,
    adaptation: Adaptation,
    path: Path,
    criteria: Criteria,
    **options: Any,
) -> Result:
    """The verdict with the adaptation at `path`, and the verdict without it beside that."""
    usable = [film for film in cohort.films if film.usable]
    learned = adaptation.films_learned_from(usable, product.answer(cohort, usable), path)
    patients = {film.patient for film in (*learned, *seen_in_training(usable, adaptation.training))}
    plain = assess(cohort, product, criteria, **options)
    result = assess(
        cohort,
        AdaptedProduct(product, adaptation),
        criteria,
        learned_from=[film for film in usable if film.patient in patients],
        # Offsets would hide that a tracing follows the product's own points.
        known=[finding for finding in plain.findings if finding.code == Code.CIRCULAR_TRUTH],
        **options,
    )

    def beside(unadapted: UnitResult | Result, adapted: UnitResult | Result) -> dict[str, object]:
        note = (
            "This is the product with an adaptation. Its own points, which it goes on showing,"
            f" get: {unadapted.verdict}."
        )
        return {
            "qualifications": [note, *adapted.qualifications],
            "unadapted_verdict": unadapted.verdict,
        }

    devices = [
        new.model_copy(
            update=beside(old, new) | {"unadapted_mre_mm": old.mre_mm, "adaptation_gain": None}
        )
        for old, new in zip(plain.devices, result.devices, strict=True)
    ]
    file = InputFile(name=cohort.file_label(path), sha256=sha256_of(path))
    record = result.record.model_copy(update={"adaptation": file})
    return result.model_copy(update=beside(plain, result) | {"devices": devices, "record": record})


def _audit_orphans(number: int, overall: Summary, criteria: Criteria) -> list[Finding]:
    if not number:
        return []
    too_many = unscored_films_reason(overall, criteria)
    message = (
        f"{count(number, 'traced image')} unscored and of no known device, counted against the"
        f" whole run. {too_many or ''}"
    )
    return [Code.DEVICE_UNKNOWN.found(message.strip(), mild=not too_many)]
