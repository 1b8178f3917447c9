"""Make de-identified copies of cephalograms, to run through a vendor's program."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from acceptance.cli.command import progress_bar, run_command, say
from acceptance.cli.flags import add_image_flags, spec_from
from acceptance.cli.questions import say_questions
from models.common.errors import InputError
from models.common.files import atomic_path
from models.common.text import count


def build_parser() -> argparse.ArgumentParser:
    """The flags of ceph-copies."""
    parser = argparse.ArgumentParser(prog="ceph-copies", description=__doc__)
    add = parser.add_argument
    add("--images", type=Path, required=True, metavar="DIR", help="folder of films")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder for the copies")
    add("--format", choices=("dicom", "png", "jpeg"), default="dicom")
    add(
        "--contact-sheet",
        type=Path,
        metavar="FILE",
        help="the page that shows each copy, for the clinic only (default: in your user profile)",
    )
    add_image_flags(parser)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run ceph-copies, and return its exit code."""
    arguments = build_parser().parse_args(argv)
    return run_command(lambda: _run(arguments))


def _run(arguments: argparse.Namespace) -> int:
    from acceptance.catalog.assembly import Purpose, build_catalog
    from acceptance.catalog.copies import copies_of
    from acceptance.catalog.heads import HeadFinder
    from acceptance.catalog.scale_doubts import open_for_films, without_doubtful_scales
    from acceptance.report.contact_sheet import write_contact_sheet

    spec = spec_from(vars(arguments))
    out = arguments.out
    _check_folder(out, arguments.images)
    sheet = arguments.contact_sheet or _usual_sheet(out)
    _check_sheet(sheet, out)

    outcomes = []
    with progress_bar("Copying films") as progress:
        # One look by the bundled model leads to a film's ruler, and shows that it is a head.
        finder = HeadFinder(progress)
        every_ruler = Purpose(search=lambda films: films)
        catalog = build_catalog(spec, purpose=every_ruler, finder=finder, progress=progress)
        questions = open_for_films(catalog.questions, catalog.untraced)
        films = without_doubtful_scales([*catalog.untraced, *catalog.passed_over], questions)
        for outcome, copy in copies_of(films, finder, arguments.format, progress):
            outcomes.append(outcome)
            if copy:
                with atomic_path(out / copy.file_name) as staged:
                    staged.write_bytes(copy.data)
    for outcome in outcomes:
        if outcome.why_held_back:
            say(f"Not copied: {outcome.film.label} {outcome.why_held_back}")
    if questions:
        say("A unit's copies state no scale while a question is open. Answer it, and copy again.")
        say_questions(questions)
    write_contact_sheet(outcomes, sheet)

    # Films with the same pixels share one copy.
    written = {outcome.copy_name for outcome in outcomes if outcome.copy_name}
    blanked = {outcome.copy_name for outcome in outcomes if outcome.is_blanked}
    if not written:
        say(f"The films are shown in {sheet}, which stays in the clinic.")
        raise InputError(spec.images, "holds no film that could be copied", "See the lines above.")
    text = f"Burnt-in text was blanked in {len(blanked)}." if blanked else "No text was blanked."
    say(f"Wrote {count(len(written), 'film')} to {out}. {text}")
    say(f"Before you send them, look for text that was missed in {sheet}")
    say("That page stays in the clinic.")
    return 0


def _usual_sheet(out: Path) -> Path:
    """It is not beside the copies, since their drive may be handed over."""
    import platformdirs

    folder = platformdirs.user_data_path("ceph-accept", appauthor=False)
    return folder / f"{out.resolve().name}-contact-sheet.html"


def _check_sheet(sheet: Path, out: Path) -> None:
    from acceptance.report.contact_sheet import is_contact_sheet

    remedy = "Name another file with --contact-sheet."
    if sheet.resolve().is_relative_to(out.resolve()):
        raise InputError(sheet, "is inside the folder of copies, and would be sent too", remedy)
    if sheet.exists() and not is_contact_sheet(sheet):
        raise InputError(sheet, "is not a contact sheet, and would be lost", remedy)


def _check_folder(out: Path, images: Path) -> None:
    if out.resolve().is_relative_to(images.resolve()):
        raise InputError(out, "is inside the folder of films", "Choose an --out beside it.")
    is_empty_folder = out.is_dir() and not any(out.iterdir())
    if out.exists() and not is_empty_folder:
        cause = "is not empty, and what it holds could be sent by mistake"
        raise InputError(out, cause, "Choose a new --out.")


if __name__ == "__main__":
    raise SystemExit(main())
