"""The one reader of tracings and predictions. It goes by a file's content."""

import io
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import ParseError

from acceptance.tracings.formats import FORMATS, dicom
from acceptance.tracings.naming import Meanings
from acceptance.tracings.records import TracingFile
from acceptance.tracings.source import Source
from acceptance.tracings.tables import read_table
from acceptance.tracings.unread import unread_format
from models.common.errors import InputError
from models.common.files import check_size, read_bytes
from models.common.text import some

_SEE_DOCS = "Export it again, in a format that docs/tracings.md lists."
_IN_FOLDERS = {".txt", ".json", ".xml", ".fcsv", ".tps", ".csv", ".tsv", ".xls"}
_MALFORMED = (
    ValueError, TypeError, AttributeError, IndexError, OverflowError, StopIteration, ParseError,
    RecursionError,
)  # fmt: skip


def read_tracings(
    path: Path,
    *,
    predictions: bool = False,
    encoding: str | None = None,
    meanings: Meanings | None = None,
    subgroups: Sequence[str] = (),
) -> TracingFile:
    """Read a table, a tool's export, or a folder or zip with one file for each film.

    The points stay in the file's own frame. In `predictions`, a point that is not a number is
    one that the product omitted; in tracings it is an error.
    """
    found = TracingFile(path, predictions=predictions, subgroups=subgroups)
    source = None if path.is_dir() else Source(path, path.name, read_bytes(path), encoding)
    if source is None:
        _read_several(_in_folder(path, encoding), found)
    elif marked := dicom.marked_in(source):
        dicom.read_together([(source.name, marked)], found)
    elif unread := unread_format(source):
        raise InputError(path, f"is {unread[0]}, which is not read", unread[1])
    elif members := _in_zip(source):
        _read_several(members, found)
    elif not _read_export(source, found):
        if source.json is not None:
            raise InputError(path, "is JSON, but not in a known format of points", _SEE_DOCS)
        read_table(source, found)
    found.settle(meanings or {})
    return found


def _wanted(name: str, opener: Callable[[], IO[bytes]]) -> bool:
    if Path(name).suffix.lower() in _IN_FOLDERS:
        return True
    # An archive's export may have any suffix, or none.
    with suppress(OSError), opener() as file:
        return dicom.is_result(file.read(dicom.START_BYTES))
    return False


def _in_folder(folder: Path, encoding: str | None) -> Iterator[Source]:
    for file in sorted(folder.rglob("*")):
        if file.is_file() and not file.name.startswith("."):
            data = read_bytes(file) if _wanted(file.name, partial(io.FileIO, file)) else b""
            yield Source(file, file.relative_to(folder).as_posix(), data, encoding)


def _in_zip(source: Source) -> list[Source]:
    """Nothing for a file that is no zip, or is a workbook."""
    if not source.is_zip or source.path.suffix.lower() in (".xlsx", ".ods"):
        return []
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return []
            members = [m for m in archive.infolist() if not m.is_dir() and "/._" not in m.filename]
            wanted = [m for m in members if _wanted(m.filename, partial(archive.open, m))]
            check_size(source.path, sum(m.file_size for m in wanted))
            data = {member: archive.read(member) for member in wanted}
            return [
                Source(source.path / name, name, data.get(member, b""), source.encoding)
                for member in members
                if (name := member.filename.lstrip("/"))
            ]
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError) as error:
        raise InputError(source.path, f"is not a readable zip ({error})", _SEE_DOCS) from error


def _read_several(sources: Iterable[Source], into: TracingFile) -> None:
    others = []
    results = []
    total = 0
    for source in sources:
        total += 1
        if marked := dicom.marked_in(source):
            results.append((source.name, marked))
        # Tables are left to be given one by one: a folder of them may hold the product's too.
        elif not source.data or unread_format(source) or not _read_export(source, into):
            others.append((source.path.suffix.lower() or "none", unread_format(source)))
    dicom.read_together(results, into)
    if total == len(others):
        kinds = some(sorted({unread[0] if unread else suffix for suffix, unread in others}))
        remedy = next(
            (unread[1] for _, unread in others if unread),
            f"Give a table by its own name. {_SEE_DOCS}",
        )
        raise InputError(
            into.path, f"holds no tool's export that is read (it has: {kinds or 'nothing'})", remedy
        )
    if others:
        into.notes.append(f"{len(others)} of its {total} files are not tracings")


def _read_export(source: Source, into: TracingFile) -> bool:
    """False if it is not a tool's export."""
    try:
        if known := next((format for format in FORMATS if format.recognises(source)), None):
            known.read(source, into)
    except KeyError as error:
        raise InputError(source.path, f"lacks or has an unexpected {error}", _SEE_DOCS) from error
    except _MALFORMED as error:
        cause = f"cannot be read as a tracing ({error})"
        raise InputError(source.path, cause, _SEE_DOCS) from error
    return known is not None
