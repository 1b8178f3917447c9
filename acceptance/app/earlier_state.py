"""A copy of the monitor's files from before a run, so that a wrong export can be taken back.

The monitor cannot tell a wrong file from a changed product. Only the user can say which it was.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from models.common.files import atomic_path

_NOTE = "run.json"


class _Note(BaseModel):
    version: int = 1
    run_date: datetime
    """That of the run which the copy was made for."""
    earlier_run: dict[str, Any]
    """What the app had stored about the run before."""


@dataclass(frozen=True)
class EarlierState:
    """The copy, in `folder`, of one history and of the folder `out` with its page and outcome."""

    folder: Path
    history: Path
    out: Path

    @contextmanager
    def kept(self, earlier_run: dict[str, Any]) -> Iterator[Callable[[datetime], None]]:
        """Make the copy, and keep it only if the run in the block ends well.

        Yields:
            A function that must be given the run's date.
        """
        with atomic_path(self.folder) as staged:
            staged.mkdir()
            for path in filter(Path.exists, (self.history, self.out)):
                _copy(path, staged / path.name)

            def note_date(run_date: datetime) -> None:
                note = _Note(run_date=run_date, earlier_run=earlier_run)
                (staged / _NOTE).write_text(note.model_dump_json(), encoding="utf-8")

            yield note_date

    def is_from_before(self, run_date: datetime) -> bool:
        """Whether the copy was made for the run of that date. A scheduler's run makes none."""
        return self.folder.exists() and self._note().run_date == run_date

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
        _delete(self.folder)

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
