"""Step 5: the product."""

from functools import partial
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.app import copies, products, questions
from acceptance.app.answers import answers_in_force
from acceptance.app.error_text import in_words
from acceptance.app.plan import Name
from acceptance.app.product_files import ProductFile
from acceptance.app.product_previews import Preview, preview_of
from acceptance.app.product_reading import FileReading, reading_of
from acceptance.app.routes.context import Here, page, standalone_page
from acceptance.app.storage.product_table import ProductKind, StoredProduct
from acceptance.app.storage.project import Project
from acceptance.app.typed_values import checked_value, store_value
from acceptance.app.uploads import uploaded
from acceptance.catalog.scale_doubts import changes_the_scale
from acceptance.images.deidentified import CopyFormat
from models.common.errors import CephError
from models.common.text import unit_in_heading

router = APIRouter()


class NewProduct(BaseModel):
    """A product to add. `file` and `card` are tokens of uploads."""

    name: Name | None = None
    """The bundled model has its own."""
    kind: ProductKind
    file: str | None = None
    card: str | None = None


class NewFile(BaseModel):
    """The token of an upload that replaces a product's file, or adds to it."""

    file: str
    how: Literal["replace", "add"] = "replace"


class Typed(BaseModel):
    """One value, read off a product's screen."""

    film: int
    measurement: str
    value: str | None = None
    was: float | None = None
    """What the page showed, so that another tab's entry is not overwritten."""
    confirmed: bool = False


class ListedProduct(NamedTuple):
    """One product, with what the page shows of it."""

    product: StoredProduct
    file: ProductFile | None
    preview: Preview | None
    reading: FileReading
    typed: dict[int, dict[str, float]]
    problem: str | None
    """Why its file cannot be read as things stand. That keeps no other product off the page."""


@router.get("/product")
def product_page(request: Request, here: Here) -> Response:
    """The copies for a vendor, the products, and how their files are read."""
    project = here.project
    plan = project.state.plan
    listed = [_listed(project, product) for product in project.products.all()]
    on_scales = questions.on_scales(project)
    return page(
        request,
        "product",
        has_copies=copies.has_current_copies(project),
        has_outdated_copies=copies.has_outdated_copies(project),
        held_back=project.get_sentences("held_back"),
        is_scale_in_doubt=any(changes_the_scale(one.question) for one in on_scales),
        products=listed,
        answers=[answer for answer in answers_in_force(project) if answer.product],
        meanings={"points": products.LANDMARK_CHOICES, "measurements": _measurement_choices()},
        measures=plan.measures(),
        films=project.state.counted,
        copy_names=copies.file_names_of_copies(project),
    )


def _listed(project: Project, product: StoredProduct) -> ListedProduct:
    reading = reading_of(project, product)
    file = None
    problem = None
    try:
        file = products.file_of(project, product)
        if file:
            file.check_frame(reading)
    except CephError as error:
        problem = in_words(error)
    preview = preview_of(project.state, file) if file else None
    typed = project.products.typed(product.id)
    return ListedProduct(product, file, preview, reading, typed, problem)


def _measurement_choices() -> dict[str, str]:
    measures = measures_of(standard_analyses())
    return {name: f"{name} ({unit_in_heading(measure.unit)})" for name, measure in measures.items()}


@router.post("/product/copies")
def export_copies(
    here: Here,
    further: Annotated[int, Field(ge=0), Body(embed=True)] = 0,
    form: Annotated[CopyFormat, Body(embed=True)] = "dicom",
) -> None:
    """Start making de-identified copies, with `further` films a device for a second opinion."""
    work = partial(copies.export_copies, here.project, further, form)
    here.jobs.start("Making de-identified copies", work)


@router.get("/product/copies.zip")
def download_copies(here: Here) -> Response:
    """The zip of the copies."""
    if not copies.has_current_copies(here.project):
        raise CephError("Make the copies first.")
    return FileResponse(here.project.folder / copies.ZIP_NAME, filename=copies.ZIP_NAME)


@router.get("/product/contact-sheet.html")
def contact_sheet(here: Here) -> Response:
    """The page that shows each copy, and the films that were held back."""
    if not copies.has_current_copies(here.project):
        raise CephError("Make the copies first.")
    return standalone_page(here.project.folder / copies.CONTACT_SHEET)


@router.post("/product")
def add(here: Here, new: NewProduct) -> None:
    """Add a product."""
    file = uploaded(here.project, new.file) if new.file else None
    card = uploaded(here.project, new.card) if new.card else None
    name = "The bundled model" if new.kind == "bundled" else new.name
    if not name:
        raise CephError("Give the product's name and version.")
    products.add_product(here.project, name, new.kind, file, card)


@router.post("/product/{number}/remove")
def remove(here: Here, number: int) -> None:
    """Remove a product, and with it the disputes that only it had."""
    products.remove_product(here.project, number)


@router.post("/product/{number}/file")
def change_file(here: Here, number: int, new: NewFile) -> None:
    """Replace a product's file, or add to it."""
    here.jobs.require_idle()
    product = here.project.products.get(number)
    file = uploaded(here.project, new.file)
    products.change_file(here.project, product, file, is_added=new.how == "add")
    if new.how == "replace":
        questions.forget_column(here.project, product)


@router.post("/product/{number}/show")
def show_numbers(here: Here, number: int) -> None:
    """End the blindness of the few films that the preview lists, so that it shows their numbers."""
    project = here.project
    preview = _listed(project, project.products.get(number)).preview
    if preview:
        project.note_seen(preview.blind_films, "A product's numbers for it were shown.", "points")


@router.post("/product/{number}/reading")
def set_reading(here: Here, number: int, reading: FileReading) -> None:
    """Store how one product's files are read."""
    product = here.project.products.get(number)
    changes = reading.model_dump(exclude={"column", "is_adapted"})
    products.change_reading(here.project, product, changes)


@router.post("/product/{number}/column")
def set_column(
    here: Here, number: int, column: Annotated[str | None, Body(embed=True)] = None
) -> None:
    """Store the column that holds the patient's values. With none, the page asks again."""
    product = here.project.products.get(number)
    products.change_reading(here.project, product, {"column": column})
    questions.forget_column(here.project, product)


@router.post("/product/{number}/names")
def match_names(here: Here, number: int, chosen: products.ChosenNames) -> None:
    """Store the landmark or measurement for each of one product's own names."""
    products.save_matching(here.project, here.project.products.get(number), chosen.by_name())


@router.post("/product/{number}/names/forget")
def forget_matching(here: Here, number: int) -> None:
    """Take back one product's matching of names, and its choice of a column."""
    product = here.project.products.get(number)
    products.forget_matching(here.project, product)
    questions.forget_column(here.project, product)


@router.post("/product/{number}/value")
def type_value(here: Here, number: int, typed: Typed) -> dict[str, float | None]:
    """Store one typed value, and answer with it as a number."""
    project = here.project
    text = typed.value or ""
    value = checked_value(project, typed.film, typed.measurement, text, confirmed=typed.confirmed)
    store_value(project, number, typed.film, typed.measurement, value, typed.was)
    return {"value": value}
