"""The whole way from a run's inputs to its result.

`RunSpec` -> `Inputs` -> catalog -> answers -> figures -> verdict -> `Result`

Read `judge_products`, then `assess` for one product, then assessment.py for one X-ray device.
"""

import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from acceptance.adaptation import learn
from acceptance.analyses.choice import common_measurements
from acceptance.analyses.definitions import measures_of
from acceptance.analyses.measurements import SKELETAL_ANGLES
from acceptance.assessment import Assessment, judge_device
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder, Viewer
from acceptance.comparison.baseline import result_named, since_baseline
from acceptance.comparison.methods import agreements, of_product, of_sessions, of_tracers
from acceptance.comparison.products import between_products, by_product_name
from acceptance.comparison.provisional import MRE, provisional_items
from acceptance.criteria import Criteria, measures_for
from acceptance.diagnosis import with_diagnoses
from acceptance.findings import Code, Finding
from acceptance.inputs import Inputs, with_answers
from acceptance.monitor.observations import MOST_OBSERVED, devices_left_out
from acceptance.other_readings import Readings, for_one_of_several, try_the_answers
from acceptance.products.adapted import AdaptedProduct
from acceptance.products.base import Answers, Product
from acceptance.products.exported import ExportedPoints
from acceptance.products.measured import ExportedMeasurements, MeasuredPoints, OwnFramePoints
from acceptance.products.model import ModelProduct, bundled_among
from acceptance.products.offsets import Adaptation
from acceptance.questions import Choice, Question, Topic, each_once
from acceptance.record import (
    note_adaptation,
    record_of,
    scored_films,
    skipped_films,
    spec_to_save,
    with_further_looks,
)
from acceptance.result import Comparison, DeviceResult, Result
from acceptance.scoring import paper
from acceptance.scoring.references import (
    InDomainReference,
    in_domain_reference,
    paper_figures,
)
from acceptance.scoring.scorer import Scorer
from acceptance.scoring.summary import Summary
from acceptance.spec import ProductSpec
from acceptance.stress.subjects import Bench
from acceptance.verdict.audits.measurements import audit_names
from acceptance.verdict.audits.sample import Sample, settle_sample
from acceptance.verdict.audits.suite import (
    audit_inputs,
    audit_unknown_device,
    without_unfair_measurements,
)
from acceptance.verdict.decision import judge_run, worst_of
from acceptance.verdict.qualifications import (
    qualifications,
    query_criteria,
)
from acceptance.verdict.rules import unscored_films_reason
from acceptance.verdict.second_opinion.screener import films_to_screen
from models.common.errors import InputError
from models.common.messages import Message, Setting

Export = ExportedPoints | ExportedMeasurements | OwnFramePoints
NO_QUESTIONS = Readings()


@dataclass(frozen=True)
class Candidate:
    """One product, with the catalog that it is judged on."""

    product: Product
    spec: ProductSpec
    catalog: Catalog


def judge_products(inputs: Inputs, progress: Progress | None = None) -> Comparison:
    """Judge each product, and compare it with the others and with the baseline.

    Args:
        inputs: What `read_inputs` has read.
        progress: Told of each film that is decoded.

    Raises:
        CephError: The films, or the way in which the files name them, cannot be used.
    """
    finder = _finder(inputs, progress)
    _adapted(inputs)  # An adaptation that does not fit is refused before any film is read.
    candidates = _candidates(inputs, finder, progress)
    results = [
        _under_every_answer(inputs, number, candidate, finder)
        for number, candidate in enumerate(candidates)
    ]
    named = by_product_name(results)
    if inputs.baseline:
        _compare_with_baseline(named, inputs.baseline, inputs, progress)
    spec = spec_to_save(with_further_looks(inputs.spec, results), candidates[0].catalog)
    if len(results) == 1:
        results[0].spec = spec
    return Comparison(
        verdict=worst_of(result.verdict for result in results),
        results=named,
        differences=between_products(named, inputs.spec.seed),
        spec=spec,
    )


def _under_every_answer(
    inputs: Inputs, product_number: int, candidate: Candidate, finder: HeadFinder
) -> Result:
    """One product's result, with only the conclusions that no open question could change."""
    as_read = _judge_one(inputs, candidate, finder)
    if not as_read.questions:
        return as_read

    def judge_with(choices: Sequence[Choice]) -> Result:
        answered = with_answers(inputs, product_number, choices)
        (again,) = _candidates(answered, finder, progress=None)
        return _judge_one(answered, again, finder)

    readings = try_the_answers(as_read, judge_with)
    result = as_read
    if readings.questions:
        result = _judge_one(inputs, candidate, finder, readings)
    under_answers = None if readings.has_untried_answers else readings.results
    for device in result.devices:
        name = device.name
        device.provisional = provisional_items(name, as_read, readings.questions, under_answers)
    n_products = len(inputs.products)
    result.questions = [
        for_one_of_several(question, product_number, n_products) for question in readings.questions
    ]
    return result


def _judge_one(
    inputs: Inputs, candidate: Candidate, finder: HeadFinder, readings: Readings = NO_QUESTIONS
) -> Result:
    second_opinion = finder if inputs.spec.second_opinion else None
    adapted = _adapted(inputs)
    if adapted is None:
        return assess(inputs, candidate, second_opinion, readings=readings)
    # The answers were tried with the adaptation, so they show nothing of the product without it.
    untried = Readings(readings.questions, has_untried_answers=True)
    plain = assess(inputs, candidate, second_opinion, readings=untried)
    return _assess_adapted(inputs, candidate, adapted, second_opinion, plain, readings)


def adapt(
    inputs: Inputs,
    progress: Progress | None = None,
    ask: Callable[[Sequence[Question]], None] | None = None,
) -> Adaptation:
    """Learn the clinic's definitions of the landmarks for one product, from about ten tracings.

    Args:
        inputs: What `read_inputs` has read.
        progress: Told of each film that is decoded.
        ask: Told of the open questions that keep a device from being learned from.

    Raises:
        CephError: The tracings are too few, or a finding puts them in doubt.
    """
    inputs = replace(inputs, spec=replace(inputs.spec, second_opinion=False))
    finder = _finder(inputs, progress)
    (candidate,) = _candidates(inputs, finder, progress)
    result = _under_every_answer(inputs, 0, candidate, finder)
    questions = [question for question in result.questions if _moves_points(question, result)]
    if ask:
        ask(questions)
    sample = settle_sample(candidate.catalog, candidate.product, inputs.criteria)
    return learn(candidate.catalog, candidate.product, sample, result.findings, questions)


def _moves_points(question: Question, result: Result) -> bool:
    """Whether its answer could change how far the product's points are from the tracings."""
    if question.code == Topic.RULER_REPEATS_TAG:
        return False
    devices = [device for device in result.devices if question.bears_on(device.name)]
    return any(MRE in device.provisional for device in devices)


def _compare_with_baseline(
    results: Mapping[str, Result],
    baseline: Result | Comparison,
    inputs: Inputs,
    progress: Progress | None,
) -> None:
    """A change of scale is no change of the product, so the baseline's own scale is used."""
    earlier = {name: result_named(name, baseline) for name in results}
    (scale,) = {result.record.scale for result in earlier.values()}
    at_that_scale = results
    if scale != inputs.spec.scale and inputs.tracings:
        again = replace(inputs, spec=replace(inputs.spec, scale=scale), baseline=None)
        at_that_scale = judge_products(again, progress).results
    for name, result in results.items():
        result.baseline = since_baseline(earlier[name], at_that_scale[name])
        if _spacings(result) != _spacings(at_that_scale[name]):
            note = Message(
                "The baseline was made with {scale}, and so is this comparison with it.",
                scale=Setting("scale", scale),
            )
            result.baseline.notes.append(note)


def _spacings(result: Result) -> list[object]:
    return [film.spacing_xy_mm for film in result.images]


def _as_given(product: Product) -> Product:
    """The model or the export itself, even where only its measurements are judged."""
    return product.product if isinstance(product, MeasuredPoints) else product


def _viewers(products: Sequence[Product]) -> list[Viewer]:
    given = map(_as_given, products)
    return [product.viewer for product in given if isinstance(product, ModelProduct)]


def _finder(inputs: Inputs, progress: Progress | None) -> HeadFinder:
    return HeadFinder(progress, bundled_among(_viewers(inputs.products)), close_up=True)


def _candidates(inputs: Inputs, finder: HeadFinder, progress: Progress | None) -> list[Candidate]:
    """The products share one catalog, unless a product's file had to fill in its details."""
    shared = _catalog(inputs, inputs.products, finder, progress)
    is_filled_in = any(film.from_product for film in (*shared.films, *shared.untraced))
    candidates = []
    for product, spec in zip(inputs.products, inputs.spec.products, strict=True):
        catalog = shared
        if is_filled_in and len(inputs.products) > 1:
            catalog = _catalog(inputs, [product], finder, progress)
        candidates.append(Candidate(product, spec, catalog))
    return candidates


def _catalog(
    inputs: Inputs, products: Sequence[Product], finder: HeadFinder, progress: Progress | None
) -> Catalog:
    spec = inputs.spec
    without_points = ExportedMeasurements | OwnFramePoints | MeasuredPoints
    angles_suffice = bool(inputs.tracings) and all(isinstance(p, without_points) for p in products)

    def to_screen(films: list[Film]) -> Sequence[Film]:
        if angles_suffice or not spec.second_opinion:
            return ()
        return films_to_screen(films, spec.seed)

    viewers = _viewers(products)
    most_heads = MOST_OBSERVED if spec.second_opinion else 0
    if bundled_among(viewers):  # It is shown every film anyway, as the product.
        most_heads = sys.maxsize
    exported = [given.file for given in map(_as_given, products) if isinstance(given, Export)]
    tables = Tables(
        gt=inputs.tracings, exported=exported, disputed=inputs.disputed, copies=inputs.copies
    )
    purpose = Purpose(
        needs_scale=not angles_suffice, search=to_screen, viewers=viewers, most_heads=most_heads
    )
    return build_catalog(spec, tables, purpose, finder, progress)


def assess(
    inputs: Inputs,
    candidate: Candidate,
    finder: HeadFinder | None = None,
    *,
    learned_from: Collection[Film] = (),
    known: Sequence[Finding] = (),
    readings: Readings = NO_QUESTIONS,
) -> Result:
    """Judge one product on each device. The same arguments give the same result, but for its date.

    Args:
        inputs: The run's criteria, analyses and settings.
        candidate: The product and its catalog.
        finder: The bundled model, if it is to give a second opinion.
        learned_from: The films that an adaptation was learned from. They are left out.
        known: Findings that count as if they had been made here.
        readings: The open questions, with the results that their answers would give.
    """
    catalog = candidate.catalog
    product = candidate.product
    criteria = inputs.criteria
    in_domain = in_domain_reference(product.identity.claimed_mre_mm, product.identity.card)

    sample = settle_sample(catalog, product, criteria, learned_from)
    scorer = _scorer(inputs, catalog, sample.answers, in_domain)
    about_names = list(audit_names(sample.answers, scorer.scores(sample.scored), inputs.analyses))
    scorer, unfair = without_unfair_measurements(scorer, sample.scored, criteria)
    scores = scorer.scores(sample.scored)
    overall = scorer.summary(scores, list(sample.unscored))

    queries = list(query_criteria(criteria))
    too_many_unscored = unscored_films_reason(overall.n_images, overall.n_unscored, criteria)
    general = [
        *known,
        *unfair,
        *queries,
        *about_names,
        *audit_inputs(catalog, sample, scores.landmarks),
        *audit_unknown_device(sample, too_many_unscored),
    ]
    assessment = Assessment(inputs, sample, scorer, product, finder, general, readings)
    questions = _questions_on_the_files(inputs, candidate, sample.answers)
    findings = list(general)
    devices = []
    for device in catalog.devices:
        judged, found, asked = judge_device(assessment, device)
        questions += asked
        devices.append(judged)
        findings += [finding for finding in found if finding not in known]
    if isinstance(product, ModelProduct):
        bench = Bench(product.viewer_for(inputs.spec).model, finder)
        devices = with_diagnoses(devices, findings, sample, bench, criteria.mre_mm)

    verdict, reasons = judge_run({device.name: device.verdict for device in devices}, general)
    films = scored_films(catalog, sample.scored, scores)
    left_out = [f"{name} was left out, and is not tested." for name in inputs.spec.leave_out]
    return Result(
        verdict=verdict,
        reasons=reasons,
        qualifications=[
            *qualifications(overall, criteria),
            *(query.message for query in queries),
            *left_out,
        ],
        overall=_without_impossible_millimetres(overall, devices, scorer, sample),
        devices=devices,
        left_out=devices_left_out(catalog),
        agreement=list(agreements(films, devices, of_product)),
        between_tracers=list(agreements(films, devices, of_tracers)),
        within_tracers=list(agreements(films, devices, of_sessions)),
        findings=sorted(findings, key=_importance),
        questions=_without_evidence(questions) if inputs.spec.anonymize else questions,
        skipped=skipped_films(catalog, sample),
        in_domain=in_domain,
        paper=paper_figures(product.identity.card),
        human_reference_mm=paper.HUMAN_MEAN_MM,
        record=record_of(
            inputs, catalog, product.identity, candidate.spec, sample.answers.correction
        ),
        images=films,
    )


def _questions_on_the_files(
    inputs: Inputs, candidate: Candidate, answers: Answers
) -> list[Question]:
    files = list(inputs.tracings)
    given = _as_given(candidate.product)
    if isinstance(given, Export):
        files.append(given.file)
    of_tables = each_once(question for file in files for question in file.questions)
    return [*candidate.catalog.questions, *of_tables, *answers.questions]


def _without_evidence(questions: Sequence[Question]) -> list[Question]:
    return [question.model_copy(update={"evidence": []}) for question in questions]


def _importance(finding: Finding) -> tuple[bool, bool]:
    """Findings that rule out a pass come first, and those about a single film come last."""
    return not finding.blocks_pass, finding.image is not None


def _without_impossible_millimetres(
    overall: Summary, devices: Sequence[DeviceResult], scorer: Scorer, sample: Sample
) -> Summary:
    """A device whose heads are an impossible size gives its angles to a total, and no lengths."""
    impossible = {device.name for device in devices if device.calibration.suspect}
    if not impossible:
        return overall
    scored = [film for film in sample.scored if film.device_name not in impossible]
    unscored = [film for film in sample.unscored if film.device_name not in impossible]
    of_the_rest = scorer.summary(scorer.scores(scored), unscored)
    measurements = [
        without if of_all.unit == "mm" else of_all
        for of_all, without in zip(overall.measurements, of_the_rest.measurements, strict=True)
    ]
    changes = {
        "n_images": overall.n_images,
        "n_patients": overall.n_patients,
        "n_unscored": overall.n_unscored,
        "measurements": measurements,
    }
    return of_the_rest.model_copy(update=changes)


def _scorer(
    inputs: Inputs, catalog: Catalog, answers: Answers, in_domain: InDomainReference | None
) -> Scorer:
    asked = measures_for(inputs.criteria, inputs.analyses)
    if not inputs.analyses:
        unavailable = _common_but_unavailable(inputs.criteria, catalog, answers)
        asked = {name: measure for name, measure in asked.items() if name not in unavailable}
    offered_too = [measure for measure in answers.measures if measure.name not in asked]
    return Scorer(
        catalog,
        answers,
        measures=[*asked.values(), *offered_too],
        thresholds_mm=[float(mm) for mm in inputs.criteria.sdr_percent],
        gross_mm=inputs.criteria.gross_mm,
        limits=inputs.criteria.measurements,
        in_domain=in_domain,
        seed=inputs.spec.seed,
        class_1_anb=inputs.criteria.class_1_anb,
    )


def _common_but_unavailable(criteria: Criteria, catalog: Catalog, answers: Answers) -> set[str]:
    """The common measurements that nobody asked for, and that either side cannot give."""
    stated = {name for values in answers.measurements.values() for name in values}
    landmarks = catalog.landmarks.shared_with(answers.landmarks)
    unavailable = set()
    for name, measure in measures_of(common_measurements()).items():
        has_its_points = all(landmark in landmarks for landmark in measure.formula.landmarks)
        is_available = has_its_points if answers.has_points else name in stated
        if not is_available and name not in (*SKELETAL_ANGLES, *criteria.measurements):
            unavailable.add(name)
    return unavailable


def _adapted(inputs: Inputs) -> AdaptedProduct | None:
    path = inputs.spec.adaptation
    if inputs.adaptation is None or path is None:
        return None
    product, *others = inputs.products
    if others or not isinstance(product, ModelProduct | ExportedPoints):
        remedy = "Judge one model, or one file of points on the films."
        raise InputError(path, "moves the points of one product", remedy)
    adaptation = inputs.adaptation.for_product(product.identity, path)
    return AdaptedProduct(product, adaptation, path)


def _assess_adapted(
    inputs: Inputs,
    candidate: Candidate,
    product: AdaptedProduct,
    finder: HeadFinder | None,
    plain: Result,
    readings: Readings,
) -> Result:
    """The result with the adaptation, which also gives the `plain` verdict without it."""
    learned_from, unconfirmed = product.recognise(candidate.catalog)
    # Offsets would hide that a tracing follows the product's own points.
    copied = [finding for finding in plain.findings if finding.code == Code.CIRCULAR_TRUTH]
    adapted = replace(candidate, product=product)
    result = assess(
        inputs, adapted, finder, learned_from=learned_from, known=copied, readings=readings
    )
    result.findings += unconfirmed
    note_adaptation(result, plain, candidate.catalog, product.path)
    return result
