from types import SimpleNamespace

import pytest

from acceptance.catalog import copies
from acceptance.catalog.copies import films_of_copies
from acceptance.images.deidentified import copy_name, copy_uid
from models.common.errors import InputError
from tests.acceptance.catalog.small_values import add_patients_file, header, table

DIGESTS = {f"{number}.dcm": f"{number:02x}" * 12 for number in range(100)}
HEADERS = dict.fromkeys(["damaged.dcm", *DIGESTS], header())
COPY = copy_name(DIGESTS["3.dcm"])


@pytest.fixture
def decoded(monkeypatch):
    """The keys of the films that are decoded. Their digests are those of DIGESTS."""
    keys = []

    def decode_films(films, specs, use):
        for film in films:
            keys.append(film.key)
            if film.key in DIGESTS:
                yield film, use(film, SimpleNamespace(digest=DIGESTS[film.key]))
            else:
                yield film, InputError(film.key, "is damaged", "Export it again.")

    monkeypatch.setattr(copies, "decode_films", decode_films)
    return keys


def test_a_copy_is_found_however_it_is_spelled_and_the_search_then_stops(decoded):
    file = table([f"results/{COPY.upper().replace('-', '_')}.jpg"])
    assert films_of_copies([file], HEADERS, (), None) == {COPY: "3.dcm"}
    assert len(decoded) < len(HEADERS) / 2


def test_a_copys_uid_inside_a_patients_file_is_found(decoded):
    folder = table([])
    uid = copy_uid(DIGESTS["99.dcm"])
    add_patients_file(folder, "chart", ids=[uid])
    steps = []
    assert films_of_copies([folder], HEADERS, (), lambda *step: steps.append(step)) == {
        uid: "99.dcm"
    }
    assert steps[-1] == (101, 101)


def test_nothing_is_decoded_for_a_copy_that_is_known_or_in_the_folder(decoded):
    assert films_of_copies([table(["3.dcm"])], HEADERS, (), None) == {}
    assert films_of_copies([table([COPY])], HEADERS, [COPY], None) == {}
    assert films_of_copies([table([COPY])], {f"{COPY}.dcm": header()}, (), None) == {}
    assert decoded == []


def test_a_copy_leads_to_the_traced_one_of_two_films_with_the_same_pixels(decoded, monkeypatch):
    monkeypatch.setitem(DIGESTS, "50.dcm", DIGESTS["3.dcm"])
    assert films_of_copies([table(["50.dcm"]), table([COPY])], HEADERS, (), None) == {
        COPY: "50.dcm"
    }
