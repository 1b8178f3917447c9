"""Products that give no points on the films, and are judged by their measurements alone."""

import statistics
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from acceptance.analyses.definitions import Measure
from acceptance.analyses.measurements import facing_right_mm
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.film import Film
from acceptance.catalog.pairing_questions import pairing_questions
from acceptance.catalog.pairs import pair
from acceptance.catalog.shape import UPRIGHT, Pose, examine
from acceptance.products.base import Answers, Identity, Product
from acceptance.products.exported import given_untraced, points_of, rows_for, with_measures
from acceptance.tables.measured import MeasuredFile
from acceptance.tables.records import TracingFile
from models.common.arrays import Floats
from models.common.messages import Setting, as_message
from models.landmarks import LANDMARKS, LandmarkSet
from models.model import Prediction


class ExportedMeasurements:
    """A product that is known by a table of its values.

    Args:
        table: The export.
        magnification: The magnification of its lengths, if the user gave it.
        name: Its name and version, if the user gave them.
    """

    def __init__(
        self, table: MeasuredFile, magnification: float | None = None, name: str | None = None
    ) -> None:
        self.file = table.rows
        self._table = table
        self._renamed: dict[str, Measure] = {}
        self._magnification = magnification
        settings = _as_settings(magnification)
        self.identity = Identity(self.file.path, "measurements", flags=settings, name=name)

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """The table's values for `films`, with lengths at life size.

        Raises:
            InputError: The table gives one film two different values of a measurement.
        """
        paired = pair(self.file, catalog.index)
        rows, unanswered = rows_for(films, paired, anonymize=catalog.spec.anonymize)
        return Answers(
            measurements={film: self._as_judged(row.values) for film, row in rows.items()},
            unanswered=unanswered,
            file=paired.file,
            untraced=given_untraced(paired, catalog),
            has_points=False,
            measures=[self._renamed.get(own.name, own) for own in self._table.measures],
            ambiguous=self._table.ambiguous,
            column=self._table.column,
            questions=pairing_questions(paired.file, films, catalog.spec),
            magnification=self._magnification,
        )

    def named_as(self, measures: Sequence[Measure]) -> Self:
        """The same product, with a reference's names wherever both have the same formula.

        Tweed's FMA is Downs's mandibular plane, and each table may use either name.
        """
        own_names = {own.name for own in self._table.measures}
        names = {measure.name for measure in measures}
        unmatched = {one.formula.key: one for one in measures if one.name not in own_names}
        product = copy(self)
        product._renamed = {}
        for own in self._table.measures:
            if own.name not in names and own.formula.key in unmatched:
                product._renamed[own.name] = unmatched.pop(own.formula.key)
        return product

    def _as_judged(self, values: Mapping[str, float]) -> dict[str, float]:
        judged = self._at_life_size(values)
        for name in judged.keys() & self._renamed.keys():
            judged[self._renamed[name].name] = judged.pop(name)
        return judged

    def _at_life_size(self, values: Mapping[str, float]) -> dict[str, float]:
        lengths = {measure.name for measure in self._table.measures if measure.unit == "mm"}
        magnification = self._magnification or 1
        return {
            name: value / magnification if name in lengths else value
            for name, value in values.items()
        }


class MeasuredPoints:
    """A product that gives points on the films, of which only the measurements are judged.

    Args:
        product: A model, or a file of points on the films.
        measures: The measurements to compute from its points.
        magnification: What its lengths are divided by, if the user gave that.
    """

    def __init__(
        self, product: Product, measures: Sequence[Measure], magnification: float | None
    ) -> None:
        self.product = product
        self._measures = measures
        self._magnification = magnification
        settings = (*product.identity.flags, *_as_settings(magnification))
        self.identity = replace(product.identity, flags=settings)

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """The measurements of its points. Lengths are given only on a film that is at life size."""
        answers = self.product.answer(catalog, films)
        points = answers.points
        return Answers(
            measurements={film: self._measured(film, found) for film, found in points.items()},
            unanswered=answers.unanswered,
            file=answers.file,
            untraced={
                key: with_measures(given, self._measures) for key, given in answers.untraced.items()
            },
            questions=answers.questions,
            correction=answers.correction,
            has_points=False,
            measures=self._measures,
            magnification=self._magnification,
            unscored_points_px={film: found.points_px for film, found in points.items()},
        )

    def _measured(self, film: Film, found: Prediction) -> dict[str, float]:
        points_mm = found.points_px * film.proportions_xy
        pose = examine(points_mm[: len(LANDMARKS)]).pose or film.pose
        measures = self._measures
        if not (film.scale and film.scale.life_size):
            measures = [measure for measure in measures if measure.unit != "mm"]
        return _values_of(measures, points_mm / (self._magnification or 1), found.landmarks, pose)


class OwnFramePoints:
    """Points in mm from the product's own origin and axes, of which only the shape can be used.

    Args:
        file: The export's rows.
        measures: The measurements to compute from its points.
        magnification: The magnification of its lengths, if the user gave it.
        name: Its name and version, if the user gave them.
    """

    def __init__(
        self,
        file: TracingFile,
        measures: Sequence[Measure],
        magnification: float | None = None,
        name: str | None = None,
    ) -> None:
        self.file = file
        self._measures = measures
        self._magnification = magnification
        settings = (Setting("predictions_frame", "own"), *_as_settings(magnification))
        self.identity = Identity(file.path, "predictions", flags=settings, name=name)

    def answer(self, catalog: Catalog, films: Sequence[Film]) -> Answers:
        """The measurements that the file's points give for `films`."""
        paired = pair(self.file, catalog.index)
        rows, unanswered = rows_for(films, paired, anonymize=catalog.spec.anonymize)
        landmarks = self.file.landmarks
        magnification = self._magnification or 1
        points_mm = {}
        for film, row in rows.items():
            if row.fault:
                unanswered[film] = as_message(row.fault)
            else:
                points_mm[film] = points_of(row, landmarks) / magnification
        the_19_mm = {film: points[: len(LANDMARKS)] for film, points in points_mm.items()}

        # Signed measurements need to know which way the product's axes run.
        poses = {film: examine(points).pose for film, points in the_19_mm.items()}
        known_poses = [pose for pose in poses.values() if pose]
        usual_pose = statistics.mode(known_poses or [UPRIGHT])
        measurements = {
            film: _values_of(self._measures, points, landmarks, poses[film] or usual_pose)
            for film, points in points_mm.items()
        }
        return Answers(
            measurements=measurements,
            unanswered=unanswered,
            file=paired.file,
            untraced=given_untraced(paired, catalog, self._measures),
            has_points=False,
            magnification=self._magnification,
            own_points_mm=the_19_mm,
            questions=pairing_questions(paired.file, films, catalog.spec),
        )


def by_its_measurements(
    product: Product, measures: Sequence[Measure], magnification: float | None
) -> Product:
    """The product as a reference with no points can judge it."""
    if isinstance(product, ExportedMeasurements):
        return product.named_as(measures)
    if isinstance(product, OwnFramePoints):
        return product
    if isinstance(product, MeasuredPoints):  # An answer has changed what the reference gives.
        product = product.product
    return MeasuredPoints(product, measures, magnification)


def _values_of(
    measures: Sequence[Measure], points_mm: Floats, landmarks: LandmarkSet, pose: Pose
) -> dict[str, float]:
    """The value of each measurement that the points give, on a head that lies in this pose."""
    upright_mm = facing_right_mm(points_mm, np.ones(2), pose.faces_left, pose.quarter_turns)
    values = {measure.name: float(measure.formula(upright_mm, landmarks)) for measure in measures}
    return {name: value for name, value in values.items() if np.isfinite(value)}


def _as_settings(magnification: float | None) -> tuple[Setting, ...]:
    if not magnification:
        return ()
    return (Setting("magnification", f"{magnification:g}"),)
