"""Writing a project out as the files and arguments of ceph-accept, which then does the judging."""

import hashlib
import json
import os
import shlex
import sqlite3
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from acceptance.app.copies import code_of, uid_of
from acceptance.app.films import CHANGED, is_unchanged
from acceptance.app.plan import Plan, samples
from acceptance.app.products import reading_of
from acceptance.app.project import Project
from acceptance.app.units import rulers
from acceptance.report.spreadsheets import Row, csv_text
from acceptance.settings import Settings
from acceptance.tracings.frames import Side
from models.common.errors import CephError
from models.common.files import write_text
from models.common.text import count, some

NAMES = "names.csv"
_HEADINGS = ("image", "landmark", "x", "y", "rater", "device", "spacing_x_mm", "spacing_y_mm")


def tracings_csv(
    project: Project, traced: Sequence[sqlite3.Row], listed: Iterable[sqlite3.Row] = ()
) -> str:
    """The locked, blind tracings of `traced`. Those `listed` get only their unit and pixel size."""

    def details(film: sqlite3.Row) -> Row:
        given = (film["spacing_x"], film["spacing_y"]) if film["spacing_given"] else (None, None)
        return film["unit"], *given

    locked: dict[int, list[sqlite3.Row]] = {}
    for tracing in project.rows("SELECT * FROM tracings WHERE locked IS NOT NULL ORDER BY tracer"):
        locked.setdefault(tracing["film"], []).append(tracing)
    rows: list[Row] = [
        (film["path"], name, *(point or (None, None)), tracing["tracer"], *details(film))
        for film in traced
        for tracing in locked.get(film["id"], ())
        for name, point in json.loads(tracing["points"]).items()
    ]
    return csv_text(
        [
            _HEADINGS,
            *rows,
            *((film["path"], "S", None, None, "", *details(film)) for film in listed),
        ]
    )


def completed(project: Project, plan: Plan) -> list[sqlite3.Row]:
    """The sample so far. A film waits for the earlier ones, or the sample would be a choice."""
    return [film for sample in samples(project, plan) for film in sample.films[: sample.n_done]]


def digest_of_inputs(project: Project) -> str:
    """Of all that can be changed after a look, and bears on its result."""
    sources = (
        "id, spacing_x, spacing_y FROM films WHERE id IN (SELECT film FROM tracings)",
        "film, tracer, points, amended FROM tracings WHERE locked NOTNULL",
        "* FROM settings WHERE name IN ('reading', 'names')",
        *(f"* FROM {table}" for table in ("rulers", "products", "typed")),
    )
    rows = [sorted(repr(tuple(row)) for row in project.rows(f"SELECT {s}")) for s in sources]
    return hashlib.sha256(ascii(rows).encode()).hexdigest()


@dataclass(frozen=True)
class Inputs:
    """The arguments of `acceptance.compare`."""

    films: list[sqlite3.Row]
    images: Path
    gt: Path
    models: list[str]
    cards: list[str]
    predictions: list[str]
    measurements: list[str]
    settings: Settings

    def command(self) -> str:
        settings, frame = self.settings, self.settings.predictions_frame
        valued: dict[str, Sequence[Any]] = {
            "--images": [self.images],
            "--gt": [self.gt],
            "--model": self.models,
            "--model-card": self.cards,
            "--predictions": self.predictions,
            "--measurements": self.measurements,
            "--product": settings.product,
            "--analysis": settings.analysis,
            "--criteria": [settings.criteria],
            "--ruler": settings.ruler,
            "--gt-disputed": settings.gt_disputed,
            "--image-names": [settings.image_names],
            "--landmark-names": [settings.landmark_names],
            "--adaptation": [settings.adaptation],
            "--magnification": [settings.magnification],
            "--predictions-frame": ["own"] * (frame == "own"),
        }
        words = [
            "ceph-accept",
            *(
                f"{option}={value}"
                for option, values in valued.items()
                for value in values
                if value
            ),
        ]
        words += [] if isinstance(frame, str) else " ".join(Side.PREDICTIONS.flags(frame)).split()
        return command_line(words)


def command_line(words: Sequence[str]) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def write_inputs(
    project: Project, plan: Plan, products: Sequence[sqlite3.Row], folder: Path
) -> Inputs:
    def written(name: str, text: str) -> Path:
        write_text(folder / name, text)
        return folder / name

    if not (films := completed(project, plan)):
        raise CephError("No film has yet been traced and locked by every tracer.")
    if changed := [film["path"] for film in films if not is_unchanged(project.images, film)]:
        raise CephError(
            f"{some(changed, 3)}: {CHANGED} Restore it, or choose its new folder under Films."
        )
    in_sample, everything = (
        {film["id"] for film in films},
        project.rows("SELECT * FROM films WHERE passed_over IS NULL"),
    )
    others = [film for film in everything if film["id"] not in in_sample]
    settled = {
        row[0]
        for row in project.rows(
            "SELECT film FROM tracings GROUP BY film HAVING count(locked) >= ?", len(plan.tracers)
        )
    }
    disputed = [f for f in others if f["disputed"] and f["id"] in settled]
    copies = [(name, film["path"]) for film in everything for name in (code_of(film), uid_of(film))]
    names = [(name, landmark, "predictions") for name, landmark in project.get("names", {}).items()]
    reading = reading_of(project)

    def files(*kinds: str, column: str = "file", default: str = "") -> list[str]:
        return [
            (
                str(written(f"typed-{p['id']}.csv", _typed_csv(project, plan, p["id"])))
                if p["kind"] == "typed"
                else str(project.folder / p[column])
                if p[column]
                else default
            )
            for p in products
            if p["kind"] in kinds
        ]

    return Inputs(
        films + disputed,
        project.images,
        written("tracings.csv", tracings_csv(project, films, others)),
        files("bundled", "model", default="reference"),
        files("bundled", "model", column="card", default="-") * any(p["card"] for p in products),
        files("points"),
        files("measurements", "typed"),
        Settings(
            product=[product["name"] for product in products],
            site=plan.site or None,
            analysis=plan.analyses,
            criteria=written("criteria.toml", _toml(plan.limits())),
            ruler=[ruler for film, ruler in rulers(project) if film["spacing_x"]],
            gt_disputed=(
                [written("disputed.csv", tracings_csv(project, disputed))] if disputed else ()
            ),
            image_names=written("copies.csv", csv_text([("name", "image"), *copies])),
            landmark_names=(
                written(NAMES, csv_text([("name", "landmark", "file"), *names])) if names else None
            ),
            predictions_frame="own" if reading.units == "own" else reading.frame(),
            magnification=reading.magnification,
            synthetic=project.get("demo", False),
            note=list(_notes(project, plan)),
        ),
    )


def _typed_csv(project: Project, plan: Plan, product: int) -> str:
    units = {measure.name: measure.unit for measure in plan.measures()}
    rows = project.rows(
        "SELECT path, measurement, value FROM typed JOIN films ON id = film WHERE product = ?",
        product,
    )
    return csv_text(
        [
            ("image", "measurement", "value", "unit"),
            *((*row, units.get(row[1], "")) for row in rows),
        ]
    )


def _toml(values: dict[str, Any]) -> str:
    def spelled(value: object) -> str:
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{key} = {part}" for key, part in value.items()) + " }"
        return json.dumps(value)

    return "".join(f"{key} = {spelled(value)}\n" for key, value in values.items())


def _notes(project: Project, plan: Plan) -> Iterator[str]:
    yield (
        f"Traced blind by {', '.join(plan.tracers)}, in a random order drawn with seed"
        f" {project.get('seed')}."
    )
    if imported := len(project.rows("SELECT 1 FROM films WHERE imported")):
        yield (
            f"The tracings of {count(imported, 'film')} were imported: the clinic chose those, and"
            " states that they were blind."
        )
    for path, reason in project.rows(
        "SELECT path, set_aside FROM films WHERE set_aside IS NOT NULL"
    ):
        yield f"Skipped {path}: {reason}"
    for path, tracer, when in project.rows(
        "SELECT path, tracer, amended_at FROM tracings JOIN films ON id = film WHERE amended IS NOT"
        " NULL"
    ):
        yield (
            f"{tracer} changed the tracing of {path} after unblinding, at {when}. The blind one is"
            " used."
        )
    if earlier := len(project.rows("SELECT 1 FROM decisions")):
        yield f"Results had been seen {count(earlier, 'time')} before in this project."
