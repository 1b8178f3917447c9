"""The project's list of films. The image files are only ever read."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Sequence
from pathlib import Path

from acceptance.app.project import Project
from acceptance.cohort.decoding import Progress
from acceptance.cohort.describing import other_view
from acceptance.cohort.patients import is_anonymous
from acceptance.cohort.reading import Reading
from acceptance.cohort.units import assign_units, device_tags
from acceptance.images.folder import Folder, headers_in
from acceptance.images.header import Header
from models.common.errors import InputError
from models.common.files import sha256_of
from models.common.text import printable

CHANGED = "Its file has changed or gone since work on it began."
_BATCH_S = 0.4
SPLITS = {
    "folder": "substr(path, 1, instr(path, '/') - 1)",
    "station": "json_extract(tags, '$.StationName')",
    "image size": "width || ' x ' || height",
    "pixel size": "round(tagged_x, 4)",
    "year": "substr(date, 1, 4)",
}


def _stamp(path: Path) -> str:
    return f"{(status := path.stat()).st_size}-{status.st_mtime_ns}"


def choose_folder(project: Project, folder: Path) -> None:
    """Also relinks one that has moved, if the films that were worked on are in it."""
    folder = folder.expanduser().resolve()
    if not folder.is_dir():
        raise InputError(folder, "is not a folder", "Choose the one that holds the films.")
    if project.folder.is_relative_to(folder):
        raise InputError(folder, "holds the project itself", "Choose a folder of films alone.")
    worked_on = project.rows("SELECT * FROM films WHERE sha256 IS NOT NULL")
    if worked_on and sum(is_unchanged(folder, film) for film in worked_on) <= len(worked_on) / 2:
        cause = f"does not hold the films that were worked on, such as {worked_on[0]['path']}"
        raise InputError(folder, cause, "Choose where they are now, or start another project.")
    project.set("images", str(folder))


def is_unchanged(folder: Path, film: sqlite3.Row) -> bool:
    path = folder / film["path"]
    return path.is_file() and (
        _stamp(path) == film["stamp"] or film["sha256"] in (None, sha256_of(path))
    )


def begin_work_on(project: Project, film: sqlite3.Row) -> None:
    """From here on, a change to its file is noticed."""
    if not is_unchanged(project.images, film):
        raise InputError(
            film["path"], "has changed or gone", "Restore it, or choose its new folder under Films."
        )
    if not film["sha256"]:
        path = project.images / film["path"]
        if _stamp(path) != film["stamp"]:
            raise InputError(film["path"], "has changed", "Read the folder again, under Films.")
        project.run("UPDATE films SET sha256 = ? WHERE id = ?", sha256_of(path), film["id"])


def scan(project: Project, progress: Progress) -> None:
    """In batches, so that the page can show the first units at once."""
    root, seed, others = project.images, project.get("seed"), Folder()
    unseen = {row["path"] for row in project.rows("SELECT path FROM films WHERE sha256 IS NULL")}
    batch, saved = list[dict[str, object]](), 0.0
    for done, (name, header) in enumerate(headers_in(root, others, device_tags(())), 1):
        batch.append(_described(name, header, seed))
        unseen.discard(name)
        if time.monotonic() - saved > _BATCH_S:
            _store(project, batch)
            progress(done, 0)
            batch, saved = [], time.monotonic()
    _store(project, batch)
    with project.changing() as db:
        db.executemany(
            "DELETE FROM films WHERE path = ? AND sha256 IS NULL", [[path] for path in unseen]
        )
        db.executemany(
            "INSERT OR IGNORE INTO films (path, draw, stamp, passed_over) VALUES (?, '', '', ?)",
            [(printable(name), why) for name, why in others.unreadable.items()],
        )
    project.set("strays", len(others.strays))
    if not project.row("SELECT 1 FROM films"):
        raise InputError(
            root, "holds no DICOM, PNG, JPEG, BMP or TIFF image", "Choose another folder."
        )


def keyed(seed: int, text: str) -> str:
    return hashlib.sha256(f"{seed} {text}".encode("utf-8", "replace")).hexdigest()[:16]


def _described(name: str, header: Header, seed: int) -> dict[str, object]:
    # Some exports give every patient the same ID.
    person = f"id {str(header.patient_id).casefold()} {header.birth_date}"
    known = header.patient_id and not is_anonymous(header.patient_id)
    x_mm, y_mm = header.scale.xy_mm if header.scale else (None, None)
    odd_name = "has a name that cannot be stored. Rename it." if printable(name) != name else None
    return {
        "path": printable(name),
        "draw": keyed(seed, name),
        "stamp": _stamp(header.path),
        "passed_over": odd_name or header.fault or other_view(header, Reading(), traced=False),
        "tags": json.dumps(dict(header.device_tags)),
        "patient": keyed(seed, person if known else name),
        "date": header.acquired and header.acquired.isoformat(),
        "width": header.size_wh[0],
        "height": header.size_wh[1],
        "spacing_x": x_mm,
        "spacing_y": y_mm,
        "tagged_x": x_mm,
        "quarter_turns": header.quarter_turns,
        "faces_left": bool(header.faces_left),
    }


def _store(project: Project, batch: Sequence[dict[str, object]]) -> None:
    if not batch:
        return
    names = list(batch[0])
    updates = ", ".join(
        (
            f"{name} = iif(spacing_given, {name}, excluded.{name})"
            if name.startswith("spacing")
            else f"{name} = excluded.{name}"
        )
        for name in names
    )
    splits = project.get("splits", [])
    with project.changing() as db:
        # Films found after tracing began go after the others, or the sample would be drawn anew.
        last, turn = db.execute(
            "SELECT coalesce(max(id), 0), coalesce(max(iif(sha256 NOTNULL AND id NOT IN (SELECT"
            " film FROM rulers), batch + 1, 0)), 0) FROM films"
        ).fetchone()
        db.executemany(
            f"INSERT INTO films (batch, {', '.join(names)}) VALUES ({turn}, :{', :'.join(names)})"
            f" ON CONFLICT (path) DO UPDATE SET {updates} WHERE sha256 IS NULL",
            batch,
        )
        _name_units(db)
        _copy_from_alike(db, last, ["unit"], "unit_named", ["tags", *(SPLITS[s] for s in splits)])
        sized = ["unit", "tagged_x", "iif(tagged_x, 0, width)"]
        _copy_from_alike(db, last, ["spacing_x", "spacing_y"], "spacing_given", sized)


def _name_units(db: sqlite3.Connection) -> None:
    """A further film of equipment that the clinic has given one name goes with the others."""
    named = "iif(unit_named, unit, NULL)"
    kinds = db.execute(
        f"SELECT tags, iif(count(DISTINCT {named}) = 1, max({named}), NULL) FROM films"
        " WHERE passed_over IS NULL GROUP BY tags"
    ).fetchall()
    headers = {tags: Header(Path(), (0, 0), device_tags=json.loads(tags)) for tags, _ in kinds}
    units = assign_units(headers, {tags: n for tags, n in kinds if n}, by_chosen_tags=False)
    db.executemany(
        "UPDATE films SET unit = ?1 WHERE tags = ?2 AND NOT unit_named AND unit IS NOT ?1",
        [(printable(unit.name), tags) for tags, unit in units.items()],
    )


def _copy_from_alike(
    db: sqlite3.Connection, last: int, columns: list[str], chosen: str, alike: list[str]
) -> None:
    """Films after `last` take what the clinic has `chosen` for all earlier ones that are alike."""
    values, kind = ", ".join(columns), f"json_array({', '.join(alike)})"
    agreed = db.execute(
        f"SELECT {values}, {kind} FROM films WHERE id <= ? AND passed_over IS NULL GROUP BY {kind}"
        f" HAVING max({chosen}) AND count(DISTINCT json_array({values})) = 1",
        [last],
    ).fetchall()
    db.executemany(
        f"UPDATE films SET {' = ?, '.join(columns)} = ?, {chosen} = 1"
        f" WHERE {kind} = ? AND id > {last}",
        map(tuple, agreed),
    )
