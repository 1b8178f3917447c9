import numpy as np
import pytest

from acceptance.comparison.methods import agreements, of_product, of_sessions, of_tracers
from acceptance.comparison.pairs import change_in_mre, same_films
from tests.acceptance.comparison.small_results import device, films, scored
from tests.support.clinics import MM, judge, noisy, varied_heads


def test_a_renamed_film_is_paired_by_its_pixels():
    before = [scored(1, digest="x"), scored(2, digest="y")]
    renamed = scored(1, digest="x", image="film2")
    assert same_films(before, [renamed]) == [(before[0], renamed)]


@pytest.mark.parametrize("has_points", [True, False])
def test_a_name_pairs_two_films_only_if_their_tracings_agree(has_points):
    before = [scored(1, has_points=has_points)]
    assert len(same_films(before, [scored(1, 3.0, has_points=has_points)])) == 1
    assert same_films(before, [scored(2, image="film1", has_points=has_points)]) == []


def test_a_tracing_with_one_corrected_point_is_still_the_same():
    corrected = scored(1)
    corrected.traced_px[0] = (500, 500)
    assert len(same_films([scored(1)], [corrected])) == 1


def test_the_change_in_mre_counts_only_the_points_that_both_have():
    pairs = same_films(films(off_by={"S": 50}), films(error=1.5, off_by={"S": None}))
    change_mm, interval_mm = change_in_mre(pairs, seed=0)
    assert (change_mm, *interval_mm) == pytest.approx((0.5, 0.5, 0.5))
    assert change_in_mre(pairs[:4], seed=0)[1] is None
    assert np.isnan(change_in_mre([], seed=0)[0])


def test_agreement_is_by_device_and_an_impossible_scale_adds_no_lengths_to_the_total():
    both = films(4, 1.0) + films(4, 3.0, first=5, device="Room 2")
    found = agreements(both, [device(), device("Room 2", suspect=True)], of_product)
    biases = {(one.device, one.measurement): one.bias for one in found}
    assert (biases["Room 1", "SNA"], biases["Room 2", "S-N"]) == pytest.approx((1, 3))
    assert (biases["Overall", "SNA"], biases["Overall", "S-N"]) == pytest.approx((2, 1))


def test_tracers_and_sessions_are_compared_where_there_are_any():
    twice = films(
        3, tracers_measurements={"SNA": [80, 82, 99]}, repeated_measurements={"ANB": (2, 1)}
    )
    (between,) = agreements(twice, [device()], of_tracers)
    (within,) = agreements(twice, [device()], of_sessions)
    assert (between.measurement, between.bias) == ("SNA", 2)
    assert (within.measurement, within.bias) == ("ANB", -1)


def test_a_corrected_pixel_size_is_no_change_in_the_mre():
    heads = varied_heads(6)
    before = judge(heads, noisy(heads, 2), {"spacing_mm": 0.9 * MM}).images
    now = judge(heads, noisy(heads, 2)).images
    assert change_in_mre(same_films(before, now), seed=0)[0] == pytest.approx(0, abs=0.01)
