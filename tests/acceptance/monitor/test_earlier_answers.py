from datetime import date
from types import SimpleNamespace

import pytest

from acceptance.catalog.film import Film
from acceptance.monitor.earlier_answers import EarlierAnswers
from acceptance.monitor.history import MOVED_WITH_NO_SCALE, ChangedAnswer
from acceptance.scale.scales import accepted_scale
from models.common.messages import film_name
from tests.acceptance.monitor.observed import entries, film

FILM = Film("1.dcm", film_name("1.dcm"), scale=accepted_scale((0.1, 0.2)))
BEFORE = {"S": (100, 100), "N": (700, 100)}


def earlier(changes=()):
    seen = film(digest="one", points_px=BEFORE, pose=(1, True), spacing_xy_mm=(0.3, 0.3))
    return EarlierAnswers(SimpleNamespace(images=[], devices=[]), entries([seen]), changes)


@pytest.mark.parametrize("now", [BEFORE, BEFORE | {"S": (101.5, 100)}, BEFORE | {"A": (1, 1)}])
def test_rounding_and_a_further_landmark_are_no_change(now):
    assert earlier().change(FILM, "one", "Room 1", now) is None


def test_a_point_that_moves_or_disappears_is_a_change():
    moved = earlier().change(FILM, "one", "Room 1", BEFORE | {"S": (130, 120)})
    assert moved.moved_mm == pytest.approx(5)
    assert earlier().change(FILM, "one", "Room 1", {"S": (100, 100)}).moved_mm is None


def test_a_point_that_moves_on_a_film_with_no_scale_is_a_change_of_no_known_length():
    unscaled = Film("1.dcm", film_name("1.dcm"))
    moved = earlier().change(unscaled, "one", "Room 1", BEFORE | {"S": (130, 120)})
    assert moved.moved_mm == MOVED_WITH_NO_SCALE
    assert earlier().change(unscaled, "one", "Room 1", BEFORE | {"S": (101, 100)}) is None


def test_a_change_that_was_noticed_before_and_a_first_answer_are_no_change():
    now = BEFORE | {"S": (130, 120)}
    noticed = ChangedAnswer("one", "Room 1", now, 5.0, date(2026, 1, 1))
    assert earlier([noticed]).change(FILM, "one", "Room 1", now) is None
    assert earlier().change(FILM, "another", "Room 1", now) is None


def test_a_known_film_gets_back_its_pose_and_scale():
    as_it_was = earlier().as_it_was(FILM, "one")
    assert (as_it_was.pose, as_it_was.scale.xy_mm) == ((1, True), (0.3, 0.3))
    assert earlier().as_it_was(FILM, "another") is FILM
