from datetime import date

import numpy as np
import pytest

from acceptance.catalog.names import NameIndex
from acceptance.catalog.pairs import Stated, pair, pair_files, stated_by
from acceptance.images.folder import Folder
from acceptance.images.header import PixelSpacing
from acceptance.scale.scales import BY_PRODUCT
from acceptance.tables.dates import Dates
from acceptance.tables.records import MOST_TRACERS, SUBGROUP_PREFIX
from models.common.errors import InputError
from models.common.messages import Message
from tests.acceptance.catalog.small_values import (
    add_patients_file,
    add_row,
    header,
    shared_words,
    table,
)

MAY = date(2026, 5, 1)
INDEX = NameIndex(["a.dcm", "b.dcm"], dates={"a.dcm": Dates(frozenset({MAY}))})
PRODUCTS_DETAILS = {"device": "cuda:0", "patient": "P9", "spacing_xy_mm": (0.2, 0.2)}


def folder_of(*keys, **tags):
    return Folder({key: header(**tags) for key in keys})


def test_rows_go_under_their_films_and_an_unknown_name_is_kept():
    paired = pair(table(["a", "b.png", "lost"]), INDEX)
    assert list(paired.by_image) == ["a.dcm", "b.dcm", "lost"]
    assert paired.file.n_matched_loosely == 1


def test_a_name_that_fits_several_films_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"'IM1' \(line 2\) fits 2 films: a/IM1, b/IM1"):
        pair(table(["IM1"]), NameIndex(["b/IM1", "a/IM1"]))


def test_two_spellings_of_one_film_are_joined_and_the_file_is_left_as_it_was():
    file = table({"a": {"S": (1, 2)}, "a.dcm": {"N": (3, 4)}})
    (row,) = pair(file, INDEX).by_image["a.dcm"]
    assert list(row.points) == ["S", "N"]
    assert list(file.tracings[0].points) == ["S"]


def test_two_spellings_that_put_a_landmark_in_two_places_are_refused():
    with pytest.raises(InputError, match="different places"):
        pair(table({"a": {"S": (1, 2)}, "a.dcm": {"S": (3, 4)}}), INDEX)


def test_each_tracer_and_session_keeps_a_row_of_its_own():
    file = table(["a"])
    add_row(file, "a", rater="second")
    add_row(file, "a", session="2")
    assert len(pair(file, INDEX).by_image["a.dcm"]) == 3


def one_row_of(*files):
    folder = table([])
    for number, fields in enumerate(files, 1):
        fault = fields.pop("fault", None)
        add_patients_file(folder, f"a/Zappa{number}", **fields).fault = fault
    (row,) = pair(folder, INDEX).by_image["a.dcm"]
    return row


def test_two_files_of_one_film_are_joined_if_they_agree():
    row = one_row_of({"SNA": 82, "SNB": 80}, {"SNA": 82, "ANB": 2})
    assert (row.values, row.fault) == ({"SNA": 82, "SNB": 80, "ANB": 2}, None)


def test_a_sound_file_goes_before_a_faulty_one_and_a_dated_one_before_another():
    assert one_row_of({"fault": Message("is empty")}, {"SNA": 82}).values == {"SNA": 82}
    assert one_row_of({"SNA": 80}, {"SNA": 82, "days": [MAY]}).values == {"SNA": 82}


def test_files_that_disagree_stay_in_conflict_when_a_third_comes():
    row = one_row_of({"SNA": 80}, {"SNA": 82}, {"SNB": 78})
    assert row.conflict
    assert "Zappa1" in row.fault and "Zappa" not in shared_words(row.fault)


def test_a_file_in_doubt_does_not_displace_one_that_is_certain():
    folder = table([])
    add_patients_file(folder, "MRN11", SNA=80)
    add_patients_file(folder, "a", SNA=82)
    index = NameIndex(["a.dcm", "b.dcm"], patients=[("a.dcm", "MRN11"), ("b.dcm", "MRN11")])
    rows = pair(folder, index).by_image
    assert (rows["a.dcm"][0].values, rows["a.dcm"][0].fault) == ({"SNA": 82}, None)
    assert "alike" in rows["b.dcm"][0].fault


def test_the_columns_of_a_films_rows_are_gathered_and_must_agree():
    first = table(["a"], device="Room 1").tracings
    second = table(["a"], age=9, **{SUBGROUP_PREFIX + "cleft": "yes"}).tracings
    assert stated_by(first + second) == Stated(device="Room 1", age=9, others={"cleft": "yes"})
    with pytest.raises(InputError, match="a different device"):
        stated_by(first + table(["a"], device="Room 2").tracings)


def test_a_row_with_no_point_lists_a_film_and_does_not_trace_it():
    gt = table({"a": {"S": (1, 2)}, "b": {"S": (np.nan, np.nan)}}, device="Room 1")
    folder = folder_of("a.dcm", "b.dcm")
    pairing = pair_files([gt], [], folder, {})
    assert (list(pairing.traced), list(pairing.listed)) == (["a.dcm"], ["b.dcm"])
    assert pairing.details(folder, None)["b.dcm"].device == "Room 1"


def test_with_no_folder_the_first_files_names_are_the_films():
    pairing = pair_files([table(["a.dcm"]), table(["A"])], [table(["a.png"])], None, {})
    assert len(pairing.traced["a.dcm"]) == 2
    assert list(pairing.exported) == ["a.dcm"]


def test_a_product_may_name_a_film_by_the_patient_in_the_tracings():
    export = table(["P1"], predictions=True)
    assert list(pair_files([table(["a"], patient="P1")], [export], None, {}).exported) == ["a"]


@pytest.mark.parametrize(
    ("traced", "exported", "cause"),
    [
        ([{"a": {}}], [], "holds no traced point"),
        ([["x"]], [], "names none of the films in the folder"),
        ([["a"]], [["b"]], "names none of the traced films"),
        ([], [["x"]], "names none of the films in the folder"),
        ([["a"]] * (MOST_TRACERS + 1), [], "21 tracers"),
    ],
)
def test_files_that_cannot_belong_together_are_refused(traced, exported, cause):
    folder = folder_of("a.dcm", "b.dcm")
    with pytest.raises(InputError, match=cause):
        pair_files(list(map(table, traced)), list(map(table, exported)), folder, {})


def details(gt, folder, exported=("a",), spacing_xy_mm=None):
    export = table(exported, predictions=True, **PRODUCTS_DETAILS)
    return pair_files([gt], [export], folder, {}).details(folder, spacing_xy_mm)


def test_a_products_file_fills_in_what_nothing_else_gives():
    stated = details(table(["a"]), folder_of("a"))["a"]
    from_product = frozenset(PRODUCTS_DETAILS)
    assert stated == Stated(
        **PRODUCTS_DETAILS, spacing_source=BY_PRODUCT, from_product=from_product
    )


def test_a_products_file_overrides_no_tag_column_or_setting():
    tags = {"device_tags": {"Manufacturer": "X"}, "patient_id": "1"}
    tagged = folder_of("a", spacing=PixelSpacing((0.1, 0.1)), **tags)
    assert details(table(["a"]), tagged)["a"] == Stated()
    gt = table(["a"], device="Room 1", patient="1")
    assert details(gt, folder_of("a"), spacing_xy_mm=(0.1, 0.1))["a"] == Stated("Room 1", "1")


def test_of_an_untraced_film_a_products_file_gives_only_the_pixel_size():
    stated = details(table(["a"]), folder_of("a", "b"), exported=("a", "b"))["b"]
    assert (stated.device, stated.patient, stated.spacing_xy_mm) == (None, None, (0.2, 0.2))


def test_a_device_that_only_the_product_names_is_not_forgotten():
    export = table(["a", "b"], predictions=True, device="Room 1")
    add_row(export, "c", details={"device": "Room 2"})
    stated = pair_files([table(["a"])], [export], None, {}).details(Folder(), None)
    assert {key: said.device for key, said in stated.items()} == {"a": "Room 1", "c": "Room 2"}
