"""The pairing of each row of a table with its film, and what the columns say of that film."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from acceptance.catalog.film_lookup import Candidates, candidates_of, with_names_that_fit
from acceptance.catalog.id_or_film import read_names
from acceptance.catalog.names import NameIndex
from acceptance.catalog.patients import person_in
from acceptance.catalog.row_joins import joined_rows
from acceptance.catalog.visits import OtherVisit, dates_of_film, other_visit, other_visits
from acceptance.images.folder import Folder
from acceptance.images.header import Header
from acceptance.scale.scales import BY_COLUMN, BY_PRODUCT
from acceptance.tables.film_clues import Named, Whose
from acceptance.tables.records import MOST_TRACERS, SUBGROUP_PREFIX, Tracing, TracingFile
from models.common.errors import InputError
from models.common.messages import Message, Private, Setting
from models.common.text import count, some
from models.common.values import Pair
from models.landmarks import ALL_LANDMARKS, LandmarkSet

Tracings = dict[str, list[Tracing]]
"""Rows of tracings or of a product's file, by the key of their film."""


@dataclass(frozen=True)
class PointsFile:
    """A file of tracings or predictions, and what in it was not used."""

    path: Path
    landmarks: LandmarkSet
    unused: tuple[str, ...]
    n_matched_loosely: int
    own_names: Mapping[str, str]
    """What the file calls each landmark."""
    ids_in_doubt: Sequence[Candidates] = ()
    """The rows whose name may be a film's, or a patient's ID."""
    has_known_ids: bool = False
    """Some row names a patient whose film is here."""
    other_visits: Mapping[str, OtherVisit] = field(default_factory=dict)
    """By the key of each film whose row has another date than it, both dates."""


@dataclass(frozen=True)
class Paired:
    """One file's rows, by the key of their film."""

    by_image: Tracings
    """One tracing for each tracer. A film that the index lacks keeps the file's name for it."""
    file: PointsFile


@dataclass(frozen=True)
class Stated:
    """What a table's optional columns say of one film."""

    device: str | None = None
    patient: str | None = None
    spacing_xy_mm: Pair | None = None
    spacing_source: str = BY_COLUMN
    """Who gave that pixel size."""
    from_product: frozenset[str] = frozenset()
    """Which of `device`, `patient` and `spacing_xy_mm` only a product's file gives."""
    age: float | None = None
    """In years."""
    sex: str | None = None
    others: Mapping[str, str] = field(default_factory=dict)
    """The columns that the user named as subgroups."""


def pair(
    file: TracingFile,
    index: NameIndex,
    strays: NameIndex | None = None,
    *,
    is_reference: bool = False,
) -> Paired:
    """Find the film of each row of one file.

    Args:
        file: Tracings, or a product's export.
        index: The films.
        strays: The folder's files that are no images, in case a row names one of those.
        is_reference: The file is the clinic's own.

    Returns:
        The rows by film. A film whose only file is in doubt gets that file, with a fault.

    Raises:
        InputError: A name in a table fits several films, or two of its rows disagree.
    """
    rows = with_names_that_fit(file, index)
    candidates = [candidates_of(row, index, by_patient=file.predictions) for row in rows]
    reading = read_names(candidates, index)

    by_tracer: dict[str, dict[tuple[str, str], list[Tracing]]] = {}
    in_doubt: Tracings = {}
    matched_loosely = set()
    for row, found, match in zip(rows, candidates, reading.matches, strict=True):
        doubt = found.doubt or _why_no_one_film(row, match.names, index)
        if doubt:
            for key in match.names:
                in_doubt[key] = [replace(row, fault=doubt, whose=row.whose or Whose())]
            continue
        if strays and not match.names:
            match = strays.find(row.image)
        if len(match.names) > 1:
            raise _fits_several_films(file, row, match.names)
        key = match.names[0] if match.names else _key_of_no_film(row, index)
        if match.names and match.loose:
            matched_loosely.add(key)
        by_tracer.setdefault(key, {}).setdefault((row.rater, row.session), []).append(row)

    by_image = dict(in_doubt)
    for key, tracers in by_tracer.items():
        by_image[key] = [joined_rows(same, index.dates_of(key)) for same in tracers.values()]
    summary = PointsFile(
        path=file.path,
        landmarks=file.landmarks,
        unused=tuple(dict.fromkeys(file.notes)),
        n_matched_loosely=len(matched_loosely),
        own_names={landmark: name for name, landmark in file.resolved.items()},
        ids_in_doubt=reading.in_doubt,
        has_known_ids=any(found.by_patient for found in candidates),
        other_visits=other_visits(by_image, index, is_reference=is_reference),
    )
    return Paired(by_image, summary)


def _why_no_one_film(row: Tracing, films: Sequence[str], index: NameIndex) -> Message | None:
    """A file that fits several films costs only its patient. So does a row of another visit."""
    if len(films) < 2:
        return None
    if not row.whose and not all(other_visit(row, index.dates_of(film)) for film in films):
        return None
    return Message(
        "fits {films} alike. Say which in {names}",
        films=Private(some(list(films), 3), instead="several films"),
        names=Setting("image_names"),
    )


def _key_of_no_film(row: Tracing, index: NameIndex) -> str:
    """The ID of a patient who has no film here may be spelled just as another's film is."""
    return f"patient {row.image}" if row.image in index.find(row.image).names else row.image


def _fits_several_films(file: TracingFile, row: Tracing, films: Sequence[str]) -> InputError:
    lines = list(dict.fromkeys(point.where for point in row.points.values()))
    where = some(lines or [row.where], 3)
    cause = f"'{row.image}' ({where}) fits {count(len(films), 'film')}: {some(sorted(films))}"
    remedy = "Name it by its path below the folder of films, with its extension."
    return InputError(file.path, cause, remedy)


def stated_by(tracings: Sequence[Tracing]) -> Stated:
    """Gather what the optional columns of one film's rows say of it.

    Raises:
        InputError: Two of the rows disagree.
    """
    if not tracings:
        return Stated()
    merged = Tracing(tracings[-1].source, tracings[0].image, rater="", where="")
    for tracing in tracings:
        for key, (value, where) in tracing.details.items():
            merged.describe(key, value, f"{tracing.source.name} {where}")
    usual_columns = {}
    subgroup_columns = {}
    for key in merged.details:
        if key.startswith(SUBGROUP_PREFIX):
            subgroup_columns[key.removeprefix(SUBGROUP_PREFIX)] = merged.detail(key)
        else:
            usual_columns[key] = merged.detail(key)
    return Stated(**usual_columns, others=subgroup_columns)


def _with_gaps_filled(
    own: Stated, exported: Sequence[Tracing], header: Header | None, spacing_xy_mm: Pair | None
) -> Stated:
    """A product's file is the thing under test, so it gives only what nothing else does."""
    is_known = {
        "device": own.device or _has_device_tags(header),
        "patient": own.patient or (header and person_in(header)),
        "spacing_xy_mm": own.spacing_xy_mm or spacing_xy_mm or (header and header.spacing),
    }
    gaps = [key for key in is_known if not is_known[key]]
    filled = {}
    for key in gaps:
        offered = [row.detail(key) for row in exported if row.detail(key)]
        if offered:
            filled[key] = offered[0]
    source = BY_PRODUCT if "spacing_xy_mm" in filled else own.spacing_source
    return replace(own, **filled, spacing_source=source, from_product=frozenset(filled))


def _has_device_tags(header: Header | None) -> bool:
    return header is not None and any(header.device_tags.values())


@dataclass(frozen=True)
class Pairing:
    """Every file's rows, each under the film that it names."""

    index: NameIndex
    files: list[PointsFile]
    """The files of tracings."""
    traced: Tracings
    listed: Tracings
    """Rows of the tracings that describe a film and give no point."""
    exported: Tracings
    """The products' rows."""

    def details(self, folder: Folder, spacing_xy_mm: Pair | None) -> dict[str, Stated]:
        """Gather what the files' optional columns say of each film.

        Args:
            folder: The films. Their tags, like the tracings, go before a product's file.
            spacing_xy_mm: The pixel size that the user gave for all films, which does so too.

        Returns:
            By the key of each film that a file mentions, what is stated of it.

        Raises:
            InputError: Two rows of the tracings disagree about a film.
        """
        stated = {}
        for key, rows in self.traced.items():
            exported = self.exported.get(key, ())
            header = folder.headers.get(key)
            stated[key] = _with_gaps_filled(stated_by(rows), exported, header, spacing_xy_mm)
        stated |= self._on_devices_of_the_product(stated, folder)
        stated |= {key: stated_by(rows) for key, rows in self.listed.items()}

        # Of any other untraced film, a product's file may give the pixel size and no more.
        for key, rows in self.exported.items():
            if key in folder.headers and key not in self.traced:
                own = stated.get(key, Stated())
                filled = _with_gaps_filled(own, rows, folder.headers[key], spacing_xy_mm)
                stated[key] = replace(filled, device=own.device, patient=own.patient)
        return stated

    def _on_devices_of_the_product(
        self, of_traced: Mapping[str, Stated], folder: Folder
    ) -> dict[str, Stated]:
        """The films of any device that only a product's file names, so that it is not forgotten."""
        by_product = {key: rows[0].detail("device") or "" for key, rows in self.exported.items()}
        traced_devices = set()
        for key, stated in of_traced.items():
            traced_devices.add((stated.device or "").casefold())
            traced_devices.add(by_product.get(key, "").casefold())
        films = {}
        for key, device in by_product.items():
            is_new = device and device.casefold() not in traced_devices
            if is_new and not _has_device_tags(folder.headers.get(key)):
                films[key] = Stated(device=device, from_product=frozenset({"device"}))
        return films


def pair_files(
    gt: Sequence[TracingFile],
    exported: Sequence[TracingFile],
    folder: Folder | None,
    copies: Mapping[str, str],
    names_are: Named | None = None,
) -> Pairing:
    """Find the film of each row of the tracings and of the products' files.

    Args:
        gt: The files of tracings.
        exported: The products' files.
        folder: The films. With none, the films are those that the tracings name.
        copies: By the name of each renamed copy, the film that it was made from.
        names_are: What the user says of names that may be patients' IDs as well as films'.

    Returns:
        The rows by film, and the index in which the products' rows were looked up.

    Raises:
        InputError: A name fits several films, or a file names none of the films.
    """
    strays = NameIndex(folder.strays if folder else ())
    files = []
    traced: Tracings = {}
    listed: Tracings = {}
    index = index_of(folder, traced, copies, names_are)
    for file in gt:
        paired = pair(file, index, strays, is_reference=True)
        files.append(paired.file)
        for key, rows in paired.by_image.items():
            gathered = traced if any(map(_is_traced, rows)) else listed
            gathered.setdefault(key, []).extend(rows)
        index = index_of(folder, traced, copies, names_are)
    if gt:
        _check_traced(gt[0].path, traced, folder)
    listed = {key: rows for key, rows in listed.items() if key not in traced}
    return Pairing(index, files, traced, listed, _pair_exports(exported, index, traced))


def _names_in(folder: Folder) -> list[str]:
    return [*folder.headers, *folder.unreadable]


def _uids_in(folder: Folder) -> dict[str, str]:
    headers = folder.headers.items()
    return {key: header.sop_instance_uid for key, header in headers if header.sop_instance_uid}


def index_of(
    folder: Folder | None, traced: Tracings, copies: Mapping[str, str], names_are: Named | None
) -> NameIndex:
    """The films, with the patient and the dates of each as far as they are known."""
    found = folder or Folder()
    names = _names_in(folder) if folder else list(traced)
    dates = {key: dates_of_film(key, found.headers.get(key)) for key in names}
    headers = found.headers.items()
    patients = [(key, header.patient_id) for key, header in headers if header.patient_id]
    for key, rows in traced.items():
        patients += [(key, row.detail("patient")) for row in rows if row.detail("patient")]
        # Where the tags give no date, the clinic's own table may.
        stated_days = frozenset().union(*(row.dates.of_film for row in rows))
        if key in dates and not dates[key].of_film:
            dates[key] = dates[key]._replace(of_film=stated_days)
    return NameIndex(names, _uids_in(found), copies, patients, dates, names_are)


def _is_traced(row: Tracing) -> bool:
    """Whether it gives a value or a landmark. One that is marked twice counts too."""
    points = row.points | row.further
    landmarks = [point for name, point in points.items() if name in ALL_LANDMARKS]
    return bool(row.values or row.repeated) or any(point.placed for point in landmarks)


def _check_traced(path: Path, traced: Tracings, folder: Folder | None) -> None:
    for key, tracings in traced.items():
        if len(tracings) > MOST_TRACERS:
            raise InputError(
                tracings[-1].source,
                f"gives '{key}' {len(tracings)} tracers, past the limit of {MOST_TRACERS}",
                "Check that the `rater` column names the tracer.",
            )
    if not traced:
        raise InputError(path, "holds no traced point", "Fill in the x and y columns.")
    if folder and traced.keys().isdisjoint(_names_in(folder)):
        raise InputError(
            path,
            f"names none of the films in the folder (it has {some(list(traced), 3)})",
            "`image` must be a path below the folder, a file name, a stem or a SOPInstanceUID.",
        )


def _pair_exports(exported: Sequence[TracingFile], index: NameIndex, traced: Tracings) -> Tracings:
    of_all_files: Tracings = {}
    for file in exported:
        by_image = pair(file, index).by_image
        names = some(list(by_image), 3)
        if not traced and not any(index.find(name).names for name in by_image):
            cause = f"names none of the films in the folder (it has {names})"
            raise InputError(file.path, cause, "Name each by its path below the folder.")
        if traced and traced.keys().isdisjoint(by_image):
            cause = f"names none of the traced films (it has {names})"
            raise InputError(file.path, cause, "Name the films as the tracings do.")
        for key, rows in by_image.items():
            of_all_files.setdefault(key, []).extend(rows)
    return of_all_files
