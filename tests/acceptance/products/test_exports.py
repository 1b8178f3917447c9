"""Products that write one file for each patient, in layouts like those of real programs."""

import csv
import json
import shutil
from pathlib import Path

import openpyxl
import pytest
from reportlab import platypus
from reportlab.pdfgen.canvas import Canvas

import acceptance
from acceptance.analyses.measurements import measure
from acceptance.analyses.spellings import meanings_of
from acceptance.catalog.names import NameIndex
from acceptance.catalog.pairs import pair
from acceptance.catalog.points_files import read_points
from acceptance.cli import accept
from acceptance.spec import RunSpec
from acceptance.tables.frames import Side
from acceptance.tables.measured import read_measurements
from models.common.errors import InputError
from models.landmarks import LANDMARKS, known_name, nearest_name
from tests.support.clinics import MM, message, noisy, varied_heads, write_dicom, write_points
from tests.support.tables import values_by_film

HEADS = {f"case{n:02}": points for n, points in enumerate(varied_heads(12).values())}
FOUND = noisy(HEADS, 0.3)
NORMS = {"SNA": 82, "SNB": 80, "ANB": 2}


def values(points):
    return {name: round(float(measure(points * MM)[name]), 1) for name in NORMS}


VALUES = {film: values(points) for film, points in FOUND.items()}


def chart(film, headings=("Measurement", "Norm", "SD", "Value", "Deviation")):
    body = [[f"{n} [deg]", NORMS[n], 2, v, round(v - NORMS[n], 1)] for n, v in VALUES[film].items()]
    return [list(headings), ["Beta's own index", 5, 1, 4.5, -0.5], *body]


def as_csv(path, rows):
    with open(f"{path}.csv", "w", newline="", encoding="cp1252") as file:
        csv.writer(file, delimiter=";").writerows(
            [str(c).replace(".", ",") for c in r] for r in rows
        )


def as_xlsx(path, rows):
    book = openpyxl.Workbook()
    for row in [["Analysis of 2026-03-01"], [], *rows]:
        book.active.append(["", *row])
    book.save(f"{path}.xlsx")


def as_html(path, rows):
    body = "".join(f"<tr>{''.join(f'<td>{c}&nbsp;</td>' for c in row)}</tr>" for row in rows)
    Path(f"{path}.xls").write_text(f"<html><h1>Analysis</h1><table>{body}</table></html>", "utf-8")


def as_json(path, rows):
    entries = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
    Path(f"{path}.json").write_text(
        json.dumps({"age": 20, "results": {"steiner": entries}}), "utf-8"
    )


def as_pdf(path, rows):
    table = platypus.Table(
        [[str(c) for c in row] for row in rows], style=[("ALIGN", (1, 0), (-1, -1), "RIGHT")]
    )
    platypus.SimpleDocTemplate(f"{path}.pdf").build([platypus.Paragraph("Analysis, page 1"), table])


def folder(write=as_csv, rows=chart, name=lambda film: film, films=VALUES):
    for film in films:
        (path := Path("vendor", name(film))).parent.mkdir(parents=True, exist_ok=True)
        write(path, rows(film))
    return Path("vendor")


def judged(path="vendor", **settings):
    gt = write_points(
        "gt.csv", HEADS, device="Unit", spacing_mm=MM, patient=lambda n: f"MRN7{n[-2:]}"
    )
    return acceptance.evaluate(gt=gt, measurements=path, **settings)


def read(path):
    return values_by_film(read_measurements(Path(path), (), None))


@pytest.mark.parametrize("write", [as_csv, as_xlsx, as_html, as_json, as_pdf])
def test_each_format_gives_the_patients_own_values_from_a_folder_or_a_zip(write):
    assert read(folder(write)) == VALUES == read(shutil.make_archive("all", "zip", "vendor"))


@pytest.mark.parametrize(
    "headings",
    [
        ("Name", "Mean", "S.D", "normal", "x"),
        ("", "a", "b", "c", "d"),
        ("Item", "Value", "±", "Pat", "Off"),
    ],
)
def test_the_column_is_told_by_how_it_varies_whatever_its_heading(headings):
    assert read(folder(rows=lambda film: chart(film, headings))) == VALUES


def test_two_columns_of_a_patients_values_are_never_chosen_between_by_their_errors():
    def rows(film):
        return [["", "Initial", "Final"], *([n, v + 5, v] for n, v in VALUES[film].items())]

    asked = judged(folder(rows=rows))
    (question,) = asked.questions
    assert asked.verdict == "inconclusive"
    assert [choice.flags[1] for choice in question.choices] == ["Initial", "Final"]
    result = judged(value_column="final")
    assert result.verdict == "pass" and "column 'Final'" in message(result, "column_chosen")


def test_one_table_may_have_its_patients_in_columns_or_be_json_by_film():
    as_csv(
        "all",
        [
            ["Measurement", "Norm", *VALUES],
            *([n, NORMS[n], *(v[n] for v in VALUES.values())] for n in NORMS),
        ],
    )
    Path("all.json").write_text(json.dumps(VALUES), "utf-8")
    assert read("all.csv") == VALUES == read("all.json")


@pytest.mark.parametrize("name", ["{}_analysis 2026-03-01", "export/MRN7{1}/chart"])
def test_a_file_finds_its_film_by_its_name_its_folder_or_a_patient_id(name):
    result = judged(folder(name=lambda film: name.replace("{}", film).replace("{1}", film[-2:])))
    assert (result.verdict, result.overall.n_images) == ("pass", 12)


def test_an_id_in_the_sheet_finds_the_film_and_one_that_contradicts_the_name_is_not_believed():
    def rows(film):
        return [["Patient ID:", f"MRN7{film[-2:]}"], *chart(film)]

    assert (
        judged(folder(rows=rows, name=lambda film: f"chart {'x' * int(film[-2:])}")).verdict
        == "pass"
    )
    shutil.rmtree("vendor")
    result = judged(folder(rows=lambda film: rows("case01" if film == "case00" else film)))
    assert [(s.image, s.counts_as_unscored) for s in result.skipped] == [("case00", True)]
    assert "holds another patient's ID" in result.skipped[0].reason


@pytest.mark.parametrize(
    ("day", "scored"), [("2026-03-02", ["1.dcm"]), ("02/03/2026", ["1.dcm"]), ("", [])]
)
def test_a_patient_with_two_films_is_matched_by_the_date_or_not_at_all(day, scored):
    truth = {
        f"{n}.dcm": write_dicom(
            f"images/{n}.dcm", n, PatientID="MRN77", StudyDate=f"2026030{n + 1}"
        )
        for n in range(2)
    }
    folder(
        rows=lambda film: [["Date", day], *chart(film)], name=lambda _: "MRN77", films=["case00"]
    )
    result = acceptance.evaluate(
        images="images", gt=write_points("gt.csv", truth), measurements="vendor", scale="tags"
    )
    assert [film.image for film in result.images] == scored
    assert scored or "fits 0.dcm, 1.dcm alike" in result.skipped[0].reason


def test_a_bad_file_costs_one_patient_and_a_scan_says_what_to_do():
    folder(as_xlsx)
    Path("vendor/case03.xlsx").write_bytes(Path("vendor/case03.xlsx").read_bytes()[:900])
    result = judged()
    assert (result.verdict, result.overall.n_images) == ("inconclusive", 11)
    assert "case03.xlsx, a file that is not a readable workbook" in result.skipped[0].reason
    page = Canvas("scan.pdf")
    page.rect(0, 0, 99, 99)
    page.save()
    with pytest.raises(InputError, match=r"scanned PDF.*type the values in"):
        read("scan.pdf")


def test_the_user_says_what_unknown_names_mean():
    folder(
        rows=lambda film: [[f"Kąt {n}", v] for n, v in enumerate(VALUES[film].values())],
        write=as_xlsx,
    )
    with pytest.raises(InputError, match=r"Kąt 0.*--measurement-names"):
        judged()
    Path("names.csv").write_text("name,measurement\nkąt 0,SNA\nKąt 1,SNB\nKąt 2,ANB\n", "utf-8")
    assert judged(measurement_names="names.csv").verdict == "pass"


@pytest.mark.parametrize(("heading", "name"), [
    ("Mx1 to NA (dg)", "U1-NA"), ("+1i/NA mm", "U1-NA mm"), ("\u22121/NB [deg]", "L1-NB"),
    ("Angle SNA", "SNA"), ("SN/+1", "U1-SN"), ("Anterior Cranial Base (SN) (mm)", "S-N"),
    ("Y-Axis (SGn-SN)", "SN-SGn"), ("Mand. Skeletal (Pg-Na Perp) (mm)", "Pog to N-perp"),
])  # fmt: skip
def test_a_name_is_understood_by_its_parts(heading, name):
    assert [found.name for found in meanings_of(heading, ())] == [name]


def test_a_landmark_is_known_by_its_parts_and_no_unlikely_one_is_offered():
    names = "Apex of upper incisor", "L I EDGE", "U 6 CUSP", "CONDYLE", "U 6 APEX"
    assert list(map(known_name, names)) == ["UIA", "LIT", "UMT", "Co", None]
    assert [nearest_name(name) for name in ("Nasoin point", "U 6 APEX", "Orbitalle")] == [
        None,
        None,
        "Orbitale (Or)",
    ]


def named(points):
    return dict(zip(LANDMARKS, points.tolist(), strict=True))


def by_film():
    Path("vendor").write_text(json.dumps({film: named(p) for film, p in FOUND.items()}), "utf-8")


def json_for_each():
    def write(path, points):
        entries = [{"name": n, "x": str(x), "y": str(y)} for n, (x, y) in named(points).items()]
        Path(f"{path}.json").write_text(
            json.dumps({"orderID": "a1", "coordinates": entries}), "utf-8"
        )

    folder(write, FOUND.get)


def table_for_each():
    folder(
        as_xlsx,
        lambda film: [["Name", "X", "Y"], *([n, *p] for n, p in named(FOUND[film]).items())],
    )


def cl_detection_2023():
    points = [
        {"name": str(n), "point": [*point, int(film[-2:])]}
        for film, found in FOUND.items()
        for n, point in enumerate([*found.tolist(), [5, 5]], 1)
    ]
    Path("vendor").write_text(json.dumps({"type": "Multiple points", "points": points}), "utf-8")


def cl_detection_2024():
    headings = ["image file", *(f"p{n}{axis}" for n in range(1, 54) for axis in "xy")]
    rows = [[f"{film}.bmp", *p.ravel(), *[5] * 68] for film, p in FOUND.items()]
    Path("vendor").write_text(
        "\n".join(",".join(map(str, row)) for row in [headings, *rows]), "utf-8"
    )


@pytest.mark.parametrize(
    "write", [by_film, json_for_each, table_for_each, cl_detection_2023, cl_detection_2024]
)
def test_points_in_other_layouts_give_the_same_figures(write):
    write()
    gt = write_points("gt.csv", HEADS, device="Unit", spacing_mm=MM)
    ours, plain = (
        acceptance.evaluate(gt=gt, predictions=p) for p in ("vendor", write_points("p.csv", FOUND))
    )
    assert (ours.overall.n_images, ours.overall.mre_mm) == (12, pytest.approx(plain.overall.mre_mm))


def test_labelme_files_whose_names_inside_are_stale_go_by_their_own():
    Path("gt").mkdir()
    for name, points in HEADS.items():
        shapes = [{"label": label, "points": [p]} for label, p in named(points).items()]
        Path(f"gt/{name}.json").write_text(
            json.dumps({"shapes": shapes, "imagePath": "old.png"}), "utf-8"
        )
    gt = read_points(Path("gt"), Side.GT, RunSpec())
    assert list(pair(gt, NameIndex(HEADS)).by_image) == list(HEADS)


def test_each_product_keeps_its_own_frame():
    write_points("gt.csv", HEADS, device="Unit", spacing_mm=MM)
    write_points("a.csv", {film: points * MM for film, points in FOUND.items()})
    write_points("b.csv", FOUND)
    flags = "--gt gt.csv --predictions a.csv b.csv --predictions-units mm --predictions-units px"
    accept.main(flags.split())
    first, second = acceptance.read_result("ceph-report/comparison.json").results.values()
    assert first.overall.mre_mm == pytest.approx(second.overall.mre_mm)
    with pytest.raises(SystemExit):
        accept.main([*flags.split(), "--predictions-units", "px"])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "Measurement,Value,Norm,SD\n,°,°,-\nSNA,81.5,82,2\nANB,3,2,2\n"),
        ("a.csv", "SD,Norm,Value,Measurement\n2,82,81.5,SNA\n2,2,3,ANB\n"),
        ("a.json", '{"all": [{"value": 81.5, "name": "SNA"}, {"value": 3, "name": "ANB"}]}'),
    ],
)
def test_a_row_of_units_and_the_order_of_columns_change_nothing(name, text):
    Path(name).write_text(text, encoding="utf-8")
    assert read(name) == {"a": {"SNA": 81.5, "ANB": 3}}


def test_an_export_that_states_its_pictures_size_needs_no_folder_of_films():
    heads = varied_heads(3)
    Path("labelme").mkdir()
    for name, points in heads.items():
        shapes = [
            {"label": label, "points": [point], "shape_type": "point"}
            for label, point in zip(LANDMARKS, points.tolist(), strict=True)
        ]
        size = {"imageWidth": 2600, "imageHeight": 2900}
        sheet = {"version": "5", "imagePath": name, "shapes": shapes} | size
        Path(f"labelme/{name}.json").write_text(json.dumps(sheet), "utf-8")
    gt = write_points("gt.csv", noisy(heads, 0.3), spacing_mm=MM)
    assert acceptance.evaluate(gt=gt, predictions="labelme").overall.n_images == 3
