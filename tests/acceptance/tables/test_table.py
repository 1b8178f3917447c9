"""Points and measurements go through one reader, so each layout is tried on both."""

import json
from pathlib import Path

import pytest

from acceptance.tables.measured import read_measurements, read_reference
from acceptance.tables.reader import read_tracings
from models.common.errors import InputError
from tests.support.tables import values_by_film

POINTS = {"pair": "S_x,S_y", "long": "landmark,x,y", "first": "S", "second": "N", "more": ",7"}
MEASUREMENTS = {
    "pair": "SNA,SNB", "long": "measurement,value", "first": "SNA", "second": "SNB", "more": "",
}  # fmt: skip


@pytest.fixture(params=["points", "measurements"])
def read(request):
    """Fills in a table of one kind, and gives each film's numbers, and the notes."""

    def read_points(path):
        file = read_tracings(path)
        return {t.image: [p.x for p in t.points.values() if p.placed] for t in file.tracings}, file

    def read_values(path):
        file = read_reference(path, (), None)
        return {t.image: list(t.values.values()) for t in file.tracings}, file

    def read_table(template):
        is_points = request.param == "points"
        path = Path("t.csv")
        path.write_text(template.format(**POINTS if is_points else MEASUREMENTS), "utf-8")
        numbers, file = read_points(path) if is_points else read_values(path)
        if "{pair}" in template:
            numbers = {film: found[:1] for film, found in numbers.items()}
        return numbers, [note.split()[1].rstrip(",") for note in file.notes]

    return read_table


@pytest.mark.parametrize(
    ("text", "lines_noted"),
    [
        ("Results,2026\nimage,{pair}\na,81,7\nb,82,7", []),
        ("image,{pair}\na,81,7\nimage,{pair}\nb,82,7", []),
        ("image,{pair}\n,units,units\na,81,7\nb,82,7", ["2"]),
        ("image,{pair}\na,81,7\n# second day\nb,82,7", ["3"]),
        ("image,{pair}\na,81,7\nb,82,7\nPrinted by,Ann,today", ["4"]),
        ("image,{pair}\na,81,7\nb,82,7\nExported on Monday", ["4"]),
        ("image,{pair}\nNorm,80,7\na,81,7\nb,82,7\nMedian,81.5,7\nSD,1,0", ["2", "5", "6"]),
        ("image,{pair}\na,81,7\nb,82,7\nMin,81,7\nMax,82,7", ["4", "5"]),
        ("age,image,{pair}\n9,a,81,7\n9,b,82,7\nTotal,,163,14", ["4"]),
    ],
)
def test_what_surrounds_the_data_is_passed_over_and_noted(read, text, lines_noted):
    assert read(text) == ({"a": [81], "b": [82]}, lines_noted)


def test_a_patient_may_be_called_max(read):
    assert read("image,{pair}\nAnn,81,7\nMax,82,7") == ({"Ann": [81], "Max": [82]}, [])


@pytest.mark.parametrize("name", ["case12", "Smith.dcm"])
def test_a_blank_last_row_is_no_footer_if_it_is_named_like_a_film(read, name):
    assert read(f"image,{{pair}}\ncase1,81,7\n{name},,") == ({"case1": [81], name: []}, [])


def test_a_merged_cell_names_its_film_on_the_rows_below(read):
    text = "image,{long}\na,{first},81{more}\n,{second},78{more}\nb,{first},82{more}"
    assert read(text) == ({"a": [81, 78], "b": [82]}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,{pair}\na,81,7\n,82,7", "line 3 has values, but names no image"),
        (
            "image,{long}\na,{first},81{more}\na,{second},78{more}\n,{first},82{more}",
            "line 4 has values, but names no image",
        ),
        ("image,{pair}\na,81,7\nimage,c,d\nb,82,7", "line 3 is a second, different header"),
        ("image,{pair}\na,81,5,7,5", "line 2 has more values than there are headings"),
        ("image,{pair},spacing_mm\na,81,7,-1", "line 2: the pixel size is not a positive"),
    ],
)
def test_a_row_that_cannot_be_placed_is_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_tracer_in_a_merged_cell_holds_for_the_rows_below():
    rows = ["image,rater,measurement,value", "a,Ann,SNA,81", ",,SNB,78", ",Bo,SNA,82", ",,SNB,79"]
    Path("t.csv").write_text("\n".join(rows), "utf-8")
    tracings = read_reference(Path("t.csv"), (), None).tracings
    assert {t.rater: t.values for t in tracings} == {
        "ann": {"SNA": 81, "SNB": 78},
        "bo": {"SNA": 82, "SNB": 79},
    }


def test_the_clinics_measurements_may_give_oblong_pixels():
    Path("t.csv").write_text("image,SNA,spacing_x_mm,spacing_y_mm\na,81,0.1,0.2", "utf-8")
    (tracing,) = read_reference(Path("t.csv"), (), None).tracings
    assert tracing.detail("spacing_xy_mm") == (0.1, 0.2)


def test_sum_is_a_measurement_in_the_column_of_their_names():
    Path("t.csv").write_text("image,measurement,value\na,SNA,81\n,Sum,396\n,Total,477", "utf-8")
    assert values_by_film(read_measurements(Path("t.csv"), (), None)) == {
        "a": {"SNA": 81, "Sum": 396}
    }


@pytest.mark.parametrize("is_long", [True, False])
def test_json_records_of_several_films_are_a_table_of_points(is_long):
    films = {"a": 10, "b": 20}
    if is_long:
        records = [
            {"image": film, "landmark": name, "x": x, "y": 5}
            for film, x in films.items()
            for name in ("S", "N")
        ]
    else:
        records = [{"image": film, "S_x": x, "S_y": 5} for film, x in films.items()]
    Path("t.json").write_text(json.dumps(records), "utf-8")
    assert {t.image: t.points["S"].x for t in read_tracings(Path("t.json")).tracings} == films


@pytest.mark.parametrize("spelling", ["ANN LEE", "Ann Lee.", "Ann\u00a0Lee", "Ａｎｎ Lee"])
def test_a_tracers_name_may_be_typed_in_several_ways(read, spelling):
    rows = f"a,Ann Lee,{{first}},81{{more}}\na,{spelling},{{second}},78{{more}}"
    assert read("image,rater,{long}\n" + rows) == ({"a": [81, 78]}, [])


def test_an_empty_file_is_called_empty(read):
    with pytest.raises(InputError, match="is empty"):
        read("\n,,\n")


@pytest.mark.parametrize("text", ["SNA,SNB\n81,78", "image,SNA,SNB\n,81,78"])
def test_measurements_that_name_no_film_are_not_called_unknown(text):
    Path("t.csv").write_text(text, "utf-8")
    with pytest.raises(InputError, match="none that names the images"):
        read_measurements(Path("t.csv"), (), None)


def test_a_unit_may_be_in_full_width_letters():
    Path("t.csv").write_text("image,SNA（ｄｅｇ）,U1-NA ｍｍ\na,81,4", "utf-8")
    assert values_by_film(read_measurements(Path("t.csv"), (), None)) == {
        "a": {"SNA": 81, "U1-NA mm": 4}
    }


@pytest.mark.parametrize("negative", ["(1.6)", "1.6-"])
def test_a_charts_value_that_is_no_plain_number_is_a_fault(negative):
    Path("t.csv").write_text(f"Measurement,Value,Norm\nSNA,81,82\nANB,{negative},2", "utf-8")
    (row,) = read_measurements(Path("t.csv"), (), None).rows.tracings
    assert f"line 3: ANB '{negative}' is not a number" in row.fault


def test_a_film_with_via_in_its_name_is_no_project_of_the_vgg_annotator(read):
    assert read("image,{pair}\nscan_via_pacs,81,7") == ({"scan_via_pacs": [81]}, [])
    with pytest.raises(InputError, match="VGG Image Annotator"):
        read('{{"_via_settings": {{}}}}')
