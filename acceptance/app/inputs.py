"""A project as a `RunSpec` and the pipeline's `Inputs`.

The inputs are made from the project itself. The files that the spec names are written beside
them, so that ceph-accept can give the same figures without the app.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import tomli_w

from acceptance.analyses.choice import choose_analyses
from acceptance.app.answers import spec_of_films, with_answers_on_products
from acceptance.app.copies import copies_in
from acceptance.app.film_list import is_unchanged
from acceptance.app.plan import Plan
from acceptance.app.product_reading import meanings_in, reading_of
from acceptance.app.remarks import remarks_on
from acceptance.app.scales import scale_in_use
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.app.storage.product_table import StoredProduct
from acceptance.app.storage.project import Project
from acceptance.app.tracing_files import save_tracings
from acceptance.criteria import Criteria
from acceptance.inputs import Inputs, open_product
from acceptance.products.base import Product
from acceptance.products.measured import ExportedMeasurements
from acceptance.report.spreadsheets import csv_text
from acceptance.spec import ProductSpec, RunSpec
from acceptance.tables.measured import MeasuredFile
from acceptance.tables.records import TracingFile
from models.common.errors import CephError
from models.common.files import write_text
from models.common.text import some

_TRACINGS = "tracings.csv"
_DISPUTED = "disputed.csv"
_COPIES = "copies.csv"
_CRITERIA = "criteria.toml"


def inputs_of(
    project: Project, state: TestState, products: Sequence[StoredProduct], folder: Path
) -> tuple[Inputs, list[ProjectFilm]]:
    """Gather what is needed to judge the products on the films that have been traced so far.

    Args:
        project: The test.
        state: Its state.
        products: Those that are to be judged.
        folder: Gets the files that `Inputs.spec` names.

    Returns:
        The inputs, and the films whose results they will show.

    Raises:
        CephError: No film is finished, one has changed, or a product's file cannot be used.
    """
    plan = state.plan
    sample = _unchanged_sample(project, state)
    in_sample = set(sample)
    others = [film for film in state.films if film not in in_sample]
    disputed = [
        film for film in others if film.is_disputed and film.is_sound and film.id in state.finished
    ]

    spec = _spec(project, state, products, folder)
    tracings = save_tracings(state, folder / _TRACINGS, sample, others)
    disputed_tracings = []
    if disputed:
        spec = replace(spec, gt_disputed=(folder / _DISPUTED,))
        disputed_tracings.append(save_tracings(state, folder / _DISPUTED, disputed))
    copies = copies_in(project)
    write_text(folder / _COPIES, csv_text([("name", "image"), *copies.items()]))
    limits = plan.limits() | {"judged_once": _judged_once(state)}
    write_text(folder / _CRITERIA, tomli_w.dumps(limits))

    inputs = Inputs(
        spec=spec,
        tracings=[tracings],
        products=[
            _opened(project, plan, product, own, spec)
            for product, own in zip(products, spec.products, strict=True)
        ],
        criteria=Criteria.model_validate(limits),
        analyses=choose_analyses(plan.analyses),
        disputed=disputed_tracings,
        copies=copies,
        remarks=remarks_on(project, state),
        offer_fine_tuning=False,
    )
    return inputs, [*sample, *disputed]


def _unchanged_sample(project: Project, state: TestState) -> list[ProjectFilm]:
    sample = state.counted
    if not sample:
        raise CephError("No film has yet been traced and locked by every tracer.")
    changed = [film.path for film in sample if not is_unchanged(project.images, film.file)]
    if changed:
        raise CephError(
            f"{some(changed, 3)}: Its file has changed or gone since work on it began. Restore it,"
            " or choose its new folder under Films."
        )
    return sample


def _judged_once(state: TestState) -> list[str]:
    """The devices whose films were all imported. They were all at hand, so this is one look."""
    samples = [sample for sample in state.samples if sample.done]
    return [one.device for one in samples if all(film.is_imported for film in one.done)]


def _spec(
    project: Project, state: TestState, products: Sequence[StoredProduct], folder: Path
) -> RunSpec:
    # A "device" whose films are all left out, such as a camera, must not await tracings.
    tested = {sample.device for sample in state.samples}
    not_tested = dict.fromkeys(film.device for film in state.films if film.device not in tested)
    # A ruler can only check a pixel size, which the tags, the clinic or the ticks must give.
    rulers = [ruler for film, ruler in state.rulers.items() if scale_in_use(project, film)]
    spec = replace(
        spec_of_films(project),
        gt=(folder / _TRACINGS,),
        products=tuple(_product_spec(project, product, folder) for product in products),
        leave_out=tuple(not_tested),
        analysis=tuple(state.plan.analyses),
        criteria=folder / _CRITERIA,
        ruler=tuple(rulers),
        image_names=folder / _COPIES,
        synthetic=project.get("demo", False),
    )
    return with_answers_on_products(spec, project, products)


def model_spec(project: Project, product: StoredProduct) -> ProductSpec:
    """A product that is an uploaded model, or the bundled one."""
    if product.kind == "bundled":
        return ProductSpec(name=product.name)
    return ProductSpec(
        path=project.folder / str(product.file),
        card=project.folder / product.card if product.card else None,
        name=product.name,
        in_domain_mre=reading_of(project, product).in_domain_mre,
    )


def _product_spec(project: Project, product: StoredProduct, folder: Path) -> ProductSpec:
    """Say where the product is and how it is read, and save the matching of its names."""
    if product.kind in ("bundled", "model"):
        return model_spec(project, product)
    reading = reading_of(project, product)
    meanings = meanings_in(project, product)
    names = folder / f"names-{product.id}.csv"
    path = project.folder / str(product.file)
    if product.kind == "typed":
        path = folder / f"typed-{product.id}.csv"
    spec = ProductSpec(
        path=path,
        name=product.name,
        magnification=reading.magnification,
        value_column=reading.column,
    )
    if product.kind != "points":
        write_text(names, csv_text([("name", "measurement"), *meanings.items()]))
        return replace(spec, kind="measurements", measurement_names=names)
    rows = [(name, landmark, "predictions") for name, landmark in meanings.items()]
    write_text(names, csv_text([("name", "landmark", "file"), *rows]))
    spec = replace(
        spec, kind="predictions", landmark_names=names, in_domain_mre=reading.in_domain_mre
    )
    if reading.units == "own":
        return replace(spec, predictions_frame="own")
    return replace(spec, predictions_frame=reading.frame())


def _opened(
    project: Project, plan: Plan, product: StoredProduct, own: ProductSpec, spec: RunSpec
) -> Product:
    if product.kind == "typed":
        assert own.path
        table = _save_typed_values(project, plan, product, own.path)
        return ExportedMeasurements(table, own.magnification, own.name)
    analyses = choose_analyses(plan.analyses)
    return open_product(own, spec, plan.criteria(), analyses, meanings_in(project, product))


def _save_typed_values(
    project: Project, plan: Plan, product: StoredProduct, path: Path
) -> MeasuredFile:
    """Save the typed values of the plan's measurements as a table, and return the same values."""
    typed = project.products.typed(product.id)
    planned = {measure.name: measure for measure in plan.measures()}
    rows = TracingFile(path, predictions=True)
    cells = []
    measures = {}
    for film in project.state.films:
        if film.id not in typed:
            continue
        given = {name: value for name, value in typed[film.id].items() if name in planned}
        rows.tracing(film.path, "", film.path).values = given
        for name, value in given.items():
            measures[name] = planned[name]
            cells.append((film.path, name, value, planned[name].unit, planned[name].analysis))
    if not cells:
        raise CephError(f"No value has been typed in for {product.name}. Do that under Product.")
    write_text(path, csv_text([("image", "measurement", "value", "unit", "analysis"), *cells]))
    return MeasuredFile(rows, list(measures.values()), ambiguous={})
