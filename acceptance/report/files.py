"""The files of a report."""

import shutil
from dataclasses import replace
from pathlib import Path

from pydantic import InstanceOf

from acceptance.products.card_question import CORRECTED_CARD
from acceptance.report.card import card_document
from acceptance.report.comparison import (
    METHOD,
    comparison_document,
    items_table,
    of_devices,
    title_of,
)
from acceptance.report.content import most_pressing, report_documents
from acceptance.report.document import Block, Heading, Paragraph
from acceptance.report.films_page import films_document
from acceptance.report.folder import (
    MANUSCRIPT,
    PRODUCT_FOLDER,
    check_report_folder,
    earlier_report,
    refuse_users_files,
    remove_leftovers,
)
from acceptance.report.html import render_html
from acceptance.report.manuscript.figures import figures_of
from acceptance.report.manuscript.text import manuscript_document
from acceptance.report.outputs import claimed
from acceptance.report.pdf import render_pdf
from acceptance.report.shareable import shareable
from acceptance.report.spreadsheets import csv_text, differences_rows, result_tables
from acceptance.report.written import put_in_place
from acceptance.result import Comparison, Record, Result, read_result
from acceptance.spec_file import SPEC_FILE, spec_text
from models.common.arguments import checked_call
from models.common.errors import InputError
from models.common.files import staging_folder
from models.common.messages import Message, Setting
from models.common.paths import files_below


@checked_call
def write_report(
    result: InstanceOf[Result] | InstanceOf[Comparison],
    out: str | Path,
    *,
    overwrite: bool = False,
    manuscript: bool = False,
) -> None:
    """Write the HTML, PDF, JSON and CSV views of a result into a folder: all of them, or none.

    Args:
        result: What `evaluate`, `compare` or `read_result` gave.
        out: The folder. It is made if need be.
        overwrite: Replace the files of an earlier report there. No other file is touched.
        manuscript: Also write tables and figures for a journal, in a folder of that name.

    Raises:
        CephError: The folder cannot be written to, is in use, or holds a file that would be lost.

    Example:
        >>> write_report(read_result("ceph-report/result.json"), "again")  # doctest: +SKIP
    """
    out = Path(out)
    with claimed(out):
        check_report_folder(out, (), overwrite=overwrite)
        remove_leftovers(out)
        with staging_folder(out) as staged:
            _write_all(result, staged, manuscript=manuscript)
            earlier = earlier_report(out)
            if not result.spec and out / SPEC_FILE in earlier and _is_reported_in(out, result):
                # A result that was read from its file cannot write its test.toml again.
                shutil.copyfile(out / SPEC_FILE, staged / SPEC_FILE)
            targets = sorted(out / path for path in files_below(staged))
            refuse_users_files(targets, earlier)
            put_in_place(staged, out, earlier)


def _is_reported_in(out: Path, result: Result | Comparison) -> bool:
    """Whether the report in `out` is of the very same run."""
    name = "result.json" if isinstance(result, Result) else "comparison.json"
    try:
        earlier = read_result(out / name)
    except InputError:
        return False
    return _records(earlier) == _records(result)


def _records(result: Result | Comparison) -> list[Record]:
    if isinstance(result, Result):
        return [result.record]
    return [one.record for one in result.results.values()]


def _write_all(result: Result | Comparison, folder: Path, *, manuscript: bool) -> None:
    for place, one in _by_folder(result, folder).items():
        _write_result(one, place)
    if isinstance(result, Comparison):
        _write_comparison(result, folder)
    if result.spec:
        _write_text(folder / SPEC_FILE, spec_text(replace(result.spec, manuscript=manuscript)))
    if manuscript:
        _write_manuscript(result, folder / MANUSCRIPT)


def _by_folder(result: Result | Comparison, folder: Path) -> dict[Path, Result]:
    """Of several products, each gets a folder of its own."""
    if isinstance(result, Result):
        return {folder: result}
    numbered = enumerate(result.results.values(), 1)
    return {folder / PRODUCT_FOLDER.format(number): one for number, one in numbered}


def _write_result(result: Result, folder: Path) -> None:
    short, full = report_documents(result)
    films = films_document(result, most_pressing(result))
    folder.mkdir(exist_ok=True)
    _write_text(folder / "result.json", result.model_dump_json(indent=1))
    _write_text(folder / "report.html", render_html(full))
    _write_text(folder / "films.html", render_html(films))
    for name, rows in result_tables(result).items():
        _write_text(folder / name, csv_text(rows))
    (folder / "report.pdf").write_bytes(render_pdf(short))
    if result.record.correction:
        card = result.record.correction.card
        _write_text(folder / CORRECTED_CARD, card.model_dump_json(indent=2, exclude_none=True))
    if not result.is_survey:
        (folder / "chairside-card.pdf").write_bytes(render_pdf(card_document(result)))


def _write_comparison(comparison: Comparison, folder: Path) -> None:
    products_folders = [place.name for place in _by_folder(comparison, folder)]
    document = comparison_document(comparison, products_folders)
    _write_text(folder / "comparison.json", comparison.model_dump_json())
    _write_text(folder / "report.html", render_html(document))
    _write_text(folder / "differences.csv", csv_text(differences_rows(comparison)))
    (folder / "report.pdf").write_bytes(render_pdf(document))


def _write_manuscript(result: Result | Comparison, folder: Path) -> None:
    differences = _paired_differences(result) if isinstance(result, Comparison) else []
    for place, one in _by_folder(result, folder).items():
        if one.is_survey:
            remedy = Message(
                "Give {gt} or {values}.", gt=Setting("gt"), values=Setting("gt_measurements")
            )
            raise InputError(Setting("manuscript"), "needs a reference", remedy)
        place.mkdir(parents=True)
        shared = shareable(one)
        _write_text(place / "tables.html", render_html(manuscript_document(shared, differences)))
        for name, svg in figures_of(shared):
            (place / name).write_bytes(svg)


def _paired_differences(comparison: Comparison) -> list[Block]:
    blocks: list[Block] = [Heading("Paired differences between the products"), Paragraph(METHOD)]
    for difference in of_devices(comparison):
        blocks += [Heading(title_of(difference, comparison), 3), items_table(difference)]
    return blocks


def _write_text(path: Path, text: str) -> None:
    """Write with the text's own line ends. `put_in_place` flushes the whole folder to the disk."""
    path.write_bytes(text.encode())
