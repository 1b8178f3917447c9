"""A product that is known only by the points that it exported."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import compress

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.devices import Device
from acceptance.catalog.film import Film, by_device
from acceptance.catalog.pairing_questions import pairing_questions
from acceptance.catalog.pairs import Paired, pair
from acceptance.catalog.traced_points import at_zero, check_stated_units, in_pixels
from acceptance.products.base import Answers, Given, Identity
from acceptance.products.export_scale import (
    NOT_IN_MILLIMETRES,
    ExportScale,
    Fit,
    choose_export_scale,
    fit_of,
    questions_on_exports,
)
from acceptance.tables.frames import ADD_IMAGES, Frame, Side, UnknownFrameError
from acceptance.tables.landmark_names import against_their_names
from acceptance.tables.records import Point, Tracing, TracingFile
from models.card import ModelCard
from models.common.arrays import Floats
from models.common.errors import InputError
from models.common.messages import (
    SEE_THE_RESULT,
    WITHHELD,
    FilmName,
    Message,
    Part,
    Private,
    TypedPart,
    as_message,
)
from models.landmarks import LANDMARKS, LandmarkSet, identity
from models.model import Prediction

_NO_ROW = Message("has no predictions. Export the program's results for it too.")
_POINTERS_TO_THE_RESULT = (WITHHELD, SEE_THE_RESULT)


def rows_for(
    films: Sequence[Film], paired: Paired, *, anonymize: bool
) -> tuple[dict[Film, Tracing], dict[Film, Message]]:
    """Look up each film in a product's export.

    Args:
        films: The films that the product is asked about.
        paired: The export's rows, by film.
        anonymize: Whether the reasons must name no file, and quote none.

    Returns:
        The row of each film that has one, and for each other film the reason why it has none.

    Raises:
        InputError: The export has two sets of predictions for one film.
    """
    rows = {}
    unanswered = {}
    for film in films:
        if not paired.by_image.get(film.key):
            unanswered[film] = _NO_ROW
            continue
        row = only_row(paired, film.key)
        if row.fault and row.whose:
            unanswered[film] = _has_a_bad_file(row.where, row.fault, anonymize)
        else:
            rows[film] = row
    return rows, unanswered


def only_row(paired: Paired, key: str) -> Tracing:
    """The export's row for the film with that key. It is an error if there are several."""
    row, *others = paired.by_image[key]
    if others:
        raise InputError(
            paired.file.path,
            f"{row.where} and {others[0].where} give '{row.image}' two sets of predictions",
            "Put each program's points in a file of its own.",
        )
    return row


def _has_a_bad_file(file_name: str, fault: str, anonymize: bool) -> Message:
    reason = Message(
        "has results in {name}a file that {fault}.",
        name=Private(f"{file_name}, ", instead=""),
        fault=as_message(fault),
    )
    return reason.reworded(_without_names) if anonymize else reason


def _without_names(part: TypedPart) -> Part:
    """A product's file for one patient is often named for that patient."""
    if isinstance(part, FilmName):
        return "a film"
    if isinstance(part, Private):
        # An anonymised result.json does not have the text either, so nothing may point there.
        return "..." if part.instead in _POINTERS_TO_THE_RESULT else part.instead
    return part


def given_untraced(
    paired: Paired, catalog: Catalog, measures: Sequence[Measure] = ()
) -> dict[str, Given]:
    """List what a product's export gives on the films that nobody traced.

    Args:
        paired: The export's rows, by film.
        catalog: Says which films are traced.
        measures: Measurements that count as given wherever their landmarks are.

    Returns:
        By the key of each untraced film that has a sound row, the names of what it gives.
    """
    traced = {film.key for film in catalog.films}
    given = {}
    for key, (row, *_) in paired.by_image.items():
        if key in traced or row.fault:
            continue
        points = row.points | row.further
        landmarks = {identity(name) for name, point in points.items() if _is_given(point)}
        names = frozenset({*landmarks, *row.values})
        given[key] = with_measures(Given(names, row.detail("device") or ""), measures)
    return given


def with_measures(given: Given, measures: Sequence[Measure]) -> Given:
    """Count each of these measurements as given, if its landmarks are."""
    measurable = {
        measure.name
        for measure in measures
        if given.names.issuperset(map(identity, measure.formula.landmarks))
    }
    return given._replace(names=given.names | measurable)


def points_of(row: Tracing, landmarks: LandmarkSet) -> Floats:
    """A row's points as its file has them, with NaN for a placeholder."""
    points = row.array(landmarks)
    points[at_zero(points)] = np.nan
    return points


def _is_given(point: Point) -> bool:
    """Programs write (0, 0) for a point that they did not find."""
    return point.placed and (point.x, point.y) != (0, 0)


class ExportedPoints:
    """A file of points on the films, in a known frame.

    Args:
        file: The export's rows.
        frame: The frame of its coordinates, where its format does not fix one.
        card: A model card that describes the product, if the user gave one.
        claimed_mre_mm: The maker's own figure, if the user gave one.
        name: Its name and version, if the user gave them.

    Raises:
        InputError: The file's headings say millimetres, and the frame does not.
    """

    def __init__(
        self,
        file: TracingFile,
        frame: Frame,
        card: ModelCard | None = None,
        claimed_mre_mm: float | None = None,
        name: str | None = None,
    ) -> None:
        check_stated_units(file, frame, Side.PREDICTIONS)
        self.file = file
        self._frame = frame
        # It is asked several times about one catalog, and pairing a large file takes a while.
        self._paired_with = lru_cache(maxsize=1)(partial(pair, file))
        settings = tuple(Side.PREDICTIONS.settings(frame))
        self.identity = Identity(
            file.path,
            "predictions",
            card,
            claimed_mre_mm,
            flags=settings,
            name=name,
            renamed=against_their_names(file.resolved),
        )

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """The file's points on `films`, in stored pixels."""
        paired = self._paired_with(catalog.index)
        landmarks = paired.file.landmarks
        rows, unanswered = rows_for(films, paired, anonymize=catalog.spec.anonymize)
        scales = self._scales_of_the_file(catalog, paired, films)
        points = {}
        for film, row in rows.items():
            scale = scales.get(film.device, NOT_IN_MILLIMETRES)
            try:
                points[film] = self._prediction(row, scale.as_the_file_has(film), landmarks)
            except UnknownFrameError as error:
                unanswered[film] = Message("has a prediction that {fault}", fault=error.reason)
        format_fixes_the_frame = self.file.tracings[0].frame is not None
        return Answers(
            landmarks,
            points,
            unanswered=unanswered,
            file=paired.file,
            untraced=given_untraced(paired, catalog),
            never_offered=self._never_offered(points.values()),
            frame=None if format_fixes_the_frame else self._frame,
            questions=[
                *pairing_questions(paired.file, films, catalog.spec),
                *questions_on_exports(scales, catalog),
            ],
        )

    def _scales_of_the_file(
        self, catalog: Catalog, paired: Paired, films: Sequence[Film]
    ) -> dict[Device | None, ExportScale]:
        """Each device's, by all its films, so that it does not depend on which are asked about."""
        with_heads = [
            film for film in (*catalog.films, *catalog.untraced, *films) if film.head_px is not None
        ]
        by_key = {film.key: film for film in with_heads if film.usable and film.listed}
        scales = {}
        for device, group in by_device(by_key.values()).items():
            fits = [self._fit(film, paired) for film in group]
            scales[device] = choose_export_scale([fit for fit in fits if fit])
        return scales

    def _fit(self, film: Film, paired: Paired) -> Fit | None:
        """How near a film's row lies to its head at either scale, if it is in millimetres."""
        rows = paired.by_image.get(film.key)
        if not rows or not (rows[0].frame or self._frame).in_mm:
            return None
        try:
            as_listed = self._prediction(rows[0], film, LANDMARKS)
            by_ruler = self._prediction(rows[0], replace(film, listed=None), LANDMARKS)
        except UnknownFrameError:  # The film is reported as unanswered.
            return None
        return fit_of(film, as_listed.points_px, by_ruler.points_px)

    def _never_offered(self, predictions: Iterable[Prediction]) -> frozenset[str]:
        offered = set()
        for row in self.file.tracings:
            offered |= {name for name, point in row.points.items() if _is_given(point)}
        # A landmark that is the frame's origin is at (0, 0) on every film, and yet is given.
        for found in predictions:
            is_placed = np.isfinite(found.points_px[:, 0])
            offered |= set(compress(LANDMARKS, is_placed))
        return frozenset(LANDMARKS) - offered

    def _prediction(self, row: Tracing, film: Film, landmarks: LandmarkSet) -> Prediction:
        if row.fault:
            remedy = Message("Export it again, with every point.")
            raise UnknownFrameError(as_message(row.fault), remedy)
        axes = (row.frame or self._frame).axes
        if not film.size_wh and any(traced != axes for traced in film.traced.axes):
            cause = Message("runs an axis the other way, on a film of unknown size")
            raise UnknownFrameError(cause, ADD_IMAGES)
        points_px = in_pixels(points_of(row, landmarks), row, self._frame, film, Side.PREDICTIONS)
        return Prediction(points_px, row.radii_px(landmarks), landmarks=landmarks)
