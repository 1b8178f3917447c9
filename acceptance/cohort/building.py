"""From a folder and tracings to the cohort. Each step returns new values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from acceptance.cohort.confirming import with_poses_confirmed, with_traced_sizes
from acceptance.cohort.decoding import Progress, Viewer, with_digests
from acceptance.cohort.describing import GIVE_SCALE, describe, other_view, why_unscored
from acceptance.cohort.films import Cohort, Film, PointsFile
from acceptance.cohort.matching import read_points
from acceptance.cohort.names import NameIndex
from acceptance.cohort.pairing import Stated, has_points, pair, stated_by, with_gaps_filled
from acceptance.cohort.patients import share_anonymous_id, with_patients
from acceptance.cohort.placing import check_stated_units, with_tracings
from acceptance.cohort.reading import Reading
from acceptance.cohort.units import Unit, assign_units, device_tags
from acceptance.images.folder import Folder, scan
from acceptance.scale.by_hand import Ruler
from acceptance.tracings.frames import Side
from acceptance.tracings.naming import read_rows
from acceptance.tracings.records import MOST_TRACERS, Tracing, TracingFile
from models.common.errors import InputError
from models.common.text import some
from models.landmarks import LandmarkSet

Tracings = dict[str, list[Tracing]]
"""By the key of their film."""


def read_gt(paths: Sequence[Path], reading: Reading) -> list[TracingFile]:
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("--gt", "names one file twice", "Give it once for each tracer.")
    files = [read_points(path, Side.GT, reading) for path in paths]
    for file in files:
        check_stated_units(file, reading.frame, Side.GT)
    return files


def build_cohort(
    images: Path | None,
    gt: Sequence[TracingFile],
    reading: Reading,
    *,
    exported: Sequence[TracingFile] = (),
    viewers: Sequence[Viewer] = (),
    progress: Progress | None = None,
) -> Cohort:
    """Only traced films are decoded, once every fault that would stop the run has been raised.

    `exported` are products' files, read here only for the columns that describe the images.
    """
    folder = scan(images, device_tags(reading.group_by)) if images else None
    index, files, traced, listed = _pair_tracings(gt, folder, _copies(reading))
    offered = _pair_exports(exported, index, traced)
    found = folder or Folder()
    stated = {
        key: with_gaps_filled(
            stated_by(rows), offered.get(key, ()), found.headers.get(key), reading
        )
        for key, rows in traced.items()
    }
    untraced = _untraced_units(offered, stated, found)
    untraced |= {key: stated_by(rows) for key, rows in listed.items()}
    stated |= untraced
    for key in offered.keys() & found.headers.keys() - traced.keys():
        own = stated.get(key, Stated())
        filled = with_gaps_filled(own, offered[key], found.headers[key], reading)
        stated[key] = replace(
            own,
            spacing_xy_mm=filled.spacing_xy_mm,
            from_product=filled.from_product,
        )
    films = {}
    for number, key in enumerate(
        dict.fromkeys([*traced, *found.headers, *found.unreadable, *untraced]), 1
    ):
        name = traced[key][0].image if key in traced else key
        label = f"image-{number:04}" if reading.anonymize else name
        films[key] = describe(
            key, label, found.headers.get(key), stated.get(key, Stated()), reading
        )
    passed_over = {
        key: replace(film, unscored=reason)
        for key, film in films.items()
        if key not in traced
        and (reason := found.unreadable.get(key) or other_view(film.header, reading, traced=False))
    }
    films = {key: film for key, film in films.items() if key not in passed_over}
    units = _units(films, traced, stated, reading, has_images=bool(folder))
    landmarks = LandmarkSet(name for file in files for name in file.landmarks)
    for key, film in films.items():
        films[key] = film = replace(film, unit=units.get(key))
        if tracings := traced.get(key):
            size_wh = film.size_wh or next((t.size_wh for t in tracings if t.size_wh), None)
            film = replace(film, size_wh=size_wh, unscored=why_unscored(film, folder, reading))
            films[key] = with_tracings(film, tracings, reading.frame, landmarks)
    for file in read_gt(reading.gt_disputed, reading):
        for key, tracings in pair(file, index).by_image.items():
            if (
                key in films
                and key not in traced
                and films[key].scale
                and not films[key].traced.tracers
            ):
                settled = with_tracings(films[key], tracings, reading.frame, landmarks)
                films[key] = replace(films[key], traced=settled.traced)
    rulers = tuple(_on_its_film(ruler, index, films) for ruler in reading.rulers)
    posed = with_poses_confirmed([films[key] for key in traced], reading)
    decoded = with_digests(posed, reading, viewers, progress)
    decoded = with_traced_sizes(decoded, {film.unit for _, film in rulers}, reading)
    one_id = not any(said.patient for said in stated.values()) and share_anonymous_id(decoded)
    return Cohort(
        reading,
        images,
        tuple(files),
        landmarks,
        with_patients(decoded, offered, ignore_ids=one_id),
        tuple(film for key, film in films.items() if key not in traced),
        tuple(passed_over.values()),
        tuple(name for name in found.strays if name not in traced),
        index,
        rulers,
        one_id,
    )


def _copies(reading: Reading) -> dict[str, str]:
    if not reading.image_names:
        return {}
    rows = read_rows(reading.image_names, ("name", "image"), reading.encoding)
    return {row["name"]: row["image"] for _, row in rows}


def _pair_tracings(
    gt: Sequence[TracingFile], folder: Folder | None, copies: Mapping[str, str]
) -> tuple[NameIndex, list[PointsFile], Tracings, Tracings]:
    """The films' index, the files, the tracings, and the rows that list an image with no points."""
    found = folder or Folder()
    uids = {name: h.sop_instance_uid for name, h in found.headers.items() if h.sop_instance_uid}
    index, strays = (
        NameIndex([*found.headers, *found.unreadable], uids, copies),
        NameIndex(found.strays),
    )
    files: list[PointsFile] = []
    traced: Tracings = {}
    listed: Tracings = {}
    for file in gt:
        paired = pair(file, index, strays)
        files.append(paired.file)
        for key, tracings in paired.by_image.items():
            (traced if has_points(tracings) else listed).setdefault(key, []).extend(tracings)
        if not folder:
            index = NameIndex(traced, copies=copies)
    for key, tracings in traced.items():
        if len(tracings) > MOST_TRACERS:
            raise InputError(
                tracings[-1].source,
                f"gives '{key}' {len(tracings)} tracers, past the limit of {MOST_TRACERS}",
                "Check that the `rater` column names the tracer.",
            )
    if gt and not traced:
        raise InputError(gt[0].path, "holds no traced point", "Fill in the x and y columns.")
    if gt and folder and traced.keys().isdisjoint([*folder.headers, *folder.unreadable]):
        raise InputError(
            gt[0].path,
            f"names none of the images in the folder (it has {some(list(traced), 3)})",
            "`image` must be a path below the folder, a file name, a stem or a SOPInstanceUID.",
        )
    return index, files, traced, {key: rows for key, rows in listed.items() if key not in traced}


def _pair_exports(exported: Sequence[TracingFile], index: NameIndex, traced: Tracings) -> Tracings:
    offered: Tracings = {}
    for file in exported:
        by_image = pair(file, index).by_image
        if not traced and not any(index.find(name).names for name in by_image):
            cause = f"names none of the images in the folder (it has {some(list(by_image), 3)})"
            raise InputError(file.path, cause, "Name each by its path below the folder.")
        if traced and traced.keys().isdisjoint(by_image):
            raise InputError(
                file.path,
                f"names none of the traced images (it has {some(list(by_image), 3)})",
                "Name the images as the tracings do.",
            )
        for key, found in by_image.items():
            offered.setdefault(key, []).extend(found)
    return offered


def _untraced_units(
    offered: Tracings, stated: Mapping[str, Stated], folder: Folder
) -> dict[str, Stated]:
    """The images of any unit that only a product's file knows of, lest it be forgotten."""
    devices = {key: rows[0].detail("device") or "" for key, rows in offered.items()}
    traced = {
        name.casefold()
        for key, said in stated.items()
        for name in (said.device or "", devices.get(key, ""))
    }
    return {
        key: Stated(device=name, from_product=frozenset({"device"}))
        for key, name in devices.items()
        if name
        and name.casefold() not in traced
        and not (key in folder.headers and any(folder.headers[key].device_tags.values()))
    }


def _units(
    films: Mapping[str, Film],
    traced: Tracings,
    stated: Mapping[str, Stated],
    reading: Reading,
    *,
    has_images: bool,
) -> dict[str, Unit]:
    """Left out are films of no knowable unit: lost files, and plain pictures beside traced ones."""
    names = {key: said.device for key, said in stated.items() if said.device and key in films}
    headers = {key: film.header for key, film in films.items()}
    # A `device` column may rename a unit, whose untraced films must not pass for another unit's.
    renamed = {
        tuple(header.device_tags.values()): names.get(key)
        for key in traced
        if (header := headers[key])
    }
    for key, header in headers.items():
        name = renamed.get(tuple(header.device_tags.values())) if header else None
        if name and key not in traced and header and header.is_dicom:
            names.setdefault(key, name)
    known = {
        key: header
        for key, header in headers.items()
        if key in names
        or not traced
        or (bool(header or not has_images) if key in traced else header and header.is_dicom)
    }
    return assign_units(known, names, by_chosen_tags=bool(reading.group_by))


def _on_its_film(ruler: Ruler, index: NameIndex, films: Mapping[str, Film]) -> tuple[Ruler, Film]:
    source, found = f"--ruler {ruler}", index.find(ruler.image).names
    film = films.get(found[0]) if len(found) == 1 else None
    if not film or not film.unit:
        remedy = "Give its path below the folder of images."
        raise InputError(source, "does not name one cephalogram", remedy)
    if not film.scale:
        raise InputError(source, "names an image with no pixel size", GIVE_SCALE)
    ends = zip((*ruler.start_px, *ruler.end_px), (film.size_wh or ()) * 2, strict=False)
    if not all(-1 <= value <= size for value, size in ends):
        raise InputError(source, "has a point outside the image", "Give stored pixels.")
    return replace(ruler, image=film.label), film
