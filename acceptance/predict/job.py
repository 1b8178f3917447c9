"""One run of ceph-predict: from a model and films to the files that were asked for."""

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

from acceptance.adaptation.offsets import read_adaptation
from acceptance.analyses.definitions import choose_analyses, measures_of, standard_analyses
from acceptance.cohort.building import build_cohort
from acceptance.cohort.decoding import Progress
from acceptance.cohort.heads import HeadFinder
from acceptance.predict import sheet
from acceptance.predict.placing import Placed, landmarks_for, place_landmarks
from acceptance.predict.tables import write_measurements, write_overlay, write_points
from acceptance.products.model import ModelProduct
from acceptance.report.document import Block, Document
from acceptance.report.overlays import CANVAS
from acceptance.report.pdf import render_pdf
from acceptance.scale.wording import how_known
from acceptance.settings import Settings
from models.common.errors import InputError
from models.common.files import atomic_path, sha256_of
from models.common.text import count, printable, some
from models.model import REFERENCE_PATH, Model

_MOST_PAGES, _TITLE = 500, "Cephalometric analysis"


@dataclass(frozen=True)
class Outputs:
    """Where each kind of result goes; None for those that are not wanted."""

    points: Path | None
    measurements: Path | None
    report: Path | None
    overlays: Path | None
    dicom: Path | None

    @property
    def has_sheets(self) -> bool:
        """Whether a page is drawn for each film and analysis."""
        return bool(self.report or self.dicom)


class PredictJob:
    """Places the landmarks on each film in turn, and gathers what there is to write and to say."""

    def __init__(self, model: Model, settings: Settings, outputs: Outputs) -> None:
        self._model, self._settings, self._outputs = model, settings, outputs
        usual = ["Steiner"] if outputs.has_sheets else []
        self._analyses = choose_analyses(settings.analysis or usual)
        self._asked = list(measures_of(self._analyses).values())
        self._name, self._adaptation = model.path.name, None
        if settings.adaptation:
            self._adaptation = read_adaptation(path := Path(settings.adaptation))
            self._adaptation.check_made_for(ModelProduct(model).identity, path)
            self._name += f" with the adaptation {path.name}"
        self.radius_note = None
        if model.card.confidence:
            self.radius_note = sheet.RADIUS_ADAPTED if self._adaptation else sheet.RADIUS_CAVEAT
        self.films: list[Placed] = []
        self.remarks: list[str] = []
        self.n_in_dicom = 0
        self._pages: list[Block] = []

    def place(self, images: Path, progress: Progress, *, all_landmarks: bool) -> None:
        """Go through the films, writing each one's overlay and DICOM results on the way."""
        model, outputs = self._model, self._outputs
        measures = list(measures_of([standard_analyses()[0], *self._analyses]).values())
        landmarks = landmarks_for(model, measures, everything=all_landmarks)
        finder = HeadFinder(progress, model if model.path == REFERENCE_PATH else None)
        reading = self._settings.reading()
        # The pages are counted first, since reading the rulers takes long.
        n_films = len(build_cohort(images, (), reading).untraced) if outputs.report else 0
        if outputs.report and n_films * len(self._analyses) > _MOST_PAGES:
            remedy = "Give fewer films, or --out for a table."
            raise InputError(outputs.report, f"would have over {_MOST_PAGES} pages", remedy)
        cohort = build_cohort(images, (), reading, finder=finder, search=list)
        picture = CANVAS if outputs.overlays or outputs.has_sheets else None
        for item in place_landmarks(
            model,
            cohort,
            measures,
            landmarks,
            self._adaptation,
            picture,
            progress,
            finder if model.path == REFERENCE_PATH else None,
        ):
            if isinstance(item, Placed):
                self._take(item)
            else:
                self.remarks.append(f"Skipped: {item.image} {item.reason}")
        if unscaled := [placed.film.label for placed in self.films if not placed.film.scale]:
            self.remarks.append(
                f"{count(len(unscaled), 'film')} with no pixel size, so nothing is given in mm:"
                f" {some(unscaled, 3)}. Give --spacing."
            )
        scales = [p.film.scale for p in self.films if p.film.scale and p.has_lengths]
        if reading.read_rulers and any(scale.ruler_mm is None for scale in scales):
            self.remarks.append(f"Lengths are only as good as the pixel size: {how_known(scales)}.")
        needed = {name for measure in measures for name in measure.formula.landmarks}
        if lacking := sorted(name for name in needed if landmarks.position(name) is None):
            self.remarks.append(
                f"The model does not give {some(lacking, 12)}, so some measurements are left empty."
            )

    def _take(self, placed: Placed) -> None:
        outputs, sheets = self._outputs, list[Block]()
        if outputs.overlays:
            write_overlay(placed, outputs.overlays)
        for analysis in self._analyses if outputs.has_sheets else ():
            sheets += sheet.film_sheet(placed, analysis, self.radius_note)
        if outputs.report:
            self._pages += sheets
        if outputs.dicom:
            self._write_dicom(placed, sheets, outputs.dicom)
        self.films.append(replace(placed, picture=None))
        self.remarks += placed.remarks

    def _write_dicom(self, placed: Placed, sheets: list[Block], folder: Path) -> None:
        # Imported here, since only this output needs the pacs extra.
        from acceptance.predict.dicom.study import Algorithm
        from acceptance.predict.dicom.writing import write_results

        algorithm, document = Algorithm(self._name, self._digest), self._document(sheets)
        window = self._settings.ignore_window
        why_not = write_results(
            placed, self._asked, document, algorithm, folder, ignore_window=window
        )
        if why_not:
            self.remarks.append(f"No DICOM results: {placed.film.label} {why_not}")
        else:
            self.n_in_dicom += 1

    @cached_property
    def _digest(self) -> str:
        return sha256_of(self._model.path)[:12]

    def _document(self, blocks: list[Block]) -> Document:
        return Document(
            _TITLE, blocks, printable(f"Points placed by {self._name} · {date.today()}")
        )

    def write(self) -> None:
        """Write the files that cover every film: the PDF and the two tables."""
        outputs = self._outputs
        if outputs.report:
            with atomic_path(outputs.report) as staged:
                staged.write_bytes(render_pdf(self._document(self._pages)))
        if outputs.points and outputs.measurements:
            provider = self._model.runtime.provider
            write_measurements(self.films, self._asked, provider, outputs.measurements)
            write_points(self.films, outputs.points)
