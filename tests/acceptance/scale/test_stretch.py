"""Heads that are out of proportion, as in a copy that was resized to another shape."""

from dataclasses import replace

import numpy as np
import pytest

from acceptance.catalog.head_shapes import usual_at_aspect
from acceptance.catalog.shape import mean_head
from acceptance.scale.scales import checked_by_hand
from acceptance.scale.settling import settle_device
from acceptance.scale.stretch import HeadShape
from acceptance.scale.ticks import Ticks
from models.landmarks import INDEX
from tests.acceptance.scale.small_devices import choices_of, films


def head_px(turn=1):
    points = 300 * mean_head() * turn
    return np.column_stack([points.real, points.imag]) + 500


def only(points, *names):
    kept = np.full_like(points, np.nan)
    rows = [INDEX[name] for name in names]
    kept[rows] = points[rows]
    return kept


@pytest.mark.parametrize("turn", [1, 1j, np.exp(0.2j)])
@pytest.mark.parametrize("mirror", [1, -1])
def test_the_stretch_is_measured_along_the_pictures_own_axes(turn, mirror):
    assert usual_at_aspect(head_px(turn) * (0.8 * mirror, 1)) == pytest.approx(0.8)


def test_points_that_are_too_few_or_in_a_line_or_no_head_show_no_stretch():
    assert usual_at_aspect(only(head_px(), "S", "N", "A", "B")) == pytest.approx(1)
    assert usual_at_aspect(only(head_px(), "S", "N", "A")) is None
    assert usual_at_aspect(only(head_px(), "N", "A", "B", "Pog")) is None
    assert usual_at_aspect(np.random.default_rng(0).uniform(0, 900, (19, 2))) is None


@pytest.mark.parametrize(("number", "aspect", "is_asked"), [
    (200, 0.9, False), (200, 1.12, False), (200, 1.14, True), (10, 0.83, True), (10, 1.17, True),
    (2, 0.83, False), (1, 0.7, True),
])  # fmt: skip
def test_a_stretch_must_be_over_13_percent_and_beyond_chance(number, aspect, is_asked):
    scales, ruler = settle_device(films(number, shape=HeadShape(aspect)))
    assert choices_of(ruler) == ({"pixel_shape": [f"about:{aspect:g}", "1"]} if is_asked else {})
    assert {scale.verified for scale in scales} == {not is_asked}


def test_stretched_pictures_among_sound_ones_are_found_by_their_size():
    sound = films(30, shape=HeadShape(1))
    scales, ruler = settle_device([*sound, *films(6, shape=HeadShape(0.75), size=(600, 900))])
    assert [scale.verified for scale in scales] == [True] * 30 + [False] * 6
    assert choices_of(ruler) == {"pixel_shape": [None, "1"]}


@pytest.mark.parametrize("last_tick_px", [(0, 50), (40, 0), (24, 40)])
@pytest.mark.parametrize("tag", [None, 0.27])
def test_a_stated_aspect_gives_both_sizes_whichever_way_the_ruler_runs(last_tick_px, tag):
    ticks = Ticks((0, 0), last_tick_px, 11)
    group = films(10, true_mm=0.25, tag=tag, ticks=ticks, shape=HeadShape(0.77), stated_aspect=0.8)
    scales, ruler = settle_device(group)
    assert scales[0].xy_mm == pytest.approx((0.25, 0.2))
    assert scales[0].verified and choices_of(ruler) == {}


@pytest.mark.parametrize("stated", [0.77, 1])
def test_an_aspect_that_the_heads_suggested_or_contradict_leaves_the_scale_unchecked(stated):
    group = films(10, head=70, shape=HeadShape(0.77), stated_aspect=stated)
    group = [replace(film, is_aspect_rough=stated != 1) for film in group]
    (scale, *_), ruler = settle_device(group)
    assert scale.aspect == pytest.approx(stated)
    assert not scale.verified and "pixel_shape" not in choices_of(ruler)
    assert not checked_by_hand(scale, [scale.xy_mm[0]]).verified
