"""One film's analysis, with points that can be corrected. They are never a tracing."""

from dataclasses import replace

import numpy as np

from acceptance.analyses.definitions import Analysis, measures_of
from acceptance.analyses.norms import Patient
from acceptance.app.film_checks import check_first
from acceptance.app.film_list import begin_work_on
from acceptance.app.scales import catalog_of_film, finder_for
from acceptance.app.setting_words import in_app_words
from acceptance.app.state.film import ProjectFilm
from acceptance.app.storage.analysis_table import ModelsPoints, StoredAnalysis
from acceptance.app.storage.project import Project
from acceptance.catalog.decoder import prepared_films
from acceptance.catalog.scale_doubts import doubt_about
from acceptance.catalog.shape import Pose
from acceptance.predict.captions import TITLE, file_name_of
from acceptance.predict.measurements import Placed, measured
from acceptance.predict.norms import with_patient
from acceptance.predict.points import place_landmarks
from acceptance.predict.sheet import BY_A_MODEL, film_sheet
from acceptance.report.document import Document
from acceptance.report.overlays import CANVAS
from acceptance.report.pdf import render_pdf
from models.common.errors import CephError
from models.common.messages import Message, film_name
from models.landmarks import ALL_LANDMARKS
from models.model import Prediction

_NOT_PLACED = (np.nan, np.nan)


def begin(project: Project, film: ProjectFilm) -> None:
    """Let the bundled model place the film's points. The film is then blind for nobody.

    Raises:
        CephError: The film has changed, cannot be read, or shows no lateral head.
    """
    check_first(project, lambda state: [state.film(film.id)])
    finder = finder_for(project, film)
    catalog = catalog_of_film(project, film)
    (placed,) = place_landmarks(finder.model, catalog, (), ALL_LANDMARKS, finder=finder)
    if not isinstance(placed, Placed):
        raise CephError(Message("{film} {reason}", film=placed.image, reason=placed.reason))
    if not placed.lateral and placed.film.tone_fault:
        raise CephError(Message("This film {fault}", fault=placed.film.tone_fault))
    if not placed.lateral:
        raise CephError("This does not look like a lateral cephalogram, so no points are placed.")
    begin_work_on(project, film.file)
    project.note_seen([film], "It was opened under Analyse.", "points")
    project.analyses.begin(film.id, _to_store(placed, film))


def _to_store(placed: Placed, film: ProjectFilm) -> ModelsPoints:
    found = placed.prediction
    assert found.radius_px is not None and found.check_by_eye is not None
    last_pixel = (film.file.width - 1, film.file.height - 1)
    inside = found.points_px.clip(0, last_pixel).round(2)
    return ModelsPoints(
        points=dict(zip(ALL_LANDMARKS, inside.tolist(), strict=True)),
        radius=found.radius_px.tolist(),
        check=found.check_by_eye.tolist(),
        pose=placed.film.pose,
        pattern=None if found.error_pattern is None else found.error_pattern.tolist(),
        negative=found.is_negative,
    )


def analysed(
    project: Project,
    film: ProjectFilm,
    analysis: Analysis,
    patient: Patient,
    *,
    picture: bool = False,
) -> Placed:
    """Measure the film by its points as they now stand.

    Args:
        project: The test.
        film: A film for which `begin` has been called.
        analysis: Says what to measure.
        patient: The age and sex that the user typed, which go before the film's own.
        picture: Also decode the film, for a printed page.

    Returns:
        Its points and measurements, with its remarks in the app's words.

    Raises:
        CephError: The film has not been analysed, or has changed.
    """
    stored = _stored(project, film)
    begin_work_on(project, film.file)
    catalog = catalog_of_film(project, film)
    posed = replace(catalog.untraced[0], pose=Pose(*stored.found.pose))
    posed = with_patient(posed, patient)
    upright = prepared_films([posed], CANVAS)[posed] if picture else None
    measures = list(measures_of([analysis]).values())
    doubt = doubt_about(posed, catalog.questions)
    placed = measured(posed, _prediction(stored), measures, upright, doubt)
    return replace(placed, remarks=in_app_words(placed.remarks))


def _stored(project: Project, film: ProjectFilm) -> StoredAnalysis:
    stored = project.analyses.get(film.id)
    if stored is None:
        raise CephError("This film has not been analysed.")
    return stored


def _corrected(stored: StoredAnalysis) -> list[str]:
    """The landmarks that are no longer where the model put them."""
    original = stored.found.points
    return [name for name in ALL_LANDMARKS if stored.points.get(name) != original.get(name)]


def _prediction(stored: StoredAnalysis) -> Prediction:
    found = stored.found
    points = [stored.points.get(name) or _NOT_PLACED for name in ALL_LANDMARKS]
    is_corrected = np.isin(list(ALL_LANDMARKS), _corrected(stored))
    return Prediction(
        points_px=np.array(points),
        radius_px=np.array(found.radius),
        check_by_eye=np.array(found.check) & ~is_corrected,
        uncertainty=0.0,
        landmarks=ALL_LANDMARKS,
        error_pattern=np.array(found.pattern) if found.pattern else None,
        is_negative=found.negative,
    )


def film_pdf(
    project: Project, film: ProjectFilm, analysis: Analysis, patient: Patient
) -> tuple[bytes, str]:
    """Print one page with the film, its corrected points and its measurements.

    Returns:
        The PDF, and a name for its file.
    """
    placed = analysed(project, film, analysis, patient, picture=True)
    placed = replace(placed, film=replace(placed.film, label=film_name(film.path)))
    placed_by = BY_A_MODEL
    corrected = ", ".join(_corrected(_stored(project, film)))
    if corrected:
        placed_by = f"A model placed these points. Then corrected by hand: {corrected}."
    blocks = film_sheet(placed, analysis, placed_by)
    document = Document(TITLE, blocks, "Points placed by the bundled model")
    name = f"{file_name_of(placed.film, film.path)} {analysis.name}.pdf"
    return render_pdf(in_app_words(document)), name
