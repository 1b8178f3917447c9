"""The Aariz data set: one JSON file for each film, in a folder for each tracer."""

from acceptance.tables.records import Point, TracingFile
from acceptance.tables.sources import Source


def recognises(source: Source) -> bool:
    """Look for JSON with a list of `landmarks`, each of which has a `value`."""
    if not source.has_keys("landmarks") or not isinstance(source.json["landmarks"], list):
        return False
    return all(isinstance(mark, dict) and "value" in mark for mark in source.json["landmarks"])


def read(source: Source, into: TracingFile) -> None:
    """Add one film's points, in pixels. The file names the film, and its folder the tracer."""
    file = source.path
    tracing = into.tracing(file.stem, file.parent.name, file.name)
    for number, mark in enumerate(source.json["landmarks"], 1):
        name = mark["symbol"] if mark.get("symbol") else mark["title"]
        x = float(mark["value"]["x"])
        y = float(mark["value"]["y"])
        into.add(tracing, name, Point(x, y, f"{file.name} point {number}"))
