"""Any other JSON that holds points: by name or in order, for one film or for many."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from acceptance.tables.columns import heading_key
from acceptance.tables.film_clues import clues_in_fields, is_id_heading, whose
from acceptance.tables.numbers import parse_decimal
from acceptance.tables.records import Point, Tracing, TracingFile
from acceptance.tables.sources import Source
from models.common.messages import Message

_NAME_KEYS = ("name", "label", "landmark", "symbol", "title", "abbreviation", "id")
_PLACE_KEYS = ("point", "position", "xy", "coordinates")
_FILM_KEYS = ("image", "imagename", "imagepath", "imageid", "file", "filename", "film")
_LEAST_POINTS = 3

_Field = tuple[str, str]
"""The key and the value of a field that is a text or a whole number."""


class _JsonPoint(NamedTuple):
    name: str | None
    x: float
    y: float
    film: str | None
    """What the point itself calls its film, if anything."""


class _PointSet(NamedTuple):
    film: str
    """What the file calls it, if anything."""
    fields: list[_Field]
    """Those of the objects around the points."""
    points: list[_JsonPoint]


def recognises(source: Source) -> bool:
    """Look for JSON with a list or an object of points anywhere in it.

    A list whose points name several films is a table, and is left to the reader of tables.
    """
    point_sets = list(_point_sets(source.json, "", []))
    return bool(point_sets) and not any(_is_of_several_films(found) for found in point_sets)


def read(source: Source, into: TracingFile) -> None:
    """Add each set of points. A file with one set is one film's, and goes by its own name."""
    point_sets = list(_point_sets(source.json, "", []))
    for number, (film, fields, points) in enumerate(point_sets, 1):
        if len(point_sets) == 1 and (source.is_one_of_several or not film):
            clues = whose(source.name, [*fields, ("image", film)])
            tracing = into.tracing(source.own_name, "", source.name, whose=clues)
        elif film:
            where = f"{source.name} set {number}"
            tracing = into.tracing(film, "", where, clues=clues_in_fields(film, fields))
        else:
            raise ValueError(
                Message("it does not say whose its set of points number {n} is", n=number)
            )
        _add_points(points, tracing, source, into)


def _is_of_several_films(point_set: _PointSet) -> bool:
    films = {point.film for point in point_set.points if point.film}
    return len(films) > 1


def _add_points(
    found: list[_JsonPoint], tracing: Tracing, source: Source, into: TracingFile
) -> None:
    """Points with no name are numbered by their order, unless others have names."""
    unnamed = []
    for number, (name, x, y, _) in enumerate(found, 1):
        point = Point(x, y, f"{source.name} point {number}")
        if name is None:
            unnamed.append(point)
        else:
            into.add(tracing, name, point)
    if len(unnamed) == len(found):
        into.add_in_order(tracing, unnamed)


def _point_sets(node: Any, film: str, outer_fields: list[_Field]) -> Iterator[_PointSet]:
    entries = _entries_of(node)
    candidates = (_as_point(key, item) for key, item in entries)
    points = [point for point in candidates if point is not None]
    n_gaps = sum(key is None and item is None for key, item in entries)
    if len(points) - n_gaps >= _LEAST_POINTS:
        yield _PointSet(film, outer_fields, points)
        return
    fields = [(key, str(item)) for key, item in entries if key and isinstance(item, str | int)]
    ids = [value for key, value in fields if heading_key(key) in _FILM_KEYS]
    if film or not outer_fields:
        ids += [value for key, value in fields if is_id_heading(key)]
    nested = [(key, item) for key, item in entries if isinstance(item, dict | list)]
    # Only in an object that does nothing but map names to contents is a key a film's name.
    keys_are_films = len(nested) > 1 and not fields
    for key, item in nested:
        if ids:
            inner_film = ids[0]
        elif key and keys_are_films:
            inner_film = key
        else:
            inner_film = film
        yield from _point_sets(item, inner_film, [*outer_fields, *fields])


def _entries_of(node: Any) -> list[tuple[str | None, Any]]:
    """An object's keys and values, or a list's items with no keys."""
    if isinstance(node, dict):
        return list(node.items())
    if isinstance(node, list):
        return [(None, item) for item in node]
    return []


def _as_point(name: str | None, item: Any) -> _JsonPoint | None:
    """Return None for an item that is neither a pair of numbers nor an object that holds one."""
    if item is None and name is None:  # A gap in a list keeps its place in the order.
        return _JsonPoint(None, math.nan, math.nan, None)
    pair = item
    film = None
    if isinstance(item, dict):
        fields = {heading_key(key): value for key, value in item.items()}
        if not name:
            name = _first_text(fields, _NAME_KEYS)
        film = _first_text(fields, _FILM_KEYS)
        pair = _pair_in(fields)
    if not isinstance(pair, list) or len(pair) != 2:
        return None
    if any(isinstance(value, dict | list) for value in pair):
        return None
    try:
        return _JsonPoint(name, _coordinate(pair[0]), _coordinate(pair[1]), film)
    except ValueError:
        return None


def _first_text(fields: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    for key in keys:
        if key in fields:
            return str(fields[key])
    return None


def _pair_in(fields: dict[str, Any]) -> Any:
    places = [fields[key] for key in _PLACE_KEYS if key in fields]
    place = places[0] if places else fields
    if isinstance(place, dict) and "x" in place and "y" in place:
        return [place["x"], place["y"]]
    return place


def _coordinate(value: object) -> float:
    return math.nan if value is None else parse_decimal(str(value))
