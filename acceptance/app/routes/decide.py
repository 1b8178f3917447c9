"""Step 6: the decision. Its results hold only films that every tracer has locked."""

import json
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel

from acceptance.app import deciding, tracing
from acceptance.app.pictures import view_of
from acceptance.app.plan import Name, plan_of, samples
from acceptance.app.products import products_of
from acceptance.app.routes.context import Here, page
from acceptance.report.document import SignOff
from models.common.errors import CephError
from models.landmarks import full_name

router = APIRouter()


class Signature(BaseModel):
    look: int
    product: str
    choice: str
    role: str
    name: Name


@router.get("/decide")
def decide_page(request: Request, here: Here) -> Response:
    project, plan = here.project, plan_of(here.project)
    decision, comparison = deciding.latest(project) or (None, None)
    return page(
        request,
        "decide",
        plan=plan,
        samples={sample.unit: sample for sample in samples(project, plan)},
        products=products_of(project),
        decision=decision,
        comparison=comparison,
        signatures=json.loads(decision["signatures"]) if decision else {},
        still_to_trace=deciding.still_to_trace,
        sign_off=SignOff(),
        outdated=decision and deciding.is_outdated(project, decision) and deciding.OUTDATED,
        signed_looks=deciding.signed_looks(project),
        units_to_settle={film["unit"] for film in tracing.disputed_films(project)},
    )


@router.post("/decide")
def look(here: Here, adapting: Annotated[str | None, Body(embed=True)] = None) -> None:
    here.jobs.start("Judging", partial(deciding.decide, here.project, adapting=adapting))


@router.post("/decide/sign")
def sign(here: Here, signature: Signature) -> None:
    deciding.sign(here.project, **signature.model_dump())


@router.get("/decide/report.pdf")
def report(here: Here, product: str, look: int | None = None) -> Response:
    return Response(
        deciding.report_pdf(here.project, product, look),
        media_type="application/pdf",
        headers={"Content-Disposition": "attachment"},
    )


@router.get("/decide/errors")
def errors_page(request: Request, here: Here, product: str, unit: str, landmark: str) -> Response:
    _, result = deciding.result_of(here.project, product)
    rows = {row["path"]: row for row in here.project.rows("SELECT * FROM films WHERE unblinded")}
    films = [
        {
            "film": (
                view_of(rows[image.image])
                | {
                    "quarterTurns": image.quarter_turns,
                    "facesLeft": image.faces_left,
                }
            ),
            "points": {name: point.model_dump() for name, point in points.items()},
            "error": points[landmark].error_mm,
        }
        for image in result.images
        if image.device == unit
        and landmark in (points := image.points())
        and points[landmark].error_mm is not None
    ]
    if not films:
        raise CephError("That landmark was scored on no film of this unit.")
    films.sort(key=lambda film: -film["error"])  # type: ignore[operator]
    return page(
        request,
        "errors",
        title=full_name(landmark),
        unit=unit,
        product=product,
        films=films,
        data={"films": films, "landmark": landmark},
    )
