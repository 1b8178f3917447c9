"""Step 3: the scale."""

from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from pydantic import FiniteFloat

from acceptance.app import units
from acceptance.app.films import begin_work_on
from acceptance.app.pictures import view_of
from acceptance.app.routes.context import Here, page
from acceptance.scale.by_hand import Ruler
from models.common.errors import CephError
from models.common.fields import Positive

router = APIRouter()
Mark = tuple[FiniteFloat, FiniteFloat]


@router.get("/scale")
def scale_page(request: Request, here: Here, film: int | None = None) -> Response:
    """One film to measure the ruler on, beside each unit's pixel sizes and their state."""
    project, rulers = here.project, here.project.rulers.all()
    measured = {film: units.by_ruler(film, ruler) for film, ruler in rulers.items()}
    # Where a size has several rulers, one that disagrees is the one to show.
    worst = {f.size_group: f for f in sorted(rulers, key=lambda f: not measured[f].agrees)}
    groups = {films[0].size_group: films for u in units.units(project) for films in u.size_groups}
    if not (examples := [worst.get(size, films[0]) for size, films in groups.items()]):
        raise CephError("Choose the folder of films first.")
    unchecked = (example for example in examples if example not in measured)
    shown = project.films.get(film) if film else next(unchecked, examples[0])
    alike, ruler = groups[shown.size_group], rulers.get(shown)
    return page(
        request,
        "scale",
        examples=examples,
        measured=measured,
        film=shown,
        another=alike[(alike.index(shown) + 1) % len(alike)],
        ruler=ruler,
        data={"film": view_of(shown), "marks": [ruler.start_px, ruler.end_px] if ruler else []},
    )


@router.post("/films/{number}/ruler")
def measure_ruler(
    here: Here,
    number: int,
    marks: Annotated[list[Mark], Body(embed=True)],
    distance: Annotated[Positive, Body(embed=True)],
) -> None:
    """Store two marks on a film's ruler, in stored pixels, and their distance in mm."""
    film = here.project.films.get(number)
    if len(marks) != 2:
        raise CephError("Click two marks on the ruler first.")
    begin_work_on(here.project, film)
    here.project.rulers.save(film, Ruler(film.path, marks[0], marks[1], distance))


@router.post("/films/{number}/ruler/forget")
def forget_ruler(here: Here, number: int) -> None:
    """Delete the marks on a film's ruler."""
    here.project.rulers.forget(here.project.films.get(number))
