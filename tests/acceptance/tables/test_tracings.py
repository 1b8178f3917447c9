import csv
import io
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import acceptance
from acceptance.catalog.names import NameIndex
from acceptance.tables.measured import read_measurements
from acceptance.tables.reader import read_tracings
from models.common.errors import InputError
from models.common.files import MAX_FILE_BYTES
from models.landmarks import LANDMARKS, canonical_name, full_name, with_nearest
from tests.support.clinics import write_dicom, write_points
from tests.support.tables import values_by_film

seeded = settings(
    derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


def read(text):
    Path("t.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_tracings(Path("t.csv"))


@seeded
@given(
    wide=st.booleans(),
    delimiter=st.sampled_from(",;\t"),
    comma=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    preamble=st.sampled_from(["", "sep", "title"]),
    spell=st.sampled_from(
        [
            str,
            str.upper,
            full_name,
            lambda s: s.replace("'", "’"),
            lambda s: str(LANDMARKS.index(s) + 1),
        ]
    ),
    pad=st.sampled_from(["", " "]),
    seed=st.integers(0, 999),
)
def test_a_table_reads_the_same_however_it_is_saved(
    wide, delimiter, comma, encoding, newline, preamble, spell, pad, seed
):
    rng = np.random.default_rng(seed)
    points = {
        name: rng.uniform(0, 3000, (19, 2)).round(rng.integers(4))
        for name in ("Müller 1.dcm", "a,b;c")
    }

    def number(value):
        return str(value).replace(".", "," if comma else ".")

    if wide:
        header = ["Image", *(f"{spell(name)}_{axis}" for name in LANDMARKS for axis in "xY")]
        rows = [[image, *map(number, p.ravel())] for image, p in points.items()]
    else:
        header = ["LANDMARK", "Image", "X", "y"]
        rows = [
            [spell(n), image, *map(number, xy)]
            for image, p in points.items()
            for n, xy in zip(LANDMARKS, p, strict=True)
        ]
    buffer = io.StringIO(
        {"": "", "sep": f"sep={delimiter}{newline}", "title": f"Tracings, 2026{newline * 2}"}[
            preamble
        ],
        newline="",
    )
    buffer.seek(0, io.SEEK_END)
    body = [header, [""] * len(header), *(rows[i] for i in rng.permutation(len(rows)))]
    csv.writer(buffer, delimiter=delimiter, lineterminator=newline).writerows(
        [[pad + c + pad for c in row] for row in body]
    )
    found = {t.image: t.array() for t in read(buffer.getvalue().encode(encoding)).tracings}
    assert found.keys() == points.keys()
    for image, expected in points.items():
        assert found[image].tolist() == expected.tolist()


@seeded
@given(
    st.sampled_from(
        [b"", b"image,landmark,x,y\n", b"image;S_x;S_y\n", b'{"markups": ', b"<annotations>"]
        + [b"PK", b"PK\3\4", b"\xd0\xcf\x11\xe0"]
    ),
    st.binary(max_size=60) | st.text(',;"\n 0123.-eSa[]{}', max_size=60).map(str.encode),
)
def test_any_bytes_give_points_or_a_message(start, rest):
    try:
        outcome = read(start + rest).tracings
    except InputError as error:
        outcome = "t.csv" in str(error)
    assert outcome


def test_a_workbook_with_a_title_numbers_and_a_sheet_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Points")
    for row in (
        ["Tracings"],
        [],
        [None, "image", "landmark", "x", "y"],
        [None, 7, 1, 1.234, 20],
        [None, 7.0, "N", None, None],
    ):
        sheet.append(row)
    book.save("t.xlsx")
    (tracing,) = read_tracings(Path("t.xlsx")).tracings
    assert (tracing.image, tracing.array()[0].tolist()) == ("7", [1.234, 20])
    assert tracing.points["S"].where == "sheet Points line 4"


@pytest.mark.parametrize("name", ["points.xls", "points.ods"])
def test_older_and_open_workbooks_are_read_by_their_content(name):
    data = Path(__file__).with_name(name).read_bytes()
    (tracing,) = read(data).tracings
    assert (tracing.image, tracing.array()[0].tolist()) == ("7", [1.234, 20])
    assert tracing.points["S"].where == "sheet Points line 4"
    with pytest.raises(InputError, match="not a readable"):
        read(data[:900])


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [("B2", "#REF!", "line 2: '#REF!' is not a number"), ("XFD1048576", 1, "not a readable")],
)
def test_a_workbook_with_an_error_or_a_far_cell_is_refused(cell, value, message):
    book = openpyxl.Workbook()
    book.active.append(["image", "S_x", "S_y"])
    book.active.append(["a", 1, 2])
    book.active[cell] = value
    book.save("t.xlsx")
    with pytest.raises(InputError, match=message):
        read_tracings(Path("t.xlsx"))


def test_a_workbook_is_refused_by_its_unpacked_size(monkeypatch):
    openpyxl.Workbook().save("t.xlsx")
    monkeypatch.setattr("models.common.files.MAX_FILE_BYTES", Path("t.xlsx").stat().st_size)
    with pytest.raises(InputError, match="past the limit"):
        read_tracings(Path("t.xlsx"))


def test_a_table_whose_first_column_is_headed_pk_is_no_zip():
    assert read("PK,image,S_x,S_y\n1,a,2,3\n").tracings[0].array()[0].tolist() == [2, 3]
    Path("m.csv").write_text("PK,image,SNA\n1,a,82\n", "utf-8")
    assert values_by_film(read_measurements(Path("m.csv"), [], None)) == {"a": {"SNA": 82}}


@pytest.mark.parametrize(
    "name",
    [
        "Pog'",
        "Pog’",
        "Pog`",
        "Pog′",
        "Pog´",
        "sPog",
        "soft-tissue pogonion",
        "Pogonion (soft tissue)",
        "Pog*",
        "Pog?",
        "Pog''",
        "Pog_s",
    ],
)
def test_soft_tissue_pogonion_is_never_pogonion(name):
    assert canonical_name(name) == (None if name in ("Pog*", "Pog?", "Pog''") else "Pog'")


def test_common_names():
    assert [
        canonical_name(n) for n in ("Sella", "Point A", "Subspinale", "U1 tip", "N'", "20")
    ] == ["S", "A", "A", "UIT", None, None]


def test_unknown_names_are_listed_with_the_nearest():
    assert with_nearest("Mentn") == "'Mentn' (nearest: Menton (Me))"
    assert with_nearest("Lower molar apex") == "'Lower molar apex'"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("image,landmark,x,y\na,S,1,2\na,N,1,2\na,Sella,1,3", "line 2 and line 4"),
        ("image,landmark,x,y,device\na,S,1,2,p\na,N,1,2,q", "line 2 and line 3"),
        ("image,landmark,x,y\na,S,1,5,2,5", "line 2 has more values"),
        ("image,landmark,x,y\na,S,1,", "line 2 lacks"),
        ("image,landmark,x,y\na,S,1,inf", "line 2 lacks"),
        ("image,landmark,x,y\na,S,12o,3", "'12o' is not a number"),
        ("image,landmark,x,y\n,S,1,2", "line 2"),
        ("image;landmark;x;y\na;S;1.473;996", "thousands"),
        ("image,landmark,x,y\na,0,1,2\na,1,3,4", "not the ISBI 1 to 19"),
        ("image,landmark,x,y\na,UI,1,2\na,LI,3,4", "lower incisor"),
        ("image,landmark,x,y,x\na,S,1,2,3", "two columns"),
        ("image,S_x,S_y,Sella_x,Sella_y\na,1,2,3,4", "two columns"),
        ("image,S_x,S_y,N_x\na,1,2,3", "only one of"),
        ("image,landmark,x,y,spacing_mm\na,S,1,2,-0.1", "pixel size"),
        ('image,landmark,x,y\n"a,S,1,2\na,N,3,4\n', "quotation mark"),
        ("a,S,1,2", "no header"),
        ("", "empty"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_file_past_the_limit_is_refused_unread():
    with open("t.csv", "wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="200 MB"):
        read_tracings(Path("t.csv"))


@pytest.mark.parametrize(
    ("reference", "found"),
    [
        ("PA1\\IM1", ["PA1/IM1"]),
        ("D:\\export\\pa2\\im1", ["PA2/IM1"]),
        ("IM1", ["PA1/IM1", "PA2/IM1"]),
        ("PA3/IM1", []),
        ("PA1/scan.dcm", []),
        ("C:\\PA1\\scan.dcm", []),
        ("C:\\old\\scan.dcm", ["x/Scan.DCM"]),
        ("scan", ["x/Scan.DCM"]),
        ("scan.png", ["x/Scan.DCM"]),
        ("PA1/007.dcm", []),
        ("7", ["007.dcm"]),
        ("8", ["08.dcm", "008.dcm"]),
        ("08", ["08.dcm"]),
        ("1.2.3", ["PA2/IM1"]),
        ("1.2.4", []),
    ],
)
def test_finding_an_image_by_name(reference, found):
    index = NameIndex(
        ["PA1/IM1", "PA2/IM1", "x/Scan.DCM", "007.dcm", "08.dcm", "008.dcm", "1.2.9"],
        {"PA2/IM1": "1.2.3"},
    )
    assert index.find(reference).names == found


def test_a_name_that_fits_two_images_is_an_error_with_its_lines():
    points = [write_dicom(f"images/{folder}/IM1", 1) for folder in "ab"]
    gt = write_points("gt.csv", {"IM1": points[0]})
    with pytest.raises(InputError, match=r"line 2.*a/IM1, b/IM1"):
        acceptance.evaluate(images="images", gt=gt, predictions=gt)


def test_a_total_row_is_noted_and_full_width_digits_are_read():
    file = read("image,S_x,S_y\na,８３５．５,2\nTotal,835.5,2")
    assert [(t.image, t.array()[0].tolist()) for t in file.tracings] == [("a", [835.5, 2])]
    assert file.notes == ["line 3 is a summary row"]
