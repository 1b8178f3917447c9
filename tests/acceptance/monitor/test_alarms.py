from datetime import date

import pytest

from acceptance.monitor import alarms
from acceptance.monitor.history import MOVED_WITH_NO_SCALE, ChangedAnswer
from tests.acceptance.monitor.observed import entries, film


def answered(pattern, **details):
    """Entries with points for each "+" and none for each "-"."""
    return entries([film() if mark == "+" else film(points_px=None) for mark in pattern], **details)


@pytest.mark.parametrize(
    ("pattern", "is_alarm"),
    [
        ("--" + "+" * 10, False),
        ("---" + "+" * 9, True),
        ("---" + "+" * 56, True),
        ("---" + "+" * 57, False),
        ("+" * 300 + "-" * 9, False),
        ("+" * 300 + "-" * 10, True),
    ],
    ids=["two", "three", "over 5 %", "5 %", "nine in a row", "ten in a row"],
)
def test_missing_answers_alarm_by_their_share_or_in_a_row(pattern, is_alarm):
    assert (alarms.no_answers(answered(pattern)) is not None) == is_alarm


def test_missing_answers_are_counted_and_placed():
    message = alarms.no_answers(answered("+-+-+-")).message
    assert message == "The product has given no points on 3 of 6 films, from film 2."


def test_no_answer_is_due_on_an_acknowledged_film_or_one_that_shows_no_head():
    assert alarms.no_answers(answered("----", acknowledged=True)) is None
    assert alarms.no_answers(entries([film(points_px=None, doubt=2) for _ in range(4)])) is None


def test_a_new_value_of_a_tag_alarms_until_it_is_acknowledged():
    usual = entries([film()])
    changed = entries([film(date=date(2026, 3, 1)), film()], {"software version": "2.0"})
    alarm = alarms.new_tag_value("software version", ["1.0", ""], usual + changed)
    assert alarm.message == (
        "The software version is '2.0' on 2 films, from film 2, of 2026-03-01. It was '1.0', none."
    )
    assert alarm.films == [changed[1].seen.digest, changed[0].seen.digest]
    acknowledged = entries([film()], {"software version": "2.0"}, acknowledged=True)
    assert alarms.new_tag_value("software version", ["1.0"], acknowledged + changed) is None


def test_a_new_device_alarms_until_it_is_acknowledged():
    assert "Maker One, serial number A1 is not in" in alarms.new_device(entries([film()])).message
    assert alarms.new_device(entries([film()], acknowledged=True)) is None


def rulers(*ratios):
    return [film(ruler_over_tag=ratio) for ratio in ratios]


@pytest.mark.parametrize(
    ("before", "since", "is_alarm"),
    [
        ([1] * 20, [1.06] * 3, True),
        ([1] * 20, [1.06, None, 1.06, 1.06], True),
        ([1] * 20, [1.06] * 2, False),
        ([1] * 20, [1.06, 0.94, 1.06], False),
        ([1] * 20, [1.02] * 30, False),
        ([1] * 15 + [1.06] * 5, [1.06] * 3, False),
        ([1] * 4, [1.06] * 30, False),
    ],
    ids=["three", "one unread", "two", "both ways", "tolerated", "as before", "small reference"],
)
def test_rulers_alarm_on_a_run_that_is_too_long_for_chance(before, since, is_alarm):
    assert (alarms.ruler_moved(rulers(*before), rulers(*since)) is not None) == is_alarm


def test_a_moved_ruler_says_how_far_and_from_which_film():
    alarm = alarms.ruler_moved(rulers(*[0.9] * 20), rulers(0.9, 0.81, 0.81, 0.81))
    assert "-10 % from before on 3 films in a row, from film 2." in alarm.message


def test_three_unreadable_films_in_a_row_alarm():
    assert alarms.unreadable_films(2) is None
    assert "latest 3 films" in alarms.unreadable_films(3).message


@pytest.mark.parametrize(
    ("moved_mm", "how"),
    [
        (1.42, "by up to 1.4 mm"),
        (MOVED_WITH_NO_SCALE, "by a distance that cannot be measured without a pixel size"),
        (None, "by leaving points out"),
    ],
)
def test_changed_answers_say_how_and_when_they_were_first_noticed(moved_mm, how):
    changes = [
        ChangedAnswer("a", "Room 1", {}, moved_mm, date(2026, 3, 2)),
        ChangedAnswer("b", "Room 1", {}, None, date(2026, 3, 1)),
    ]
    message = alarms.changed_answers(changes).message
    assert f"2 films that it had answered before, {how}." in message
    assert "first noticed on 2026-03-01" in message
