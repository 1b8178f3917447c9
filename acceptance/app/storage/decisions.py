"""Each time that the results were seen, and who signed them."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from acceptance.app.storage.table import StoredTable
from models.common.errors import CephError


class Decision(NamedTuple):
    """One judging of the project's products."""

    id: int
    folder: str
    """Below the project's folder. It holds the result, and the files that reproduce it."""
    command: str
    inputs: str
    """The project's `digest_of_inputs` at the time."""
    signatures: dict[str, Any]
    """By product: the choice as `chosen`, and by role the cells of each signature as `signed`."""


class DecisionTable(StoredTable):
    """Decisions are numbered from 1, and never deleted."""

    def all(self) -> list[Decision]:
        """From the first to the last."""
        rows = self._db.rows("SELECT * FROM decisions ORDER BY id")
        return [
            Decision(n, folder, line, digest, json.loads(signed))
            for n, folder, line, digest, signed in rows
        ]

    def add(
        self, new: Decision, goals: Mapping[str, int], seen: Iterable[int], disputed: Iterable[str]
    ) -> None:
        """Store a decision with what follows from it: the films `seen` are no longer blind."""
        with self._db.changing() as db:
            db.execute("INSERT INTO decisions VALUES (?, ?, ?, ?, '{}')", new[:4])
            db.execute("REPLACE INTO settings VALUES ('goals', ?)", [json.dumps(goals)])
            db.executemany("UPDATE films SET unblinded = 1 WHERE id = ?", zip(seen))
            db.executemany("UPDATE films SET disputed = 1 WHERE path = ?", zip(disputed))

    def sign(self, number: int, product: str, choice: str, role: str, cells: list[str]) -> None:
        """Add a signature, unless someone in another role has signed another choice."""
        with self._db.changing() as db:
            row = db.execute("SELECT signatures FROM decisions WHERE id = ?", [number]).fetchone()
            signatures = json.loads(row[0])
            signed = signatures.setdefault(product, {"chosen": choice, "signed": {}})
            if signed["chosen"] != choice and signed["signed"].keys() - {role}:
                raise CephError("Someone has signed another decision on this result.")
            signed["chosen"], signed["signed"][role] = choice, cells
            change = "UPDATE decisions SET signatures = ? WHERE id = ?"
            db.execute(change, (json.dumps(signatures), number))
