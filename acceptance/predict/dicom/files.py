"""A film's three DICOM files: the report, the presentation state and the PDF."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import highdicom as hd
from pydicom import Dataset, uid

from acceptance.analyses.definitions import Measure
from acceptance.images.dicom.dataset import open_dataset, text_of
from acceptance.images.header import EXPORT_AGAIN
from acceptance.predict.captions import TITLE
from acceptance.predict.dicom.state import presentation_state
from acceptance.predict.dicom.structured import measurement_report
from acceptance.predict.dicom.study import (
    REFERENCE_TAGS,
    Algorithm,
    analysis_code,
    join_study,
    new_series,
)
from acceptance.predict.measurements import Placed
from acceptance.report.document import Document
from acceptance.report.outputs import swap_in
from acceptance.report.pdf import render_pdf
from models.common.files import staging_folder
from models.common.messages import Message, Private, public

_SERIES_NUMBER = 9003


def write_results(
    placed: Placed,
    measures: Sequence[Measure],
    sheets: Document,
    algorithm: Algorithm,
    folder: Path,
    *,
    ignore_window: bool = False,
) -> Message | None:
    """Write KEY.report.dcm, KEY.state.dcm and KEY.pdf.dcm for one film: all three, or none.

    Args:
        placed: The film, with its points and measurements.
        measures: The measurements to report and to draw.
        sheets: The pages of the PDF.
        algorithm: What placed the points.
        folder: Where the files go.
        ignore_window: Show the pixels' whole range, and not the window in the film's tags.

    Returns:
        None if they were written. Otherwise why not, to follow the film's name.

    Raises:
        InputError: The film can no longer be read, or the folder cannot be written.
    """
    header = placed.film.header
    if header is None or not header.is_dicom:
        return Message("is not DICOM, so it has no study to put results in.")
    if placed.lateral is False:
        return placed.film.tone_fault or Message("does not look like a lateral cephalogram.")
    target = folder / placed.film.key
    with warnings.catch_warnings(), staging_folder(target.parent) as staged:
        warnings.simplefilter("ignore")  # pydicom's warnings quote the values of tags.
        film = open_dataset(header.path, pixels=True, unclosed=True)
        for keyword in REFERENCE_TAGS:
            if not text_of(film, keyword):
                return Message(
                    "has no {tag} for results to refer to. {remedy}",
                    tag=public(keyword),
                    remedy=EXPORT_AGAIN,
                )
        try:
            results = {
                "report": measurement_report(film, placed, measures, algorithm),
                "state": presentation_state(film, placed, measures, ignore_window=ignore_window),
                "pdf": _encapsulated_pdf(film, sheets),
            }
            for kind, result in results.items():
                join_study(result, film)
                result.save_as(staged / f"{target.name}.{kind}.dcm", enforce_file_format=True)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            return _unusable_tags(film, error)
        swap_in(staged, target.parent)
    return None


def _unusable_tags(film: Dataset, error: Exception) -> Message:
    """It gives only the error's type, since its text may quote a patient's tags."""
    return Message(
        "has tags from which results cannot be made ({error}, in {sop_class}). {remedy}",
        error=public(type(error).__name__),
        sop_class=Private(uid.UID(str(film.SOPClassUID)).name),
        remedy=EXPORT_AGAIN,
    )


def _encapsulated_pdf(film: Dataset, sheets: Document) -> hd.SOPClass:
    """PS3.3 section A.45.1. Its pages name the patient, as they get printed out of the archive."""
    result = hd.SOPClass(
        study_instance_uid=film.StudyInstanceUID,
        sop_class_uid=uid.EncapsulatedPDFStorage,
        modality="DOC",
        **new_series(_SERIES_NUMBER, TITLE),
    )
    source = Dataset()
    source.ReferencedSOPClassUID = film.SOPClassUID
    source.ReferencedSOPInstanceUID = film.SOPInstanceUID
    result.SourceInstanceSequence = [source]
    result.ConversionType = "WSD"
    result.AcquisitionDateTime = None
    result.BurnedInAnnotation = "YES"
    result.VerificationFlag = "UNVERIFIED"
    result.DocumentTitle = result.SeriesDescription
    result.ConceptNameCodeSequence = [analysis_code()]

    pdf = render_pdf(sheets)
    padding_to_even_length = bytes(len(pdf) % 2)
    result.MIMETypeOfEncapsulatedDocument = "application/pdf"
    result.EncapsulatedDocument = pdf + padding_to_even_length
    result.EncapsulatedDocumentLength = len(pdf)
    return result
