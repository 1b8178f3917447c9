"""Whether a sheet or a row is of the same visit as a film, going by the dates of both."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from acceptance.catalog.names import NameIndex
from acceptance.images.deidentified import COPY_NAME
from acceptance.images.header import Header
from acceptance.tables.dates import Dates, Days, dates_in
from acceptance.tables.records import Tracing

_LEAST_DAYS_OF_ONE_EXPORT = 3
"""One later date on the sheets of films from so many days is the day of the export."""


class OtherVisit(NamedTuple):
    """A sheet or a row whose date is not that of its film."""

    where: str
    days: Days
    """Every day that its dates may mean."""
    film_days: Days


def dates_of_film(key: str, header: Header | None) -> Dates:
    """Gather a film's dates from its tags, and from the name of its file."""
    file_name = posixpath.basename(key)
    # A number of eight digits is no date if it is the whole name, or the patient's ID.
    ids = {posixpath.splitext(file_name)[0], header.patient_id if header else None}
    without_ids = re.sub(r"\d{8,}", lambda number: "" if number[0] in ids else number[0], file_name)
    named = dates_in([("", without_ids)])
    in_the_name = named.of_film | named.unexplained
    if header is None:
        return Dates(unexplained=in_the_name, of_birth=named.of_birth)
    born = dates_in([("birth", header.birth_date)]).of_birth
    return Dates(header.days, in_the_name, of_birth=born | named.of_birth)


def is_of_its_day(row: Tracing, film: Dates) -> bool:
    """Tell whether a row has its film's date. With no other, the day of its analysis serves."""
    days = _stated_days(row.dates, film) or row.dates.of_sheet
    return not days.isdisjoint(_film_days(film, row.dates))


def films_of_its_day(row: Tracing, films: Sequence[str], index: NameIndex) -> list[str]:
    """Those of `films` that have the row's date."""
    return [film for film in films if is_of_its_day(row, index.dates_of(film))]


def other_visit(row: Tracing, film: Dates, *, is_reference: bool = False) -> OtherVisit | None:
    """Compare a row's dates with its film's.

    Args:
        row: A table's row, or one patient's file.
        film: The film's dates.
        is_reference: The row is the clinic's. A plain date in its table is that of the tracing.

    Returns:
        Both sides' days, if both have some and they cannot be of one visit.
    """
    film_days = _film_days(film, row.dates)
    if not film_days:
        return None
    days = _stated_days(row.dates, film)
    made_on = row.dates.of_sheet
    if is_reference and not row.whose and not row.dates.of_film:
        made_on |= days
        days = frozenset()
    if days:
        return OtherVisit(row.where, days, film_days) if days.isdisjoint(film_days) else None
    if made_on and max(made_on) < min(film_days):
        return OtherVisit(row.where, made_on, film_days)
    return None


def other_visits(
    rows_by_film: Mapping[str, Sequence[Tracing]], index: NameIndex, *, is_reference: bool
) -> dict[str, OtherVisit]:
    """Find the films that were given a row of another day.

    Args:
        rows_by_film: One file's rows, by the key of their film.
        index: The films.
        is_reference: The rows are the clinic's.

    Returns:
        By the key of each such film, the dates that differ.
    """
    found = {}
    later_by_days: dict[Days, list[str]] = defaultdict(list)
    for key, rows in rows_by_film.items():
        for row in rows:
            visit = other_visit(row, index.dates_of(key), is_reference=is_reference)
            if visit is None or _names_the_very_picture(row, index):
                continue
            found[key] = visit
            if not row.dates.of_film and max(visit.days) > max(visit.film_days):
                later_by_days[visit.days].append(key)

    of_one_export = set()
    for keys in later_by_days.values():
        if len({found[key].film_days for key in keys}) >= _LEAST_DAYS_OF_ONE_EXPORT:
            of_one_export.update(keys)
    return {key: visit for key, visit in found.items() if key not in of_one_export}


def _names_the_very_picture(row: Tracing, index: NameIndex) -> bool:
    """A UID, or the name of a copy, which is made from the pixels, fits no other visit's film."""
    names = [row.image, *(row.whose.ids if row.whose else ())]
    return any(COPY_NAME.search(name) or index.has_uid(name) for name in names)


def _stated_days(row: Dates, film: Dates) -> Days:
    """A date in a file's name is explained if the sheet or the tags give it a label."""
    of_birth = row.of_birth | film.of_birth
    labelled_as_the_films = row.of_film - of_birth
    unlabelled = row.unexplained - of_birth - row.of_sheet
    return labelled_as_the_films or unlabelled


def _film_days(film: Dates, row: Dates) -> Days:
    return film.of_film | (film.unexplained - film.of_birth - row.of_birth)
