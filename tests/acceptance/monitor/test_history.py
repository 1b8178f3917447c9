import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

import acceptance
from acceptance.database import Database
from acceptance.monitor.alarm_checks import AlarmCheck
from acceptance.monitor.history import ChangedAnswer, History
from models.common.errors import InputError
from tests.acceptance.monitor.observed import POINTS, entries, film
from tests.support.samples import SAMPLES


@pytest.fixture(scope="module")
def accepted():
    return acceptance.read_result(SAMPLES / "result-2.json")


@pytest.fixture
def history(accepted):
    return History(Path("history.db"), accepted)


def test_a_stored_film_only_gains_an_answer_that_it_lacked(history):
    for points in (None, POINTS, {"S": (0, 0)}):
        history.add(entries([film(digest="same", points_px=points)]), {})
    (entry,) = history.entries()
    assert entry.seen.points_px == POINTS


def test_devices_are_acknowledged_alone_or_together_and_later_films_are_not(history):
    first, second, later = entries([film(), film(), film()])
    history.add([first, replace(second, device="Room 2")], {})
    history.add_changed_answers([ChangedAnswer("a", "Room 2", POINTS, 1.0, date(2026, 1, 1))])
    history.acknowledge(["Room 1"])
    history.add([later], {})
    assert [entry.acknowledged for entry in history.entries()] == [True, False, False]
    assert history.changed_answers()[0].standing
    assert history.acknowledged_on is None

    history.acknowledge_all()
    assert all(entry.acknowledged for entry in history.entries())
    assert not history.changed_answers()[0].standing


def test_a_history_from_before_single_devices_were_acknowledged_opens(history, accepted):
    history.add(entries([film()]), {})
    with closing(sqlite3.connect("history.db")) as db:
        db.execute("DROP TABLE units_acknowledged")
    reopened = History(Path("history.db"), accepted)
    reopened.acknowledge(["Room 1"])
    assert [entry.acknowledged for entry in reopened.entries()] == [True]


def test_a_later_result_has_films_of_its_own_and_knows_the_earlier_ones(history, accepted):
    old = film(date=date(2026, 1, 1))
    history.add(entries([old, film(date=date(2026, 2, 1))]), {})
    retest = accepted.model_copy(deep=True)
    retest.record.date = retest.record.date.replace(year=2099)
    for scored in retest.images:  # As if it were anonymised.
        scored.digest = None
    assert len(History(Path("history.db"), retest).entries()) == 2  # It was only judged again.
    for scored in retest.images:
        scored.predicted_px = [(x + 1, y) for x, y in filter(None, scored.predicted_px)]
    later = History(Path("history.db"), retest)
    assert later.entries() == []
    assert later.watched_until(date(2026, 1, 31)) == {old.digest}


def test_a_full_disk_is_named_and_nothing_is_lost():
    database = Database(Path("h.db"), "history", 1, "CREATE TABLE t (x); INSERT INTO t VALUES (1)")

    def fill():
        with database.changing() as db:
            db.execute("PRAGMA max_page_count = 3")
            db.execute("INSERT INTO t VALUES (zeroblob(100000))")

    with pytest.raises(InputError, match=r"h.db.*disk is full.*Make room"):
        fill()
    assert len(database.rows("SELECT * FROM t")) == 1


def judged_again(accepted, year, device=None, moved_px=None):
    """The same test, with another name for its units, or with an adaptation."""
    result = accepted.model_copy(deep=True)
    result.record.date = result.record.date.replace(year=year)
    for scored in result.images:
        scored.device = device or scored.device
    if moved_px:
        result.unadapted = result.model_copy(deep=True)
        result.record.adaptation = result.record.subject.model_copy(update={"sha256": str(year)})
        for scored in result.images:
            scored.predicted_px = [(x + moved_px, y) for x, y in filter(None, scored.predicted_px)]
    return History(Path("history.db"), result)


def test_the_films_go_on_with_the_same_offsets_whatever_the_adaptations_file(accepted):
    judged_again(accepted, 2090, moved_px=1).add(entries([film()]), {})
    assert judged_again(accepted, 2091, moved_px=2).entries() == []
    assert len(judged_again(accepted, 2092, moved_px=1).entries()) == 1


def check(advice, outcome="confirmed"):
    figures = dict.fromkeys(["mre_mm", "mre_ci_mm", "accepted_mre_mm"])
    lists = {name: [] for name in ("worse", "check_by_hand", "alarms", "films")}
    return AlarmCheck(
        date=date(2026, 1, 1),
        outcome=outcome,
        advice=advice,
        n_patients=10,
        n_unanswered=0,
        **figures | lists,
    )


def test_the_gravest_confirmed_alarm_holds_for_a_merged_unit_until_it_is_cleared(accepted):
    accepted = accepted.model_copy(deep=True)
    for number, scored in enumerate(accepted.images):
        scored.device = "AB"[number % 2]
    first = History(Path("history.db"), accepted)
    merged = judged_again(accepted, 2090, device="Both")
    first.add_alarm_checks({"A": check("stop"), "B": check("check some")})
    assert merged.alarm_checks()["Both"].advice == "stop"
    merged.add_alarm_checks({"Both": check("go on", "not confirmed")})
    assert merged.alarm_checks()["Both"].advice == "go on"
