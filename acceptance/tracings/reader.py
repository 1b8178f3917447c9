"""The one reader of tracings and predictions. It goes by a file's content."""

import json
import re
from pathlib import Path
from xml.etree.ElementTree import ParseError

from acceptance.tracings import tools
from acceptance.tracings.records import TracingFile
from acceptance.tracings.sheets import decode_text, read_bytes
from acceptance.tracings.tables import read_table
from models.errors import InputError

_SEE_DOCS = "Export it again, in a format that docs/tracings.md lists."
_IN_FOLDERS = {".txt", ".json", ".xml"}


def read_tracings(path: Path, *, predictions: bool = False) -> TracingFile:
    """Read a table, a tool's export, or a folder with one file for each image."""
    found = TracingFile(path, predictions=predictions)
    if path.is_dir():
        files = [f for f in sorted(path.rglob("*")) if f.is_file() and not f.name.startswith(".")]
        unused = sum(
            file.suffix.lower() not in _IN_FOLDERS
            or not _read_export(found, file, read_bytes(file), file.relative_to(path))
            for file in files
        )
        if unused:
            found.notes.append(f"{unused} of its {len(files)} files are not tracings")
    else:
        data = read_bytes(path)
        if not _read_export(found, path, data, Path(path.name)):
            if path.suffix.lower() == ".json":
                raise InputError(path, "is JSON, but not in a known format of points", _SEE_DOCS)
            read_table(found, data)
    found.check_names()
    return found


def _read_export(into: TracingFile, file: Path, data: bytes, relative: Path) -> bool:
    """False if it is not a tool's export."""
    if data.startswith((b"PK", b"\xd0\xcf")):
        return False
    text = decode_text(data, file).lstrip()
    try:
        if file.suffix.lower() == ".json" or re.match(r'\{\s*"|\[\s*\{', text):
            name = re.sub(r"(\.mrk)?\.json$", "", relative.as_posix(), flags=re.IGNORECASE)
            return tools.read_json(into, json.loads(text), file, name)
        if text.startswith(("<?xml", "<annotations")):
            tools.read_cvat(into, data)
        elif tools.is_isbi_text(text):
            tools.read_isbi_text(into, text, file)
        else:
            return False
    except KeyError as error:
        raise InputError(file, f"lacks or has an unexpected {error}", _SEE_DOCS) from error
    except (
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
        OverflowError,
        StopIteration,
        ParseError,
        RecursionError,
    ) as error:
        raise InputError(file, f"cannot be read as a tracing ({error})", _SEE_DOCS) from error
    return True
