"""The files that --out holds."""

from pathlib import Path

from acceptance.outputs import PRODUCT_FOLDER, check_targets, report_paths, swap_in
from acceptance.report import spreadsheets
from acceptance.report.content import comparison_document, report_document
from acceptance.report.document import Document
from acceptance.report.html import render_html
from acceptance.report.pdf import render_pdf
from acceptance.result import Comparison, Result
from models.files import staging_folder, write_text


def write_report(result: Result | Comparison, out: str | Path, *, overwrite: bool = False) -> None:
    """Write every view of `result` into the folder `out`: all of them, or none."""
    out = Path(out)
    check_targets(report_paths(out), (), overwrite=overwrite)
    with staging_folder(out) as staged:
        if isinstance(result, Result):
            _write_result(result, staged)
        else:
            folders = [PRODUCT_FOLDER.format(number + 1) for number in range(len(result.results))]
            for single, folder in zip(result.results.values(), folders, strict=True):
                _write_result(single, staged / folder)
            write_text(staged / "comparison.json", result.model_dump_json())
            write_text(
                staged / "differences.csv",
                spreadsheets.csv_text(spreadsheets.difference_rows(result)),
            )
            _write_pages(comparison_document(result, folders), staged)
        swap_in(staged, out, report_paths(out))


def _write_result(result: Result, folder: Path) -> None:
    write_text(folder / "result.json", result.model_dump_json(indent=1))
    tables = {
        "devices.csv": spreadsheets.device_rows,
        "errors.csv": spreadsheets.error_rows,
        "predictions.csv": spreadsheets.prediction_rows,
    }
    for name, rows in tables.items():
        write_text(folder / name, spreadsheets.csv_text(rows(result)))
    _write_pages(report_document(result), folder)


def _write_pages(document: Document, folder: Path) -> None:
    write_text(folder / "report.html", render_html(document))
    (folder / "report.pdf").write_bytes(render_pdf(document))
