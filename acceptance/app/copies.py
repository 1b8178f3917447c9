"""De-identified copies of films, to run through a vendor's program."""

import zipfile

from acceptance import migrations
from acceptance.app.film_checks import check_first
from acceptance.app.film_list import begin_work_on
from acceptance.app.scales import (
    basis_of_copies,
    catalog_of_project,
    copies_are_current,
    note_questions_of_copies,
)
from acceptance.app.state.film import ProjectFilm
from acceptance.app.state.state import TestState
from acceptance.app.storage.project import Project
from acceptance.catalog.copies import copies_of
from acceptance.catalog.decoder import Progress
from acceptance.catalog.heads import HeadFinder
from acceptance.catalog.scale_doubts import without_doubtful_scales
from acceptance.images.deidentified import COPY_PREFIX, CopyFormat
from acceptance.report.contact_sheet import write_contact_sheet
from acceptance.verdict.second_opinion.screener import MOST_FILMS
from models.common.files import atomic_path
from models.common.messages import Message, film_name

ZIP_NAME = "films-for-the-product.zip"
CONTACT_SHEET = "contact-sheet.html"


def copies_in(project: Project) -> dict[str, str]:
    """By each name that a product may give a copy, the path of its film."""
    films = [(film.id, film.file.draw, film.path) for film in project.state.films]
    return migrations.names_of_copies(project.get, films)


def file_names_of_copies(project: Project) -> dict[str, str]:
    """By the path of each film that has been copied, its copy's file name without the suffix."""
    copies = copies_in(project)
    return {path: name for name, path in copies.items() if name.startswith(COPY_PREFIX)}


def has_current_copies(project: Project) -> bool:
    """Whether there is a zip of copies, made since the plan and the pixel sizes last changed."""
    return (project.folder / ZIP_NAME).exists() and copies_are_current(project)


def has_outdated_copies(project: Project) -> bool:
    """Whether there is a zip of copies that must no longer be sent."""
    return (project.folder / ZIP_NAME).exists() and not copies_are_current(project)


def export_copies(project: Project, further: int, form: CopyFormat, progress: Progress) -> None:
    """Write the zip and its contact sheet, and store the copies' names and what was held back.

    Args:
        project: The test. Each device's films that are or may yet be traced are copied.
        further: How many more of each device's films to copy, for a second opinion.
        form: The copies' file format.
        progress: Told of each film that is decoded.
    """
    basis = basis_of_copies(project)
    check_first(project, lambda state: _films_to_copy(state, further), progress)
    wanted = _films_to_copy(project.state, further)
    for stored in wanted:
        begin_work_on(project, stored.file)
    finder = HeadFinder(progress)
    catalog = catalog_of_project(project, wanted, finder, progress)
    paths = {stored.path for stored in wanted}
    films = [film for film in (*catalog.untraced, *catalog.passed_over) if film.key in paths]
    films = without_doubtful_scales(films, catalog.questions)
    note_questions_of_copies(project, catalog.questions)

    names: dict[str, str] = {}
    outcomes = []
    with atomic_path(project.folder / ZIP_NAME) as staged, zipfile.ZipFile(staged, "w") as archive:
        for outcome, copy in copies_of(films, finder, form, progress):
            outcomes.append(outcome)
            if copy and names.keys().isdisjoint(copy.names):  # The same pixels have one copy.
                archive.writestr(copy.file_name, copy.data)
                names |= dict.fromkeys(copy.names, outcome.film.key)
        write_contact_sheet(outcomes, project.folder / CONTACT_SHEET)
    held_back = [
        Message("{film} {reason}", film=film_name(outcome.film.key), reason=outcome.why_held_back)
        for outcome in outcomes
        if outcome.why_held_back
    ]
    project.set("copies", project.get("copies", {}) | names)
    project.set_sentences("held_back", held_back)
    project.set("basis_of_copies", basis)


def _films_to_copy(state: TestState, further: int) -> list[ProjectFilm]:
    plan = state.plan
    films = []
    for sample in state.samples:
        most_traced = max(plan.looks[-1], sample.goal)
        films += sample.films[: most_traced + min(further, MOST_FILMS)]
    return films
