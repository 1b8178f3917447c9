"""Steps 1 and 3: the films and their units, and the scale. Also uploads and the running job."""

import os
import re
import secrets
import string
from collections import Counter
from datetime import date
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from acceptance.app import films, units
from acceptance.app.jobs import Job
from acceptance.app.pictures import picture_of, view_of
from acceptance.app.plan import Name
from acceptance.app.routes.context import UPLOADS, Here, page
from acceptance.cohort.decoding import Progress
from acceptance.pacs.archive import open_archive
from acceptance.pacs.pulling import pull
from acceptance.scale.by_hand import Ruler
from models.common.errors import CephError
from models.common.fields import Positive
from models.common.files import atomic_path, check_size
from models.common.text import count, printable

router = APIRouter()
_MOST_LISTED, PULLED = 200, "pulled-films"
PixelSize = Annotated[float, Field(ge=0.005, le=2)]
Mark = tuple[FiniteFloat, FiniteFloat]


@router.get("/")
@router.get("/films")
def films_page(request: Request, here: Here) -> Response:
    project = here.project
    found = bool(project.get("images")) and project.images.is_dir()
    listed = units.units(project)
    query = "SELECT id, stamp FROM films WHERE unit = ? AND passed_over IS NULL ORDER BY id LIMIT 6"
    worked_on = project.rows("SELECT * FROM films WHERE sha256 IS NOT NULL") if found else []
    return page(
        request,
        "films",
        images=project.get("images"),
        found=found,
        units=listed,
        thumbnails={
            unit["unit"]: project.rows(query, unit["unit"]) for unit in listed[:30] if found
        },
        sizes=units.pixel_sizes(project),
        passed_over=project.rows(
            "SELECT passed_over, count(*) AS films, min(path) AS path FROM films WHERE passed_over"
            " IS NOT NULL GROUP BY 1 LIMIT ?",
            _MOST_LISTED,
        ),
        changed=[
            film["path"] for film in worked_on if not films.is_unchanged(project.images, film)
        ],
    )


@router.get("/folders")
def folders(path: str = "") -> dict[str, object]:
    """The names of a folder's folders, and nothing of their files."""
    folder = (Path(path).expanduser() if path else Path.home()).resolve()
    inside = sorted(
        (p for p in folder.iterdir() if os.path.isdir(p) and not p.name.startswith(".")),
        key=lambda p: p.name.casefold(),
    )
    above = [folder.parent]
    if folder.parent == folder:
        above = [
            drive
            for letter in string.ascii_uppercase
            if os.name == "nt" and os.path.isdir(drive := Path(f"{letter}:/"))
        ]
    entries = [
        *((f"↑ {p.name or p}", p) for p in above),
        *((p.name, p) for p in inside[:_MOST_LISTED]),
    ]
    return {
        "path": printable(str(folder)),
        "folders": [[printable(name), printable(str(p))] for name, p in entries],
    }


@router.post("/films")
def read_folder(here: Here, path: Annotated[str, Body(embed=True)]) -> None:
    if here.jobs.current.running:
        raise CephError(f"Wait until this has ended, or cancel it: {here.jobs.current.title}.")
    films.choose_folder(here.project, Path(path.strip().strip('"')))
    here.jobs.start("Reading the folder", partial(films.scan, here.project))


class Source(BaseModel):
    address: str
    since: date | None = None
    films_a_unit: PositiveInt | None = None


@router.post("/films/pull")
def pull_films(here: Here, source: Source) -> None:
    project, folder = here.project, here.project.folder / PULLED
    if project.get("images") != str(folder) and project.row(
        "SELECT 1 FROM films WHERE sha256 NOTNULL"
    ):
        raise CephError(
            "Work has begun on another folder's films. Start another project for these."
        )

    def work(progress: Progress) -> None:
        with open_archive(source.address) as archive:
            project.set("archive", source.model_dump(mode="json"))
            pulled = pull(
                archive,
                folder,
                since=source.since,
                per_device=source.films_a_unit,
                seed=project.get("seed"),
                progress=progress,
            )
        lines = [
            f"Fetched {count(pulled.fetched, 'film')}; {pulled.already_there} were here already."
        ]
        lines += [f"Passed over {n}: {why}." for why, n in pulled.passed_over.items()]
        lines += [f"{n} failed. {why}" for why, n in Counter(pulled.failed.values()).most_common(5)]
        project.set("last_pull", [*lines, *pulled.gaps])
        films.choose_folder(project, folder)
        films.scan(project, progress)

    here.jobs.start("Fetching from the archive", work)


@router.get("/films/{number}/{size}")
def picture(here: Here, number: int, size: str) -> Response:
    data = picture_of(
        here.pool, here.project.images, here.project.film(number), thumbnail=size == "thumbnail"
    )
    return Response(data, media_type="image/png", headers={"Cache-Control": "private, max-age=600"})


@router.post("/units/name")
def name_unit(
    here: Here, unit: Annotated[str, Body(embed=True)], name: Annotated[Name, Body(embed=True)]
) -> None:
    units.rename_unit(here.project, unit, name)


@router.post("/units/split")
def split_unit(
    here: Here, unit: Annotated[str, Body(embed=True)], by: Annotated[units.Split, Body(embed=True)]
) -> None:
    units.split_unit(here.project, unit, by)


@router.post("/films/{number}/pixel-size")
def give_pixel_size(
    here: Here,
    number: int,
    pixel_width: Annotated[PixelSize, Body(embed=True)],
    pixel_height: Annotated[PixelSize | None, Body(embed=True)] = None,
) -> None:
    units.set_pixel_size(
        here.project, here.project.film(number), (pixel_width, pixel_height or pixel_width)
    )


@router.get("/scale")
def scale_page(request: Request, here: Here, film: int | None = None) -> Response:
    project, rulers = here.project, {f["id"]: (f, r) for f, r in units.rulers(here.project)}
    answers = {number: units.by_ruler(*measured) for number, measured in rulers.items()}
    size_of = itemgetter("unit", "spacing_x", "spacing_y")
    # Where a size has several rulers, one that disagrees is the one to show.
    worst = {size_of(rulers[n][0]): n for n in sorted(rulers, key=lambda n: not answers[n][2])}
    sizes: list[dict[str, Any]] = [
        dict(size, ruler=worst.get(size_of(size)), film=worst.get(size_of(size), size["film"]))
        for size in units.pixel_sizes(project)
    ]
    if not sizes:
        raise CephError("Choose the folder of films first.")
    shown = project.film(
        film or next((size for size in sizes if not size["ruler"]), sizes[0])["film"]
    )
    alike = (
        "SELECT id FROM films WHERE unit = ? AND spacing_x IS ? AND passed_over IS NULL ORDER BY id"
        " <= ?, id LIMIT 1"
    )
    ruler = rulers[shown["id"]][1] if shown["id"] in rulers else None
    return page(
        request,
        "scale",
        sizes=sizes,
        answers=answers,
        film=shown,
        another=project.rows(alike, shown["unit"], shown["spacing_x"], shown["id"])[0][0],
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
    film = here.project.film(number)
    if len(marks) != 2:
        raise CephError("Click two marks on the ruler first.")
    units.save_ruler(here.project, film, Ruler(film["path"], marks[0], marks[1], distance))


@router.post("/films/{number}/ruler/forget")
def forget_ruler(here: Here, number: int) -> None:
    here.project.run("DELETE FROM rulers WHERE film = ?", number)


@router.post("/uploads")
async def upload(request: Request, here: Here, name: str) -> dict[str, str]:
    """The body is the file. Its name is kept for messages, but never leaves its own folder."""
    safe, token = "_" + re.sub(r"[^\w.()-]", "_", name)[-80:].rstrip("."), secrets.token_hex(8)
    check_size(Path(safe), int(request.headers.get("content-length", 0)))
    with (
        atomic_path(here.project.folder / UPLOADS / token / safe) as staged,
        staged.open("wb") as file,
    ):
        async for chunk in request.stream():
            check_size(Path(safe), file.tell() + len(chunk))
            file.write(chunk)
    return {"token": token}


@router.get("/job")
def job(here: Here) -> Job:
    return here.jobs.current


@router.post("/job/cancel")
def cancel(here: Here) -> None:
    here.jobs.cancel()
