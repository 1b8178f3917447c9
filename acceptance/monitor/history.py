"""The history file. It holds digests, dates and figures, and no name of a patient or a file."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from acceptance import migrations
from acceptance.database import Database
from acceptance.monitor.alarm_checks import AlarmCheck, graver_of
from acceptance.monitor.same_test import Tested
from acceptance.result import Result
from acceptance.signals import Observation, Tags
from models.common.values import Pair

HISTORY_VERSION = 1
MOVED_WITH_NO_SCALE = 0.0
"""Stands for how far a point has moved on a film with no scale. A measured change is never zero."""
# The stored format calls a device a "unit".
_SCHEMA = """
CREATE TABLE watches (                       -- one for each test, and for each adaptation of it
    id INTEGER PRIMARY KEY, accepted TEXT NOT NULL UNIQUE,
    batch INTEGER NOT NULL DEFAULT 1,        -- the run that has not yet finished
    model TEXT,                              -- the SHA-256 of the model that last answered
    acknowledged INTEGER NOT NULL DEFAULT 0, -- the last film before the charts began again
    acknowledged_on TEXT
);
CREATE TABLE films (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL, watch INTEGER NOT NULL REFERENCES watches,
    unit TEXT NOT NULL, batch INTEGER NOT NULL, bundled_model TEXT NOT NULL,
    tags TEXT NOT NULL, observation TEXT NOT NULL, UNIQUE (watch, digest)
);
CREATE TABLE files (stamp TEXT PRIMARY KEY, digest TEXT NOT NULL);
CREATE TABLE changed_answers (
    watch INTEGER NOT NULL REFERENCES watches, digest TEXT NOT NULL, unit TEXT NOT NULL,
    points TEXT NOT NULL, moved_mm REAL, noticed TEXT NOT NULL, standing INTEGER NOT NULL,
    PRIMARY KEY (watch, digest)
);
CREATE TABLE units_acknowledged (            -- as `acknowledged`, for one unit alone
    watch INTEGER NOT NULL REFERENCES watches, unit TEXT NOT NULL, film INTEGER NOT NULL,
    PRIMARY KEY (watch, unit)
);
CREATE TABLE alarm_checks (                  -- what tracings last said of a unit's alarms
    watch INTEGER NOT NULL REFERENCES watches, unit TEXT NOT NULL, content TEXT NOT NULL,
    PRIMARY KEY (watch, unit)
);
CREATE TABLE tests (                         -- by which a test is known when it is judged again
    watch INTEGER PRIMARY KEY REFERENCES watches, content TEXT NOT NULL
)
"""
_SELECT_WATCH = "SELECT * FROM watches WHERE accepted = ?"
_SELECT_FILMS = """
SELECT films.*,
    films.id <= max(watches.acknowledged, coalesce(units_acknowledged.film, 0)) AS is_acknowledged
FROM films
    LEFT JOIN units_acknowledged USING (watch, unit)
    JOIN watches ON watches.id = watch
WHERE watch = ?
ORDER BY films.id
"""
_ADD_FILM = """
INSERT INTO films (digest, watch, unit, batch, bundled_model, tags, observation)
VALUES (:digest, :watch, :unit, :batch, :bundled_model, :tags, :observation)
ON CONFLICT (watch, digest) DO UPDATE
    SET observation = excluded.observation, bundled_model = excluded.bundled_model
    WHERE json_extract(observation, '$.points_px') IS NULL
        OR json_extract(observation, '$.in_doubt') IS NOT NULL
"""
_ADD_CHANGED_ANSWER = """
REPLACE INTO changed_answers (watch, digest, unit, points, moved_mm, noticed, standing)
VALUES (:watch, :digest, :unit, :points, :moved_mm, :noticed, 1)
"""
_LAST_FILM = "(SELECT coalesce(max(id), 0) FROM films)"


@dataclass(frozen=True)
class Entry:
    """One film of the history."""

    device: str
    tags: Tags
    seen: Observation
    bundled_model: str
    """The SHA-256 of the bundled model that made `seen`."""
    batch: int = 0
    """Numbers the run that added it. A run that resumes a killed one has the same number."""
    acknowledged: bool = False
    """It was added before the device's alarms were last acknowledged."""


@dataclass(frozen=True)
class ChangedAnswer:
    """The product's new points for a film that it had answered differently before."""

    digest: str
    device: str
    points_px: Mapping[str, Pair]
    moved_mm: float | None
    """The most that a point moved, or `MOVED_WITH_NO_SCALE`. None if points only disappeared."""
    noticed: date
    standing: bool = True
    """It has not been acknowledged."""


def stamp_of(path: Path) -> str:
    """Hash a file's path, size and time, to know it again without decoding or naming it."""
    status = path.stat()
    facts = ascii((path.resolve(), status.st_size, status.st_mtime_ns))
    return hashlib.sha256(facts.encode()).hexdigest()


class History(Database):
    """The part of a history file that belongs to one acceptance test.

    Args:
        file: It is made if it does not exist.
        accepted: The result that the films are compared with.

    Attributes:
        last_model: The SHA-256 of the model that answered in the last run that finished.
        acknowledged_on: The day on which the alarms of all devices were last acknowledged.

    Raises:
        InputError: The file is not a history, or cannot be written.
    """

    def __init__(self, file: Path, accepted: Result) -> None:
        super().__init__(file, "history", HISTORY_VERSION, _SCHEMA)
        with self.changing() as db:
            migrations.history(db)
        self._tested = Tested.of(accepted)
        self._of_the_same_test = self._watches_of_this_test()
        watch = self._watch_for(_key_of(accepted))
        self._id: int = watch["id"]
        self._batch: int = watch["batch"]
        self.last_model: str | None = watch["model"]
        self.acknowledged_on: str | None = watch["acknowledged_on"]

    def _watch_for(self, key: str) -> sqlite3.Row:
        """Find or begin a result's watch. A test that is judged again goes on with its films."""
        if self.row(_SELECT_WATCH, key) is None:
            for number, earlier in reversed(self._of_the_same_test.items()):
                if earlier.has_the_same_points_and_names(self._tested):
                    return self.rows("SELECT * FROM watches WHERE id = ?", number)[0]
        with self.changing() as db:
            db.execute("INSERT OR IGNORE INTO watches (accepted) VALUES (?)", [key])
            watch: sqlite3.Row = db.execute(_SELECT_WATCH, [key]).fetchone()
            values = [watch["id"], self._tested.model_dump_json()]
            db.execute("INSERT OR IGNORE INTO tests VALUES (?, ?)", values)
        return watch

    def _watches_of_this_test(self) -> dict[int, Tested]:
        """By ID, the oldest first. Another adaptation, or a renamed device, begins a new one."""
        watches = {}
        for row in self.rows("SELECT * FROM tests ORDER BY watch"):
            earlier = Tested.model_validate_json(row["content"])
            if earlier.is_judged_again_in(self._tested):
                watches[row["watch"]] = earlier
        return watches

    def entries(self) -> list[Entry]:
        """Return the films in the order in which they were added."""
        return [
            Entry(
                device=row["unit"],
                tags=json.loads(row["tags"]),
                seen=Observation.model_validate_json(row["observation"]),
                bundled_model=row["bundled_model"],
                batch=row["batch"],
                acknowledged=bool(row["is_acknowledged"]),
            )
            for row in self.rows(_SELECT_FILMS, self._id)
        ]

    def watched_until(self, day: date) -> set[str]:
        """Return the digests of films up to `day` that were counted against other tests."""
        own = {self._id, *self._of_the_same_test}
        query = "SELECT watch, digest FROM films WHERE json_extract(observation, '$.date') <= ?"
        return {row["digest"] for row in self.rows(query, str(day)) if row["watch"] not in own}

    def digests_by_stamp(self) -> dict[str, str]:
        """Return the digest of each file that was read before, by its `stamp_of`."""
        return {row["stamp"]: row["digest"] for row in self.rows("SELECT * FROM files")}

    def add(self, entries: Iterable[Entry], digests_by_stamp: Mapping[str, str]) -> None:
        """Store films. One that is there is renewed only if it was unanswered or in doubt.

        Args:
            entries: The films.
            digests_by_stamp: Every file that was read, whether or not it has an entry.
        """
        rows = [
            {
                "digest": entry.seen.digest,
                "watch": self._id,
                "unit": entry.device,
                "batch": self._batch,
                "bundled_model": entry.bundled_model,
                "tags": json.dumps(entry.tags),
                "observation": entry.seen.model_dump_json(),
            }
            for entry in entries
        ]
        with self.changing() as db:
            db.executemany("REPLACE INTO files VALUES (?, ?)", digests_by_stamp.items())
            db.executemany(_ADD_FILM, rows)

    def changed_answers(self) -> list[ChangedAnswer]:
        """Return the changed answers, those that moved furthest first."""
        query = "SELECT * FROM changed_answers WHERE watch = ? ORDER BY moved_mm DESC"
        return [
            ChangedAnswer(
                digest=row["digest"],
                device=row["unit"],
                points_px=json.loads(row["points"]),
                moved_mm=row["moved_mm"],
                noticed=date.fromisoformat(row["noticed"]),
                standing=bool(row["standing"]),
            )
            for row in self.rows(query, self._id)
        ]

    def add_changed_answers(self, changes: Iterable[ChangedAnswer]) -> None:
        """Store changed answers, which stand until they are acknowledged."""
        rows = [
            {
                "watch": self._id,
                "digest": change.digest,
                "unit": change.device,
                "points": json.dumps(change.points_px),
                "moved_mm": change.moved_mm,
                "noticed": str(change.noticed),
            }
            for change in changes
        ]
        with self.changing() as db:
            db.executemany(_ADD_CHANGED_ANSWER, rows)

    def alarm_checks(self) -> dict[str, AlarmCheck]:
        """Return what tracings last said of each device's alarms.

        A confirmed alarm in another watch of this test holds here too, until tracings clear it.
        """
        checks: dict[str, AlarmCheck] = {}
        for row in self.rows("SELECT * FROM alarm_checks ORDER BY rowid"):
            check = AlarmCheck.model_validate_json(row["content"])
            other_watch = self._of_the_same_test.get(row["watch"])
            if row["watch"] == self._id:
                checks[row["unit"]] = check
            elif other_watch and check.stands_until_a_retest:
                check.batch = 0  # Its number is that of another watch's runs.
                for device in other_watch.names_in(self._tested, row["unit"]):
                    checks[device] = graver_of(check, checks.get(device))
        return checks

    def add_alarm_checks(self, checks: Mapping[str, AlarmCheck]) -> None:
        """Store each device's check. One that decides nothing leaves a confirmed alarm as it is."""
        earlier = self.alarm_checks()
        query = "SELECT coalesce(max(batch), 0) AS batch FROM films WHERE watch = ?"
        (last,) = self.rows(query, self._id)
        rows = []
        for device, check in checks.items():
            is_standing = device in earlier and earlier[device].stands_until_a_retest
            if check.outcome != "undecided" or not is_standing:
                stored = check.model_copy(update={"batch": last["batch"]})
                rows.append((self._id, device, stored.model_dump_json()))
        with self.changing() as db:
            db.executemany("REPLACE INTO alarm_checks VALUES (?, ?, ?)", rows)

    def finish_batch(self, model: str | None) -> None:
        """End this run, and note the SHA-256 of the model that answered in it."""
        self.run("UPDATE watches SET batch = batch + 1, model = ? WHERE id = ?", model, self._id)

    def acknowledge_all(self) -> None:
        """Clear the alarms of all devices. Their charts then begin again."""
        self.acknowledged_on = str(date.today())
        with self.changing() as db:
            db.execute("UPDATE changed_answers SET standing = 0 WHERE watch = ?", [self._id])
            db.execute(
                f"UPDATE watches SET acknowledged_on = ?, acknowledged = {_LAST_FILM} WHERE id = ?",
                (self.acknowledged_on, self._id),
            )

    def acknowledge(self, devices: Sequence[str]) -> None:
        """Clear the alarms of the devices with these names. Their charts then begin again."""
        rows = [(self._id, device) for device in devices]
        with self.changing() as db:
            db.executemany(f"REPLACE INTO units_acknowledged VALUES (?, ?, {_LAST_FILM})", rows)
            db.executemany(
                "UPDATE changed_answers SET standing = 0 WHERE watch = ? AND unit = ?", rows
            )


def _key_of(accepted: Result) -> str:
    """Tell a result from others by its date, its product's file and its tracings."""
    record = accepted.record
    digests = [file.sha256 for file in (record.subject, *record.tracings)]
    return " ".join([record.date.isoformat(), *digests])
