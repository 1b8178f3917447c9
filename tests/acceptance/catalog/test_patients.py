import numpy as np
import pytest

from acceptance.catalog.devices import Device
from acceptance.catalog.patients import is_anonymous, person_in, share_anonymous_id, with_patients
from models.common.messages import Message
from tests.acceptance.catalog.small_values import film, header, table
from tests.support.clinics import MM, noisy, varied_heads

FIRST, SECOND, THIRD = varied_heads(3).values()


def settled(*films, answers=None, ignore_ids=False):
    exported = {row.image: [row] for row in table(answers or {}).tracings}
    return with_patients(films, exported, ignore_ids=ignore_ids)


def n_patients(*films, **options):
    return len({one.patient for one in settled(*films, **options)})


@pytest.mark.parametrize(
    "patient_id", ["Anonymous", "DE-ID 7", "0000", "123456", "ID", "n/a", "ANON17", "x_anonymized"]
)
def test_an_anonymisers_id_is_known(patient_id):
    assert is_anonymous(patient_id)


@pytest.mark.parametrize(
    "patient_id", ["40417", "MRN12", "Patient 2", "DUPONT^MANON", "SMITH^DEIDRE"]
)
def test_a_real_id_is_not_taken_for_an_anonymisers(patient_id):
    assert not is_anonymous(patient_id)


def test_with_no_id_a_name_and_birth_date_stand_for_the_patient():
    def person(name, born="20100101", **tags):
        return person_in(header(patient_name=name, birth_date=born, **tags))

    assert person("Doe^Jane") == person("DOE JANE") != person("Doe^Jane", "20110101")
    assert "doe" not in person("Doe^Jane")
    assert person("Doe^Jane", patient_id="7") == "7"
    assert person("Doe^Jane", born="") is None
    assert person("Anonymous") is None


@pytest.mark.parametrize(
    ("ids", "birth_dates", "expected"),
    [
        (["ANON", "anon"], "aa", True),
        (["40417"] * 3, "aab", False),
        (["40417"] * 3, "abc", True),
        (["anon", "anon2"], "ab", False),
        ([None] * 3, "abc", False),
        (["anon"], "a", False),
    ],
)
def test_one_id_on_every_film_is_an_anonymisers_by_its_look_or_by_the_birth_dates(
    ids, birth_dates, expected
):
    tags = zip(ids, birth_dates, strict=True)
    films = [film("a", header=header(patient_id=one, birth_date=born)) for one, born in tags]
    assert share_anonymous_id(films) == expected


def test_patients_are_numbered_by_their_ids_in_the_order_of_the_films():
    films = settled(
        film("a", FIRST, patient_ids=("P9",)),
        film("b", SECOND),
        film("c", THIRD, patient_ids=("P9",)),
    )
    assert [one.patient for one in films] == [1, 2, 1]


def test_an_ignored_id_joins_nobody_and_is_dropped():
    films = [film("a", FIRST, patient_ids=("anon",)), film("b", SECOND, patient_ids=("anon",))]
    found = [(one.patient, one.patient_ids) for one in settled(*films, ignore_ids=True)]
    assert found == [(1, ()), (2, ())]


def test_the_same_pixels_are_one_patient_and_are_counted_once():
    first, copy = settled(
        film("a", FIRST, digest="x", patient_ids=("P1",)),
        film("b", SECOND, digest="x", patient_ids=("P2",)),
    )
    assert first.patient == copy.patient
    assert (first.duplicate_of, copy.duplicate_of) == (None, "a")


def test_a_film_is_no_duplicate_of_one_that_cannot_be_scored():
    spoilt = film("a", FIRST, digest="x", unscored=Message("is spoilt."))
    assert settled(spoilt, film("b", FIRST, digest="x"))[1].usable


@pytest.mark.parametrize("mm", [MM, None])
def test_one_tracing_is_one_patient_even_if_shifted(mm):
    films = settled(film("a", FIRST, mm), film("b", SECOND, mm), film("c", FIRST + 70, mm))
    assert [one.patient for one in films] == [1, 2, 1]
    assert [one.repeats_tracing for one in films] == [False, False, True]


def test_a_pixel_size_that_is_far_too_small_does_not_make_all_heads_alike():
    assert n_patients(film("a", FIRST, MM / 100), film("b", SECOND, MM / 100)) == 2


def test_equal_tracings_say_nothing_across_devices_or_with_three_points():
    assert n_patients(film("a", FIRST), film("b", FIRST, device=Device("2", "Room 2"))) == 2
    three = np.where(np.arange(19)[:, None] < 3, FIRST, np.nan)
    assert n_patients(film("a", three), film("b", three)) == 2


@pytest.mark.parametrize("mm", [MM, None])
def test_the_same_answer_joins_two_films_only_if_their_tracings_are_alike(mm):
    traced_again = noisy({"a": FIRST}, 1.0)["a"]
    one_answer = {"a": FIRST, "b": FIRST}
    assert n_patients(film("a", FIRST, mm), film("b", traced_again, mm)) == 2
    assert n_patients(film("a", FIRST, mm), film("b", traced_again, mm), answers=one_answer) == 1
    assert n_patients(film("a", FIRST, mm), film("b", SECOND + 50, mm), answers=one_answer) == 2
