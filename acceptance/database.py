"""A versioned SQLite file. Whatever a call has returned from is on the disk."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from models.common.errors import InputError

_CANNOT_WRITE = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY


class Database:
    """An SQLite file that is opened afresh for each call, so that any thread may use it."""

    def __init__(self, file: Path, kind: str, version: int, schema: str) -> None:
        """Opens `file`, or makes it. The first four letters of `kind` mark it as one of ours."""
        self._file = file
        mark = int.from_bytes(kind[:4].encode())
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with self.changing() as db:
                if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                    pragmas = f"PRAGMA user_version = {version}; PRAGMA application_id = {mark}"
                    for statement in f"{schema}; {pragmas}".split(";"):
                        db.execute(statement)
                if db.execute("PRAGMA application_id").fetchone()[0] != mark:
                    raise sqlite3.DatabaseError("it is another kind of database")
                if db.execute("PRAGMA user_version").fetchone()[0] > version:
                    raise InputError(file, "was written by a later release", "Upgrade ceph-accept.")
        except sqlite3.DatabaseError as error:
            cause = f"cannot be opened as a {kind} ({error})"
            raise InputError(file, cause, "Restore it from a backup, or choose another.") from error

    def _connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self._file, timeout=30, isolation_level=None)
        db.row_factory = sqlite3.Row
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA synchronous = FULL")
        return db

    @contextmanager
    def changing(self) -> Iterator[sqlite3.Connection]:
        """Open one transaction, which no other can interleave with."""
        try:
            with closing(self._connect()) as db, db:
                db.execute("BEGIN IMMEDIATE")
                yield db
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode % 256 not in _CANNOT_WRITE:
                raise
            remedy = "Make room on its disk, or allow writing to it. What it held is kept."
            raise InputError(self._file, f"cannot be written ({error})", remedy) from error

    def run(self, statement: str, *values: object) -> int:
        """Run one statement, and return the number of rows that it changed."""
        with self.changing() as db:
            return db.execute(statement, values).rowcount

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """Return all the rows of a query."""
        with closing(self._connect()) as db:
            return db.execute(query, values).fetchall()

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        """Return the first row of a query, or None."""
        return next(iter(self.rows(query, *values)), None)
