"""A project: a folder with one SQLite file."""

import hashlib
import json
import secrets
import threading
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

from acceptance import migrations
from acceptance.app.facts import Action, Disputed, Fact, SightingKind
from acceptance.app.setting_words import in_app_words, stored_sentence
from acceptance.app.state.costs import costs_of
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.app.storage.action_table import ActionTable
from acceptance.app.storage.analysis_table import AnalysisTable
from acceptance.app.storage.decision_table import DecisionTable
from acceptance.app.storage.film_table import FilmTable, StoredFilm
from acceptance.app.storage.product_table import ProductTable
from acceptance.app.storage.sighting_table import SightingTable
from acceptance.app.storage.table import ConfirmError
from acceptance.database import Database
from acceptance.migrations import project as migration
from models.common.errors import CephError

PROJECT_VERSION = 2
FILE_NAME = "project.sqlite"
_SCHEMA = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE films (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL UNIQUE,      -- below the folder of images
    draw TEXT NOT NULL,             -- its place in the random order of its batch
    batch INTEGER NOT NULL DEFAULT 0,  -- later for films found after work began
    stamp TEXT NOT NULL,            -- size and time, by which a change is noticed
    sha256 TEXT,                    -- of the file, from when work on it began
    is_gone INTEGER NOT NULL DEFAULT 0,  -- the last reading of the folder did not find it
    passed_over TEXT,               -- why its header shows that it cannot be tested
    turned_by_exif INTEGER NOT NULL DEFAULT 0,  -- that is the only reason, so it can be analysed
    tags TEXT,                      -- those that tell devices apart, as JSON
    patient TEXT,                   -- a digest, which is `draw` if the tags name nobody
    date TEXT, age_band TEXT, width INTEGER, height INTEGER,
    tagged_x REAL, tagged_y REAL,   -- the pixel size in the tags
    quarter_turns INTEGER, faces_left INTEGER,
    is_checked INTEGER NOT NULL DEFAULT 0,
    digest TEXT,                    -- of the pixels, once it is checked
    fault TEXT                      -- what the check found
);
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, last_sighting INTEGER NOT NULL,
    title TEXT NOT NULL, facts TEXT NOT NULL
);
CREATE TABLE sightings (
    id INTEGER PRIMARY KEY, sha256 TEXT, digest TEXT, reason TEXT NOT NULL, kind TEXT NOT NULL,
    is_timed INTEGER NOT NULL
);
CREATE TABLE products (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
    file TEXT, card TEXT
);
CREATE TABLE typed (
    product INTEGER NOT NULL REFERENCES products ON DELETE CASCADE,
    film INTEGER NOT NULL REFERENCES films, measurement TEXT NOT NULL, value REAL NOT NULL,
    PRIMARY KEY (product, film, measurement)
);
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, folder TEXT NOT NULL, command TEXT NOT NULL,
    inputs TEXT NOT NULL,           -- their digest, by which a later change is noticed
    signatures TEXT NOT NULL DEFAULT '{}'
);
CREATE TABLE analyses (
    film INTEGER PRIMARY KEY REFERENCES films,
    revision INTEGER NOT NULL, points TEXT NOT NULL, found TEXT NOT NULL
);
"""
_SEEDS = 10**9
_SETTINGS_NOT_COPIED = (
    "reading*", "names*", "monitored*", "address", "open_test", "last_*", "put_away",
)  # fmt: skip
"""Patterns for those about the products, or about the session, which a repeated test drops."""
_STORED_INPUTS_OF_A_DECISION = (
    "SELECT * FROM settings WHERE name LIKE 'reading%' OR name LIKE 'names%'"
    " OR name IN ('answers', 'encoding')",
    "SELECT * FROM products",
    "SELECT * FROM typed",
)


class Project(Database):
    """One test's films, facts, products and decisions.

    Args:
        folder: Where it is kept. A new project is started if there is none.
        first: The clinic's first test, which keeps the sightings, unless that is this one.

    Raises:
        InputError: The folder holds a file that is no project, or is of a later release.
    """

    def __init__(self, folder: Path, first: "Project | None" = None) -> None:
        self.folder = folder.resolve()
        file = self.folder / FILE_NAME
        super().__init__(file, "project", PROJECT_VERSION, _SCHEMA, migration.from_version_1)
        seed = secrets.randbelow(_SEEDS)
        is_new = self.run("INSERT OR IGNORE INTO settings VALUES ('seed', ?)", seed)
        if is_new:
            self.set(migrations.MARK_OF_A_NEW_PROJECT, True)
            self.set("begun_on", str(date.today()))
        self.lock: threading.RLock = first.lock if first else threading.RLock()
        """Hold it from reading the state until the facts that rest on it are stored."""
        self.films = FilmTable(self)
        self.sightings = SightingTable(first or self)
        self.products = ProductTable(self)
        self.decisions = DecisionTable(self)
        self.analyses = AnalysisTable(self)
        self._actions = ActionTable(self)
        self._files: tuple[int, list[StoredFilm]] | None = None
        self._state: tuple[object, TestState] | None = None
        migration.finish(self, self.sightings.add if first else None, self.digest_of_inputs)

    @property
    def state(self) -> TestState:
        """All that follows from the files and the facts as they now stand."""
        with self.lock:
            films_version = self.films.version()
            if self._files is None or self._files[0] != films_version:
                self._files = (films_version, self.films.all())
            actions = self._actions.all()
            version = (films_version, len(actions), self.sightings.version())
            if self._state is None or self._state[0] != version:
                self._state = (version, TestState(self._files[1], actions, self.sightings.all()))
            return self._state[1]

    def tried(self, *facts: Fact, title: str = "") -> TestState:
        """The state that these facts would give. Nothing is stored."""
        state = self.state
        action = _next_action(state, facts, title)
        return TestState(state.files, [*state.record.actions, action], state.sightings)

    def add(self, *facts: Fact, title: str = "") -> None:
        """Store the facts as one action, which can be withdrawn as a whole."""
        with self.lock:
            self._actions.add(_next_action(self.state, facts, title))

    def add_if_agreed(
        self, *facts: Fact, confirmed: bool, title: str = "", warnings: Sequence[str] = ()
    ) -> None:
        """Try a change, and store it if it costs nothing or the user has agreed to the cost.

        Args:
            facts: The change.
            confirmed: The user has been told, and has said yes.
            title: Completes "Undo ...", if the Films page is to offer that.
            warnings: What else the user must agree to.

        Raises:
            ConfirmError: The user has yet to agree.
            CephError: The change would leave no device to test.
        """
        with self.lock:
            after = self.tried(*facts, title=title)
            costs = costs_of(self.state, after)
            if after.devices and not any(device.is_tested for device in after.devices):
                raise CephError("Leave at least one unit in the test.")
            if (costs or warnings) and not confirmed:
                raise ConfirmError(" ".join([*warnings, *costs, "Go on?"]))
            self._actions.add(after.record.actions[-1])

    def note_seen(self, films: Iterable[ProjectFilm], reason: str, kind: SightingKind) -> None:
        """Store for good, and for every test, that these films are no longer blind."""
        with self.lock:
            state = self.state
            files = [state.film(film.id).file for film in films]
            new = [file for file in files if state.blindness.is_news(file.id, kind)]
            self.sightings.add((file.sha256, file.digest, reason, kind, True) for file in new)

    def get(self, name: str, default: Any = None) -> Any:
        """The stored setting of that name."""
        row = self.row("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(row["value"]) if row else default

    def set(self, name: str, value: object) -> None:
        """Store a setting, which may be anything that JSON can hold."""
        self.run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def unset(self, name: str) -> None:
        """Remove a setting, as if it had never been stored."""
        self.run("DELETE FROM settings WHERE name = ?", name)

    def get_sentences(self, name: str) -> list[str]:
        """The sentences that `set_sentences` stored under that name, if any.

        Those of an old project are in the command's words, and get the app's here.
        """
        return [stored_sentence(sentence) for sentence in self.get(name, [])]

    def set_sentences(self, name: str, sentences: Iterable[str]) -> None:
        """Store what a page is to say later. A message loses its parts, so it is worded now."""
        self.set(name, [in_app_words(sentence) for sentence in sentences])

    @property
    def images(self) -> Path:
        """The folder of films. It is an error if none has been chosen."""
        folder = self.get("images")
        if not folder:
            raise CephError("Choose the folder of films first.")
        return Path(folder)

    @property
    def has_images(self) -> bool:
        """Whether a folder of films has been chosen, and is still there."""
        return bool(self.get("images")) and self.images.is_dir()

    @property
    def has_results(self) -> bool:
        """Whether this test has been judged, which fixes its plan, devices and imports."""
        return bool(self.decisions.all())

    def copy_without_products(self, folder: Path) -> "Project":
        """Make a project in `folder` with the same films, plan, scale and tracings."""
        folder.mkdir(parents=True)
        self.rows("VACUUM INTO ?", str(folder / FILE_NAME))
        copy = Project(folder)
        with copy.changing() as db:
            for table in ("products", "decisions", "sightings"):
                db.execute(f"DELETE FROM {table}")
            for pattern in _SETTINGS_NOT_COPIED:
                db.execute("DELETE FROM settings WHERE name GLOB ?", [pattern])
        copy.set("begun_on", str(date.today()))
        copy.add(Disputed(films=[], ends_others=True))
        return copy

    def steps_begun(self) -> list[str]:
        """The pages on which the user has done something."""
        state = self.state
        is_begun = {
            "films": state.files,
            "plan": state.plan_if_any,
            "scale": self.get("found_rulers") or state.rulers,
            "trace": state.traced,
            "product": self.products.all(),
            "decide": self.decisions.all(),
        }
        return [step for step, work in is_begun.items() if work]

    def digest_of_inputs(self) -> str:
        """A digest of all that can be changed after a decision, and bears on its result."""
        state = self.state
        locked = {key: one for key, one in state.tracings.items() if one.locked_at}
        traced = {film for film, _ in locked}
        tables: list[Iterable[Sequence[object]]] = [
            [(film.id, film.stated_xy_mm) for film in state.films if film.id in traced],
            [(film, *turn, one.points, one.amended) for (film, turn), one in locked.items()],
            [(one.image, one.start_px, one.end_px, one.length_mm) for one in state.rulers.values()],
        ]
        tables += [map(tuple, self.rows(query)) for query in _STORED_INPUTS_OF_A_DECISION]
        texts = [sorted(json.dumps(row, sort_keys=True) for row in table) for table in tables]
        return hashlib.sha256(json.dumps(texts).encode()).hexdigest()


def _next_action(state: TestState, facts: Sequence[Fact], title: str) -> Action:
    return Action(
        number=len(state.record.actions) + 1,
        time=datetime.now().astimezone().replace(microsecond=0),
        last_sighting=state.sightings[-1].number if state.sightings else 0,
        title=title,
        facts=list(facts),
    )
