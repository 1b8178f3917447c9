import pytest

from acceptance.comparison.baseline import result_named, since_baseline
from acceptance.criteria import Criteria
from acceptance.findings import Code
from acceptance.result import Comparison, InputFile
from models.common.errors import InputError
from models.common.messages import Message, Setting
from tests.acceptance.catalog.small_values import shared_words
from tests.acceptance.comparison.small_results import device, films, result

ANGLES_ONLY = {"mm": None, "has_points": False, "off_by": {"S-N": None}}


def worse(before, now, **options):
    (change,) = since_baseline(result(before), result(now, **options)).devices
    return change.worse


def notes(before, now):
    found = since_baseline(before, now).notes
    assert list(map(shared_words, found)) == found
    return found


def histories(old, new, *, same_patients):
    """The MRE before and now of each device that is listed."""
    before = result(films(2, device=old.name), [old.model_copy(update={"mre_mm": 1})])
    later_films = films(2, first=1 if same_patients else 3, device=new.name)
    now = result(later_films, [new.model_copy(update={"mre_mm": 3})])
    return [(one.mre_before_mm, one.mre_now_mm) for one in since_baseline(before, now).devices]


@pytest.mark.parametrize(
    ("old", "new", "same_patients"),
    [
        (device("A", key="1"), device("Renamed", key="1"), False),
        (device("A", key="1"), device("Renamed", key="2"), True),
        (device("A", key=None), device("A", key="2"), False),
    ],
)
def test_a_device_is_known_by_its_key_by_a_film_or_with_no_key_by_its_name(old, new, same_patients):
    assert histories(old, new, same_patients=same_patients) == [(1, 3)]


def test_a_replacement_under_the_same_name_inherits_no_history():
    old = device(key="1")
    new = device(key="2")
    assert histories(old, new, same_patients=False) == [(None, 3), (1, None)]
    (note,) = notes(result(films(2), [old]), result(films(2, first=3), [new]))
    assert "listed twice" in note


def test_only_a_worsening_that_is_clear_and_not_minute_is_named():
    assert worse(films(), films(off_by={"Sn": 2.0, "ANB": 1.5})) == ["ANB", "Sn"]
    assert worse(films(), films(off_by={"Sn": 1.05, "ANB": 0.1})) == []
    assert worse(films(4), films(4, 3.0)) == []


def test_a_landmark_that_is_no_longer_given_is_a_worsening():
    assert worse(films(), films(off_by={"Sn": None})) == ["Sn"]


def test_nothing_is_called_worse_while_the_inputs_are_in_doubt():
    finding = Code.PAIRING_SUSPECT.found(Message("The rows seem shifted."))
    assert worse(films(), films(error=9.0, off_by={"Sn": None}), findings=[finding]) == []


def test_measurements_can_be_worse_on_new_patients():
    now = films(error=3.0, first=20, **ANGLES_ONLY)
    assert worse(films(**ANGLES_ONLY), now) == ["SNA", "SNB", "ANB"]


@pytest.mark.parametrize(("n_in_common", "is_worse"), [(1, True), (6, False)])
def test_with_few_films_in_common_the_two_mres_own_intervals_decide(n_in_common, is_worse):
    before = result(films(), [device(mre_mm=1.0, mre_ci_mm=(0.95, 1.3))])
    later_films = films(n_in_common) + films(12 - n_in_common, first=20)
    now = result(later_films, [device(mre_mm=2.0, mre_ci_mm=(1.6, 2.12))])
    (change,) = since_baseline(before, now).devices
    assert change.change_mm == 1
    assert change.change_ci_mm == (pytest.approx((0.5, 1.13)) if is_worse else None)
    assert change.worse == (["MRE"] if is_worse else [])


@pytest.mark.parametrize(
    ("before", "now", "words"),
    [
        ({"mm": 0.1}, {"mm": 0.2}, "from 0.1 to 0.2 mm"),
        ({"mm": 0.1}, {"mm": 0.2, "first": 9}, "from 0.1 to 0.2 mm"),
        (ANGLES_ONLY, {"has_points": False}, "from none to 0.1 mm"),
        ({"has_points": False}, ANGLES_ONLY, "from 0.1 mm to none"),
    ],
)
def test_a_changed_pixel_size_is_named(before, now, words):
    found = notes(result(films(2, **before)), result(films(2, **now)))
    assert found == [f"The pixel size of Room 1 changed {words}."]


def test_a_changed_product_tracing_or_limit_is_named():
    now = result(
        films(2),
        product="X 2",
        subject=InputFile(name="vendor.csv", sha256="2"),
        tracings=[],
        criteria=Criteria(mre_mm=2.5, measurements={"FMA": 3}),
    )
    product, file, tracings, limits = notes(result(films(2), product="X 1"), now)
    assert product == "X 2 is compared with X 1."
    assert file.startswith("The product's file differs")
    assert tracings == "The tracings differ."
    assert "mre_mm from 2.0 to 2.5" in limits and "measurements FMA from none to 3" in limits


def test_an_anonymised_run_names_no_file_of_its_baseline():
    now = result(films(2), product="X 2", anonymized=True)
    assert notes(result(films(2)), now) == ["X 2 is compared with an unnamed one."]


def test_a_comparison_serves_only_the_products_that_it_holds():
    first = result(films(1))
    comparison = Comparison.model_construct(results={"A": first, "B": result([])})
    assert result_named("A", comparison) is first
    assert result_named("any name", first) is first
    with pytest.raises(InputError, match="compares A, B, and none of them is C") as refusal:
        result_named("C", comparison)
    assert refusal.value.message.settings == [Setting("baseline")]
