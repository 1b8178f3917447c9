"""De-identified copies of films, to run through a vendor's program."""

import zipfile
from io import BytesIO
from pathlib import Path

import pydicom
from PIL import Image
from pydicom import Dataset, FileMetaDataset, uid

from acceptance.app.films import begin_work_on
from acceptance.app.plan import plan_of, samples
from acceptance.app.scales import true_sizes
from acceptance.app.storage.films import StoredFilm
from acceptance.app.storage.project import Project
from acceptance.cohort.decoding import Progress
from acceptance.images.dicom.dataset import open_dataset
from acceptance.images.header import damaged
from acceptance.images.reader import read_header
from acceptance.second_opinion.screening import MOST_FILMS
from models.common.fields import Pair
from models.common.files import atomic_path

ZIP_NAME = "films-for-the-product.zip"
_PIXEL_GROUPS = (0x0028, 0x7FE0)
_OF_ANOTHER_SCALE = (
    "NominalScannedPixelSpacing", "EstimatedRadiographicMagnificationFactor",
    "DistanceSourceToDetector", "DistanceSourceToPatient",
)  # fmt: skip
"""A product could work out a size or a magnification from these."""
_KEPT = {
    "SOPClassUID", "Modality", "ImageType", "Manufacturer", "ManufacturerModelName", "ViewPosition",
    "PresentationIntentType", "PresentationLUTShape", "PatientOrientation", "ImagerPixelSpacing",
    "ConversionType", *_OF_ANOTHER_SCALE,
}  # fmt: skip
_EMPTIED = (
    "PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID", "AccessionNumber",
    "ReferringPhysicianName",
)  # fmt: skip
_FREE_TEXT = ("LO", "LT", "SH", "ST", "UT", "UC", "UR", "UI", "PN", "UN")


def code_of(film: StoredFilm) -> str:
    """The name of the film's de-identified copy, without a suffix."""
    return f"film-{film.id:05}"


def uid_of(film: StoredFilm, kind: str = "SOPInstanceUID") -> str:
    """One of the copy's UIDs, which is the same each time that the copy is made."""
    return str(uid.generate_uid(entropy_srcs=[film.draw, kind]))


def export_copies(project: Project, further: int, progress: Progress) -> None:
    """Each unit's films up to the last look, and `further` more for a second opinion."""
    plan = plan_of(project)
    wanted = plan.looks[-1] + min(further, MOST_FILMS)
    films = [film for sample in samples(project, plan) for film in sample.films[:wanted]]
    sizes = true_sizes(project, films, progress)
    with atomic_path(project.folder / ZIP_NAME) as staged, zipfile.ZipFile(staged, "w") as archive:
        for done, film in enumerate(films, 1):
            begin_work_on(project, film)
            archive.writestr(*_copy(project.images / film.path, film, sizes.get(film.path)))
            progress(done, len(films))


def _copy(path: Path, film: StoredFilm, xy_mm: Pair | None) -> tuple[str, bytes]:
    header, buffer = read_header(path), BytesIO()
    try:
        if header and header.is_dicom:
            pydicom.dcmwrite(
                buffer,
                _de_identified(open_dataset(path, pixels=True), film, xy_mm),
                enforce_file_format=True,
            )
            return f"{code_of(film)}.dcm", buffer.getvalue()
        with Image.open(path) as image:
            deep = image.mode.startswith("I")
            pixels = image.convert("I;16" if deep else "L" if image.mode == "L" else "RGB")
            pixels.info.clear()
            pixels.save(buffer, "PNG", compress_level=1)
    except Exception as error:  # a damaged file can make a parser raise anything
        raise damaged(path, error) from error
    return f"{code_of(film)}.png", buffer.getvalue()


def _de_identified(source: Dataset, film: StoredFilm, xy_mm: Pair | None) -> Dataset:
    """Only what is listed is kept, since any other tag may hold a name."""
    copy = _of_pixels(source)
    copy.update({element.tag: element for element in source if element.keyword in _KEPT})
    if xy_mm:  # Or the product's millimetres would be on another scale than ours.
        for keyword in _OF_ANOTHER_SCALE:
            copy.pop(keyword, None)
        sizes = [f"{mm:.8g}" for mm in xy_mm[::-1]]
        copy.PixelSpacing = copy.ImagerPixelSpacing = sizes
    copy.PatientName = copy.PatientID = code_of(film)
    copy.PatientIdentityRemoved = "YES"
    copy.DeidentificationMethod = "Only the pixels and their geometry are kept"
    for keyword in _EMPTIED:
        setattr(copy, keyword, "")
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        setattr(copy, keyword, uid_of(film, keyword))
    copy.SOPClassUID = copy.get("SOPClassUID") or uid.SecondaryCaptureImageStorage
    copy.SpecificCharacterSet, copy.file_meta = "ISO_IR 192", FileMetaDataset()
    copy.file_meta.TransferSyntaxUID = source.file_meta.TransferSyntaxUID
    return copy


def _of_pixels(source: Dataset) -> Dataset:
    copy = Dataset()
    for element in source:
        if element.tag.group in _PIXEL_GROUPS and element.VR == "SQ":
            copy.add_new(element.tag, "SQ", list(map(_of_pixels, element.value)))
        elif element.tag.group in _PIXEL_GROUPS and (
            element.VR not in _FREE_TEXT or element.keyword == "RescaleType"
        ):
            copy.add(element)
    return copy
