"""Putting results in place: all of them or none, and never over an input."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from models.common.errors import InputError
from models.common.files import (
    STAGING_PREFIX,
    flush_to_disk,
    is_clutter,
    staging_folder,
    unwritable,
)

REPORT_FILES = (
    "report.html", "report.pdf", "devices.csv", "errors.csv", "predictions.csv", "differences.csv",
    "measurements.csv", "agreement.csv", "agreement-between-tracers.csv",
    "agreement-within-tracers.csv", "films.html", "chairside-card.pdf", "comparison.json",
    "result.json",
)  # fmt: skip
PRODUCT_FOLDER, MANUSCRIPT = "product-{}", "manuscript"
_MANUSCRIPT_FILES = ("tables.html", "flow.svg", "bland-altman-[0-9]*.svg", "error-ellipses-*.svg")


def check_targets(
    targets: Sequence[Path], inputs: Iterable[str | Path | None], *, overwrite: bool
) -> None:
    """Refuse, before any work is done, what could not or should not be written."""
    given = [Path(path).resolve() for path in inputs if path]
    for target in targets:
        if any(path.is_relative_to(target.resolve()) for path in given):
            cause = "is also an input, and inputs are never changed"
            raise InputError(target, cause, "Choose another --out.")
    for target in targets:
        if target.exists() and not overwrite:
            raise InputError(target, "already exists", "Choose another --out, or add --overwrite.")
    for folder in {target.parent for target in targets}:
        existing = next(
            path for path in (folder, *folder.absolute().parents) if os.path.lexists(path)
        )
        with staging_folder(existing):
            pass


def check_file_target(
    target: Path, inputs: Iterable[str | Path | None], *, overwrite: bool
) -> None:
    """Check as `check_targets` does, and also refuse a folder where one file is to be written."""
    if target.is_dir() and target.suffix != ".mlpackage":
        raise InputError(target, "is a folder", "Give the name of a file.")
    check_targets([target], inputs, overwrite=overwrite)


@contextmanager
def claimed(folder: Path, name: str = "report") -> Iterator[None]:
    """Keep other runs from writing `name` in `folder`. The claim ends when its process does."""
    created = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    lock = FileLock(folder.resolve() / f".{name}.lock", timeout=0, is_singleton=True)
    try:
        lock.acquire()
    except Timeout:
        remedy = "Wait for it to end, or choose another --out."
        raise InputError(folder, "is being written by another run", remedy) from None
    except OSError as error:
        raise unwritable(folder, error) from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):
            if not lock.is_locked:
                os.unlink(lock.lock_file)
        with suppress(OSError):
            for path in created:
                path.rmdir()


def remove_leftovers(out: Path) -> None:
    """Delete what a killed run staged, which may name patients. `out` must be claimed."""
    for folder in out.glob(f"{STAGING_PREFIX}*"):
        if any(path.name.startswith(REPORT_FILES) for path in folder.rglob("*")):
            shutil.rmtree(folder, ignore_errors=True)


def report_paths(out: Path, *, manuscript: bool = False) -> list[Path]:
    """List every file and folder that a report in `out` may consist of.

    An earlier manuscript is among them, since beside a new report it would pass for that one's.
    """
    products = [
        p for p in out.glob(PRODUCT_FOLDER.format("[0-9]*")) if (p / "result.json").exists()
    ]
    paths, folder = [*(out / name for name in REPORT_FILES), *products], out / MANUSCRIPT
    files = [path for path in folder.rglob("*") if path.is_file() and not is_clutter(path.name)]
    others = [path for path in files if not any(map(path.match, _MANUSCRIPT_FILES))]
    if not manuscript and others == files:
        return paths
    if others:
        cause = f"holds files of your own, such as {others[0].name}"
        raise InputError(folder, cause, "Move them, or choose another --out.")
    return [*paths, folder]


def swap_in(staged: Path, out: Path, earlier: Iterable[Path]) -> None:
    """Move the entries of `staged` into `out` in place of `earlier`, or else change nothing."""
    new = [(path, out / path.name) for path in sorted(staged.iterdir())]
    old = [(path, staged / f"{path.name}.old") for path in earlier if path.exists()]
    flush_to_disk(staged)
    done: list[tuple[Path, Path]] = []
    with _interrupts_held():
        try:
            for source, target in [*old, *new]:
                os.replace(source, target)
                done.append((source, target))
        except OSError as error:
            for source, target in reversed(done):
                with suppress(OSError):
                    os.replace(target, source)
            raise InputError(
                error.filename or out,
                f"cannot be replaced ({error.strerror})",
                "Close it if it is open, and run again.",
            ) from error


@contextmanager
def _interrupts_held() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
