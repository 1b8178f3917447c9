"""From a folder and tracings to the cohort. Each step returns new values."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from acceptance.cohort.confirming import with_poses_confirmed, with_traced_sizes
from acceptance.cohort.decoding import Progress, Viewer, with_digests
from acceptance.cohort.describing import GIVE_SCALE, describe, other_view, why_unscored
from acceptance.cohort.films import Cohort, Film
from acceptance.cohort.names import NameIndex
from acceptance.cohort.pairing import (
    Paired,
    Stated,
    Tracings,
    pair,
    pair_files,
)
from acceptance.cohort.patients import share_anonymous_id, with_patients
from acceptance.cohort.placing import with_tracings
from acceptance.cohort.reading import Reading
from acceptance.cohort.units import Unit, assign_units, device_tags
from acceptance.images.folder import Folder, scan
from acceptance.scale.by_hand import Ruler
from acceptance.tracings.records import TracingFile
from models.common.errors import InputError
from models.landmarks import LandmarkSet

Films = dict[str, Film]
"""By key."""


def build_cohort(
    images: Path | None,
    gt: Sequence[TracingFile],
    reading: Reading,
    *,
    exported: Sequence[TracingFile] = (),
    disputed: Sequence[TracingFile] = (),
    copies: Mapping[str, str] | None = None,
    viewers: Sequence[Viewer] = (),
    progress: Progress | None = None,
) -> Cohort:
    """Pair the films with their tracings, and settle each one's unit, scale, pose and patient.

    `exported` are products' files, read here only for the columns that describe the films.
    Only traced films are decoded, once every fault that would stop the run has been raised.
    """
    folder = scan(images, device_tags(reading.group_by)) if images else None
    pairing = pair_files(gt, exported, folder, copies or {})
    stated = pairing.details(folder or Folder(), reading)
    films, passed_over = _described(folder or Folder(), pairing.traced, stated, reading)
    units = _units(films, pairing.traced, stated, reading, has_images=bool(folder))
    films = {key: replace(film, unit=units.get(key)) for key, film in films.items()}
    landmarks = LandmarkSet(name for file in pairing.files for name in file.landmarks)
    for key, tracings in pairing.traced.items():
        size_wh = films[key].size_wh or next((t.size_wh for t in tracings if t.size_wh), None)
        film = replace(
            films[key], size_wh=size_wh, unscored=why_unscored(films[key], folder, reading)
        )
        films[key] = with_tracings(film, tracings, reading.frame, landmarks)
    untraced = {key: film for key, film in films.items() if key not in pairing.traced}
    for file in disputed:
        untraced |= _with_later_tracings(untraced, pair(file, pairing.index), reading, landmarks)
    rulers = tuple(_on_its_film(ruler, pairing.index, films) for ruler in reading.rulers)

    traced = with_poses_confirmed([films[key] for key in pairing.traced], reading)
    traced = with_digests(traced, reading, viewers, progress)
    traced = with_traced_sizes(traced, {film.unit for _, film in rulers}, reading)
    one_id = not any(said.patient for said in stated.values()) and share_anonymous_id(traced)
    return Cohort(
        reading=reading,
        images=images,
        files=tuple(pairing.files),
        landmarks=landmarks,
        films=with_patients(traced, pairing.exported, ignore_ids=one_id),
        untraced=tuple(untraced.values()),
        passed_over=passed_over,
        strays=tuple(name for name in (folder or Folder()).strays if name not in pairing.traced),
        index=pairing.index,
        rulers=rulers,
        one_patient_id=one_id,
    )


def _described(
    folder: Folder, traced: Tracings, stated: Mapping[str, Stated], reading: Reading
) -> tuple[Films, tuple[Film, ...]]:
    """The cephalograms, and the untraced files that are damaged or show another view."""
    films, passed_over = {}, []
    keys = dict.fromkeys([*traced, *folder.headers, *folder.unreadable, *stated])
    for number, key in enumerate(keys, 1):
        name = traced[key][0].image if key in traced else key
        label = f"image-{number:04}" if reading.anonymize else name
        film = describe(key, label, folder.headers.get(key), stated.get(key, Stated()), reading)
        reason = folder.unreadable.get(key) or other_view(film.header, reading, traced=False)
        if reason and key not in traced:
            passed_over.append(replace(film, unscored=reason))
        else:
            films[key] = film
    return films, tuple(passed_over)


def _with_later_tracings(
    untraced: Films, paired: Paired, reading: Reading, landmarks: LandmarkSet
) -> Films:
    """The disputed films with their tracings. They stay untraced, as far as the sample goes."""
    return {
        key: replace(film, traced=with_tracings(film, rows, reading.frame, landmarks).traced)
        for key, rows in paired.by_image.items()
        if (film := untraced.get(key)) and film.scale and not film.traced.tracers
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
        remedy = "Give its path below the folder of films."
        raise InputError(source, "does not name one cephalogram", remedy)
    if not film.scale:
        raise InputError(source, "names a film with no pixel size", GIVE_SCALE)
    ends = zip((*ruler.start_px, *ruler.end_px), (film.size_wh or ()) * 2, strict=False)
    if not all(-1 <= value <= size for value, size in ends):
        raise InputError(source, "has a point outside the film", "Give stored pixels.")
    return replace(ruler, image=film.label), film
