from dataclasses import replace

import pytest

from acceptance.images.header import PixelSpacing
from acceptance.scale.phrases import for_the_engineer, how_known, what_was_read
from acceptance.scale.pitch import Pitch
from acceptance.scale.scales import BY_PRODUCT, at_life_size, checked_by_hand, listed_scale
from acceptance.scale.settling import Known, settle_device, with_shared_scale
from tests.acceptance.scale.small_devices import calibrated, choices_of, film, films, sizes


@pytest.mark.parametrize("pitch", [0.5, 1, 2, 5, 10])
@pytest.mark.parametrize("tag", [None, 0.144, 0.16, 0.22, 0.4])
def test_five_patients_settle_the_only_possible_pitch_whatever_an_uncalibrated_tag_says(pitch, tag):
    scales, ruler = settle_device(films(5, tag=tag, pitch=pitch))
    assert (ruler.pitch_mm, ruler.pitch_source) == (pitch, "heads")
    assert {(s.xy_mm, s.source, s.life_size) for s in scales} == {((0.2, 0.2), "ruler", True)}
    assert choices_of(ruler) == {}


@pytest.mark.parametrize("median", [51, 54, 59, 74])
def test_small_and_large_heads_get_together_the_scale_that_each_gets_alone(median):
    group = [film(tag=None, head=median + offset) for offset in (-1, -0.5, 0, 2, 5)]
    scales, _ = settle_device(group)
    assert sizes(group) == [0.2] * 5 == [sizes([one])[0] for one in group]
    assert all(scale.verified for scale in scales)


def test_the_smallest_of_a_group_of_children_keeps_its_ruler():
    _, ruler = settle_device([film(tag=None, head=head) for head in (47, 52, 54, 56, 58)])
    assert ruler.n_read == 5


@pytest.mark.parametrize(("pitch", "head"), [(2, 55), (2.5, 68)])
@pytest.mark.parametrize("tag", [calibrated(0.2), 0.204, 0.224, 0.23])
@pytest.mark.parametrize("number", [1, 5])
def test_a_tag_decides_between_two_possible_pitches(pitch, head, tag, number):
    scales, ruler = settle_device(films(number, tag=tag, pitch=pitch, head=head))
    assert ruler.pitch == (pitch, "tags")
    assert all(scale.verified and scale.ruler_mm == pytest.approx(0.2) for scale in scales)
    assert choices_of(ruler) == {}


@pytest.mark.parametrize("tag", [None, 0.184, 0.238, calibrated(0.224)])
def test_two_possible_pitches_that_no_tag_fits_are_asked_about(tag):
    children = films(5, tag=tag, pitch=2, head=55)
    scales, ruler = settle_device(children)
    assert choices_of(ruler) == {"ruler_pitch": ["2", "2.5"]}
    assert not any(scale.verified or scale.life_size for scale in scales)

    scales, ruler = settle_device(children, Known(Pitch(2, "stated")))
    assert {(scale.xy_mm[0], scale.verified) for scale in scales} == {(0.2, True)}
    assert choices_of(ruler) == {}


@pytest.mark.parametrize(("number", "asked"), [(1, {}), (5, {"ruler_pitch": ["2", "2.5"]})])
def test_a_detectors_tag_that_gives_adults_the_heads_of_children_verifies_nothing(number, asked):
    scales, ruler = settle_device(films(number, tag=0.175, pitch=2.5, is_adult=True))
    assert not any(scale.verified for scale in scales)
    assert choices_of(ruler) == asked


@pytest.mark.parametrize(
    ("tag", "pitch", "head"),
    [(0.22, 2, 59), (0.22, 2.5, 65), (0.22, 1, 55), (calibrated(0.2), 2, 55)],
)
@pytest.mark.parametrize("number", [1, 5])
def test_other_adults_keep_their_verified_scale(tag, pitch, head, number):
    scales, ruler = settle_device(films(number, tag=tag, pitch=pitch, head=head, is_adult=True))
    assert {(scale.xy_mm[0], scale.verified) for scale in scales} == {(0.2, True)}
    assert choices_of(ruler) == {}


def test_a_few_adults_among_children_raise_no_question():
    children = films(4, pitch=2, head=55)
    _, ruler = settle_device([*children, *films(3, pitch=2, is_adult=True)])
    assert ruler.pitch == (2, "tags")


def test_a_calibrated_tag_that_fits_another_pitch_than_the_heads_is_asked_about():
    scales, ruler = settle_device(films(5, tag=calibrated(0.25), pitch=2, head=62))
    assert choices_of(ruler) == {"ruler_pitch": ["2", "2.5"]}
    assert not any(scale.verified for scale in scales)


def test_a_products_own_pixel_size_decides_no_pitch():
    by_product = listed_scale(None, stated_xy_mm=(0.25, 0.25), stated_by=BY_PRODUCT)
    _, ruler = settle_device(films(5, tag=None, pitch=2, head=55, listed=by_product))
    assert choices_of(ruler) == {"ruler_pitch": ["2", "2.5"]}


def test_where_no_pitch_is_possible_the_tags_stand_and_the_ruler_can_be_set_aside():
    odd = films(8, pitch=1.5)
    scales, ruler = settle_device(odd)
    assert {(scale.xy_mm[0], scale.ruler_mm) for scale in scales} == {(0.22, None)}
    assert "the ruler is not read: neither the tags nor" in what_was_read(ruler)
    assert choices_of(ruler) == {"ruler_pitch": ["1", "2", "none"]}
    assert sizes(odd, Known(Pitch(1.5, "stated"))) == [0.2] * 8

    scales, ruler = settle_device(odd, Known(is_set_aside=True))
    assert (scales[0], choices_of(ruler)) == (odd[0].listed, {})
    assert "you chose to go on without them" in what_was_read(ruler)


@pytest.mark.parametrize(
    ("tag", "size", "source"),
    [
        (0.22, 0.2, "tags"),
        (0.184, 0.2, "assumed"),
        (0.24, 0.24, None),
        (0.1, 0.2, "assumed"),
        (None, 0.2, "assumed"),
        (calibrated(0.24), 0.24, None),
    ],
)
def test_one_film_takes_its_pitch_from_the_tags_or_says_that_it_is_assumed(tag, size, source):
    (scale,), ruler = settle_device([film(tag=tag)])
    assert (scale.xy_mm[0], ruler.pitch_source, choices_of(ruler)) == (size, source, {})
    assert scale.verified == (source == "tags")
    assert scale.life_size == (source == "tags" or scale.basis == "corrected")


def test_stray_ticks_in_one_film_do_not_overrule_a_tag_that_gives_a_usual_head():
    # At 5 mm they would give a child's head, and a pixel that is a quarter smaller.
    stray = film(0.22, pitch=6.5, head=66)
    assert sizes([stray]) == [0.22]
    assert sizes([stray, *films(11, true_mm=0.22, pitch=None)]) == [0.22] * 12


def test_one_films_ruler_contradicts_a_stated_size_that_fits_no_pitch():
    (scale,), _ = settle_device([film(tag=None, stated=0.22)])
    assert scale.contradicted


def test_five_films_of_one_patient_do_not_settle_the_pitch():
    _, ruler = settle_device(films(5, tag=None, patient="one"))
    assert ruler.pitch_source == "assumed"


def test_ticks_that_repeat_an_uncalibrated_tag_check_nothing_even_once_confirmed():
    group = [*films(5, tag=0.2), film(tag=0.2, pitch=None)]
    scales, ruler = settle_device(group)
    assert not any(scale.verified or scale.life_size for scale in scales)
    assert choices_of(ruler) == {"ruler_repeats_tag": ["ruler_repeats_tag", "none"]}
    assert how_known(scales) == "scale unchecked, as the ticks only repeat the tags"

    scales, ruler = settle_device(group, Known(is_confirmed=True))
    assert all(scale.life_size and not scale.verified for scale in scales)
    assert not scales[0].as_spacing().is_corrected
    assert choices_of(ruler) == {}


def test_ticks_that_repeat_the_detectors_tag_do_not_overrule_a_calibrated_one():
    tags = PixelSpacing((0.18, 0.18), is_corrected=True, detector_width_mm=0.2)
    scales, ruler = settle_device(films(5, tag=tags))
    assert {(scale.xy_mm[0], scale.verified) for scale in scales} == {(0.18, False)}
    assert for_the_engineer(ruler) is None


def test_a_repeat_counts_among_rulers_that_agree_but_not_among_films_of_all_sizes():
    repeat = film(0.22)
    assert not settle_device([repeat, *films(9)])[0][0].verified
    assert settle_device([repeat, *map(film, (0.15, 0.17, 0.25, 0.3))])[0][0].verified


def test_a_scale_that_is_borrowed_between_pictures_with_no_tags_is_unchecked():
    scales, _ = settle_device([*films(5, tag=None), film(tag=None, pitch=None)])
    assert [scale.verified for scale in scales] == [True] * 5 + [False]
    assert (scales[5].xy_mm, scales[5].life_size) == ((0.2, 0.2), False)
    assert "unchecked on 1 film, where it is borrowed" in how_known(scales)
    assert with_shared_scale(None, scales[0], has_tags=False) == scales[5]


def drawn(**details):
    clues = film(pitch=5, **details)
    return replace(clues, ticks=replace(clues.ticks, looks_drawn=True))


def test_ticks_that_look_drawn_count_only_at_the_spacing_of_most_rulers_of_their_kind():
    rulers = [*films(5), film(0.23)]
    assert sizes([drawn(), *rulers])[0] == 0.2
    assert sizes([drawn(true_mm=0.23), *rulers])[0] == 0.22
    assert sizes([drawn(size=(800, 1000)), *rulers])[0] == 0.22
    assert sizes([drawn(), *films(2)])[0] == 0.22
    assert sizes([drawn(), *films(3), *films(4, true_mm=0.23)])[0] == 0.22


def test_ticks_that_look_drawn_verify_no_picture_without_tags_and_never_each_other():
    scales, _ = settle_device([drawn(tag=None), *films(5, tag=None)])
    assert scales[0].doubt == "borrowed"
    _, ruler = settle_device([drawn() for _ in range(6)])
    assert ruler.n_with_ticks == 0


def test_a_known_pitch_serves_a_single_film():
    assert sizes([film(tag=0.24)], Known(Pitch(1, "heads"))) == [0.2]


def test_films_that_agree_share_their_median_or_keep_a_tag_that_agrees_too():
    true = [0.199, 0.2, 0.2, 0.201, 0.202]
    assert sizes([film(mm) for mm in true]) == [0.2] * 5
    scales, ruler = settle_device([film(mm, tag=0.203) for mm in true])
    assert {scale.xy_mm[0] for scale in scales} == {0.203}
    assert for_the_engineer(ruler) is None
    assert "Set PixelSpacing (0028,0030) to 0.2 mm" in for_the_engineer(settle_device([film()])[1])


def test_a_ruler_is_lent_only_by_films_that_agree_and_only_to_their_like():
    unread = [film(pitch=None), film(pitch=None, size=(800, 1000)), film(pitch=None, tag=0.23)]
    assert sizes([*(film() for _ in range(5)), *unread])[5:] == [0.2, 0.22, 0.23]
    varied = [0.17, 0.19, 0.2, 0.22, 0.25]
    assert sizes([*map(film, varied), film(pitch=None)]) == [*varied, 0.22]


def test_a_film_that_shows_only_the_longer_marks_gets_the_same_size():
    assert sizes([*(film() for _ in range(5)), film(pitch=5), film(pitch=2)]) == [0.2] * 7


def test_a_stated_size_goes_first_and_covers_the_untraced_films_of_its_kind():
    others = [film(pitch=None, traced=False), film(pitch=None, traced=False, size=(800, 1000))]
    scales, _ = settle_device([*(film(stated=0.18) for _ in range(5)), *others])
    assert [scale.xy_mm[0] for scale in scales[4:]] == [0.18, 0.18, 0.22]
    assert scales[0].contradicted and not scales[0].life_size


def test_a_listed_scale_comes_from_the_column_then_the_run_then_the_tags():
    tags = PixelSpacing((0.3, 0.3), source="PixelSpacing")
    by_column = listed_scale(tags, stated_xy_mm=(0.1, 0.1), for_the_run_xy_mm=(0.2, 0.2))
    for_the_run = listed_scale(tags, for_the_run_xy_mm=(0.2, 0.2))
    found = [(one.xy_mm[0], one.life_size) for one in (by_column, for_the_run, listed_scale(tags))]
    assert found == [(0.1, True), (0.2, True), (0.3, False)]
    assert listed_scale(None) is None


def test_a_products_own_pixel_size_is_not_taken_for_the_users_word():
    assert not listed_scale(None, stated_xy_mm=(0.1, 0.1), stated_by=BY_PRODUCT).life_size


def test_a_public_film_keeps_its_own_ruler_even_where_that_repeats_the_listed_size():
    (scale, *_), _ = settle_device(films(5, tag=0.2, head=70))
    assert not scale.verified
    assert at_life_size(scale, sella_nasion_px=350).xy_mm == pytest.approx((0.2, 0.2))


def test_a_film_with_no_tag_and_no_ruler_has_no_scale():
    assert sizes([film(tag=None, pitch=None)]) == [None]


def test_of_several_rulers_by_hand_the_one_that_agrees_least_counts():
    scale = listed_scale(None, stated_xy_mm=(0.2, 0.2))
    assert checked_by_hand(scale, [0.201]).verified
    assert checked_by_hand(scale, [0.201, 0.22]).contradicted
