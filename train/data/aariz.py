"""Aariz: seven devices, each image traced by senior and by junior orthodontists."""

import csv
from pathlib import Path

from acceptance.tracings.reader import read_tracings
from models.common.errors import InputError
from models.common.files import decode_text, read_bytes
from train.data.cases import Case, DataSet, complete_points, images_by_stem

SPLITS = ("train", "valid", "test")
WHERE = (
    "Aariz (Khalid et al., Scientific Data 12:1336, 2025) is at doi 10.6084/m9.figshare.27986417."
)
_MAPPINGS = "cephalogram_machine_mappings.csv"
_RATERS = {"senior": "Senior Orthodontists", "junior": "Junior Orthodontists"}


def read_aariz(root: Path) -> DataSet:
    mappings = next(root.rglob(_MAPPINGS), None)
    if mappings is None:
        raise InputError(root, f"holds no {_MAPPINGS}", WHERE)
    devices = _read_mappings(mappings)
    cases = []
    for split in SPLITS:
        folder = mappings.parent / split
        images = images_by_stem(folder.glob("Cephalograms/*"))
        by_rater = {
            rater: {
                tracing.image: complete_points(tracing)
                for tracing in read_tracings(
                    folder / "Annotations/Cephalometric Landmarks" / name
                ).tracings
            }
            for rater, name in _RATERS.items()
        }
        for name in sorted({name for traced in by_rater.values() for name in traced}):
            if name not in devices or not all(name in traced for traced in by_rater.values()):
                raise InputError(
                    folder,
                    f"{name} lacks a tracing or its row in {_MAPPINGS}",
                    f"Download it again. {WHERE}",
                )
            device, mm = devices[name]
            tracings = {rater: traced[name] for rater, traced in by_rater.items()}
            cases.append(Case(name, "aariz", split, device, images.get(name), (mm, mm), tracings))
    return DataSet("aariz", root, tuple(cases))


def _read_mappings(path: Path) -> dict[str, tuple[str, float]]:
    rows = csv.DictReader(decode_text(read_bytes(path), path).splitlines())
    try:
        return {row["cephalogram_id"]: (row["machine"], float(row["pixel_size"])) for row in rows}
    except (KeyError, ValueError, TypeError) as error:
        raise InputError(
            path,
            f"line {rows.line_num} is not as published ({error})",
            f"Download it again. {WHERE}",
        ) from error
