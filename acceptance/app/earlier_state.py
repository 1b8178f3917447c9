"""A copy of the monitor's files from before a run, so that a wrong export can be taken back.

The monitor cannot tell a wrong file from a changed product. Only the user can say which it was.
"""

import shutil
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from models.common.files import atomic_path, write_text

_NOTE = "run.json"


class _Note(BaseModel):
    version: int = 1
    outcome_date: datetime | None
    """The date in the monitor.json that the run wrote. Until the run ends, it is the date in the
    earlier one, so a run that was killed can be taken back too."""
    earlier_run: dict[str, Any]
    """What the app had stored about the run before."""


@dataclass(frozen=True)
class EarlierState:
    """The copy, in `folder`, of one history and of the folder `out` with its page and outcome."""

    folder: Path
    history: Path
    out: Path

    def keep(self, earlier_run: dict[str, Any], outcome_date: datetime | None) -> None:
        """Make the copy, in place of any other."""
        note = _Note(outcome_date=outcome_date, earlier_run=earlier_run)
        with atomic_path(self.folder) as staged:
            staged.mkdir()
            for path in filter(Path.exists, (self.history, self.out)):
                _copy(path, staged / path.name)
            write_text(staged / _NOTE, note.model_dump_json())

    def note_outcome(self, outcome_date: datetime) -> None:
        """Record that the run has ended."""
        note = self._note().model_copy(update={"outcome_date": outcome_date})
        write_text(self.folder / _NOTE, note.model_dump_json())

    def is_of_the_last_run(self, outcome_date: datetime) -> bool:
        """Whether there is a copy, and no run has ended since. A scheduler's run makes none."""
        return (self.folder / _NOTE).exists() and self._note().outcome_date == outcome_date

    def restore(self) -> dict[str, Any]:
        """Put the files back as they were, and return what was stored about the run before."""
        earlier_run = self._note().earlier_run
        for path in (self.history, self.out):
            copy = self.folder / path.name
            if copy.exists():
                with atomic_path(path) as staged:
                    _copy(copy, staged)
            else:
                _delete(path)
        self.discard()
        return earlier_run

    def discard(self) -> None:
        """Delete the copy, if there is one."""
        (self.folder / _NOTE).unlink(missing_ok=True)  # So that half a copy is never restored.
        shutil.rmtree(self.folder, ignore_errors=True)

    def _note(self) -> _Note:
        return _Note.model_validate_json((self.folder / _NOTE).read_bytes())


def _copy(source: Path, target: Path) -> None:
    if source.is_dir():
        shutil.copytree(source, target)
    else:
        shutil.copyfile(source, target)


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
