"""The clinic's job from end to end, for a caller that has only paths."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from pydantic import InstanceOf

from acceptance.adaptation.applying import Adaptation, read_adaptation
from acceptance.adaptation.learning import learn
from acceptance.analyses.definitions import Analysis, Measure, choose_analyses
from acceptance.assess import assess, assess_adapted, measures_for
from acceptance.audits.findings import Code
from acceptance.cohort.building import build_cohort, read_gt
from acceptance.cohort.decoding import Progress
from acceptance.cohort.films import Cohort
from acceptance.cohort.heads import HeadFinder
from acceptance.cohort.matching import read_points
from acceptance.comparison.baseline import since_baseline
from acceptance.comparison.products import between_products
from acceptance.images.pool import WORKERS
from acceptance.products.base import Product
from acceptance.products.exported import ExportedPoints
from acceptance.products.measured import ExportedMeasurements, OwnFramePoints
from acceptance.products.model import ModelProduct, require_images
from acceptance.result import Comparison, Result, read_result
from acceptance.settings import Settings, listed
from acceptance.tracings.frames import Frame, Side
from acceptance.tracings.measured import read_measurements
from acceptance.verdict.criteria import Criteria, read_criteria
from acceptance.verdict.decision import worst_of
from models.card import read_card
from models.common.errors import ArgumentError, CephError, InputError
from models.common.fields import Positive, checked
from models.common.text import printable
from models.model import load_model

Paths = str | Path | Sequence[str | Path]


def evaluate(
    model: str | Path | None = None,
    images: str | Path | None = None,
    gt: Paths = (),
    *,
    predictions: str | Path | None = None,
    measurements: str | Path | None = None,
    model_card: str | Path | None = None,
    in_domain_mre: float | None = None,
    progress: Progress | None = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Result:
    """Judge one model, or one file of exported points or measurements, on each unit.

    Nothing is written. With none of the three, the bundled model is judged. `gt` is one tracing
    file or one for each tracer; with none, the images are surveyed.
    Points are in stored pixels unless a `Frame` says otherwise.
    `in_domain_mre` is the maker's own figure in mm. `progress` is called with the images done and
    their total. Any field of `Settings` may be given as a keyword, and goes before `settings`.
    Raises `CephError`, with the file, the cause and the remedy, where it cannot run.
    """
    if len(listed(model)) + len(listed(predictions)) + len(listed(measurements)) > 1:
        raise CephError("evaluate() judges one model or one file of predictions; use compare().")
    comparison = compare(
        listed(model),
        images,
        gt,
        predictions=listed(predictions),
        measurements=listed(measurements),
        model_cards=listed(model_card),
        in_domain_mres=listed(in_domain_mre),
        progress=progress,
        settings=settings,
        **changes,
    )
    (result,) = comparison.results.values()
    return result


def compare(
    models: Paths = (),
    images: str | Path | None = None,
    gt: Paths = (),
    *,
    predictions: Paths = (),
    measurements: Paths = (),
    model_cards: Paths = (),
    in_domain_mres: Sequence[float] = (),
    progress: Progress | None = None,
    settings: Settings | None = None,
    **changes: Any,
) -> Comparison:
    """Judge several models and exported files on the same images, with paired differences in mm.

    `model_cards` and `in_domain_mres` (mm) go with the models in order, and then the predictions;
    "-" stands for no card. The rest is as for `evaluate`.
    """
    settings = _changed(checked("settings", settings, InstanceOf[Settings] | None), changes)
    checked("progress", progress, Callable[..., Any] | None)
    folder = Path(images) if checked("images", images, str | Path | None) and images else None
    criteria = settings.criteria or Criteria()
    criteria = criteria if isinstance(criteria, Criteria) else read_criteria(Path(criteria))
    earlier = read_result(settings.baseline) if settings.baseline else None
    analyses = choose_analyses(settings.analysis)
    products = _products(
        _paths("models", models),
        _paths("predictions", predictions),
        _paths("measurements", measurements),
        _paths("model_cards", model_cards),
        checked("in_domain_mre", listed(in_domain_mres), tuple[Positive, ...]),
        settings,
        analyses,
        list(measures_for(criteria, analyses).values()),
    )
    adaptation = _adaptation(settings.adaptation, products)
    cohorts = _cohorts(folder, _paths("gt", gt), products, settings, progress)
    options: dict[str, Any] = {
        "analyses": analyses,
        "head_finder": HeadFinder(progress) if settings.second_opinion else None,
        "seed": settings.seed,
        "site": settings.site,
        "synthetic": settings.synthetic,
    }
    judged = [
        (
            _assess_adapted(cohort, p, *adaptation, criteria, **options)
            if adaptation
            else assess(cohort, p, criteria, **options)
        )
        for p, cohort in zip(products, cohorts, strict=True)
    ]
    namesakes = Counter(result.record.product or result.record.subject.name for result in judged)
    results = {}
    for number, result in enumerate(judged, 1):
        name = result.record.product or result.record.subject.name
        label = f"{name} ({number})" if namesakes[name] > 1 else name
        record = result.record.model_copy(update={"notes": list(map(printable, settings.note))})
        baseline = since_baseline(_result_for(label, earlier), result) if earlier else None
        results[label] = result.model_copy(update={"baseline": baseline, "record": record})
    return Comparison(
        verdict=worst_of(result.verdict for result in judged),
        results=results,
        differences=between_products(results, settings.seed),
    )


def adapt(
    model: str | Path | None = None,
    images: str | Path | None = None,
    gt: Paths = (),
    *,
    predictions: str | Path | None = None,
    model_card: str | Path | None = None,
    progress: Progress | None = None,
    settings: Settings | None = None,
) -> Adaptation:
    """Learn the clinic's definitions of the landmarks for one product, from about ten tracings."""
    settings = settings or Settings()
    (product,) = _products(
        listed(model), listed(predictions), (), listed(model_card), (), settings, (), ()
    )
    cohort = _cohort(
        Path(images) if images else None, _paths("gt", gt), [product], settings, progress
    )
    return learn(cohort, product, assess(cohort, product, Criteria()))


def _assess_adapted(
    cohort: Cohort,
    product: Product,
    adaptation: Adaptation,
    path: Path,
    criteria: Criteria,
    **options: Any,
) -> Result:
    confirmed = adaptation.is_confirmed_for(product, cohort, path)
    result = assess_adapted(cohort, product, adaptation, path, criteria, **options)
    if not confirmed:
        result.findings.append(
            Code.ADAPTATION_UNCONFIRMED.found(
                "None of the films that the adaptation was learned from is recognised here. Check"
                " that it was made for this product and version, and on other patients."
            )
        )
    if cohort.reading.anonymize and result.record.adaptation:
        # After the tracings and the product, so that no two files share an alias.
        result.record.adaptation.name = f"file-{len(cohort.files) + 2:04}"
    return result


def _cohorts(
    folder: Path | None,
    gt: Sequence[str | Path],
    products: Sequence[Product],
    settings: Settings,
    progress: Progress | None,
) -> list[Cohort]:
    """One for each product: the same one, unless a product's file had to fill in details."""
    cohort = _cohort(folder, gt, products, settings, progress)
    if len(products) > 1 and any(film.from_product for film in (*cohort.films, *cohort.untraced)):
        return [_cohort(folder, gt, [product], settings, progress) for product in products]
    return [cohort] * len(products)


def _cohort(
    folder: Path | None,
    gt: Sequence[str | Path],
    products: Sequence[Product],
    settings: Settings,
    progress: Progress | None,
) -> Cohort:
    if viewers := [product for product in products if isinstance(product, ModelProduct)]:
        require_images(folder)
    if not gt and not folder:
        raise CephError("There is nothing to score against. Give --gt, or --images for a survey.")
    measured = [p for p in products if isinstance(p, ExportedMeasurements | OwnFramePoints)]
    reading = replace(
        settings.reading(), angles_suffice=bool(gt) and len(measured) == len(products)
    )
    return build_cohort(
        folder,
        read_gt([Path(path) for path in gt], reading),
        reading,
        exported=[
            p.file for p in (*(p for p in products if isinstance(p, ExportedPoints)), *measured)
        ],
        viewers=viewers,
        progress=progress,
    )


def _adaptation(
    given: str | Path | None, products: Sequence[Product]
) -> tuple[Adaptation, Path] | None:
    if not given:
        return None
    if len(products) > 1 or not isinstance(products[0], ModelProduct | ExportedPoints):
        remedy = "Judge one model, or one file of points on the images."
        raise InputError(given, "moves the points of one product", remedy)
    adaptation = read_adaptation(Path(given))
    adaptation.check_made_for(products[0].identity, Path(given))
    return adaptation, Path(given)


def _paths(name: str, given: Paths) -> Sequence[str | Path]:
    paths: Sequence[str | Path] = checked(name, listed(given), tuple[str | Path, ...])
    return paths


def _changed(settings: Settings | None, changes: dict[str, Any]) -> Settings:
    known = [field.name for field in fields(Settings)]
    if unknown := changes.keys() - known:
        raise ArgumentError(min(unknown), "is not a setting", f"Those are {', '.join(known)}.")
    return replace(settings or Settings(), **changes)


def _products(
    models: Sequence[str | Path],
    predictions: Sequence[str | Path],
    tables: Sequence[str | Path],
    cards: Sequence[str | Path],
    claimed_mm: Sequence[float],
    settings: Settings,
    analyses: Sequence[Analysis],
    measures: Sequence[Measure],
) -> list[Product]:
    models = models or ([] if predictions or tables else ["reference"])
    paths, reading = [*models, *predictions, *tables], settings.reading()
    if (
        len(cards) > len(paths)
        or len(claimed_mm) not in (0, 1, len(paths))
        or len(settings.product) not in (0, len(paths))
    ):
        raise CephError(
            "Give --model-card, --in-domain-mre and --product once for each"
            " product, in the same order."
        )
    products: list[Product] = []
    for index, path in enumerate(paths):
        card = Path(cards[index]) if index < len(cards) and cards[index] != "-" else None
        figure = claimed_mm[index % len(claimed_mm)] if claimed_mm else None
        name, frame = (
            settings.product[index] if settings.product else None,
            settings.predictions_frame,
        )
        if index < len(models):
            model = load_model(path, card, settings.provider, callers=WORKERS)
            products.append(ModelProduct(model, figure, name))
        elif index >= len(paths) - len(tables):
            table = read_measurements(Path(path), analyses, reading.encoding)
            products.append(ExportedMeasurements(table, settings.magnification, name))
        else:
            file = read_points(Path(path), Side.PREDICTIONS, reading)
            products.append(
                ExportedPoints(file, frame, read_card(card) if card else None, figure, name)
                if isinstance(frame, Frame)
                else OwnFramePoints(file, measures, settings.magnification, name)
            )
    return products


def _result_for(label: str, earlier: Result | Comparison) -> Result:
    if isinstance(earlier, Result):
        return earlier
    if label not in earlier.results:
        raise InputError(
            "--baseline",
            f"compares {', '.join(earlier.results)}, and none of them is {label}",
            "Give the result.json in one product's folder.",
        )
    return earlier.results[label]
