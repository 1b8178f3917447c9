"""One run of ceph-predict: from films and a model or tracings to the files that were asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from acceptance.analyses.choice import choose_analyses
from acceptance.analyses.definitions import measures_of, standard_analyses
from acceptance.analyses.norms import Patient
from acceptance.catalog.assembly import Purpose, Tables, build_catalog
from acceptance.catalog.catalog import Catalog
from acceptance.catalog.decoder import Progress
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.pairs import Stated
from acceptance.catalog.points_files import read_gt
from acceptance.catalog.scale_doubts import open_for_films
from acceptance.predict.captions import TITLE
from acceptance.predict.drawings import write_overlay
from acceptance.predict.measurements import Placed, landmarks_needed
from acceptance.predict.norms import lacks_the_age, with_patient
from acceptance.predict.points import landmarks_for, place_landmarks, take_tracings
from acceptance.predict.sheet import BY_A_MODEL, IN_DOUBT, film_sheet, one_for_each_page
from acceptance.predict.tables import write_measurements, write_points
from acceptance.products.base import Identity
from acceptance.products.model import ModelProduct, bundled_among
from acceptance.products.offsets import LEARN_AGAIN, Adaptation, read_adaptation
from acceptance.questions import Question, Topic
from acceptance.report.document import Block, Document
from acceptance.report.overlays import CANVAS
from acceptance.report.pdf import render_pdf
from acceptance.result import Skipped
from acceptance.scale.phrases import how_known
from acceptance.spec import RunSpec
from models.common.errors import InputError
from models.common.files import atomic_path
from models.common.messages import Message, Setting, counted, first_few, public
from models.common.text import joined, printable, some
from models.landmarks import LandmarkSet
from models.model import Model

_USUAL_ANALYSIS = "Steiner"
_MOST_PAGES = 500
_MOST_FILMS_NAMED = 3
_MOST_LANDMARKS_NAMED = 12
_DIGITS_OF_A_VERSION = 12


@dataclass(frozen=True)
class Outputs:
    """Where each kind of result goes. One that is not wanted is None."""

    points: Path | None = None
    report: Path | None = None
    overlays: Path | None = None
    dicom: Path | None = None

    @property
    def measurements(self) -> Path | None:
        """The table of measurements, which goes beside that of the points."""
        if self.points is None:
            return None
        return self.points.with_name(f"{self.points.stem}.measurements.csv")

    @property
    def has_sheets(self) -> bool:
        """Whether a page is drawn for each film and analysis."""
        return bool(self.report or self.dicom)


class PredictJob:
    """Takes each film in turn, and gathers what there is to write and to say.

    Call `place` or `measure`, and then `write`. Overlays and DICOM results are written film by
    film, so that no film's picture stays in memory.

    Args:
        spec: The films, the analyses, and any tracings or adaptation.
        outputs: Where the results go.
        all_landmarks: Give every landmark there is, and not only the 19 and those measured.
        patient: The age and sex that the user gave, for a run on one film.

    Attributes:
        films: The films that could be used.
        remarks: What the user should be told.
        questions: The open questions for which a value is withheld.
        n_in_dicom: The number of films that got DICOM results.
        is_adapted: An adaptation has calibrated the points' radii.

    Raises:
        InputError: An analysis is not known, or its file cannot be used.
    """

    def __init__(
        self,
        spec: RunSpec,
        outputs: Outputs,
        *,
        all_landmarks: bool,
        patient: Patient | None = None,
    ) -> None:
        self.films: list[Placed] = []
        self.remarks: list[Message] = []
        self.questions: list[Question] = []
        self.n_in_dicom = 0
        self.is_adapted = False

        self._spec = spec
        self._outputs = outputs
        self._all_landmarks = all_landmarks
        self._patient = patient
        self._picture = CANVAS if outputs.overlays or outputs.has_sheets else None
        self._pages: list[Block] = []

        by_default = [_USUAL_ANALYSIS] if outputs.has_sheets else []
        analyses = choose_analyses(spec.analysis or by_default)
        self._analyses_on_pages = one_for_each_page(analyses)
        self._measures_asked_for = list(measures_of(analyses).values())
        isbi = standard_analyses()[0]  # The table always has these eight.
        self._measures = list(measures_of([isbi, *analyses]).values())

        # Where the points come from. `place` or `measure` settles these.
        self._model: Model | None = None
        self._source = ""
        self._kind_of_source = "model"
        self._placed_by = BY_A_MODEL

    def place(self, model: Model, progress: Progress | None = None) -> None:
        """Let the model place the points on each film.

        Raises:
            InputError: The folder or the adaptation cannot be used, or the PDF would be too long.
        """
        product = ModelProduct(model)
        self._model = model
        self._source = model.name
        adaptation = self._take_adaptation(product.identity)
        if self._outputs.report:
            # The films are counted from their headers first, since reading the rulers takes long.
            listed = build_catalog(self._spec, purpose=Purpose(apply_exif=True))
            self._check_length(len(listed.untraced))

        finder = HeadFinder(progress, bundled_among([product.viewer]))
        every_ruler = Purpose(apply_exif=True, search=lambda films: films)
        catalog = build_catalog(self._spec, purpose=every_ruler, finder=finder)
        offered = model.landmarks
        if model.function:  # It may return any landmark that a measurement needs.
            offered = LandmarkSet([*offered, *sorted(landmarks_needed(self._measures))])
        landmarks = landmarks_for(offered, self._measures, everything=self._all_landmarks)
        outcomes = place_landmarks(
            model, catalog, self._measures, landmarks, adaptation, self._picture, progress, finder
        )
        self._take_all(outcomes, landmarks)
        self._take_questions(catalog)

    def measure(
        self,
        progress: Progress | None = None,
        source: str | None = None,
        details: Mapping[str, Stated] | None = None,
    ) -> None:
        """Take the points from the tracings, which are read as an acceptance test reads them.

        Args:
            progress: Told of each film that is decoded.
            source: Whose points they are, if they are no tracer's.
            details: By the films' paths, what is known of each, in place of the tracings' columns.

        Raises:
            InputError: The folder or the tracings cannot be used, or the PDF would be too long.
        """
        spec = self._spec
        self._source = source or joined([path.name for path in spec.gt])
        self._placed_by = f"These points are from {self._source}."
        self._kind_of_source = "product" if source else "tracing"

        finder = HeadFinder(progress)
        tables = Tables(gt=read_gt(spec.gt, spec), details=details or {})
        # Points in pixels give angles with no scale, but millimetres cannot be put on such a film.
        purpose = Purpose(needs_scale=spec.gt_frame.in_mm)
        catalog = build_catalog(spec, tables, purpose, finder, progress)
        self._check_length(sum(not film.unscored for film in catalog.films))
        if any(len(film.traced.by_tracer_px) > 1 for film in catalog.films):
            self._placed_by += " Where several people traced a film, they are averaged."

        n_loose = sum(file.n_matched_loosely for file in catalog.files)
        if n_loose:
            self.remarks.append(
                Message(
                    "{tracings} matched a film only by its stem, under another ending or folder."
                    " Check that each is that patient's.",
                    tracings=counted(n_loose, "tracing"),
                )
            )
        landmarks = landmarks_for(catalog.landmarks, self._measures, everything=self._all_landmarks)
        outcomes = take_tracings(
            catalog, finder, self._measures, landmarks, self._picture, progress
        )
        self._take_all(outcomes, landmarks)
        self._take_questions(catalog)
        if catalog.untraced and source is None:
            untraced = counted(len(catalog.untraced), "film")
            self.remarks.append(Message("Left out: {films} with no tracing.", films=untraced))

    def write(self) -> None:
        """Write the files that cover every film: the PDF and the two tables."""
        outputs = self._outputs
        if outputs.report:
            with atomic_path(outputs.report) as staged:
                staged.write_bytes(render_pdf(self._document(self._pages)))
        if outputs.points and outputs.measurements:
            provider = self._model.provider if self._model else ""
            write_measurements(self.films, self._measures_asked_for, provider, outputs.measurements)
            write_points(self.films, outputs.points)

    def _take_adaptation(self, product: Identity) -> Adaptation | None:
        """Read the run's adaptation, if it has one, and note that the points are adapted."""
        path = self._spec.adaptation
        if path is None:
            return None
        adaptation = read_adaptation(path).for_product(product, path)
        self._source += f" with the adaptation {path.name}"
        self.is_adapted = bool(adaptation.radius_factor)
        if adaptation.predates(product):
            self.remarks.append(LEARN_AGAIN)
        return adaptation

    def _check_length(self, n_films: int) -> None:
        n_pages = n_films * len(self._analyses_on_pages)
        if self._outputs.report and n_pages > _MOST_PAGES:
            cause = Message("would have over {n} pages", n=_MOST_PAGES)
            remedy = Message("Give fewer films, or {out} for a table.", out=Setting("out"))
            raise InputError(self._outputs.report, cause, remedy)

    def _take_all(self, outcomes: Iterable[Placed | Skipped], landmarks: LandmarkSet) -> None:
        for outcome in outcomes:
            if isinstance(outcome, Placed):
                self._take(outcome)
            else:
                self.remarks.append(
                    Message("Skipped: {film} {reason}", film=outcome.image, reason=outcome.reason)
                )
        on_all_films = [
            self._remark_on_missing_scales(),
            self._remark_on_unchecked_scales(),
            self._remark_on_missing_landmarks(landmarks),
            self._remark_on_missing_ages(),
        ]
        self.remarks += [remark for remark in on_all_films if remark]

    def _take_questions(self, catalog: Catalog) -> None:
        """Keep the questions whose answers would change an output, and say what each withholds."""
        gives_lengths = any(measure.unit == "mm" for measure in self._measures_asked_for)
        gives_lengths = gives_lengths or self._outputs.points is not None
        for question in open_for_films(catalog.questions, [one.film for one in self.films]):
            if gives_lengths or question.code != Topic.RULER_PITCH:
                self.questions.append(question)
        for doubt, why in IN_DOUBT.items():
            names = [placed.film.label for placed in self.films if placed.doubt == doubt]
            if names and self.questions:
                films = first_few(names, _MOST_FILMS_NAMED)
                self.remarks.append(Message("{films}: {why}", films=films, why=public(why)))

    def _take(self, placed: Placed) -> None:
        outputs = self._outputs
        if self._patient:
            placed = replace(placed, film=with_patient(placed.film, self._patient))
        if outputs.overlays:
            write_overlay(placed, outputs.overlays)
        sheets: list[Block] = []
        if outputs.has_sheets:
            for analysis in self._analyses_on_pages:
                sheets += film_sheet(placed, analysis, self._placed_by, adapted=self.is_adapted)
        if outputs.report:
            self._pages += sheets
        if outputs.dicom:
            self._write_dicom(placed, sheets, outputs.dicom)
        self.films.append(replace(placed, picture=None))
        self.remarks += placed.remarks

    def _remark_on_missing_scales(self) -> Message | None:
        films = [placed.film for placed in self.films if not placed.doubt]
        names = [film.label for film in films if film.scale is None]
        if not names:
            return None
        return Message(
            "{films} with no pixel size, so nothing is given in mm: {names}. Give {spacing}.",
            films=counted(len(names), "film"),
            names=first_few(names, _MOST_FILMS_NAMED),
            spacing=Setting("spacing"),
        )

    def _remark_on_unchecked_scales(self) -> Message | None:
        with_lengths = [placed.film for placed in self.films if placed.has_lengths]
        scales = [film.scale for film in with_lengths if film.scale]
        if not self._spec.reads_rulers or all(scale.ruler_mm is not None for scale in scales):
            return None
        return Message("Lengths are only as good as the pixel size: {how}.", how=how_known(scales))

    def _remark_on_missing_landmarks(self, landmarks: LandmarkSet) -> Message | None:
        needed = landmarks_needed(self._measures)
        lacking = sorted(name for name in needed if landmarks.position(name) is None)
        if not lacking or not self.films:
            return None
        return Message(
            "The {source} does not give {names}, so some measurements are left empty.",
            source=public(self._kind_of_source),
            names=public(some(lacking, _MOST_LANDMARKS_NAMED)),
        )

    def _remark_on_missing_ages(self) -> Message | None:
        measures = [measure for page in self._analyses_on_pages for measure in page.measures]
        films = [placed.film for placed in self.films if placed.measurements]
        names = [film.label for film in films if lacks_the_age(measures, film)]
        if not names or not self._outputs.has_sheets:
            return None
        return Message(
            "{films} with no age, so readings are conditional or left out: {names}. Give {age}"
            " for one film, or an age column in the tracings.",
            films=counted(len(names), "film"),
            names=first_few(names, _MOST_FILMS_NAMED),
            age=Setting("age"),
        )

    def _write_dicom(self, placed: Placed, sheets: list[Block], folder: Path) -> None:
        # These are imported here, since only this output needs the pacs extra.
        from acceptance.predict.dicom.files import write_results
        from acceptance.predict.dicom.study import Algorithm

        why_not = write_results(
            placed,
            self._measures_asked_for,
            self._document(sheets),
            Algorithm(self._source, self._model_version),
            folder,
            ignore_window=self._spec.ignore_window,
        )
        if why_not:
            self.remarks.append(
                Message("No DICOM results: {film} {why}", film=placed.film.label, why=why_not)
            )
        else:
            self.n_in_dicom += 1

    @cached_property
    def _model_version(self) -> str:
        assert self._model, "only a model's points become DICOM results"
        return self._model.sha256[:_DIGITS_OF_A_VERSION]

    def _document(self, blocks: list[Block]) -> Document:
        subtitle = printable(f"Points from {self._source} · {date.today()}")
        return Document(TITLE, blocks, subtitle)
