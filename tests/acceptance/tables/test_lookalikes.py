"""Files that resemble another layout, and would be misread as that."""

import json
from pathlib import Path

import pytest

from acceptance.analyses.spellings import meanings_of
from acceptance.tables.measured import read_measurements
from acceptance.tables.reader import read_tracings
from models.common.errors import InputError

SNA = [78.4, 86.5, 81.2, 83.9, 75.8, 88.1]


def written(name, text):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def x_by_landmark(name, text):
    (tracing,) = read_tracings(written(f"export/{name}", text).parent, predictions=True).tracings
    return {landmark: point.x for landmark, point in tracing.points.items() if point.placed}


def values_in(path, **options):
    return [row.values for row in read_measurements(path, [], None, **options).rows.tracings]


def test_json_with_landmarks_by_name_is_not_taken_for_aarizs():
    named = {"S": {"x": 1, "y": 2}, "N": {"x": 3, "y": 4}, "A": {"x": 5, "y": 6}}
    assert x_by_landmark("1.json", json.dumps({"landmarks": named})) == {"S": 1, "N": 3, "A": 5}


def test_a_null_in_a_list_of_points_keeps_the_others_in_their_places():
    points = [[101 + number, 500] for number in range(19)]
    points[15] = None
    found = x_by_landmark("1.json", json.dumps({"points": points}))
    assert (found["PNS"], found["Ar"], "Pog'" in found) == (117, 119, False)


def test_a_table_with_row_numbers_and_names_is_not_taken_for_imagejs():
    text = ",Landmark,X,Y\n0,S,101,1\n1,N,102,1\n2,A,105,1\n3,B,106,1\n"
    assert x_by_landmark("1.csv", text) == {"S": 101, "N": 102, "A": 105, "B": 106}


@pytest.mark.parametrize(
    ("age", "is_read"), [("120 months", False), ("96m", False), ("9y 6m", True)]
)
def test_an_age_in_months_is_not_read_as_years(age, is_read):
    path = written("gt.csv", f"image,landmark,x,y,age\n1,S,1,2,{age}\n")
    (tracing,) = read_tracings(path).tracings
    assert bool(tracing.detail("age")) == is_read


@pytest.mark.parametrize("name", ["Pog'-N perp", "Pog'-NB", "ANS-Me'", "Facial Angle (FH-N'Pg')"])
def test_a_measurement_of_the_soft_tissue_is_not_taken_for_the_bones(name):
    assert meanings_of(name.replace("'", ""), [])
    assert not meanings_of(name, [])


def test_a_column_of_values_may_have_a_heading_that_dates_have_too():
    rows = [
        f"{film}.dcm,{name},{value - less},{norm}"
        for film, value in enumerate(SNA)
        for name, less, norm in (("SNA", 0, 82), ("SNB", 3, 80))
    ]
    path = written("table.csv", "\n".join(["image,measurement,Traced value,Norm", *rows]))
    assert [values["SNA"] for values in values_in(path)] == SNA


def test_a_row_of_units_tells_two_columns_of_one_name_apart():
    path = written("table.csv", "image,SNA,U1-NA,U1-NA\n,°,°,mm\n1.dcm,82.5,21.1,4.2\n")
    assert sorted(values_in(path)[0].values()) == [4.2, 21.1, 82.5]


def test_decimal_commas_in_a_patients_own_csv_are_refused():
    path = written("1.csv", "Measurement,Value\nSNA,86,5\nSNB,84,1\nANB,2,4\n")
    with pytest.raises(InputError, match="semicolons"):
        values_in(path)
