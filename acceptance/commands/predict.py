"""Place landmarks on untraced cephalograms, and give their measurements or a film's analysis."""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from acceptance.commands.flags import add_analysis_flag, add_image_flags, settings_from
from acceptance.commands.running import progress_bar, run_command, say
from acceptance.report.outputs import check_file_target, check_targets, claimed
from models.common.errors import InputError
from models.common.extras import require_extra
from models.common.files import atomic_path, sha256_of
from models.common.text import count, printable, some

if TYPE_CHECKING:
    from acceptance.report.document import Document

_MOST_PAGES, _TITLE = 500, "Cephalometric analysis"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ceph-predict", description=__doc__)
    add = parser.add_argument
    add("--model", metavar="FILE", help="ONNX file or Core ML package (default: the bundled model)")
    add("--model-card", metavar="FILE", help="describes someone else's model")
    add("--images", type=Path, required=True, metavar="DIR|FILE")
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="for the points; the measurements go beside it",
    )
    add(
        "--landmarks",
        choices=("19", "all"),
        default="19",
        help="all: every one that the model gives",
    )
    add_analysis_flag(parser)
    add("--adaptation", type=Path, metavar="FILE", help="apply a file from ceph-adapt")
    add(
        "--report",
        type=Path,
        metavar="FILE.pdf",
        help="a page for each film and analysis (default: Steiner)",
    )
    add("--overlays", type=Path, metavar="DIR", help="draw the points on a copy of each image")
    add(
        "--dicom-out",
        type=Path,
        metavar="DIR",
        help="a report, presentation state and PDF for each film's study; they name the patient",
    )
    add("--provider", metavar="NAME", help="onnxruntime execution provider (default: CPU)")
    add("--overwrite", action="store_true")
    add_image_flags(parser)
    arguments = parser.parse_args(argv)

    if not (target := arguments.out or arguments.report or arguments.dicom_out):
        parser.error("give --out FILE for tables, --report FILE.pdf or --dicom-out DIR")

    def run() -> int:
        if arguments.dicom_out:
            require_extra("pacs", "highdicom")
        with claimed(target.parent, target.name):
            _check_targets(arguments)
            return _run(arguments)

    return run_command(run)


def _table_path(out: Path) -> Path:
    return out.with_name(f"{out.stem}.measurements.csv")


def _check_targets(arguments: argparse.Namespace) -> None:
    out, overlays, report = arguments.out, arguments.overlays, arguments.report
    inputs = [
        arguments.model,
        arguments.model_card,
        arguments.images,
        arguments.adaptation,
        *arguments.analysis,
    ]
    if report and (report.suffix.lower() != ".pdf" or report == out):
        raise InputError(report, "is not a name for the PDF alone", "Give one such as film.pdf.")
    for target in filter(None, (out, out and _table_path(out), report)):
        check_file_target(target, inputs, overwrite=arguments.overwrite)
    if overlays and overlays.resolve().is_relative_to(arguments.images.resolve()):
        raise InputError(
            overlays,
            "is inside --images, where it would be read as input",
            "Choose another folder.",
        )
    for folder in filter(None, (overlays, arguments.dicom_out)):
        check_targets([folder / "file"], (), overwrite=True)
        if not arguments.overwrite and any(folder.glob("[!.]*")):
            raise InputError(folder, "is not empty", "Choose another folder, or add --overwrite.")


def _run(arguments: argparse.Namespace) -> int:
    from acceptance.adaptation.applying import read_adaptation
    from acceptance.analyses.definitions import choose_analyses, measures_of, standard_analyses
    from acceptance.cohort.building import build_cohort
    from acceptance.images.pool import WORKERS
    from acceptance.predict import sheet
    from acceptance.predict.placing import Placed, landmarks_for, place_landmarks
    from acceptance.predict.tables import write_measurements, write_overlay, write_points
    from acceptance.products.model import ModelProduct
    from acceptance.report.document import Document
    from acceptance.report.overlays import CANVAS
    from models.model import load_model

    out, overlays, report = arguments.out, arguments.overlays, arguments.report
    dicom_out = arguments.dicom_out
    analyses = choose_analyses(arguments.analysis or ["Steiner"] * bool(report or dicom_out))
    asked = list(measures_of(analyses).values())
    measures = list(measures_of([standard_analyses()[0], *analyses]).values())
    model = load_model(arguments.model, arguments.model_card, arguments.provider, callers=WORKERS)
    adaptation = read_adaptation(arguments.adaptation) if arguments.adaptation else None
    if adaptation:
        adaptation.check_made_for(ModelProduct(model).identity, arguments.adaptation)
    radius_note = None
    if model.card.confidence:
        radius_note = sheet.RADIUS_ADAPTED if adaptation else sheet.RADIUS_CAVEAT
    landmarks = landmarks_for(model, measures, everything=arguments.landmarks == "all")
    cohort = build_cohort(arguments.images, (), settings_from(arguments).reading())
    if report and len(cohort.untraced) * len(analyses) > _MOST_PAGES:
        remedy = "Give fewer films, or --out for a table."
        raise InputError(report, f"would have over {_MOST_PAGES} pages", remedy)
    name = model.path.name
    if adaptation:
        name += f" with the adaptation {arguments.adaptation.name}"
    subtitle = printable(f"Points placed by {name} · {date.today()}")
    if dicom_out:
        from acceptance.predict.dicom.study import Algorithm
        from acceptance.predict.dicom.writing import write_results

        algorithm = Algorithm(name, sha256_of(model.path)[:12])
    films, remarks, pages, in_dicom = [], [], [], 0
    picture = CANVAS if overlays or report or dicom_out else None
    with progress_bar("Placing landmarks") as progress:
        for item in place_landmarks(
            model, cohort, measures, landmarks, adaptation, picture, progress
        ):
            if not isinstance(item, Placed):
                remarks.append(f"Skipped: {item.image} {item.reason}")
                continue
            if overlays:
                write_overlay(item, overlays)
            sheets = [
                block
                for analysis in (analyses if report or dicom_out else ())
                for block in sheet.film_sheet(item, analysis, radius_note)
            ]
            pages += sheets if report else []
            if dicom_out:
                why_not = write_results(
                    item,
                    asked,
                    Document(_TITLE, sheets, subtitle),
                    algorithm,
                    dicom_out,
                    ignore_window=arguments.ignore_window,
                )
                in_dicom += not why_not
                remarks += [f"No DICOM results: {item.film.label} {why_not}"] * bool(why_not)
            films.append(replace(item, picture=None))
            remarks += item.remarks
    if unscaled := [placed.film.label for placed in films if not placed.film.scale]:
        remarks.append(
            f"{count(len(unscaled), 'image')} with no pixel size, so nothing is given in mm:"
            f" {some(unscaled, 3)}. Give --spacing."
        )
    if lacking := sorted(
        {n for m in measures for n in m.formula.landmarks if landmarks.position(n) is None}
    ):
        remarks.append(
            f"The model does not give {some(lacking, 12)}, so some measurements are left empty."
        )
    for remark in remarks:
        say(remark)
    if not films:
        raise InputError(
            arguments.images, "holds no image that could be used", "See the reasons above."
        )
    if dicom_out and not in_dicom:
        cause = "holds no film that DICOM results could be made for"
        raise InputError(arguments.images, cause, "See the reasons above.")
    if report:
        _write_pdf(Document(_TITLE, pages, subtitle), report)
    if out:
        write_measurements(films, asked, model.runtime.provider, _table_path(out))
        write_points(films, out)
    say(
        radius_note
        or "This model gives no confidence, so no point or image is marked for checking."
    )
    if dicom_out:
        say(f"The DICOM results of {count(in_dicom, 'film')} name the patients, as the films do.")
    written = ", ".join(map(str, filter(None, (out, out and _table_path(out), report, dicom_out))))
    say(
        f"Placed landmarks on {count(len(films), 'image')} with {model.runtime.provider}: {written}"
    )
    return 0


def _write_pdf(document: "Document", path: Path) -> None:
    from acceptance.report.pdf import render_pdf

    with atomic_path(path) as staged:
        staged.write_bytes(render_pdf(document))


if __name__ == "__main__":
    raise SystemExit(main())
