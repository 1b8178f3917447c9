"""ceph-predict from end to end."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from pypdf import PdfReader

import acceptance
from acceptance.cli import adapt, copies, predict
from acceptance.images.reader import read_header, read_pixels
from models.model import NetworkModel
from tests.support.clinics import MM, noisy, patient, write_device, write_dicom, write_points
from tests.support.tables import rows_of

EXIF_ORIENTATION = 0x0112


def run(flags):
    return predict.main(flags.split())


def pages_of(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def test_one_film_gives_a_page_for_each_analysis_with_the_tables_values():
    tags = {"PatientName": "Doe^Jane", "PatientID": "A/17", "PatientAge": "009Y", "PatientSex": "F"}
    write_dicom("IM0001", 1, **tags, StudyDate="20260304")
    outputs = "--report film.pdf --out p.csv --overlays drawn"
    assert run(f"--images IM0001 --analysis steiner McNamara {outputs}") == 0
    steiner, mcnamara = pages_of("film.pdf")
    (row,) = rows_of("p.measurements.csv")

    sna = float(row["SNA (°)"])
    assert f"SNA (°) {sna:.1f} ± " in steiner
    assert "(82 ± 2) - - not read: norm for ages 12 or over" in steiner
    for text in ("U1-NA mm (mm)", "second-hand", "move together", "Approximate", "pixel size of"):
        assert text in steiner
    assert 100 < float(row["Interincisal (°)"]) < 150
    assert {row["landmark"] for row in rows_of("p.csv")} >= {"UIA", "LIA"}

    assert "Doe Jane, ID A/17, film of 2026-03-04" in mcnamara
    assert "McNamara's (1984), mostly for adults." in mcnamara
    assert "The patient is female, aged 9." in mcnamara
    assert "female 91" in mcnamara and "male 99.8" not in mcnamara
    assert [len(page.images) for page in PdfReader("film.pdf").pages] == [1, 1]
    assert Path("drawn/IM0001.jpg").is_file()


def test_the_age_comes_from_a_flag_or_the_tracings_and_its_lack_is_said(capsys):
    Image.fromarray(patient(1).grey).save("a.png")
    assert run("--images a.png --analysis ricketts --report none.pdf") == 0
    assert "1 film with no age" in capsys.readouterr().out
    assert "(87 ± 3 at age 9)" in pages_of("none.pdf")[0]

    assert run("--images a.png --analysis ricketts --report flag.pdf --age 30 --sex male") == 0
    assert "no age" not in capsys.readouterr().out
    assert "male, aged 30." in pages_of("flag.pdf")[0]

    write_points("gt.csv", {"a.png": patient(1).points_px})
    header, *rows = Path("gt.csv").read_text("utf-8").splitlines()
    Path("gt.csv").write_text("\n".join([f"{header},age", *(f"{row},12" for row in rows)]), "utf-8")
    assert run("--images a.png --analysis ricketts --report column.pdf --gt gt.csv") == 0
    assert "88 ± 3" in pages_of("column.pdf")[0]


def test_one_age_is_not_given_to_a_folder_of_patients(capsys):
    with pytest.raises(SystemExit):
        run("--images . --report film.pdf --age 9")
    assert "one film, not a folder" in capsys.readouterr().err


@pytest.mark.parametrize(("flags", "n_landmarks"), [("", 19), ("--landmarks all", 29)])
def test_the_19_unless_all_are_asked_for_and_a_missing_pixel_size_is_said_once(
    flags, n_landmarks, capsys
):
    Path("images").mkdir()
    for seed in range(2):
        Image.fromarray(patient(seed).grey).save(f"images/{seed}.png")
    assert run(f"--images images --out p.csv {flags}") == 0
    assert len(rows_of("p.csv")) == 2 * n_landmarks
    assert capsys.readouterr().out.count("no pixel size") == 1


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        (predict, "--out p.csv"),
        (predict, "--out p.csv --scale tags"),
        (predict, "--out p.csv --overlays drawn"),
        (predict, "--out p.csv --gt gt.csv"),
        (copies, "--out copies"),
    ],
)
def test_the_bundled_model_is_loaded_once_and_sees_each_film_once(command, flags, monkeypatch):
    looks = Counter()
    real_predict = NetworkModel.predict

    def counted_predict(model, *arguments, **options):
        looks[model] += 1
        return real_predict(model, *arguments, **options)

    monkeypatch.setattr(NetworkModel, "predict", counted_predict)
    write_points("gt.csv", write_device(2))
    assert command.main(["--images", "images", *flags.split()]) == 0
    # Loading the whole model tries it on one test pattern. Finding a head needs no close-up.
    places_points = command is predict and "--gt" not in flags
    by_architecture = [(model.card.architecture, n) for model, n in looks.items()]
    assert by_architecture == [("close-up", 1 + 2) if places_points else ("guided", 2)]


def test_a_pdf_that_would_be_too_long_is_refused(monkeypatch, capsys):
    monkeypatch.setattr("acceptance.predict.job._MOST_PAGES", 3)
    write_device(2)
    assert run("--images images --analysis Steiner Tweed --report films.pdf") == 2
    assert "over 3 pages. Give fewer films, or --out for a table." in capsys.readouterr().err


def test_a_given_tracing_is_analysed_in_place_of_the_models_points(capsys):
    traced = write_dicom("films/a.dcm", 1)
    write_dicom("films/b.dcm", 2)
    write_points("gt.csv", {"a.dcm": traced})
    assert run("--images films --gt gt.csv --report a.pdf --out p.csv") == 0
    points = np.array([(row["x"], row["y"]) for row in rows_of("p.csv")], float)
    assert points == pytest.approx(traced, abs=1e-3)
    (page,) = pages_of("a.pdf")
    assert "from gt.csv" in page and "A model placed" not in page
    assert "1 film with no tracing" in capsys.readouterr().out


def test_a_traced_film_with_no_scale_gets_its_angles_and_no_lengths(capsys):
    write_points("gt.csv", {"a.dcm": write_dicom("a.dcm", 1, PixelSpacing=None)})
    assert run("--images a.dcm --gt gt.csv --out p.csv") == 0
    (row,) = rows_of("p.measurements.csv")
    assert 70 < float(row["SNA"]) < 95
    assert (row["MW"], row["spacing_mm"], row["spacing_source"]) == ("", "", "")
    assert "1 film with no pixel size" in capsys.readouterr().out


def test_a_tracing_off_its_head_is_refused_and_other_films_rows_are_passed_over(capsys):
    traced = write_dicom("a.dcm", 1)
    of_other_films = {f"{number}.dcm": traced for number in range(3)}
    write_points("gt.csv", {"a.dcm": 0.88 * traced} | of_other_films)
    assert run("--images a.dcm --gt gt.csv --report a.pdf") == 2
    (said,) = capsys.readouterr().out.splitlines()
    assert "does not lie on its head" in said and "give --gt-scale if" in said


def test_rows_with_no_film_do_not_count_towards_the_length_of_the_pdf(monkeypatch):
    monkeypatch.setattr("acceptance.predict.job._MOST_PAGES", 1)
    traced = write_dicom("a.dcm", 1)
    write_points("gt.csv", {"a.dcm": traced, "b.dcm": traced})
    assert run("--images a.dcm --gt gt.csv --report a.pdf") == 0


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_an_exif_rotation_is_applied_as_a_viewer_does(kind, orientation):
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = orientation
    stored = Image.fromarray(np.add.outer(np.arange(64), 5 * np.arange(24)).astype("u1"))
    stored.save("a", kind, exif=exif)
    stored.info["exif"] = exif.tobytes()
    shown = ImageOps.exif_transpose(stored)
    grey = read_pixels(Path("a"), apply_exif=True).grey
    assert read_header(Path("a")).size_wh == shown.size
    assert np.corrcoef(grey.ravel(), np.ravel(shown))[0, 1] > 0.999


def test_a_photo_and_a_negative_get_points_and_a_note_but_a_traced_photo_is_refused(capsys):
    Path("films").mkdir()
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = 6
    Image.fromarray(np.rot90(patient(1).grey)).save("films/photo.jpg", exif=exif, quality=95)
    Image.fromarray(255 - patient(1).grey).save("films/negative.png")
    assert run("--images films --out p.csv") == 0
    said = capsys.readouterr().out
    assert "negative.png is a negative" in said and "photo.jpg has an EXIF rotation" in said
    found = np.array([(row["x"], row["y"]) for row in rows_of("p.csv")], float).reshape(2, 19, 2)
    errors_mm = np.linalg.norm(found - patient(1).points_px, axis=-1) * MM
    assert errors_mm.mean(axis=1).max() < 1.5

    write_points("gt.csv", {"photo.jpg": patient(1).points_px})
    assert run("--images films --gt gt.csv --out q.csv") == 2
    assert "EXIF rotation, which some" in capsys.readouterr().out


@pytest.mark.lengthy
def test_an_adaptation_moves_the_points_and_the_table_reads_back(capsys):
    write_points("gt.csv", noisy(write_device(5), 0.7, Po=(0, 4)))
    assert adapt.main(["--images", "images", "--gt", "gt.csv", "--out", "a.json"]) == 0
    assert "Largest offsets: Po " in capsys.readouterr().out
    assert run("--images images --adaptation a.json --analysis Tweed --out p.csv") == 0
    assert "calibrated on the tracings" in capsys.readouterr().out
    points = acceptance.evaluate(gt="gt.csv", predictions="p.csv", spacing=MM).overall
    values = acceptance.evaluate(gt="gt.csv", measurements="p.measurements.csv", spacing=MM).overall
    assert points.landmarks[3].mean_mm < 1.5
    assert values.measurements[0].bias == pytest.approx(points.measurements[0].bias, abs=0.01)
