"""The files of a report."""

from pathlib import Path

from pydantic import InstanceOf

from acceptance.report import spreadsheets
from acceptance.report.content import comparison_document, report_document
from acceptance.report.document import Document
from acceptance.report.html import render_html
from acceptance.report.outputs import (
    PRODUCT_FOLDER,
    check_targets,
    claimed,
    remove_leftovers,
    report_paths,
    swap_in,
)
from acceptance.report.pdf import render_pdf
from acceptance.result import Comparison, Result
from models.common.fields import checked
from models.common.files import staging_folder, write_text


def write_report(result: Result | Comparison, out: str | Path, *, overwrite: bool = False) -> None:
    """Write the HTML, PDF, JSON and CSV views of `result` into the folder `out`: all, or none.

    An earlier report there is replaced only with `overwrite`.
    """
    checked("result", result, InstanceOf[Result] | InstanceOf[Comparison])
    out, overwrite = Path(checked("out", out, str | Path)), checked("overwrite", overwrite, bool)
    with claimed(out):
        check_targets(report_paths(out), (), overwrite=overwrite)
        remove_leftovers(out)
        _write(result, out)


def _write(result: Result | Comparison, out: Path) -> None:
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
                spreadsheets.frame_text(spreadsheets.differences_table(result)),
            )
            _write_pages(comparison_document(result, folders), staged)
        swap_in(staged, out, report_paths(out))


def _write_result(result: Result, folder: Path) -> None:
    write_text(folder / "result.json", result.model_dump_json(indent=1))
    for name, table in spreadsheets.result_tables(result).items():
        write_text(folder / name, spreadsheets.frame_text(table))
    _write_pages(report_document(result), folder)


def _write_pages(document: Document, folder: Path) -> None:
    write_text(folder / "report.html", render_html(document))
    (folder / "report.pdf").write_bytes(render_pdf(document))
