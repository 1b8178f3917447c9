import unicodedata

import pytest

from acceptance.catalog.names import Match, NameIndex
from models.common.errors import InputError

FILMS = ["a/007.dcm", "a/IM1", "b/IM1", "top.dcm", "my scan.png", "twice.dcm.png"]


@pytest.mark.parametrize(
    ("reference", "film"),
    [
        ("a/IM1", "a/IM1"),
        (".\\B\\im1", "b/IM1"),
        ("TOP.DCM", "top.dcm"),
        ("top", "top.dcm"),
        ("7", "a/007.dcm"),
        ("7.0", "a/007.dcm"),
        ("twice.dcm", "twice.dcm.png"),
        ("C:\\export\\a\\IM1", "a/IM1"),
    ],
)
def test_another_spelling_of_a_name_finds_its_film(reference, film):
    assert NameIndex(FILMS).find(reference) == Match([film], loose=False)


@pytest.mark.parametrize(
    ("reference", "film"),
    [
        ("top.png", "top.dcm"),
        ("my_scan.png", "my scan.png"),
        ("elsewhere/top.dcm", "top.dcm"),
        ("/old/disk/007.dcm", "a/007.dcm"),
    ],
)
def test_a_match_that_ignores_an_extension_or_a_folder_is_loose(reference, film):
    assert NameIndex(FILMS).find(reference) == Match([film], loose=True)


@pytest.mark.parametrize("reference", ["b/007.dcm", "a/top.dcm", "c/IM1", "/c/IM1", "07", "other"])
def test_a_name_never_finds_the_film_of_another_folder_or_number(reference):
    assert NameIndex(FILMS).find(reference).names == []


def test_an_ambiguous_name_gives_every_film_that_fits():
    assert NameIndex(FILMS).find("IM1").names == ["a/IM1", "b/IM1"]
    assert NameIndex(["7.dcm", "007.dcm"]).find("7").names == ["7.dcm", "007.dcm"]
    assert NameIndex(["7.dcm", "007.dcm"]).find("007").names == ["007.dcm"]


def test_an_accent_matches_however_it_is_encoded():
    on_a_mac = unicodedata.normalize("NFD", "Müller.dcm")
    assert NameIndex([on_a_mac]).find("Müller.dcm").names == [on_a_mac]


@pytest.mark.parametrize("upload", ["ceph_1.png", "ceph-1-_png.rf.5f2a9c0d11e84b7a.jpg"])
def test_a_renamed_upload_finds_its_film_and_no_other(upload):
    index = NameIndex(["ceph (1).png", "ceph (11).png", "ceph1.png"])
    assert index.find(upload).names == ["ceph (1).png"]


def test_a_uid_or_the_name_of_a_copy_finds_the_film():
    index = NameIndex(FILMS, uids={"a/IM1": "1.2.3"}, copies={"copy-9.dcm": "b/IM1"})
    assert index.find("1.2.3").names == ["a/IM1"]
    assert index.find("COPY_9.jpg").names == ["b/IM1"]


def test_a_patients_films_are_listed_once_however_the_id_is_written():
    index = NameIndex(patients=[("a", "0042"), ("a", "42"), ("b", "42.0"), ("c", "X1")])
    assert index.of_patient("042") == ["a", "b"]
    assert index.of_patient("x1") == ["c"]


def test_a_number_ends_only_the_names_that_end_in_the_whole_of_it():
    assert NameIndex(["film07.bmp", "film17.bmp", "film70.bmp"]).ending_in("7") == ["film07.bmp"]


@pytest.mark.parametrize("space", ["\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}", " \u200b"])
def test_a_name_is_found_whichever_kind_of_space_it_has(space):
    odd = f"Jane{space}Doe.webp"
    assert NameIndex([odd]).find("Jane Doe") == Match([odd])
    assert NameIndex(["Jane Doe.webp"]).find(odd) == Match(["Jane Doe.webp"])
    assert NameIndex([odd, "Jane Doe.webp"]).find(odd) == Match([odd])


def test_renamed_copies_are_told_apart_by_their_folders_and_lead_to_films_by_any_name():
    copies = {"smith/ceph.jpg": "7", "jones/ceph.jpg": "b.dcm"}
    index = NameIndex(["x/007.dcm", "b.dcm"], copies=copies)
    assert [index.find(name).names for name in copies] == [["x/007.dcm"], ["b.dcm"]]
    assert len(index.find("ceph.jpg").names) == 2


def test_a_copy_with_another_films_name_is_refused():
    with pytest.raises(InputError, match="another film's own name"):
        NameIndex(["1.png", "2.png"], copies={"1.png": "2.png"})
