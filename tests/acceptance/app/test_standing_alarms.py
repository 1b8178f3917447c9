"""An alarm stands through whatever says nothing of the films that raised it."""

import html
from pathlib import Path

import pytest

from acceptance.app import monitor_runs
from models.landmarks import LANDMARKS
from tests.acceptance.app.test_after_the_result import (
    ADAPTED,
    UNIT,
    by_hand,
    check_films,
    new_films,
)
from tests.support.app import PLAN, App, text_of
from tests.support.clinics import noisy, off_by, write_device, write_points

pytestmark = pytest.mark.lengthy
STOP = "Stop relying on the product"


@pytest.fixture
def signed(app, truth):
    app.import_tracings(write_points("old.csv", noisy(truth, 0.3, seed=5)))
    app.add_points(noisy(truth, 0.3))
    app.look()
    app.sign("Accept")
    return app


def trace_the_alarm(app, truth, at_most=10):
    app.run("/monitor/trace", product="Vendor", unit=UNIT)
    app.open(2)
    for film in app.state.to_trace(app.state.turns[0])[:at_most]:
        app.trace({"id": film.id}, by_hand(truth)[film.path])
    app.run("/monitor/score")
    app.open(1)


def card_of(app):
    return text_of(app.http.get("/decide/chairside-card.pdf?product=Vendor").content)


def test_a_stop_outlasts_a_new_signature_a_removal_a_repeat_and_the_archive(signed, truth):
    app = signed
    new = new_films(range(30, 46))
    check_films(app, off_by(new, 3))
    trace_the_alarm(app, new)

    app.look()
    with pytest.raises(AssertionError, match="An alarm is open"):
        app.sign("Accept")
    app.sign("Accept", reason="We check each point")
    pdf = text_of(app.http.get("/decide/report.pdf?product=Vendor").content)
    assert "signed while an alarm on later films was open" in pdf
    Path("new").rename("earlier")
    assert check_films(app, off_by(new_films([50, 51]), 3))[UNIT].by_tracing.advice == "stop"

    app.post("/product/1/remove", confirmed=True)
    app.add_points(noisy(truth, 0.3))
    assert STOP in card_of(app)

    app.run("/tests/1/repeat", name="Again")
    app.open(3)
    app.add_points(noisy(truth, 0.3))
    app.look()
    app.post("/tests/1/put-away")
    assert STOP in card_of(app) and "raised in another test" in app.page("/decide")
    assert app.page("/").count(STOP) == 2

    other_version = app.upload(write_points("next.csv", noisy(truth, 0.3, seed=9)))
    app.post(f"/product/{app.project.products.named('Vendor').id}/file", file=other_version)
    app.look()
    assert STOP not in card_of(app)


def test_tracings_that_clear_an_alarm_say_nothing_of_later_films(signed):
    app = signed
    new = new_films(range(30, 42), SoftwareVersions="2")
    answers = noisy(new, 0.3)
    check_films(app, answers)
    trace_the_alarm(app, new)
    assert "Go on using" in card_of(app)

    later = new_films(range(42, 48), SoftwareVersions="2")
    unit = check_films(app, answers | noisy(later, 0.3))[UNIT]
    assert unit.awaits_tracings and set(unit.to_trace) & set(later)
    assert "Go on using" not in card_of(app) + app.page("/monitor")
    trace_the_alarm(app, new | later)
    assert "Go on using" in card_of(app)


def test_an_alarms_tracings_follow_their_folder(signed):
    app = signed
    new = new_films(range(30, 46))
    check_films(app, off_by(new, 3))
    trace_the_alarm(app, new, at_most=3)
    Path("new").rename("moved")
    app.run("/monitor", product="Vendor", path="moved", file=app.upload("new.csv"))
    app.run("/monitor/trace", product="Vendor", unit=UNIT)
    app.open(2)
    assert len(app.state.finished) == 3 and app.project.images.name == "moved"


def test_a_later_refusal_reaches_the_signed_card(signed, truth):
    app = signed
    app.post("/product/1/file", file=app.upload(write_points("bad.csv", noisy(truth, 4))))
    assert app.look().devices[0].recommendation == "do_not_rely"
    card = text_of(app.http.get("/decide/chairside-card.pdf?product=Vendor&look=1").content)
    assert all("A later result says" in text for text in (card, app.page("/"), app.page("/decide")))


def test_rejecting_a_unit_or_testing_a_new_one_ends_its_alarm():
    truth = write_device(12, "One") | write_device(12, "Two", first=12)
    with App("images") as app:
        app.post("/plan", **PLAN, all_19=True)
        app.import_tracings(write_points("old.csv", noisy(truth, 0.3, seed=5)))
        app.add_points(noisy(truth, 0.3))
        app.look()
        app.sign("Accept")
        new = new_films([30], "Two", SoftwareVersions="2") | new_films(range(31, 43), "Three")
        check_films(app, noisy(new, 0.3))
        assert len(app.alarms) == 2
        app.sign(["Accept", "Reject"], reason="It is being replaced", confirmed=True)
        assert [alarm.device for alarm in app.alarms] == ["Synthetic Three"]

        app.run("/monitor/test", product="Vendor", unit="Synthetic Three")
        app.open(2)
        app.import_tracings(write_points("three.csv", noisy(new, 0.3, seed=5)))
        app.add_points(noisy(new, 0.3))
        app.look()
        app.sign("Accept")
        assert "Open alarm" not in app.page("/")


def test_an_untested_unit_is_never_called_unchanged(signed):
    app = signed
    check_films(app, noisy(new_films(range(30, 51), "Other"), 0.3))
    app.post("/monitor/acknowledge", product="Vendor", unit="Synthetic Other")
    (other,) = (
        one
        for one in monitor_runs.watch_of(app.project, "Vendor").status.units
        if not one.is_tested
    )
    page = app.page("/monitor")
    assert other.state == "quiet" and "No change found" not in page and "Not tested" in page


def test_a_days_exports_are_adapted_once_and_not_under_an_alarm(app, truth):
    app.import_tracings(write_points("old.csv", noisy(truth, 0.2, seed=5)))
    app.add_points(noisy(truth, 0.3, A=(3, 0)))
    app.run("/decide/adapt", product="Vendor")
    app.sign("Accept", ADAPTED)
    day = noisy(new_films([30, 31], SoftwareVersions="2"), 0, A=(3, 0))

    def adapt(file):
        app.post("/adapted", product=ADAPTED, path="new", file=app.upload(file))
        return html.unescape(app.wait() or "")

    assert "do not fit the head" in adapt(write_points("small.csv", {n: 0.8 * day[n] for n in day}))
    assert not adapt(write_points("day.csv", day))
    Path("own.csv").write_bytes(app.http.get("/adapted/points.csv").content)
    assert "adapted already" in adapt("own.csv")
    assert not adapt("day.csv")
    check_films(app, day, ADAPTED)
    assert "An alarm is open" in adapt("day.csv")


@pytest.mark.parametrize("word", ["SYN00003", "Synthetic^3"])
def test_a_reason_may_name_no_patient(signed, word):
    with pytest.raises(AssertionError, match="name no film or patient"):
        signed.sign("Reject", reason=f"Bad on patient {word}", confirmed=True)


def test_a_rejection_does_not_hide_an_alarm_from_the_next_signature(signed):
    app = signed
    check_films(app, off_by(new_films(range(30, 46)), 3))
    app.sign("Reject", reason="The alarm", confirmed=True)
    with pytest.raises(AssertionError, match="An alarm is open"):
        app.sign("Accept", confirmed=True)
    Path("images").rename("away")
    with pytest.raises(AssertionError, match="needs the films"):
        app.sign("Accept", reason="We check each point", confirmed=True)


def test_an_alarm_follows_a_repeat_whose_product_was_removed_and_whose_unit_is_renamed(
    signed, truth
):
    app = signed
    check_films(app, off_by(new_films(range(30, 46)), 3))
    app.run("/tests/1/repeat", name="Again")
    app.open(1)
    app.post("/product/1/remove", confirmed=True)
    app.open(2)
    app.post("/units/name", unit=UNIT, name="Annex", confirmed=True)
    app.add_points(noisy(truth, 0.3))
    app.look()
    assert [alarm.device for alarm in app.alarms] == ["Annex"]


def test_a_check_with_a_wrong_export_can_be_taken_back_until_its_alarm_is_answered(signed):
    app = signed
    new = new_films(range(30, 46))
    right = noisy(new, 0.3)
    assert check_films(app, off_by(new, 3))[UNIT].state == "alarm"
    app.post("/monitor/take-back", product="Vendor")
    assert not app.alarms and "Last checked" not in app.page("/monitor")
    assert not check_films(app, right)[UNIT].alarms

    assert check_films(app, off_by(new, 3))[UNIT].state == "alarm"
    app.post("/monitor/take-back", product="Vendor")
    assert "no longer be taken back" in app.refusal("/monitor/take-back", product="Vendor")
    assert not check_films(app, right)[UNIT].alarms

    check_films(app, off_by(new, 3))
    assert "wrong file" in app.page("/monitor")
    trace_the_alarm(app, new)
    assert "no longer be taken back" in app.refusal("/monitor/take-back", product="Vendor")


def test_a_product_that_is_added_again_keeps_its_matching_of_names(app, truth):
    app.import_tracings(write_points("old.csv", noisy(truth, 0.3, seed=5)))
    app.add_points(noisy(truth, 0.3), names=["Turk's saddle", *LANDMARKS[1:]])
    app.post("/product/1/names", names=["Turk's saddle"], meanings=["S"])
    app.look()
    app.sign("Accept")
    app.post("/product/1/remove", confirmed=True)
    app.add_points(noisy(truth, 0.3))
    watch = monitor_runs.watch_of(app.project, "Vendor")
    spec = monitor_runs.spec_for_new_films(watch, Path("images"), Path("vendor.csv"))
    assert "saddle,S" in spec.products[0].landmark_names.read_text("utf-8-sig")


def test_a_tracer_who_joins_a_repeat_may_trace_its_films(signed):
    app = signed
    app.run("/tests/1/repeat", name="Again")
    app.open(2)
    with_bob = {**PLAN, "tracers": ["Ann", "Bob"], "all_19": True}
    assert "Bob must not have seen" in app.question("/plan", **with_bob)
    app.post("/plan", **with_bob, confirmed=True)
    assert not app.state.left_out and app.state.to_trace(app.state.turns[1])


def test_a_cancelled_check_leaves_no_answers_and_costs_no_earlier_check(signed):
    app = signed
    new = new_films(range(30, 46))
    right = noisy(new, 0.3)
    check_films(app, right)
    more = new_films([50])

    def cancel(done, total):
        raise InterruptedError

    watch = monitor_runs.watch_of(app.project, "Vendor")
    wrong = write_points("wrong.csv", off_by(new | more, 3))
    with pytest.raises(InterruptedError):
        monitor_runs.prepare(watch, Path("new"), wrong)(cancel)
    page = app.page("/monitor")
    assert "Last checked" in page and "wrong file" not in page
    assert not check_films(app, right | noisy(more, 0.3))[UNIT].alarms


def test_an_alarm_on_a_products_own_points_outlasts_signing_only_the_adapted_ones(app, truth):
    app.import_tracings(write_points("old.csv", noisy(truth, 0.2, seed=5)))
    app.add_points(noisy(truth, 0.3, A=(3, 0)))
    app.run("/decide/adapt", product="Vendor")
    check_films(app, noisy(new_films([30], SoftwareVersions="2"), 0.3, A=(3, 0)))
    app.sign("Accept", ADAPTED, reason="We check each point")
    assert [alarm.product for alarm in app.alarms] == [ADAPTED]
