"""The files of a report."""

from pathlib import Path

from pydantic import InstanceOf

from acceptance.report.card import card_document
from acceptance.report.content import comparison_document, most_pressing, report_documents
from acceptance.report.document import Document
from acceptance.report.films import films_document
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
from acceptance.report.spreadsheets import Row, csv_text, differences_table, result_tables
from acceptance.result import Comparison, Result
from models.common.fields import checked
from models.common.files import staging_folder


def write_report(result: Result | Comparison, out: str | Path, *, overwrite: bool = False) -> None:
    """Write the HTML, PDF, JSON and CSV views of `result` into the folder `out`: all, or none.

    An earlier report there is replaced only with `overwrite`.
    """
    checked("result", result, InstanceOf[Result] | InstanceOf[Comparison])
    out = Path(checked("out", out, str | Path))
    overwrite = checked("overwrite", overwrite, bool)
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
            tables = {"differences.csv": differences_table(result)}
            document = comparison_document(result, folders)
            texts = {
                "comparison.json": result.model_dump_json(),
                "report.html": render_html(document),
            }
            _write_files(staged, texts, tables, {"report.pdf": document})
        swap_in(staged, out, report_paths(out))


def _write_result(result: Result, folder: Path) -> None:
    short, full = report_documents(result)
    texts = {
        "result.json": result.model_dump_json(indent=1),
        "report.html": render_html(full),
        "films.html": render_html(films_document(result, most_pressing(result))),
    }
    pdfs = {"report.pdf": short}
    if not result.is_survey:
        pdfs["chairside-card.pdf"] = card_document(result)
    _write_files(folder, texts, result_tables(result), pdfs)


def _write_files(
    folder: Path, texts: dict[str, str], tables: dict[str, list[Row]], pdfs: dict[str, Document]
) -> None:
    """Write plainly into the staging folder, since `swap_in` flushes it all to the disk."""
    folder.mkdir(exist_ok=True)
    for name, text in (texts | {name: csv_text(rows) for name, rows in tables.items()}).items():
        (folder / name).write_bytes(text.encode())
    for name, document in pdfs.items():
        (folder / name).write_bytes(render_pdf(document))
