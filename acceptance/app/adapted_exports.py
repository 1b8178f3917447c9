"""Applying an adaptation to a day's films, so that the clinic gets the points that were tested."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from acceptance.answers import ANSWERS_FOR_A_DEVICE, Answer
from acceptance.app.copies import copies_in
from acceptance.app.digests import digest_of
from acceptance.app.monitor_runs import Watch, as_in_use, spec_for_new_films
from acceptance.app.open_alarms import OpenAlarm, suspended_devices
from acceptance.app.results import judgement_of, product_of
from acceptance.app.storage.project import Project
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.film import Film
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.pairs import Stated
from acceptance.criteria import Criteria
from acceptance.inputs import open_product
from acceptance.monitor.known_devices import KnownDevices
from acceptance.monitor.observations import observe
from acceptance.monitor.tags import tags_of
from acceptance.predict.job import Outputs, PredictJob
from acceptance.products.adapted import AdaptedProduct
from acceptance.products.base import Product
from acceptance.products.exported import ExportedPoints
from acceptance.products.offsets import read_adaptation
from acceptance.report.spreadsheets import Row, csv_text
from acceptance.result import Result
from acceptance.scale.scales import BY_ACCEPTED_RULERS, BY_THE_CLINIC
from acceptance.signals import Observation
from acceptance.spec import RunSpec
from models.common.errors import CephError
from models.common.files import write_text
from models.common.messages import FilmName, Message, counted, first_few, join

FOLDER = "adapted-exports"
ANALYSES = "analyses.pdf"
POINTS = "points.csv"
MEASUREMENTS = "points.measurements.csv"
LAST_RUN = "last_adapted"
"""The setting with the `product`, the `path` and the `n_films` of the last run."""
LAST_REMARKS = "last_remarks_on_adapted"
_ADAPTED_BEFORE = "adapted_before"
"""The setting with a digest of each film's adapted points, so that none is adapted twice."""
_MOST_REMEMBERED = 5000
_MOST_FILMS = 200
_HEADINGS = ("image", "landmark", "x", "y")


def adapted_watch(project: Project, title: str) -> Watch:
    """The adapted result of that title that was last signed, or else the one in the last decision.

    Raises:
        CephError: There is none, or its product has been removed.
    """
    signed_in = [one.id for one in project.decisions.all() if title in one.signatures]
    judgement = judgement_of(project, title, signed_in[-1] if signed_in else None)
    product = product_of(project, judgement)
    if product is None or judgement.result.record.adaptation is None:
        raise CephError("This product has been removed, or has no adaptation.")
    return Watch(project, judgement)


def prepare(
    watch: Watch, images: Path, points: Path | None, alarms: Sequence[OpenAlarm]
) -> Callable[[Progress], None]:
    """Check what is given, and return the work that writes the adapted points and analyses.

    Args:
        watch: The adapted result.
        images: The folder of the day's films.
        points: The product's own points on them, unless it is a model.
        alarms: Those on the result. A device that they suspend gets no analyses.

    Raises:
        CephError: There is no such folder, or the product's points are missing.
    """
    project = watch.project
    spec = spec_for_new_films(watch, images, points)
    accepted = as_in_use(watch.judgement)
    suspended = suspended_devices(alarms)
    folder = project.folder / FOLDER

    def work(progress: Progress) -> None:
        project.set(LAST_RUN, None)
        shutil.rmtree(folder, ignore_errors=True)
        observed, remarks = _adapted_points(project, accepted, suspended, spec, progress)
        write_text(folder / "adapted.csv", csv_text([_HEADINGS, *_rows(observed)]))

        analyses = tuple(project.state.plan.analyses)
        on_points = replace(spec, gt=(folder / "adapted.csv",), adaptation=None, analysis=analyses)
        on_points = _with_accepted_pitches(on_points, accepted)
        on_points = _with_answers_for(on_points, {film.device_name or "" for film in observed})
        job = PredictJob(on_points, Outputs(folder / POINTS, folder / ANALYSES), all_landmarks=True)
        details = {film.key: _stated(film) for film in observed}
        job.measure(progress, source=watch.name, details=details)
        on_the_analyses = [_about_the_export(remark) for remark in job.remarks]
        if not job.films:
            raise CephError(
                join(" ", [Message("No film could be analysed."), *on_the_analyses[:1]])
            )
        job.write()

        digests = {seen.digest for seen in observed.values()}
        of_this_test = [film for film in project.state.films if film.file.digest in digests]
        project.note_seen(of_this_test, "The product's adapted points were drawn on it.", "points")
        project.set_sentences(LAST_REMARKS, [*remarks, *on_the_analyses])
        project.set(
            LAST_RUN, {"product": watch.name, "path": str(images), "n_films": len(job.films)}
        )

    return work


def _adapted_points(
    project: Project, accepted: Result, suspended: set[str], spec: RunSpec, progress: Progress
) -> tuple[dict[Film, Observation], list[Message]]:
    """The adapted points on each film of a device in use, and what the user should be told."""
    assert spec.adaptation, "the result was judged with an adaptation"
    given = open_product(spec.products[0], spec, Criteria(), analyses=())
    exported = [given.file] if isinstance(given, ExportedPoints) else []
    tables = Tables(exported=exported, copies=copies_in(project))
    catalog = build_catalog(spec, tables, Purpose(has_every_device=False), progress=progress)
    films = _as_accepted(catalog, accepted)
    given_digests = _digests_of_the_export(catalog, given, films)
    if exported:  # An export may leave films out, where a model answers on all.
        films = list(given_digests)
    adapted_before = project.get(_ADAPTED_BEFORE, [])
    if not set(given_digests.values()).isdisjoint(adapted_before):
        raise CephError("These points have been adapted already. Give the product's own export.")
    wanted, remarks = _films_to_adapt(films, accepted, suspended)

    adaptation = read_adaptation(spec.adaptation).for_product(given.identity, spec.adaptation)
    adapted = AdaptedProduct(given, adaptation, spec.adaptation)
    observed = observe(catalog, wanted, adapted, HeadFinder(progress))

    adapted_now = {_digest_of(seen.points_px or {}) for seen in observed.values()}
    # Points that the adaptation left where they were are still the product's own.
    adapted_now.difference_update(given_digests.values())
    project.set(_ADAPTED_BEFORE, [*adapted_before, *adapted_now][-_MOST_REMEMBERED:])
    return observed, remarks


def _films_to_adapt(
    films: Sequence[Film], accepted: Result, suspended: set[str]
) -> tuple[list[Film], list[Message]]:
    """The films of the devices that are in use and not suspended, and a remark on any others."""
    devices_in_use = {device.name for device in accepted.devices}
    in_use = [film for film in films if film.device_name in devices_in_use]
    wanted = [film for film in in_use if film.device_name not in suspended]
    if not in_use:
        raise CephError("None of those films is of a unit on which this adaptation is in use.")
    if not wanted:
        raise CephError("An alarm is open on the unit of those films. Answer it under Monitor.")
    if len(wanted) > _MOST_FILMS:
        raise CephError(f"At most {_MOST_FILMS} films are adapted at once. Give one day's.")

    remarks = []
    if len(in_use) < len(films):
        others = counted(len(films) - len(in_use), "film")
        remarks.append(Message("Left out: {films} of a unit that it is not for.", films=others))
    if len(wanted) < len(in_use):
        in_alarm = counted(len(in_use) - len(wanted), "film")
        remarks.append(Message("Left out: {films} of a unit with an open alarm.", films=in_alarm))
    return wanted, remarks


def _as_accepted(catalog: Catalog, accepted: Result) -> list[Film]:
    """The films, each with the device and the pixel size that the test gave to such films."""
    known = KnownDevices(accepted, entries=())
    films = []
    for film in catalog.untraced:
        if film.header and film.usable:
            tags = tags_of(film.header)
            device = known.identify(film, tags)
            film = known.as_film_of(device, film, catalog.spec)
            films.append(known.at_accepted_scale(film, device, tags))
    return films


def _digests_of_the_export(
    catalog: Catalog, product: Product, films: list[Film]
) -> dict[Film, str]:
    """A digest of an export's points on each film. One that can be read in two ways is refused."""
    if not isinstance(product, ExportedPoints):
        return {}
    answers = product.answer(catalog, films)
    if answers.questions:
        raise CephError(answers.questions[0].text)
    return {
        film: _digest_of(dict(zip(answers.landmarks, found.points_px.tolist(), strict=True)))
        for film, found in answers.points.items()
    }


def _digest_of(points_px: Mapping[str, Sequence[float]]) -> str:
    """To the nearest pixel, since a spreadsheet may have rounded them."""
    placed = [(name, xy) for name, xy in sorted(points_px.items()) if np.isfinite(xy).all()]
    return digest_of([(name, round(x), round(y)) for name, (x, y) in placed])


def _about_the_export(remark: Message) -> Message:
    """Reword a remark that advises a setting for tracings, since these points are a product's."""
    films = first_few([part for part in remark.parts if isinstance(part, FilmName)])
    if "age" in remark.is_about:
        return Message("Some readings are conditional, as no age is known: {films}.", films=films)
    if {"gt_scale", "landmark_names"}.intersection(remark.is_about):
        return Message(
            "Skipped: {films}. The product's points do not fit the head. Check that they are this"
            " patient's, and were exported in the same way as for the test.",
            films=films,
        )
    return remark


def _rows(observed: Mapping[Film, Observation]) -> Iterator[Row]:
    for film, seen in observed.items():
        for landmark, point in (seen.points_px or {}).items():
            yield [film.key, landmark, *point]


def _stated(film: Film) -> Stated:
    """The film's device, and the accepted pixel size wherever that is not its tag's."""
    stated = Stated(device=film.device_name)
    scale = film.scale
    tags = film.header.spacing if film.header else None
    if scale and scale.basis == "stated":
        return replace(stated, spacing_xy_mm=scale.xy_mm, spacing_source=BY_THE_CLINIC)
    if scale and tags and scale.xy_mm[0] != tags.xy_mm[0]:
        return replace(stated, spacing_xy_mm=scale.xy_mm, spacing_source=BY_ACCEPTED_RULERS)
    return stated


def _with_accepted_pitches(spec: RunSpec, accepted: Result) -> RunSpec:
    """A day's few films cannot show how far apart a ruler's ticks are, but the test did."""
    pitches = []
    for device in accepted.devices:
        pitch = device.calibration.ruler.pitch if device.calibration.ruler else None
        if pitch and pitch.source in ("heads", "tags"):
            pitches.append(f"{pitch.mm:g}={device.name}")
    return replace(spec, ruler_pitch=(*pitches, *spec.ruler_pitch))


def _with_answers_for(spec: RunSpec, devices: set[str]) -> RunSpec:
    """An answer about a device that has no film here would be refused."""
    kept: dict[str, Any] = {
        setting: tuple(
            one for one in getattr(spec, setting) if Answer.from_text(one).device in devices
        )
        for setting in ANSWERS_FOR_A_DEVICE
    }
    return replace(spec, **kept)
