"""Files with several tables, merged cells and any headings give each patient's own values."""

import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from reportlab.pdfgen.canvas import Canvas

from acceptance.tables.containers import workbook
from acceptance.tables.measured import read_measurements, read_reference
from acceptance.tables.reader import read_tracings
from acceptance.tables.sources import open_sources
from models.common.errors import InputError
from tests.support.tables import values_by_film

NORMS = {"SNA": 82, "SNB": 80, "ANB": 2, "FMA": 25, "IMPA": 90}
SKELETAL = ("SNA", "SNB", "ANB")
OTHERS = ("FMA", "IMPA")
_RANDOM = np.random.default_rng(0)
VALUES = {
    f"p{number:02}": {name: round(_RANDOM.normal(norm, 4), 1) for name, norm in NORMS.items()}
    for number in range(1, 13)
}


def body(film, columns, names=NORMS):
    """Rows with a column for each letter: value, norm, deviation, SD, z, later value, by age."""
    rows = []
    for name in names:
        value = VALUES[film][name]
        norm = NORMS[name]
        cells = {
            "v": value,
            "n": norm,
            "d": round(value - norm, 1),
            "s": 2,
            "z": round((value - norm) / 2, 1),
            "l": round(value + 1.5, 1),
            "a": norm + int(film[1:]) % 4,
            "r": f"{norm - 2}-{norm + 2}",
        }
        rows.append([name, *(cells[letter] for letter in columns)])
    return rows


def as_csv(path, rows):
    lines = [",".join(map(str, row)) for row in rows]
    Path(f"{path}.csv").write_text("\n".join(lines), "utf-8")


def as_html(path, rows):
    """With no end tags for its cells and rows, as HTML allows."""
    lines = [
        "<tr>" + "".join(f"<td>{cell}" for cell in row) if row else "</table><table>"
        for row in rows
    ]
    Path(f"{path}.html").write_text("<table>" + "\n".join(lines) + "</table>", "utf-8")


def as_xlsx(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in [[], *rows]:
        book.active.append([None, *row])
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(f"{path}.xlsx")


def as_pdf(path, rows):
    """Each table's columns stand in other places than the last one's."""
    page = Canvas(f"{path}.pdf")
    step = 130
    for number, row in enumerate(rows):
        step -= 0 if row else 45
        for column, cell in enumerate(row):
            page.drawString(50 + column * step, 780 - 18 * number, str(cell))
    page.save()


def read(rows_of, write=as_csv, column=None, films=VALUES):
    Path("vendor").mkdir(exist_ok=True)
    for film in films:
        write(f"vendor/{film}", rows_of(film))
    return read_measurements(Path("vendor"), (), None, column=column)


def assert_is_read(table):
    assert values_by_film(table) == VALUES
    assert not table.rows.questions


def flags_of(table):
    (question,) = table.rows.questions
    return [choice.flags for choice in question.choices]


@pytest.mark.parametrize("write", [as_csv, as_html, as_xlsx, as_pdf])
@pytest.mark.parametrize("second", [["Measurement", "Norm", "Value"], ["Messung", "Soll", "Ist"]])
def test_each_table_has_its_own_header(write, second):
    def rows(film):
        first = [["Measurement", "Value", "Norm"], *body(film, "vn", SKELETAL)]
        return [*first, [], second, *body(film, "nv", OTHERS)]

    assert_is_read(read(rows, write))


def test_a_second_table_may_have_its_names_in_another_column():
    def rows(film):
        second = [["Dental", *row] for row in body(film, "nv", OTHERS)]
        return [*body(film, "v", SKELETAL), ["Group", "Item", "Norm", "Value"], *second]

    assert_is_read(read(rows))


def test_tables_side_by_side_have_their_own_orders():
    def rows(film):
        left = [["Item", "Value", "Norm"], *body(film, "vn", SKELETAL)]
        right = [["Item", "Norm", "Value"], *body(film, "nv", OTHERS), []]
        return [[*one, "", *other] for one, other in zip(left, right, strict=True)]

    assert_is_read(read(rows))


@pytest.mark.parametrize("words", [["Profile", "{}", "straight"], ["Wits", "n/a", "n/a"]])
def test_a_row_of_words_does_not_lose_the_rows_below(words):
    def rows(film):
        own = [word.format("convex" if film < "p04" else "concave") for word in words]
        first = [["Measurement", "Value", "Norm"], *body(film, "vn", SKELETAL)]
        return [*first, own, *body(film, "vn", OTHERS)]

    assert_is_read(read(rows))


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        ("vn", "Measurement,{n:02}/03/2026,Normal"),
        ("nv", "Measurement,Value,{day}.03.2026"),
        ("vnd", "Medida,Caso {n},Norma,Desviación"),
        ("dnv", "Medida,Valor,Ref,{name}"),
        ("vn", "{name},47{n:02},Norm"),
        ("vn", "Measurement,Patient,Norm"),
        ("av", "項目,標準,計測"),
        ("zsnvd", ",,,,"),
        ("rdv", "Misura,Norma,Scarto,Paziente"),
    ],
)
def test_the_column_is_told_by_what_it_holds(columns, header):
    def rows(film):
        n = int(film[1:])
        headings = header.format(n=n, day=10 + (n > 8), name="Ann" + "e" * n)
        return [headings.split(","), *body(film, columns)]

    assert_is_read(read(rows))


def test_one_patients_file_may_have_its_columns_in_another_order():
    def rows(film):
        if film == "p05":
            return [["Measurement", "Norm", "Value"], *body(film, "nv")]
        return [["Measurement", "Value", "Norm"], *body(film, "vn")]

    assert_is_read(read(rows))


@pytest.mark.parametrize(("header", "columns"), [(["Soll", "Ist"], "nv"), (["Norm"], "n")])
def test_a_lone_file_that_does_not_line_up_is_not_guessed_at(header, columns):
    def rows(film):
        if film == "p05":
            return [["Measurement", *header], *body(film, columns)]
        return [["Measurement", "Value", "Norm"], *body(film, "vn")]

    table = read(rows)
    assert values_by_film(table) == {
        film: values for film, values in VALUES.items() if film != "p05"
    }
    assert [row.image for row in table.rows.tracings if row.fault] == ["p05"]


def test_two_visits_are_asked_about_by_position_and_name_no_date():
    def rows(film):
        return [["", "Norm", f"{film[1:]}.03.2024", f"{film[1:]}.03.2026"], *body(film, "nlv")]

    table = read(rows)
    assert flags_of(table) == [["--value-column", "3"], ["--value-column", "4"]]
    (question,) = table.rows.questions
    assert "column 3 of 4" in question.text
    assert "2024" not in question.model_dump_json(exclude={"evidence"})
    assert "01.03.2024" in question.evidence[1]
    assert_is_read(read(rows, column="4"))
    with pytest.raises(InputError, match="is no column"):
        read(rows, column="5")


def test_an_answer_holds_for_a_second_table_in_another_order():
    def rows(film):
        first = [["Item", "Pre", "Post"], *body(film, "lv", SKELETAL)]
        return [*first, ["Item", "Post", "Pre"], *body(film, "vl", OTHERS)]

    assert flags_of(read(rows)) == [["--value-column", "Pre"], ["--value-column", "Post"]]
    assert_is_read(read(rows, column="Post"))
    assert_is_read(read(rows, column="3"))


def test_a_later_visit_that_only_some_patients_had_is_asked_about():
    def rows(film):
        return [["Item", "T1", "T2"], *body(film, "vl" if film < "p05" else "v")]

    assert flags_of(read(rows)) == [["--value-column", "T1"], ["--value-column", "T2"]]


def test_two_patients_are_too_few_to_tell_a_norm():
    table = read(
        lambda film: [["Item", "Norm", "Zappa", "Off"], *body(film, "nvd")], films=["p01", "p02"]
    )
    assert flags_of(table) == [["--value-column", "3"], ["--value-column", "2"]]
    assert values_by_film(table)["p01"] == VALUES["p01"]
    assert "Zappa" not in table.rows.questions[0].text


def test_the_clinics_own_column_is_confirmed():
    read(lambda film: [["Item", "Pre", "Post"], *body(film, "vl")])
    (question,) = read_reference(Path("vendor"), (), None).questions
    assert [choice.flags for choice in question.choices] == [["--confirm", "value_column"], []]
    assert not read_reference(Path("vendor"), (), None, column_is_confirmed=True).questions


@pytest.mark.parametrize(
    "header",
    [
        "image,measurement,Norma,Valor",
        "Case,Item,norm,value",
        "image,Messung,Soll,Ist",
        "image,Mesure,Moyenne,Patient",
        "Name,項目,標準値,計測値",
    ],
)
def test_a_long_tables_column_is_told_by_what_it_holds_too(header):
    as_csv("all", [[header], *([film, *row] for film in VALUES for row in body(film, "nv"))])
    assert_is_read(read_measurements(Path("all.csv"), (), None))


def test_a_long_table_is_refused_if_no_known_heading_stands_over_its_films():
    rows = [[film, *row] for film in VALUES for row in body(film, "nv")]
    as_csv("all", [["Bild,Messung,Soll,Ist"], *rows])
    with pytest.raises(InputError, match="no column headed as the images"):
        read_measurements(Path("all.csv"), (), None)


def test_a_long_table_may_name_its_patients_last():
    rows = [[*row, film] for film in VALUES for row in body(film, "vn")]
    as_csv("all", [["Item,Valor,Norma,Patient"], *rows])
    assert_is_read(read_measurements(Path("all.csv"), (), None))


def test_a_long_table_whose_value_is_the_same_for_all_is_asked_about():
    rows = [[film, *row] for film in VALUES for row in body(film, "nv")]
    as_csv("all", [["image,measurement,value,patient's"], *rows])
    assert [flags[1] for flags in flags_of(read_measurements(Path("all.csv"), (), None))] == [
        "patient's",
        "value",
    ]


def test_a_second_table_of_films_or_of_points_has_its_own_header():
    as_csv("wide", [["image,SNA,SNB"], ["a,81,78"], [], ["Later"], ["SNB,image,SNA"], ["79,b,82"]])
    values = values_by_film(read_measurements(Path("wide.csv"), (), None))
    assert values == {"a": {"SNA": 81, "SNB": 78}, "b": {"SNA": 82, "SNB": 79}}
    as_csv("points", [["image,landmark,x,y"], ["a,S,1,2"], ["image,landmark,y,x"], ["b,S,2,1"]])
    points = [tracing.points["S"] for tracing in read_tracings(Path("points.csv")).tracings]
    assert [(point.x, point.y) for point in points] == [(1, 2), (1, 2)]


def test_a_second_table_with_a_column_for_each_film_has_its_own_films():
    rows = ["Item,a,b", "SNA,81,82", "Class,I,II", "SNB,78,79", "Item,c,b", "FMA,23,22"]
    as_csv("all", [[row] for row in rows])
    assert values_by_film(read_measurements(Path("all.csv"), (), None)) == {
        "a": {"SNA": 81, "SNB": 78},
        "b": {"SNA": 82, "SNB": 79, "FMA": 22},
        "c": {"FMA": 23},
    }


def test_a_web_pages_cells_may_span_rows_and_columns():
    def write(path, rows):
        head = "<tr><th rowspan=2 colspan=2>Item<th colspan=2>Degrees<tr><th>Norm<th>Value"
        groups = {"SNA": "<td rowspan=3>Sagittal", "FMA": '<td rowspan="0">Other'}
        lines = [f"<tr>{groups.get(name, '')}<td>{name}<td>{n}<td>{v}" for name, n, v in rows]
        page = f"<table><tr><td><table>{head}{''.join(lines)}</table></table>"
        Path(f"{path}.html").write_text(page.replace(">-", ">&ndash;"), "utf-8")

    assert_is_read(read(lambda film: body(film, "nv"), write))


def test_a_workbooks_merged_cells_stand_in_each_of_their_rows():
    rows = [["Name", "Unit", "Value"], ["U1-NA", "mm", 4.5], [None, "deg", 22.5]]
    as_xlsx("one", rows, merged=["B3:B4"])
    assert values_by_film(read_measurements(Path("one.xlsx"), (), None)) == {
        "one": {"U1-NA mm": 4.5, "U1-NA": 22.5}
    }
    rows = [["image", "SNA", "SNB"], [None, "°", "°"], ["a", 81, 78]]
    as_xlsx("wide", rows, merged=["B2:B3"])
    assert values_by_film(read_measurements(Path("wide.xlsx"), (), None)) == {
        "a": {"SNA": 81, "SNB": 78}
    }


def as_ods(path, sheets):
    """Put these sheets, which are XML, into a copy of a real file."""
    content = (
        '<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"'
        ' xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0"'
        ' xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0">'
        f"<office:body><office:spreadsheet>{sheets}</office:spreadsheet></office:body>"
        "</office:document-content>"
    )
    real_file = Path(__file__).with_name("points.ods")
    with zipfile.ZipFile(real_file) as real, zipfile.ZipFile(path, "w") as copy:
        for name in real.namelist():
            copy.writestr(name, content if name == "content.xml" else real.read(name))


def test_so_do_those_of_an_ods_file():
    def cell(text, n_rows=1):
        attributes = f'office:value-type="string" table:number-rows-spanned="{n_rows}"'
        return f"<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>"

    def row(*cells, n_times=1):
        margin = '<table:table-cell table:number-columns-repeated="2"/>'
        start = f'<table:table-row table:number-rows-repeated="{n_times}">'
        return f"{start}{margin}{''.join(cells)}</table:table-row>"

    rows = [
        row(n_times=3),
        row(cell("mm"), cell("U1-NA", n_rows=2)),
        row(cell("deg"), "<table:covered-table-cell/>"),
        row(cell("end")),
    ]
    sheets = [f'<table:table table:name="{name}">{"".join(rows)}</table:table>' for name in "AB"]
    as_ods("one.ods", "".join(sheets))
    (source,) = open_sources(Path("one.ods"), {".ods"}, None).files
    cells = [[row.cells for row in sheet] for sheet in workbook.sheets(source)]
    assert cells == [[["mm", "U1-NA"], ["deg", "U1-NA"], ["end", ""]]] * 2


@pytest.mark.parametrize("header", [["", "SNB", "SNA"], ["", "FMA", "IMPA"], ["T2", "SNB", "SNA"]])
def test_a_second_header_that_does_not_head_its_films_is_not_passed_over(header):
    as_csv("wide", [["image", "SNA", "SNB"], ["a", 81, 78], header, ["b", 77, 80]])
    with pytest.raises(InputError, match="line 3 is a second, different header"):
        read_measurements(Path("wide.csv"), (), None)
