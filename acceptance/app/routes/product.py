"""Step 5: the product."""

import math
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from acceptance.app import copies, products
from acceptance.app.inputs import completed
from acceptance.app.plan import Name, plan_of
from acceptance.app.project import ConflictError
from acceptance.app.routes.context import Here, page
from acceptance.tracings.numbers import parse_decimal
from models.common.errors import CephError
from models.landmarks import ALL_LANDMARKS, full_name

router = APIRouter()


class NewProduct(BaseModel):
    name: Name
    kind: products.Kind
    file: str | None = None
    card: str | None = None


class Typed(BaseModel):
    film: int
    measurement: str
    value: str | None = None
    was: float | None = None
    """What the page showed, so that another tab's entry is not overwritten."""


@router.get("/product")
def product_page(request: Request, here: Here) -> Response:
    project, found = here.project, products.products_of(here.project)
    plan = plan_of(project)
    return page(
        request,
        "product",
        plan=plan,
        products=found,
        names={
            p["id"]: products.names_in(project, project.folder / p["file"])
            for p in found
            if p["kind"] == "points"
        },
        landmarks={name: full_name(name) for name in ALL_LANDMARKS},
        reading=products.reading_of(project),
        exported=(project.folder / copies.ZIP_NAME).exists(),
        films={copies.code_of(film): film for film in completed(project, plan)},
        typed={tuple(row)[:3]: row["value"] for row in project.rows("SELECT * FROM typed")},
    )


@router.post("/product/copies")
def export_copies(here: Here, further: Annotated[int, Field(ge=0), Body(embed=True)] = 0) -> None:
    here.jobs.start(
        "Making de-identified copies", partial(copies.export_copies, here.project, further)
    )


@router.get("/product/copies.zip")
def download_copies(here: Here) -> Response:
    return FileResponse(here.project.folder / copies.ZIP_NAME, filename=copies.ZIP_NAME)


@router.post("/product")
def add(here: Here, new: NewProduct) -> None:
    file, card = (here.uploaded(token) if token else None for token in (new.file, new.card))
    products.add_product(here.project, new.name, new.kind, file, card)


@router.post("/product/{number}/remove")
def remove(here: Here, number: int) -> None:
    here.project.run("DELETE FROM products WHERE id = ?", number)


@router.post("/product/reading")
def set_reading(here: Here, reading: products.FileReading) -> None:
    reading.frame()
    here.project.set("reading", reading.model_dump())


@router.post("/product/names")
def match_names(
    here: Here, names: Annotated[list[str], Body()], landmarks: Annotated[list[str], Body()]
) -> None:
    chosen = [name for name in landmarks if name]
    if (
        len(names) != len(landmarks)
        or len(set(chosen)) < len(chosen)
        or not set(chosen) <= set(ALL_LANDMARKS)
    ):
        raise CephError("Choose each landmark for one name at most.")
    here.project.set(
        "names", here.project.get("names", {}) | dict(zip(names, landmarks, strict=True))
    )


@router.post("/product/{number}/value")
def type_value(here: Here, number: int, typed: Typed) -> dict[str, float | None]:
    try:
        value = parse_decimal((typed.value or "").strip(" °"))
    except ValueError as error:
        raise CephError(f"{error}.") from error
    plan = plan_of(here.project)
    if math.isinf(value) or typed.measurement not in {m.name for m in plan.measures()}:
        raise CephError("That cannot be a value of this plan's measurements.")
    if typed.film not in {film["id"] for film in completed(here.project, plan)}:
        raise CephError("This film is not locked by every tracer. Reload the page.")
    key, where = (
        (number, typed.film, typed.measurement),
        "product = ? AND film = ? AND measurement = ?",
    )
    with here.project.changing() as db:
        (was,) = db.execute(f"SELECT max(value) FROM typed WHERE {where}", key).fetchone()
        if was != typed.was:
            raise ConflictError("This value was changed in another tab. Reload the page.")
        db.execute(f"DELETE FROM typed WHERE {where}", key)
        db.execute("UPDATE films SET unblinded = 1 WHERE id = ?", [typed.film])
        if not math.isnan(value):
            db.execute("INSERT INTO typed VALUES (?, ?, ?, ?)", (*key, value))
    return {"value": None if math.isnan(value) else value}
