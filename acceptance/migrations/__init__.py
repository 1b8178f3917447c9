"""Every difference between a stored format of an earlier release and today's.

Each function takes stored content as plain data, and returns it as today's code expects it. They
only add or reinterpret, so an old file opens whole. Nothing outside this package asks which
release wrote a file. The app's project is rewritten once, by project.py.
"""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Any

from models.card import InDomain, ModelCard
from models.common.messages import Message, Part, Setting

Stored = dict[str, Any]

# Results

_NO_SCALE = "assumed, for angles only"
"""Up to 0.3.0, a film with no scale was stored with 0.1 mm and this source."""
_STARTS_OF_QUANTITIES = {"landmark": "Mean error of ", "measurement": "Mean absolute error of "}
_LEFT_OUT = " was left out, and is not tested."


def result(stored: Stored) -> Stored:
    """Up to 0.3.0, a device that was left out was named only in a sentence."""
    sentences = stored.get("qualifications")
    if "left_out" in stored or not isinstance(sentences, list):
        return stored
    names = [str(one).removesuffix(_LEFT_OUT) for one in sentences if str(one).endswith(_LEFT_OUT)]
    return stored | {"left_out": [{"name": name} for name in names]}


def check(stored: Stored) -> Stored:
    """A check of version 1 has no `kind` or `name`, but its `quantity` shows both."""
    if "kind" in stored:
        return stored
    quantity = str(stored.get("quantity"))
    for kind, start in _STARTS_OF_QUANTITIES.items():
        if quantity.startswith(start):
            return stored | {"kind": kind, "name": quantity.removeprefix(start)}
    return stored | {"kind": quantity.split(" ")[0].lower(), "name": quantity}


def scored_film(stored: Stored) -> Stored:
    """A film that had no scale no longer passes for one of 0.1 mm."""
    if stored.get("spacing_source") != _NO_SCALE:
        return stored
    return stored | {"spacing_xy_mm": None, "spacing_source": "none"}


def is_device_named(stored_key: str | None, stored_name: str, name: str) -> bool:
    """A device in a result of version 1 has no `key`, so its name must stand for one."""
    return stored_key is None and stored_name == name


def record(stored: Stored) -> Stored:
    """Before rulers were read, a record had no `scale`. Up to 0.3.0 it had no `reading`."""
    migrated = {"scale": "tags"} | stored
    if "reading" not in stored and isinstance(stored.get("flags"), list):
        migrated["reading"] = _reading_from(stored["flags"])
    return migrated


def _reading_from(flags: list[Any]) -> Stored:
    """How the films and the product's points were read, from the flags that were recorded."""
    reading: Stored = {}
    frame: Stored = {}
    for text in flags:
        flag, _, value = str(text).partition(" ")
        name = flag.removeprefix("--").replace("-", "_")
        words = value.split()
        if name == "spacing":
            reading[name] = words[:1] + words[-1:]
        elif name == "group_by":
            reading[name] = words
        elif name in ("encoding", "landmark_names"):
            reading[name] = value
        elif name == "any_view":
            reading[name] = True
        elif name == "predictions_size":
            frame["size"] = words
        elif name.startswith("predictions_") and name != "predictions_frame":
            frame[name.removeprefix("predictions_")] = value
    return reading | {"predictions_frame": frame}


# Criteria


def criteria(stored: Stored) -> Stored:
    """Version 1 had no limits on angles, gross errors or further landmarks, and no tracers' basis.

    Those limits stay off, unless the file names them.
    """
    if stored.get("criteria_version") != 1:
        return stored
    switched_off = {
        "limit_skeletal_angles": False,
        "limit_further_landmarks": False,
        "gross_percent": None,
        "tracers_basis": False,
    }
    return switched_off | stored


# Monitors' histories


def history(db: sqlite3.Connection) -> None:
    """Earlier histories lack the tables for tests, tracings and one device's acknowledgements."""
    db.execute(
        "CREATE TABLE IF NOT EXISTS tests ("
        " watch INTEGER PRIMARY KEY REFERENCES watches, content TEXT NOT NULL)"
    )
    db.execute(
        "CREATE TABLE IF NOT EXISTS alarm_checks ("
        " watch INTEGER NOT NULL REFERENCES watches, unit TEXT NOT NULL, content TEXT NOT NULL,"
        " PRIMARY KEY (watch, unit))"
    )
    db.execute(
        "CREATE TABLE IF NOT EXISTS units_acknowledged ("
        " watch INTEGER NOT NULL REFERENCES watches, unit TEXT NOT NULL, film INTEGER NOT NULL,"
        " PRIMARY KEY (watch, unit))"
    )


# Model cards

_ISBI_TRUE_OVER_LISTED = 1.089
"""ISBI 2015 lists 0.1 mm a pixel, and the ruler in its films gives 0.1089."""
_BUNDLED_MRES_MM = (1.1087727382113457, 1.1399005196464926, 1.1294917085904572)
"""In the cards of the bundled models up to 0.3.0, and of the files exported from them."""


def in_domain(card: ModelCard) -> InDomain | None:
    """The card's in-domain MRE: at life size, if it gives no scale and its basis is known.

    Up to 0.3.0, a card did not say which scale its figure was on. Our own figures on ISBI were at
    the listed pixel size.
    """
    measured = card.in_domain
    if measured is None or measured.scale or "ceph-accept" not in card.library_versions:
        return measured
    is_bundled = measured.split == "ISBI 2015 test1" and measured.mre_mm in _BUNDLED_MRES_MM
    is_from_the_study = measured.split == "isbi/test1" and measured.tracing == "senior"
    if not (is_bundled or is_from_the_study):
        return measured
    life_size = {"mre_mm": measured.mre_mm * _ISBI_TRUE_OVER_LISTED, "scale": "life_size"}
    return measured.model_copy(update=life_size)


# Folders of reports

_OF_A_COMPARISON = ("comparison.json", "differences.csv", "report.html", "report.pdf")
_OF_A_RESULT = (
    "result.json", "report.html", "report.pdf", "films.html", "chairside-card.pdf", "devices.csv",
    "errors.csv", "predictions.csv", "measurements.csv", "agreement.csv",
    "agreement-between-tracers.csv", "agreement-within-tracers.csv",
)  # fmt: skip
_PRODUCTS_FOLDER = re.compile(r"product-\d+")
_OF_A_MANUSCRIPT = re.compile(
    r"(product-\d+/)?"
    r"(tables\.html|flow\.svg|bland-altman-\d+-[A-Za-z0-9-]*\.svg|error-ellipses-unit-\d+\.svg)"
)


def files_of_a_report(out: Path) -> list[Path]:
    """Up to 0.3.0, a report left no list of its files. They are known by their names."""
    files = _files_beside_a_result(out)
    if not files:
        return []
    if out / "comparison.json" in files:
        for folder in out.iterdir():
            if _PRODUCTS_FOLDER.fullmatch(folder.name):
                files += _files_beside_a_result(folder)
    manuscript = out / "manuscript"
    for path in manuscript.rglob("*"):
        if _OF_A_MANUSCRIPT.fullmatch(path.relative_to(manuscript).as_posix()):
            files.append(path)
    return files


def _files_beside_a_result(folder: Path) -> list[Path]:
    for names in (_OF_A_COMPARISON, _OF_A_RESULT):
        if _is_a_result(folder / names[0]):
            return [folder / name for name in names if (folder / name).is_file()]
    return []


def _is_a_result(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b'"schema_version"' in file.read(40)


# The app's settings, which are read as they were stored

SettingOf = Callable[..., Any]
"""Gives one of a project's settings by its name, or else a default."""
MARK_OF_A_NEW_PROJECT = "copies_named_by_pixels"
"""Projects have this setting from 0.3.0 on."""
_ADVICE_ON_OTHER_VIEWS = f" If the tags are wrong, add {Setting('any_view')}."


def sentence(stored: str, settings: Collection[str]) -> Message:
    """Up to 0.3.0, the app stored a sentence in the terminal's words, and reworded it when shown.

    Args:
        stored: The sentence.
        settings: The names of the settings whose flags it may hold.

    Returns:
        A message with a `Setting` for each flag. It is for the clinic's eyes only.

    >>> sentence("Give --spacing.", ["spacing"]).parts
    ('Give ', Setting(name='spacing', value=''), '.')
    """
    by_flag = {str(Setting(name)): Setting(name) for name in settings}
    parts: list[Part] = []
    for word in stored.removesuffix(_ADVICE_ON_OTHER_VIEWS).split(" "):
        bare = word.rstrip(".,:;)")
        parts += [by_flag.get(bare, bare), word.removeprefix(bare), " "]
    return Message.from_parts(parts[:-1])


def names_of_copies(setting_of: SettingOf, films: Iterable[tuple[int, str, str]]) -> dict[str, str]:
    """Before 0.3.0, a copy was named from its film's row, and the name was not stored.

    Args:
        setting_of: The project's settings.
        films: Each film's ID, its place in the random order, and its path.

    Returns:
        By each name that the project may have given a copy, the path of its film.
    """
    names = {}
    if not setting_of(MARK_OF_A_NEW_PROJECT):
        from pydicom.uid import generate_uid  # It is slow to import.

        for number, draw, path in films:
            names[f"film-{number:05}"] = path
            names[str(generate_uid(entropy_srcs=[draw, "SOPInstanceUID"]))] = path
    return names | dict(setting_of("copies", {}))


def products_reading(setting_of: SettingOf, number: int) -> Stored:
    """How the files of the product with this ID are read. Before 0.3.0, all shared one reading."""
    return dict(setting_of(f"reading {number}", setting_of("reading", {})))


def products_names(setting_of: SettingOf, number: int, kind: str) -> dict[str, str]:
    """What its own names mean. Before 0.3.0, all the files of points shared one matching."""
    shared = setting_of("names", {}) if kind == "points" else {}
    return dict(setting_of(f"names {number}", shared))


def file_of_names(path: Path) -> Path | None:
    """A decision's file with a product's matching of names. Before 0.3.0 it had one for all."""
    for file in (path, path.with_name("names.csv")):
        if file.exists():
            return file
    return None


def monitors_folders(setting_of: SettingOf, project: Path, product: str) -> list[Path]:
    """Before 0.3.0, the monitor had one folder, which held the page of the last product checked."""
    return [project / "monitoring"] if _last_monitored(setting_of, product) else []


def monitors_last_run(setting_of: SettingOf, setting: str, product: str) -> Stored:
    """In 0.3.0, that setting was only the folder's path. Before that, there was none."""
    stored = setting_of(setting, None)
    if isinstance(stored, dict):
        return stored
    folder = {"path": stored} if stored else {}
    return folder | _last_monitored(setting_of, product)


def _last_monitored(setting_of: SettingOf, product: str) -> Stored:
    """Up to 0.3.0, a run's command was kept only for the last product checked."""
    last = dict(setting_of("monitored", {}))
    return last if last.get("product") == product else {}


def signed_result(stored: Stored, product: str) -> Stored:
    """Before 0.3.0, only the last signature of each role was kept, with no title and no PDF."""
    history = [
        {"choice": stored["chosen"], "role": role, "name": name, "date": day, "pdf": None}
        for role, (name, _, day) in stored["signed"].items()
    ]
    return {"title": product, "history": history} | stored


def predates_rulers(decision: Path, scales: Collection[str]) -> bool:
    """Whether a decision was made before 0.3.0, when the scale always came from the tags.

    Args:
        decision: Its folder.
        scales: The `scale` in the record of each of its results.
    """
    return "tags" in scales and not (decision / "test.toml").exists()


def models_points(stored: Stored) -> Stored:
    """Before 0.3.0, an analysed film had no pattern of errors, and was never a negative."""
    return {"pattern": None, "negative": False} | stored
