import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import acceptance
from acceptance.catalog.copies import films_of_copies
from acceptance.cli import copies
from acceptance.images.reader import read_header, read_pixels
from acceptance.scale.ticks import find_ticks
from tests.acceptance.catalog.small_values import table
from tests.support.clinics import noisy, patient, write_dicom, write_points
from tests.support.rulers import TRUE_MM, with_ruler
from tests.support.text import with_text


def copied(*flags):
    assert copies.main(["--images", "images", "--out", "out", "--scale", "tags", *flags]) == 0
    return sorted(Path("out").iterdir())


@pytest.mark.parametrize("form", ["dicom", "png", "jpeg"])
def test_a_copy_shows_the_same_picture_and_holds_no_name(form, capsys):
    write_dicom("images/Zappa.dcm", 0, PatientName="Zappa^F", ImageComments="Zappa")
    write_dicom("images/burnt.dcm", 1, BurnedInAnnotation="YES")
    Image.fromarray(patient(2).grey).save("images/photo.jpg", comment="Zappa", quality=95)
    Image.fromarray((patient(3).grey * 257.0).astype(">u2")).save(
        "images/deep.tif", description="Zappa"
    )
    files = copied("--format", form)
    assert "burnt.dcm is held back" in capsys.readouterr().out
    assert len(files) == 3 and not any(b"Zappa" in file.read_bytes() for file in files)
    for name in ("Zappa.dcm", "photo.jpg", "deep.tif"):
        film = read_pixels(Path("images", name))
        (copy,) = (file for file in files if film.digest[:10] in file.name)
        assert np.abs(read_pixels(copy).grey.astype(int) - film.grey).mean() < (
            1.5 if form == "jpeg" else 1e-9
        )


@pytest.mark.parametrize("scale", ["ruler", "tags"])
def test_a_letter_among_the_films_is_held_back_and_listed(scale, capsys):
    write_dicom("images/film.dcm", 0)
    letter = Image.new("L", (800, 1100), 255)
    ImageDraw.Draw(letter).text((60, 80), "Referral\nF. Zappa", 0, ImageFont.load_default(40))
    letter.save("images/scan.png")
    write_dicom("images/capture.dcm", 1, grey=np.asarray(letter))
    (copy,) = copied("--scale", scale)
    assert read_pixels(Path("images/film.dcm")).digest[:10] in copy.name
    printed = capsys.readouterr().out
    assert "scan.png is held back" in printed and "capture.dcm is held back" in printed


def test_a_name_is_blanked_or_its_film_held_back_and_the_contact_sheet_shows_which(capsys):
    film = with_ruler(0)
    write_dicom("images/corner.dcm", 0, grey=with_text(film, (20, 15)))
    write_dicom("images/over.dcm", 1, grey=with_text(patient(1).grey, patient(1).points_px[3]))
    write_dicom("images/clean.dcm", 2)
    files = copied("--format", "png")
    printed = capsys.readouterr().out
    assert "over.dcm is held back, as text is burnt into it over the anatomy" in printed
    assert "blanked in 1." in printed and "out-contact-sheet.html" in printed

    headers = {path.name: read_header(path) for path in Path("images").iterdir()}
    films = films_of_copies([table([file.name for file in files])], headers, (), None)
    sent = {films[file.stem]: np.asarray(Image.open(file)) for file in files}
    assert sent.keys() == {"corner.dcm", "clean.dcm"}
    assert (sent["clean.dcm"] == read_pixels(Path("images/clean.dcm")).grey).all()
    assert np.ptp(sent["corner.dcm"][18:35, 20:195]) < 30
    ticks = find_ticks(sent["corner.dcm"], patient(0).points_px[:2])
    assert 1 / ticks.period_px(1) == pytest.approx(TRUE_MM, 0.01)

    sheet = Path("profile/out-contact-sheet.html").read_text("utf-8")
    assert sheet.count("<img") == 4
    assert all(name in sheet for name in (*headers, *films))


@pytest.mark.parametrize("sheet", ["out/sheet.html", "notes.html"])
def test_the_contact_sheet_is_never_among_the_copies_and_replaces_no_other_file(sheet):
    write_dicom("images/a.dcm", 0)
    Path("notes.html").write_text("Mine", "utf-8")
    assert copies.main(["--images", "images", "--out", "out", "--contact-sheet", sheet]) == 2
    assert Path("notes.html").read_text("utf-8") == "Mine" and not Path("out").exists()


def test_a_dicom_copy_keeps_its_geometry_and_is_valid():
    write_dicom("images/a.dcm", 0, PatientOrientation=["P", "F"])
    (copy,) = copied("--spacing", "0.2")
    header = read_header(copy)
    assert (header.spacing.xy_mm, header.spacing.is_corrected, header.faces_left) == (
        (0.2, 0.2),
        True,
        True,
    )
    assert not (header.other_view or header.likely_other_view)
    if not shutil.which("dciodvfy"):
        pytest.skip("dciodvfy, of dicom3tools, is not installed")
    assert "Error" not in subprocess.run(["dciodvfy", copy], capture_output=True, text=True).stderr


def test_results_under_the_copies_names_find_their_films_in_any_folder():
    truth = {f"{n}.dcm": write_dicom(f"images/{n}.dcm", n) for n in range(4)}
    files = {read_pixels(file).grey.sum(): file.name for file in copied("--format", "png")}
    found = {files[read_pixels(Path("images", name)).grey.sum()]: p for name, p in truth.items()}
    for name in truth:
        Path("images", name).rename(f"images/moved {name}")
    gt = write_points("gt.csv", {f"moved {name}": points for name, points in truth.items()})
    result = acceptance.evaluate(
        images="images",
        gt=gt,
        predictions=write_points("p.csv", noisy(found)),
        second_opinion=False,
    )
    assert result.overall.n_images == 4 and result.overall.mre_mm < 1
    assert copies.main(["--images", "images", "--out", "out"]) == 2, "it would mix two sets"
